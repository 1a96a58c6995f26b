import csv
import json
import os
import re
import shutil
import sys
import threading
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import settings

import mathtag
from mathtag.cli import main
from mathtag.core import starter
from mathtag.core.environment import QUIET_LIBRARIES, set_defaults
from mathtag.core.project import SAMPLES, Project

pytest_plugins = ["servers"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Before Prefect is imported: tests never touch the user's Prefect database, server or starter model.
_HOME = TemporaryDirectory(prefix="mathtag-tests-", ignore_cleanup_errors=True)
os.environ["PREFECT_HOME"] = f"{_HOME.name}/prefect"
os.environ["MATHTAG_CACHE_DIR"] = f"{_HOME.name}/cache"
for variable in ("PREFECT_API_URL", "YOUTUBE_API_KEY"):
    os.environ.pop(variable, None)
set_defaults(QUIET_LIBRARIES)
if "PYTEST_XDIST_WORKER" in os.environ:  # the workers share the cores
    set_defaults({"OMP_NUM_THREADS": "1"})

ROOT = Path(__file__).parents[1]


def pytest_collection_modifyitems(items):
    """Long tests go first, so that one worker does not wait for the other at the end."""
    items.sort(key=lambda item: not item.get_closest_marker("long"))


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
def loopback(tmp_path):
    """The URL of a web server for the test's folder."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}"
    server.shutdown()
    server.server_close()


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A real, untrained BERT that learns in seconds. Like a sentence encoder, it has no MLM head."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    text = " ".join([*starter.summaries().values(), *(example.text for example in starter.examples())])
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set(re.findall(r"[a-z]+|\S", text.lower())))]
    folder = tmp_path_factory.mktemp("encoder")
    BertTokenizer(vocab={word: index for index, word in enumerate(words)}).save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    BertModel(BertConfig(vocab_size=len(words), **shape)).save_pretrained(folder)
    return folder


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

    def published(self):
        return (self.root / "warehouse.duckdb").read_bytes(), (self.root / "lake/manifest.json").read_bytes()

    @property
    def project(self):
        return Project.open(self.root)


@pytest.fixture
def few_examples(monkeypatch):
    """For a test that trains, and does not look at how well."""
    from mathtag.tasks.training import data, examples

    monkeypatch.setattr(data, "starter_examples", lambda: examples.starter_examples()[::30])


@pytest.fixture(scope="session")
def trained_root(tmp_path_factory, tiny_encoder):
    from mathtag.flows.launch import launch
    from mathtag.tasks.training import data
    from mathtag.tasks.training.examples import starter_examples

    root = tmp_path_factory.mktemp("trained")
    Project.create_demo(root)
    sources = (SAMPLES / "mathtag.toml").read_text().split("[train]")[0]
    train = f"encoder = '{tiny_encoder}'\ntapt_steps = 5\nepochs = 1\nlearning_rate = 0.003\n"
    (root / "mathtag.toml").write_text(f"{sources}[train]\n{train}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(data, "starter_examples", lambda: starter_examples()[::3])
        launch(Project.open(root), "run")
    return root


@pytest.fixture
def trained(trained_root, tmp_path):
    """A copy of the demo's content after a whole run, in a folder with an awkward name."""
    return Workspace(Path(shutil.copytree(trained_root, tmp_path / "it's year=2026 [b]")))


@pytest.fixture(scope="session")
def builtin_lake(tmp_path_factory):
    from mathtag.tasks.taxonomy.load import builtin_taxonomy
    from mathtag.tasks.taxonomy.store import store_taxonomy
    from mathtag.warehouse.lake import Lake

    lake = Lake(Project.create(tmp_path_factory.mktemp("builtin")))
    store_taxonomy(lake, builtin_taxonomy())
    return lake.root


@pytest.fixture
def empty(builtin_lake, tmp_path):
    """A project without sources. It starts with the built-in taxonomy's similarities, which take seconds."""
    root = tmp_path / "project"
    shutil.copytree(builtin_lake, root / "lake")
    (root / "mathtag.toml").touch()
    return Workspace(root)
