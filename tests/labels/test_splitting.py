from pathlib import Path

import numpy as np
import pytest

from seedscope.core.errors import UsageError
from seedscope.io.labels.export import frame_name
from seedscope.io.labels.shapes import LabelledPhoto, Shape
from seedscope.io.labels.splitting import split


def photo(name, centres=((50, 50),), label="seed"):
    shapes = [Shape.of_box(label, x - 4, y - 4, x + 4, y + 4) for x, y in centres]
    return LabelledPhoto(Path(name), name, (100, 100), tuple(shapes))


def names(photos):
    return [[photo.name for photo in part] for part in split(photos)]


def test_a_data_set_keeps_its_own_split_and_leaked_copies_move():
    train = ["train/a_jpg.rf.1f.jpg", "train/a_jpg.rf.2e.jpg"]
    leaked = ["train/b_jpg.rf.3d.jpg", "valid/b_jpg.rf.4c.jpg"]
    assert names([photo(name) for name in train + leaked]) == [train, leaked]


def test_copies_with_telling_names_never_straddle_the_split():
    copies = ("", "_flip", "_rot90_aug2", " - Copy", ".png")
    learn, held = names([photo(f"p{n}{copy}.jpg") for n in range(10) for copy in copies])
    assert (len(learn), len(held)) == (40, 10)
    assert not {name[:2] for name in learn} & {name[:2] for name in held}


def test_renamed_copies_are_known_by_their_labels():
    photos = []
    for number, centres in enumerate(np.random.default_rng(0).uniform(10, 90, (10, 12, 2))):
        copies = centres, 100 - centres[::-1, ::-1], (centres @ [[3, 4], [-4, 3]]).round()
        photos += [photo(f"{number}-{n}.jpg", copy) for n, copy in enumerate(copies)]
    learn, held = names(photos)
    assert len(held) == 6
    assert not {name[0] for name in learn} & {name[0] for name in held}


def test_frames_of_a_video_stay_together():
    frames = [photo(frame_name(f"{video}.mp4", n)) for video in "ab" for n in range(10)]
    learn, held = names(frames)
    assert len({name[0] for name in learn}) == len({name[0] for name in held}) == 1


def test_a_lone_video_holds_out_one_stretch_of_time():
    frames = [photo(frame_name("belt.mp4", 30 * n)) for n in range(20)]
    places = [frames.index(frame) for frame in split(frames)[1]]
    assert np.diff(places).tolist() == [1, 1, 1]


def test_the_only_photo_of_a_class_is_learned_from():
    for rare in "abc":
        photos = [photo(f"{name}.jpg", label="rye" if name == rare else "oat") for name in "abc"]
        assert f"{rare}.jpg" in names(photos)[0]


def test_a_valid_folder_without_seeds_is_no_basis_for_scores():
    _, held = split([photo("train/a.jpg"), photo("train/b.jpg"), photo("valid/c.jpg", ())])
    assert any(each.shapes for each in held)


@pytest.mark.parametrize("other", [photo("valid/a_flip.jpg"), photo("empty.jpg", ())])
def test_one_labelled_photo_cannot_be_split(other):
    with pytest.raises(UsageError, match="two different photos"):
        split([photo("train/a.jpg"), other])
