import json
import re
import subprocess
import sys

import duckdb
import pytest

import mathtag
from mathtag.cli import COMMANDS

HEAVY = ("duckdb", "numpy", "pandas", "prefect", "pyarrow", "torch")


def modules_imported_by(*arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "mathtag", *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_help_imports_nothing_heavy():
    imported = modules_imported_by("--help")
    assert "typer" in imported
    assert not imported.intersection(HEAVY)


@pytest.mark.parametrize("arguments", [["status"], ["query", "select 1"], ["run", "--dry-run"]])
def test_quick_looks_never_import_prefect_or_torch(trained_root, arguments):
    assert not modules_imported_by(*arguments, "--project", trained_root) & {"prefect", "torch"}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_listed_command_loads_with_the_common_flags(cli, command):
    subcommand = {"review": ["export"], "models": ["list"], "sources": ["list"], "second-opinion": ["export"]}
    outcome = cli(command, *subcommand.get(command, []), "--help")
    assert [flag for flag in ("--project DIR", "--json", "--debug") if flag not in outcome.out] == [], outcome.err
    assert not re.findall(r"<(?:list|str|path|int|float)\b|[{}]|\[\[", outcome.out)


@pytest.mark.parametrize(
    "usage", ["label [OPTIONS] FILE...", "models diff [OPTIONS] [MODEL]", "sources rename [OPTIONS] OLD NEW"]
)
def test_help_shows_arguments_as_the_manual_does(cli, usage):
    assert cli(*usage.partition(" [")[0].split(), "--help").out.splitlines()[0].endswith(usage)


def test_a_mistyped_command_gets_a_suggestion(cli):
    outcome = cli("backfil")
    assert (outcome.code, "Did you mean 'backfill'" in outcome.err) == (2, True)


def test_a_text_to_suggest_for_may_start_with_a_minus_sign(trained, cli):
    assert len(cli("suggest", "-3 + 5 = ?", "--project", trained.root, "--json").json["suggestions"]) == 3


def test_init_makes_a_project_and_never_overwrites_one(cli, tmp_path):
    assert cli("init", tmp_path / "new", "--json").json == {"project": str(tmp_path / "new")}
    assert "no warehouse yet" in cli("status", "--project", tmp_path / "new").out
    assert "names no source" in cli("run", "--project", tmp_path / "new").err
    for command in ("init", "demo"):
        assert cli(command, tmp_path / "new").code == 2


def test_an_error_is_short_unless_debug_and_json_with_json(cli, tmp_path):
    plain = cli("status", "--project", tmp_path)
    assert (plain.code, len(plain.err.splitlines()), "mathtag init" in plain.err) == (2, 2, True)
    assert "Traceback" in cli("status", "--project", tmp_path, "--debug").err
    assert json.loads(cli("status", "--project", tmp_path, "--json").out)["exit_code"] == 2


def test_query_prints_text_as_text(trained, cli):
    out = cli("query", "select '[bold]x[/bold] :smile:' || chr(27) || '[2J' as t", "--project", trained.root).out
    assert out.splitlines()[-1] == "[bold]x[/bold] :smile: [2J"


def test_query_as_json(trained, cli):
    statement = (
        "select item_id, metadata, 1.5 as x, 'nan'::double as x from items where item_id = 'p121' or item_id = 'v001'"
    )
    [row] = cli("query", statement, "--project", trained.root, "--json").json
    assert (list(row["metadata"]), row["x"], row["x_4"]) == (["channel"], 1.5, None)
    assert cli("query", "from items limit 0", "--project", trained.root, "--json").json == []
    assert cli("query", "from runs", "--project", trained.root, "--json").json[0]["started_at"].endswith("+00:00")


@pytest.mark.parametrize(
    ("statement", "message"), [("delete from items", "read-only"), ("from itemz", "itemz"), (" ", "empty")]
)
def test_a_bad_query_is_wrong_input(trained, cli, statement, message):
    outcome = cli("query", statement, "--project", trained.root)
    assert (outcome.code, message in outcome.err) == (2, True)


def test_the_python_api(trained):
    assert sorted(mathtag.__all__) == [
        "MathtagError",
        "__version__",
        "label",
        "query",
        "run",
        "score_answers",
        "suggest",
    ]
    [(text, code)] = trained.rows("select text, predicted_code from labeled_items where item_id = 'v001'")
    found = mathtag.suggest(text, kind="title", project=trained.root, top_k=5)
    assert (list(found), list(found["rank"]), found["code"][0]) == (
        ["rank", "code", "probability", "description"],
        [1, 2, 3, 4, 5],
        code,
    )
    assert list(
        mathtag.query("select grade from standards where code = ?", ["K.G.A.1"], project=trained.root).grade
    ) == ["K"]
    with pytest.raises(mathtag.MathtagError, match='Did you mean "title"'):
        mathtag.suggest(text, kind="titles", project=trained.root)


def test_query_works_beside_a_connection_of_the_users_own(trained):
    with duckdb.connect(trained.root / "warehouse.duckdb", read_only=True):
        assert trained.rows("select count(*) from labeled_items") == [(391,)]
