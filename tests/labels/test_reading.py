import json
import shutil

import numpy as np
import pytest
from faster_coco_eval.core import mask as masks
from PIL import ExifTags, Image

from seedscope.core.errors import SeedscopeError
from seedscope.io.labels.datasets import open_dataset, read_dataset
from seedscope.io.labels.shapes import Form
from seedscope.io.photos import read_photo

WIDTH, HEIGHT = 100, 60
OBJECTS = [("whole", (10, 5, 40, 25)), ("cassé", (60, 30, 70, 55))]
NAMES = ["whole", "cassé"]
UNDO = {2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}
"""The Pillow transposition that an EXIF orientation undoes."""


def save_photo(path, orientation=1):
    """A photo that a viewer shows with white on the first object."""
    pixels = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    pixels[5:25, 10:40] = 255
    image, exif = Image.fromarray(pixels), Image.Exif()
    if orientation > 1:
        image = image.transpose(UNDO[orientation])
    exif[ExifTags.Base.Orientation] = orientation
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, exif=exif)
    return image


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def corners(left, top, right, bottom):
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])


def yolo(root, objects=OBJECTS, size=(WIDTH, HEIGHT), as_corners=False):
    lines = []
    for label, box in objects:
        low, high = np.reshape(box, (2, 2)) / size
        values = (corners(*box) / size).ravel() if as_corners else [*(low + high) / 2, *high - low]
        lines.append(" ".join(map(str, [NAMES.index(label), *values])))
    write(root / "labels/a.txt", "\n".join(lines))
    write(root / "data.yaml", f"nc: 2\nnames: {NAMES}")


def yolo_corners(root):
    yolo(root, as_corners=True)


def voc(root, objects=OBJECTS, size=(WIDTH, HEIGHT)):
    boxes = "".join(
        f"<object><name>{label}</name><bndbox><xmin>{a}</xmin><ymin>{b}</ymin><xmax>{c}</xmax>"
        f"<ymax>{d}</ymax></bndbox></object>\n"
        for label, (a, b, c, d) in objects
    )
    frame = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
    text = f"<annotation><filename>old name.jpg</filename>{frame}\n{boxes}</annotation>"
    write(root / "Annotations/a.xml", text)


def coco(root, objects=OBJECTS, size=(WIDTH, HEIGHT), **extra):
    content = {
        "images": [{"id": 7, "file_name": "a.jpg", "width": size[0], "height": size[1]}],
        "categories": [{"id": i, "name": name} for i, name in enumerate(["unused", *NAMES])],
        "annotations": [
            {"image_id": 7, "category_id": NAMES.index(label) + 1, "bbox": [a, b, c - a, d - b]}
            | extra
            for label, (a, b, c, d) in objects
        ],
    }
    write(
        root / "_annotations.coco.json", json.dumps(content).replace('{"image_id', '\n{"image_id')
    )


def labelme(root, objects=OBJECTS, size=(WIDTH, HEIGHT), shape_type="rectangle"):
    shapes = [
        {"label": label, "points": [box[2:], box[:2]], "shape_type": shape_type}
        for label, box in objects
    ]
    content = {"shapes": shapes, "imagePath": "..\\images\\a.jpg"}
    content |= {"imageWidth": size[0], "imageHeight": size[1]}
    write(root / "drawn/1.json", json.dumps(content).replace('{"label', '\n{"label'))


@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
@pytest.mark.parametrize("form", [yolo, yolo_corners, voc, coco, labelme])
def test_every_format_loads_to_the_same_objects(tmp_path, form, orientation):
    save_photo(tmp_path / "images/a.jpg", orientation)
    form(tmp_path)
    [photo] = read_dataset(tmp_path).photos
    assert (photo.name, photo.size) == ("images/a.jpg", (WIDTH, HEIGHT))
    assert list(photo.labels) == NAMES
    assert [shape.form for shape in photo.shapes] == [Form.BOX, Form.BOX]
    np.testing.assert_allclose(photo.boxes, [box for _, box in OBJECTS], atol=1e-6)
    assert read_photo(photo.path).pixels[7:23, 12:38].min() > 200


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
@pytest.mark.parametrize("form", [voc, coco, labelme])
def test_labels_from_a_tool_that_ignored_the_exif_turn_are_turned(tmp_path, form, orientation):
    stored = save_photo(tmp_path / "images/a.jpg", orientation)
    form(tmp_path, [("whole", stored.getbbox())], stored.size)
    np.testing.assert_allclose(read_dataset(tmp_path).photos[0].boxes, [OBJECTS[0][1]])


