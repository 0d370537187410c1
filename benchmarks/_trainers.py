"""One training run, plain minibatch SGD in float32, written for each library that speed.py times.

Each function here does its set-up and returns a Run, which trains from the job's starting
weights every time that it is called.
"""

import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnderiv import MLP, train

LR = 0.05


@dataclass(frozen=True)
class Job:
    sizes: tuple[int, ...]
    activation: str  # relu or tanh, which every library has under those names
    batch_size: int
    batches: int  # in each epoch
    epochs: int
    shuffle: bool = True

    def start(self) -> MLP:
        return MLP.random(self.sizes, self.activation, dtype=np.float32)

    def data(self) -> tuple[np.ndarray, np.ndarray]:
        """Random points, labelled by a random linear classifier."""
        rng, n, k = np.random.default_rng(1), self.sizes[0], self.sizes[-1]
        X = rng.standard_normal((self.batches * self.batch_size, n), np.float32)
        scores = X @ rng.standard_normal((n, k), np.float32)
        return X, (scores / np.linalg.norm(scores, axis=0)).argmax(axis=1)

    def orders(self) -> Iterator[np.ndarray]:
        """Each epoch's row numbers, one batch a row."""
        rng, m = np.random.default_rng(0), self.batches * self.batch_size
        for _ in range(self.epochs):
            yield (rng.permutation(m) if self.shuffle else np.arange(m)).reshape(self.batches, -1)


@dataclass(frozen=True)
class Run:
    call: Callable[[], list[np.ndarray]]  # returns the trained weights, then the biases
    compile_seconds: float = 0.0


def nnderiv(job: Job) -> Run:
    (X, y), start = job.data(), job.start()

    def call() -> list[np.ndarray]:
        model = MLP(start.weights, start.biases, job.activation)
        train(model, X, y, job.epochs, LR, job.batch_size, shuffle=job.shuffle, progress=False)
        return model.parameters

    return Run(call)


def matrix_products(job: Job) -> Run:
    """Only the products of (4.1), (4.4) and (4.6), on arrays of the right shapes."""
    (X, _), Ws = job.data(), job.start().weights
    Ds = [np.ones((job.batch_size, n), np.float32) for n in job.sizes[1:]]

    def call() -> list[np.ndarray]:
        for _ in range(job.epochs):
            for batch in X.reshape(job.batches, job.batch_size, -1):
                for Z, W, D in zip([batch, *Ds], Ws, Ds):
                    np.matmul(Z, W)
                    np.matmul(Z.T, D)
                    if Z is not batch:
                        np.matmul(D, W.T)
        return []

    return Run(call)


def scikit_learn(job: Job) -> Run:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    warnings.simplefilter("ignore", ConvergenceWarning)
    (X, y), start = job.data(), job.start()
    model = MLPClassifier(
        job.sizes[1:-1],
        job.activation,
        solver="sgd",
        alpha=0,
        batch_size=job.batch_size,
        learning_rate_init=LR,
        momentum=0,
        nesterovs_momentum=False,
        max_iter=job.epochs,
        n_iter_no_change=10**9,
        shuffle=job.shuffle,
        random_state=0,
        warm_start=True,
    ).fit(X, y)  # a first fit makes the arrays, which each call overwrites with the start

    def call() -> list[np.ndarray]:
        for P, value in zip(model.coefs_ + model.intercepts_, start.parameters):
            P[...] = value
        model.fit(X, y)
        return model.coefs_ + model.intercepts_

    return Run(call)


def pytorch(job: Job) -> Run:
    import torch

    torch.set_num_threads(1)
    (X, y), start = map(torch.from_numpy, job.data()), job.start()
    layers = [torch.nn.Linear(*W.shape) for W in start.weights]
    sigma = {"relu": torch.nn.ReLU, "tanh": torch.nn.Tanh}[job.activation]
    model = torch.nn.Sequential(*[part for layer in layers for part in (layer, sigma())][:-1])
    optimizer = torch.optim.SGD(model.parameters(), LR)
    parameters = [layer.weight for layer in layers] + [layer.bias for layer in layers]
    views = [P.detach().numpy().T for P in parameters]  # PyTorch stores each W transposed

    def call() -> list[np.ndarray]:
        for view, value in zip(views, start.parameters):
            view[...] = value
        for order in job.orders():
            for batch in torch.from_numpy(order):
                optimizer.zero_grad()
                torch.nn.functional.cross_entropy(model(X[batch]), y[batch]).backward()
                optimizer.step()
        return views

    return Run(call)


def jax_compiled(job: Job) -> Run:
    """A whole epoch compiled into one call, with `jit` and `scan`."""
    import jax

    (X, y), L = map(jax.numpy.asarray, job.data()), len(job.sizes) - 1
    start = [jax.numpy.asarray(P) for P in job.start().parameters]
    sigma = getattr(jax.nn, job.activation)

    def loss(parameters: list, Z: Any, y: Any) -> Any:
        for W, b in zip(parameters[:L], parameters[L:]):
            A = Z @ W + b
            Z = sigma(A)
        return -jax.numpy.take_along_axis(jax.nn.log_softmax(A), y[:, None], axis=1).mean()

    def epoch(parameters: list, X: Any, y: Any, order: Any) -> list:
        def step(parameters: list, batch: Any) -> tuple[list, Any]:
            value, gradients = jax.value_and_grad(loss)(parameters, X[batch], y[batch])
            return [P - LR * g for P, g in zip(parameters, gradients)], value

        return jax.lax.scan(step, parameters, order)[0]

    began = time.perf_counter()
    compiled = jax.jit(epoch).lower(start, X, y, next(job.orders())).compile()
    compile_seconds = time.perf_counter() - began

    def call() -> list[np.ndarray]:
        parameters = start
        for order in job.orders():
            parameters = compiled(parameters, X, y, order)
        return [np.asarray(P) for P in parameters]  # waits for the result

    return Run(call, compile_seconds)
