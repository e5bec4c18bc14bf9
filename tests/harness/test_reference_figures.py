"""Figures that were computed independently, on other people's data."""

import os

import pytest

import harness

PREDICTIONS = {
    "organisers-baseline": [60.48, 73.88, 22.62, 42.61, 28.50, 46.70, 37.20, 54.39],
    "siglip2-base-256": [70.19, 81.45, 57.70, 70.82, 30.00, 48.62, 52.63, 66.96],
    "siglip-base-multilingual": [70.84, 81.83, 66.23, 77.56, 47.50, 61.58, 61.52, 73.66],
}
slow = pytest.mark.skipif(not os.environ.get("VWSD_SLOW"), reason="minutes of SigLIP 2; set VWSD_SLOW=1")


@pytest.mark.parametrize("name", PREDICTIONS)
def test_published_predictions_get_their_published_scores(reference_data, name):
    frame = harness.score(reference_data / "semeval" / "predictions" / name, reference_data / "semeval" / "test")
    assert list(frame.n) == [463, 305, 200, 968]
    assert list(frame[["hit1", "mrr"]].values.flat) == pytest.approx(PREDICTIONS[name], abs=0.0051)


@pytest.mark.parametrize(
    ("data", "language", "native", "translated"),
    [
        pytest.param("gold-pool", "fa", [68.75, 79.69], [75.00, 84.90], marks=slow),
        pytest.param("gold-pool", "it", [71.15, 82.41], [78.85, 87.24], marks=slow),
        pytest.param("gold-pool", "en", [72.67, 84.12], [72.67, 84.12], marks=slow),
        pytest.param("babel-photos", "it", [79.22, 85.45], [92.53, 95.58], marks=slow),
        # The phrases as written give 58.77 / 70.49. Normalising rights four items: two lose a direction mark
        # and two an Arabic yeh.
        pytest.param("babel-photos", "fa", [60.06, 71.42], [92.53, 95.58], marks=slow),
    ],
)
def test_siglip2_gets_the_scores_of_plain_transformers(reference_data, from_hub, data, language, native, translated):
    from_hub("google/siglip2-base-patch16-224")
    translator = "reference" if data == "babel-photos" else f"file:{reference_data}/semeval/translations/google"
    frame = harness.grid(reference_data / data, ["native", translator], "siglip2-base", languages=language)
    one_item = 0.01 if frame.n[0] < 100 else 100 / frame.n[0] + 0.01
    assert list(frame[["hit1", "mrr"]].values[::2].flat) == pytest.approx(native + translated, abs=one_item)


def test_published_rows_stand_only_beside_the_official_set(reference_data, vwsd):
    official = reference_data / "semeval"
    arguments = ["score", official / "predictions" / "organisers-baseline", "--data", official / "test"]
    assert "TAM of SCNU" in vwsd(*arguments, "--out", "run").stdout
    assert (
        "-,CTIM (ECNU_MIV),-,62.2,75.53,54.1,68.96,53.0,65.8,56.43,70.1,published"
        in vwsd("report", "run", "--format", "csv-wide").stdout
    )
    assert "TAM of SCNU" not in vwsd("report", "--format", "markdown", _first_items(vwsd, official)).stdout


def _first_items(vwsd, official):
    from pathlib import Path

    from tests.support.colours import read_lines, write_lines

    lines = read_lines(official / "predictions" / "organisers-baseline" / "prediction.en.txt")
    write_lines(Path("short/prediction.en.txt"), lines[:10])
    assert vwsd("score", "short", "--data", official / "test", "--limit", 10, "--out", "limited").returncode == 0
    return "limited"


def test_the_oddities_of_the_official_files_are_read(reference_data, cache):
    from harness.benchmarks import loading

    def read(folder):
        return loading.load(reference_data / folder, None, loading.select(None), cache).sets

    test = read("semeval/test")
    assert test["en"].items[40].phrase.target == "nan"
    assert test["fa"].items[0].phrase.target in test["fa"].items[0].phrase.text
    assert len(read("semeval/train")["en"].items) == 12869
    assert read("trial")["en"].pictures.name == "all_images"
