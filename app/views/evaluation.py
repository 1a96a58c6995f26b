"""The output of `evaluate`: accuracy, calibration and the model's mistakes."""

from mathtag.model.card_text import tapt_sentence
from mathtag.views import second_opinions
from mathtag.views.terminal import Result, say, table


def full(result: Result, top: int) -> None:
    if result["model_id"]:
        say("Model {model_id}" + (", on {scope}" if result["scope"] else ""), result)
        _accuracy(result)
        if result["evaluations"]:
            _by_grade(result)
            _near_misses(result)
            _sets(result)
            _calibration(result)
            _mistakes(result, top)
        second_opinions.quality(result["second_opinions"])
        _training(result)
    elif not result["answers"]:
        say("No answer has a mark to compare its scores with. Add a column mark to the source.")
    if result["answers"]:
        columns = ("answers", "{n}"), ("Pearson", "{pearson:.3f}"), ("Spearman", "{spearman:.3f}")
        table(result["answers"], "source", "score", *columns, title="Correlation of the answers' scores with the marks")
        say("overall_score is the one to use. The row of equivalent counts only the answers that have a verdict.")
        say("Each marked answer's learned_score comes from a model that did not see its mark.")


def _accuracy(result: Result) -> None:
    kinds = _metrics_by_kind(result)
    if not kinds:
        say("Accuracy is not measured: no item in the {split} split has a reference label.", result)
        say("To measure it, review a random sample: mathtag review export --sample 100")
        return
    _accuracy_table(f"{result['split']} split", kinds, "acc_at_1", "acc_at_3")
    say("Acc@1 is how often the first label is right, and Acc@3 how often one of the first three is.")
    overall = kinds[-1]
    if overall["overlap"]["value"]:
        say("{overlap[value]:.1%} of these rows repeat a text that the model trained on, or a variant of one.", overall)
        _accuracy_table("without them", kinds, "acc_at_1_without_overlap", "acc_at_3_without_overlap")
    if "misses_recovered" in overall:
        texstr = f"TEXSTR (alpha {result['alpha']}, over {result['threshold']})"
        near = " scores how close two standards are. It finds {value:.0%} of {n:miss/misses} near the reference."
        say(texstr + near, overall["misses_recovered"])
        chance = overall["misses_recovered_by_chance"]
        say("A random wrong label is that near {value:.0%} of the time. This is not accuracy.", chance)


def _by_grade(result: Result) -> None:
    rows = [row | {"first": _with_interval(row | {"value": row["acc_at_1"]})} for row in result["grades"]]
    shares = ("Acc@1 (95% interval)", "{first}"), ("Acc@3", "{acc_at_3:.1%}"), ("accepted", "{accepted:.1%}")
    table(rows, "grade", "rows", *shares, title="By grade")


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


def acceptance(result: Result) -> str:
    if result["target_precision"]:
        return f"Of the labels that the model accepts, at least {100 * result['target_precision']:g}% should be right."
    return f"A label is accepted if its probability is at least {result['review_below']}."


def never_accepted(result: Result) -> list[str]:
    """The kinds, in the plural, of which no label passes even with a grade."""
    rows = result["calibration"]
    return [f"{row['kind']}s" for row in rows if min(row["review_below"], row["review_below_with_grade"]) == 1]


def why_none_is_accepted(result: Result) -> None:
    if not result["target_precision"]:
        return
    without_grade = [f"{row['kind']}s" for row in result["calibration"] if row["review_below"] == 1]
    at_all = never_accepted(result)
    if at_all and result["own_framework"]:
        say(f"All {' and '.join(at_all)} need review: too few have labels to measure this framework's accuracy.")
        say("A project measures it once it has trained on some hundreds. Until then, you can set label.review_below.")
    elif without_grade:
        say(f"The model cannot show this precision on {' or '.join(without_grade)} without a grade, so none pass.")
        say("Give their grades, lower the target, or train on more labeled rows.")


def _calibration_notes(result: Result) -> None:
    borrowed = " or ".join(f"{row['kind']}s" for row in result["calibration"] if row["calibrated_on"] == "starter")
    if borrowed:
        say(f"Too few labeled {borrowed} to calibrate on: the starter model's calibration stands in.")
    why_none_is_accepted(result)


def _training(result: Result) -> None:
    corpora = [corpus for corpus in result["corpora"] if corpus["texts"]]
    table(corpora, "corpus", "labels", "texts", "tokens", "train", "validation", "test", title="Corpora")
    if corpora:
        say(
            "These are the texts that training could read: descriptions (d), titles (t), problems (p) and their unions."
        )
    for tapt in result["tapt"]:
        say(tapt_sentence(tapt))
        say("That is how often the encoder guesses a hidden word of your texts. It is no accuracy of labels.")


def _sets(result: Result) -> None:
    shares = ("precision", "{set_precision[value]:.1%}"), ("recall", "{set_recall[value]:.1%}")
    f1 = ("F1", "{set_f1[value]:.1%}"), ("F1 of the first alone", "{first_label_f1[value]:.1%}")
    kinds = _metrics_by_kind(result)
    size = "standards an item", "{set_size[value]:.2f}"
    table(kinds, "kind", size, *shares, *f1, title="All standards of an item, against all its reference labels")
    if "acc_part" in kinds[-1]:
        sentence = (
            "Where the standard is right and the reference names a part, the part is right on {value:.0%} of {n}."
        )
        say(sentence, kinds[-1]["acc_part"])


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
        ("threshold (with a grade)", "{thresholds}"),
        ("accepted", "{accepted[value]:.1%}"),
        ("right of those", "{right}"),
        ("calibration error", "{ece[value]:.3f}"),
        title=f"Accepted without review ({review_rule(result)})",
    )
    _calibration_notes(result)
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
    if any(result[name][top:] for name in ("standards", "confused_pairs", "suspect_labels")):
        say("\n--top N shows more of these lists, and --json all of them.")