@pytest.mark.parametrize(
    ("form", "place"),
    [(yolo, "a.txt, line 2"), (voc, "a.xml, line 3"), (coco, "json, line 3"), (labelme, "line 3")],
)
@pytest.mark.parametrize(
    ("box", "cause"), [((60, 30, 60, 55), "no area"), ((110, 30, 120, 55), "outside")]
)
def test_a_bad_label_names_its_file_and_line(tmp_path, form, place, box, cause):
    save_photo(tmp_path / "images/a.jpg")
    form(tmp_path, [OBJECTS[0], ("whole", box)])
    with pytest.raises(SeedscopeError, match=f"{place}: .*{cause}"):
        read_dataset(tmp_path)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("2 .5 .5 .1 .1", "class 2 is not in"),
        ("0 50 30 10 10", "from 0 to 1"),
        ("0 0,5 0,5 0,1 0,1", "only numbers"),
        ("0 .5 .5 .1", "4 numbers"),
        ("0 nan .5 .1 .1", "finite"),
    ],
)
def test_a_bad_yolo_line_names_the_cause(tmp_path, line, cause):
    save_photo(tmp_path / "images/a.jpg")
    yolo(tmp_path)
    write(tmp_path / "labels/a.txt", f"\ufeff0 .5 .5 .1 .1\r\n\r\n{line}")
    with pytest.raises(SeedscopeError, match=f"labels/a.txt, line 3: .*{cause}"):
        read_dataset(tmp_path)


@pytest.mark.parametrize("form", [voc, coco, labelme])
def test_labels_of_a_resized_photo_are_refused(tmp_path, form):
    save_photo(tmp_path / "images/a.jpg")
    form(tmp_path, size=(200, 120))
    with pytest.raises(SeedscopeError, match="drawn on a photo of 200 x 120"):
        read_dataset(tmp_path)


def test_an_oriented_box_gives_the_ellipse_inside_it(tmp_path):
    save_photo(tmp_path / "a.jpg")
    turned = np.array([(20, 10), (60, 40), (54, 48), (14, 18)]) / (WIDTH, HEIGHT)
    write(tmp_path / "a.txt", " ".join(map(str, [1, *turned.ravel()])))
    write(tmp_path / "classes.txt", "yes\nno\n")
    [photo] = read_dataset(tmp_path).photos
    assert (photo.shapes[0].form, photo.shapes[0].label) == (Form.TURNED_BOX, "no")
    np.testing.assert_allclose(photo.outlines.ellipses.axes, [(10, 50)], rtol=0.02)


def test_a_coco_mask_gives_its_outline(tmp_path):
    save_photo(tmp_path / "a.jpg")
    y, x = np.mgrid[:HEIGHT, :WIDTH] + 0.5
    runs = masks.encode(np.asfortranarray(np.hypot(x - 30, y - 20) < 12, np.uint8))
    coco(tmp_path, OBJECTS[:1], segmentation=runs | {"counts": runs["counts"].decode()})
    ellipses = read_dataset(tmp_path).photos[0].outlines.ellipses
    np.testing.assert_allclose([*ellipses.centre, *ellipses.axes], [(30, 20), (24, 24)], atol=0.5)


@pytest.mark.parametrize("orientation", [1, 6, 8])
@pytest.mark.parametrize("polygon", [False, True])
def test_label_studio_states_the_stored_size_for_upright_shapes(tmp_path, orientation, polygon):
    stored, box = save_photo(tmp_path / "images/a.jpg", orientation), OBJECTS[0][1]
    points = (corners(*box) / (WIDTH, HEIGHT) * stored.size).ravel().tolist()
    coco(tmp_path, OBJECTS[:1], stored.size, segmentation=[points] if polygon else [])
    path = tmp_path / "_annotations.coco.json"
    write(
        path, json.dumps(json.loads(path.read_bytes()) | {"info": {"contributor": "Label Studio"}})
    )
    np.testing.assert_allclose(read_dataset(tmp_path).photos[0].boxes, [box])


