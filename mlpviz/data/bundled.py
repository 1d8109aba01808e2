"""The small data sets that scikit-learn ships.

They are read from its files: importing it would cost two seconds and 90 MB.
"""

from functools import cache
from importlib.metadata import distribution

import numpy as np
import torch

from mlpviz.data.settings import RawData

_IRIS = ("sepal length", "sepal width", "petal length", "petal width")
_WINE = (
    "alcohol",
    "malic acid",
    "ash",
    "ash alkalinity",
    "magnesium",
    "phenols",
    "flavanoids",
    "other phenols",
    "proanthocyanins",
    "colour intensity",
    "hue",
    "OD280/OD315",
    "proline",
)
_PIXELS = tuple(f"pixel {row},{column}" for row in range(1, 9) for column in range(1, 9))
# The file, the lines before its rows, its columns and its classes.
_SETS = {
    "iris": ("iris.csv", 1, _IRIS, ("setosa", "versicolor", "virginica")),
    "wine": ("wine_data.csv", 1, _WINE, ("class_0", "class_1", "class_2")),
    "digits": ("digits.csv.gz", 0, _PIXELS, tuple("0123456789")),
}


@cache
def load_bundled(name: str) -> RawData:
    file, skipped, columns, classes = _SETS[name]
    path = distribution("scikit-learn").locate_file(f"sklearn/datasets/data/{file}")
    table = torch.tensor(
        np.loadtxt(str(path), delimiter=",", skiprows=skipped), dtype=torch.float32
    )
    return RawData(table[:, :-1].contiguous(), table[:, -1].long(), columns, classes)
