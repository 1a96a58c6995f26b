import pytest

from mathtag.core.settings import CleaningSettings
from mathtag.formats.markup.boilerplate import rules_for
from mathtag.formats.markup.text import usable_text


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        ("Which is even? Choose 1 answer: 3 or 4", "Which is even? 3 or 4"),
        ("Which are even? (Select all that apply.) 2, 3", "Which are even? 2, 3"),
        ("<p>Find 5% of 80</p><p>Type your answer\nwithout the % sign.</p>", "Find 5% of 80"),
        ("Square x. Use ^ for exponents. Do not include units in your answer.", "Square x."),
        ("Find x. Note: Figure not drawn to scale. 40°", "Find x. 40°"),
        ("Add. Enter your answer in the box. 3 + 4", "Add. 3 + 4"),
        ("Add 2. Licensed under CC BY-NC 4.0. Then halve.", "Add 2. Then halve."),
    ],
)
def test_instructions_and_footers_go(raw, text):
    assert usable_text(raw) == text


@pytest.mark.parametrize(
    "text",
    [
        "Round your answer to the nearest tenth.",
        "Write your answer as a fraction.",
        "Enter your answer as a multiple of 10.",
        "Enter your answer for the larger angle.",
        "Choose 2 marbles from the bag.",
        "Select all the ratios that equal 2:3.",
        "The map is drawn to scale.",
        "Ratios | Khan Academy",
    ],
)
def test_what_is_about_the_math_stays(text):
    assert usable_text(text) == text


@pytest.mark.parametrize(
    ("raw", "title"),
    [
        ("Ratios | Pre-Algebra | Khan Academy", "Ratios | Pre-Algebra"),
        ("Math Antics - Long Division", "Long Division"),
        ("Area - Common Core Standard - Word Problem", "Area - Word Problem"),
        ("Slope – sums-club.org", "Slope"),
        ("Slope (Sums Club) #math #shorts", "Slope"),
        ("Slope|SUMS CLUB", "Slope"),
        ("Graphing y = |x - 2| | Sums Club", "Graphing y = |x - 2|"),
        ("Solving |x| - 3 = 5, Lesson #4", "Solving |x| - 3 = 5, Lesson #4"),
        ("Khan Academy", "Khan Academy"),
    ],
)
def test_a_title_loses_known_channels_and_its_own(raw, title):
    assert usable_text(raw, "title", channel="Sums Club") == title


def test_users_extend_the_rules_or_turn_them_off():
    settings = CleaningSettings(
        phrases=["Don’t guess", "art"], channels=["Sums Club"], patterns=[r"Item \d+:"], variables=[r"\[\[\w+\]\]"]
    )
    rules = rules_for(settings)
    assert (
        usable_text("item 12: Add [[a]] parts. <b>don't</b>\n guess! Choose 1 answer:", rules=rules) == "Add # parts."
    )
    assert usable_text("Area - Art - Part 2 | Sums Club", "title", rules) == "Area - Part 2"
    untouched = "{{a}} Choose 1 answer: | Khan Academy"
    assert usable_text(untouched, "title", rules_for(CleaningSettings(builtin_rules=False))) == untouched
