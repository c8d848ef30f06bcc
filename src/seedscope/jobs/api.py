"""One photo from Python."""

from pathlib import Path

import numpy as np

from seedscope.core.result import Result
from seedscope.core.settings import Settings
from seedscope.io.photos import read_photo
from seedscope.jobs import check_job
from seedscope.jobs import pipeline as common


def analyse(photo: Path | str | np.ndarray, settings: Settings | None = None) -> Result:
    """Analyse a file, or (H, W, 3) RGB pixels, and write nothing.

    A photo that cannot be read raises SeedscopeError.
    """
    settings = settings or Settings()
    check_job(settings.job)
    return common.analyse(read_photo(photo), settings)
