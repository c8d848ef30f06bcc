import io
import struct
import tracemalloc
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, ImageOps

from seedscope.core.errors import SeedscopeError
from seedscope.io.photos import count_pages, read_photo, read_size

Y, X = np.mgrid[:48, :64]
SCENE = np.stack([40 + 3 * X, 30 + 4 * Y, 250 - X - 2 * Y], axis=2).astype(np.uint8)


def difference(pixels, expected=SCENE):
    assert pixels.dtype == np.uint8
    assert pixels.shape == expected.shape
    return np.abs(pixels.astype(int) - expected).mean()


def saved(path, pixels=SCENE, mode=None, **options):
    Image.fromarray(pixels).convert(mode).save(path, **options)
    return path


def encoded(kind):
    return saved(io.BytesIO(), format=kind).getvalue()


def display_p3():
    """The sRGB profile with Display P3's primaries, which is how the two differ."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    primaries = {
        b"rXYZ": (0.51512, 0.24120, -0.00105),
        b"gXYZ": (0.29198, 0.69225, 0.04189),
        b"bXYZ": (0.15710, 0.06657, 0.78407),
    }
    for tag, xyz in primaries.items():
        (offset,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, offset + 8, *(round(v * 65536) for v in xyz))
    return bytes(profile)


@pytest.mark.parametrize("name", ["a.JPG", "é b.png", "稻.tif", "a.webp", "a.bmp", "a.avif"])
def test_every_format_gives_the_same_pixels(tmp_path, name):
    photo = read_photo(saved(tmp_path / name))
    assert difference(photo.pixels) < 2.5
    assert not photo.grey


def test_heic_gives_the_same_pixels():
    assert difference(read_photo(Path(__file__).with_name("scene.heic")).pixels) < 2.5


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photo_is_turned_as_a_viewer_shows_it(tmp_path, suffix, orientation):
    image = Image.fromarray(SCENE)
    exif = image.getexif()
    exif[ExifTags.Base.Orientation] = orientation
    photo = read_photo(saved(tmp_path / f"a.{suffix}", exif=exif.tobytes(), dpi=(300, 600)))
    assert difference(photo.pixels, np.asarray(ImageOps.exif_transpose(image))) < 2.5
    assert read_size(tmp_path / f"a.{suffix}") == (photo.pixels.shape[1::-1], orientation)
    if suffix != "webp":
        assert photo.dpi == ((600, 300) if orientation > 4 else (300, 600))


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "avif"])
@pytest.mark.parametrize(
    ("across", "down", "unit", "dpi"),
    [(300, 600, 2, (300, 600)), (100, 200, 3, (254, 508)), (300, 600, 1, None)],
)
def test_the_resolution_in_exif_is_read_both_ways(tmp_path, suffix, across, down, unit, dpi):
    exif, tags = Image.Exif(), ExifTags.Base
    exif.update({tags.XResolution: across, tags.YResolution: down, tags.ResolutionUnit: unit})
    assert read_photo(saved(tmp_path / f"a.{suffix}", exif=exif.tobytes())).dpi == dpi


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize("channels", [[2, 1, 0], [2, 2, 2], 2])
def test_16_bit_files_fill_the_range_whatever_bits_they_use(tmp_path, suffix, bits, channels):
    deep = np.rint(SCENE[..., channels] / 255 * (2**bits - 1)).astype(np.uint16)
    cv2.imwrite(tmp_path / f"a.{suffix}", deep)
    photo = read_photo(tmp_path / f"a.{suffix}")
    assert photo.grey == (channels != [2, 1, 0])
    assert difference(photo.pixels, SCENE[..., [2, 2, 2]] if photo.grey else SCENE) == 0


@pytest.mark.parametrize(
    ("name", "mode"), [("a.png", "P"), ("a.png", "RGBA"), ("a.tif", "CMYK"), ("a.jpg", "CMYK")]
)
def test_other_colour_modes_give_the_same_colours(tmp_path, name, mode):
    image = Image.fromarray(SCENE)
    (image.quantize() if mode == "P" else image.convert(mode)).save(tmp_path / name)
    assert difference(read_photo(tmp_path / name).pixels) < 4


@pytest.mark.parametrize(("name", "mode"), [("a.jpg", "L"), ("a.png", "LA"), ("a.bmp", "1")])
def test_a_grey_file_is_marked_as_grey(tmp_path, name, mode):
    assert read_photo(saved(tmp_path / name, mode=mode)).grey


@pytest.mark.parametrize(("seed", "backdrop"), [(220, 0), (30, 255)])
def test_transparent_parts_become_a_ground_that_sets_off_the_seeds(tmp_path, seed, backdrop):
    pixels = np.full((20, 20, 4), seed, np.uint8)
    pixels[..., 3] = 0
    pixels[5:15, 5:15, 3] = 255
    read = read_photo(saved(tmp_path / "a.png", pixels)).pixels
    assert (read[0, 0, 0], read[10, 10, 0]) == (backdrop, seed)


@pytest.mark.parametrize("suffix", ["jpg", "png"])
def test_display_p3_colours_are_converted_to_srgb(tmp_path, suffix):
    profile = display_p3()
    in_p3 = ImageCms.profileToProfile(
        Image.fromarray(SCENE), ImageCms.createProfile("sRGB"), io.BytesIO(profile)
    )
    in_p3.save(tmp_path / f"a.{suffix}", icc_profile=profile, quality=98, subsampling=0)
    assert difference(np.asarray(in_p3)) > 5
    assert difference(read_photo(tmp_path / f"a.{suffix}").pixels) < 1.2


def test_a_16_bit_tiff_in_which_zero_is_white_is_not_a_negative(tmp_path):
    tags = {ExifTags.Base.PhotometricInterpretation: 0}
    path = saved(tmp_path / "a.tif", ~(SCENE[..., 0] * np.uint16(257)), tiffinfo=tags)
    assert difference(read_photo(path).pixels, SCENE[..., [0, 0, 0]]) == 0


def test_a_broken_profile_is_passed_over_as_viewers_do(tmp_path):
    assert difference(read_photo(saved(tmp_path / "a.png", icc_profile=b"junk")).pixels) == 0


@pytest.mark.parametrize("factor", [np.uint8(1), np.uint16(257)])
def test_each_page_of_a_tiff_is_a_photo(tmp_path, factor):
    pages = [SCENE, SCENE[::-1], SCENE[:20]]
    cv2.imwritemulti(tmp_path / "a.TIF", [page[..., ::-1] * factor for page in pages])
    assert count_pages(tmp_path / "a.TIF") == 3
    for number, page in enumerate(pages):
        assert difference(read_photo(tmp_path / "a.TIF", number).pixels, page) == 0


def test_a_preview_in_a_tiff_is_not_a_page(tmp_path):
    preview = Image.fromarray(SCENE[::4, ::4])
    preview.encoderinfo = {"tiffinfo": {ExifTags.Base.NewSubfileType: 1}}
    path = saved(tmp_path / "a.tif", save_all=True, append_images=[preview])
    assert Image.open(io.BytesIO(path.read_bytes())).n_frames == 2
    assert count_pages(path) == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"plot,weight\n", "not a JPEG"),
        *((encoded(kind)[:-60], "cut off") for kind in ("JPEG", "PNG", "TIFF", "BMP", "WEBP")),
        (encoded("JPEG")[:-150] + b"\xff\xd9", "cut off"),
    ],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_a_bad_file_gets_a_message_with_its_name_and_the_cause(tmp_path, content, cause):
    (tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(SeedscopeError, match=f"a.jpg .*{cause}"):
        read_photo(tmp_path / "a.jpg")


def test_a_missing_file_gets_a_message(tmp_path):
    with pytest.raises(SeedscopeError, match="cannot be opened"):
        read_photo(tmp_path / "a.jpg")


@pytest.mark.parametrize("size", [(15_000, 15_000), (30_000, 30_000), (40_000, 100)])
def test_an_image_past_the_limit_is_refused_in_little_memory(tmp_path, size):
    png = bytearray(encoded("PNG"))
    struct.pack_into(">2I", png, 16, *size)
    struct.pack_into(">I", png, 29, zlib.crc32(png[12:29]))
    (tmp_path / "a.png").write_bytes(png)
    tracemalloc.start()
    with pytest.raises(SeedscopeError, match="limit of 210 megapixels"):
        read_photo(tmp_path / "a.png")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    kind=st.sampled_from(["JPEG", "PNG", "TIFF", "WEBP"]),
    place=st.integers(0, 300),
    byte=st.integers(0, 255),
)
def test_a_changed_byte_gives_pixels_or_a_message(tmp_path_factory, kind, place, byte):
    content = bytearray(encoded(kind))
    content[place % len(content)] = byte
    path = tmp_path_factory.getbasetemp() / "changed.tif"
    path.write_bytes(content)
    try:
        assert read_photo(path).pixels.shape[2] == 3
    except SeedscopeError as error:
        assert path.name in str(error)


@pytest.mark.parametrize(
    "array",
    [
        SCENE,
        SCENE / 255,
        SCENE.astype(float),
        SCENE.astype(np.uint16) * 257,
        np.dstack([SCENE, np.full(X.shape, 255, np.uint8)]),
        np.asfortranarray(SCENE),
    ],
)
def test_arrays_of_any_depth_give_the_same_pixels(array):
    assert difference(read_photo(array).pixels) == 0


@pytest.mark.parametrize("shape", [(5,), (3, 48, 64), (0, 4, 3)])
def test_an_array_that_is_no_photo_is_refused(shape):
    with pytest.raises(SeedscopeError, match="not a photo"):
        read_photo(np.zeros(shape, np.uint8))
