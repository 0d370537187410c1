"""Known mistakes, and the test of whether one explains an answer."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._attempt import Arrays, Attempt, Signature
from ._compare import NOISE, TOLERANCE, alike, close, factor

# These often raise when sizes differ. They are then recognised on the square probes alone.
_OF_SHAPE = {
    "transpose",
    "softmax_axis",
    "bias_reduction",
    "matrix_for_elementwise",
    "wrong_axis",
    "bias_not_carried",
}


@dataclass(frozen=True)
class Slip:
    """One way of making a mistake.

    `replay` answers the task in that way, and `doing` completes the sentence "Your numbers
    match what you get by…". If `fitted`, `replay` also takes an unknown number `t`, in which
    at least one of its arrays is linear.
    """

    mistake: str
    doing: str
    replay: Callable[..., Any]
    equation: str = ""  # by default, the task's own
    fitted: bool = False


@dataclass(frozen=True)
class Probe:
    """Test arguments, with the right answer as it is returned and as it is compared."""

    signature: Signature
    args: tuple
    answer: Any
    want: Arrays

    def replay(self, slip: Slip, **unknown: float) -> Arrays:
        """What the slip gives here: nothing, if its shapes do not fit."""
        try:
            return self.signature.flatten(slip.replay(*self.args, **unknown), self.answer)
        except (ValueError, IndexError):
            return {}


def size(arrays: Arrays) -> float:
    """One number that results which are alike share. It rules most slips out cheaply."""
    return sum(float(np.abs(array).max(initial=0)) for array in arrays.values())


def explains(slip: Slip, probes: Sequence[Probe], attempts: Sequence[Attempt]) -> bool:
    """Whether the slip gives the learner's result on every probe, and a wrong one on some."""
    evidence = False
    for probe, attempt in zip(probes, attempts):
        got = attempt.arrays
        if got and any(alike(got, replayed) for replayed in _replays(slip, probe, got)):
            evidence = evidence or any(_telling(got[name], probe.want[name]) for name in got)
        elif not (attempt.misfit and slip.mistake in _OF_SHAPE):
            return False
    return evidence


def _replays(slip: Slip, probe: Probe, got: Arrays) -> Iterator[Arrays]:
    if not slip.fitted:
        yield probe.replay(slip)
        return
    start, end = probe.replay(slip, t=0), probe.replay(slip, t=1)
    for name, array in got.items():  # whichever array is linear in t gives t away
        if array.shape == start[name].shape:
            t = factor(array - start[name], end[name] - start[name])
            if t is not None:
                yield probe.replay(slip, t=t)


def _telling(got: np.ndarray, want: np.ndarray) -> bool:
    """Whether the array is wrong in a way that could identify a slip. Zeros could not."""
    if got.squeeze().shape != want.squeeze().shape:
        return True
    return not close(got, want) and bool(np.abs(got).max() > NOISE)


def scale_slip(probes: Sequence[Probe], attempts: Sequence[Attempt]) -> tuple[str, str] | None:
    """The mistake and its description, if each array is off by just a sign or a power of m."""
    found = {_scale_slip(probe, attempt.arrays) for probe, attempt in zip(probes, attempts)}
    return found.pop() if len(found) == 1 else None


def _scale_slip(probe: Probe, got: Arrays) -> tuple[str, str] | None:
    m = len(probe.args[0])
    factors = {name: factor(array, probe.want[name]) or 0 for name, array in got.items()}
    if not got or not all(factors.values()):
        return None
    if all(math.isclose(c, -1, rel_tol=TOLERANCE) for c in factors.values()):
        return "sign", (
            "Every number has the right size and the wrong sign: "
            "look for a lost minus, or a subtraction the wrong way round."
        )
    powers = {name: round(math.log(abs(c), m)) for name, c in factors.items()}
    if not all(math.isclose(factors[name], m**p, rel_tol=TOLERANCE) for name, p in powers.items()):
        return None
    off = {name: p for name, p in powers.items() if p}
    if set(off.values()) == {1}:
        return "sum_not_mean", (
            "The wrong values are exactly m times too large, m being the number of examples: "
            "the loss is their mean, not their sum."
        )
    if set(off.values()) == {-1} and all(name.startswith("db") for name in off):
        return None  # averaging a bias's gradient is a mistake of its own
    if off and max(off.values()) < 0:
        return "mean_twice", (
            "The wrong values are too small by exactly a power of m, the number of examples: "
            "the mean's 1/m has come in more than once."
        )
    return None
