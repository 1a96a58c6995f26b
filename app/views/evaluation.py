"""How accuracy, calibration and a model's mistakes look to a person."""

from typing import Any

from mathtag.views.terminal import say, shortened, table

Result = dict[str, Any]

MOST_TEXT = 60
_SHARES = {"acc_cluster": "cluster", "acc_domain": "domain", "acc_grade": "grade"}


def full(result: Result, top: int) -> None:
    if result["model_id"]:
        _labels(result, top)
    elif not result["answers"]:
        say("No answer has a mark, so there is nothing to hold the scores against. Add a column mark to the source.")
    rows = [
        [one["source"], one["score"], f"{one['n']:,}"]
        + ["" if one[name] is None else f"{one[name]:.3f}" for name in ("pearson", "spearman")]
        for one in result["answers"]
    ]
    if rows:
        _section(
            "Correlation of the answers' scores with the marks",
            ["source", "score", "answers", "Pearson", "Spearman"],
            rows,
        )
        say("No marked answer's learned_score has seen its own mark.")


def _labels(result: Result, top: int) -> None:
    say(f"Model {result['model_id']}")
    accuracy(result)
    if not (kinds := _by_kind(result)):
        return
    if result["split"] != "test":
        say("Rows outside the test split shaped the model, so these figures flatter it.")
    _section(
        "First labels in the right cluster, domain or grade",
        ["kind", *_SHARES.values(), "macro F1"],
        [
            [kind, *(_percent(found[name]["value"]) for name in _SHARES), f"{found['macro_f1']['value']:.3f}"]
            for kind, found in kinds.items()
        ],
    )
    _trust(result, kinds)
    _mistakes(result, top)


def review_rule(result: Result) -> str:
    if result["target_precision"]:
        return f"target precision {100 * result['target_precision']:g}%"
    return f"probability below {result['review_below']}"


def borrowed_calibration(result: Result) -> None:
    if kinds := [f"{one['kind']}s" for one in result["calibration"] if one["calibrated_on"] == "starter"]:
        say(f"Too few labeled {' or '.join(kinds)} to calibrate on: the starter model's calibration stands in.")
    kinds = [f"{one['kind']}s" for one in result["calibration"] if one["review_below"] == 1]
    if kinds and result["target_precision"]:
        say(
            f"The model cannot show that it reaches this precision on {' or '.join(kinds)} without a grade, so all of "
            "those need review. Give their grades, lower the target, or train on more labeled rows."
        )


def _trust(result: Result, kinds: dict[str, dict[str, Result]]) -> None:
    below = {
        one["kind"]: f"{one['review_below']:.2f} ({one['review_below_with_grade']:.2f})"
        for one in result["calibration"]
    }
    rows = [
        [
            kind,
            below.get(kind, ""),
            _percent(found["accepted"]["value"]),
            _with_interval(found["accepted_precision"]) if "accepted_precision" in found else "",
            f"{found['ece']['value']:.3f}",
        ]
        for kind, found in kinds.items()
    ]
    headers = ["kind", "review below (with a grade)", "accepted", "right of those", "calibration error"]
    _section(f"Accepted without review ({review_rule(result)})", headers, rows)
    borrowed_calibration(result)
    rows = [
        [
            f"{row['low']:.1f}-{row['high']:.1f}",
            f"{row['rows']:,}",
            _percent(row["probability"]),
            _percent(row["accuracy"]),
        ]
        for row in result["reliability"]
    ]
    _section("Calibration", ["probability", "rows", "expected right", "right"], rows)
    rows = [
        [f"{row['review_below']:.1f}", _percent(row["coverage"]), _percent(row["precision"])]
        for row in result["precision_by_coverage"]
    ]
    _section("Precision against coverage", ["review below", "accepted", "right of those"], rows)


def _mistakes(result: Result, top: int) -> None:
    rows = [
        [row["code"], row["rows"], *(_percent(row[name]) for name in ("precision", "recall", "recall_at_3"))]
        for row in result["standards"][:top]
    ]
    _section("Standards, most misses first", ["standard", "rows", "precision", "recall", "recall at 3"], rows)
    rows = [
        [row["reference_code"], row["code"], row["rows"], shortened(row["example"], MOST_TEXT)]
        for row in result["confused_pairs"][:top]
    ]
    _section("Most confused", ["reference", "predicted", "rows", "example"], rows)
    rows = [
        [
            f"{row['source']} {shortened(row['item_id'], MOST_TEXT)}",
            " ".join(row["reference_codes"]),
            f"{row['code']} {row['probability']:.0%}",
            shortened(row["text"], MOST_TEXT),
        ]
        for row in result["suspect_labels"][:top]
    ]
    _section("Reference labels that may be wrong", ["item", "reference", "model", "text"], rows)
    say()
    say("--top N shows more of these lists, and --json all of them.")


def _section(title: str, headers: list[str], rows: list[list[Any]]) -> None:
    if rows:
        say()
        say(title, bold=True)
        table(headers, rows)


def _by_kind(result: Result) -> dict[str, dict[str, Result]]:
    """The last is of all the rows."""
    kinds: dict[str, dict[str, Result]] = {}
    for row in result["evaluations"]:
        kinds.setdefault(row["kind"], {})[row["metric"]] = row
    overall = kinds.pop("all", {})
    return kinds | {"all": overall} if len(kinds) > 1 else kinds


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


def _with_interval(row: Result) -> str:
    return f"{row['value']:.1%} ({100 * row['low']:.1f}-{100 * row['high']:.1f})"


def accuracy(result: Result) -> None:
    if not (kinds := _by_kind(result)):
        say(f"Accuracy is not measured: no item in the {result['split']} split has a reference label.")
        say("To measure it, review a random sample: mathtag review export --sample 100")
        return
    overall = list(kinds.values())[-1]
    _accuracy_table(f"{result['split']} split", kinds, "")
    if overlap := overall["overlap"]["value"]:
        say(f"{overlap:.1%} of these rows repeat a text that the model trained on, or a variant of one.")
        _accuracy_table("without them", kinds, "_without_overlap")
    if recovered := overall.get("misses_recovered"):
        say(
            f"TEXSTR (alpha {result['alpha']}, over {result['threshold']}) finds {recovered['value']:.0%} of the "
            f"{recovered['n']:,} misses near their reference."
        )
        chance = overall["misses_recovered_by_chance"]["value"]
        say(f"A random wrong label is that near {chance:.0%} of the time. This is not accuracy.")


def _accuracy_table(title: str, kinds: dict[str, dict[str, Result]], suffix: str) -> None:
    rows = [
        [kind, f"{first['n']:,}", _with_interval(first), _with_interval(metrics[f"acc_at_3{suffix}"])]
        for kind, metrics in kinds.items()
        if (first := metrics.get(f"acc_at_1{suffix}"))
    ]
    if rows:
        table([title, "rows", "Acc@1 (95% interval)", "Acc@3 (95% interval)"], rows)
