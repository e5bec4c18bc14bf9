"""One function for each row of docs/performance.md."""

import json
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

from perf import towers as runtimes
from perf.limit import share_of_limit
from perf.measure import Timed, grid, peer, same_work, timed
from tests.support import chat_server


@dataclass(frozen=True)
class Setup:
    photos: Path
    large: Path | None
    phrases: Path | None
    scratch: Path
    device: str = "cpu"
    tower: str = "tiny"
    precisions: Sequence[str] = ("fp32", "int8")


def _fixture(*arguments: object) -> str:
    return timed("perf.fixtures", *arguments).output


def _cells(setup: Setup, *encoders: str) -> list[object]:
    chosen = (f"-e{name}" for name in encoders or ["siglip2-base"])
    return ["--data", setup.photos, "-t", "native", "-t", "reference", *chosen]


def towers(setup: Setup) -> None:
    """Each tower alone, in inputs a second, beside ONNX Runtime and OpenVINO."""
    timed("perf.towers", "export", setup.scratch, setup.photos)
    reasons = {name: runtimes.absent("onnxscript") or runtimes.absent(name) for name in ("onnxruntime", "openvino")}
    for reason in set(filter(None, reasons.values())):
        print(f"  without a peer: {reason}")
    for precision, side in product(setup.precisions, runtimes.COUNTS):
        peers = [name for name, reason in reasons.items() if not reason and runtimes.has_precision(name, precision)]
        outputs = {
            x: timed("perf.towers", "rate", setup.scratch, x, side, precision).output for x in ["harness", *peers]
        }
        # A quantiser prints its progress first.
        found = {name: json.loads(output.splitlines()[-1]) for name, output in outputs.items()}
        rates = (f"{name} {own['rate']:.1f} (worst cosine {own['cosine']:.4f})" for name, own in found.items())
        print(f"  {side}, {precision}: {'; '.join(rates)}", flush=True)
        if precision == "fp32" and any(result["apart"] > 1e-4 for result in found.values()):
            raise SystemExit("the cosines disagree with transformers'")
        if peers:
            print(f"  => {found['harness']['rate'] / max(found[name]['rate'] for name in peers):.2f}x the fastest peer")


def start(setup: Setup) -> None:
    """From the start of the process to the first vector, with the model on disk. Medians of five."""
    picture = min(setup.photos.glob("*images/*"))
    caches = (setup.scratch / str(number) for number in range(5))
    ours = _median(lambda: timed("perf.fixtures", "first_vector", next(caches), picture))
    theirs = _median(lambda: peer("first_vector", str(picture), setup.scratch))
    print(f"  harness {ours:.2f} s, transformers {theirs:.2f} s\n  => {ours / theirs:.2f} of the time")


def readme(setup: Setup) -> None:
    """The README's first command, repeated, beside the same without the dictionary. Medians of five."""
    cache = setup.scratch / "cache"
    translators = ["-tnative", "-twordnet", "-tnative+wordnet", "-treference"]
    grid(cache, *translators)
    full, bare = (_median(partial(_seconds_of_grid, cache, *chosen)) for chosen in (translators, translators[::3]))
    print(f"  {full:.2f} s; without the dictionary {bare:.2f} s\n  => {full / bare:.2f}x")


def _seconds_of_grid(cache: Path, *arguments: object) -> Timed:
    return grid(cache, *arguments).timed


def best(setup: Setup) -> None:
    """native+wordnet with best beside native with plain, cold, on up to 48 items a language, 8 new pictures each."""
    _fixture("new_pictures", setup.scratch / "data", setup.phrases or setup.photos, 48)
    cells = ["--data", setup.scratch / "data", "-e", "siglip2-base"]
    plain = grid(setup.scratch / "plain", *cells, "-t", "native")
    full = grid(setup.scratch / "best", *cells, "-t", "native+wordnet", "-m", "best")
    print(f"  plain: {plain.timed}, {plain.record['computed']}\n  best: {full.timed}, {full.record['computed']}")
    print(f"  => {full.timed.seconds / plain.timed.seconds:.2f}x the time")


