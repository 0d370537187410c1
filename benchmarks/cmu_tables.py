"""Reproduce the two MNIST tables of homework 0 of CMU 10-414/714 (Kolter and Chen).

    python benchmarks/cmu_tables.py [FOLDER]

FOLDER holds the MNIST files; without it they are downloaded. The exit status is 1 unless every
softmax epoch is within 0.02 points of the published error, and the network's last is within 0.1.
"""

import argparse
import sys

import numpy as np

from nnderiv import MLP, Dataset, datasets, train

# The published test error, in %, after each epoch.
SOFTMAX = [9.40, 8.73, 8.55, 8.37, 8.23, 8.09, 8.08, 8.04, 8.01, 7.97]
TWO_LAYER = [4.92, 3.66, 3.20, 2.96, 2.62, 2.38, 2.32, 2.32, 2.24, 2.15]
TWO_LAYER += [2.13, 2.13, 2.15, 2.13, 2.09, 2.04, 2.01, 1.94, 1.89, 1.89]


def compare(
    weights: list[np.ndarray], published: list[float], training: Dataset, test: Dataset
) -> np.ndarray:
    """Train as the homework does, print both columns, and return each epoch's gap in points."""
    model = MLP([W.astype(np.float32) for W in weights], activation="relu")
    history = train(
        model,
        training.X,
        training.y,
        epochs=len(published),
        lr=0.2,
        batch_size=100,
        shuffle=False,
        held_out=test,
        progress=sys.stderr.isatty(),
    )
    ours = 100 * (1 - np.array(history.held_out_accuracy))
    gaps = np.round(ours - published, 2) + 0  # adding 0 turns −0 into 0
    print(f"\n{model}: test error in %\nepoch   ours    CMU    gap")
    for epoch, row in enumerate(zip(ours, published, gaps), 1):
        print("{:5} {:6.2f} {:6.2f} {:+6.2f}".format(epoch, *row))
    return abs(gaps)


def within(what: str, gap: float, tolerance: float) -> bool:
    print(f"{what}: {gap:.2f} points, {'within' if gap <= tolerance else 'OUTSIDE'} {tolerance}")
    return gap <= tolerance


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", nargs="?")
    training, test = datasets.mnist(parser.parse_args().folder)

    gaps = compare([np.zeros((784, 10))], SOFTMAX, training, test)
    softmax_agrees = within("largest gap", gaps.max(), 0.02)

    rng = np.random.RandomState(0)  # the homework's starting weights need the legacy generator
    W1 = rng.randn(784, 400).astype(np.float32) / np.sqrt(400)
    W2 = rng.randn(400, 10).astype(np.float32) / np.sqrt(10)
    gaps = compare([W1, W2], TWO_LAYER, training, test)
    network_agrees = within("last gap", gaps[-1], 0.1)
    return 0 if softmax_agrees and network_agrees else 1


if __name__ == "__main__":
    sys.exit(main())
