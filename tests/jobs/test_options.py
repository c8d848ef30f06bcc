"""Each job's options and columns are those of its record, on every front."""

import pickle
import shutil
from pkgutil import resolve_name

import numpy as np
import pytest
import typer
from PIL import Image

from seedscope import Outputs, Settings, UsageError, VideoCounter, analyse, run, run_video
from seedscope.cli import app
from seedscope.core.columns import Pool, Unit
from seedscope.core.messages import Cause, Message
from seedscope.core.options import OptionError
from seedscope.core.settings import OPTIONS, options_for
from seedscope.detect.loading import SHIPPED_MODEL
from seedscope.io.video import open_source
from seedscope.jobs import JOBS
from seedscope.simulate.samples import render_sample

BLANK = np.zeros((64, 64, 3), np.uint8)


@pytest.fixture(scope="module")
def photo_of(examples):
    return lambda folder: min((examples / folder).glob("*.jpg"))


@pytest.fixture(scope="module")
def frames(examples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips") / "belt"
    folder.mkdir()
    for number, frame in zip(range(12), open_source(examples / "belt.mp4"), strict=False):
        Image.fromarray(frame.pixels).save(folder / f"{number}.png", compress_level=0)
    return folder


def test_a_copy_of_the_shipped_detector_grades_a_bed_as_the_shipped_one_does(tmp_path):
    counts, ground = {"paddy": 600, "broken milled rice": 30}, (0.1, 0.08, 0.05)
    bed = render_sample(
        counts, size_px=(480, 360), mm_per_px=0.14, touching=0, overlap=1, ground=ground
    ).pixels
    copy = shutil.copy(SHIPPED_MODEL, tmp_path)
    shipped, copied = (analyse(bed, Settings(job="grade", model=model)) for model in (None, copy))
    assert shipped.summary["broken"] > 3
    np.testing.assert_equal(copied.summary, shipped.summary)


def test_panicles_obey_the_rules_even_where_a_photo_holds_none(cli, photo_of, tmp_path, read_csv):
    (tmp_path / "in").mkdir()
    shutil.copy(photo_of("panicles"), tmp_path / "in" / "a.jpg")
    Image.fromarray(BLANK).save(tmp_path / "in" / "b.png")
    rules = tmp_path / "rules.toml"
    rules.write_text(
        '[[sample]]\ngrade = "full"\ngrains_visible = { min = 20 }\n'
        "[alerts]\ngrains_estimated = { max = 10 }\n"
    )
    cli("panicles", tmp_path / "in", "-o", tmp_path / "out", "--rules", rules, "--no-overlays")
    panicle, empty = read_csv(tmp_path / "out" / "images.csv")
    assert (panicle["grade"], empty["grade"]) == ("full", "")
    assert "over the limit of 10" in panicle["alerts"]
    assert "was not checked" in empty["alerts"]


@pytest.mark.parametrize(
    ("job", "option"),
    [
        ("seeds", {"head_rice_ratio": 0.8}),
        ("seeds", {"line": (0, 0, 1, 1)}),
        ("grade", {"recipe": "recipe.csv"}),
        ("mix", {"milled": False}),
        ("panicles", {"weight_g": 2}),
        ("panicles", {"moisture": 0}),
    ],
)
def test_an_option_of_another_job_is_refused(job, option, tmp_path):
    settings = Settings(job=job, **option)
    for call in (lambda: analyse(BLANK, settings), lambda: run(tmp_path, tmp_path, settings)):
        with pytest.raises(OptionError, match=f"is no option of the {job} job"):
            call()


@pytest.mark.parametrize("option", [{"crops": True}, {"head_rice_ratio": 0.8}])
def test_a_video_refuses_what_it_would_ignore(option):
    with pytest.raises(UsageError, match=r"no option of the video job|--grade"):
        VideoCounter(Settings(**option))


def test_grade_takes_the_share_of_pieces_and_impurities_off_the_weight(photo_of):
    found = analyse(photo_of("grade"), Settings(job="grade", weight_g=3)).summary
    grain = 1 - found["impurity_percent_mass"] / 100
    whole_g = 3 * grain * (1 - found["broken_percent_mass"] / 100)
    assert whole_g < 2.95
    assert found["tsw_g"] == pytest.approx(1000 * whole_g / found["whole"], rel=0.01)


def test_a_sheet_gives_a_video_its_weight(frames, tmp_path):
    (sheet := tmp_path / "sheet.csv").write_text("image,weight_g,moisture\nbelt,2,0\n")
    outputs = Outputs(samples=sheet, overlays=False)
    saved = run_video(frames, tmp_path / "out", Settings(), outputs)
    images = saved.table("images")
    assert images["tsw_g"][0] == pytest.approx(2000 / images["count"][0], rel=0.1)
    assert images["tsw_standard_g"][0] == pytest.approx(images["tsw_g"][0] / 0.86, rel=1e-4)


def test_panicles_refuse_a_sheets_weight(photo_of, tmp_path):
    photo = photo_of("panicles")
    (sheet := tmp_path / "sheet.csv").write_text(f"image,weight_g\n{photo.name},2\n")
    with pytest.raises(UsageError, match="takes no weight_g"):
        run(photo, tmp_path / "out", Settings(job="panicles"), Outputs(samples=sheet))


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_a_command_has_the_options_of_its_job_and_no_others(job):
    parameters = typer.main.get_command(app).commands[job.name].params
    assert {parameter.name for parameter in parameters} & OPTIONS.keys() == options_for(job).keys()


@pytest.mark.parametrize("text", ["-1", "0.14", "100", "nan", "dry", "12,5"])
def test_a_moisture_is_zero_or_a_percentage(text):
    assert OPTIONS["moisture"].parse("0") == Settings(moisture=0).moisture == 0
    with pytest.raises(OptionError, match="--moisture must be a percentage"):
        OPTIONS["moisture"].parse(text)


def test_examples_are_valid_and_readers_exist():
    for option in OPTIONS.values():
        assert not option.example or option.parse(option.example)
        assert not option.reader or callable(resolve_name(option.reader))


def test_messages_and_errors_survive_the_way_back_from_a_worker():
    message, error = Message("Dim.", Cause.PICTURE), OptionError(OPTIONS["dpi"], "is wrong.")
    message, error = pickle.loads(pickle.dumps((message, error)))
    assert (message, message.cause, str(error)) == ("Dim.", Cause.PICTURE, "--dpi is wrong.")


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_every_column_is_declared_with_what_pooling_needs(job, photo_of, frames, tmp_path):
    (rules := tmp_path / "rules.toml").write_text('[[seed]]\ngrade = "A"\n[[sample]]\ngrade = "1"')
    given = {"rules": rules, "mm_per_px": 0.1, "classes": "rice-varieties", "grading": True}
    given |= {"weight_g": 1, "moisture": 12}
    settings = Settings(job=job.name, **{k: v for k, v in given.items() if k in options_for(job)})
    if job.video:
        counter = VideoCounter(settings)
        for frame in open_source(frames):
            counter.add(frame.pixels)
        result = counter.finish()
    else:
        result = analyse(photo_of(job.name), settings)
    row = {name: np.array([cell]) for name, cell in result.summary.items()}
    for title, table in ({"images": row} | result.tables).items():
        for name, cells in table.items():
            column = job.column(title, name)
            assert column, (title, name)
            assert (column.unit is Unit.TEXT) == (cells.dtype.kind in "OU"), name
            if title == "images" and column.pool in (Pool.RATIO, Pool.SD):
                assert column.over in {*row, *result.totals}, name
    assert all(isinstance(message, Message) for message in result.messages)
