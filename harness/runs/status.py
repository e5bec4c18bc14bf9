"""Whether a cell has a score, and if not, why."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    """The first word of a status."""

    OK = "ok"
    UNSUPPORTED = "unsupported"
    NO_GOLD = "no gold"
    NO_PREDICTIONS = "no predictions"
    NOT_RUN = "not run"
    NO_UNTOUCHED = "no untouched items"
    UNAVAILABLE = "unavailable"
    WAITING = "waits for"
    FAILED = "failed"
    INCOMPLETE = "incomplete"


@dataclass(frozen=True)
class Status:
    """A kind, and its cause."""

    kind: Kind
    cause: str = ""

    @classmethod
    def parse(cls, text: str) -> "Status":
        kind, _, cause = text.partition(": ")
        return cls(Kind(kind), cause)

    def __str__(self) -> str:
        return f"{self.kind}: {self.cause}" if self.cause else str(self.kind)


OK, NO_GOLD, UNSUPPORTED = Status(Kind.OK), Status(Kind.NO_GOLD), Status(Kind.UNSUPPORTED)


def succeeded(statuses: Iterable[Status]) -> bool:
    """Something ran, and nothing that the user asked for failed."""
    kinds = {status.kind for status in statuses}
    return bool(kinds & {Kind.OK, Kind.NO_GOLD}) and Kind.FAILED not in kinds
