import csv
import json
import os
import re
import shutil
import sys
import tarfile
import threading
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

import certifi
import duckdb
import pytest
from filelock import FileLock
from hypothesis import settings

import mathtag
from mathtag.cli import main
from mathtag.core import retries, starter
from mathtag.core.environment import QUIET_LIBRARIES, collect_garbage_seldom, set_defaults
from mathtag.core.project import SAMPLES, Project
from mathtag.core.starter import common_core

pytest_plugins = ["answering", "killing", "servers"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Before Prefect is imported: tests never touch the user's Prefect database, server or starter model.
_HOME = TemporaryDirectory(prefix="mathtag-tests-", ignore_cleanup_errors=True)
os.environ["PREFECT_HOME"] = f"{_HOME.name}/prefect"
os.environ["MATHTAG_CACHE_DIR"] = f"{_HOME.name}/cache"
for variable in ("PREFECT_API_URL", "YOUTUBE_API_KEY", "MATHTAG_WEBHOOK_URL", "MATHTAG_LLM_API_KEY"):
    os.environ.pop(variable, None)
set_defaults(QUIET_LIBRARIES)
# The server's bookkeeping of task runs would take a good part of the cores. The test of `serve` has it on.
for service in ("TASK_RUN_RECORDER", "EVENT_PERSISTER", "TRIGGERS"):
    os.environ[f"PREFECT_SERVER_SERVICES_{service}_ENABLED"] = "false"
os.environ["PREFECT_SERVER_REGISTER_BLOCKS_ON_START"] = "false"
# Each of Prefect's clients reads the trusted certificates, even for plain HTTP. One is read sooner than all.
_CERTIFICATE = Path(_HOME.name, "certificate.pem")
_CERTIFICATE.write_text("".join(certifi.contents().partition("-----END CERTIFICATE-----")[:2]), encoding="utf-8")
os.environ["PREFECT_API_SSL_CERT_FILE"] = str(_CERTIFICATE)

retries.STEP_WAIT_SECONDS[:] = [0, 0]
collect_garbage_seldom()

ROOT = Path(__file__).parents[1]


def pytest_collection_modifyitems(items):
    """Long tests go first, so that one worker does not wait for the other at the end.

    The second worker starts at the middle. It gets those that need not wait for the shared model to be trained.
    """
    apart = [item for item in items if item.get_closest_marker("long") and "trained_root" not in item.fixturenames]
    others = sorted((item for item in items if item not in apart), key=lambda item: not item.get_closest_marker("long"))
    items[:] = others[: len(items) // 2] + apart + others[len(items) // 2 :]


@pytest.fixture(scope="session")
def repository():
    return ROOT


@pytest.fixture(scope="session")
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data is not beside this checkout")
    return folder


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run a command in this process, so that all tests share one temporary Prefect server."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["mathtag", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return Outcome(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def prefect_server(tmp_path):
    """The environment by which another process reports to this one's temporary Prefect server."""
    from prefect.settings import get_current_settings

    mathtag.flows.server.reach_prefect(tmp_path)
    api = get_current_settings().api
    return {"PREFECT_API_URL": api.url, "PREFECT_API_AUTH_STRING": api.auth_string.get_secret_value()}


@pytest.fixture
def loopback(tmp_path):
    """The URL of a web server for the test's folder."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}"
    server.shutdown()
    server.server_close()


def made_once(tmp_path_factory, name, make):
    """A folder that the first test process to need it fills for all."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    with FileLock(folder.with_suffix(".lock")):
        if not folder.with_suffix(".done").exists():
            make(folder)
            folder.with_suffix(".done").touch()
    return folder


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A real, untrained BERT that learns in seconds. Like a sentence encoder, it has no MLM head."""
    return made_once(tmp_path_factory, "encoder", _save_tiny_encoder)


def _save_tiny_encoder(folder):
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    text = " ".join(
        [*[one.summary for one in common_core().standards], *(example.text for example in starter.examples())]
    )
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set(re.findall(r"[a-z]+|\S", text.lower())))]
    BertTokenizer(vocab={word: index for index, word in enumerate(words)}).save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    BertModel(BertConfig(vocab_size=len(words), **shape)).save_pretrained(folder)


@pytest.fixture(scope="session")
def sentence_encoder(tmp_path_factory):
    """The real MiniLM in this process's cache, exported once for all."""
    from mathtag.core.files import cache_folder
    from mathtag.tasks.answers.vectors import SentenceEncoder

    def make(folder):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("MATHTAG_CACHE_DIR", str(folder))
            SentenceEncoder(None).load()

    shutil.copytree(made_once(tmp_path_factory, "sentences", make), cache_folder(), dirs_exist_ok=True)


class Workspace:
    """A project folder under test."""

    def __init__(self, root):
        self.root = root
        self.settings = root / "mathtag.toml"

    def write_csv(self, name, rows):
        with (self.root / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)

    def add_source(self, name, rows=None, kind="problem", extra=""):
        if rows is not None:
            self.write_csv(f"{name}.csv", rows)
        self.append(f'[[sources]]\nname = "{name}"\ntype = "file"\npath = "{name}.csv"\nkind = "{kind}"\n{extra}')

    def append(self, toml):
        self.settings.write_text(f"{self.settings.read_text()}\n{toml}\n")

    def edit(self, old, new, name="mathtag.toml"):
        text = (self.root / name).read_text(encoding="utf-8")
        assert old in text
        (self.root / name).write_text(text.replace(old, new), encoding="utf-8")

    def rows(self, sql):
        return list(mathtag.query(sql, project=self.root).itertuples(index=False, name=None))

    def tables(self):
        """The rows that any way to the same inputs, settings and model must give."""
        queries = [
            "select * exclude (split, split_is_given) from items",
            "select * exclude (run_id, model_id) from predictions",
            "select * exclude (run_id, model_id) from labeled_items",
            "select * exclude (model_id) from label_counts",
            "select source, rows_read, items, repeats, rejects, labeled from sources",
            *(
                f"from {table}"
                for table in ("rejects", "unusable_labels", "texstr_scores", "item_standards", "standard_coverage")
            ),
        ]
        with duckdb.connect(self.root / "warehouse.duckdb", read_only=True) as connection:
            return [connection.sql(f"from ({query}) order by all").fetchall() for query in queries]

    def copy(self, name):
        return Workspace(Path(shutil.copytree(self.root, self.root.with_name(name))))

    def published(self):
        return (self.root / "warehouse.duckdb").read_bytes(), (self.root / "lake/manifest.json").read_bytes()

    @property
    def project(self):
        return Project.open(self.root)


@pytest.fixture
def few_examples(monkeypatch):
    """For a test that trains, and does not look at how well."""
    from mathtag.model import examples
    from mathtag.model.training import data, transfer

    monkeypatch.setattr(data, "starter_examples", lambda: examples.starter_examples()[::120])
    monkeypatch.setattr(transfer, "starter_examples", lambda: examples.starter_examples()[::120])


@pytest.fixture(scope="session")
def trained_root(tmp_path_factory, tiny_encoder):
    from mathtag.model.examples import starter_examples
    from mathtag.model.training import data

    def make(root):
        Project.create_demo(root)
        sources = (SAMPLES / "mathtag.toml").read_text().split("[train]")[0]
        train = f"encoder = '{tiny_encoder}'\ntapt_steps = 5\nepochs = 1\nlearning_rate = 0.003\n"
        (root / "mathtag.toml").write_text(f"{sources}[train]\n{train}")
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(data, "starter_examples", lambda: starter_examples()[::12])
            mathtag.flows.server.reach_prefect(root.parent)
            mathtag.flows.nightly(root)

    return made_once(tmp_path_factory, "trained", make)


@pytest.fixture
def trained(trained_root, tmp_path):
    """A copy of the demo's content after a whole run, in a folder with an awkward name."""
    return Workspace(Path(shutil.copytree(trained_root, tmp_path / "it's year=2026 [b]")))


@pytest.fixture(scope="session")
def distilled(trained_root, tmp_path_factory):
    """The folder of the trained model's distilled model, beside a copy of that model."""
    from mathtag.model import examples
    from mathtag.model.training import transfer
    from mathtag.tasks.training import choice

    def make(root):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(transfer, "starter_examples", lambda: examples.starter_examples()[::24])
            choice.model_to_label_with(Project.open(shutil.copytree(trained_root, root)), "fast")

    return next(made_once(tmp_path_factory, "distilled", make).glob("models/*-fast-*"))


@pytest.fixture(scope="session")
def builtin_lake(tmp_path_factory):
    from mathtag.tasks.taxonomy.store import update_taxonomy
    from mathtag.warehouse.lake import Lake

    def make(root):
        update_taxonomy(Lake(Project.create(root)))

    return made_once(tmp_path_factory, "builtin", make) / "lake"


@pytest.fixture
def unpack(repository, tmp_path):
    """A small project that the release of a format stored."""

    def unpacked(version):
        with tarfile.open(repository / f"tests/cases/format-{version}.tar.xz") as archive:
            archive.extractall(tmp_path, filter="data")
        return Workspace(tmp_path / f"format-{version}")

    return unpacked


@pytest.fixture
def small(trained):
    """The trained model, with `a`, a source of 60 problems, instead of the demo's. Half have a reference label."""
    from mathtag.warehouse.lake import Lake

    settings, lake = trained.settings.read_text(), Lake(trained.project)
    trained.settings.write_text(settings[: settings.index("[[sources]]")] + settings[settings.index("[train]") :])
    lake.commit(lake.manifest().but(sources=[], splits=[], corpora=None, gaps=[], versions={}))
    picked = [one for one in starter.examples() if one.kind == "problem"][1::300][:60]
    trained.catalog = [[f"p{n}", one.text, one.code if n % 2 else ""] for n, one in enumerate(picked)]
    trained.add_source("a", [["id", "text", "standards"], *trained.catalog])
    return trained


@pytest.fixture
def after_shared_run(run, tmp_path_factory):
    """Bring a workspace to the state after a command. The first test to ask for that name runs it for all."""

    def advance(workspace, name, *words):
        def make(folder):
            outcome = run(workspace, *words)
            assert outcome.code == 0, outcome.err
            shutil.copytree(workspace.root, folder)

        saved = made_once(tmp_path_factory, name, make)
        shutil.rmtree(workspace.root)
        shutil.copytree(saved, workspace.root)
        return workspace

    return advance


@pytest.fixture
def small_published(small, after_shared_run):
    """Turns `small` into the project after its first run."""
    after_shared_run(small, "small")


@pytest.fixture
def run(cli):
    """A command on a workspace, with its result as JSON."""
    return lambda workspace, *words: cli(*(words or ["run"]), "--project", workspace.root, "--json")


@pytest.fixture
def empty(builtin_lake, tmp_path):
    """A project without sources. It starts with the built-in taxonomy's similarities, which take seconds."""
    root = tmp_path / "project"
    shutil.copytree(builtin_lake, root / "lake")
    (root / "mathtag.toml").touch()
    return Workspace(root)
