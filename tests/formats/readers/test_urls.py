import errno
import gc
import gzip
import io
import shutil
import socket
import sys
import tempfile
import uuid
from http.server import SimpleHTTPRequestHandler

import fsspec
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mathtag.core import retries
from mathtag.core.errors import InputError, MathtagError
from mathtag.core.settings import Source
from mathtag.core.urls import hide_secrets, public_name
from mathtag.formats.readers import remote
from mathtag.tasks.ingest.inputs import named_inputs

CSV = b"id,text\n1,Add\n"


def inputs_at(url, **settings):
    return named_inputs([url], Source(name="s", path=url, kind="problem", **settings))


def column(inputs, name="location"):
    return [value for table in inputs.tables() for value in table[name].to_pylist()]


def with_secrets(url):
    return url.replace("://", "://me:secret@") + "?token=secret"


@pytest.fixture(autouse=True)
def without_waiting(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_WAIT_SECONDS", 0)
    monkeypatch.setattr("socketserver.BaseServer.serve_forever.__defaults__", (0.01,))


@pytest.fixture(params=["memory", "http", "file"])
def serve(request, tmp_path):
    """Puts files in a folder, and gives its URL."""
    folder = f"memory://{uuid.uuid4().hex}" if request.param == "memory" else f"file://{tmp_path}"

    def put(files):
        for name, content in files.items():
            with fsspec.open(f"{folder}/{name}", "wb") as file:
                file.write(content)
        return request.getfixturevalue("loopback") if request.param == "http" else folder

    return put


def test_every_format_at_a_url(serve):
    pq.write_table(pa.table({"text": ["Add"]}), parquet := io.BytesIO())
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"] = "text", "Add"
    book.save(workbook := io.BytesIO())
    files = {"a é.csv": CSV, "b.csv.gz": gzip.compress(CSV), "c.json": b'["Add"]', "d/e.parquet": parquet.getvalue()}
    url = serve(files | {"d/f.xlsx": workbook.getvalue(), "README.txt": b"", ".g.csv": b"", "h.md": b""})
    assert column(inputs_at(f"{url}/"), "text") == ["Add"] * 5
    start = url.removeprefix("file://")
    assert column(inputs_at(f"{url}/*.csv")) == column(inputs_at(f"{url}/a é.csv")) == [f"{start}/a é.csv:2"]
    assert column(inputs_at(f"{url}/*/e.*")) == column(inputs_at(f"{url}/**/*.parquet")) == [f"{start}/d/e.parquet:1"]
    for missing in ("x.csv", "*.tsv", "x/"):
        with pytest.raises(InputError, match=r"not found|no .*file at"):
            inputs_at(f"{url}/{missing}").check()


def test_the_newest_dump_and_the_skills_beside_it(serve):
    url = serve({"p-2026-01-30.csv": b"", "p-2026-01-31.csv": CSV, "Skills.csv": b"problem_id,code\n1,K.CC.A.1\n"})
    inputs = inputs_at(f"{url}/p-*", type="assistments", mode="latest")
    before = inputs.fingerprint()
    assert column(inputs, "standards") == ["K.CC.A.1"]
    serve({"Skills.csv": b"problem_id,code\n1,K.CC.A.2\n"})
    assert inputs_at(f"{url}/p-*", type="assistments", mode="latest").fingerprint() != before
    assert inputs_at(f"{url}/Skills.csv").files[0].modified() > 0


def test_a_file_is_downloaded_once_and_its_copy_is_removed(tmp_path, site, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    site.pages["/a.csv"] = CSV
    inputs = inputs_at(with_secrets(f"{site.url}/a.csv"))
    inputs.check()
    site.pages["/a.csv"] = b"id,text\n2,Halve\n"
    assert (column(inputs, "text"), len(site.requests), len(list(tmp_path.iterdir()))) == (["Add"], 1, 1)
    assert "secret" not in repr(inputs.files) + column(inputs)[0]
    del inputs
    gc.collect()
    assert not list(tmp_path.iterdir())


def test_a_full_temporary_folder_is_named(site, monkeypatch):
    def copy_to_a_full_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shutil, "copyfileobj", copy_to_a_full_disk)
    site.pages["/a.csv"] = CSV
    with pytest.raises(MathtagError, match=r"cannot be copied to .*No space.*\n.*TMPDIR"):
        inputs_at(f"{site.url}/a.csv").check()


def test_a_subfolder_that_cannot_be_listed_is_an_error_if_it_may_hold_matches(site):
    site.pages = {"/": '<a href="a/">a</a><a href="b/">b</a>', "/a/": '<a href="a.csv">a</a>', "/a/a.csv": CSV}
    site.script["/b/"] = [(403, "", {})]
    assert column(inputs_at(f"{site.url}/a*/*.csv"), "text") == ["Add"]
    with pytest.raises(InputError, match="/b/ may not be read"):
        inputs_at(f"{site.url}/")


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (b"200 OK\r\nContent-Length: 99\r\n\r\n" + CSV, "cannot be read: the download was cut off"),
        (b"200 OK\r\nTransfer-Encoding: chunked\r\n\r\ne\r\n" + CSV + b"\r\n", "cannot be read: the download was cut"),
        (b"200 OK\r\n\r\n" + CSV, "cannot be read: it ended after 14 of 99 bytes"),
        (b"404 Not Found\r\n\r\n", "is not found"),
        (b"403 Forbidden\r\n\r\n", "may not be read: the server answers 403"),
        (b"503 Busy\r\n\r\n", "cannot be read: the server answers 503"),
    ],
)
def test_a_failed_download_is_an_error(tmp_path, loopback, monkeypatch, answer, message):
    (tmp_path / "a.csv").write_bytes(b" " * 99)
    monkeypatch.setattr(SimpleHTTPRequestHandler, "do_GET", lambda self: self.wfile.write(b"HTTP/1.1 " + answer))
    inputs = inputs_at(with_secrets(f"{loopback}/a.csv"))
    for read in (inputs.check, inputs.fingerprint):
        with pytest.raises(MathtagError, match=f"^{loopback}/a.csv {message}.*\n.") as raised:
            read()
        assert "secret" not in str(raised.value)


