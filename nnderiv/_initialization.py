"""Starting weights (lesson 5)."""

import math

import numpy as np

from .activations import Activation

# Each start's standard deviation, as a multiple of the one that equation (5.3) derives.
FACTORS = {"spread": 1.0, "scaled": 1.0, "too_small": 0.1, "too_large": 4.0, "zeros": 0.0}


def draw(
    sizes: list[int], sigmas: list[Activation], init: str, rng: np.random.Generator
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Weights and biases for layers of these sizes, with these activations."""
    weights, biases = [], []
    for n_in, n_out, sigma in zip(sizes, sizes[1:], sigmas):
        g = math.sqrt(2) if sigma.name in ("relu", "leaky_relu", "gelu") else 1.0
        weights.append(rng.normal(0, FACTORS[init] * g / math.sqrt(n_in), (n_in, n_out)))  # (5.3)
        biases.append(np.zeros(n_out))
    if init == "spread":
        spread(weights, biases, [sigma.name for sigma in sigmas], rng)
    return weights, biases


def spread(
    weights: list[np.ndarray], biases: list[np.ndarray], names: list[str], rng: np.random.Generator
) -> None:
    """Adjust a `scaled` start for standardised 2D data. Found by trial, not derived."""
    for i, (W, b, name) in enumerate(zip(weights, biases, names)):
        if name == "sigmoid":
            W *= 4  # make up for a slope of at most 1/4
        if i == 0 and len(weights) > 1:  # scatter the first units over the plane
            W *= 1 if name == "sigmoid" else 1.5
            b += rng.normal(0, 2 if name == "sigmoid" else 1, b.shape)
        if i > 0 and names[i - 1] == "sigmoid":
            b -= 0.5 * W.sum(axis=0)  # cancel the inputs' mean of 1/2
        if name == "cos":
            b += np.pi / 2  # start where cos is steepest
