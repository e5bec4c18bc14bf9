"""`rank` and `translate`: looking at single phrases."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.text import Text

from harness.cli import options
from harness.common.console import new_table, open_console, plain, say
from harness.common.errors import BadInput

if TYPE_CHECKING:
    from translators import Reading


def rank(
    phrase: Annotated[str, typer.Argument(help="Such as 'pesca sportiva'.")],
    pictures: Annotated[list[Path], typer.Argument(help="Two or more picture files.")],
    language: Annotated[str, typer.Option("-l", "--language", metavar="CODE", help="The phrase's language.")] = "en",
    target: options.Target = None,
    translators: options.Translators = None,
    encoders: options.Encoders = None,
    methods: options.Methods = None,
    cache: options.Cache = None,
    precision: options.Precision = None,
    device: options.Device = None,
    trust: options.Trust = False,
) -> None:
    """Rank some pictures for one phrase."""
    from harness.runner.request import Experiment
    from harness.runner.running import rank_phrase
    from harness.runs.status import succeeded

    settings = options.given(translators=translators, encoders=encoders, methods=methods, trust=trust)
    settings |= options.given(cache=cache, precision=precision, device=device)
    outcomes = rank_phrase(Experiment(**settings), phrase, pictures, language, target)
    console = open_console()
    for outcome in outcomes:
        console.print(plain(str(outcome.cell), "bold"))
        if not outcome.rankings:
            console.print(plain(str(outcome.status), "yellow"), end="\n\n")
            continue
        console.print(
            *map(_readings, outcome.readings), *(plain(e.text, "dim") for x in outcome.evidence for e in x), sep="\n"
        )
        scores = dict(zip(outcome.items[0].candidates, outcome.scores[0], strict=True))
        table = new_table("#", "score")
        table.add_column("picture", overflow="fold")
        for place, name in enumerate(outcome.rankings[0], 1):
            table.add_row(str(place), f"{scores[name]:7.4f}", plain(name), style="bold" if place == 1 else "")
        console.print(table, *(plain(note, "dim") for note in outcome.notes), "", sep="\n")
    if not succeeded(outcome.status for outcome in outcomes):
        raise typer.Exit(1)


def translate(
    phrase: Annotated[str | None, typer.Argument(help="Without one, the phrases of --data.")] = None,
    data: options.Data = None,
    split: options.Split = None,
    languages: options.Languages = None,
    target: options.Target = None,
    translators: options.Translators = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write a folder that file:DIR reads.")] = None,
    limit: options.Limit = None,
    cache: options.Cache = None,
    precision: options.Precision = None,
    device: options.Device = None,
) -> None:
    """Show translators' readings side by side."""
    from harness.commands.translate import translate_all, write_folders
    from harness.runner.request import Experiment

    if phrase is not None and data:
        raise BadInput("give a phrase or --data, not both")
    settings = options.given(data=data, split=split, languages=languages, translators=translators, limit=limit)
    settings |= options.given(cache=cache, precision=precision, device=device)
    translations = translate_all(Experiment(**settings), phrase, target, out)
    folders = write_folders(translations, out) if out else []
    console = open_console()
    for language, phrases in translations.phrases.items():
        results = {name: by_language[language] for name, by_language in translations.results.items()}
        columns = {name: result.readings for name, result in results.items() if not result.problem}
        if columns:
            table = new_table()
            for heading in (language, *columns):
                table.add_column(plain(heading), overflow="fold")
            for source, *readings in zip(phrases, *columns.values(), strict=True):
                table.add_row(plain(source.text), *map(_readings, readings))
            console.print(table, "")
        for name, result in results.items():
            for remark in [result.problem] if result.problem else result.notes:
                console.print(plain(f"{name} ({language}): {remark}", "yellow" if result.problem else "dim"))
    for folder in folders:
        say(f"Wrote {folder}; use it as -t file:{folder}")
    if not translations.succeeded:
        raise typer.Exit(1)


def _readings(readings: Sequence["Reading"]) -> Text:
    return Text("\n").join(
        Text.assemble(
            (f"{reading.weight:.2f} " if len(readings) > 1 else "", "dim"),
            plain(reading.text),
            plain(f" {reading.sense}" if reading.sense else "", "dim"),
            ("".join(f" [{flag}]" for flag in reading.flags), "yellow"),
        )
        for reading in readings
    )
