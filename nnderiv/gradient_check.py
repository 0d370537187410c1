"""Checking gradients against finite differences (lessons 0 and 3)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .mlp import MLP

__all__ = ["check_gradients"]

_H = 1e-5  # near the best step for central differences in float64: see lesson 0


@dataclass(frozen=True)
class GradientCheck:
    """The largest relative error of any array, and how many entries lay on a kink."""

    error: float
    skipped: int

    @property
    def ok(self) -> bool:
        return self.error < 1e-5


def check_gradients(
    model: MLP, X: ArrayLike, y: ArrayLike, gradients: Sequence[ArrayLike] | None = None
) -> GradientCheck:
    """Compare gradients with central differences of the loss, in float64.

    `gradients` has one array for each of `model.parameters`; by default they come from
    backpropagation. Where a nudge crosses a kink, such as ReLU's, a finite difference says
    nothing about the derivative, so that entry is skipped. Slopes under 1e-8 of the loss are
    lost in rounding, and pass.
    """
    probe = MLP([W.astype(float) for W in model.weights], model.biases, model._sigmas[:-1])
    if gradients is None:
        dWs, dbs = probe.gradients(X, y)
        gradients = dWs + (dbs or [])
    claimed = [np.asarray(g, dtype=float) for g in gradients]
    expected, got = [P.shape for P in probe.parameters], [g.shape for g in claimed]
    if got != expected:
        raise ValueError(f"expected gradients of shapes {expected}, got {got}")

    floor = 1e-3 * max(1, probe.loss(X, y))  # so that rounding in a tiny gradient is no error
    errors, skipped = [], 0
    for P, g in zip(probe.parameters, claimed):
        slopes, kinks = _central_differences(lambda: probe.loss(X, y), P)
        size = np.abs([slopes, g])[:, ~kinks].max(initial=floor)
        errors.append(np.abs(slopes - g)[~kinks].max(initial=0) / size)
        skipped += int(kinks.sum())
    if skipped == sum(P.size for P in probe.parameters):
        raise ValueError("every entry lies on a kink: check at other weights or other inputs")
    return GradientCheck(float(np.max(errors)), skipped)


def _central_differences(loss: Callable[[], float], P: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slope of `loss` along each entry of P, and which entries have a kink within h."""
    slopes, kinks = np.zeros(P.shape), np.zeros(P.shape, bool)
    for index in np.ndindex(P.shape):
        kept, values = P[index], []
        for nudge in (-_H, -_H / 2, 0, _H / 2, _H):
            P[index] = kept + nudge
            values.append(loss())
        P[index] = kept
        slopes[index] = (values[-1] - values[0]) / (2 * _H)
        # So close up, a smooth loss is a parabola, and a parabola's third differences are 0.
        roughness = np.abs(np.diff(values, 3)).max() / _H
        kinks[index] = roughness > 1e-9 * max(1, values[2]) + 1e-7 * abs(slopes[index])
    return slopes, kinks
