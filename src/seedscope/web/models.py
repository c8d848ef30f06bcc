"""What the database holds. Seeds are not rows: each photo's tables are stored as arrays."""

from __future__ import annotations

import hashlib
import secrets
import shutil
import uuid
from functools import cached_property
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import models, transaction
from django.db.models import Count, Max, Q, QuerySet, Sum
from django.urls import reverse
from django.utils import timezone

from seedscope.core.job import Job
from seedscope.core.settings import Settings
from seedscope.jobs import JOBS

USER = settings.AUTH_USER_MODEL
DOUBTFUL_FIRST = ("reviewed", "-doubt", "name")
NO_FIGURES: dict[str, Any] = {"count": None, "summary": {}, "doubt": 0, "doubtful": 0}
"""The fields of a Photo that has no result."""


class Role(models.IntegerChoices):
    """Each may do all that the ones before it may."""

    VIEWER = 1
    ANALYST = 2
    OWNER = 3


class State(models.TextChoices):
    WAITING = "waiting"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Record(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True


class RecordWithFiles(Record):
    """A record with a folder of its own. Folders nest as the records do."""

    class Meta:
        abstract = True

    @property
    def folder(self) -> Path:
        raise NotImplementedError

    def get_absolute_url(self) -> str:
        return reverse(self._meta.model_name, args=[self.pk])

    def delete(self, *args: Any, **kwargs: Any) -> Any:
        folder = self.folder
        with transaction.atomic():
            transaction.on_commit(lambda: shutil.rmtree(folder, ignore_errors=True))
            return super().delete(*args, **kwargs)


def _folder(*parts: object) -> Path:
    # Half of each id, so that nested folders stay within Windows' path limit.
    names = (part.hex[:16] if isinstance(part, uuid.UUID) else str(part) for part in parts)
    return settings.DATA.joinpath("projects", *names)


class Project(RecordWithFiles):
    name = models.CharField(max_length=120)
    notes = models.TextField(max_length=2000, blank=True)

    @property
    def folder(self) -> Path:
        return _folder(self.pk)


class Membership(Record):
    project = models.ForeignKey(Project, models.CASCADE, related_name="members")
    user = models.ForeignKey(USER, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["project", "user"], name="one_role"),)


class Secret(Record):
    """A key that is shown once. Only its digest is kept."""

    digest = models.CharField(max_length=64, unique=True, editable=False)

    class Meta:
        abstract = True

    @classmethod
    def issue(cls, **fields: Any) -> str:
        key = secrets.token_urlsafe(32)
        cls.objects.create(digest=cls.digest_of(key), **fields)
        return key

    @staticmethod
    def digest_of(key: str) -> str:
        return hashlib.sha256(key.encode()).hexdigest()


class Invitation(Secret):
    project = models.ForeignKey(Project, models.CASCADE, related_name="invitations")
    role = models.PositiveSmallIntegerField(choices=Role)
    # It ends with its author's membership, so that nobody can let themselves back in.
    author = models.ForeignKey(Membership, models.CASCADE, related_name="invitations")
    expires = models.DateTimeField()


class Token(Secret):
    user = models.ForeignKey(USER, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=80)


class Work(RecordWithFiles):
    """Something that a worker makes."""

    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True)

    class Meta:
        abstract = True


class Model(Work):
    """Taught classes or a fine-tuned detector."""

    class Kind(models.TextChoices):
        CLASSES = "classes", "Taught classes"
        DETECTOR = "detector", "Fine-tuned detector"

    project = models.ForeignKey(Project, models.CASCADE, related_name="models")
    author = models.ForeignKey(USER, models.PROTECT, related_name="+")
    name = models.CharField(max_length=120)
    kind = models.CharField(max_length=10, choices=Kind)
    options = models.JSONField(default=dict)
    report = models.JSONField(default=dict)
    accepted = models.BooleanField(default=False)
    """Someone has seen its held-out score and offered it to the project's batches."""

    def __str__(self) -> str:
        return self.name

    @property
    def source(self) -> str:
        """What it learns from: "samples" (pure lots), "labels" or, for a "detector", outlines."""
        if self.kind == Model.Kind.DETECTOR:
            return "detector"
        return "samples" if self.options["by_sample"] else "labels"

    def source_batches(self) -> QuerySet:
        """Those that still exist."""
        return self.project.batches.filter(pk__in=self.options.get("batches", ()))

    @property
    def folder(self) -> Path:
        return _folder(self.project_id, "models", self.pk)

    @property
    def path(self) -> Path:
        return self.folder / ("taught.classes" if self.kind == "classes" else "detector.onnx")


