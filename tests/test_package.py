import os
import re
import shutil
import site
import subprocess
import sys
import zipfile

import pytest
from packaging.specifiers import SpecifierSet

LAYERS = ["app", "flows", "tasks", "warehouse", "sql", "model", "formats", "core"]


def source_files(repository):
    paths = (path for layer in LAYERS for path in (repository / layer).rglob("*"))
    return [path.relative_to(repository) for path in paths if path.is_file() and "__pycache__" not in path.parts]


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    for path in [*source_files(repository), "pyproject.toml", "README.md", "LICENSE"]:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(repository / path, folder / path)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", folder], check=True, capture_output=True
    )
    return next(folder.glob("dist/*.whl"))


def test_the_wheel_has_every_source_file(repository, wheel):
    expected = {f"mathtag/{path.as_posix().removeprefix('app/')}" for path in source_files(repository)}
    assert {name for name in zipfile.ZipFile(wheel).namelist() if name.startswith("mathtag/")} == expected


@pytest.mark.long
def test_the_demo_runs_cleanly_from_the_wheel(wheel, tiny_encoder, tmp_path):
    zipfile.ZipFile(wheel).extractall(tmp_path / "installed")
    settings = tmp_path / "installed/mathtag/core/samples/mathtag.toml"
    settings.write_text(f"{settings.read_text()}encoder = '{tiny_encoder}'\nlinear_blend = false\n")
    for path in (tmp_path / "installed/mathtag/core/starter/examples").glob("*.tsv"):
        lines = enumerate(path.read_text(encoding="utf-8").splitlines(keepends=True))
        path.write_text("".join(line for n, line in lines if n % 40 == 0), encoding="utf-8")
    # Without site (-S), the editable install of the checkout is out of sight.
    paths = os.pathsep.join([str(tmp_path / "installed"), *site.getsitepackages()])
    environment = {
        name: value for name, value in os.environ.items() if "VERBOSITY" not in name and "PREFECT" not in name
    }
    environment |= {"PYTHONPATH": paths, "PREFECT_HOME": str(tmp_path / "prefect")}
    command = [sys.executable, "-S", "-m", "mathtag", "demo", "demo"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert not re.search("traceback|warning|error", done.stdout + done.stderr, re.IGNORECASE)
    assert len(done.stderr.splitlines()) < 20
    for part in ("The last run added", "Accepted or reviewed", "Try next"):
        assert part in done.stdout
    assert not re.search(r"MLM|Acc@|TEXSTR|is right|\(s\)", done.stdout)


def test_the_wheel_refuses_a_python_that_its_dependencies_lack(wheel):
    archive = zipfile.ZipFile(wheel)
    [metadata] = (archive.read(name).decode() for name in archive.namelist() if name.endswith("/METADATA"))
    allowed = SpecifierSet(re.search(r"Requires-Python: (.*)", metadata)[1])
    assert list(allowed.filter(["3.11.4", "3.11.5", "3.13.9", "3.14.0"])) == ["3.11.5", "3.13.9"]
