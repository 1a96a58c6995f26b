import json
import sqlite3
import traceback
from collections import Counter
from contextlib import closing

import pyarrow.parquet as pq
import pytest

from mathtag.core.errors import InputError, MathtagError
from mathtag.core.project import Project
from mathtag.core.settings import Settings, Source, YouTubeSettings
from mathtag.tasks.ingest.storing import check_source, store_raw
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest

ITEMS, SEARCH = "/youtube/v3/playlistItems", "/youtube/v3/search"


@pytest.fixture
def fetch(tmp_path, youtube):
    """Read a source, and commit it as a publish would. Gives its state, and its rows by id."""

    def run(limits=None, **settings):
        source = Source(name="videos", type="youtube", **settings)
        lake = Lake(project := Project(tmp_path, Settings(youtube=YouTubeSettings(**limits or {}))))
        check_source(project, source)
        with lake.writing():
            state = store_raw(lake, source)
            lake.commit(Manifest(sources=[state]))
        return state, {row["item_id"]: row for name in state.raw for row in pq.read_table(lake.path(name)).to_pylist()}

    return run


def calls(youtube):
    return Counter(request.path.rpartition("/")[2] for request in youtube.take_requests())


@pytest.mark.parametrize("channel", ["@sums", "UC" + "c" * 22, "youtube.com/user/sums"])
def test_a_channel_is_paged_through_and_its_quota_counted(fetch, youtube, channel):
    ids = youtube.add(120)
    state, rows = fetch(channels=channel)
    assert (list(rows), rows[ids[0]]["text"]) == (ids, "Lesson on video000000")
    assert (state.status, state.quota_units, state.search_calls) == ("complete", 4, 0)
    assert json.loads(rows[ids[0]]["metadata"])["channel_title"] == "Sums Club"
    assert not [request for request in youtube.requests if youtube.KEY in request.target]


def test_only_what_is_new_or_due_is_fetched(fetch, youtube):
    ids = youtube.add(220)
    youtube.searches["ratios"] = ids[:3]
    settings = {"channels": "@sums", "searches": "ratios", "videos": youtube.add(1, "other")}
    first, _ = fetch(**settings)
    assert calls(youtube) == {"channels": 1, "playlistItems": 5, "search": 1, "videos": 1}
    assert (fetch(**settings)[0].raw, calls(youtube)) == (first.raw, {"playlistItems": 1})

    youtube.add(60)
    youtube.titles[ids[-1]] = "Renamed"
    youtube.playlists["UUuploads"].remove(ids[-2])
    _, rows = fetch(**settings)
    assert (len(rows), calls(youtube)) == (281, {"playlistItems": 2})

    youtube.days = 15
    _, rows = fetch(**settings)
    assert (len(rows), rows[ids[-1]]["text"], ids[-2] in rows) == (280, "Renamed", False)
    assert calls(youtube) == {"channels": 1, "playlistItems": 6, "search": 1, "videos": 1}


def test_a_video_added_to_the_end_of_a_playlist_is_found(fetch, youtube):
    youtube.add(120, "PLa")
    fetch(playlists="PLa")
    assert fetch(playlists="PLa")[0].quota_units == 1
    [new] = youtube.add(1, "PLa", first=False)
    assert new in fetch(playlists="PLa")[1]


def test_empty_pages_are_followed_and_a_circle_of_tokens_ends(fetch, youtube):
    youtube.add(60, "PLa")
    youtube.script[ITEMS] = [(200, {"items": [], "nextPageToken": "0", "pageInfo": {"totalResults": 0}}, {})]
    assert len(fetch(playlists="PLa")[1]) == 60
    youtube.script[ITEMS] = [(200, {"nextPageToken": "again"}, {})] * 9
    assert fetch(playlists="PLb")[0].quota_units == 2


def test_hidden_videos_are_rows_with_a_reason(fetch, youtube):
    shown, private = youtube.add(2)
    del youtube.titles[private]
    _, rows = fetch(channels="@sums", videos=["deleted0000"])
    reason = "a private or deleted video"
    assert {key: row["problem"] for key, row in rows.items()} == {shown: None, private: reason, "deleted0000": reason}


