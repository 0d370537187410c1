"""The forward and backward passes (lesson 4). Every gradient of an `MLP` comes from here.

Arguments and results are dictionaries keyed by layer number, so W[1] is W_1.
"""

import numpy as np

from .activations import Activation
from .loss import logit_gradient

__all__ = ["backward", "forward"]

Arrays = dict[int, np.ndarray]
Activations = dict[int, Activation]


def forward(X: np.ndarray, W: Arrays, b: Arrays, sigma: Activations) -> tuple[Arrays, Arrays]:
    """Compute and keep every Z_i and A_i. The logits are Z[L + 1]."""
    L = len(W)
    Z, A = {1: X}, {}
    for i in range(1, L + 1):
        A[i] = Z[i] @ W[i] + b[i]  # (4.1)
        Z[i + 1] = sigma[i](A[i])  # (4.1)
    return Z, A


def backward(
    y: np.ndarray, Z: Arrays, A: Arrays, W: Arrays, sigma: Activations
) -> tuple[Arrays, Arrays, Arrays, Arrays]:
    """The loss's gradients with respect to W_i, b_i, Z_i and A_i: dW, db, G and D."""
    L = len(W)
    dW, db, G, D = {}, {}, {}, {}
    G[L + 1] = logit_gradient(Z[L + 1], y)  # (4.2)
    for i in range(L, 0, -1):
        D[i] = G[i + 1] * sigma[i].derivative(A[i])  # (4.3)
        dW[i] = Z[i].T @ D[i]  # (4.4)
        db[i] = D[i].sum(axis=0)  # (4.5)
        if i > 1:  # nothing needs G[1]
            G[i] = D[i] @ W[i].T  # (4.6)
    return dW, db, G, D