def captions(setup: Setup) -> None:
    """A million captions, indexed and searched."""
    _fixture("captions", setup.scratch / "collection", 10**6)
    _fixture("tiny_encoders", setup.scratch / "encoder")
    cells = [
        "-t",
        "native+wordnet",
        "-e",
        f"hf:{setup.scratch / 'encoder'}",
        "-m",
        f"retrieve:{setup.scratch / 'collection'}",
    ]
    run = grid(setup.scratch / "cache", *cells)
    print(f"  => {run.timed}; computed {run.record['computed']}; stages {run.record['timings']}")


def small(setup: Setup) -> None:
    """A cold grid on 40 items a language; and on 3, beside the per-item loop."""
    for name, limit in (("careful", 40), ("loop", 3)):
        ours = grid(setup.scratch / name, *_cells(setup), "--limit", limit)
        print(f"  {limit} items: {ours.timed}; {share_of_limit(ours)}")
        print(f"  => {same_work(name, ours, setup.scratch).seconds / ours.timed.seconds:.2f}x {name}")


def whole(setup: Setup) -> None:
    """All items: cold in each precision, and with one more translator whose every text is new."""
    cold = grid(setup.scratch / "cache", *_cells(setup))
    print(f"  cold: {cold.timed}; {share_of_limit(cold)}")
    script = same_work("careful", cold, setup.scratch).seconds
    print(f"  => {script / cold.timed.seconds:.2f}x careful", flush=True)
    for precision in (name for name in setup.precisions if name != "fp32"):
        run = grid(setup.scratch / precision, *_cells(setup), "--precision", precision)
        changed = statistics.mean(
            a["ranking"][0] != b["ranking"][0] for a, b in zip(cold.items, run.items, strict=True)
        )
        ratios = f"{cold.timed.seconds / run.timed.seconds:.2f}x fp32, {script / run.timed.seconds:.2f}x careful"
        print(f"  {precision}: {run.timed}\n  => {ratios}; {changed:.1%} of the first choices differ", flush=True)

    (setup.scratch / "more").mkdir()
    for item in (item for item in cold.items if item["translator"] == "native" and item["reference"]):
        with (setup.scratch / "more" / f"{item['language']}.tsv").open("a", encoding="utf-8") as file:
            file.write(f"{item['phrase']}\t{item['reference']} ({item['phrase']})\n")
    more = grid(setup.scratch / "cache", *_cells(setup), "-t", f"file:{setup.scratch / 'more'}")
    print(f"  => one more translator: {more.timed}; computed {more.record['computed']}")


def large(setup: Setup) -> None:
    """A cold grid on pictures of up to 21 megapixels."""
    if setup.large is None:
        print("  skipped: give --large")
        return
    ours = grid(setup.scratch / "cache", "--data", setup.large, "-t", "native", "-e", "siglip2-base")
    print(f"  harness: {ours.timed}; stages {ours.record['timings']}")
    # The script's plain `convert` sees transparent and rotated pictures differently, so only its time counts.
    folder = ours.record["languages"]["en"]["pictures_folder"]
    work = [{"texts": [i["phrase"]], "pictures": [f"{folder}/{name}" for name in i["candidates"]]} for i in ours.items]
    theirs = peer("careful", work, setup.scratch)
    same = sum(
        item["candidates"][scores.index(max(scores))] == item["ranking"][0]
        for item, scores in zip(ours.items, json.loads(theirs.output), strict=True)
    )
    print(f"  careful: {theirs}; the same first choice on {same} of {len(work)} items")
    print(f"  => {theirs.seconds / ours.timed.seconds:.2f}x careful")


def translation(setup: Setup) -> None:
    """flan-t5-base on 96 Italian phrases with 5 beams, without loading."""
    lines = next(setup.photos.glob("it.*data*")).read_text(encoding="utf-8").splitlines()
    phrases = [line.split("\t")[1] for line in lines[:96]]
    ours = json.loads(_fixture("ctranslate2_seconds", setup.scratch, *phrases))
    theirs = json.loads(peer("generate", phrases, setup.scratch).output)
    same = sum(ours["outputs"][phrase] == theirs["outputs"][phrase].strip() for phrase in phrases)
    print(f"  CTranslate2 {ours['seconds']:.1f} s, generate {theirs['seconds']:.1f} s; the same output on {same} of 96")
    print(f"  => {theirs['seconds'] / ours['seconds']:.2f}x generate")


def _median(action: Callable[[], Timed]) -> float:
    return statistics.median(action().seconds for _ in range(5))


