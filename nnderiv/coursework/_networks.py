"""Making a task out of a network: its probes, its reference and its slips."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..activations import Activation
from ._attempt import Signature
from ._exact import Edge, Exact
from ._pass_slips import catalogue
from ._passes import Change, Layer, Network, backward, forward
from ._slips import Slip

_TANH, _GELU = Activation.named("tanh"), Activation.named("gelu")
_SMOOTH = [(_TANH.function, _TANH.derivative), (_GELU.function, _GELU.derivative)]
_RELU = (lambda A: np.maximum(A, 0.0), lambda A: np.heaviside(A, 0.0))


def labels(rng: np.random.Generator, m: int, k: int) -> np.ndarray:
    """Labels with a repeat, and with as many of the classes as that leaves room for."""
    return rng.permutation(k - 1 - np.arange(m) % min(k, m - 1))


def draw(rng: np.random.Generator, m: int, sizes: Sequence[int], activation: tuple) -> Network:
    """A network with modest logits, in which every layer has units that are on and off."""
    while True:
        Ws = [rng.normal(0, n**-0.5, (n, d)) for n, d in zip(sizes, sizes[1:])]
        bs = [rng.normal(0, 0.4, d) for d in sizes[1:]]
        net = Network(
            rng.normal(size=(m, sizes[0])), labels(rng, m, sizes[-1]), Ws, bs, *activation
        )
        layers = forward(net, Change()) + forward(replace(net, bs=None), Change())
        if all(0.25 < np.mean(s.A > 0) < 0.75 and np.abs(s.A).max() < 6 for s in layers):
            return net


def network_task(
    signature: Signature,
    equations: Mapping[str, str],
    results: Callable[[list[Layer]], Any],
    hidden: Sequence[Sequence[int]],
    squared: bool = False,
    skip: bool = False,
) -> Exact:
    """A task on a network, whose arguments are found by their names in `signature`.

    `equations` has the equation for each rule that the task involves, and for "all" of it.
    `results` picks the answer from the finished layers. `hidden` lists hidden widths to try.
    """
    names = signature.takes.split(", ")
    run = backward if "G" in equations else forward

    def arguments(net: Network) -> tuple:
        assert net.bs
        numbered = {f"W{i}": W for i, W in enumerate(net.Ws, 1)}
        numbered |= {f"b{i}": b for i, b in enumerate(net.bs, 1)}
        known = vars(net) | numbered | {"theta": net.Ws[0], "b": net.bs[0]}
        return tuple(known[name] for name in names)

    def answer(change: Change, *args: Any, t: float = 0) -> Any:
        given = dict(zip(names, args))
        Ws = given.get("Ws") or [given[name] for name in ("theta", "W1", "W2") if name in given]
        bs = given.get("bs") or [given[name] for name in ("b", "b1", "b2") if name in given]
        functions = {name: given[name] for name in ("sigma", "dsigma") if name in given}
        net = Network(
            given["X"], given.get("y", np.zeros(0)), Ws, bs, **functions, squared=squared, skip=skip
        )
        return results(run(net, change, t))

    def probes(rng: np.random.Generator) -> list[tuple]:
        nets = [draw(rng, 11, [3, *hidden[0], 4], activation) for activation in _SMOOTH]
        nets += [draw(rng, 9, [2, *widths, 3], _RELU) for widths in hidden[-1:]]
        nets += [draw(rng, 10, [4, *widths, 3], _SMOOTH[0]) for widths in hidden[1:-1]]
        nets += [draw(rng, 5, [5] * (len(hidden[0]) + 2), _SMOOTH[0])]
        return [arguments(net) for net in nets]

    def edges(rng: np.random.Generator) -> list[Edge]:
        net = draw(rng, 11, [3, *hidden[0], 4], _SMOOTH[0])
        found = [missing_class(arguments(replace(net, y=net.y % 3)))] if "y" in names else []
        if "Ws" in names and not skip:
            args = arguments(draw(rng, 11, [3, 4], _SMOOTH[0]))
            advice = "With one weight matrix, the first layer is also the last."
            found.append(Edge(args, "the network has no hidden layer", advice))
        return found

    reference = partial(answer, Change())
    slips = [
        Slip(
            slip.mistake,
            slip.doing,
            partial(answer, slip.change),
            equations[slip.rule],
            slip.fitted,
        )
        for slip in catalogue(equations, len(hidden[0]) + 1)
    ]
    slips += order_slips(signature, reference, equations["A"])
    return Exact(
        signature, equations["all"], reference, probes, slips, edges, equations.get("G", "")
    )


def missing_class(args: tuple) -> Edge:
    advice = "That happens in small batches, so the labels cannot tell you the number of classes."
    return Edge(args, "no example belongs to the last class", advice)


def order_slips(signature: Signature, reference: Callable[..., Any], equation: str) -> list[Slip]:
    """The right arrays in the wrong places."""
    backwards = (
        "reversed_order",
        "returning the gradients last layer first. Layer 1 is the one that takes X",
    )
    swapped = (
        "swapped_results",
        f"returning the results in another order than ({signature.returns})",
    )
    orders: dict[str, list[tuple[tuple[str, str], Callable[..., tuple]]]] = {
        "dtheta, db": [(swapped, lambda dtheta, db: (db, dtheta))],
        "dW1, dW2": [(backwards, lambda dW1, dW2: (dW2, dW1))],
        "dW1, db1, dW2, db2": [
            (backwards, lambda *arrays: arrays[::-1]),
            (backwards, lambda *arrays: arrays[2:] + arrays[:2]),
            (swapped, lambda *arrays: arrays[::2] + arrays[1::2]),
        ],
        "dWs, dbs": [
            (backwards, lambda dWs, dbs: (dWs[::-1], dbs[::-1])),
            (backwards, lambda dWs, dbs: (dWs[::-1], dbs)),
            (backwards, lambda dWs, dbs: (dWs, dbs[::-1])),
            (swapped, lambda dWs, dbs: (dbs, dWs)),
        ],
    }

    def replay(order: Callable[..., tuple], *args: Any) -> tuple:
        return order(*reference(*args))

    return [
        Slip(*name, partial(replay, order), equation)
        for name, order in orders.get(signature.returns, [])
    ]
