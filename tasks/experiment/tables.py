"""The paper's Tables 3 to 6, read from the warehouse and set as text for the terminal and the report."""

from itertools import product
from typing import Any

import pandas as pd

from mathtag.core.errors import InputError, did_you_mean
from mathtag.core.project import Project
from mathtag.core.records import CORPORA, KINDS
from mathtag.core.words import counted
from mathtag.tasks.experiment.request import METHODS
from mathtag.tasks.experiment.statistics import THRESHOLDS, fleiss_kappa
from mathtag.tasks.experiment.study import OWN_CORPUS
from mathtag.warehouse.database import Connection, fetch
from mathtag.warehouse.published import open_current

# A `title`, a `header`, `rows` of text, and `notes`.
Table = dict[str, Any]

_ROWS = "from experiment_{} where experiment_id = $id"
_METRICS = {"acc_at_1": "Acc@1", "acc_at_3": "Acc@3"}
_BASELINES = [method for method in METHODS if method not in ("tapt", "default")]
# Table 3's last rows. Each is a method's smallest lead over some others.
_LEADS = {
    "TAPT - BASE": ("tapt", ["base"]),
    "TAPT - best baseline": ("tapt", _BASELINES),
    "default - TAPT": ("default", ["tapt"]),
    "default - best baseline": ("default", _BASELINES),
}


def experiment_summary(project: Project, experiment_id: str | None = None, method: str | None = None) -> dict[str, Any]:
    with open_current(project) as connection:
        return summary_of(connection, choose_experiment(connection, experiment_id), method)


def summary_of(connection: Connection, experiment_id: str, method: str | None = None) -> dict[str, Any]:
    """An experiment's tables, and the warehouse's rows behind them. Table 5 shows the misses of `method`."""
    names = ("results", "comparisons", "recoveries")
    results, comparisons, recoveries = (_read(connection, name, experiment_id) for name in names)
    method = choose_method(connection, experiment_id, method)
    tables = [_accuracy_table(_on_own_corpus(results), comparisons)]
    if "tapt" in set(results.method):
        tables.append(_corpora_table(results.query("seed == 0 and method in ('base', 'tapt')")))
    if method in set(recoveries.method):
        tables.append(_recovery_table(recoveries[recoveries.method == method], method, results))
    for rated in _read(connection, "ratings", experiment_id).method.unique():
        tables.append(ratings_table(connection, experiment_id, rated))
    rows = {name: fetch(connection, _ROWS.format(name), id=experiment_id) for name in names}
    return {"experiment_id": experiment_id, "budget": results.budget.iloc[0], "tables": tables} | rows


def experiment_ids(connection: Connection) -> list[str]:
    """The finished experiments, latest first."""
    query = "select experiment_id from experiment_results group by all order by max(finished_at) desc"
    return [row["experiment_id"] for row in fetch(connection, query)]


def choose_experiment(connection: Connection, wanted: str | None) -> str:
    known = experiment_ids(connection)
    if not known:
        raise InputError("No experiment has finished in this project. Run one with `mathtag experiment`.")
    if wanted and wanted not in known:
        raise InputError(f'There is no experiment "{wanted}". {did_you_mean(wanted, known)}')
    return wanted or known[0]


def choose_method(connection: Connection, experiment_id: str, wanted: str | None) -> str:
    """The method whose misses Tables 5 and 6 look at. By default it is TAPT, as in the paper, or else the last one."""
    known = list(_read(connection, "results", experiment_id).method.sort_values().unique())
    if wanted and wanted not in known:
        raise InputError(f'The experiment {experiment_id} has no method "{wanted}". {did_you_mean(wanted, known)}')
    return wanted or ("tapt" if "tapt" in known else known[-1])


def _accuracy_table(results: pd.DataFrame, comparisons: pd.DataFrame) -> Table:
    sizes = results.sort_values("kind").drop_duplicates("kind")
    columns = list(product(sizes.kind, _METRICS))
    rows = []
    for method, group in results.groupby("method"):
        by_column = [group[metric][group.kind == kind] for kind, metric in columns]
        cells = [_percent(seeds.mean()) + _percent(seeds.std(), " ± {:.1f}") for seeds in by_column]
        rows.append([METHODS[str(method)], *cells])
    for label, (method, others) in _LEADS.items():
        leads = comparisons[(comparisons.method == method) & comparisons.against.isin(others)]
        cells = [_smallest_lead(leads[(leads.kind == kind) & (leads.metric == metric)]) for kind, metric in columns]
        if any(cells) and (label != "TAPT - best baseline" or set(leads.against) != {"base"}):
            rows.append([label, *cells])
    counts = ", ".join(f"{row.train_rows:,} and {row.test_rows:,} {row.kind}s" for row in sizes.itertuples())
    seeds = results.groupby(["method", "kind"]).size()
    spread = f"Mean ± standard deviation of {_span(seeds)} seeds." if seeds.max() > 1 else "One seed."
    notes = [f"Rows to train and test on: {counts}. {spread}"]
    if len(comparisons):
        notes.append("In brackets, the p-value of a paired t-test on the test rows. BASE counts as a baseline.")
    header = ["method", *(f"{kind}s {_METRICS[metric]}" for kind, metric in columns)]
    return _table("Table 3: accuracy on the test rows, in percent", header, rows, notes, results)


def _smallest_lead(comparisons: pd.DataFrame) -> str:
    if comparisons.empty:
        return ""
    lead = comparisons.iloc[comparisons.difference.argmin()]
    p_value = " (<0.001)" if lead.p_value < 0.001 else f" ({lead.p_value:.3f})"
    return _percent(lead.difference, "{:+.1f}") + ("" if pd.isna(lead.p_value) else p_value)


