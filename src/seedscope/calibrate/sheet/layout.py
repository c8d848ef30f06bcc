"""Where everything lies on the sheet, in millimetres from the top left of its printed frame.

The frame fits both A4 and Letter, so a photo need not tell which paper it shows. Sheets that
labs have printed must work with every later release: give a new layout new marker numbers.
"""

from __future__ import annotations

import cv2

from seedscope.calibrate.scale import Box

FRAME = Box(0, 0, 186, 252)
FIELD = Box(16, 28, 154, 208)
CODE = Box(18, 0, 22, 22)
CHECK_LINE = Box(43, 243, 100, 0)

DICTIONARY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
MARKERS = [Box(left, top, 12, 12) for left in (0, 174) for top in range(0, 241, 48)]
"""By marker number. Those between the corners show lens distortion and a curled sheet."""

PATCHES = [
    (Box(left, top, 12, 20), grey)
    for left in (0, 174)
    for top, grey in zip(range(20, 213, 48), (190, 110, 150, 110, 190), strict=True)
]
"""Each with its sRGB level."""
