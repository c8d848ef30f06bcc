"""Accuracy, speed and memory of the video job.

    python benchmarks/video.py [accuracy] [photos] [speed] [memory]

With no argument it measures speed; the other parts take minutes.
`accuracy` needs the packages `trackeval` and `trackers`,
which bring a second OpenCV: install them in an environment of their own. `photos` needs the
labelled photos in ../shared/data.
"""

import json
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np
import psutil

from seedscope import analyse
from seedscope.batch.executors import cores
from seedscope.batch.video import analyse_video, run_video
from seedscope.core.outlines import Outlines, boxes_round
from seedscope.core.outputs import Outputs
from seedscope.core.settings import Settings
from seedscope.detect import load_detector
from seedscope.io.frames import Frame
from seedscope.io.photos import read_photo
from seedscope.io.video import open_source
from seedscope.jobs.video.counter import VideoCounter
from seedscope.jobs.video.mot import MotWriter
from seedscope.simulate.belts import Shot, belt, chute, film, save_video, sweep

PHOTOS = Path(__file__).parents[2] / "shared" / "data" / "score" / "seeds"
FULL_HD = (1920, 1080)


def belt_clip(name: str, count: int, **options) -> Iterator[Shot]:
    strip, path = belt({name: count}, **options)
    return film(strip.pixels, strip.outlines, path, options.get("size_px", (640, 360)))


CLIPS = {
    "paddy, belt, 0.5": lambda: belt_clip("paddy", 1000, cover=0.25, lengths_a_frame=0.5, seed=1),
    "paddy, belt, 1.5": lambda: belt_clip("paddy", 1000, cover=0.25, lengths_a_frame=1.5, seed=2),
    "wheat, belt, 1.0": lambda: belt_clip("wheat", 1000, cover=0.25, lengths_a_frame=1.0, seed=3),
    "soybean, belt, 1.5": lambda: belt_clip(
        "soybean", 1000, mm_per_px=0.35, cover=0.35, lengths_a_frame=1.5, seed=4
    ),
    "paddy, falling across each other, 1.5": lambda: chute("paddy", 1000, seeds_a_frame=4, seed=5),
    "wheat, chute, 1.5": lambda: chute("wheat", 1000, seeds_a_frame=4, spread=0.02, seed=6),
}


def accuracy() -> Iterator[list]:
    yield ["clip, lengths a frame", "tracker", "seeds", "counted", "switches", "MOTA", "IDF1"]
    for name, clip in CLIPS.items():
        truth, detections, ours, count = track(clip())
        seeds = len({seed for ids, _, visible in truth for seed in ids[visible > 0.3]})
        yield [name, "Seedscope", seeds, count, *mot_scores(truth, ours)]
        theirs = byte_track(detections)
        count = len({track for ids, _ in theirs for track in ids})
        yield [name, "ByteTrack", seeds, count, *mot_scores(truth, theirs)]


def track(shots: Iterable[Shot]) -> tuple[list, list[Outlines], list, int]:
    """For each frame the truth, the detections and what tracks.txt holds; and the count."""
    counter, truth, detections = VideoCounter(), [], []
    with tempfile.TemporaryDirectory() as folder:
        writer = MotWriter(path := Path(folder, "tracks.txt"))
        for tick, shot in enumerate(shots):
            frame = Frame(shot.pixels, tick + 1, tick / 30, tick)
            writer.add(frame, seen := counter.record(counter.track(frame)))
            detections.append(seen.outlines)
            truth.append(
                (shot.identities, boxes_round(shot.outlines.points), shot.outlines.visible)
            )
        if again := counter.detect_skipped_frame():
            writer.add(*again)
        writer.close(counter.end_tracks())
        lines = np.loadtxt(path, delimiter=",", ndmin=2)
    boxes = np.hstack([lines[:, 2:4], lines[:, 2:4] + lines[:, 4:6]]) - 1
    frames = (lines[:, 0] == number + 1 for number in range(len(truth)))
    tracks = [(lines[rows, 1].astype(int), boxes[rows]) for rows in frames]
    return truth, detections, tracks, counter.finish().summary["count"]


def byte_track(detections: list[Outlines]) -> list:
    """With its defaults, but that any detection may start a track, as it may in ours."""
    from supervision import Detections
    from trackers import ByteTrackTracker

    tracker, tracks = ByteTrackTracker(track_activation_threshold=0.45), []
    for outlines in detections:
        found = tracker.update(Detections(boxes_round(outlines.points), confidence=outlines.score))
        named = found.tracker_id >= 0
        tracks.append((found.tracker_id[named], found.xyxy[named]))
    return tracks


