"""Time stock BERT, a TF-IDF SVM and the profiles from file to file, and compare their labels.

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
from distributed import LocalCluster
from peers import new_svm
from public_data import (
    ENGLISH_SETS,
    LABELED,
    REAL_PROJECT,
    Checks,
    parser_for,
    read_rows,
    timed,
    verdict,
    workspace,
    write_project,
)
from splices import spliced, write_csv

import mathtag
from mathtag.core.project import Project
from mathtag.core.records import PROFILES
from mathtag.model.encoders.torch_encoder import Encoder
from mathtag.model.model import Model
from mathtag.model.presets import Recipe
from mathtag.tasks.training.choice import model_to_label_with

# Rows for each contender, and how many times a rival's rate each profile must reach.
ROWS = {
    "titles": {"peer": 960, "accurate": 50_000, "cascade": 300_000, "svm": 1_000_000, "fast": 1_000_000},
    "problems": {"peer": 96, "accurate": 3_000, "cascade": 10_000, "svm": 20_000, "fast": 20_000},
}
TIMES_AS_FAST = {
    "titles": {"accurate": ("peer", 22), "cascade": ("peer", 100), "fast": ("svm", 1)},
    "problems": {"accurate": ("peer", 10), "cascade": ("peer", 25), "fast": ("svm", 0.5)},
}
OTHER_PUBLISHER = "state items"
ARCHIVE_ROWS, CATALOG_ROWS, CLUSTER_ROWS = 10_000_000, 200_000, 200_000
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
        rates = {"peer": rows["peer"] / bench.peer("bert", files["peer"], Recipe.max_length)[1]}
        print(f"{name}, the peer: {rates['peer']:.1f} a second on {rows['peer']:,}, without its start", flush=True)
        rates["svm"] = rows["svm"] / bench.peer("svm", files["svm"], bench.svm(name))[0]
        print(f"{name}, the SVM: {rates['svm']:,.0f} a second on {rows['svm']:,}", flush=True)
        for profile, (rival, wanted) in TIMES_AS_FAST[name].items():
            seconds, gigabytes = bench.label(files[profile], name, profile)
            rate = rows[profile] / seconds
            line = f"{name}, {profile}: {rows[profile]:,} in {seconds:.1f} s ({gigabytes:.2f} GB), {rate:,.0f} a second"
            times = rate / rates[rival]
            checks[f"{line}, {times:,.2f} times the {rival}, at least {wanted}"] = times >= wanted
    return checks


def _held_out(bench: Bench, name: str, profile: str) -> pd.DataFrame:
    """A set's rows that the model has not learned, with `hit_at_1` and `hit_at_3`. A rejected row is a miss."""
    file, _, kind, _ = ENGLISH_SETS[name]
    splits = ["validation"] if bench.split == "validation" else ["validation", "test"]
    given = pd.DataFrame(read_rows(bench.data / file))
    given = given[given.split.isin([*splits, "train"] if name == OTHER_PUBLISHER else splits)]
    found = mathtag.label(given[["text"]], kind=kind, profile=profile, project=bench.project)
    wanted = given.standards.str.split(";")
    hits = np.array([list(map(list.__contains__, wanted, found[f"code_{rank}"])) for rank in (1, 2, 3)])
    return found.assign(set=name, hit_at_1=hits[0], hit_at_3=hits.any(0))


def accuracy(bench: Bench) -> Checks:
    first_right = {}
    for profile in PROFILES:
        rows = pd.concat(_held_out(bench, name, profile) for name in [*LABELED, OTHER_PUBLISHER])
        for name, its_rows in [*rows.groupby("set", sort=False), ("together", rows[rows["set"] != OTHER_PUBLISHER])]:
            first_right[profile, name] = 100 * its_rows.hit_at_1.mean()
            accepted = its_rows.hit_at_1[~its_rows.needs_review]
            print(f"{profile}, {name}, {len(its_rows):,} rows: {first_right[profile, name]:.1f}", end=" / ")
            print(f"{100 * its_rows.hit_at_3.mean():.1f}; {len(accepted)} accepted, {accepted.mean():.1%} right")
    checks = {}
    for name, allowed in {"together": 1, OTHER_PUBLISHER: 2}.items():
        behind = first_right["accurate", name] - first_right["cascade", name]
        checks[f"{name}: the cascade is {behind:.1f} points behind, at most {allowed}"] = behind <= allowed
    return checks


def eight_bits(bench: Bench) -> Checks:
    folder = model_to_label_with(Project.open(bench.project), "accurate")
    by_onnx, by_torch = Model.load(folder, "cpu"), Model.load(folder, "cpu")
    classifier = by_torch.classifiers["title"]  # it labels every kind
    classifier.encoder = Encoder.load(str(folder / "all"), classifier.encoder.reading, "cpu")
    outcomes = []
    for file, kind in LABELED.values():
        rows = [row for row in read_rows(bench.data / file) if row["split"] in ("validation", bench.split)]
        onnx, torch = (model.predict([row["text"] for row in rows], kind, top_k=1) for model in (by_onnx, by_torch))
        for row, ours, theirs in zip(rows, onnx, torch, strict=True):
            right = [bool({*one.codes} & {*row["standards"].split(";")}) for one in (ours, theirs)]
            outcomes.append([ours.codes == theirs.codes, *right])
    same, in_8, in_32 = 100 * np.mean(outcomes, 0)
    return {f"Acc@1 is {in_8:.1f} in 8 bits and {in_32:.1f} in 32, and {same:.1f}% agree": bool(in_32 - in_8 <= 1)}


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


def dask(bench: Bench) -> Checks:
    """With the full model, whose work is all the workers'."""
    rows, seconds = bench.rows(CLUSTER_ROWS), {}
    for count in (1, 2):
        options = ["--source", "archive", "--kind", "title", "--profile", "accurate", "--project", bench.copy("dask")]
        with LocalCluster(
            n_workers=count, threads_per_worker=1, memory_limit=0, dashboard_address=None, env={"OMP_NUM_THREADS": "1"}
        ) as cluster:
            source = bench.file("titles", rows)
            seconds[count] = 60 * timed("backfill", source, *options, "--dask", cluster.scheduler_address)[0]
    gain = seconds[1] / seconds[2]
    line = f"a backfill of {rows:,}: {seconds[1]:.0f} s on one worker, {seconds[2]:.0f} s on two, {gain:.2f} times"
    return {f"{line}, at least 1.7": gain >= 1.7}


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
    part.__name__: part for part in (suggest, eight_bits, accuracy, speed, backfill, dask, archive)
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
        for profile in ("accurate", "fast", "cascade"):  # whatever is made on first use is made here
            minutes, gigabytes = timed("suggest", "Add", "--profile", profile, "--project", bench.project)
            print(f"the first suggest, {profile}: {60 * minutes:.0f} s, {gigabytes:.2f} GB", flush=True)
        return max(verdict(PARTS[part](bench)) for part in options.only)


if __name__ == "__main__":
    sys.exit(main())
