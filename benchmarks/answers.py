"""Hold the answers' scores and verdicts against graders, time the verdicts, and score 100,000 answers.

    python benchmarks/answers.py --data ../shared/data

Exits 1 if a target is missed. docs/method/benchmarks.md describes the method.
"""

import csv
import json
import random
import sys
import time
from pathlib import Path

import pandas as pd
from public_data import Checks, parser_for, read_rows, timed, verdict, workspace

import mathtag
from mathtag.formats.markup.text import clean_text
from mathtag.tasks.answers.equivalence.judging import judge

FILE = "labeled/answers.csv"
TARGETS = {"exact_match": None, "f1": None, "semantic_score": 0.49, "learned_score": 0.58, "overall_score": 0.58}
MATH_FILE = "labeled/math-answers.csv"
LEAST_JUDGED, LEAST_AGREEMENT, LEAST_PER_SECOND = 0.9, 0.95, 1000
TIMED_PAIRS = 10_000
OVERSIZED = ("9^9^9^9", "(" * 1000 + "4" + ")" * 1000, "(x+y+z)^99999", "9" * 5000)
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


def math_agreement(data: Path) -> Checks:
    scores = mathtag.score_answers(data / MATH_FILE)
    for name in ("semantic_score", "learned_score", "overall_score"):
        print(f"math, {name}: Pearson {scores[name].corr(scores['mark']):.3f}")
    judged = scores.dropna(subset="equivalent")
    agreeing = int((judged["equivalent"] == (judged["mark"] == 1)).sum())
    share, agreement = len(judged) / len(scores), agreeing / len(judged)
    return {
        f"a verdict on {len(judged)} of {len(scores)} ({share:.1%}), at least {LEAST_JUDGED:.0%}": share
        >= LEAST_JUDGED,
        f"{agreeing} agree with the mark ({agreement:.1%}), at least {LEAST_AGREEMENT:.0%}": agreement
        >= LEAST_AGREEMENT,
    }


def verdict_speed() -> Checks:
    """Cleaning and judging on one core, without the encoder. The numbers are random, so few texts come twice."""
    rng = random.Random(0)
    spellings = [
        *(("{a}", "{b:,}"), ("{a}/8", "{eighths}"), ("{eighths}%", "{b}/800"), ("{a} cm", "{meters} m")),
        *(("${a}", "It costs {b} dollars."), ("x = {a}", "{b}"), (r"$\frac{{{a}}}{{8}}$", "{eighths}")),
    ]
    pairs = []
    for reference, answer in rng.choices(spellings, k=TIMED_PAIRS):
        a = rng.randrange(10, 10**6)
        b = a + rng.choice([0, 0, 7])
        pairs.append([text.format(a=a, b=b, eighths=b / 8, meters=b / 100) for text in (answer, reference)])
    judge("1 m", ["100 cm"])  # which loads Pint
    started = time.perf_counter()
    verdicts = [judge(clean_text(answer), [clean_text(reference)]).equivalent for answer, reference in pairs]
    rate = len(pairs) / (time.perf_counter() - started)
    line = f"{rate:,.0f} numeric answers a second ({verdicts.count(None)} without a verdict)"
    checks = {f"{line}, at least {LEAST_PER_SECOND:,}": rate >= LEAST_PER_SECOND}
    for text in OVERSIZED:
        started = time.perf_counter()
        is_refused = judge(clean_text(text), ["4"]).equivalent is None
        seconds = time.perf_counter() - started
        checks[f"{text[:13]}: no verdict in {1000 * seconds:.1f} ms, within a second"] = is_refused and seconds < 1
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
    parser.add_argument("--answers", type=int, default=100_000, help="how many to score for memory; 0 skips that")
    options = parser.parse_args()
    with workspace(options.keep) as work:
        checks = agreement(options.data) | math_agreement(options.data) | verdict_speed()
        return verdict(checks | (scale(options.data, work, options.answers) if options.answers else {}))


if __name__ == "__main__":
    sys.exit(main())