def mot_scores(truth: list, tracks: list) -> list:
    """TrackEval's CLEAR and identity metrics, at its usual IoU of 0.5."""
    from supervision import box_iou_batch
    from trackeval.metrics import CLEAR, Identity

    data = {
        "similarity_scores": [box_iou_batch(t[1], f[1]) for t, f in zip(truth, tracks, strict=True)]
    }
    for side, frames in (("gt", truth), ("tracker", tracks)):
        names = np.unique(np.concatenate([frame[0] for frame in frames]))
        data[f"{side}_ids"] = [np.searchsorted(names, frame[0]) for frame in frames]
        data[f"num_{side}_ids"] = len(names)
        data[f"num_{side}_dets"] = sum(len(frame[0]) for frame in frames)
    data["num_timesteps"] = len(truth)
    clear, identity = (m({"PRINT_CONFIG": False}).eval_sequence(data) for m in (CLEAR, Identity))
    return [int(clear["IDSW"]), f"{clear['MOTA']:.3f}", f"{identity['IDF1']:.3f}"]


def photos() -> Iterator[list]:
    """A window slides over the first labelled photo of each set, into an MP4 file."""
    yield ["set", "labels", "as a photo", "as a video", "error"]
    for folder in sorted(PHOTOS.iterdir()):
        name, truth = min(json.loads((folder / "truth.json").read_bytes())["images"].items())
        pixels = read_photo(folder / "images" / name).pixels
        found = analyse(pixels)
        # Large photos shrink to about the detail of a video.
        zoom = min(1, 20 / np.median(found.outlines.ellipses.width))
        pixels = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        with tempfile.TemporaryDirectory() as scratch:
            save_video(video := Path(scratch, "clip.mp4"), sweep(pixels, frames=40))
            count = analyse_video(video, Settings()).summary["count"]
        error = f"{count / truth['count'] - 1:+.1%}"
        yield [folder.name, truth["count"], found.summary["count"], count, error]


def speed(frames: int = 240) -> Iterator[list]:
    """1080p at 60 frames a second, with about 200 paddy grains 30 px wide in view."""
    yield ["lengths a frame", "work", "frames/s", "CPU ms a frame", "latency ms: 50%, 95%, 99%"]
    load_detector()
    strip, _ = belt({"paddy": 700}, size_px=FULL_HD, mm_per_px=0.093, cover=0.2)
    # The strip's bare ends overlap, so that the belt can go round and round.
    loop = strip.pixels[:, 60:-60]
    loop = np.hstack([loop, loop[:, : FULL_HD[0]]])
    for lengths in (0.3, 1.5):
        lefts = (np.arange(frames) * lengths * 90).astype(int) % (loop.shape[1] - FULL_HD[0])
        with tempfile.TemporaryDirectory() as scratch:
            video = Path(scratch, "belt.mp4")
            save_video(video, (loop[:, left : left + FULL_HD[0]] for left in lefts), fps=60)
            yield [lengths, "decoding alone", *timed(decode, video)]
            yield [
                lengths,
                "--no-overlays",
                *timed(run_video, video, f"{scratch}/a", None, Outputs(overlays=False)),
            ]
            yield [lengths, "all outputs", *timed(run_video, video, f"{scratch}/b")]
            yield [lengths, "VideoCounter.add", "", "", latency(video)]


def decode(video: Path) -> None:
    for _ in open_source(video):
        pass


def timed(work, video: Path, *arguments) -> list[str]:
    frames = open_source(video).length
    wall, cpu = time.perf_counter(), time.process_time()
    work(video, *arguments)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    return [f"{frames / wall:.0f}", f"{1000 * cpu / frames:.1f}", ""]


def latency(video: Path) -> str:
    """From a frame to its count, with none waiting before it."""
    counter, times = VideoCounter(), []
    for frame in open_source(video):
        start = time.perf_counter()
        counter.add(frame.pixels)
        times.append(time.perf_counter() - start)
    return ", ".join(f"{1000 * part:.0f}" for part in np.percentile(times, [50, 95, 99]))


def memory(frames: int = 100_000) -> Iterator[list]:
    """A small, endless belt through the whole job, from an MP4 file to the results folder."""
    yield ["frames", "seeds", "resident MB"]
    strip, _ = belt({"wheat": 40}, size_px=(192, 96), mm_per_px=0.25)
    loop, rows = np.hstack([strip.pixels, strip.pixels]), []

    def note(step) -> None:
        if step.frame.number % (frames // 10) == 0:
            rows.append([step.frame.number, step.count, psutil.Process().memory_info().rss >> 20])

    lefts = 4 * np.arange(frames) % strip.pixels.shape[1]
    with tempfile.TemporaryDirectory() as scratch:
        save_video(video := Path(scratch, "belt.mp4"), (loop[:, x : x + 192] for x in lefts))
        run_video(video, Path(scratch, "out"), progress=note)
    yield from rows


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, photos, speed, memory)}
    for name in sys.argv[1:] or ["speed"]:
        print(f"\n{name}, on {cores()} cores\n")
        for row in parts[name]():
            print("|", " | ".join(map(str, row)), "|", flush=True)
