"""The formats that outlines can be written in."""

from enum import StrEnum


class LabelFormat(StrEnum):
    COCO = "coco"
    YOLO = "yolo"
    LABELME = "labelme"
