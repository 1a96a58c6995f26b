"""Time stock BERT, a TF-IDF SVM and both profiles from file to file, and compare their labels.

    python benchmarks/throughput.py --data ../shared/data

Exits 1 if a target is missed. docs/method/benchmarks.md describes the method.
"""

import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from peers import new_svm
from public_data import LABELED, REAL_PROJECT, Checks, parser_for, read_rows, timed, verdict, workspace, write_project
from real_project import SVM
from splices import spliced, write_csv

import mathtag
from mathtag.core.project import Project
from mathtag.model.encoders.torch_encoder import Encoder
from mathtag.model.model import Model
from mathtag.tasks.training.choice import model_to_label_with

# Rows for each contender, and how many times the peer's rate each profile must reach.
ROWS = {
    "titles": {"peer": 960, "accurate": 100_000, "svm": 1_000_000, "fast": 1_000_000},
    "problems": {"peer": 64, "accurate": 4_000, "svm": 20_000, "fast": 20_000},
}
TIMES_THE_PEER = {"titles": {"accurate": 10, "fast": 150}, "problems": {"accurate": 10, "fast": 100}}
ARCHIVE_ROWS, CATALOG_ROWS = 10_000_000, 200_000
CATALOG = '[[sources]]\nname = "catalog"\npath = "catalog.csv"\nkind = "title"\ntrain = false\nprofile = "fast"\n'


@dataclass
class Bench:
    data: Path
    work: Path
    scale: float
    split: str

    @property
    def project(self) -> Path:
        return self.work / "real"

    def rows(self, count: int) -> int:
        return max(32, round(count * self.scale))

    def file(self, name: str, count: int) -> Path:
        path = self.work / f"{name}-{count}.csv"
        return path if path.exists() else write_csv(spliced(self.data, name, count), path)

    def label(self, source: Path, name: str, profile: str) -> tuple[float, float]:
        """Seconds and GB."""
        options = ["--kind", LABELED[name][1], "--profile", profile, "--out", self.work / "out.csv"]
        minutes, gigabytes = timed("label", source, *options, "--project", self.project)
        return 60 * minutes, gigabytes

    def peer(self, peer: str, source: Path, *options: object) -> tuple[float, float]:
        """Seconds in all, and without the start."""
        script, started = Path(__file__).with_name("peers.py"), time.monotonic()
        command = map(str, [sys.executable, script, peer, source, self.work / "out.csv", *options])
        done = subprocess.run(list(command), check=True, stdout=subprocess.PIPE)
        return time.monotonic() - started, float(done.stdout)

    def svm(self, name: str) -> Path:
        """Trained on the set's training rows and the official wording."""
        path = self.work / f"svm-{name}.joblib"
        if not path.exists():
            rows = [row for row in read_rows(self.data / LABELED[name][0]) if row["split"] == "train"]
            pairs = [(row["text"], code) for row in rows for code in row["standards"].split(";")]
            pairs += mathtag.query("select description, code from standards", project=self.project).values.tolist()
            joblib.dump(new_svm().fit(*zip(*pairs, strict=True)), path)
        return path

    def copy(self, name: str) -> Path:
        shutil.rmtree(self.work / name, ignore_errors=True)
        return Path(shutil.copytree(self.project, self.work / name))


