import struct
import threading

import cv2
import numpy as np
import pytest

from seedscope.batch.prefetch import prefetch
from seedscope.core.errors import SeedscopeError, UsageError
from seedscope.io import capture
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


@pytest.mark.parametrize("suffix", ["mkv", "mp4", "ts", "avi"])
def test_a_zeroed_middle_is_named_and_the_rest_is_read(tmp_path, suffix):
    noise = np.random.default_rng(0).integers(0, 256, (200, 48, 64, 3), np.uint8)
    noise[-10:, :32] = 255
    path = save_video(tmp_path / f"a.{suffix}", noise)
    content, third = path.read_bytes(), path.stat().st_size // 3
    path.write_bytes(content[:third] + bytes(third) + content[2 * third :])
    source = open_source(path)
    frames = list(source)
    assert 100 < len(frames) < 160
    assert frames[-1].pixels[:30].mean() > 240
    [message] = source.messages
    assert "damaged" in message
    if suffix != "avi":
        assert frames[-1].time_s == pytest.approx(199 / 30, abs=0.01)
        assert any(frame.after_gap for frame in frames)


def test_pixels_that_are_not_square_are_made_so(tmp_path):
    header = b"YUV4MPEG2 W96 H64 F30:1 Ip A4:3 Cmono\n"
    (tmp_path / "a.y4m").write_bytes(header + (b"FRAME\n" + bytes(96 * 64)) * 3)
    assert {frame.pixels.shape for frame in open_source(tmp_path / "a.y4m")} == {(64, 128, 3)}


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


def test_a_dropped_stream_is_taken_up_again(serve_frames):
    frames = numbered_frames()
    source = open_source(f"http://{serve_frames(frames[:8], later=frames[12:])}/")
    taken = list(source)
    assert places(taken) == [*range(8), *range(12, 20)]
    assert [frame.number for frame in taken if frame.after_gap] == [9]
    assert taken[8].tick - taken[7].tick > 10
    assert "connection was lost for" in source.messages[0]


class LinuxCamera:
    """As OpenCV's V4L2 backend: 640 x 480 at first, and else the nearest size to the one asked."""

    def __init__(self, number):
        self.frames = 3 if number == 2 else 0
        self.asked = {cv2.CAP_PROP_FRAME_WIDTH: 640}
        self.set = self.asked.__setitem__
        self.get = lambda _: -1
        self.isOpened = self.release = lambda: True
        self.getBackendName = lambda: "V4L2"

    def read(self):
        self.frames -= 1
        wanted = self.asked[cv2.CAP_PROP_FRAME_WIDTH]
        size = min([(480, 640), (720, 1280), (1080, 1920)], key=lambda hw: abs(hw[1] - wanted))
        return self.frames >= 0, np.zeros((*size, 3), np.uint8)


@pytest.mark.parametrize(("size_px", "shape"), [(None, (1080, 1920)), ((1280, 720), (720, 1280))])
def test_a_camera_gives_its_full_size_unless_asked_for_another(monkeypatch, size_px, shape):
    monkeypatch.setattr(cv2, "VideoCapture", LinuxCamera)
    source = open_source("2", size_px=size_px)
    assert (source.name, source.live) == ("camera 2", True)
    assert [frame.pixels.shape[:2] for frame in source] == [shape] * 3


def test_a_camera_that_stays_away_is_given_up(monkeypatch):
    numbers = iter([2])
    monkeypatch.setattr(cv2, "VideoCapture", lambda _: LinuxCamera(next(numbers, None)))
    monkeypatch.setattr(capture, "RECONNECT_S", 0.7)
    source = open_source(2)
    assert len(list(source)) == 3
    assert "The count ends there" in source.messages[0]


def test_srt_is_refused_by_name():
    with pytest.raises(UsageError, match="cannot read srt://"):
        open_source("srt://127.0.0.1:9")


def test_a_slow_reader_of_a_live_source_gets_the_newest_frames():
    taken, sent = threading.Event(), threading.Event()

    def camera():
        yield 0
        taken.wait()
        yield from range(1, 100)
        sent.set()

    frames = prefetch(camera(), 3, drop=True)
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
        frames.extend(prefetch(file(), 3))
    assert frames == list(range(100))