@pytest.mark.parametrize("name", ["a.csv", "*.csv"])
def test_a_refused_connection(name):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(MathtagError, match=r"cannot be read: Cannot connect.*\n.*try again"):
            inputs_at(f"http://127.0.0.1:{deaf.getsockname()[1]}/{name}").check()


def test_an_unknown_protocol_and_a_missing_driver(monkeypatch):
    monkeypatch.setitem(sys.modules, "s3fs", None)
    for url, message in [("s4://b/a.csv", 'there is no protocol "s4"'), ("s3://b/a.csv", ".*\n.*pip install s3fs")]:
        with pytest.raises(InputError, match=f"^{url}: {message}"):
            inputs_at(with_secrets(url)).check()


def test_a_youtube_address_is_not_downloaded(monkeypatch):
    monkeypatch.setattr(remote, "list_matches", None)
    with pytest.raises(InputError, match='type = "youtube"'):
        inputs_at("https://www.youtube.com/@sums")


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("exports/a@b?.csv", "exports/a@b?.csv"),
        ("https://me:p@ss@host:8080/a@b.csv?sig=x@y#z", "https://host:8080/a@b.csv"),
        ("https://me@corp.org:pa/ss@host/a.csv", "https://host/a.csv"),
        ("https://host:8080/a@b.csv", "https://host:8080/a@b.csv"),
        ("s3://KEY:se/cret@bucket/part-?.csv", "s3://bucket/part-?.csv"),
        ("s3://bucket/a#1.csv?versionId=3", "s3://bucket/a#1.csv"),
        ("simplecache::https://token@host/a.csv?x", "simplecache::https://host/a.csv"),
    ],
)
def test_public_names(written, shown):
    assert public_name(written) == shown


def test_a_drivers_message_loses_the_secrets():
    assert hide_secrets('Bad bucket "KEY:secret@b"', "s3://KEY:secret@b/a") == 'Bad bucket "...:...@b"'
    playlist = "https://www.youtube.com/playlist?list=PLabc"
    assert hide_secrets(f"{playlist}, or {playlist}&key=k") == f"{playlist}, or https://www.youtube.com/playlist"


def test_a_signed_url_is_sent_as_it_is_spelled_also_after_a_redirect(site):
    signed = "/bucket/a.csv?X-Amz-Credential=key%2F2026%2Fs3&X-Amz-Signature=a%2Bb%3D%7E"
    site.pages["/bucket/a.csv"] = CSV
    site.script["/a.csv"] = [(302, "", {"Location": site.url + signed})] * 9
    for path in ("/a.csv", signed):
        assert column(inputs_at(site.url + path), "text") == ["Add"]
    assert {request.target for request in site.requests} == {"/a.csv", signed}


@pytest.mark.parametrize("path", ["/a.csv", "/"])
def test_a_server_fault_is_tried_again(site, path):
    site.pages = {"/a.csv": CSV, "/": '<a href="a.csv">a.csv</a>'}
    site.script[path] = [(503, "", {}), (429, "", {})]
    assert column(inputs_at(site.url + path), "text") == ["Add"]
    site.script[path] = [(503, "", {})] * retries.ATTEMPTS
    with pytest.raises(MathtagError, match="the server answers 503"):
        column(inputs_at(site.url + path))


def test_from_a_server_that_gives_no_size_two_downloads_must_agree(site):
    bodies = iter([CSV])  # only the first is cut off
    site.answer = lambda _: (200, next(bodies, CSV + b"2,Halve\n"), {"Content-Length": None})
    assert column(inputs_at(f"{site.url}/a.csv"), "text") == ["Add", "Halve"]
