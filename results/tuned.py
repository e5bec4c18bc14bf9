"""Writes the marks of the phrases that the settings were chosen on: python results/tuned.py REFERENCE_DATA"""

import sys
import tempfile
from pathlib import Path

from harness.benchmarks import homonyms, loading
from harness.common.text import normalise, phrase_mark
from harness.models import tuning


def marks(reference_data: Path) -> set[str]:
    found = {phrase_mark(normalise(row["phrase"], row["language"])) for row in homonyms.rows() if row["split"] == "dev"}
    with tempfile.TemporaryDirectory() as cache:
        english = loading.load(reference_data / "gold-pool", None, loading.select("en", half="a"), Path(cache))
    found |= {tuning.english_mark(phrase.text) for phrase in english.sets["en"].phrases}
    return found


if __name__ == "__main__":
    tuning.FILE.write_text("".join(f"{mark}\n" for mark in sorted(marks(Path(sys.argv[1])))), encoding="ascii")
