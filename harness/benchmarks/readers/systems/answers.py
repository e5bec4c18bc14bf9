"""From a file's claims to one checked answer for each item."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import PurePosixPath

from harness.benchmarks.benchmark import Item, LanguageSet
from harness.benchmarks.readers.predictions import Ranking
from harness.benchmarks.readers.systems.claims import Claim, as_number, checked_number
from harness.common.errors import BadInput, counted
from harness.common.text import digest, normalise, visible


@dataclass(frozen=True)
class Answers:
    """One language's, in the order of its chosen items. It has scores or rankings, never both."""

    scores: Sequence[Mapping[str, float]] = ()
    rankings: Sequence[Ranking] = ()
    """Best first. A first choice alone is a ranking of one."""

    @property
    def digest(self) -> str:
        """By picture, so that the order in which a benchmark lists its candidates cannot hide behind it."""
        return digest(self.scores or self.rankings, 8)


def answers_for(claims: Sequence[Claim], subset: LanguageSet, name: str) -> Answers:
    """Matches one language's claims to its items, and checks them."""
    if all(claim.number is None and claim.phrase is None for claim in claims):
        items = subset.items if len(claims) <= len(subset.items) else subset.whole
        pairs = list(zip(claims, items, strict=False))
        _check_count(claims, items, pairs)
        by_place = {item.place: claim for claim, item in pairs}
    else:
        by_place = _by_number_or_phrase(claims, subset)
    numbers = {item.place: number for number, item in enumerate(subset.whole, 1)}
    if lacking := [item for item in subset.items if item.place not in by_place]:
        raise BadInput(
            f"{name} says nothing of {subset.language} item {numbers[lacking[0].place]}, '{lacking[0].phrase.text}'"
        )
    pairs = [(by_place[item.place], item) for item in subset.items]
    if any(_holds_names(claim, item) for claim, item in pairs):
        return Answers(rankings=_rankings(pairs))
    if all(len(claim.ranks) == 1 and not claim.scores for claim, _ in pairs):
        return Answers(rankings=_rankings([(replace(claim, cells=list(claim.ranks)), item) for claim, item in pairs]))
    scores = [_scores(claim, item) for claim, item in pairs]
    if pairs[0][0].numbers_are is None and _could_be_ranks([list(row.values()) for row in scores]):
        raise BadInput(
            f"{name} holds whole numbers that could be ranks, positions or scores. Write the pictures' names, best "
            "first; or a table with the columns item, picture, and rank or score"
        )
    return Answers(scores=scores)


def _check_count(claims: Sequence[Claim], items: Sequence[Item], pairs: Sequence[tuple[Claim, Item]]) -> None:
    if len(claims) == len(items):
        return
    if any(_holds_names(claim, item) for claim, item in pairs):
        _rankings(pairs)  # It says where the lines begin to differ.
    if len(claims) > len(items):
        raise BadInput(f"{claims[len(items)].place}: a line too many; the data has {len(items):,} items")
    raise BadInput(
        f"{claims[-1].place}: the file ends after {counted(len(claims), 'item')}, and the data has {len(items):,}"
    )


def _by_number_or_phrase(claims: Sequence[Claim], subset: LanguageSet) -> dict[str, Claim]:
    def key(text: str) -> str:
        return normalise(text, subset.language).casefold()

    with_phrase: dict[str, list[Item]] = defaultdict(list)
    for item in subset.whole:
        with_phrase[key(item.phrase.text)].append(item)
    # One line for each item, in the benchmark's order, also tells apart the items that share a phrase.
    in_order = [key(claim.phrase or "") for claim in claims] == [key(item.phrase.text) for item in subset.whole]

    found: dict[str, Claim] = {}
    for position, claim in enumerate(claims):
        if claim.number is not None:
            items = [_numbered(claim, subset)]
        elif claim.phrase is None:
            raise BadInput(f"{claim.place}: expected the item's number, counted from 1, or its phrase")
        else:
            items = [subset.whole[position]] if in_order else with_phrase.get(key(claim.phrase), [])
        for item in items:
            stated = (("phrase", claim.phrase, item.phrase.text), ("target word", claim.target, item.phrase.target))
            for what, theirs, ours in stated:
                if claim.number and theirs and ours and key(theirs) != key(ours):
                    raise BadInput(
                        f"{claim.place}: item {claim.number} has the {what} '{ours}' in the data, not '{theirs}'; "
                        "number the items as the benchmark does, or leave the numbers out"
                    )
            _merge(claim, found.setdefault(item.place, replace(claim, cells=[], scores={}, ranks={})))
    return found


def _numbered(claim: Claim, subset: LanguageSet) -> Item:
    if not claim.number or claim.number > len(subset.whole):
        raise BadInput(
            f"{claim.place}: there is no item {claim.number}; the data's {len(subset.whole):,} are counted from 1"
        )
    return subset.whole[claim.number - 1]


