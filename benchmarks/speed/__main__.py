"""How fast Seedscope is: the figures of docs/speed.md.

python benchmarks/speed [paddy] [start] [pixels] [seeds] [photos] [jobs] [--peers VENV] [--quick]
"""

import argparse
import platform
import tempfile
from pathlib import Path

import growth
import jobs
import paddy

import seedscope
from seedscope.batch.executors import cores

PARTS = {
    "paddy": paddy.side_by_side,
    "start": paddy.start,
    "pixels": growth.pixels,
    "seeds": growth.seeds,
    "photos": growth.photos,
    "jobs": jobs.every_front,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", help="By default, all.")
parser.add_argument("--peers", type=Path, help="The peers' virtual environment.")
parser.add_argument("--photos", type=Path, default=paddy.PHOTOS, help="JPEG photos for 'paddy'.")
parser.add_argument("--quick", action="store_true", help="The smallest sizes, to see that it runs.")
options = parser.parse_args()
if unknown := set(options.parts) - PARTS.keys():
    parser.error(f"There is no part {min(unknown)}. Choose from {', '.join(PARTS)}.")

print(f"Seedscope {seedscope.__version__}, {cores()} cores, {platform.platform()}")
for name in options.parts or PARTS:
    with tempfile.TemporaryDirectory() as scratch:
        PARTS[name](Path(scratch), options)
