"""Every task, by the name that `check` takes. There is one module for each lesson."""

from collections.abc import Callable
from typing import Protocol

from .._attempt import Signature
from . import lesson1, lesson2, lesson3, lesson4, lesson5, lesson6, lesson7


class Task(Protocol):
    @property
    def signature(self) -> Signature: ...

    def examine(self, f: Callable, seed: int) -> None:
        """Raise `Wrong` unless f is right on the probes that this seed draws."""


TASKS: dict[str, Task] = {
    **lesson1.TASKS,
    **lesson2.TASKS,
    **lesson3.TASKS,
    **lesson4.TASKS,
    **lesson5.TASKS,
    **lesson6.TASKS,
    **lesson7.TASKS,
}
