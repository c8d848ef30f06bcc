import os
import sys

import pytest
from PIL import Image

from seedscope.batch.discovery import discover


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def names(*arguments):
    return [source.name for source in discover(arguments)[0]]


def test_photos_are_found_in_counting_order_and_junk_is_not(tmp_path):
    wanted = ["day1/a.jpg", "day2/a.jpg", "IMG 2.JPG", "IMG 10.HEIC", "été.png", "水稻.tiff"]
    touch(tmp_path, *wanted, "._a.jpg", "Thumbs.db", "__MACOSX/a.jpg", ".git/a.png", "notes.txt")
    assert names(tmp_path) == wanted


def test_names_start_below_the_common_folder_and_each_photo_counts_once(tmp_path):
    touch(tmp_path, "x/1/a.jpg", "x/2/a.jpg", "x/Thumbs.db")
    one, two = tmp_path / "x" / "1", tmp_path / "x" / "2"
    assert names(one / "a.jpg") == ["a.jpg"]
    assert names(two, one, one / "a.jpg", tmp_path / "x" / "Thumbs.db") == ["1/a.jpg", "2/a.jpg"]


def test_raw_files_are_passed_over_with_a_note(tmp_path):
    touch(tmp_path, "a.CR2", "b.cr2", "c.jpg")
    assert discover([tmp_path])[1] == ["Passed over 2 .cr2: save photos as JPEG, PNG or TIFF."]


def test_each_page_of_a_tiff_is_a_photo(tmp_path):
    page = Image.new("RGB", (8, 8))
    page.save(tmp_path / "scan.tif", save_all=True, append_images=[page])
    assert names(tmp_path) == ["scan.tif#1", "scan.tif#2"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs links, and names that are any bytes")
def test_links_are_followed_once_and_broken_names_become_text(tmp_path):
    touch(tmp_path, "elsewhere/a.jpg", "top/" + os.fsdecode(b"\xe9t\xe9.jpg"))
    (tmp_path / "top" / "linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "top" / "loop").symlink_to(tmp_path / "top")
    assert names(tmp_path / "top") == ["\\xe9t\\xe9.jpg", "linked/a.jpg"]