def _corpora_table(results: pd.DataFrame) -> Table:
    kinds = results.kind.sort_values().unique()
    base = results[results.method == "base"].set_index("kind").acc_at_3.reindex(kinds)
    rows = [["none (BASE)", *map(_percent, base), "", ""]] if base.count() else []
    for corpus, group in results.groupby("tapt_corpus"):
        tapt = group.set_index("kind").acc_at_3.reindex(kinds)
        cells = [_percent(tapt[kind]) + _percent(tapt[kind] - base[kind], " ({:+.1f})") for kind in kinds]
        rows.append([str(corpus), *cells, *map(_percent, group.iloc[0][["mlm_accuracy_before", "mlm_accuracy"]])])
    header = ["TAPT on", *(f"{kind}s" for kind in kinds), "MLM before", "MLM after"]
    notes = ["One seed. In brackets, the difference from BASE. MLM accuracy is on held-out texts of the corpus."]
    return _table("Table 4: Acc@3 by TAPT's corpus, in percent", header, rows, notes, results)


def _recovery_table(recoveries: pd.DataFrame, method: str, results: pd.DataFrame) -> Table:
    rows = []
    for (kind, misses, alpha), group in recoveries.sort_values("threshold").groupby(["kind", "misses", "alpha"]):
        shares = [f"{_percent(row.recovered)} ({_percent(row.recovered_by_chance)})" for row in group.itertuples()]
        rows.append([f"{kind}s", f"{misses:,}", f"{alpha:g}", *shares])
    title = f"Table 5: misses of {METHODS[method]} that TEXSTR recovers, in percent"
    header = ["kind", "misses", "α", *(f"over {threshold}" for threshold in THRESHOLDS)]
    notes = [
        "A miss has no right label among its three. It is recovered if one of them scores over the threshold, and does "
        "not come after the reference. In brackets, the same for three random wrong labels. One seed."
    ]
    return _table(title, header, rows, notes, _first_seed(results, method))


def ratings_table(connection: Connection, experiment_id: str, method: str) -> Table:
    """Table 6. As in the paper, a rater's relevance is the rating divided by 5, and each rating counts once."""
    ratings = _read(connection, "ratings", experiment_id).query("method == @method")
    rows = []
    for (rank, group), threshold in product(ratings.groupby("rank"), THRESHOLDS):
        by_texstr = (group.texstr > threshold).mean()
        by_raters = (group.rating / 5 > threshold).mean()
        shares = [_percent(by_texstr), _percent(by_raters), _percent(by_raters - by_texstr, "{:+.1f}")]
        rows.append([str(rank), f"{len(group):,}", str(threshold), *shares])
    counts = pd.crosstab(ratings.pair_key, ratings.rating).to_numpy()
    kappa = fleiss_kappa(counts)
    agreement = "Fleiss' kappa needs pairs with two ratings or more, and ratings that differ."
    if kappa is not None:
        agreement = f"Fleiss' kappa is {kappa:.3f}, on the {(counts.sum(1) > 1).sum():,} with two ratings or more."
    notes = [
        f"{counted(ratings.rater.nunique(), 'rater')} scored {len(counts):,} pairs of a text and a label.",
        agreement,
    ]
    notes.append("The sheet has only labels with a TEXSTR of at least 0.5, at α = 0.5.")
    title = f"Table 6: missed labels of {METHODS[method]} by relevance, in percent"
    header = ["candidate", "ratings", "relevance over", "TEXSTR", "raters", "difference"]
    results = _first_seed(_read(connection, "results", experiment_id), method)
    return _table(title, header, rows, notes, results) | {"fleiss_kappa": kappa}


def _table(title: str, header: list[str], rows: list[list[str]], notes: list[str], results: pd.DataFrame) -> Table:
    """The notes end with the encoder and the training steps behind each method in `results`."""
    training = []
    for method, group in results.dropna(subset="encoder").groupby("method"):
        tapt = f"{_span(group.tapt_steps)} steps of TAPT and " if group.tapt_steps.any() else ""
        encoder = group.encoder.iloc[0]
        training.append(f"{METHODS[str(method)]}: {encoder}, {tapt}{_span(group.steps)} steps of fine-tuning.")
    return {"title": title, "header": header, "rows": rows, "notes": notes + (training or ["No encoder was trained."])}


def _read(connection: Connection, table: str, experiment_id: str) -> pd.DataFrame:
    """An experiment's rows of `experiment_<table>`. Methods, kinds and corpora sort in the paper's order."""
    rows = connection.execute(_ROWS.format(table), {"id": experiment_id}).df()
    orders: dict[str, list[str]] = {"method": list(METHODS), "kind": list(KINDS), "tapt_corpus": list(CORPORA)}
    return rows.astype({name: pd.CategoricalDtype(order) for name, order in orders.items() if name in rows})


def _on_own_corpus(results: pd.DataFrame) -> pd.DataFrame:
    """Leave out TAPT on other corpora than the kind's own, which only Table 4 shows."""
    return results[results.tapt_corpus.isna() | (results.tapt_corpus == results.kind.astype(str).map(OWN_CORPUS))]


def _first_seed(results: pd.DataFrame, method: str) -> pd.DataFrame:
    return _on_own_corpus(results).query("method == @method and seed == 0")


def _percent(share: Any, template: str = "{:.1f}") -> str:
    """Empty for a missing share. Adding 0 turns -0.0 into 0.0."""
    return "" if pd.isna(share) else template.format(round(100 * float(share), 1) + 0)


def _span(counts: "pd.Series[int]") -> str:
    return " to ".join(f"{count:,}" for count in sorted({counts.min(), counts.max()}))
