"""The video job: frames in, a row for each passing seed out."""

from seedscope.jobs.video.counter import VideoCounter
from seedscope.jobs.video.seen import Seen

__all__ = ["Seen", "VideoCounter"]
