"""Hold the answers' scores against graders, and score 100,000 answers.

    python benchmarks/answers.py --data ../shared/data

Exits 1 if a target is missed. docs/method/benchmarks.md describes the method.
"""

import csv
import json
import random
import sys
from pathlib import Path

import pandas as pd
from public_data import Checks, parser_for, read_rows, timed, verdict, workspace

import mathtag

FILE = "labeled/answers.csv"
TARGETS = {"exact_match": None, "f1": None, "semantic_score": 0.49, "learned_score": 0.58}
QUESTIONS, REFERENCES_EACH, WORDS = 500, 2, 4
MOST_GROWTH = 1.25


def agreement(data: Path) -> Checks:
    scores, checks = mathtag.score_answers(data / FILE), {}
    for name, target in TARGETS.items():
        pearson, spearman = (scores[name].corr(scores["mark"], method) for method in ("pearson", "spearman"))
        line = f"{name}: Pearson {pearson:.3f}, Spearman {spearman:.3f}"
        if target:
            checks[f"{line}; Pearson at least {target}"] = pearson >= target
        else:
            print(line)
    return checks


def write_answers(data: Path, folder: Path, count: int) -> None:
    """Each answer is some words of a real one, and a number of its own. The questions come in no order."""
    rng, real = random.Random(0), read_rows(data / FILE)
    references = [
        (question, f"{rng.choice(real)['reference']} {question}.{number}")
        for question in range(QUESTIONS)
        for number in range(REFERENCES_EACH)
    ]
    pd.DataFrame(references, columns=["question_id", "reference"]).to_csv(folder / "references.csv", index=False)
    with (folder / "answers.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "question_id", "answer", "mark"])
        for number, row in enumerate(rng.choices(real, k=count)):
            start = " ".join(row["answer"].split()[:WORDS])
            writer.writerow([number, rng.randrange(QUESTIONS), f"{start} {number}", row["grade"]])


def scale(data: Path, folder: Path, most: int) -> Checks:
    peaks, checks = [], {}
    for count in (most // 10, most):
        write_answers(data, folder, count)
        words = ["answers.csv", "--references", "references.csv", "--out", "scores.csv", "--json"]
        with (folder / "summary.json").open("w") as summary:
            minutes, gigabytes = timed("score-answers", *words, cwd=folder, stdout=summary)
        done = json.loads((folder / "summary.json").read_text())
        print(f"{done['scored']:,} answers: {60 * minutes:.0f} s, {gigabytes:.2f} GB", flush=True)
        encoded, distinct = done["references_and_questions_encoded"], QUESTIONS * REFERENCES_EACH
        checks[f"{count:,} answers: {encoded:,} encodings of {distinct:,} references"] = encoded == distinct
        peaks.append(gigabytes)
    growth = peaks[1] / peaks[0]
    return checks | {
        f"ten times the answers take {growth:.2f} times the memory, under {MOST_GROWTH}": growth < MOST_GROWTH
    }


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--answers", type=int, default=100_000)
    options = parser.parse_args()
    with workspace(options.keep) as work:
        return verdict(agreement(options.data) | scale(options.data, work, options.answers))


if __name__ == "__main__":
    sys.exit(main())
