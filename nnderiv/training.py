"""Minibatch training: shuffle, take a batch, compute every gradient, then move."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from . import _checks, optimizers
from .backprop import backward, forward
from .datasets import Dataset
from .loss import cross_entropy
from .mlp import MLP

__all__ = ["Trainer", "train"]

_RULES: dict[str, Callable[..., None]] = {
    "sgd": optimizers.sgd,
    "momentum": optimizers.momentum,
    "adam": optimizers.adam,
}
_BLOW_UP = 1e6  # a run has diverged once its loss is this many times what it started with
_SCORED_TOGETHER = 2000  # rows; no step needs the loss itself, and one call a batch is slow


@dataclass
class History:
    """One entry for each epoch. The held-out lists stay empty without `held_out`."""

    loss: list[float] = field(default_factory=list)  # the mean minibatch loss, without l2's term
    held_out_loss: list[float] = field(default_factory=list)
    held_out_accuracy: list[float] = field(default_factory=list)


class Trainer:
    """Trains `model` in place. Ten runs of one epoch equal one run of ten.

    `optimizer` is sgd, momentum or adam. `l2` adds ½·l2·Σ‖W‖² to the loss; biases are not
    penalised. `held_out`, a Dataset or a pair (X, y), is scored after each epoch. You may set
    `lr` between runs. `progress` shows a bar once a run has taken two seconds.
    """

    def __init__(
        self,
        model: MLP,
        X: ArrayLike,
        y: ArrayLike,
        lr: float = 0.2,
        batch_size: int = 100,
        optimizer: str = "sgd",
        l2: float = 0.0,
        shuffle: bool = True,
        seed: int | None = 0,
        held_out: Dataset | tuple[ArrayLike, ArrayLike] | None = None,
        progress: bool = True,
    ) -> None:
        self.model, self.history = model, History()
        self.lr = _checks.positive(lr, "the learning rate lr", or_zero=True)
        self._X, self._y = model._checked(X, y)
        self._batch_size = _checks.count(batch_size, "batch_size")
        self._rule = _RULES[_checks.choice(optimizer, _RULES, "optimizer")]
        self._states: dict[tuple[str, int], dict] = defaultdict(dict)  # one for each array
        self._l2 = _checks.positive(l2, "l2", or_zero=True)
        self._rng = np.random.default_rng(seed) if shuffle else None
        if isinstance(held_out, Dataset):
            held_out = held_out.X, held_out.y
        if held_out is not None and len(held_out) != 2:
            raise ValueError("expected held_out to be a Dataset or a pair (X, y)")
        self._held_out = None if held_out is None else model._checked(*held_out)
        self._progress = progress
        every = max(1, len(self._X) // 100)  # about 100 rows tell the starting loss's size
        with np.errstate(all="ignore"):
            self._limit = _BLOW_UP * max(1.0, model.loss(self._X[::every], self._y[::every]))

    def run(self, epochs: int = 1) -> History:
        """Make `epochs` passes over the data, and return the history of all runs so far.

        A run that diverges raises FloatingPointError, and its last epoch is undone.
        """
        self.lr = _checks.positive(self.lr, "the learning rate lr", or_zero=True)
        for _ in self._count(_checks.count(epochs, "epochs", least=0)):
            before = [P.copy() for P in self.model.parameters]
            try:
                with np.errstate(all="ignore"):  # _epoch reports an overflow itself
                    self.history.loss.append(self._epoch())
            except FloatingPointError:
                for P, saved in zip(self.model.parameters, before):
                    P[...] = saved
                self._states.clear()
                raise
            if self._held_out:
                self.history.held_out_loss.append(self.model.loss(*self._held_out))
                self.history.held_out_accuracy.append(self.model.accuracy(*self._held_out))
        return self.history

    def _epoch(self) -> float:
        losses = []
        for batches in self._shuffled():
            H = np.concatenate(list(self._steps(batches)))
            loss = cross_entropy(H, self._y[batches.ravel()])
            self._watch(loss)
            losses += [loss] * len(batches)  # equal batches: this is the mean of their losses
        self._watch_last_step(batches[-1])
        return sum(losses) / len(losses)

    def _shuffled(self) -> Iterator[np.ndarray]:
        """One epoch's row numbers, as tables with one batch a row. A short batch comes alone."""
        m, size = len(self._X), self._batch_size
        order = self._rng.permutation(m) if self._rng else np.arange(m)
        whole, group = m - m % size, size * max(1, _SCORED_TOGETHER // size)
        for start in range(0, whole, group):
            yield order[start : min(start + group, whole)].reshape(-1, size)
        if whole < m:
            yield order[None, whole:]

    def _steps(self, batches: np.ndarray) -> Iterator[np.ndarray]:
        """Learn from each batch in turn, and yield its logits from before the move."""
        W, b, sigma = self.model.layers()
        L, dtype = len(W), W[1].dtype
        lr = np.array(self.lr, dtype)  # converted once here, and not at every use
        for batch, y in zip(batches, self._y[batches]):
            Z, A = forward(self._X[batch].astype(dtype, copy=False), W, b, sigma)
            dW, db, _, _ = backward(y, Z, A, W, sigma)
            for i in W:
                if self._l2:
                    dW[i] += self._l2 * W[i]  # the gradient of the penalty in (5.6)
                self._rule(W[i], dW[i], lr, self._states["W", i])
                if self.model.biases:
                    self._rule(b[i], db[i], lr, self._states["b", i])
            yield Z[L + 1]

    def _watch_last_step(self, batch: np.ndarray) -> None:
        finite = all(np.isfinite(P).all() for P in self.model.parameters)
        self._watch(self.model.loss(self._X[batch], self._y[batch]) if finite else np.inf)

    def _watch(self, loss: float) -> None:
        if not loss < self._limit:  # true of NaN as well
            raise FloatingPointError(
                f"training diverged in epoch {len(self.history.loss) + 1} with learning rate "
                f"{self.lr:g}. That epoch has been undone. Try a smaller learning rate, smaller "
                "starting weights, or standardised inputs."
            )

    def _count(self, epochs: int) -> Iterable[int]:
        if not self._progress or epochs < 2:
            return range(epochs)
        from tqdm import trange  # here, so that `import nnderiv` needs only NumPy

        return trange(epochs, desc="training", unit="epoch", delay=2, leave=False)


def train(
    model: MLP,
    X: ArrayLike,
    y: ArrayLike,
    epochs: int = 10,
    lr: float = 0.2,
    batch_size: int = 100,
    optimizer: str = "sgd",
    l2: float = 0.0,
    shuffle: bool = True,
    seed: int | None = 0,
    held_out: Dataset | tuple[ArrayLike, ArrayLike] | None = None,
    progress: bool = True,
) -> History:
    """Train `model` in place for `epochs` passes over the data. `Trainer` explains the options."""
    trainer = Trainer(model, X, y, lr, batch_size, optimizer, l2, shuffle, seed, held_out, progress)
    return trainer.run(epochs)
