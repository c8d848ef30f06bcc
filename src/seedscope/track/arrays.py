"""A base for dataclasses whose fields are arrays with a row for each object."""

from typing import Self

import numpy as np


class RowArrays:
    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))
