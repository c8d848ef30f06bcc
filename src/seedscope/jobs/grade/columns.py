"""The columns of the grade job."""

from functools import partial

from seedscope.core.columns import Column, Pool, Unit
from seedscope.jobs.grade.milling import YIELD
from seedscope.jobs.grade.rates import RATE_COLUMNS
from seedscope.jobs.seeds import analysis as seeds

_text = partial(Column, unit=Unit.TEXT)


SEEDS = (
    _text("class", "The taught class, as `label` holds `whole`, `broken` or `impurity`"),
    Column("class_confidence", "Its probability"),
    _text("matter", "For an impurity, a guess: `stone`, `straw`, `husk` or `dust`"),
    Column("length_ratio", "Its length against a whole kernel's", needs_whole_outline=True),
    _text("broken_size", "For a broken grain: `head`, `large`, `medium` or `small`"),
    _text("defect", "For milled rice: `unhulled`, `discoloured`, `chalky` (from 50%) or `none`"),
    Column("chalk_percent", "The share of its area that is chalk", Unit.PERCENT),
    _text(
        "irri_size",
        "`short` to 5.5 mm, `medium` to 6.6, `long` to 7.5, `extra long`",
    ),
    _text("irri_shape", "Length / width: `round` under 1.1, `bold` to 2, `medium` to 3, `slender`"),
)
IMAGES = (
    *RATE_COLUMNS,
    YIELD,
    *Column.sizes("kernel_length", "The length of a whole kernel", pool=Pool.MEAN, over="count"),
    _text("irri_size", "The classes of the mean whole kernel, for milled rice", pool=Pool.DERIVED),
    _text("irri_shape", "The classes of the mean whole kernel, for milled rice", pool=Pool.DERIVED),
    _text("layout", "What the sample was taken for: `spread` or `bed`"),
    _text("grain", "Likewise: `milled` or `not milled`"),
    _text("not_judged", "Why the cells for chalk or discolouring of milled rice are empty"),
)
COLUMNS = {
    "seeds": (*seeds.COLUMNS["seeds"], *SEEDS),
    "images": (*seeds.COLUMNS["images"], *IMAGES),
}
