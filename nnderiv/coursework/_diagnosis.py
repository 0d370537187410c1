"""The checker's verdict."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Diagnosis:
    """Whether an answer is right and, if it is not, what went wrong.

    `mistake` is an id from `docs/exercises.md`, or None where no single known mistake
    explains the answer. `message` is for the learner.
    """

    ok: bool
    mistake: str | None
    message: str


class Wrong(Exception):
    """Raised by a task to end its examination of an answer."""

    def __init__(self, *sentences: str, mistake: str | None = None) -> None:
        self.diagnosis = Diagnosis(False, mistake, " ".join(filter(None, sentences)))
