"""Count, measure, classify and grade seeds and rice panicles.

result = seedscope.analyse("photo.jpg", seedscope.Settings(disc_mm=23))
saved = seedscope.run("photos", "results", seedscope.Settings(job="grade", dpi=600))
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from seedscope.batch import run as run
    from seedscope.batch.video import run_video as run_video
    from seedscope.core.errors import SeedscopeError as SeedscopeError
    from seedscope.core.errors import UsageError as UsageError
    from seedscope.core.outputs import Outputs as Outputs
    from seedscope.core.result import Result as Result
    from seedscope.core.settings import Settings as Settings
    from seedscope.jobs.pipeline import analyse as analyse
    from seedscope.jobs.video.counter import VideoCounter as VideoCounter
    from seedscope.results.saved import SavedRun as SavedRun

__version__ = "0.1.0"

_HOMES = {
    "analyse": "jobs.pipeline",
    "run": "batch",
    "run_video": "batch.video",
    "VideoCounter": "jobs.video.counter",
    "Settings": "core.settings",
    "Outputs": "core.outputs",
    "Result": "core.result",
    "SavedRun": "results.saved",
    "SeedscopeError": "core.errors",
    "UsageError": "core.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line starts without NumPy."""
    if name not in _HOMES:
        raise AttributeError(f"module 'seedscope' has no attribute '{name}'")
    return getattr(import_module(f"seedscope.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
