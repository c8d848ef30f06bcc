"""The video job: frames in, a row for each passing seed out."""

from seedscope.analyses.video.counter import VideoCounter
from seedscope.analyses.video.seen import Seen

__all__ = ["Seen", "VideoCounter"]