def repeat(setup: Setup) -> None:
    """The official set's size (968 items, 8,100 pictures) with everything stored. Medians of five."""
    data, cache = setup.scratch / "data", setup.scratch / "cache"
    encoders = [setup.scratch / f"encoder{number}" for number in range(4)]
    _fixture("benchmark", data, "en=463,it=305,fa=200", 8100)
    _fixture("tiny_encoders", *encoders)
    translators = ["native", *(f"{pool}file:{data / name}" for pool in ("", "native+") for name in "ab")]
    cells = ["--data", data, *(f"-t{name}" for name in translators), *(f"-ehf:{folder}" for folder in encoders)]
    run = grid(cache, *cells)
    print(f"  => a repeated grid of 20 rows: {_median(partial(_seconds_of_grid, cache, *cells)):.2f} s")
    print(f"  => the first HTML report: {timed('harness', 'report', run.folder, '--format', 'html', '--cache', cache)}")
    for kind in ("terminal", "latex", "html"):
        seconds = _median(partial(timed, "harness", "report", run.folder, "--format", kind, "--cache", cache))
        print(f"  => report --format {kind}: {seconds:.2f} s")
    for command in ("--help", "list"):
        print(f"  => {command}: {_median(partial(timed, 'harness', command)):.2f} s")

    hundred = grid(cache, *cells, "-m", "plain,pool=lse,temperature=0.01|0.02|0.04|0.08|0.16")
    print(f"  => 100 rows: {hundred.timed}; their terminal report: {timed('harness', 'report', hundred.folder)}")
    one_cell = ["--data", data, "-t", translators[-1], "-e", f"hf:{encoders[0]}", "-m"]
    grid(cache, *one_cell, "prior")
    one, fifty = (
        _median(partial(_seconds_of_grid, cache, *one_cell, "prior,picture_share=" + "|".join(shares)))
        for shares in (["0.5"], [str(number / 50) for number in range(50)])
    )
    print(f"  => a sweep of 50 settings: {fifty:.2f} s, {fifty / one:.1f}x one setting")
    tests = [float(_fixture("paired_tests", *size)) for size in ((100, 600), (1000, 600), (100, 6000))]
    print(
        f"  => paired tests of 100 rows: {tests[0]:.3f} s; "
        f"10x the rows: {tests[1] / tests[0]:.1f}x; 10x the items: {tests[2] / tests[0]:.1f}x"
    )


def scale(setup: Setup) -> None:
    """Ten times the items and pictures, with a tiny encoder."""
    _fixture("tiny_encoders", setup.scratch / "encoder")
    runs = []
    for size in (1287, 12869):
        data = setup.scratch / str(size)
        _fixture("benchmark", data, f"en={size}", size)
        runs.append(grid(data / "cache", "--data", data, "-t", "native", "-e", f"hf:{setup.scratch / 'encoder'}").timed)
        print(f"  {size:,} items: {runs[-1]}")
    print(f"  => {runs[1].seconds / runs[0].seconds:.1f}x the time, {runs[1].gigabytes - runs[0].gigabytes:+.2f} GB")


def pool(setup: Setup) -> None:
    """Phrases against a pool of 5,000 pictures, with every vector stored. Medians of three."""
    _fixture("tiny_encoders", setup.scratch / "encoder")
    runs = {}
    for phrases, pictures in ((2, 2), (10_000, 5000), (100_000, 5000)):
        _fixture("pool", data := setup.scratch / str(phrases), phrases, pictures)
        cells = ["--data", data, "-t", "native", "-e", f"hf:{setup.scratch / 'encoder'}"]
        grid(setup.scratch / "cache", *cells)
        each = [grid(setup.scratch / "cache", *cells).timed for _ in range(3)]
        runs[phrases] = sorted(each, key=lambda run: run.seconds)[1]
        print(f"  {phrases:,} phrases: {runs[phrases]}", flush=True)
    numpy = statistics.median(float(peer("top_k", [10_000, 5000], setup.scratch).output) for _ in range(3))
    print(f"  NumPy's product and top-k: {numpy:.2f} s")
    print(f"  => {(runs[10_000].seconds - runs[2].seconds) / numpy:.1f}x NumPy's time, without start-up")
    print(f"  => ten times the phrases: {runs[100_000].seconds / runs[10_000].seconds:.1f}x the time")
    _fixture("pool", setup.scratch / "folder", 1, 10_000)
    print(timed("perf.loaded", "pool", setup.scratch, setup.scratch / "folder" / "images").output, end="")


