import shutil
import time
from itertools import pairwise

import pytest

from mathtag.core import limits
from mathtag.core.errors import InputError, MathtagError
from mathtag.core.project import SAMPLES
from mathtag.tasks.taxonomy import crawl

GEOMETRY, EQUATIONS = "/Math/Content/3/G/", "/Math/Content/8/EE/"
ALL = {"3.G.A.1", "3.G.A.2", "8.EE.A.1", "8.EE.C.7"}


def links(*targets):
    return "".join(f'<a href="{target}">more</a>' for target in targets)


@pytest.fixture
def read(site, wording):
    site.pages = {
        "/Math/": links("Content/3/G/", f"{EQUATIONS}#top", "/Math/Content/gone/"),
        GEOMETRY: (SAMPLES / "standards/3-G.html").read_text(),
        EQUATIONS: (SAMPLES / "standards/8-EE.html").read_text(),
    }

    def run(path="/Math/", **settings):
        return wording(site.url + path, **settings)

    return run


def test_each_math_page_of_the_site_is_asked_for_once_and_no_other(read, site, youtube):
    site.pages["/"] = links("/Math/", "/news")
    site.pages["/Math/"] += links(
        "/ELA/", "/Math/all.pdf", "?page=2", "javascript:void(0)", f"{youtube.url}/Math/", "//["
    )
    site.script["/Math/Content/gone/"] = [(302, "", {"Location": f"{youtube.url}/Math/"})]
    assert set(read("/")) == ALL
    paths = ["/robots.txt", "/", "/Math/", "/Math/Content/gone/", GEOMETRY, EQUATIONS]
    assert ([request.path for request in site.requests], youtube.requests) == (paths, [])
    assert site.requests[1].headers["User-Agent"].startswith("mathtag/")


