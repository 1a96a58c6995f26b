import csv
import io
import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mathtag.core import starter
from mathtag.core.errors import MathtagError
from mathtag.core.parallel import processes
from mathtag.formats.writers import files as writers
from mathtag.tasks.labeling import bulk


@given(st.lists(st.tuples(st.none() | st.text(' \t\r\n\x1f\xa0,"=+-@1.é'), st.integers(0, 10_000)), max_size=5))
def test_a_csv_is_what_python_would_write(rows):
    rows = [{"text": text, "share": number / 10_000, "sure": number > 50} for text, number in rows]
    schema, ours = pa.schema({"text": pa.string(), "share": pa.float64(), "sure": pa.bool_()}), io.BytesIO()
    writers.write_delimited(ours, [pa.Table.from_pylist(rows, schema)] * 2, ",")
    safe = [[writers.spreadsheet_safe(row["text"] or ""), row["share"], str(row["sure"]).lower()] for row in rows]
    csv.writer(theirs := io.StringIO()).writerows([schema.names, *safe, *safe])
    assert ours.getvalue().decode() == theirs.getvalue()


def test_worker_processes_write_the_same_file(distilled, cli, tmp_path, monkeypatch):
    rows = [[at % 390, one.text, one.kind] for at, one in enumerate(starter.examples()[::155][:395])]
    rows[60:120] = [[f"blank {at}", "", "title"] for at in range(60)]
    with (tmp_path / "in.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["id", "text", "kind"], *rows])

    def label():
        options = ["--profile", "fast", "--out", tmp_path / "out.csv", "--project", distilled.parents[1], "--json"]
        return cli("label", tmp_path / "in.csv", *options).json, (tmp_path / "out.csv").read_bytes()

    alone = label()
    assert (alone[0]["model_id"], alone[0]["rows"], alone[0]["rejected"]) == (distilled.name, len(rows), 60)
    monkeypatch.setattr(bulk, "SHARD_ROWS", 30)
    monkeypatch.setattr("mathtag.tasks.training.distilling.LARGE_ROWS", 100)
    monkeypatch.setattr(bulk, "worker_count", lambda wanted: 2)
    monkeypatch.setattr("mathtag.tasks.labeling.results.load_model", None)  # only other processes can label
    assert label() == alone


def test_a_killed_worker_is_an_error_with_a_remedy():
    with pytest.raises(MathtagError, match=r"Set run\.workers"), processes(1) as pool:
        pool.submit(os._exit, 9).result()


def test_workers_end_with_a_killed_parent():
    script = """if True:
        import os, time
        from mathtag.core.parallel import processes
        with processes(1) as pool:
            print(pool.submit(os.getpid).result(), flush=True)
            pool.submit(time.sleep, 600).result()"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    deadline = time.monotonic() + 60
    with suppress(psutil.NoSuchProcess):
        while worker.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.1)
