import itertools
import multiprocessing
import shutil

import pytest

from seedscope import SavedRun, SeedscopeError, run
from seedscope.batch import runs
from seedscope.batch.discovery import discover
from seedscope.batch.executors import thread_pool


@pytest.fixture
def processes(monkeypatch):
    """Even a batch of a few photos goes to processes."""
    monkeypatch.setattr(runs, "_PHOTOS_A_PROCESS", 1)


def test_the_tables_are_the_same_for_any_number_of_workers(photos, tmp_path, tables, monkeypatch):
    monkeypatch.setattr(runs, "cores", lambda: 3)
    one, three = (run(photos, tmp_path / str(n), workers=n).folder for n in (1, 3))
    assert tables(one) == tables(three)


def test_processes_give_the_tables_of_threads(photos, out, tables, processes):
    (photos / "empty.jpg").touch()
    assert tables(run(photos, out, workers=2).folder) == tables(
        run(photos, out.with_name("thread"), workers=1).folder
    )


def test_a_killed_process_stops_the_run_and_fails_no_photo(photos, out, processes):
    for copy in range(20):
        shutil.copy(photos / "b.jpg", photos / f"copy{copy}.jpg")

    def kill_a_worker(step):
        if step.done == 1:
            next(p for p in multiprocessing.active_children() if "Loky" in p.name).terminate()

    with pytest.raises(SeedscopeError, match="A worker was killed"):
        run(photos, out, workers=2, progress=kill_a_worker)
    assert "error" not in SavedRun.open(out).table("images")["status"]


def test_fewer_workers_take_very_large_photos(photos, monkeypatch):
    monkeypatch.setattr(runs, "cores", lambda: 8)
    sources = discover([photos])[0]
    assert runs._usual_workers(sources) == 8
    monkeypatch.setattr(runs, "_PIXELS_AT_ONCE", 2.5 * 400 * 300)
    assert runs._usual_workers(sources) == 2


def test_only_a_few_photos_are_under_way_however_many_there_are():
    endless = itertools.count()
    with thread_pool(2) as pool:
        futures = pool.in_order(abs, endless)
        assert [next(futures).result() for _ in range(100)] == list(range(100))
    assert next(endless) < 110


def test_watching_waits_for_a_photo_to_arrive_whole(rendered, tmp_path, out, monkeypatch):
    inbox, whole = tmp_path / "inbox", (rendered / "b.jpg").read_bytes()
    inbox.mkdir()
    rows = []

    def camera():
        shutil.copy(rendered / "a.jpg", inbox)
        (inbox / "b.jpg").write_bytes(whole[: len(whole) // 2])
        yield from range(3)
        assert [row["image"] for row in rows] == ["a.jpg"]
        assert "a.jpg" in (out / "images.csv").read_text()
        (inbox / "b.jpg").write_bytes(whole)
        shutil.copy(rendered / "c.jpg", inbox / "a.jpg")
        yield from range(3)
        raise KeyboardInterrupt

    ticks = camera()
    monkeypatch.setattr(runs, "_PATIENCE_S", 3600)
    monkeypatch.setattr(runs, "sleep", lambda _: next(ticks))
    saved = run(inbox, out, watch=True, progress=lambda step: rows.append(step.row))
    images = saved.table("images")
    counts = dict(zip(images["image"], images["count"], strict=True))
    assert counts == pytest.approx({"a.jpg": 6, "b.jpg": 12, "a.jpg~2": 18}, abs=1)
    assert len(saved.table("seeds")["seed"]) == images["count"].sum()
