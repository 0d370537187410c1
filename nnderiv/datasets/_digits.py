"""Small handwritten digits that ship with the package. `_uci_digits/CREDIT.md` has the licence."""

from pathlib import Path

import numpy as np

from ._dataset import Dataset


def digits() -> Dataset:
    """1,797 handwritten digits. Each row of X is an 8×8 image, in float32 from 0 (paper) to 1.

    The data is by E. Alpaydin and C. Kaynak (UCI Machine Learning Repository, CC BY 4.0).
    """
    path = Path(__file__).parent / "_uci_digits" / "digits.csv.gz"
    rows = np.loadtxt(path, delimiter=",", dtype=np.float32)
    return Dataset(rows[:, :-1] / 16, rows[:, -1])
