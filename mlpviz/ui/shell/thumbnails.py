"""Small pictures of the data sets, to choose them by."""

import base64
import io
from functools import cache

from PIL import Image, ImageDraw

from mlpviz.data.dataset import load_dataset
from mlpviz.data.settings import DataSettings
from mlpviz.figures.style import BLUE, GREY, ORANGE

PICTURED = (
    "xor",
    "circle",
    "gauss",
    "spiral",
    "moons",
    "checkerboard",
    "slope",
    "hills",
    "curve",
    "blank",
)
_SIDE = 72


@cache
def thumbnail(name: str) -> str:
    """A data URI."""
    dataset = load_dataset(DataSettings(data=name, points=260))
    picture = Image.new("RGBA", (_SIDE, _SIDE))
    pen = ImageDraw.Draw(picture)
    assert dataset.raw.targets is not None
    for row, target in zip(
        dataset.raw.rows.tolist(), dataset.raw.targets.flatten().tolist(), strict=True
    ):
        x, y = row if len(row) == 2 else (row[0], 2 * target)
        centre = (_SIDE * (0.5 + x / 6), _SIDE * (0.5 - y / 6))
        radius = 1.7 if dataset.classes or len(row) == 1 else 0.8 + 2.6 * abs(target)
        pen.circle(centre, radius, fill=BLUE if target > 0 or len(row) == 1 else ORANGE)
    if not len(dataset.raw.rows):
        pen.line([(36, 20), (36, 52)], fill=GREY, width=3)
        pen.line([(20, 36), (52, 36)], fill=GREY, width=3)
    content = io.BytesIO()
    picture.quantize(4).save(content, "PNG", optimize=True)
    return "data:image/png;base64," + base64.b64encode(content.getvalue()).decode()
