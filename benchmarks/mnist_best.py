"""How low the course's own methods take the MNIST test error in two minutes of training.

    python benchmarks/mnist_best.py [FOLDER] [--seeds 0 1 2] [--search]

A ReLU network from the scaled start, with momentum, an L2 penalty and a learning rate that falls
linearly to zero. FOLDER holds the MNIST files; without it they are downloaded. The exit status is
1 if the seeds' mean error is over 1.5%, or if a run takes over two minutes.

--search repeats the choice of LR and L2 instead, on a sixth of the training set, held out.
It never looks at the test set.
"""

import argparse
import itertools
import sys
import time

import numpy as np
from tqdm import trange

from nnderiv import MLP, Dataset, Trainer, datasets

SIZES, EPOCHS, BATCH_SIZE = [784, 512, 256, 10], 30, 100
GRID = list(itertools.product([0.05, 0.1, 0.2], [3e-5, 1e-4, 3e-4]))
LR, L2 = 0.1, 3e-4  # the best of GRID, by --search
TARGET_ERROR, TARGET_SECONDS = 1.5, 120


def trial(
    training: Dataset, held_out: Dataset, lr: float, l2: float, seed: int
) -> tuple[float, float]:
    """The last model's error on `held_out` in %, and the seconds that its training took."""
    start = time.perf_counter()
    model = MLP.random(SIZES, "relu", init="scaled", dtype=np.float32, seed=seed)
    trainer = Trainer(
        model, training.X, training.y, lr, BATCH_SIZE, optimizer="momentum", l2=l2, seed=seed
    )
    for epoch in trange(EPOCHS, unit="epoch", leave=False, disable=None):
        trainer.lr = lr * (1 - epoch / EPOCHS)  # (7.1)
        trainer.run(1)
    seconds = time.perf_counter() - start
    return round(100 * (1 - model.accuracy(held_out.X, held_out.y)), 2), seconds


def search(training: Dataset) -> None:
    training, validation = training.split(5 / 6)
    print(f"{len(training)} training rows, {len(validation)} validation rows")
    print("   lr      l2  validation error")
    errors = {}
    for lr, l2 in GRID:
        errors[lr, l2], _ = trial(training, validation, lr, l2, seed=0)
        print(f"{lr:5} {l2:7.0e} {errors[lr, l2]:16.2f}%", flush=True)
    print("best: lr {}, l2 {}".format(*min(errors, key=errors.__getitem__)))


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", nargs="?")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--search", action="store_true")
    options = parser.parse_args()
    training, test = datasets.mnist(options.folder)
    print(f"{'-'.join(map(str, SIZES))} ReLU, momentum, batch {BATCH_SIZE}, {EPOCHS} epochs")
    if options.search:
        search(training)
        return 0

    print(f"lr {LR} falling to 0, l2 {L2}\nseed  test error  seconds")
    results = []
    for seed in options.seeds:
        results.append(trial(training, test, LR, L2, seed))
        print("{:4} {:10.2f}% {:8.0f}".format(seed, *results[-1]), flush=True)
    error, seconds = np.mean(results, axis=0)[0], np.max(results, axis=0)[1]
    print(f"mean error {error:.2f}% (target {TARGET_ERROR}% or less)")
    print(f"longest run {seconds:.0f} s (target {TARGET_SECONDS} s or less)")
    return 0 if error <= TARGET_ERROR and seconds <= TARGET_SECONDS else 1


if __name__ == "__main__":
    sys.exit(main())
