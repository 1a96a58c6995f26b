"""What the tests of answers share."""

import pandas as pd
import pytest

WORDS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"]


@pytest.fixture
def marked_answers():
    """Ten questions, each with three right answers and three wrong ones."""
    rows = [
        [f"{question}-{number}", f"q{question}", f"There are {word}", answer, 5 * (number < 3)]
        for question, word in enumerate(WORDS)
        for number, answer in enumerate(
            [f"{question + 2}", word, f"there are {word}", f"{question + 20}", "I forgot", f"There are {question + 3}"]
        )
    ]
    return pd.DataFrame(rows, columns=["id", "question_id", "reference", "answer", "mark"])
