"""The paper's Tables 3 to 6, from the warehouse, as text for the terminal and the report."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np

from mathtag.core.errors import InputError, did_you_mean
from mathtag.core.project import Project
from mathtag.core.records import CORPORA, KINDS
from mathtag.tasks.experiment.recovery import ALPHAS, THRESHOLDS
from mathtag.tasks.experiment.request import ENCODED, METHODS
from mathtag.tasks.experiment.statistics import fleiss_kappa
from mathtag.tasks.experiment.study import OWN_CORPUS
from mathtag.warehouse.database import Connection, fetch
from mathtag.warehouse.published import open_current

Rows = list[dict[str, Any]]
Table = dict[str, Any]
"""A `title`, a `header`, `rows` of text, and `notes`."""

METRICS = {"acc_at_1": "Acc@1", "acc_at_3": "Acc@3"}
SCALE = (1, 2, 3, 4, 5)


def experiment_summary(project: Project, experiment_id: str | None = None, method: str | None = None) -> dict[str, Any]:
    with open_current(project) as connection:
        return summary_of(connection, chosen_experiment(connection, experiment_id), method)


def summary_of(connection: Connection, experiment_id: str, method: str | None = None) -> dict[str, Any]:
    found = {name: _rows(connection, name, experiment_id) for name in ("results", "comparisons", "recoveries")}
    results, method = found["results"], method_shown(connection, experiment_id, method)
    rated = dict.fromkeys(row["method"] for row in _rows(connection, "ratings", experiment_id))
    tables = [
        _accuracy_table(_own(results), found["comparisons"]),
        _corpora_table(results),
        _recovery_table(_having(found["recoveries"], method=method), _first_seed(results, method)),
        *(ratings_table(connection, experiment_id, one) for one in rated),
    ]
    return {
        "experiment_id": experiment_id,
        "budget": results[0]["budget"],
        "tables": list(filter(None, tables)),
    } | found


def experiment_ids(connection: Connection) -> list[str]:
    """The latest first."""
    query = "select experiment_id from experiment_results group by all order by max(finished_at) desc"
    return [row["experiment_id"] for row in fetch(connection, query)]


def chosen_experiment(connection: Connection, wanted: str | None) -> str:
    if not (known := experiment_ids(connection)):
        raise InputError("No experiment has finished in this project. Run one with `mathtag experiment`.")
    if wanted and wanted not in known:
        raise InputError(f'There is no experiment "{wanted}". {did_you_mean(wanted, known)}')
    return wanted or known[0]


def method_shown(connection: Connection, experiment_id: str, wanted: str | None) -> str:
    """Whose misses Tables 5 and 6 look at: TAPT's as in the paper, else the last method's."""
    known = _among(METHODS, _rows(connection, "results", experiment_id), "method")
    if wanted and wanted not in known:
        raise InputError(f'The experiment {experiment_id} has no method "{wanted}". {did_you_mean(wanted, known)}')
    return wanted or ("tapt" if "tapt" in known else known[-1])


def _rows(connection: Connection, table: str, experiment_id: str) -> Rows:
    return fetch(connection, f"from experiment_{table} where experiment_id = $id", id=experiment_id)


def _having(rows: Rows, **values: Any) -> Rows:
    return [row for row in rows if all(row[name] == value for name, value in values.items())]


def _among(order: Iterable[str], rows: Rows, column: str) -> list[str]:
    return [name for name in order if any(row[column] == name for row in rows)]


def _own(results: Rows) -> Rows:
    return [row for row in results if row["tapt_corpus"] in (None, OWN_CORPUS[row["kind"]])]


def _first_seed(results: Rows, method: str) -> Rows:
    return _having(_own(results), method=method, seed=0)


def _points(share: float, signed: bool = False) -> str:
    return f"{round(100 * share, 1) + 0:{'+' if signed else ''}.1f}"


def _span(numbers: Sequence[int]) -> str:
    return " to ".join(f"{number:,}" for number in sorted({min(numbers), max(numbers)}))


def _training(results: Rows) -> list[str]:
    """A sentence on the encoder and the steps of each method that has them."""
    notes = []
    for method in _among([*ENCODED, "default"], results, "method"):
        rows = _having(results, method=method)
        tapt = f"{_span([row['tapt_steps'] for row in rows])} steps of TAPT and " if rows[0]["tapt_steps"] else ""
        steps = {
            kind: _span([row["steps"] for row in _having(rows, kind=kind)]) for kind in _among(KINDS, rows, "kind")
        }
        tuned = f"{min(steps.values())} of fine-tuning" if tapt else f"{min(steps.values())} steps of fine-tuning"
        if len(set(steps.values())) > 1:
            tuned = f"fine-tuning steps: {', '.join(f'{count} on {kind}s' for kind, count in steps.items())}"
        notes.append(f"{METHODS[method]}: {rows[0]['encoder']}, {tapt}{tuned}.")
    return notes or ["No encoder was trained."]


def _accuracy_table(results: Rows, comparisons: Rows) -> Table:
    kinds, methods = _among(KINDS, results, "kind"), _among(METHODS, results, "method")
    columns, baselines = list(product(kinds, METRICS)), [one for one in methods if one not in ("tapt", "default")]

    def accuracy(method: str, kind: str, metric: str) -> str:
        if not (values := [row[metric] for row in _having(results, method=method, kind=kind)]):
            return ""
        return _points(np.mean(values)) + (f" ± {_points(np.std(values, ddof=1))}" if len(values) > 1 else "")

    def lead(method: str, others: list[str], kind: str, metric: str) -> str:
        rows = [
            row for row in _having(comparisons, method=method, kind=kind, metric=metric) if row["against"] in others
        ]
        if not (row := min(rows, key=lambda row: row["difference"], default=None)):
            return ""
        p = "" if row["p_value"] is None else " (<0.001)" if row["p_value"] < 0.001 else f" ({row['p_value']:.3f})"
        return _points(row["difference"], signed=True) + p

    rows = [[METHODS[method], *(accuracy(method, *column) for column in columns)] for method in methods]
    leads = {
        "TAPT - BASE": ("tapt", ["base"]),
        "TAPT - best baseline": ("tapt", baselines if baselines != ["base"] else []),
        "default - TAPT": ("default", ["tapt"]),
        "default - best baseline": ("default", baselines),
    }
    compared = [[name, *(lead(*pair, *column) for column in columns)] for name, pair in leads.items()]
    compared = [row for row in compared if any(row[1:])]
    sizes = ["{train_rows:,} and {test_rows:,} {kind}s".format(**_having(results, kind=kind)[0]) for kind in kinds]
    seeds = [
        len(found) for pair in product(methods, kinds) if (found := _having(results, method=pair[0], kind=pair[1]))
    ]
    notes = [
        f"Rows to train and test on: {', '.join(sizes)}. "
        + (f"Mean ± standard deviation of {_span(seeds)} seeds." if max(seeds) > 1 else "One seed.")
    ]
    if compared:
        notes.append("In brackets, the p-value of a paired t-test on the test rows. BASE counts as a baseline.")
    header = ["method", *(f"{kind}s {METRICS[metric]}" for kind, metric in columns)]
    return _table("Table 3: accuracy on the test rows, in percent", header, rows + compared, notes + _training(results))


def _corpora_table(results: Rows) -> Table | None:
    results = [row for row in _having(results, seed=0) if row["method"] in ENCODED]
    if not (corpora := _among(CORPORA, results, "tapt_corpus")):
        return None
    kinds = _among(KINDS, results, "kind")

    def accuracy(corpus: str | None, kind: str) -> str:
        found, base = (_having(results, tapt_corpus=one, kind=kind) for one in (corpus, None))
        lead = (
            f" ({_points(found[0]['acc_at_3'] - base[0]['acc_at_3'], signed=True)})"
            if found and base and corpus
            else ""
        )
        return _points(found[0]["acc_at_3"]) + lead if found else ""

    def masked(corpus: str) -> list[str]:
        row = _having(results, tapt_corpus=corpus)[0]
        return ["" if row[name] is None else _points(row[name]) for name in ("mlm_accuracy_before", "mlm_accuracy")]

    rows = (
        [["none (BASE)", *(accuracy(None, kind) for kind in kinds), "", ""]] if _having(results, method="base") else []
    )
    rows += [[corpus, *(accuracy(corpus, kind) for kind in kinds), *masked(corpus)] for corpus in corpora]
    header = ["TAPT on", *(f"{kind}s" for kind in kinds), "MLM before", "MLM after"]
    notes = ["One seed. In brackets, the difference from BASE. MLM accuracy is on held-out texts of the corpus."]
    return _table("Table 4: Acc@3 by TAPT's corpus, in percent", header, rows, notes + _training(results))


def _recovery_table(recoveries: Rows, results: Rows) -> Table | None:
    if not recoveries:
        return None
    rows = []
    for kind, alpha in product(_among(KINDS, recoveries, "kind"), ALPHAS):
        found = [_having(recoveries, kind=kind, alpha=alpha, threshold=one)[0] for one in THRESHOLDS]
        shares = [f"{_points(row['recovered'])} ({_points(row['recovered_by_chance'])})" for row in found]
        rows.append([f"{kind}s", f"{found[0]['misses']:,}", f"{alpha:g}", *shares])
    title = f"Table 5: misses of {METHODS[results[0]['method']]} that TEXSTR recovers, in percent"
    notes = [
        "A miss has no right label among its three. It is recovered if one of them scores over the threshold, and does "
        "not come after the reference. In brackets, the same for three random wrong labels. One seed."
    ]
    header = ["kind", "misses", "α", *(f"over {one}" for one in THRESHOLDS)]
    return _table(title, header, rows, notes + _training(results))


def ratings_table(connection: Connection, experiment_id: str, method: str) -> Table:
    """As in the paper, a rater's relevance is the rating over 5, and each rating counts once."""
    ratings = _having(_rows(connection, "ratings", experiment_id), method=method)
    pairs = {key: index for index, key in enumerate(dict.fromkeys(row["pair_key"] for row in ratings))}
    counts = np.zeros((len(pairs), len(SCALE)))
    for row in ratings:
        counts[pairs[row["pair_key"]], SCALE.index(row["rating"])] += 1
    rows = []
    for rank, threshold in product(sorted({row["rank"] for row in ratings}), THRESHOLDS):
        found = _having(ratings, rank=rank)
        texstr, raters = np.mean([[row["texstr"] > threshold, row["rating"] / 5 > threshold] for row in found], 0)
        shares = [_points(texstr), _points(raters), _points(raters - texstr, signed=True)]
        rows.append([str(rank), f"{len(found):,}", str(threshold), *shares])
    kappa, several = fleiss_kappa(counts), int((counts.sum(1) > 1).sum())
    agreement = "Fleiss' kappa needs pairs with two ratings or more, and ratings that differ."
    if kappa is not None:
        agreement = f"Fleiss' kappa is {kappa:.3f}, on the {several:,} with two ratings or more."
    notes = [
        f"{len({row['rater'] for row in ratings})} rater(s) scored {len(pairs):,} pairs of a text and a label.",
        agreement,
        "The sheet has only labels with a TEXSTR of at least 0.5, at α = 0.5.",
        *_training(_first_seed(_rows(connection, "results", experiment_id), method)),
    ]
    header = ["candidate", "ratings", "relevance over", "TEXSTR", "raters", "difference"]
    title = f"Table 6: missed labels of {METHODS[method]} by relevance, in percent"
    return _table(title, header, rows, notes) | {"fleiss_kappa": kappa}


def _table(title: str, header: list[str], rows: list[list[str]], notes: list[str]) -> Table:
    return {"title": title, "header": header, "rows": rows, "notes": notes}
