"""Chat models as translators: the questions, and the readings in an answer."""

import re

from translators import flags
from translators.protocol import Phrase, Reading
from translators.replies import Reply
from translators.templates import Template, language_name

PROMPTS = {
    "readings": Template("{about} Give the phrase's {wanted}, best first, one per line. Write nothing else."),
    "describe": Template("{about} In one English sentence, say what the thing looks like. Write nothing else."),
}
MAKERS_PROMPTS = {
    "hy-mt": Template("Translate the following segment into English, without additional explanation.\n\n{phrase}"),
    "translategemma": Template("{phrase}"),
}
"""The prompts of the models that were trained to translate."""
FIELDS = ("phrase", "target", "language", "about", "n", "wanted")

_LIST_MARK = re.compile(r"^\s*(\d+[.)]|[-*•])\s+")
_REFUSAL = re.compile(
    r"\bI(?:['’]m| am)? (?:can['’]?t|can ?not|unable to|not able to|won['’]t|will not|must decline to) (?:\w+ ){0,3}?"
    r"(?:help (?:you )?with|assist|translate|provide|comply|fulfill?|answer (?:that|this)|do (?:that|this))",
    re.IGNORECASE,
)


def question(phrase: Phrase, prompt: Template, n_best: int) -> str:
    """The text of the user's turn."""
    language = language_name(phrase.language)
    about = f'Consider the {language} phrase "{phrase.text}".'
    if phrase.target:
        about += f' The word "{phrase.target}" is ambiguous; the rest of the phrase hints at its sense.'
    wanted = "most likely English translation" if n_best == 1 else f"{n_best} likeliest English translations"
    values = (phrase.text, phrase.target or phrase.text, language, about, str(n_best), wanted)
    return prompt.fill(dict(zip(FIELDS, values, strict=True)))


def readings(phrase: Phrase, reply: Reply, n_best: int | None) -> list[Reading]:
    """None at all for a refusal or an answer without a word. Without `n_best`, the whole answer is one reading.

    A chat model gives an order and no scores, so the weights are 1, 1/2, 1/3 and so on.
    """
    lines = [_LIST_MARK.sub("", line).strip(' "“”*`') for line in reply.answer.splitlines()]
    lines = [line for line in lines if any(map(str.isalnum, line)) and not line.endswith(":")]
    if not lines or _REFUSAL.search(lines[0]):
        return []
    if n_best is None:
        return [Reading(" ".join(lines), flags=(flags.RUNAWAY,) if reply.finish == "length" else ())]
    return [
        Reading(line, weight=1 / rank, flags=(flags.RUNAWAY,) if flags.outgrew(phrase.text, line) else ())
        for rank, line in enumerate(lines[:n_best], 1)
    ]
