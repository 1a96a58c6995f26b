import pytest

from mathtag.core.errors import InputError
from mathtag.core.settings import Source
from mathtag.core.starter import common_core
from mathtag.tasks.ingest.youtube.listings import listings_of

CHANNEL, PLAYLIST, VIDEO = "UC" + "c" * 22, "PL" + "p" * 16, "v-_" + "v" * 8


def listings(**settings):
    return listings_of(Source(name="s", type="youtube", **settings), common_core())


@pytest.mark.parametrize(
    ("setting", "written", "key"),
    [
        ("channels", CHANNEL, f"channel:{CHANNEL}"),
        ("channels", "sums", "channel:@sums"),
        ("channels", "https://www.youtube.com/@sums/videos?view=0", "channel:@sums"),
        ("channels", f"youtube.com/channel/{CHANNEL}", f"channel:{CHANNEL}"),
        ("channels", "https://m.youtube.com/user/sums", "channel:user/sums"),
        ("playlists", f"https://www.youtube.com/watch?v={VIDEO}&list={PLAYLIST}", f"playlist:{PLAYLIST}"),
        ("videos", f"https://www.youtube.com/watch?v={VIDEO}&list={PLAYLIST}", f"video:{VIDEO}"),
        ("videos", f"https://youtu.be/{VIDEO}?t=3", f"video:{VIDEO}"),
        ("videos", f"https://youtube.com/shorts/{VIDEO}", f"video:{VIDEO}"),
        ("path", "@sums.club", "channel:@sums.club"),
        ("path", PLAYLIST, f"playlist:{PLAYLIST}"),
        ("path", f"https://youtube.com/playlist?list={PLAYLIST}", f"playlist:{PLAYLIST}"),
    ],
)
def test_addresses_as_people_write_them(setting, written, key):
    assert [listing.key for listing in listings(**{setting: written})] == [key]


@pytest.mark.parametrize("path", ["titles.csv", "exports/*", "videotitles", "@home/titles.csv"])
def test_any_other_path_is_a_file_of_titles(path):
    assert listings(path=path) == []


@pytest.mark.parametrize(
    ("written", "count"), [("all", 385), ("K", 22), ("HS", 156), ("8.ee", 8), (["8.EE.A", "8.EE.1", "A-REI.3"], 5)]
)
def test_standards_to_search_for(written, count):
    assert len({listing.standard for listing in listings(search_standards=written)}) == count


@pytest.mark.parametrize(
    "settings", [{"videos": "short"}, {"channels": "https://vimeo.com/sums"}, {"search_standards": "9.ZZ"}]
)
def test_a_wrong_address_is_named(settings):
    with pytest.raises(InputError, match=f'Source "s": "{next(iter(settings.values()))}"'):
        listings(**settings)


@pytest.mark.parametrize("setting", ["channels", "path"])
def test_a_custom_url_is_not_taken_for_a_handle(setting):
    with pytest.raises(InputError, match="put the @handle that it shows"):
        listings(**{setting: "https://www.youtube.com/c/sums/videos"})
