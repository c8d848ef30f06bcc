"""One photo from Python."""

from pathlib import Path

import numpy as np

from seedscope.analyses import common
from seedscope.images import read_photo
from seedscope.result import Result
from seedscope.settings import Settings


def analyse(photo: Path | str | np.ndarray, settings: Settings | None = None) -> Result:
    """Analyse a file, or (H, W, 3) RGB pixels, and write nothing.

    A photo that cannot be read raises SeedscopeError.
    """
    source = photo if isinstance(photo, np.ndarray) else Path(photo)
    return common.analyse(read_photo(source), settings or Settings())
