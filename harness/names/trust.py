"""Run folders and checkpoints are data. What they name runs no code and reaches no server until the user says so."""

from collections.abc import Iterable

from harness.common.errors import BadInput
from harness.names import grammar
from harness.names.grammar import Aliases, Part

UNTRUSTED = "untrusted"
"""The name of a part that stands in for a refused one. Its location is the reason."""
_OPTIONS_WITH_A_NAME = ("pictures", "en", "others")


def refuse_risks(values: Iterable[str], source: object) -> None:
    """Raises for the first name that would run code or reach a server."""
    for value in grammar.sweep_all(values):
        if reason := _first_risk(grammar.parse(value), source):
            raise BadInput(reason)


def without_risks(aliases: Aliases, source: object) -> Aliases:
    """An alias is refused when it is used, which any name may lead to, and never if the user's flags replace it."""
    safe = dict(aliases)
    for name, parts in aliases.items():
        if reason := _first_risk(parts, source):
            safe[name] = (Part(UNTRUSTED, reason),)
    return safe


def _first_risk(parts: Iterable[Part], source: object) -> str | None:
    advice = "Read it first; to allow it, add --trust (in Python, trust=True)"
    for part in parts:
        options = dict(part.options)
        if part.name == "py":
            return f"{source} names py:{part.location}, which would run that file's code. {advice}"
        if "url" in options:
            return f"{source} names url={options['url']}, which would get your key, phrases and pictures. {advice}"
        for key in options.keys() & _OPTIONS_WITH_A_NAME:
            if reason := _first_risk(grammar.parse(options[key]), source):
                return reason
    return None
