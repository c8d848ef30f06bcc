"""Which network a model is. It needs no PyTorch, so that the command line can list the names."""

from __future__ import annotations

from dataclasses import dataclass

from seedscope.core.errors import UsageError

OUR_NETWORK = "seedscope"
CPU_WIDTHS = {
    OUR_NETWORK: 1.0,
    "yolo11-la": 1.0,
    "opg-yolov8": 0.125,
    "de-yolo": 0.375,
    "resnet-fpn": 0.1875,
}
"""Each network, with the width at which it has under a million or so parameters."""


@dataclass(frozen=True)
class Design:
    network: str = OUR_NETWORK
    width: float = 1.0
    """The factor on all channel counts. At 1 a published network has its paper's."""

    def __post_init__(self) -> None:
        if self.network not in CPU_WIDTHS:
            raise UsageError(
                f"There is no network '{self.network}'. Choose from {', '.join(CPU_WIDTHS)}."
            )
        if not 0.05 <= self.width <= 2:
            raise UsageError(f"A network's width is from 0.05 to 2, and not {self.width:g}.")

    @classmethod
    def for_cpu(cls, network: str) -> Design:
        return cls(network, CPU_WIDTHS.get(network, 1.0))