def files(setup: Setup) -> None:
    """`score` on JSON Lines keyed by picture, and `data build` with a tiny model, each at two sizes."""
    for items in (400, 4000):
        _fixture("benchmark", data := setup.scratch / f"scored-{items}", f"en={items}", 9 * items)
        _fixture("scores_by_name", data)
        scored = timed("harness", "score", data / "scores.jsonl", "--data", data, "--out", data / "run")
        print(f"  => score, {items:,} items: {scored}")
    for rows in (500, 5000):
        _fixture("sheet", home := setup.scratch / f"sheet-{rows}", rows)
        flags = ["-l", "en", "--out", home / "built", "--model", home / "model", "--cache", setup.scratch / "cache"]
        print(f"  => data build, {rows:,} rows: {timed('harness', 'data', 'build', home / 'sheet.csv', *flags)}")


def memory(setup: Setup) -> None:
    """Peak memory of three encoders in one grid, beside each alone."""
    names = ["siglip2-base", "siglip-base", "open_clip:timm/ViT-B-16-SigLIP2"]
    peaks = []
    for number, chosen in enumerate([*([name] for name in names), names]):
        run = grid(setup.scratch / str(number), *_cells(setup, *chosen), "--limit", 8)
        peaks.append(run.timed.gigabytes)
        print(f"  {', '.join(chosen)}: {run.timed}")
    print(f"  => {peaks[-1] - max(peaks[:-1]):+.2f} GB beyond the largest")


def requests(setup: Setup) -> None:
    """`judge` with concurrency=32, at a server on loopback that takes a second for each call with one picture."""

    def answer(body: object) -> object:
        time.sleep(1)
        return 200, {"choices": [{"message": {"content": "50"}}]}

    with chat_server.running() as server:
        server.answer = answer
        method = f"judge:any,url={server.url},show=each,concurrency=32"
        run = grid(setup.scratch / "cache", "--data", setup.photos, "-l", "en", "--limit", 64, "-tnative", "-m", method)
    calls, seconds = run.record["computed"]["calls"], run.record["timings"]["calls"]
    print(f"  {calls} calls in {seconds:.1f} s\n  => {calls / seconds / 32:.2f} of the possible rate")


def loaded(setup: Setup) -> None:
    """A Disambiguator on new phrases and pictures that it has seen, beside transformers' bare text tower."""
    print(timed("perf.loaded", "latency", setup.scratch, setup.photos).output, end="")
    _fixture("tiny_encoders", setup.scratch / "encoder")
    print(timed("perf.loaded", "memory", setup.scratch, setup.photos).output, end="")


def feeding(setup: Setup) -> None:
    """Pictures a second on --device with a random --tower, beside a DataLoader, the tower alone and the decoders."""
    print(timed("perf.feeding", setup.scratch, setup.photos, setup.device, setup.tower).output, end="")


def around(setup: Setup) -> None:
    """The rate of a cold grid's further 280 photos, beside the bare picture tower. The best of two each."""
    timed("perf.towers", "export", setup.scratch, setup.photos)
    for count in (20, 300):
        _fixture("one_phrase", setup.scratch / f"data-{count}", setup.photos, count)
    for precision in setup.precisions:
        seconds: dict[int, list[float]] = {20: [], 300: []}
        rates = []
        for attempt in range(2):
            for count, own in seconds.items():
                cells = [
                    "--data",
                    setup.scratch / f"data-{count}",
                    "-tnative",
                    "-esiglip2-base",
                    "--precision",
                    precision,
                ]
                own.append(grid(setup.scratch / f"{precision}-{count}-{attempt}", *cells).timed.seconds)
            alone = timed("perf.towers", "rate", setup.scratch, "harness", "pictures", precision)
            rates.append(json.loads(alone.output)["rate"])
        rate = 280 / (min(seconds[300]) - min(seconds[20]))
        print(f"  => {precision}: {rate:.1f} a second, {rate / max(rates):.2f} of the tower's rate", flush=True)


_COLD = (towers, start, small, whole, around, best, large, feeding, translation, memory)
SCENARIOS = {
    scenario.__name__: scenario for scenario in (*_COLD, readme, repeat, scale, pool, files, captions, requests, loaded)
}