def test_robots_txt_is_obeyed(read, site):
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /*/8/\n"
    assert set(read()) == {"3.G.A.1", "3.G.A.2"}
    with pytest.raises(InputError, match=r"robots\.txt"):
        read(EQUATIONS)
    assert EQUATIONS not in [request.path for request in site.requests]


def test_a_site_that_fails_to_give_its_robots_txt_is_not_crawled(read, site):
    site.script["/robots.txt"] = [(503, "", {})] * 4
    with pytest.raises(MathtagError, match=r"robots\.txt could not be fetched: HTTP 503"):
        read()
    assert {request.path for request in site.requests} == {"/robots.txt"}


@pytest.mark.parametrize(("robots", "pause"), [("", 0.1), ("User-agent: *\nCrawl-delay: 0.1", 0)])
def test_requests_are_a_pause_apart(read, site, robots, pause):
    site.pages["/robots.txt"] = robots
    read(pause_seconds=pause)
    assert min(later.at - earlier.at for earlier, later in pairwise(site.requests)) >= 0.1


def test_faults_rate_limits_and_timeouts_are_retried(read, site):
    site.script[GEOMETRY] = [(500, "", {}), (429, "", {"Retry-After": 1}), lambda: time.sleep(2)]
    assert set(read(timeout_seconds=1)) == ALL
    tries = [request.at for request in site.requests if request.path == GEOMETRY]
    assert (len(tries), tries[2] - tries[1] >= 1) == (4, True)


def test_the_site_is_read_again_unless_it_was_read_within_recheck_days(read, site):
    before = read()
    site.take_requests()
    site.pages[GEOMETRY] = site.pages[GEOMETRY].replace("Group shapes", "Sort shapes")
    assert (read(recheck_days=1), site.requests) == (before, [])
    after = read()
    assert (set(after), after["3.G.A.1"].statement[:4]) == (ALL, "Sort")


def test_a_damaged_record_only_costs_a_download(read, tmp_path):
    before = read()
    (tmp_path / "lake/fetched.json").write_bytes(b'{"taxonomy": \xff')
    assert read(recheck_days=1) == before


def test_in_an_outage_the_last_copy_stands_in(read, site, capsys):
    before = read()
    site.close()
    assert read() == before
    assert "The copy from an earlier run is used" in capsys.readouterr().err


def test_a_page_that_keeps_failing_costs_only_its_standards(read, site, capsys):
    site.script[GEOMETRY] = [(500, "", {})] * 4
    assert set(read()) == {"8.EE.A.1", "8.EE.C.7"}
    assert f"{GEOMETRY} could not be fetched: HTTP 500" in capsys.readouterr().err
    assert set(read(recheck_days=1)) == ALL


def test_redirects_within_the_site_are_followed_but_not_for_ever(read, site):
    site.script = {"/old": [(301, "", {"Location": "/Math/"})], "/loop": [(302, "", {"Location": "/loop"})] * 20}
    assert set(read("/old")) == ALL
    with pytest.raises(InputError, match="redirects without end"):
        read("/loop")


def test_an_endless_site_and_a_huge_page_are_stopped(read, site, monkeypatch, capsys):
    monkeypatch.setattr(crawl, "MAX_PAGES", 6)
    site.pages[GEOMETRY] += links(*(f"/Math/a/b/c/d/{number}" for number in range(50)))
    assert (set(read()), len(site.requests)) == (ALL, 7)
    assert "stopped after 6 pages" in capsys.readouterr().err
    monkeypatch.setattr(limits, "DOWNLOAD_BYTES", 5000)
    site.pages["/huge"] = "x" * 5001
    with pytest.raises(MathtagError, match="more than 5,000 bytes"):
        read("/huge")


def test_the_real_pages_give_what_their_folder_gives(read, site, shared_data, wording):
    folder = shared_data / "standards/pages"
    site.pages = {f"/Math/Content/{path.stem.replace('-', '/')}/": path.read_bytes() for path in folder.iterdir()}
    saved = wording(folder)
    assert (read(GEOMETRY), len(saved)) == (saved, 16)


@pytest.mark.parametrize("path", ["/Math/", GEOMETRY])
@pytest.mark.parametrize(
    "reply",
    [
        (403, "", {}),
        (404, "", {}),
        (200, "<p>Prove that you are a person.</p>", {"Content-Type": "text/html"}),
        (302, "", {"Location": "/login"}),
    ],
    ids=["refused", "gone", "challenged", "sent to log in"],
)
def test_a_bad_reply_does_not_replace_a_good_copy(read, site, capsys, path, reply):
    good = read()
    site.script[path] = [reply]
    assert read() == good
    assert "The copy from an earlier run is used" in capsys.readouterr().err
    site.close()
    assert read() == good


def test_a_refused_file_keeps_its_good_copy(read, site):
    site.pages["/wording.csv"] = "code,description\n3.G.A.1,Sort shapes\n"
    good = read("/wording.csv")
    site.script["/wording.csv"] = [(403, "", {})] * 2
    assert read("/wording.csv") == read("/wording.csv") == good


def test_wording_and_links_stand_in_each_for_its_own_url(load, site, tmp_path):
    site.pages["/wording.csv"] = "code,description\n3.G.A.1,Sort shapes\n"
    site.pages["/links.csv"] = "from,to\n3.G.A.1,4.G.A.1\n"
    places = {"standards": f"{site.url}/wording.csv", "graph": f"{site.url}/links.csv"}
    load(**places)
    first_folder = next(tmp_path.glob("lake/taxonomy/*/"))
    site.pages = {"/links.csv": "from,to\n3.G.A.1,5.G.A.1\n"}
    second = load(**places)
    assert (second["3.G.A.1"].statement, second.links) == ("Sort shapes", (("3.G.A.1", "5.G.A.1", "csv"),))
    shutil.rmtree(first_folder)  # as retention does
    site.pages = {}
    assert load(**places) == second


def test_credentials_reach_every_page_of_the_site_and_no_file_or_message(read, site, tmp_path, capsys):
    site.url = site.url.replace("://", "://me:hunter2@")
    site.script["/start"] = [(302, "", {"Location": "/Math/?token=sesame"})]
    assert set(read("/start?token=sesame")) == ALL
    assert {request.headers["Authorization"] for request in site.requests} == {"Basic bWU6aHVudGVyMg=="}
    site.close()
    assert set(read("/start?token=sesame")) == ALL
    with pytest.raises(MathtagError, match="could not be fetched") as error:
        read("/other?token=sesame")
    stored = str([path.read_bytes() for path in tmp_path.glob("lake/**/*") if path.is_file()])
    shown = capsys.readouterr().err + str(error.value)
    for secret in ("hunter2", "sesame"):
        assert secret not in stored + shown
