"""The video job: frames in, a row for each passing seed out."""

from seedscope.analyses.video.counter import Seen, VideoCounter

__all__ = ["Seen", "VideoCounter"]