def test_labelme_groups_are_one_object_and_ignored_parts_are_none(tmp_path):
    save_photo(tmp_path / "a.png")
    shapes = [
        {"label": label, "group_id": group, "points": corners(*box).tolist()}
        for label, group, box in [
            ("whole", 0, (50, 10, 60, 20)),
            ("stone", 0, (50, 40, 60, 50)),
            ("whole", None, (70, 40, 80, 50)),
            ("whole", 0, (70, 10, 80, 20)),
            ("__ignore__", None, (5, 2, 45, 30)),
        ]
    ]
    write(tmp_path / "a.json", json.dumps({"shapes": shapes}))
    [photo] = read_dataset(tmp_path).photos
    assert list(photo.labels) == ["whole", "stone", "whole"]
    np.testing.assert_allclose(photo.boxes[0], (50, 10, 80, 20))
    assert (read_photo(photo.path).pixels.max(), photo.read().pixels.max()) == (255, 0)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("data.yaml", "names: " + "[" * 600, "nested too deeply"),
        ("data.yaml", "names: [[whole], [broken]]", "must be a list"),
        ("b.json", '{"shapes": ' + "[" * 100_000, "nested too deeply"),
    ],
    ids=["YAML", "names", "JSON"],
)
def test_a_nested_file_is_refused_by_name(tmp_path, name, text, cause):
    save_photo(tmp_path / "images/a.jpg")
    yolo(tmp_path)
    write(tmp_path / name, text)
    with pytest.raises(SeedscopeError, match=f"{name}: .*{cause}"):
        read_dataset(tmp_path)


def test_a_point_is_refused_as_a_label(tmp_path):
    save_photo(tmp_path / "images/a.jpg")
    labelme(tmp_path, shape_type="point")
    with pytest.raises(SeedscopeError, match="line 2: a point gives no size"):
        read_dataset(tmp_path)


def test_two_sets_of_labels_for_one_photo_are_refused(tmp_path):
    save_photo(tmp_path / "images/a.jpg")
    yolo(tmp_path)
    voc(tmp_path)
    with pytest.raises(SeedscopeError, match=r"labelled twice \(Pascal VOC and YOLO\)"):
        read_dataset(tmp_path)


def test_a_photo_without_labels_is_left_out_and_not_taken_for_empty(tmp_path):
    for name in "abc":
        save_photo(tmp_path / f"images/{name}.jpg")
    yolo(tmp_path)
    write(tmp_path / "labels/b.txt", "")
    write(tmp_path / "labels/gone.txt", "")
    dataset = read_dataset(tmp_path)
    assert [len(photo.shapes) for photo in dataset.photos] == [2, 0]
    assert "images/c.jpg" in dataset.notes[0]
    assert "labels/gone.txt" in dataset.notes[1]


def test_a_roboflow_zip_is_read_whole_and_in_parts(tmp_path):
    write(tmp_path / "set/data.yaml", "names: ['007']")
    for part in ("train", "valid"):
        save_photo(tmp_path / f"set/{part}/images/a_jpg.rf.1f.jpg")
        write(tmp_path / f"set/{part}/labels/a_jpg.rf.1f.txt", "0 .5 .5 .1 .1")
    shutil.make_archive(str(tmp_path / "set"), "zip", tmp_path / "set")
    with open_dataset(tmp_path / "set.zip") as dataset:
        assert [photo.name[:5] for photo in dataset.photos] == ["train", "valid"]
    assert dataset.classes == read_dataset(tmp_path / "set/valid").classes == ["007"]


def test_a_damaged_zip_is_named(tmp_path):
    write(tmp_path / "set.zip", "half a download")
    with (
        pytest.raises(SeedscopeError, match="zip cannot be"),
        open_dataset(tmp_path / "set.zip"),
    ):
        pass
