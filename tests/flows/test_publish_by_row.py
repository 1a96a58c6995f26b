"""A publish that replaces only some items' rows gives the tables of one that builds them all."""

import random

import duckdb

from mathtag.core import starter
from mathtag.warehouse import build


def test_edits_units_and_decisions_reach_every_row_that_they_bear_on(small, run, monkeypatch):
    rng = random.Random(0)
    texts = [one.text for one in starter.examples() if one.kind == "problem" and one.code.startswith("4.NF")][:90]
    texts += [f"Mia has {count} stickers and gives away 3. How many stickers are left?" for count in range(4, 10)]
    rows = [[f"i{number}", text, f"unit {number // 6}" if number < 48 else "", ""] for number, text in enumerate(texts)]

    def night():
        small.write_csv("a.csv", [["id", "text", "unit", "standards"], *rows])
        assert run(small).code == 0

    def versions():
        with duckdb.connect() as connection:
            [name] = build.Lake(small.project).manifest().versions.values()
            return (
                connection.read_parquet(str(small.root / "lake" / name).replace("[", "[[]")).order("item_id").fetchall()
            )

    small.append("[retrain]\nitems_per_decision = 0")
    night()
    small.write_csv(
        "decided.csv", [["source", "item_id", "decision"], ["a", "i7", "4.NF.B.3"], ["a", "i90", "K.OA.A.2"]]
    )
    stale, replace = [], build._replace_stale_items

    def counting(connection, *arguments):
        stale.append(len(connection.sql("from stale_items").fetchall()))
        replace(connection, *arguments)

    monkeypatch.setattr(build, "_replace_stale_items", counting)
    assert run(small, "review", "import", small.root / "decided.csv").code == 0
    rows[1][1], rows[13][2], rows[50][3] = rng.choice(texts[50:]), "unit 4", "4.NF.A.1"
    del rows[90], rows[31]
    rows.insert(0, ["new", "Compare 3/8 and 1/2.", "UNIT 6", ""])
    night()
    assert len(stale) == 2 and all(0 < count < 60 for count in stale)

    by_row = small.tables(), versions(), sorted(small.rows("from further_standards"), key=str)
    assert run(small, "rebuild").code == 0
    assert (small.tables(), versions(), sorted(small.rows("from further_standards"), key=str)) == by_row
