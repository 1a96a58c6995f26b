"""A killed process and a full disk."""

import resource
import shutil
import subprocess
from contextlib import contextmanager

import pytest

HEADER = ["id", "text", "standards"]
TRAIN = ["train", "--promote"]
# The file that is about to be renamed into place, and how many like it are let through first.
STAGES = [
    ("/raw/", 0),
    ("/cleaned/", 0),
    ("/items/", 0),
    ("/splits/", 0),
    ("/corpora/", 2),
    (r"/checkpoints/.*tapt", 0),
    (r"/checkpoints/.*fine", 0),
    (r"/models/\d[^/]*$", 0),
    ("/predictions/", 1),
    ("/evaluations/", 0),
    ("/history/", 0),
    ("/manifest.json", 0),
]


@pytest.mark.long
@pytest.mark.usefixtures("few_examples")
def test_a_kill_in_each_stage_leaves_the_warehouse_whole(small, run, killed):
    small.edit("[train]", "[run]\nshard_rows = 25\n[train]")
    assert run(small).code == 0
    small.edit("[train]", "[train]\nlinear_blend = false\nmax_steps = 5")
    small.write_csv("a.csv", [HEADER, *small.catalog[5:], ["x", "Halve 8", "3.OA.A.2"]])
    undisturbed, before = small.copy("undisturbed"), small.published()
    for pattern, skip in STAGES:
        killed(small, TRAIN, pattern, skip)
        assert small.published() == before, pattern
    assert run(small, "status").json["last_run"]["outcome"] == "killed"
    killed(small, TRAIN, r"/warehouse\.duckdb")
    assert small.published()[0] == before[0]

    assert run(small).json["last_run"]["texts_labeled"] == 0
    killed(undisturbed, TRAIN, pattern=None)  # in a like process, since the count of threads moves the last bits
    assert small.tables() == undisturbed.tables()
    assert small.rows("select outcome from runs")[2:] == [("killed",)] * len(STAGES) + [("published",)] * 2
    assert small.rows("select count(*) from models") == [(2,)]
    assert not [*small.root.rglob(".tmp-*"), *small.root.glob("lake/checkpoints/*")]


@contextmanager
def small_disk(workspace):
    """The project on a real file system that has little room left."""
    aside = workspace.root.rename(workspace.root.with_name("aside"))
    workspace.root.mkdir()
    size = sum(path.stat().st_size + 4096 for path in aside.rglob("*")) + 500_000
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", f"size={size}", "none", workspace.root], capture_output=True
    ).returncode:
        pytest.skip("mounting a file system needs privileges")
    try:
        shutil.copytree(aside, workspace.root, dirs_exist_ok=True)
        yield
        shutil.copytree(workspace.root, aside, dirs_exist_ok=True)
    finally:
        subprocess.run(["umount", "--lazy", workspace.root], check=True)
    aside.replace(workspace.root)


@contextmanager
def small_files(_):
    """Writes fail past a size, which needs no privileges."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("cramped", [small_disk, small_files])
def test_a_full_disk_leaves_the_warehouse_whole(small, run, cramped):
    undisturbed, before = small.copy("undisturbed"), small.published()
    assert run(undisturbed).code == 0
    with cramped(small):
        outcome = run(small)
        assert (outcome.code, "free disk space" in outcome.err) == (1, True), outcome.err
        assert small.published() == before
    assert run(small).json["last_run"]["texts_labeled"] == 0
    assert small.tables() == undisturbed.tables()
    assert small.rows("select outcome, items from runs")[1:] == [("failed", 60), ("published", 60)]
