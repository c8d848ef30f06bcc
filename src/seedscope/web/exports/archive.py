"""A batch's results as the command line writes them, in one archive."""

from __future__ import annotations

import json
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO

from django.conf import settings
from django.http import FileResponse, Http404
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from seedscope.core.outputs import Export as Format
from seedscope.core.outputs import Outputs
from seedscope.core.result import Summary, table_of
from seedscope.results.files import STATE
from seedscope.results.folder import ResultsFolder
from seedscope.results.record import Record, make_record
from seedscope.results.rows import write_table
from seedscope.web.common.tasks import ReportProgress
from seedscope.web.common.wording import describe_edit
from seedscope.web.models import Batch, Correction, Export, Photo, State
from seedscope.web.photos import analysis, pictures

KEPT = 5
"""Exports of one batch. Older ones are deleted, since any of them can be made again."""
_PACKED = {".jpg", ".png", ".webm", ".xlsx", ".parquet"}


def write(export: Export, report: ReportProgress) -> None:
    batch, outputs = export.batch, _outputs(export)
    version = batch.version
    export.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=export.folder) as scratch:
        out = Path(scratch, slugify(batch.name)[:40] or "results")
        photos = list(batch.photos.order_by("name"))
        with ResultsFolder(out, batch.settings, outputs, threads=settings.THREADS) as folder:
            if folder.samples:
                folder.samples.check_names(photo.name for photo in photos)
            for done, photo in enumerate(photos):
                folder.add(_record(photo, outputs))
                if batch.definition.video and photo.state == State.DONE:
                    _add_video_files(
                        photo, out, outputs, lambda _, done=done: report(done / len(photos))
                    )
                report(done / len(photos))
            if log := _log(export):
                write_table(folder.path("corrections.csv"), table_of(log))
            run = folder.finish(_notes(batch))
        facts = run.facts | {"options": run.settings.to_shared_json()}
        (out / "run.json").write_text(json.dumps(facts, indent=1) + "\n", "ascii")
        shutil.rmtree(out / STATE)
        _archive(out, Path(scratch, "draft.zip")).replace(export.path)
        files = sorted(path.name for path in out.iterdir() if path.is_file())
    Export.objects.filter(pk=export.pk).update(
        version=version, files=files, message=" ".join(run.notes)
    )
    for old in batch.exports.exclude(state=State.WAITING).order_by("-created")[KEPT - 1 :]:
        old.delete()


def download(export: Export, name: str = "") -> FileResponse:
    """The archive, or one of the files at its top. Always as a download, never as a page."""
    if export.state != State.DONE or (name and name not in export.files):
        raise Http404
    if not name:
        save_as = f"{slugify(export.batch.name, allow_unicode=True) or 'results'}.zip"
        return FileResponse(export.path.open("rb"), as_attachment=True, filename=save_as)
    with zipfile.ZipFile(export.path) as archive:
        member, size = archive.open(name), archive.getinfo(name).file_size
    # In blocks, for a server would seek to the end to learn the size, unpacking it all.
    response = FileResponse(_blocks(member), content_type="application/octet-stream")
    response["Content-Length"] = size
    response["Content-Disposition"] = content_disposition_header(True, name)
    return response


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        yield from iter(lambda: file.read(1 << 18), b"")


def _outputs(export: Export) -> Outputs:
    options = export.options
    ontology = Path("rice") if options["rice"] else None
    return Outputs(
        overlays=options["overlays"] or Format.CERTIFICATES in options["formats"],
        exports=tuple(map(Format, options["formats"])),
        labels=options["labels"] or None,
        samples=export.batch.file("samples"),
        by=tuple(options["by"]),
        trait_ids=export.folder / options["trait_ids"] if options["trait_ids"] else ontology,
    )


def _record(photo: Photo, outputs: Outputs) -> Record:
    try:
        result = analysis.result_of(photo)
    except analysis.NoResult:
        failure = analysis.no_result(photo.message, photo.given_sample)
        return make_record(photo.name, None, failure, outputs, typed=bool(photo.given_sample))
    review: Summary = {
        "corrections": photo.corrections.filter(undone=None).count(),
        "checked": int(photo.reviewed),
        "own_scale": int(photo.own_scale),
        "notes": photo.notes,
    }
    result = replace(result, summary=result.summary | review)
    needs_pixels = outputs.overlays or outputs.labels or Format.CROPS in outputs.exports
    pixels = (
        pictures.read(photo).pixels if needs_pixels and not photo.batch.definition.video else None
    )
    return make_record(photo.name, pixels, result, outputs, typed=bool(photo.given_sample))


def _notes(batch: Batch) -> list[str]:
    notes = []
    done = batch.photos.filter(state=State.DONE)
    if older := done.exclude(engine=analysis.engine_of(batch)).count():
        notes.append(
            f"{older} of the {done.count()} results come from an earlier Seedscope or detector "
            "than the one that run.json names. Run the batch again to bring them up to date."
        )
    if batch.unsent:
        notes.append(f"Files chosen for the batch that have not arrived: {batch.unsent}.")
    return notes


def _add_video_files(video: Photo, out: Path, outputs: Outputs, progress: Callable) -> None:
    from seedscope.batch.video import ANNOTATED, TRACKS, run_video

    (folder := out / "videos" / video.name).mkdir(parents=True, exist_ok=True)
    for name in [TRACKS, ANNOTATED] if outputs.overlays else [TRACKS]:
        shutil.copyfile(video.folder / name, folder / name)
    if outputs.labels:
        # Labelled frames are written as the video plays, so it is played again.
        with tempfile.TemporaryDirectory(dir=out.parent) as scratch:
            stills = Outputs(overlays=False, labels=outputs.labels)
            # Frames are named after the file, and training tells videos apart by those names.
            named = Path(scratch, Path(video.name).name)
            named.hardlink_to(video.original)
            run_video(
                named,
                Path(scratch, "run"),
                video.batch.settings,
                stills,
                progress=progress,
                threads=settings.THREADS,
            )
            Path(scratch, "run", "labels").rename(folder / "labels")


def _log(export: Export) -> list[Summary]:
    corrections = Correction.objects.filter(photo__batch=export.batch)
    return [
        {
            "image": correction.photo.name,
            "correction": describe_edit(correction.edit),
            "author": correction.author.username,
            "time": correction.created.isoformat(timespec="seconds"),
            "undone_by": correction.undone_by.username if correction.undone else "",
        }
        for correction in corrections.select_related("photo", "author", "undone_by").iterator()
    ]


def _archive(folder: Path, path: Path) -> Path:
    with zipfile.ZipFile(path, "w") as archive:
        for file in sorted(filter(Path.is_file, folder.rglob("*"))):
            method = zipfile.ZIP_STORED if file.suffix in _PACKED else zipfile.ZIP_DEFLATED
            archive.write(file, file.relative_to(folder), method)
    return path
