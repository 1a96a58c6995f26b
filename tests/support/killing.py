"""Commands in a process that is sent SIGKILL just before it renames a chosen file into place."""

import multiprocessing
import os
import re
import signal
import sys
from pathlib import Path

import pytest

_HEAVY = [
    "fastapi",
    "ftfy",
    "mathtag.commands.runs",
    "mathtag.flows",
    "mathtag.model.training.train",
    "prefect.flow_engine",
    "prefect.task_engine",
    "prefect.utilities.visualization",
    "transformers.models.bert.modeling_bert",
]


def _command(words, pattern, skip):
    from mathtag.cli import main
    from mathtag.model import examples
    from mathtag.model.training import data

    replace, seen = Path.replace, []

    def dying(self, target):
        if pattern and re.search(pattern, str(target)):
            seen.append(target)
            if len(seen) > skip:
                os.kill(os.getpid(), signal.SIGKILL)
        return replace(self, target)

    Path.replace, data.starter_examples = dying, lambda: examples.starter_examples()[::120]
    sys.argv = ["mathtag", *words]
    main()


@pytest.fixture
def killed(monkeypatch, prefect_server):
    """The processes fork from one that has imported the heavy libraries, and share this one's Prefect server."""
    for name, value in prefect_server.items():
        monkeypatch.setenv(name, value)
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_HEAVY)

    def run(workspace, words, pattern, skip=0):
        """Without a pattern, the command runs to its end."""
        words = [*map(str, words), "--project", str(workspace.root)]
        process = context.Process(target=_command, args=(words, pattern, skip))
        process.start()
        process.join(300)
        process.kill()
        assert process.exitcode == (-signal.SIGKILL if pattern else 0), pattern

    return run
