"""Train and label on a GPU, and compare its labels with the processor's. It times the models alone, without files.

    python benchmarks/gpu.py --data ../shared/data

Exits 1 if a target is missed. docs/method/benchmarks.md describes the method.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from public_data import LABELED, Checks, parser_for, read_rows, verdict, workspace
from splices import spliced

from mathtag.core.settings import TrainSettings
from mathtag.core.starter import common_core
from mathtag.formats.markup.text import clean_text
from mathtag.model.encoders.devices import choose_device
from mathtag.model.examples import Example, OwnRows
from mathtag.model.model import Model
from mathtag.model.presets import recipe_for
from mathtag.model.training.distill import distill_model
from mathtag.model.training.train import train_model

TIMED_ROWS = {"titles": 200_000, "problems": 5_000}


def examples(data: Path, *splits: str) -> list[Example]:
    rows = [(row, kind) for file, kind in LABELED.values() for row in read_rows(data / file) if row["split"] in splits]
    found = [Example(clean_text(row["text"]), kind, tuple(row["standards"].split(";"))) for row, kind in rows]
    return [example for example in found if example.text]


def table(texts: list[str], kinds: list[str]) -> pa.Table:
    return pa.table({"text": texts, "kind": kinds, "grade": pa.nulls(len(texts), pa.string())})


def main() -> int:
    options, device = parser_for(__doc__).parse_args(), choose_device()
    if device == "cpu":
        sys.exit("PyTorch sees no GPU.")
    train, held_out = examples(options.data, "train"), examples(options.data, "validation", "test")
    own = OwnRows(train, examples(options.data, "validation"), texts=train)
    rows = table([row.text for row in held_out], [row.kind for row in held_out])
    with workspace(options.keep) as work:
        started = time.monotonic()
        train_model(work / "full", recipe_for(TrainSettings()), common_core(), own, device)
        print(f"the standard preset: {time.monotonic() - started:.0f} s", flush=True)
        full, started = Model.load(work / "full", device), time.monotonic()
        cascade = Model.load(distill_model(full, "fast-cascade", own), device)
        print(f"distilling: {time.monotonic() - started:.0f} s", flush=True)
        rankings = {"GPU": full.rank(rows, 1), "processor": Model.load(work / "full", "cpu").rank(rows, 1)}
        for name, ranking in rankings.items():
            codes = full.codes.take(ranking.columns[:, 0]).to_pylist()
            right = np.mean([code in row.codes for code, row in zip(codes, held_out, strict=True)])
            print(f"{name}: Acc@1 {right:.1%} on {len(rows):,} validation and test rows")
        for name, count in TIMED_ROWS.items():
            texts = [clean_text(text) or "Add" for text in spliced(options.data, name, count)["text"].to_pylist()]
            for profile, model in {"accurate": full, "cascade": cascade}.items():
                model.rank(rows, 3)
                started = time.monotonic()
                model.rank(table(texts, [LABELED[name][1]] * count), 3)
                print(f"{name}, {profile}: {count / (time.monotonic() - started):,.0f} a second", flush=True)
        alone = [full.rank(rows.slice(row, 1), 1) for row in range(len(rows))]
    together = rankings["GPU"]
    same = np.mean(together.columns == rankings["processor"].columns)
    moved = int((np.concatenate([one.columns for one in alone]) != together.columns).sum())
    apart = np.abs(np.concatenate([one.probabilities for one in alone]) - together.probabilities).max()
    checks: Checks = {
        f"the processor gives the GPU's first label to {same:.1%}, at least 95%": bool(same >= 0.95),
        f"labeled alone, {moved} first labels move, and probabilities by up to {apart:.4f}": moved == 0,
    }
    return verdict(checks)


if __name__ == "__main__":
    sys.exit(main())
