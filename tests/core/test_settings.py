import pytest

from mathtag.core.errors import InputError
from mathtag.core.project import TEMPLATE
from mathtag.core.read_settings import load_settings
from mathtag.core.settings import Settings

SOURCE = '[[sources]]\nname = "a"\ntype = "file"\npath = "a.csv"\nkind = "title"\n'


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('[train]\npresett = "quick"', 'there is no setting train.presett. Did you mean "preset"?'),
        ("[trian]", 'there is no setting trian. Did you mean "train"?'),
        (SOURCE + 'columns.txt = "x"', 'there is no setting sources[1].columns.txt. Did you mean "text"?'),
        (SOURCE.replace("path", "pth"), 'there is no setting sources[1].pth. Did you mean "path"?'),
        ('[train]\npreset = "fast"', "train.preset is 'fast'. It should be 'quick', 'standard' or 'paper'."),
        ("[texstr]\nalpha = 2", "texstr.alpha is 2. It should be less than or equal to 1."),
        (SOURCE + 'train = "no"', "sources[1].train is 'no'. It should be a valid boolean."),
        ('[[sources]]\nname = "a"', "sources[1]: path is missing"),
        (SOURCE + 'channels = ["@a"]', 'channels is a setting of type = "youtube"'),
        (SOURCE + 'encoding = "ansi-9"', 'sources[1].encoding: there is no encoding "ansi-9"'),
        ('[[sources]]\nname = "a"\ntype = "youtube"', "it names nothing to read"),
        (SOURCE + 'columns.mark = "m"', 'columns.mark is a setting of type = "answers"'),
        ('[[sources]]\nname = "a"\ntype = "answers"\npath = "a.csv"\ngrade = 5', "so they have no grade"),
        ('[youtube]\napi_key = "x"', "put the key in the environment"),
        ("[cleaning]\npatterns = ['(']", "cleaning.patterns[1]: the pattern '(' is no regular expression"),
        ("[cleaning]\nvariables = ['x*']", "matches an empty text"),
        ('[sources]\nname = "a"', "[[sources]]"),
        ('train = "quick"', "train is a group of settings"),
        (SOURCE * 2, 'two sources are named "a"'),
        ("[train]\npreset = quick", "line 2"),
    ],
)
def test_an_error_names_the_file_and_the_setting(tmp_path, toml, message):
    (path := tmp_path / "mathtag.toml").write_text(toml)
    with pytest.raises(InputError) as error:
        load_settings(path)
    first_line = str(error.value).splitlines()[0]
    assert first_line.startswith(str(path))
    assert message in first_line


def test_the_template_states_the_real_defaults():
    assert load_settings(TEMPLATE) == Settings()


def test_a_file_saved_by_notepad_and_whole_numbers_for_shares(tmp_path):
    (path := tmp_path / "mathtag.toml").write_bytes(b"\xef\xbb\xbf[texstr]\r\nalpha = 1\r\n")
    assert load_settings(path).texstr.alpha == 1
