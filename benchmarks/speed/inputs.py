"""Rendered photos of any size, laid together from a few small ones."""

import numpy as np

from seedscope.simulate.samples import render_sample


def mosaic(counts, tile_px, mm_per_px, rows, columns):
    """A photo of rows x columns tiles, each with `counts` objects, and how many it holds."""
    tiles = [
        render_sample(counts, size_px=(tile_px, tile_px), mm_per_px=mm_per_px, seed=seed)
        for seed in range(min(rows * columns, 6))
    ]
    choice = np.random.default_rng(0).integers(len(tiles), size=(rows, columns))
    pixels = np.vstack([np.hstack([tiles[i].pixels for i in line]) for line in choice])
    return pixels, sum(len(tiles[i].names) for i in choice.flat)


def batch_of(photos, count, folder):
    """A folder of `count` links that go round the photos."""
    folder.mkdir()
    for number in range(count):
        photo = photos[number % len(photos)]
        (folder / f"{number}{photo.suffix}").symlink_to(photo.resolve())
    return folder
