"""Loopback servers that stand in for the standards site, YouTube and a language model."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest

from mathtag.core import retries
from mathtag.tasks.ingest.youtube import store


class Server:
    """Answers from `script` while it has a reply for the path, and otherwise by `answer`."""

    def __init__(self):
        self.requests, self.script, self.tunnels = [], {}, []
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                url = urlsplit(self.path)
                request = SimpleNamespace(
                    target=self.path, path=url.path, query=dict(parse_qsl(url.query)), headers=self.headers
                )
                request.at = time.monotonic()
                request.body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                server.requests.append(request)
                scripted = server.script.get(url.path) and server.script[url.path].pop(0)
                reply = scripted() if callable(scripted) else scripted
                request.status, body, headers = reply or server.answer(request)
                if isinstance(body, dict):
                    body = json.dumps(body)
                if isinstance(body, str):
                    body = body.encode()
                with suppress(OSError):  # the client may have timed out
                    self.send_response(request.status)
                    for name, value in {"Content-Length": len(body), **headers}.items():
                        if value is not None:
                            self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(body)

            do_POST = do_GET

            def do_CONNECT(self):
                server.tunnels.append(self.path)
                self.send_error(502)

            def log_message(self, *_):
                pass

        self.http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.http.server_port}"
        threading.Thread(target=self.http.serve_forever, args=[0.01], daemon=True).start()

    def take_requests(self):
        taken, self.requests = self.requests, []
        return taken

    def close(self):
        self.http.shutdown()
        self.http.server_close()


class Site(Server):
    def __init__(self):
        super().__init__()
        self.pages = {}

    def answer(self, request):
        if request.path not in self.pages:
            return 404, "", {}
        return 200, self.pages[request.path], {"Content-Type": "text/html"}


class Llm(Server):
    """Chooses the second candidate, and is sure, unless a test sets `choose`."""

    PATH = "/v1/chat/completions"

    def __init__(self):
        super().__init__()
        self.choose = lambda item, codes: {"standards": [codes[1]], "sure": True, "reason": "It fits."}

    @staticmethod
    def question(body):
        """The item and the candidates' codes of a request's body."""
        _, item, _, _, *candidates = body["messages"][-1]["content"].split("\n")
        return json.loads(item), [line.partition(":")[0] for line in candidates]

    @staticmethod
    def completion(content, finish_reason="stop"):
        message = {"role": "assistant", "content": content if isinstance(content, str) else json.dumps(content)}
        usage = {"prompt_tokens": 900, "completion_tokens": 30}
        return {"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage}

    def answer(self, request):
        return 200, self.completion(self.choose(*self.question(json.loads(request.body)))), {}

    def asked(self):
        """The items of the requests since the last call."""
        return [self.question(json.loads(request.body))[0] for request in self.take_requests()]

    def settings(self, extra=""):
        return f'[second_opinion]\nurl = "{self.url}/v1"\nmodel = "sage"\n{extra}'


class YouTube(Server):
    KEY = "not-a-real-key-4711"
    CHANNEL = "UC" + "c" * 22

    def __init__(self):
        super().__init__()
        self.titles, self.playlists, self.searches = {}, {"UUuploads": []}, {}
        self.quota = {"search": 10**6, "other": 10**6}
        self.days = 0

    def add(self, count, playlist="UUuploads", first=True):
        ids = [f"video{len(self.titles) + number:06}" for number in range(count)]
        self.titles |= {video_id: f"Lesson on {video_id}" for video_id in ids}
        old = self.playlists.get(playlist, [])
        self.playlists[playlist] = ids + old if first else old + ids
        return ids

    @staticmethod
    def error(status, reason, message="No."):
        return status, {"error": {"code": status, "message": message, "errors": [{"reason": reason}]}}, {}

    def answer(self, request):
        resource, query = request.path.removeprefix("/youtube/v3/"), request.query
        if (key := request.headers["x-goog-api-key"]) != self.KEY:
            return self.error(400, "badRequest", f"API key not valid: {key}")
        bucket = "search" if resource == "search" else "other"
        self.quota[bucket] -= 1
        if self.quota[bucket] < 0:
            return self.error(403, "quotaExceeded")
        if resource == "channels":
            known = {("id", self.CHANNEL), ("forHandle", "@sums"), ("forUsername", "sums")} & set(query.items())
            return (
                200,
                {"items": [{"contentDetails": {"relatedPlaylists": {"uploads": "UUuploads"}}}]} if known else {},
                {},
            )
        if resource == "videos":
            ids = query["id"].split(",")
            assert len(ids) <= 50
            return 200, {"items": [{"id": one, "snippet": self.snippet(one)} for one in ids if one in self.titles]}, {}
        if resource == "search":
            return self.page(query, self.searches.get(query["q"], []), self.search_result)
        if not self.playlists.get(query["playlistId"]):
            return self.error(404, "playlistNotFound", "The playlist cannot be found.")
        return self.page(query, self.playlists[query["playlistId"]], self.playlist_item)

    def page(self, query, ids, item):
        start, size = int(query.get("pageToken", 0)), int(query["maxResults"])
        assert size <= 50
        more = {"nextPageToken": str(start + size)} if start + size < len(ids) else {}
        return (
            200,
            {"items": list(map(item, ids[start : start + size])), "pageInfo": {"totalResults": len(ids)}} | more,
            {},
        )

    def snippet(self, video_id):
        return {"title": self.titles[video_id], "channelId": self.CHANNEL, "channelTitle": "Sums Club"}

    def search_result(self, video_id):
        escaped = self.titles[video_id].replace("&", "&amp;").replace("'", "&#39;")
        return {"id": {"videoId": video_id}, "snippet": self.snippet(video_id) | {"title": escaped}}

    def playlist_item(self, video_id):
        shown = self.snippet(video_id) if video_id in self.titles else {"title": "Private video"}
        return {"id": "entry", "snippet": shown | {"resourceId": {"videoId": video_id}}}


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_WAIT_SECONDS", 0.001)
    server = Site()
    yield server
    server.close()


@pytest.fixture
def youtube(monkeypatch):
    """Its `days` move the clock on."""
    server = YouTube()
    monkeypatch.setattr(retries, "FIRST_WAIT_SECONDS", 0.001)
    monkeypatch.setattr(store, "now", lambda: time.time() + server.days * store.DAY)
    monkeypatch.setenv("MATHTAG_YOUTUBE_API_URL", server.url)
    monkeypatch.setenv("YOUTUBE_API_KEY", server.KEY)
    yield server
    server.close()


@pytest.fixture
def webhook(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(server.statuses.pop(0) if server.statuses else 204)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.bodies, server.statuses = [], []
        monkeypatch.setenv("MATHTAG_WEBHOOK_URL", f"http://127.0.0.1:{server.server_port}/secret-path")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def llm(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_WAIT_SECONDS", 0.001)
    server = Llm()
    yield server
    server.close()
