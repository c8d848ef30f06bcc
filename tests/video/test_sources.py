import struct
import threading

import cv2
import numpy as np
import pytest

from seedscope.batch.relay import ahead
from seedscope.core.errors import SeedscopeError, UsageError
from seedscope.io.video import open_source
from seedscope.simulate.belts import save_video


def numbered_frames(count=20):
    """Frame k has the grey level 10 k, and a red patch at its top left."""
    frames = (
        np.zeros((count, 96, 128, 3), np.uint8)
        + 10 * np.arange(count, dtype=np.uint8)[:, None, None, None]
    )
    frames[:, :32, :32] = (255, 0, 0)
    return frames


def places(frames):
    return [round(frame.pixels[64, 64, 1] / 10) for frame in frames]


def test_a_file_gives_its_frames_in_rgb_with_their_times(tmp_path):
    source = open_source(save_video(tmp_path / "a.mp4", numbered_frames(), fps=10))
    frames = list(source)
    assert places(frames) == list(range(20))
    assert frames[0].pixels[8, 8, 0] > 200 > frames[0].pixels[8, 8, 2]
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(20) / 10)
    assert (source.length, source.live, source.messages) == (20, False, [])


def test_the_true_rate_of_slow_motion_changes_times_but_not_ticks(tmp_path):
    last = list(open_source(save_video(tmp_path / "a.mp4", numbered_frames()), fps=240))[-1]
    assert (last.time_s, last.tick) == pytest.approx((19 / 240, 19))


def test_a_phone_video_is_turned_upright(tmp_path):
    path = save_video(tmp_path / "a.mp4", numbered_frames())
    content = bytearray(path.read_bytes())
    quarter_turn = (0, 1 << 16, 0, -1 << 16, 0, 0, 0, 0, 1 << 30)
    struct.pack_into(">9i", content, content.rindex(b"tkhd") + 44, *quarter_turn)
    path.write_bytes(content)
    pixels = next(iter(open_source(path))).pixels
    assert pixels.shape == (128, 96, 3)
    assert pixels[8, -8, 0] > 200


def test_a_variable_rate_shows_in_the_times(tmp_path):
    path = save_video(tmp_path / "a.mp4", numbered_frames(), fps=10)
    content = bytearray(path.read_bytes())
    table = content.rindex(b"stts") + 8
    step = struct.unpack_from(">3I", content, table)[2]
    content[table : table + 12] = struct.pack(">5I", 2, 10, step // 2, 10, 3 * step // 2)
    for box in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stts"):
        start = content.rindex(box) - 4
        struct.pack_into(">I", content, start, struct.unpack_from(">I", content, start)[0] + 8)
    path.write_bytes(content)
    source = open_source(path)
    assert np.diff([frame.time_s for frame in source]) == pytest.approx([0.05] * 10 + [0.15] * 9)
    assert source.messages == []


def test_a_cut_off_file_gives_what_it_has_and_says_so(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (20, 96, 128, 3), np.uint8)
    path = save_video(tmp_path / "a.avi", noise)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    source = open_source(path)
    assert 5 < len(list(source)) < 15
    assert "cut off" in source.messages[0]


@pytest.mark.parametrize("content", [b"", b"not a video"])
def test_a_file_that_is_no_video_is_named(tmp_path, content):
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(SeedscopeError, match=r"a\.mp4"):
        list(open_source(tmp_path / "a.mp4"))


@pytest.mark.parametrize("name", ["100%d ü.mp4", "concat:a.mp4", "0"])
def test_any_file_name_means_that_file(tmp_path, monkeypatch, name):
    save_video(tmp_path / "plain.mp4", numbered_frames()).rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert len(list(open_source(name))) == 20


def test_a_folder_is_read_in_counting_order_past_a_bad_frame(tmp_path):
    for number, frame in enumerate(numbered_frames(12)):
        cv2.imwrite(str(tmp_path / f"frame{number}.png"), frame)
    (tmp_path / "frame4.png").write_bytes(b"")
    source = open_source(tmp_path, fps=5)
    frames = list(source)
    assert places(frames) == [0, 1, 2, 3, 5, 6, 7, 8, 9, 10, 11]
    assert (frames[-1].number, frames[-1].time_s) == (12, 2.2)
    assert "frame4.png" in source.messages[0]


@pytest.mark.parametrize("name", ["missing.mp4", "."])
def test_a_source_with_nothing_there_is_a_wrong_call(tmp_path, name):
    with pytest.raises(UsageError):
        open_source(tmp_path / name)


def test_a_stream_is_live_and_keeps_its_password_to_itself(serve_frames):
    host = serve_frames(numbered_frames())
    source = open_source(f"http://me:secret@{host}/video?token=secret")
    assert places(source) == list(range(20))
    assert (source.live, source.name) == (True, f"http://{host}")
    assert "lost" in source.messages[0]


def test_a_number_opens_that_camera(tmp_path, monkeypatch):
    opened = {2: cv2.VideoCapture(str(save_video(tmp_path / "a.mp4", numbered_frames())))}
    monkeypatch.setattr(cv2, "VideoCapture", opened.pop)
    source = open_source("2")
    assert (source.name, len(list(source))) == ("camera 2", 20)


def test_a_slow_reader_of_a_live_source_gets_the_newest_frames():
    taken, sent = threading.Event(), threading.Event()

    def camera():
        yield 0
        taken.wait()
        yield from range(1, 100)
        sent.set()

    frames = ahead(camera(), 3, drop=True)
    assert next(frames) == 0
    taken.set()
    sent.wait()
    assert list(frames) == [97, 98, 99]


def test_a_recorded_source_loses_nothing_and_its_error_comes_last():
    def file():
        yield from range(100)
        raise SeedscopeError("damaged")

    frames = []
    with pytest.raises(SeedscopeError, match="damaged"):
        frames.extend(ahead(file(), 3))
    assert frames == list(range(100))
