"""Examining an answer to a task that has one right result."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

import numpy as np

from . import _report
from ._attempt import Attempt, Signature, attempt, forbid_changes
from ._compare import TOLERANCE, alike, all_right
from ._diagnosis import Wrong
from ._slips import Probe, Slip, explains, scale_slip, size
from ._wording import see


class Edge(NamedTuple):
    """A hard case, tried once the ordinary probes are right. `when` describes it."""

    args: tuple
    when: str
    advice: str
    mistake: str | None = None


@dataclass(frozen=True, eq=False)
class Exact:
    """A task whose results are compared with those of `reference`.

    `probes` draws test arguments. The first two have equal shapes, so that a remembered
    answer shows, and the last is square if the task has shapes to confuse. `mean` is the
    equation that brings in 1/m, for results that are proportional to it.
    """

    signature: Signature
    equation: str
    reference: Callable[..., Any]
    probes: Callable[[np.random.Generator], list[tuple]]
    slips: Sequence[Slip]
    edges: Callable[[np.random.Generator], list[Edge]] = lambda rng: []
    mean: str = ""

    def examine(self, f: Callable, seed: int) -> None:
        """Raise `Wrong` unless f is right."""
        probes = _probes(self, seed)
        attempts = [attempt(f, self.signature, probe.args, probe.answer) for probe in probes]
        for probe, result in zip(probes, attempts):
            if result.changed:
                forbid_changes(result, _observe(probe, result), self.equation)
        for probe, result in zip(probes, attempts):
            if not all_right(result.arrays, probe.want):
                self._explain(_observe(probe, result), attempts, seed)
        for edge in self.edges(np.random.default_rng([seed, 1])):
            probe = self.probe(edge.args)
            result = attempt(f, self.signature, probe.args, probe.answer)
            forbid_changes(result, equation=self.equation)
            if not all_right(result.arrays, probe.want):
                raise Wrong(
                    f"Your function is right on ordinary inputs, but not when {edge.when}.",
                    result.failure or _report.clue(result.arrays, probe.want),
                    edge.advice,
                    mistake=edge.mistake,
                )

    def probe(self, args: tuple) -> Probe:
        answer = self.reference(*args)
        return Probe(self.signature, args, answer, self.signature.flatten(answer, answer))

    def _explain(self, seen: str, attempts: list[Attempt], seed: int) -> NoReturn:
        probes = _probes(self, seed)
        if self.mean and (scale := scale_slip(probes, attempts)):
            raise Wrong(seen, scale[1], see(self.mean), mistake=scale[0])

        last = size(attempts[-1].arrays)
        found: dict[str, Slip] = {}
        for slip, known in zip(self.slips, _sizes(self, seed)):
            likely = slip.fitted or math.isclose(known, last, rel_tol=2 * TOLERANCE)
            if likely and slip.mistake not in found and explains(slip, probes, attempts):
                found[slip.mistake] = slip
        if len(found) == 1:  # with two explanations, either name might be the wrong one
            [slip] = found.values()
            square = any(each.failure for each in attempts)
            raise Wrong(
                f"{seen}\nWhen all the sizes are equal it runs, and the"
                if square
                else f"{seen} The",
                f"numbers match what you get by {slip.doing}.",
                see(slip.equation or self.equation),
                mistake=slip.mistake,
            )
        first, second = attempts[0].arrays, attempts[1].arrays
        if size(first) > 0 and alike(first, second):
            raise Wrong(
                "Your function returned the same numbers for two different inputs. Does it use a",
                "variable from outside the function, or a remembered result, in place of its",
                "arguments?",
            )
        probe, result = next(
            pair for pair in zip(probes, attempts) if not all_right(pair[1].arrays, pair[0].want)
        )
        if result.failure:
            raise Wrong(seen)
        raise Wrong(
            seen,
            _report.clue(result.arrays, probe.want),
            "This matches no mistake that the checker knows. It may be a new one, or two at once.",
            see(self.equation),
        )


def _observe(probe: Probe, result: Attempt) -> str:
    if result.failure:
        return result.failure
    got, want = result.arrays, probe.want
    if all_right(got, want):
        return "The numbers are right."
    return f"{_report.which_are_right(got, want)} {_report.shapes(got, want)}".strip()


@functools.lru_cache(maxsize=1)
def _probes(task: Exact, seed: int) -> list[Probe]:
    return [task.probe(args) for args in task.probes(np.random.default_rng(seed))]


@functools.lru_cache(maxsize=1)
def _sizes(task: Exact, seed: int) -> list[float]:
    """The size of each slip's result on the last probe."""
    probe = _probes(task, seed)[-1]
    return [math.nan if slip.fitted else size(probe.replay(slip)) for slip in task.slips]