def speed(bench: Bench) -> Checks:
    checks = {}
    for name, sizes in ROWS.items():
        rows = {contender: bench.rows(count) for contender, count in sizes.items()}
        files = {contender: bench.file(name, count) for contender, count in rows.items()}
        real = np.mean([len(row["text"]) for row in read_rows(bench.data / LABELED[name][0])])
        print(f"{name}: {pd.read_csv(files['fast']).text.str.len().mean():.0f} characters, real ones {real:.0f}")
        peer = rows["peer"] / bench.peer("bert", files["peer"])[1]
        print(f"{name}, the peer: {peer:.1f} a second on {rows['peer']:,}, without its start", flush=True)
        if name == "problems":
            print(f"{name}, the peer cut at 128 tokens: {rows['peer'] / bench.peer('bert', files['peer'], 128)[1]:.1f}")
        svm = bench.peer("svm", files["svm"], bench.svm(name))[0]
        print(f"{name}, the SVM: {rows['svm']:,} in {svm:.1f} s, {rows['svm'] / svm:,.0f} a second", flush=True)
        for profile, wanted in TIMES_THE_PEER[name].items():
            seconds, gigabytes = bench.label(files[profile], name, profile)
            rate = rows[profile] / seconds
            line = f"{name}, {profile}: {rows[profile]:,} in {seconds:.1f} s ({gigabytes:.2f} GB), {rate:,.0f} a second"
            checks[f"{line}, {rate / peer:,.1f} times the peer, at least {wanted}"] = rate >= wanted * peer
        if name == "titles":
            checks[f"{name}, fast: {seconds:.1f} s, no slower than the SVM's {svm:.1f}"] = seconds <= svm
    return checks


def _scores(bench: Bench, name: str) -> tuple[np.ndarray, pd.DataFrame]:
    """Acc@1 and Acc@3 of the last output, and its rows with `right`. A rejected row is a miss."""
    given = pd.DataFrame(read_rows(bench.data / LABELED[name][0]))
    found = pd.read_csv(bench.work / "out.csv")[given.split == bench.split]
    wanted = given.standards[found.index].str.split(";")
    hits = np.array([list(map(list.__contains__, wanted, found[f"code_{rank}"])) for rank in (1, 2, 3)])
    return (100 * np.array([hits[0].mean(), hits.any(0).mean()])).round(1), found.assign(right=hits[0])


def accuracy(bench: Bench) -> Checks:
    checks, outcomes = {}, {"accurate": [], "fast": []}
    for name, (file, _) in LABELED.items():
        bench.peer("svm", bench.data / file, bench.svm(name))
        svm, scores = _scores(bench, name)[0], {}
        print(f"{name}: this SVM scores {svm[0]} / {svm[1]}")
        svm = np.maximum(svm, SVM[name]) if bench.split == "test" else svm
        for profile, found in outcomes.items():
            bench.label(bench.data / file, name, profile)
            scores[profile], rows = _scores(bench, name)
            found.append(rows)
        for k, allowed, full, fast, bar in zip((1, 3), (2, 3), *scores.values(), svm, strict=True):
            checks[f"{name}, Acc@{k}: fast {fast}, within {allowed} of accurate's {full}"] = (
                round(full - fast, 1) <= allowed
            )
            checks[f"{name}, Acc@{k}: fast {fast}, above the SVM's {bar}"] = fast > bar
    for profile, found in outcomes.items():
        rows = pd.concat(found).dropna(subset="code_1")
        bins = (rows.right - rows.probability_1).groupby((rows.probability_1 * 10).astype(int))
        accepted = rows.right[~rows.needs_review]
        error, share = bins.sum().abs().sum() / len(rows), len(accepted) / len(rows)
        print(f"{profile}: calibration error {error:.3f}, {share:.1%} accepted, {accepted.mean():.1%} of those right")
    return checks


def agreement(bench: Bench) -> Checks:
    folder = model_to_label_with(Project.open(bench.project), "accurate")
    by_onnx, by_torch = Model.load(folder, "cpu"), Model.load(folder, "cpu")
    classifier = by_torch.classifiers["title"]  # it labels every kind
    classifier.encoder = Encoder.load(str(folder / "all"), classifier.encoder.reading, "cpu")
    checks = {}
    for name, count in (("titles", 4000), ("problems", 400)):
        raw = spliced(bench.data, name, bench.rows(count))["text"].to_pylist()
        texts = [text for text in raw if any(map(str.isalnum, text))]
        onnx, torch = (model.predict(texts, LABELED[name][1], top_k=1) for model in (by_onnx, by_torch))
        same = np.mean([ours.codes == theirs.codes for ours, theirs in zip(onnx, torch, strict=True)])
        checks[f"{name}: torch's first label on {same:.2%} of {len(texts):,}, at least 99.5%"] = same >= 0.995
    return checks


