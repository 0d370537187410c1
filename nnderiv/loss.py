"""Softmax, the cross-entropy loss and its gradient (lesson 1).

These are the bare equations. `MLP` and `train` check the arguments before calling them.
"""

import numpy as np

__all__ = ["cross_entropy", "logit_gradient", "softmax"]


def softmax(H: np.ndarray) -> np.ndarray:
    """Turn each row of the logits H (m×k) into probabilities S (m×k)."""
    E = np.exp(H - H.max(axis=1, keepdims=True))  # the shift (1.4)
    return E / E.sum(axis=1, keepdims=True)  # (1.2)


def cross_entropy(H: np.ndarray, y: np.ndarray) -> float:
    """The mean loss ℓ of the logits H (m×k) for the labels y (m)."""
    m = len(H)
    H = H - H.max(axis=1, keepdims=True)  # the shift (1.4)
    losses = np.log(np.exp(H).sum(axis=1)) - H[np.arange(m), y]  # (1.3)
    return float(losses.sum()) / m


def logit_gradient(H: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The gradient of ℓ with respect to the logits H (m×k)."""
    m = len(H)
    I_y = np.zeros(H.shape, H.dtype)
    I_y[np.arange(m), y] = 1
    return (softmax(H) - I_y) / m  # (1.5)