def test_a_channel_without_uploads_is_empty(fetch, youtube):
    state, rows = fetch(channels="@sums")
    assert (state.status, rows) == ("complete", {})


def test_searches_for_standards_give_weak_labels_and_unescaped_titles(fetch, youtube):
    ids = youtube.add(130)
    youtube.titles[ids[0]] = "Ann's roots & powers"
    youtube.searches = {"8.EE.A.1 common core math": ids, "8.EE.A.2 common core math": ids[:1], "area": ids[-1:]}
    state, rows = fetch(search_standards=["8.EE.1", "8.EE.2"], searches="area", search_results=70)
    assert (len(rows), state.search_calls, rows[ids[0]]["text"]) == (71, 4, "Ann's roots & powers")
    assert [rows[ids[n]]["weak_standards"] for n in (0, 1, -1)] == ["8.EE.A.1;8.EE.A.2", "8.EE.A.1", ""]
    assert {row["standards"] for row in rows.values()} == {""}


def test_faults_and_rate_limits_are_retried(fetch, youtube):
    youtube.add(60)
    limited = [youtube.error(429, "rateLimitExceeded"), youtube.error(403, "rateLimitExceeded")]
    youtube.script[ITEMS] = [(503, "<html>Busy", {}), *limited, None, (200, "not JSON", {})]
    state, rows = fetch(channels="@sums")
    assert (len(rows), state.status, state.quota_units) == (60, "complete", 7)


@pytest.mark.parametrize(
    "error", [(403, "quotaExceeded"), (429, "rateLimitExceeded", "Quota exceeded for limit 'Queries per day'")]
)
def test_exhausted_quota_stops_at_once_and_the_next_run_goes_on(fetch, youtube, error):
    youtube.add(170)
    youtube.add(5, "PLa")
    youtube.script[ITEMS] = [None, None, youtube.error(*error)]
    state, rows = fetch(channels="@sums", playlists="PLa")
    assert (state.status, len(rows), calls(youtube)["playlistItems"]) == ("incomplete", 100, 3)
    state, rows = fetch(channels="@sums", playlists="PLa")
    assert (state.status, len(rows)) == ("complete", 175)
    assert [request.query.get("pageToken") for request in youtube.requests] == ["100", "150", None]


def test_a_stale_page_token_starts_the_list_again(fetch, youtube):
    youtube.add(70, "PLa")
    fetch({"daily_units": 1}, playlists="PLa")
    youtube.script[ITEMS] = [youtube.error(400, "invalidPageToken")]
    assert len(fetch(playlists="PLa")[1]) == 70


def test_searches_have_their_own_daily_quota_and_none_is_repeated(fetch, youtube):
    youtube.add(1)
    settings = {"limits": {"daily_searches": 3}, "channels": "@sums", "search_standards": "8.EE"}
    outcomes = []
    for youtube.days in (0, 0, 1, 2):
        state, rows = fetch(**settings)
        outcomes.append((state.search_calls, state.status, len(rows)))
    assert outcomes == [(3, "incomplete", 1), (0, "incomplete", 1), (3, "incomplete", 1), (2, "complete", 1)]
    assert len({request.query["q"] for request in youtube.requests if request.path == SEARCH}) == 8


def test_without_searches_left_their_videos_are_refreshed_by_id(fetch, youtube):
    youtube.searches["area"] = kept, gone = youtube.add(2)
    fetch(searches="area")
    youtube.days, youtube.quota["search"], youtube.titles = 20, 0, {kept: "Renamed"}
    _, rows = fetch(searches="area")
    assert (rows[kept]["text"], rows[gone]["text"]) == ("Renamed", "")


def test_what_cannot_be_refreshed_expires_and_comes_back(fetch, youtube, tmp_path):
    youtube.add(3)
    fetch(channels="@sums")
    youtube.quota["other"], youtube.days = 0, 28
    assert len(fetch(channels="@sums")[1]) == 3
    youtube.days = 29
    assert fetch(channels="@sums")[1] == {}
    assert b"video0" not in (tmp_path / "lake/youtube.sqlite").read_bytes()
    youtube.quota["other"] = 9
    assert len(fetch(channels="@sums")[1]) == 3