def suggest(bench: Bench) -> Checks:
    command = [sys.executable, "-m", "mathtag", "suggest", "Solve 2x + 3 = 11", "--project", str(bench.project)]
    seconds = []
    for _ in range(7):
        started = time.monotonic()
        subprocess.run(command, check=True, capture_output=True)
        seconds.append(time.monotonic() - started)
    return {f"suggest: a median of {np.median(seconds):.2f} s, under 2": bool(np.median(seconds) < 2)}


def _backfill(project: Path, source: Path) -> tuple[float, float]:
    options = ["--source", "archive", "--kind", "title", "--profile", "fast", "--project", project]
    minutes, gigabytes = timed("backfill", source, *options)
    return 60 * minutes, gigabytes


def backfill(bench: Bench) -> Checks:
    rows = bench.rows(ROWS["titles"]["fast"])
    source = bench.file("titles", rows)
    alone, (seconds, gigabytes) = bench.label(source, "titles", "fast")[0], _backfill(bench.copy("backfill"), source)
    line = f"a backfill of {rows:,}: {seconds:.0f} s ({gigabytes:.2f} GB), at most 90 over label's {alone:.0f}"
    return {line: seconds <= alone + 90}


def archive(bench: Bench) -> Checks:
    project, catalog = bench.copy("archive"), spliced(bench.data, "titles", bench.rows(CATALOG_ROWS), seed=1)
    with (project / "mathtag.toml").open("a", encoding="utf-8") as settings:
        settings.write(CATALOG)

    def night(edit: str) -> float:
        """One text in a hundred differs from the night before."""
        edits = pa.array(np.where(np.arange(len(catalog)) % 100, "", edit), pa.large_string())
        texts = pc.binary_join_element_wise(catalog["text"], edits, pa.scalar("", pa.large_string()))
        write_csv(catalog.set_column(1, "text", texts), project / "catalog.csv")
        return 60 * timed("run", "--project", project)[0]

    night("")
    without, rows = night(" again"), bench.rows(ARCHIVE_ROWS)
    seconds, gigabytes = _backfill(project, bench.file("titles", rows))
    print(f"the warehouse has {(project / 'warehouse.duckdb').stat().st_size / 1e9:.2f} GB", flush=True)
    beside = night(" once more")
    return {
        f"a backfill of {rows:,}: {gigabytes:.2f} GB ({seconds / 60:.1f} minutes), under 2": gigabytes < 2,
        f"a night beside it: {beside:.0f} s, at most 60 over {without:.0f} without it": beside <= without + 60,
    }


PARTS: dict[str, Callable[[Bench], Checks]] = {
    part.__name__: part for part in (suggest, agreement, accuracy, speed, backfill, archive)
}


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--only", nargs="+", choices=list(PARTS), default=list(PARTS))
    parser.add_argument("--scale", type=float, default=1, help="a share of the rows, for a trial")
    parser.add_argument("--split", choices=["test", "validation"], default="test", help="use validation while tuning")
    options = parser.parse_args()
    with workspace(options.keep) as work:
        bench = Bench(options.data, work, options.scale, options.split)
        if not bench.project.exists():
            write_project(bench.project, options.data, REAL_PROJECT)
            timed("run", "--project", bench.project)
        for profile in ("accurate", "fast"):  # whatever is made on first use is made here
            minutes, gigabytes = timed("suggest", "Add", "--profile", profile, "--project", bench.project)
            print(f"the first suggest, {profile}: {60 * minutes:.0f} s, {gigabytes:.2f} GB", flush=True)
        return max(verdict(PARTS[part](bench)) for part in options.only)


if __name__ == "__main__":
    sys.exit(main())
