"""Every task, by the name that `check` takes. There is one module for each lesson."""

from collections.abc import Callable
from typing import Protocol

from .._attempt import Signature
from . import lesson1


class Task(Protocol):
    @property
    def signature(self) -> Signature: ...

    def examine(self, f: Callable, seed: int) -> None:
        """Raise `Wrong` unless f is right on the probes that this seed draws."""


TASKS: dict[str, Task] = {
    **lesson1.TASKS,
}
