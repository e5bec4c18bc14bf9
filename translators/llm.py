"""Chat models as translators: the questions, and the readings in an answer."""

import json
import re

from translators import flags
from translators.protocol import Phrase, Reading
from translators.replies import Reply

PROMPTS = ("readings", "describe")

_LIST_MARK = re.compile(r"^\s*(\d+[.)]|[-*•])\s+")


def question(phrase: Phrase, prompt: str, n_best: int) -> str:
    """The content of the user's turn, as JSON. A model that is trained to translate has its maker's own prompt."""
    if prompt == "translategemma":
        languages = {"source_lang_code": phrase.language, "target_lang_code": "en"}
        return json.dumps([{"type": "text", **languages, "text": phrase.text}])
    if prompt == "hy-mt":
        return json.dumps(
            f"Translate the following segment into English, without additional explanation.\n\n{phrase.text}"
        )
    return json.dumps(_our_question(phrase, prompt, n_best))


def _our_question(phrase: Phrase, prompt: str, n_best: int) -> str:
    from langcodes import Language

    opening = f'Consider the {Language.get(phrase.language).display_name()} phrase "{phrase.text}".'
    if phrase.target:
        opening += f' The word "{phrase.target}" is ambiguous; the rest of the phrase hints at its sense.'
    if prompt == "describe":
        return f"{opening} In one English sentence, say what the thing looks like. Write nothing else."
    wanted = "most likely English translation" if n_best == 1 else f"{n_best} likeliest English translations"
    return f"{opening} Give the phrase's {wanted}, best first, one per line. Write nothing else."


def readings(phrase: Phrase, reply: Reply, prompt: str, n_best: int) -> list[Reading]:
    """A chat model gives an order and no scores, so the weights are 1, 1/2, 1/3 and so on."""
    lines = [_LIST_MARK.sub("", line).strip(' "“”*`') for line in reply.answer.splitlines()]
    lines = [line for line in lines if line and not line.endswith(":")] or [""]
    if prompt == "describe":
        return [Reading(" ".join(lines), flags=(flags.RUNAWAY,) if reply.finish == "length" else ())]
    return [
        Reading(line, weight=1 / rank, flags=(flags.RUNAWAY,) if flags.outgrew(phrase.text, line) else ())
        for rank, line in enumerate(lines[:n_best], 1)
    ]
