import signal

import numpy as np
import pytest

from seedscope import SavedRun, run_video
from seedscope.batch.video import analyse_video
from seedscope.core.settings import Settings
from seedscope.io.video import open_source
from seedscope.jobs.video.mot import MotWriter
from seedscope.simulate.belts import belt, film, save_video

VIEW = (320, 192)


@pytest.fixture(scope="module")
def shots():
    strip, path = belt({"wheat": 24}, size_px=VIEW, lengths_a_frame=0.4)
    return list(film(strip.pixels, strip.outlines, path, VIEW))


@pytest.fixture(scope="module")
def clip(shots, tmp_path_factory):
    return save_video(tmp_path_factory.mktemp("clip") / "belt.avi", (s.pixels for s in shots))


def test_a_video_gives_tables_tracks_and_an_annotated_video(cli, read_csv, clip, shots, tmp_path):
    cli("video", clip, "-o", tmp_path, "--mm-per-px", 0.16, "--labels", "yolo")
    [row], seeds = read_csv(tmp_path / "images.csv"), read_csv(tmp_path / "seeds.csv")
    assert (row["image"], row["status"], row["frames"]) == ("belt.avi", "ok", str(len(shots)))
    assert int(row["count"]) == len(seeds) == pytest.approx(24, abs=1)
    assert [int(seed["seed"]) for seed in seeds] == list(range(1, len(seeds) + 1))
    assert read_csv(tmp_path / "rate.csv")[-1]["total"] == row["count"]

    lines = np.loadtxt(tmp_path / "tracks.txt", delimiter=",")
    assert set(lines[:, 1]) == {int(seed["track"]) for seed in seeds}
    for number, shot in enumerate(shots, 1):
        boxes = lines[lines[:, 0] == number, 2:6]
        for centre in shot.outlines.ellipses.centre[shot.outlines.visible > 0.95]:
            assert np.abs(boxes[:, :2] - 1 + boxes[:, 2:] / 2 - centre).max(axis=1).min() < 8

    annotated = tmp_path / "annotated.webm"
    assert b"V_VP8" in annotated.read_bytes()[:1000]
    last = list(open_source(annotated))[-1]
    assert last.time_s == pytest.approx(len(shots) / 30, abs=0.15)
    assert "annotated.webm" in (tmp_path / "report.html").read_text()
    assert list((tmp_path / "labels" / "yolo").rglob("*.txt"))


def test_only_seeds_that_cross_the_line_get_rows(clip):
    seeds = analyse_video(clip, Settings(line=(0.5, 0, 0.5, 0.5))).tables["seeds"]
    assert 4 < len(seeds["y_px"]) < 20
    assert seeds["y_px"].max() < VIEW[1] / 2 + 3


def test_grades_and_alerts_work_as_on_photos(cli, read_csv, tmp_path):
    strip, path = belt({"wheat": 70, "broken wheat": 15}, size_px=VIEW, cover=0.2)
    save_video(
        tmp_path / "a.avi", (s.pixels for s in film(strip.pixels, strip.outlines, path, VIEW))
    )
    (rules := tmp_path / "rules.toml").write_text(
        '[[seed]]\ngrade = "A"\nlabel = ["whole"]\n[alerts]\nbroken_percent_count = { max = 2 }\n'
    )
    out = tmp_path / "out"
    said = cli("video", tmp_path / "a.avi", "-o", out, "--grade", "--rules", rules, "--no-overlays")
    [row], seeds = read_csv(out / "images.csv"), read_csv(out / "seeds.csv")
    assert "over the limit of 2" in row["alerts"]
    assert row["alerts"] in said.output
    assert 6 < float(row["broken_percent_count"]) < 30
    assert {seed["label"] for seed in seeds if seed["grade"] == "A"} == {"whole"}
    assert not (out / "annotated.webm").exists()


