"""Reverse-mode automatic differentiation (lesson 6).

Each operation computes its value and records, for each input, a vector–Jacobian product:
a function from the gradient G at the output to that input's gradient.
"""

import itertools
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from . import _checks, loss
from .activations import Activation

__all__ = ["Node", "activate", "add", "cross_entropy", "matmul"]

_VJP = Callable[[np.ndarray], np.ndarray]
_clock = itertools.count()


class Node:
    """An array that remembers how it was made. `Node(W, "W")` starts a graph."""

    __array_ufunc__ = None  # makes NumPy leave `array @ node` and `array + node` to us

    def __init__(
        self, value: ArrayLike, name: str = "", inputs: Sequence[tuple["Node", _VJP]] = ()
    ) -> None:
        array = np.asarray(value) if inputs else _checks.numbers(value, name or "a node's value")
        self.value = array.astype(np.result_type(array, 1.0), copy=False)
        self.name, self.inputs = name, inputs
        self.grad: np.ndarray | None = None
        self._time = next(_clock)

    def graph(self) -> list["Node"]:
        """This node and all that it was made from, oldest first: inputs before their uses."""
        found, stack = {self}, [self]
        while stack:  # a loop, since recursion would overflow on a long chain
            for source, _ in stack.pop().inputs:
                if source not in found:
                    found.add(source)
                    stack.append(source)
        return sorted(found, key=lambda node: node._time)

    def backward(self) -> None:
        """Set `grad`, on every node of the graph, to the gradient of this scalar."""
        if self.value.size != 1:
            raise ValueError(f"expected a scalar, such as a loss, got shape {self.value.shape}")
        nodes = self.graph()
        grad = {node: np.zeros_like(node.value) for node in nodes}  # each call starts afresh
        grad[self] += 1
        for node in reversed(nodes):
            node.grad = grad[node]  # complete, since every use of a node is newer than the node
            for source, vjp in node.inputs:
                grad[source] += vjp(node.grad)  # (6.6)

    def __matmul__(self, other: "Node | ArrayLike") -> "Node":
        return matmul(self, other)

    def __rmatmul__(self, other: ArrayLike) -> "Node":
        return matmul(other, self)

    def __add__(self, other: "Node | ArrayLike") -> "Node":
        return add(self, other)

    __radd__ = __add__


def matmul(left: Node | ArrayLike, right: Node | ArrayLike) -> Node:
    """The matrix product PQ."""
    left, right = _node(left), _node(right)
    P, Q = left.value, right.value
    if P.ndim != 2 or Q.ndim != 2 or P.shape[1] != Q.shape[0]:
        raise ValueError(f"expected an m×n and an n×k matrix, got shapes {P.shape} and {Q.shape}")
    return Node(P @ Q, "@", [(left, lambda G: G @ Q.T), (right, lambda G: P.T @ G)])  # (6.2)


def add(left: Node | ArrayLike, right: Node | ArrayLike) -> Node:
    """The sum P + Q, with NumPy's broadcasting."""
    left, right = _node(left), _node(right)
    P, Q = left.value, right.value
    return Node(P + Q, "+", [(left, lambda G: _sum_to(P, G)), (right, lambda G: _sum_to(Q, G))])


def _sum_to(P: np.ndarray, G: np.ndarray) -> np.ndarray:
    """Sum G over every axis along which broadcasting copied P."""
    padded = (1,) * (G.ndim - P.ndim) + P.shape
    copied = tuple(axis for axis, size in enumerate(padded) if size == 1)
    return np.reshape(G.sum(axis=copied), P.shape)  # (6.3)


def activate(node: Node | ArrayLike, activation: str | Activation) -> Node:
    """σ applied to each entry."""
    node, sigma = _node(node), Activation.named(activation)
    A = node.value
    return Node(sigma(A), sigma.name, [(node, lambda G: G * sigma.derivative(A))])  # (6.4)


def cross_entropy(logits: Node, y: ArrayLike) -> Node:
    """The mean loss ℓ of the logits (m×k) for the labels y (m)."""
    H = logits.value
    if H.ndim != 2 or H.size == 0:
        raise ValueError(f"expected logits of shape (m, k), with m ≥ 1, got {H.shape}")
    y = _checks.labels(y, *H.shape)
    value = loss.cross_entropy(H, y)
    return Node(value, "loss", [(logits, lambda G: G * loss.logit_gradient(H, y))])  # (6.5)


def _node(value: Node | ArrayLike) -> Node:
    return value if isinstance(value, Node) else Node(value)
