"""Captioned pictures from outside, found for an item's readings and senses."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import chain
from pathlib import Path
from typing import Annotated, Literal

from harness.common.errors import BadInput
from harness.common.text import digest
from harness.methods.context import Context
from harness.methods.options import Count, Share
from harness.methods.picture_queries import PictureQuery, PictureQueryStep
from harness.methods.protocol import Question, Setup, Work
from harness.methods.senses.finding import Candidate, Finder, Steps
from harness.methods.senses.sense import content_words
from harness.models.tuning import Tuned
from harness.pictures.copies import Sketches, copy_pairs
from harness.pictures.picture import Picture
from harness.retrieval.index import terms
from harness.retrieval.search import CaptionSource, SearchRequest
from translators import ENGLISH, Reading

# Some of the best hits will be about something else.
_SPARE = 4


@dataclass
class Retrieve(PictureQueryStep, Tuned):
    """Adds each candidate's similarity to pictures found in SOURCE: a captioned collection, or a ZIM file."""

    source: str
    _: KW_ONLY
    share: Annotated[Share, "of the pictures, where all readings or senses have some"] = 0.5
    top: Annotated[Count, "captions or articles for each reading or sense"] = 3
    by: Annotated[Literal["senses", "words"], "senses; or words: the reading, else its target word alone"] = "senses"

    def __post_init__(self) -> None:
        path = Path(self.source).expanduser()
        if not path.exists() and (path.suffix in (".zim", ".parquet") or path.parent.exists() or path.is_absolute()):
            raise BadInput(f"{path} does not exist")

    def start(self, setup: Setup) -> None:
        self._captions, self._sketches = CaptionSource(self.source, setup.cache), Sketches.create()
        self._finder = Finder.create(setup.cache)
        self.fingerprint = digest([self._captions.search.name, self._finder.fingerprint], 12)

    def picture_queries(self, question: Question) -> Steps[list[PictureQuery]]:
        readings = [r for r in question.readings if self._captions.language in (None, r.language)]
        if self._captions.language == question.language and not readings:
            readings = [question.source.unchanged()]
        wanted = [(r.weight, [r.text, *[r.target] * (self.by == "words" and bool(r.target))], "") for r in readings]
        if self.by == "senses" and self._captions.language in (None, ENGLISH):
            found = yield from self._finder.senses(question)
            # Of a long name that is no entry, the dictionary has only the head, and any dog is no Pyrenean dog.
            is_name = question.target in (None, question.phrase)
            found = [
                tuple(c for c in own if not (is_name and c.named and c.named.text != c.named.target)) for own in found
            ]
            wanted += _of_senses(question.readings, found)
        picture_queries = []
        for weight, names, helpful in wanted:
            if pictures := (yield from self._first_found([str(name) for name in names], helpful)):
                picture_queries.append(PictureQuery(weight, pictures))
        return picture_queries

    def _first_found(self, names: Sequence[str], helpful: str) -> Steps[dict[Picture, str]]:
        is_zim = bool(self._captions.language)
        requests = [
            SearchRequest(" ".join(content_words(name)), helpful, self.top * (1 if is_zim else _SPARE))
            for name in names
        ]
        for request, hits in zip(requests, (yield Work(self._captions.search, requests)), strict=True):
            if self.by == "senses":
                hits = yield from self._about(request.required, hits)
            if hits := hits if is_zim else hits[: self.top]:
                return {self._captions.picture(key): caption for key, caption in hits}
        return {}

    def _about(self, name: str, hits: Sequence[tuple[str, str]]) -> Steps[list[tuple[str, str]]]:
        """Not where the name is only part of another: a sea lion is no lion. An article must have it in its title."""
        if self._captions.language:
            return [hit for hit in hits if not set(terms(name)).isdisjoint(terms(hit[1]))]
        longer = [list(_with_a_neighbour(name, caption)) for _, caption in hits]
        words = list(chain(*longer))
        is_entry = dict(zip(words, (yield Work(self._finder.wordnet, words)), strict=True))
        return [hit for hit, own in zip(hits, longer, strict=True) if not any(map(is_entry.get, own))]

    def remark(self, question: Question, context: Context, pictures: Mapping[Picture, str]) -> None:
        context.count("retrieve found pictures for", bool(pictures))
        if pictures:
            sketches = context.results(Work(self._sketches, [*pictures, *map(context.content, question.pictures)]))
            pairs = context.remember(
                ("copies", *pictures), lambda: copy_pairs(sketches[: len(pictures)], sketches[len(pictures) :])
            )
            for number, (picture, caption) in enumerate(pictures.items()):
                context.show(caption[:200], picture, copy=any(found == number for found, _ in pairs))


def _of_senses(
    readings: Sequence[Reading], found: Sequence[Sequence[Candidate]]
) -> Iterator[tuple[float, list[str | None], str]]:
    """Each sense that the reading can be taken to mean, with its weight, its names, and words that tell it apart."""
    weights: dict[Candidate, float] = {}
    for reading, senses in zip(readings, found, strict=True):
        own = [one for one in senses if one.is_of(reading.target or reading.text)]
        shares = {
            one: one.named.weight if one.named else 1.0 for one in own if one.named or one.fits_context or len(own) == 1
        }
        for one, share in shares.items():
            weights[one] = weights.get(one, 0) + reading.weight * share / sum(shares.values())
    for one, weight in weights.items():
        yield weight, [*one.sense.names.split(", ")], (one.named.text if one.named else one.sense.near_names)


def _with_a_neighbour(name: str, caption: str) -> Iterator[str]:
    """The name with the word before it or after it, as they stand in the caption."""
    wanted = terms(name)
    for clause in re.split(r"[,;:.()]", caption):
        words = re.findall(r"[^\W_]+", clause.casefold())
        for start in range(len(words)):
            if terms(" ".join(words[start : (end := start + len(wanted))])) == wanted:
                yield from [" ".join(words[start - 1 : end])] * (start > 0)
                yield from [" ".join(words[start : end + 1])] * (end < len(words))
