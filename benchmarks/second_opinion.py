"""What second opinions add to the labels, and to the local model.

    python benchmarks/second_opinion.py ceiling --data ../shared/data
    python benchmarks/second_opinion.py export --data ../shared/data --keep work
    python benchmarks/second_opinion.py score --data ../shared/data --keep work

`ceiling` asks a loopback server that knows the reference labels. `export` writes work/test-requests.jsonl and
work/train-requests.jsonl. Have an LLM answer them, into test-replies.jsonl and train-replies.jsonl, and then `score`.
With the --keep folder of accuracy.py, it reuses that one's project.
"""

import json
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd
from public_data import ENGLISH_SETS, REAL_PROJECT, Checks, parser_for, timed, verdict, workspace, write_project

import mathtag
from mathtag.formats.markup.text import usable_text
from mathtag.tasks.second_opinion.protocol import MOST_TEXT_CHARACTERS

SETS = ("descriptions", "problems", "state items")
CEILING, RIGHT, MOST_ASKED = 0.88, 0.78, 0.7
TAUGHT = 1000
SETTINGS = '[second_opinion]\nmodel = "llm"\nmax_items = 10000\n'


def rows_of(data: Path, name: str, split: str | None = None) -> pd.DataFrame:
    """Only the state items have a grade."""
    file, _, kind, _ = ENGLISH_SETS[name]
    rows = pd.read_csv(data / file, dtype=str, keep_default_na=False).assign(kind=kind)
    return rows[rows["split"] == split] if split else rows


def content(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.filter(["id", "text", "kind", "grade"])


def hits(rows: pd.DataFrame, labels: pd.DataFrame) -> "pd.Series[bool]":
    pairs = zip(labels["code_1"], rows["standards"], strict=True)
    return pd.Series([code in standards.split(";") for code, standards in pairs], rows.index)


def new_project(folder: Path, settings: str) -> Path:
    folder.mkdir()
    (folder / "mathtag.toml").write_text(SETTINGS + settings, encoding="utf-8")
    return folder


def ceiling(data: Path, work: Path) -> Checks:
    """With an LLM that is never wrong, the misses are accepted labels and standards that were not offered."""
    references: dict[str, list[str]] = {}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            _, item, _, _, *candidates = body["messages"][-1]["content"].split("\n")
            offered = [line.partition(":")[0] for line in candidates]
            codes = [code for code in references[json.loads(item)["text"]] if code in offered]
            message = {"content": json.dumps({"standards": codes, "sure": True, "reason": ""})}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())

        def log_message(self, *_: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    project, checks = new_project(work / "ceiling", f'url = "http://127.0.0.1:{server.server_port}/v1"'), {}
    for name in SETS[:2]:
        rows = rows_of(data, name)
        for text, kind, standards in rows[["text", "kind", "standards"]].to_numpy():
            references[usable_text(text, kind)[:MOST_TEXT_CHARACTERS]] = standards.split(";")
        share = hits(rows, mathtag.label(content(rows), project=project, second_opinion=True)).mean()
        checks[f"{name}, {len(rows)} rows: {share:.1%} right, at least {CEILING:.0%}"] = share >= CEILING
    return checks


def export(data: Path, work: Path) -> Checks:
    """The test rows join the trained project as an archive. The training rows start one without any label."""
    if not (work / "real").exists():
        write_project(work / "real", data, REAL_PROJECT)
        timed("run", "--project", work / "real")
    project = shutil.copytree(work / "real", work / "test")
    with (project / "mathtag.toml").open("a", encoding="utf-8") as settings:
        settings.write(SETTINGS)
    pd.concat(content(rows_of(data, name, "test")) for name in SETS).to_csv(work / "test.csv", index=False)
    timed("backfill", work / "test.csv", "--source", "test", "--project", project)
    timed("second-opinion", "export", "--out", work / "test-requests.jsonl", "--source", "test", "--project", project)

    train = pd.concat(content(rows_of(data, name, "train")) for name in SETS)
    train.assign(split="train").to_csv(work / "train.csv", index=False)
    project = new_project(work / "train", '[[sources]]\nname = "train"\npath = "../train.csv"')
    timed("run", "--project", project)
    timed("second-opinion", "export", "--out", work / "train-requests.jsonl", "--limit", TAUGHT, "--project", project)
    return {}


def score(data: Path, work: Path) -> Checks:
    checks = {}
    timed("second-opinion", "import", work / "test-replies.jsonl", "--project", work / "test")
    for name in SETS:
        rows = rows_of(data, name, "test")
        alone, labels = (
            mathtag.label(content(rows), project=work / "test", second_opinion=ask) for ask in (False, True)
        )
        right, accepted, asked = hits(rows, labels), ~labels["needs_review"], alone["needs_review"]
        print(f"{name}, {len(rows)} rows: {hits(rows, alone).mean():.1%} right without the LLM", end="; ")
        print(f"with it, {accepted.mean():.1%} accepted, {right[accepted].mean():.1%} of them right", end="; ")
        print(f"{right[accepted & asked].mean():.1%} of {(accepted & asked).sum()} sure answers right")
        checks[f"{name}: {right.mean():.1%} right, at least {RIGHT:.0%}"] = right.mean() >= RIGHT
        checks[f"{name}: {asked.mean():.1%} asked, at most {MOST_ASKED:.0%}"] = asked.mean() <= MOST_ASKED

    def show_local_model(when: str) -> None:
        for name in SETS:
            rows = rows_of(data, name, "test")
            labels = mathtag.label(content(rows), project=work / "train")
            print(
                f"{when}, {name}: {hits(rows, labels).mean():.1%} right, {labels['needs_review'].mean():.1%} in doubt"
            )

    show_local_model("before learning")
    timed("second-opinion", "import", work / "train-replies.jsonl", "--project", work / "train")
    timed("run", "--project", work / "train")
    show_local_model("after learning")
    return checks


def main() -> int:
    steps = {step.__name__: step for step in (ceiling, export, score)}
    parser = parser_for(__doc__)
    parser.add_argument("step", choices=list(steps))
    options = parser.parse_args()
    if options.step != "ceiling" and not options.keep:
        parser.error("export and score share their work, so name a folder with --keep")
    with workspace(options.keep) as work:
        return verdict(steps[options.step](options.data, work))


if __name__ == "__main__":
    sys.exit(main())
