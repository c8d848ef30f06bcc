"""After training, fit the numbers that travel in a detector's file. Needs the `train` extra."""

from pathlib import Path
from typing import Annotated

import onnx
import typer

from seedscope.detect import load_detector
from seedscope.detect.detector import OutlineDetector
from seedscope.train.tuning import fit_tuning, tuning_photos


def main(
    model: Annotated[Path, typer.Argument(help="The model file, which is changed in place.")],
    photos: Annotated[int, typer.Option(help="How many simulated photos to fit on.")] = 800,
) -> None:
    detector = load_detector(model)
    assert isinstance(detector, OutlineDetector), "Give a model that has no classes."
    tuning = fit_tuning(detector, tuning_photos(photos))
    graph = onnx.load_from_string(model.read_bytes())
    notes = {entry.key: entry.value for entry in graph.metadata_props}
    onnx.helper.set_model_props(graph, notes | tuning.metadata())
    model.write_bytes(graph.SerializeToString())
    typer.echo(tuning)


if __name__ == "__main__":
    typer.run(main)
