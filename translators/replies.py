"""A chat model's reply, and the part of it that counts."""

import re
from typing import NamedTuple

_THOUGHT = re.compile(r"\A.*</think(ing)?>|<think(ing)?>.*", re.DOTALL)


class Reply(NamedTuple):
    """The text as it came, and why it ended."""

    text: str
    finish: str = "stop"
    """`stop`, `length`, or whatever else a server says ended it."""

    @property
    def answer(self) -> str:
        """Without reasoning, whose opening tag may be in the prompt, and without a line that was cut off."""
        text = _THOUGHT.sub("", self.text)
        return (text.rpartition("\n")[0] if self.finish == "length" else text).strip()

    @property
    def problem(self) -> str | None:
        if self.finish not in ("stop", "length"):
            return f"the reply ended with '{self.finish}'"
        if self.answer:
            return None
        return (
            "the reply was cut off before its first whole line; raise tokens="
            if self.finish == "length"
            else "the reply is empty"
        )
