"""A real PostgreSQL server on a loopback port, for tests and benchmarks."""

import os
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

PASSWORD = "s3cr3t-Pa55"


def programs() -> Path | None:
    """The folder of Debian's server, or of the one on the PATH."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True), shutil.which("initdb")]
    return Path(found[0]).resolve().parent if found[0] else None


@contextmanager
def running_postgres() -> Iterator[str]:
    """Yields the URL of its first database."""
    user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
    with TemporaryDirectory() as folder, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)

        def run(program: str, *arguments: str) -> None:
            command = [programs() / program, "--pgdata", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL, user=user, cwd=folder)

        login = ["--username=catalog", "--auth=scram-sha-256", f"--pwfile={folder}/password"]
        run("initdb", "--no-sync", "--encoding=UTF8", "--locale=C", *login)
        run("pg_ctl", "start", "--log", f"{folder}/log", "-o", f"-h 127.0.0.1 -p {port} -k {folder}")
        try:
            yield f"postgresql://catalog:{PASSWORD}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "--mode=immediate")
