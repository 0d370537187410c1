"""Saying which of a result's arrays are right, and what can be seen of the others."""

import numpy as np

from ._attempt import Arrays
from ._compare import factor, fits, right
from ._wording import and_list


def which_are_right(got: Arrays, want: Arrays) -> str:
    good = [name for name in want if right(got[name], want[name])]
    bad = [name for name in want if name not in good]
    if "dWs[0]" in want:
        L = len(want) // 2
        return f"The test network has {L} layer{'s' * (L > 1)}. {_by_layer(good, L)}"
    return _by_name(good, bad)


def shapes(got: Arrays, want: Arrays) -> str:
    """The first array of the wrong shape."""
    for name, array in want.items():
        if not fits(got[name], array):
            expected = f"have shape {array.shape}" if array.ndim else "be a single number"
            return f"In this test {name} should {expected}, but has shape {got[name].shape}."
    return ""


def clue(got: Arrays, want: Arrays) -> str:
    """Something plain about the wrong values, for when no known mistake explains them."""
    bad = [name for name in want if not right(got[name], want[name])]
    for name in bad:
        if not np.isfinite(got[name]).all():
            return f"{name} holds nan or inf."
        if not got[name].any():
            return f"{name} is all zeros."
    for name in bad:
        if want[name].size > 1 and (c := factor(got[name], want[name])):
            return f"In this test {name} is {c:.4g} times what it should be."
    return ""


def _by_name(good: list[str], bad: list[str]) -> str:
    if not good:
        return "None of the arrays is right." if len(bad) > 1 else "The result is not right."
    return f"{and_list(good)} {_be(good)} right; {and_list(bad)} {_be(bad)} not."


def _by_layer(good: list[str], L: int) -> str:
    layers = list(range(1, L + 1))
    weights = [i for i in layers if f"dWs[{i - 1}]" in good]
    biases = [i for i in layers if f"dbs[{i - 1}]" in good]
    if not good:
        return "No layer is right."
    if weights == biases:
        return f"{_verdict(weights, layers).capitalize()}."
    return (
        f"For the weights, {_verdict(weights, layers)}. For the biases, {_verdict(biases, layers)}."
    )


def _verdict(good: list[int], layers: list[int]) -> str:
    bad = [i for i in layers if i not in good]
    if not good or not bad:
        return f"{'every' if good else 'no'} layer is right"
    return f"{_layers(good)} right; {_layers(bad)} not"


def _layers(numbers: list[int]) -> str:
    return f"layer{'s' * (len(numbers) > 1)} {and_list(numbers)} {_be(numbers)}"


def _be(items: list) -> str:
    return "are" if len(items) > 1 else "is"