class Batch(RecordWithFiles):
    project = models.ForeignKey(Project, models.CASCADE, related_name="batches")
    author = models.ForeignKey(USER, models.PROTECT, related_name="+")
    name = models.CharField(max_length=120)
    job = models.CharField(max_length=40, default="seeds")
    options = models.JSONField(default=dict)
    """Fields of Settings that are plain values."""
    files = models.JSONField(default=dict)
    """Fields of Settings that are files, and the sample sheet, as paths below the folder."""
    classes = models.ForeignKey(Model, models.RESTRICT, null=True, blank=True, related_name="+")
    detector = models.ForeignKey(Model, models.RESTRICT, null=True, blank=True, related_name="+")

    def __str__(self) -> str:
        return self.name

    @property
    def folder(self) -> Path:
        return _folder(self.project_id, self.pk)

    @property
    def definition(self) -> Job:
        """The record of its job."""
        return JOBS[self.job]

    @property
    def settings(self) -> Settings:
        paths = {option: self.file(option) for option in self.files if option != "samples"}
        paths["model"] = self.detector and self.detector.path
        paths["classes"] = self.classes and self.classes.path
        return Settings(job=self.job, device=settings.DEVICE, **(paths | self.options))

    def file(self, option: str) -> Path | None:
        return self.folder / self.files[option] if option in self.files else None

    @cached_property
    def tally(self) -> dict[str, int]:
        """How many photos there are in all, in each state and with a warning, and their seeds."""
        tally = dict.fromkeys(["total", *State.values, "warning", "seeds"], 0)
        groups = self.photos.values_list("state", "status").annotate(n=Count("*"), sum=Sum("count"))
        for state, status, photos, seeds in groups:
            tally["total"] += photos
            tally[state] += photos
            if state == State.DONE:
                tally["warning"] += photos * (status == "warning")
                tally["seeds"] += seeds or 0
        return tally

    @cached_property
    def unsent(self) -> int:
        """How many files were chosen for the batch, and have not arrived."""
        return self.uploads.filter(outcome=Upload.Outcome.UNSENT).count()

    @property
    def expected(self) -> int:
        """How many photos the batch will hold once every chosen file has arrived."""
        return self.tally["total"] + self.unsent

    @property
    def version(self) -> str:
        """Changes whenever an export would."""
        marks = self.photos.aggregate(
            Sum("run"),
            Sum("revision"),
            Max("created"),
            checked=Count("pk", filter=Q(reviewed=True)),
        )
        return hashlib.sha256(repr([marks, self.tally]).encode()).hexdigest()


class Photo(Work):
    """A photo, one page of a TIFF, or a video, with the row of images.csv that it gave."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="photos")
    name = models.CharField(max_length=255)
    suffix = models.CharField(max_length=10)
    page = models.PositiveIntegerField(default=0)
    sha256 = models.CharField(max_length=64)
    given_sample = models.CharField(max_length=120, blank=True)
    notes = models.TextField(max_length=2000, blank=True)
    reviewed = models.BooleanField(default=False)

    run = models.PositiveIntegerField(default=1)
    """Goes up when the batch is run again, which makes work in progress void."""
    revision = models.PositiveIntegerField(default=0)
    """Goes up with every new result."""
    status = models.CharField(max_length=10, blank=True)
    """A waiting photo keeps its status and figures for as long as its last result still holds."""
    count = models.PositiveIntegerField(null=True)
    doubt = models.FloatField(default=0)
    doubtful = models.PositiveIntegerField(default=0)
    summary = models.JSONField(default=dict)
    """Without its empty cells."""
    totals = models.JSONField(null=True)
    """As in `Result.totals`. Null until a result of the first release is pooled."""
    sample = models.TextField(blank=True)
    """As a person gave it, or else by a code in view, and then as the sample sheet names it."""
    sheet = models.JSONField(default=dict)
    """Its row of the sample sheet."""
    size_px = models.JSONField(default=list)
    engine = models.CharField(max_length=120, blank=True)
    """The release and the detector's checksum that gave the result."""
    own_scale = models.BooleanField(default=False)
    """A person drew a scale on this photo, which it uses in place of the batch's."""

    class Meta:
        constraints = (models.UniqueConstraint(fields=["batch", "name"], name="one_name"),)
        indexes = (
            models.Index(fields=["batch", "state", "status", "count"], name="progress"),
            models.Index(fields=["batch", *DOUBTFUL_FIRST], name="doubtful_first"),
            models.Index(fields=["batch", "sha256"], name="same_bytes"),
        )

    @property
    def folder(self) -> Path:
        return _folder(self.batch.project_id, self.batch_id, self.pk)

    @property
    def original(self) -> Path:
        return self.folder / f"original{self.suffix}"


class Upload(models.Model):
    """A chosen file that needs a word: it has not arrived, was refused, or was not new."""

    class Outcome(models.TextChoices):
        UNSENT = "unsent"
        REFUSED = "refused"
        RECEIVED = "received"

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="uploads")
    name = models.CharField(max_length=255)
    size = models.PositiveBigIntegerField()
    """In bytes. It tells apart the many files that a phone calls image.jpg."""
    sample = models.CharField(max_length=120, blank=True)
    outcome = models.CharField(max_length=10, choices=Outcome, default=Outcome.UNSENT)
    message = models.TextField(blank=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["batch", "name", "size"], name="one_file"),)


class Analysis(models.Model):
    """A photo's one result. It counts only while the photo's state is done."""

    photo = models.OneToOneField(Photo, models.CASCADE, primary_key=True)
    found = models.BinaryField()
    """What the model found, with no correction."""
    result = models.BinaryField()
    """The tables, with every correction."""


class Correction(models.Model):
    """One edit by one person. Undoing it keeps the record."""

    photo = models.ForeignKey(Photo, models.CASCADE, related_name="corrections")
    author = models.ForeignKey(USER, models.PROTECT, related_name="+")
    created = models.DateTimeField(default=timezone.now)
    edit = models.JSONField()
    undone = models.DateTimeField(null=True)
    undone_by = models.ForeignKey(USER, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ("id",)


class Export(Work):
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="exports")
    author = models.ForeignKey(USER, models.PROTECT, related_name="+")
    options = models.JSONField(default=dict)
    version = models.CharField(max_length=64, blank=True)
    """That of the batch when the export began."""
    files = models.JSONField(default=list)
    """The names at the top of the archive."""

    @property
    def folder(self) -> Path:
        return _folder(self.batch.project_id, self.batch_id, "exports", self.pk)

    @property
    def path(self) -> Path:
        return self.folder / "results.zip"


class Heartbeat(models.Model):
    """When a worker last showed that it lives."""

    worker = models.CharField(max_length=64, primary_key=True)
    seen = models.DateTimeField()
