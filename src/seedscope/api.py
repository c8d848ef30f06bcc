"""One photo from Python."""

from pathlib import Path

import numpy as np

from seedscope.analyses import check_job, common
from seedscope.images import read_photo
from seedscope.result import Result
from seedscope.settings import Settings


def analyse(photo: Path | str | np.ndarray, settings: Settings | None = None) -> Result:
    """Analyse a file, or (H, W, 3) RGB pixels, and write nothing.

    A photo that cannot be read raises SeedscopeError.
    """
    settings = settings or Settings()
    check_job(settings.job)
    return common.analyse(read_photo(photo), settings)