def _merge(claim: Claim, earlier: Claim) -> None:
    advice = "give one system, and number its items"
    for what, new, known in (("score", claim.scores, earlier.scores), ("rank", claim.ranks, earlier.ranks)):
        for picture, value in new.items():
            if known.setdefault(picture, value) != value:
                raise BadInput(f"{claim.place}: a second {what} for '{picture}'; {advice}")
    if earlier.cells and earlier.cells != claim.cells:
        raise BadInput(f"{claim.place}: a second answer for this item; {advice}, or add a column 'score' or 'rank'")
    earlier.cells = claim.cells


def _holds_names(claim: Claim, item: Item) -> bool:
    if not claim.cells or claim.numbers_are:
        return False
    return all(str(cell) in item.candidates for cell in claim.cells) or all(as_number(c) is None for c in claim.cells)


def _rankings(pairs: Sequence[tuple[Claim, Item]]) -> list[Ranking]:
    firsts_only = all(len(claim.cells) == 1 for claim, _ in pairs)
    rankings = [tuple(visible(str(cell)) for cell in claim.cells) for claim, _ in pairs]
    for number, (ranking, (claim, item)) in enumerate(zip(rankings, pairs, strict=True)):
        if not (ranking[0] in item.candidates if firsts_only else sorted(ranking) == sorted(item.candidates)):
            raise BadInput(f"{claim.place}: {_mismatch(ranking, number, [item for _, item in pairs])}")
    return rankings


def _mismatch(names: Ranking, number: int, items: Sequence[Item]) -> str:
    expected, given = items[number].candidates, set(names)
    if foreign := [name for name in names if name not in expected]:
        for other, item in enumerate(items):
            if given == set(item.candidates):
                return f"these are the candidates of item {other + 1}, not {number + 1}; the lines are shifted"
        return f"'{foreign[0]}' is no candidate of this item ({items[number].place})"
    if len(given) < len(names):
        return f"the candidate '{next(name for name in names if names.count(name) > 1)}' is repeated"
    return f"only {len(names)} of {len(expected)} candidates; '{min(set(expected) - given)}' is missing"


def _scores(claim: Claim, item: Item) -> dict[str, float]:
    if claim.scores or claim.ranks or not claim.cells:
        ranks = _of_candidates(claim.ranks, claim, item) if claim.ranks else {}
        scores = _of_candidates(claim.scores, claim, item) if claim.scores or not ranks else {}
        _check_agreement(scores, ranks, claim)
        return scores or {name: -rank for name, rank in ranks.items()}
    values = [checked_number(claim.place, cell) for cell in claim.cells]
    if len(values) != len(item.candidates):
        hint = "; if these are positions, write the pictures' names" if all(x.is_integer() for x in values) else ""
        raise BadInput(f"{claim.place}: {counted(len(values), 'score')} for {len(item.candidates)} candidates{hint}")
    sign = -1 if claim.numbers_are in ("distance", "rank") else 1
    return {name: sign * value for name, value in zip(item.candidates, values, strict=True)}


def _of_candidates(values: Mapping[str, float], claim: Claim, item: Item) -> dict[str, float]:
    stems = [PurePosixPath(name).stem for name in item.candidates]
    found = {}
    for name, stem in zip(item.candidates, stems, strict=True):
        key = stem if name not in values and stems.count(stem) == 1 and not stem.isdecimal() else name
        if key not in values:
            raise BadInput(f"{claim.place}: no score for the candidate '{name}' of '{item.phrase.text}'")
        found[name] = values[key]
    return found


def _check_agreement(scores: Mapping[str, float], ranks: Mapping[str, float], claim: Claim) -> None:
    best_first = sorted(ranks if scores else (), key=lambda name: (ranks[name], -scores[name]))
    for better, worse in pairwise(best_first):
        if scores[better] < scores[worse]:
            raise BadInput(
                f"{claim.place}: '{better}' has a better rank and a lower score than '{worse}'; "
                "remove one of the two columns, or call the scores 'distance'"
            )


def _could_be_ranks(rows: Sequence[Sequence[float]]) -> bool:
    """Whether every row is an argsort, or ranks from 0 or 1 under any usual treatment of ties."""

    def is_ranks(row: Sequence[float]) -> bool:
        lowest = [1 + sum(other < value for other in row) for value in row]
        highest = [sum(other <= value for other in row) for value in row]
        mean = [(low + high) / 2 for low, high in zip(lowest, highest, strict=True)]
        dense = [1 + sorted(set(row)).index(value) for value in row]
        from_0 = [value + 1 for value in row]
        return list(row) in (lowest, highest, mean, dense) or from_0 in (lowest, mean)

    return any(len(set(row)) > 1 for row in rows) and all(map(is_ranks, rows))
