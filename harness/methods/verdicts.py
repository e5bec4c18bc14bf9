"""Reading a chat model's answer as a rating or as an order of pictures. What could mean two things is not read."""

import re

_LONGEST_LINE = 500
_NUMBER = r"(?:\d{1,3}(?:\.\d+)?|\.\d+)"
_DECORATION = r"[\s*_`\"'$()\[\]{}]*+"
_LABEL = r"(?:[^\W\d]|[\s*\"'{])*(?:[:=]|\bis)"
_RATING = re.compile(
    rf"(?:{_LABEL}|{_DECORATION}(?:rating|score|answer))?{_DECORATION}({_NUMBER}){_DECORATION}"
    rf"(?:/ ?100|%|out of 100)?{_DECORATION}[.!]?{_DECORATION}",
    re.IGNORECASE,
)
_NOUN = r"\b(?:pictures?|images?|photos?|options?|number|no\.)|#"
_PICTURE = re.compile(rf"(?:{_NOUN})\s*(\d{{1,9}})\b", re.IGNORECASE)
_ORDER = re.compile(rf"(?:{_LABEL})?((?:[\d\s,;>→*_`\"'$()\[\]{{}}])+)[.!]?{_DECORATION}", re.IGNORECASE)
_LIST_ENTRY = re.compile(r"^\s*(?:(\d+)[.):]|[-*•])\s+(?=\S)")
_DOUBT = re.compile(r"\b(?:not|no|none|neither|cannot|unable|sorry|except|worst|least|or)\b|n['’]t\b", re.IGNORECASE)


def rating_in(answer: str) -> float | None:
    """A number from 0 to 100 on a line of its own, where no other line has another."""
    matches = [_RATING.fullmatch(line) for line in answer.splitlines() if _could_be_an_answer(line)]
    ratings = {float(match[1]) for match in matches if match}
    return ratings.pop() if len(ratings) == 1 and max(ratings) <= 100 else None


def order_in(answer: str, count: int) -> list[int]:
    """The pictures that it names, best first and numbered from 1. Empty if that cannot be told."""
    lines = [line for line in answer.splitlines() if line.strip() and not line.rstrip(" *").endswith(":")]
    if len(lines) > 1 and all(map(_LIST_ENTRY.match, lines)):
        each = [_only_picture(_LIST_ENTRY.sub("", line)) for line in lines]
        order = [number for numbers in each for number in numbers] if all(each) else []
    else:
        order = _bare_order(lines) or _only_picture(answer)
    is_valid = all(1 <= number <= count for number in order) and len(set(order)) == len(order)
    return order if is_valid else []


def _bare_order(lines: list[str]) -> list[int]:
    """From the one line that holds only numbers, or from a number on each line."""
    orders = [numbers for numbers in map(_numbers_alone, lines) if numbers]
    if len(orders) == len(lines) and all(len(numbers) == 1 for numbers in orders):
        return [numbers[0] for numbers in orders]
    return orders[0] if len(orders) == 1 else []


def _numbers_alone(line: str) -> list[int]:
    bare = re.sub(_NOUN, " ", line, flags=re.IGNORECASE)
    match = _could_be_an_answer(bare) and _ORDER.fullmatch(bare)
    return [int(number) for number in re.findall(r"\d{1,9}", match[1])] if match else []


def _could_be_an_answer(line: str) -> bool:
    return len(line) <= _LONGEST_LINE and not _DOUBT.search(line)


def _only_picture(text: str) -> list[int]:
    """Reads the number of a sentence such as 'Picture 3 shows a crane', which names one picture and denies nothing."""
    if len(numbers := _numbers_alone(text)) == 1:
        return numbers
    named = {int(number) for number in _PICTURE.findall(text)}
    return list(named) if len(named) == len(set(re.findall(r"\d+", text))) == 1 and not _DOUBT.search(text) else []
