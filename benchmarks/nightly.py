"""Time a large catalog's first run, a night with no change and one with 1% changed, and measure their memory.

    python benchmarks/nightly.py --data ../shared/data

Exits 1 if a target is missed. docs/method/benchmarks.md describes the method.
"""

import csv
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
from public_data import LABELED, Checks, parser_for, read_rows, timed, verdict, workspace
from transformers import BertConfig, BertModel, BertTokenizer

import mathtag
from mathtag.core import starter
from mathtag.model.model import Model

GIGABYTES = 2
SETTINGS = """
[[sources]]
name = "catalog"
type = "file"
path = "catalog.csv"
kind = "title"
train = false

[train]
preset = "quick"
"""


def catalog(data: Path, size: int, changed: bool) -> Iterator[list[object]]:
    """Halves of two real titles and a number, so that texts are distinct. One in a hundred has a reference label.

    The change is spread over the file: of each 100 rows one is edited, removed or has a new one before it.
    """
    titles, rng = [row for row in read_rows(data / LABELED["titles"][0]) if row["text"].strip()], random.Random(0)
    yield ["id", "text", "standards", "channel"]
    for number in range(size):
        first, second = rng.choice(titles), rng.choice(titles)
        head, tail = first["text"].split(), second["text"].split()
        text = " ".join([*head[: (len(head) + 1) // 2], *tail[len(tail) // 2 :], str(number)])
        change = number // 100 % 10 if changed and number % 100 == 50 else None
        if change == 0:
            continue
        if change == 1:
            yield [f"new-{number}", f"New: {text}", "", "channel 0"]
        edited = f"{text} (revised)" if change and change > 1 else text
        yield [f"v{number}", edited, "" if number % 100 else first["standards"], f"channel {number % 50}"]


def write_catalog(folder: Path, data: Path, size: int, changed: bool = False) -> None:
    with (folder / "catalog.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(catalog(data, size, changed))


def small_encoder(folder: Path) -> None:
    """An untrained BERT of one narrow layer."""
    words = sorted({word for example in starter.examples() for word in example.text.lower().split() if word.isalpha()})
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    BertTokenizer(vocab={word: index for index, word in enumerate(vocabulary)}).save_pretrained(folder)
    shape = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    BertModel(BertConfig(vocab_size=len(vocabulary), **shape)).save_pretrained(folder)


def with_a_model(folder: Path, small: bool) -> Path:
    """A project that has a model and no source yet, so that no run below trains."""
    if not (folder / "warehouse.duckdb").exists():
        folder.mkdir(parents=True, exist_ok=True)
        settings = SETTINGS + ('encoder = "encoder"\nstarter_examples = false\n' if small else "")
        seed = SETTINGS[: SETTINGS.index("[train]")].replace("catalog", "seed").replace("false", "true")
        (folder / "seed.csv").write_text("text,standards,split\nAdding fractions,5.NF.A.1,train\n")
        (folder / "mathtag.toml").write_text(seed + settings[settings.index("[train]") :])
        if small:
            small_encoder(folder / "encoder")
        subprocess.run([sys.executable, "-m", "mathtag", "run", "--project", folder], check=True, capture_output=True)
        (folder / "mathtag.toml").write_text(seed + settings)
    return folder


def labeling_seconds(folder: Path) -> float:
    """Time the model alone, once loaded, on the texts that the last run labeled."""
    [model_id] = mathtag.query("select model_id from warehouse_info", project=folder).model_id
    new = "select text from labeled_items semi join warehouse_info using (run_id)"
    model, texts = Model.load(folder / "models" / model_id), mathtag.query(new, project=folder).text.tolist()
    rows = pa.table({"text": texts, "kind": ["title"] * len(texts), "grade": pa.nulls(len(texts), pa.string())})
    started = time.monotonic()
    model.rank(rows, 10)
    return time.monotonic() - started


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--items", type=int, default=1_000_000)
    parser.add_argument("--small-model", action="store_true", help="label with a tiny encoder, which is much faster")
    options = parser.parse_args()
    with workspace(options.keep) as work:
        start, firsts = with_a_model(work / "start", options.small_model), []
        for size in (options.items // 10, options.items):
            folder = work / f"catalog-{size}"
            shutil.rmtree(folder, ignore_errors=True)
            write_catalog(shutil.copytree(start, folder), options.data, size)
            firsts.append(timed("run", "--project", folder))
            print(f"first run, {size:,} items: {firsts[-1][0] * 60:.0f} s, {firsts[-1][1]:.2f} GB", flush=True)
        write_catalog(folder, options.data, size)  # a fresh export of the same rows
        same = timed("run", "--project", folder)
        write_catalog(folder, options.data, size, changed=True)
        changed, labeling = timed("run", "--project", folder), labeling_seconds(folder)
        [texts] = mathtag.query("select last(texts_labeled order by started_at) as n from runs", project=folder).n
    slower, larger = (whole / tenth for tenth, whole in zip(*firsts, strict=True))
    peak = max(firsts[1][1], same[1], changed[1])
    checks: Checks = {
        f"no change: {same[0] * 60:.1f} s ({same[1]:.2f} GB), under 20": same[0] * 60 < 20,
        f"1% changed: {changed[0] * 60:.1f} s ({changed[1]:.2f} GB), under 60 + {labeling:.1f} for {texts:,} texts": (
            changed[0] * 60 < 60 + labeling
        ),
        f"peak memory: {peak:.2f} GB, under {GIGABYTES}": peak < GIGABYTES,
        f"ten times the items: {slower:.1f} times the time, at most 12": slower <= 12,
        f"ten times the items: {larger:.2f} times the memory, at most 1.5": larger <= 1.5,
    }
    return verdict(checks)


if __name__ == "__main__":
    sys.exit(main())
