"""The output of `evaluate`: accuracy, calibration and the model's mistakes."""

from mathtag.views import second_opinions
from mathtag.views.terminal import Result, say, table


def full(result: Result, top: int) -> None:
    if result["model_id"]:
        say("Model {model_id}", result)
        accuracy(result)
        if result["evaluations"]:
            _near_misses(result)
            _calibration(result)
            _mistakes(result, top)
        second_opinions.quality(result["second_opinions"])
    elif not result["answers"]:
        say("No answer has a mark to compare its scores with. Add a column mark to the source.")
    if result["answers"]:
        columns = ("answers", "{n}"), ("Pearson", "{pearson:.3f}"), ("Spearman", "{spearman:.3f}")
        table(result["answers"], "source", "score", *columns, title="Correlation of the answers' scores with the marks")
        say("overall_score is the one to use. The row of equivalent counts only the answers that have a verdict.")
        say("Each marked answer's learned_score comes from a model that did not see its mark.")


def accuracy(result: Result) -> None:
    kinds = _metrics_by_kind(result)
    if not kinds:
        say("Accuracy is not measured: no item in the {split} split has a reference label.", result)
        say("To measure it, review a random sample: mathtag review export --sample 100")
        return
    _accuracy_table(f"{result['split']} split", kinds, "acc_at_1", "acc_at_3")
    overall = kinds[-1]
    if overall["overlap"]["value"]:
        say("{overlap[value]:.1%} of these rows repeat a text that the model trained on, or a variant of one.", overall)
        _accuracy_table("without them", kinds, "acc_at_1_without_overlap", "acc_at_3_without_overlap")
    if "misses_recovered" in overall:
        texstr = f"TEXSTR (alpha {result['alpha']}, over {result['threshold']})"
        say(texstr + " finds {value:.0%} of the {n} misses near their reference.", overall["misses_recovered"])
        chance = overall["misses_recovered_by_chance"]
        say("A random wrong label is that near {value:.0%} of the time. This is not accuracy.", chance)


def _metrics_by_kind(result: Result) -> list[Result]:
    """A record of metrics for each kind. If there are several kinds, a last record covers them all."""
    kinds: dict[str, Result] = {}
    for row in sorted(result["evaluations"], key=lambda row: row["kind"] == "all"):
        kinds.setdefault(row["kind"], {"kind": row["kind"]})[row["metric"]] = row
    records = list(kinds.values())
    return records if len(records) > 2 else records[:1]


def _with_interval(metric: Result | None) -> str:
    return f"{metric['value']:.1%} ({100 * metric['low']:.1f}-{100 * metric['high']:.1f})" if metric else ""


def _accuracy_table(header: str, kinds: list[Result], at_1: str, at_3: str) -> None:
    rows = [
        kind | {"rows": kind[at_1]["n"], "at_1": _with_interval(kind[at_1]), "at_3": _with_interval(kind[at_3])}
        for kind in kinds
        if at_1 in kind
    ]
    table(rows, (header, "{kind}"), "rows", ("Acc@1 (95% interval)", "{at_1}"), ("Acc@3 (95% interval)", "{at_3}"))


def review_rule(result: Result) -> str:
    if result["target_precision"]:
        return f"target precision {100 * result['target_precision']:g}%"
    return f"probability below {result['review_below']}"


def calibration_notes(result: Result) -> None:
    borrowed = " or ".join(f"{row['kind']}s" for row in result["calibration"] if row["calibrated_on"] == "starter")
    if borrowed:
        say(f"Too few labeled {borrowed} to calibrate on: the starter model's calibration stands in.")
    never_sure = " or ".join(f"{row['kind']}s" for row in result["calibration"] if row["review_below"] == 1)
    if never_sure and result["target_precision"]:
        say(f"The model cannot show this precision on {never_sure} without a grade, so all of those need review.")
        say("Give their grades, lower the target, or train on more labeled rows.")


def _near_misses(result: Result) -> None:
    if result["split"] != "test":
        say("The model was trained or tuned on rows outside the test split, so these figures are too high.")
    table(
        _metrics_by_kind(result),
        "kind",
        ("cluster", "{acc_cluster[value]:.1%}"),
        ("domain", "{acc_domain[value]:.1%}"),
        ("grade", "{acc_grade[value]:.1%}"),
        ("macro F1", "{macro_f1[value]:.3f}"),
        title="First labels in the right cluster, domain or grade",
    )


def _calibration(result: Result) -> None:
    thresholds = {
        row["kind"]: f"{row['review_below']:.2f} ({row['review_below_with_grade']:.2f})"
        for row in result["calibration"]
    }
    kinds = [
        kind | {"thresholds": thresholds.get(kind["kind"]), "right": _with_interval(kind.get("accepted_precision"))}
        for kind in _metrics_by_kind(result)
    ]
    table(
        kinds,
        "kind",
        ("review below (with a grade)", "{thresholds}"),
        ("accepted", "{accepted[value]:.1%}"),
        ("right of those", "{right}"),
        ("calibration error", "{ece[value]:.3f}"),
        title=f"Accepted without review ({review_rule(result)})",
    )
    calibration_notes(result)
    shares = ("expected right", "{probability:.1%}"), ("right", "{accuracy:.1%}")
    table(result["reliability"], ("probability", "{low:.1f}-{high:.1f}"), "rows", *shares, title="Calibration")
    shares = ("accepted", "{coverage:.1%}"), ("right of those", "{precision:.1%}")
    threshold = ("review below", "{review_below:.1f}")
    table(result["precision_by_coverage"], threshold, *shares, title="Precision against coverage")


def _mistakes(result: Result, top: int) -> None:
    shares = ("precision", "{precision:.1%}"), ("recall", "{recall:.1%}"), ("recall at 3", "{recall_at_3:.1%}")
    table(result["standards"][:top], ("standard", "{code}"), "rows", *shares, title="Standards, most misses first")
    codes = ("reference", "{reference_code}"), ("predicted", "{code}")
    table(result["confused_pairs"][:top], *codes, "rows", ("example", "{example:.60}"), title="Most confused")
    table(
        result["suspect_labels"][:top],
        ("item", "{source} {item_id:.60}"),
        ("reference", "{reference_codes}"),
        ("model", "{code} {probability:.0%}"),
        ("text", "{text:.60}"),
        title="Reference labels that may be wrong",
    )
    say("\n--top N shows more of these lists, and --json all of them.")
