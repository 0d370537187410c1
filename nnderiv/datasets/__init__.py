"""Data to learn from."""

from ._dataset import Dataset
from ._digits import digits
from ._generated import NAMES, make

__all__ = ["NAMES", "Dataset", "digits", "make"]
