"""Calling a learner's function once, and taking stock of what came back."""

import copy
import linecache
import sys
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ._diagnosis import Wrong
from ._wording import and_list, kind_of, see

Arrays = dict[str, np.ndarray]  # a result, flattened: "dW1", or "dWs[0]" for a list's entry
_LIBRARIES = {"nnderiv", "numpy", "scipy", *sys.stdlib_module_names}


@dataclass(frozen=True)
class Signature:
    """The names of a task's arguments and results, each separated by commas."""

    takes: str
    returns: str

    def flatten(self, value: Any, like: Any = None) -> Arrays:
        """Copies of the arrays in `value`, which must be nested as the answer `like` is."""
        names = self.returns.split(", ")
        if len(names) == 1:
            return _entries(value, like, names[0])
        if not _is_list(value) or len(value) != len(names):
            raise Wrong(
                f"Your function should return {len(names)} things, ({self.returns}),",
                f"but it returned {kind_of(value)}.",
            )
        parts = map(_entries, value, like, names)
        return {name: array for part in parts for name, array in part.items()}


@dataclass(frozen=True)
class Attempt:
    """The arrays that one call returned or, in `failure`, why there are none."""

    arrays: Arrays = field(default_factory=dict)
    failure: str = ""
    misfit: bool = False  # whether the failure may be one of shapes that do not fit
    changed: Sequence[str] = ()  # the arguments that the call changed


def attempt(f: Callable, signature: Signature, args: tuple, like: Any = None) -> Attempt:
    """Call f on copies of the arguments."""
    given = copy.deepcopy(args)
    try:
        value = f(*given)
    except NotImplementedError as error:
        stub = traceback.extract_tb(error.__traceback__)[-1].name  # f, or a function that it uses
        raise Wrong(
            f"{stub} is not written yet. Replace its `raise NotImplementedError` with your code,",
            "run that cell, and check again.",
        ) from None
    except (Exception, SystemExit) as error:
        misfit = isinstance(error, ValueError | IndexError | AssertionError)
        return Attempt(failure=_explain(error, signature), misfit=misfit)
    names = signature.takes.split(", ")
    changed = [name for name, old, new in zip(names, args, given) if not _unchanged(old, new)]
    if value is None:
        failure = f"Your function returned None. Does it end by returning {signature.returns}?"
        return Attempt(failure=failure, changed=changed)
    try:
        return Attempt(signature.flatten(value, like), changed=changed)
    except Wrong as wrong:
        return Attempt(failure=wrong.diagnosis.message, changed=changed)


def forbid_changes(result: Attempt, seen: str = "", equation: str = "") -> None:
    """Fail a function that changed its arguments. `seen` is what else there is to say."""
    if not result.changed:
        return
    if {"theta", "W1", "W2", "Ws"}.intersection(result.changed):
        pointer = "No weight should move until every gradient is known, in the step (1.7)."
    else:
        pointer = see(equation) if equation else ""
    raise Wrong(
        seen,
        f"Your function changed its argument{'s' * (len(result.changed) > 1)}",
        f"{and_list(result.changed)}, which the caller still needs. Look for `-=`, `*=`, an",
        "assignment to an entry, or a list method, and make a new array or list instead.",
        pointer,
        mistake="mutates_input",
    )


def _is_list(value: Any) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str | bytes)


def _entries(value: Any, like: Any, name: str) -> Arrays:
    if not isinstance(like, list):
        return {name: _numbers(value, name)}
    if not _is_list(value) or len(value) != len(like):
        raise Wrong(
            f"For this test, {name} should be a list of {len(like)} arrays,",
            f"but it is {kind_of(value)}.",
        )
    return {f"{name}[{i}]": _numbers(entry, f"{name}[{i}]") for i, entry in enumerate(value)}


def _numbers(value: Any, name: str) -> np.ndarray:
    try:
        array = np.asarray(value)
        if array.dtype.kind in "biuf":
            return array.astype(float)
    except Exception:  # such as a list of arrays of different shapes
        pass
    raise Wrong(f"{name} should be a real number or one array of them, but it is {kind_of(value)}.")


def _unchanged(old: Any, new: Any) -> bool:
    if isinstance(old, list):
        return len(old) == len(new) and all(map(_unchanged, old, new))
    if isinstance(old, np.ndarray):
        return isinstance(new, np.ndarray) and np.array_equal(old, new)
    return True  # numbers and functions cannot change, and a random generator is meant to


def _explain(error: BaseException, signature: Signature) -> str:
    """Name the exception, and the last of the learner's own lines that it passed through."""
    what = traceback.format_exception_only(error)[0].strip()[:300].rstrip(". ")
    for frame, number in reversed(list(traceback.walk_tb(error.__traceback__))):
        if str(frame.f_globals.get("__name__")).partition(".")[0] not in _LIBRARIES:
            line = linecache.getline(frame.f_code.co_filename, number).strip()
            place = f"line {number}, in {frame.f_code.co_name}" + f": `{line}`" * bool(line)
            return f"Your function raised {what}.\nThat was at {place}."
    return f"Your function raised {what}.\nThe check calls it as f({signature.takes})."
