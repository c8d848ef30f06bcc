"""Count, measure, classify and grade seeds and rice panicles.

result = seedscope.analyse("photo.jpg", seedscope.Settings(disc_mm=23))
saved = seedscope.run("photos", "results", seedscope.Settings(job="grade", dpi=600))
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from seedscope.analyses.video import VideoCounter as VideoCounter
    from seedscope.api import analyse as analyse
    from seedscope.batch import run as run
    from seedscope.batch.video import run_video as run_video
    from seedscope.errors import SeedscopeError as SeedscopeError
    from seedscope.errors import UsageError as UsageError
    from seedscope.outputs import Outputs as Outputs
    from seedscope.result import Result as Result
    from seedscope.results.saved import SavedRun as SavedRun
    from seedscope.settings import Settings as Settings

__version__ = "0.1.0"

_HOMES = {
    "analyse": "api",
    "run": "batch",
    "run_video": "batch.video",
    "VideoCounter": "analyses.video",
    "Settings": "settings",
    "Outputs": "outputs",
    "Result": "result",
    "SavedRun": "results.saved",
    "SeedscopeError": "errors",
    "UsageError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line starts without NumPy."""
    if name not in _HOMES:
        raise AttributeError(f"module 'seedscope' has no attribute '{name}'")
    return getattr(import_module(f"seedscope.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
