"""Checking gradients against finite differences (lessons 0 and 3)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .backprop import forward
from .loss import cross_entropy
from .mlp import MLP

__all__ = ["check_gradients"]

_EPS = 1e-5  # near the best step for central differences in float64: see lesson 0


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
    nothing about the derivative, so that entry is skipped. An error under 1e-8 (times the loss,
    if that is above 1) is taken for rounding, and passes.
    """
    probe = MLP([W.astype(float) for W in model.weights], model.biases, model._sigmas[:-1])
    X, y = probe._checked(X, y)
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
        slopes, kinks = _central_differences(probe, P, X, y)
        size = np.abs([slopes, g])[:, ~kinks].max(initial=floor)
        errors.append(np.abs(slopes - g)[~kinks].max(initial=0) / size)
        skipped += int(kinks.sum())
    return GradientCheck(float(np.max(errors)), skipped)


def _central_differences(
    model: MLP, P: np.ndarray, X: np.ndarray, y: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The loss's slope along each entry of the model's array P, and which nudges cross a kink."""
    W, b, sigma = model.layers()
    slopes, kinks = np.zeros(P.shape), np.zeros(P.shape, bool)
    for entry in np.ndindex(P.shape):
        kept, losses, derivatives = P[entry], [], []
        for nudge in (_EPS, -_EPS):
            P[entry] = kept + nudge
            Z, A = forward(X, W, b, sigma)
            losses.append(cross_entropy(Z[len(W) + 1], y))
            derivatives.append(np.hstack([sigma[i].derivative(A[i]) for i in A], dtype=float))
        P[entry] = kept
        slopes[entry] = (losses[0] - losses[1]) / (2 * _EPS)  # (0.2)
        kinks[entry] = np.abs(derivatives[0] - derivatives[1]).max() > 1e-2  # some σ′ jumped
    return slopes, kinks