@pytest.mark.parametrize(
    ("key", "message"), [("", "is not set"), ("wrong-key-123", "refused the key"), ("two\nlines", "no key has")]
)
def test_a_bad_key_is_named_but_never_shown(fetch, youtube, monkeypatch, key, message):
    monkeypatch.setenv("YOUTUBE_API_KEY", key)
    with pytest.raises(InputError, match=message) as error:
        fetch(channels="@sums")
    assert len(youtube.requests) == (message == "refused the key")
    assert not key or key not in "".join(traceback.format_exception(error.value))


def test_the_key_does_not_follow_a_redirect(fetch, youtube, site):
    youtube.script[ITEMS] = [(302, "", {"Location": site.url})]
    with pytest.raises(InputError, match="HTTP 302"):
        fetch(playlists="PLa")
    assert site.requests == []


def test_a_new_source_fails_but_one_that_has_worked_keeps_its_rows(fetch, youtube):
    youtube.add(2)
    with pytest.raises(InputError, match='the channel "@nobody": there is no such channel'):
        fetch(channels="@nobody")
    youtube.script["/youtube/v3/channels"] = [(500, "", {})] * 4
    with pytest.raises(MathtagError, match="does not answer: HTTP 500"):
        fetch(channels="@sums")
    fetch(channels="@sums")
    youtube.script[ITEMS] = [(500, "", {})] * 4
    for more, cause in (({}, "HTTP 500"), ({"playlists": "PLgone"}, "cannot be found")):
        state, rows = fetch(channels="@sums", **more)
        assert (state.status, cause in state.message, len(rows)) == ("failed", True, 2)


def test_a_store_of_a_newer_format_is_refused(fetch, youtube, tmp_path):
    fetch(channels="@sums")
    with closing(sqlite3.connect(tmp_path / "lake/youtube.sqlite")) as connection:
        connection.execute("pragma user_version = 99")
    with pytest.raises(InputError, match="format version 99"):
        fetch(channels="@sums")


def test_recorded_replies(fetch, youtube, shared_data):
    def recorded(*names, status=200):
        return [(status, (shared_data / f"youtube/{name}.json").read_bytes(), {}) for name in names]

    youtube.script = {
        ITEMS: recorded("playlist_items_paged_1", "playlist_items_paged_2"),
        SEARCH: recorded("search_by_keywords_p1", "search_by_keywords_p2") + recorded("quota_exceeded", status=403),
        "/youtube/v3/videos": recorded("videos_info_multi"),
    }
    ids = [item["id"] for item in json.loads(recorded("videos_info_multi")[0][1])["items"]]
    assert len(fetch(playlists="PLa")[1]) == 13
    assert [bool(row["text"]) for row in fetch(videos=ids)[1].values()] == [True] * len(ids)
    state, rows = fetch(searches="surfing", search_results=200)
    assert (state.status, state.search_calls, len(rows) > 25) == ("incomplete", 3, True)


@pytest.mark.parametrize("good_pages", [0, 1])
def test_a_channels_playlist_that_is_not_found_deletes_no_video(fetch, youtube, good_pages):
    ids = youtube.add(120)
    fetch(channels="@sums")
    youtube.days = 15
    youtube.script[ITEMS] = ([None] * good_pages + [youtube.error(404, "playlistNotFound")]) * 2
    state, rows = fetch(channels="@sums")
    assert (state.status, list(rows)) == ("failed", ids)
    youtube.script.clear()
    assert fetch(channels="@sums")[0].status == "complete"


def test_requests_go_through_the_environments_proxy(fetch, youtube, site, monkeypatch):
    ids = youtube.add(3)
    monkeypatch.setenv("MATHTAG_YOUTUBE_API_URL", site.url)
    monkeypatch.setenv("http_proxy", youtube.url)
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("all_proxy", youtube.url.replace("http:", "socks5:"))
    assert (list(fetch(channels="@sums")[1]), site.requests) == (ids, [])

    # For HTTPS, a proxy is asked for a tunnel.
    monkeypatch.setenv("MATHTAG_YOUTUBE_API_URL", site.url.replace("http:", "https:"))
    monkeypatch.setenv("https_proxy", youtube.url)
    assert fetch(channels="@sums")[0].status == "failed"
    assert set(youtube.tunnels) == {site.url.removeprefix("http://")}