def test_ctrl_c_keeps_what_was_counted(clip, shots, tmp_path):
    counts = []

    def press(step):
        counts.append(step.count)
        if step.frame.number == 15:
            signal.raise_signal(signal.SIGINT)

    saved = run_video(clip, tmp_path, progress=press)
    images = saved.table("images")
    assert "Stopped" in images["message"][0]
    assert len(counts) < len(shots)
    assert images["count"][0] == len(saved.table("seeds")["seed"]) >= counts[-1] > 0


def test_a_stopped_file_is_not_finished_and_costs_no_finished_count(
    cli, clip, tmp_path, monkeypatch
):
    command = ["video", clip, "-o", tmp_path, "--no-overlays", "--labels", "labelme"]
    cli(*command)
    whole, label = (tmp_path / "seeds.csv").read_bytes(), min(tmp_path.glob("labels/*/*/*.json"))
    label.write_text("corrected")
    cli(*command)
    assert not (tmp_path / "earlier").exists()
    monkeypatch.setattr(MotWriter, "add", lambda *_: signal.raise_signal(signal.SIGINT))
    cli(*command, status=130)
    assert not SavedRun.open(tmp_path).facts["finished"]
    assert [path.read_bytes() for path in tmp_path.glob("earlier/*/seeds.csv")] == [whole]
    assert label.read_text() == "corrected"


def test_a_resolution_is_refused_but_for_a_camera(cli, clip, tmp_path):
    for size, cause in (("640x480", "only of a camera"), ("large", "such as 1280x720")):
        assert cause in cli("video", clip, "-o", tmp_path, "--resolution", size, status=2).output


def test_a_cut_off_file_keeps_what_was_counted(cli, read_csv, clip, tmp_path):
    (cut := tmp_path / "cut.avi").write_bytes(clip.read_bytes()[: clip.stat().st_size // 2])
    cli("video", cut, "-o", tmp_path / "out", "--no-overlays")
    [row] = read_csv(tmp_path / "out" / "images.csv")
    assert "cut off" in row["message"]
    assert 5 < int(row["count"]) < 24


def test_a_stream_that_is_too_fast_drops_frames_and_says_how_many(
    cli, read_csv, shots, serve_frames, tmp_path
):
    address = f"http://{serve_frames([shot.pixels for shot in shots[:30]] * 2)}/?key=secret"
    cli("video", address, "-o", tmp_path, "--no-overlays")
    [row] = read_csv(tmp_path / "images.csv")
    assert int(row["frames"]) + int(row["frames_dropped"]) == 60
    assert "lost" in row["message"]
    assert not any(b"secret" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    # What passed a camera cannot be counted again.
    assert "--overwrite" in cli("video", address, "-o", tmp_path, status=2).output


def test_wrong_calls_and_bad_files_cost_no_earlier_results(cli, shots, tmp_path):
    short = save_video(tmp_path / "a.avi", (shot.pixels for shot in shots[14:20]))
    for _ in range(2):
        cli("video", short, "-o", out := tmp_path / "out")
    before = (out / "seeds.csv").read_bytes()
    (bad := tmp_path / "bad.mp4").write_bytes(b"no video")
    (rules := tmp_path / "rules.toml").write_text("[alerts]\ncuont = { max = 2 }\n")
    for wrong in ([bad], [short, "--line", "900,0,900,9"], [short, "--rules", rules]):
        cli("video", *wrong, "-o", out, "--overwrite", status=2)
    cli("video", out / "annotated.webm", "-o", out, "--overwrite", status=2)
    assert (out / "seeds.csv").read_bytes() == before
    assert "bad.mp4" in cli("video", bad, "-o", tmp_path / "new", status=1).output


def test_the_real_conveyor_gives_ten_unbroken_tracks(real_data):
    video = real_data / "look" / "video" / "conveyor.mp4"
    seeds = analyse_video(video, Settings()).tables["seeds"]
    assert len(seeds["track"]) in (10, 11)
