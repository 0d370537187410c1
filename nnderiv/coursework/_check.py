"""The two ways in: `diagnose` returns a verdict, and `check` acts on it."""

import textwrap
import warnings
from collections.abc import Callable

import numpy as np

from .. import _checks
from ._diagnosis import Diagnosis, Wrong
from ._tasks import TASKS


def diagnose(name: str, f: Callable, seed: int | None = None) -> Diagnosis:
    """Try the function `f` as an answer to the task `name`.

    The test inputs are drawn afresh for each call, unless `seed` fixes them.
    """
    task = TASKS[_checks.choice(name, TASKS, "task")]
    if seed is None:
        seed = int(np.random.default_rng().integers(2**63))
    seed = _checks.count(seed, "seed", least=0)
    try:
        if not callable(f):
            raise Wrong(
                f"The check needs your function itself, but was given {type(f).__name__}.",
                "Pass its name, with no brackets after it.",
            )
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            task.examine(f, seed)
    except Wrong as wrong:
        return wrong.diagnosis
    return Diagnosis(True, None, f"{name}: correct")


def check(name: str, f: Callable, seed: int | None = None) -> None:
    """Say that `f` is correct, or raise AssertionError with the message of `diagnose`."""
    __tracebackhide__ = True  # pytest leaves this frame out
    diagnosis = diagnose(name, f, seed)
    if not diagnosis.ok:
        error = AssertionError(diagnosis.message)
        # Jupyter shows these lines in place of a traceback.
        lines = [textwrap.fill(line, 90) for line in diagnosis.message.splitlines()]
        vars(error)["_render_traceback_"] = [f"{name}: not yet", *lines].copy
        raise error
    print(diagnosis.message)
