"""The verdict on an answer, given its references and its question."""

import re
from collections.abc import Sequence
from functools import lru_cache

from mathtag.tasks.answers.equivalence.comparing import compare
from mathtag.tasks.answers.equivalence.quantities import LACKS_PERCENT_SIGN
from mathtag.tasks.answers.equivalence.sentences import Statement, read_statement
from mathtag.tasks.answers.equivalence.spelling import other_meanings, other_repeats, spelled
from mathtag.tasks.answers.equivalence.values import Named, Quantity, TooLarge, Unreadable, Verdict
from mathtag.tasks.answers.equivalence.words import differ_in_order, differ_in_subject, directions

MAX_CHARACTERS = 300

# What SymPy raises for a value that turns out to be undefined. One such answer must not end a batch.
_UNDEFINED = (ArithmeticError, TypeError, ValueError)
_NUMBER = re.compile(r"\d+(?:\.\d+)?(?:/\d+)?")


def judge(answer: str, references: Sequence[str], question: str = "") -> Verdict:
    """True if a cleaned answer is equivalent to one of the references, and false if it differs from each of them."""
    verdicts = [_judge_pair(answer, reference, question) for reference in references]
    best = min(verdicts, key=lambda verdict: (True, None, False).index(verdict.equivalent))
    numbers = {verdict.numbers_equal for verdict in verdicts}
    return best._replace(numbers_equal=True if True in numbers else False if numbers == {False} else None)


def _judge_pair(answer: str, reference: str, question: str) -> Verdict:
    verdict = _compare_texts(answer, reference)
    if verdict.reason == LACKS_PERCENT_SIGN and re.search(r"%|per ?cent", question, re.IGNORECASE):
        return Verdict(True, "equal, but lacks its percent sign")
    if verdict.equivalent and _repeats_question(answer, reference, question):
        return verdict._replace(equivalent=None, reason="equivalent, but it repeats the question")
    if verdict.equivalent is False:
        repeats = [(other, reference) for other in other_repeats(answer)]
        repeats += [(answer, other) for other in other_repeats(reference)]
        for pair in repeats:
            if _compare_texts(*pair).equivalent:
                return _compare_texts(*pair)
        meanings = [(other, reference) for other in other_meanings(answer)]
        meanings += [(answer, other) for other in other_meanings(reference)]
        if any(_compare_texts(*pair).equivalent for pair in meanings):
            return Verdict(None, "it depends on how the notation is meant")
    return verdict


def _compare_texts(answer: str, reference: str) -> Verdict:
    wanted = _read(reference)
    if isinstance(wanted, str):
        return Verdict(None, f"the reference {wanted}")
    said = _read(answer)
    if isinstance(said, str):
        return Verdict(None, f"the answer {said}")
    if said.stance and wanted.stance and said.stance != wanted.stance:
        return Verdict(False, f"it says {said.stance}, and the reference {wanted.stance}")
    closings = [statement.words[len(statement.opening) :] for statement in (said, wanted)]
    is_reordered = differ_in_order(said.opening, wanted.opening) or differ_in_order(*closings)
    if is_reordered or differ_in_subject(said.words, wanted.words):
        return Verdict(None, "the two may be about different things")
    try:
        verdict = compare(said.value, wanted.value)
    except _UNDEFINED:
        return Verdict(None, "a value is undefined")
    return _with_context(verdict, said, wanted)


def _with_context(verdict: Verdict, said: Statement, wanted: Statement) -> Verdict:
    """Withdraw a verdict on the values that the rest of the two texts puts in doubt."""
    number = wanted.value.value if isinstance(wanted.value, Named) else wanted.value
    if verdict.equivalent:
        if said.stance != wanted.stance and (wanted.stance or said.stance == "no"):
            return verdict._replace(equivalent=None, reason="the same value, but only one says yes or no")
        if not isinstance(number, Quantity) and directions(said.words) != directions(wanted.words):
            return Verdict(None, "the directions may differ")
        # Where the reference is 3 * 4 = 12, the calculation may be what was asked for.
        calculations = [sorted(_NUMBER.findall(statement.working)) for statement in (said, wanted)]
        if all(calculations) and calculations[0] != calculations[1] and not wanted.words:
            return verdict._replace(equivalent=None, reason="the same result from another calculation")
    elif verdict.equivalent is False:
        if isinstance(number, Quantity) and number.written in _NUMBER.findall(said.working):  # as 7 is in 5 + 7 = 12
            return Verdict(None, "the reference is in its working, but is not its last number")
        if said.stance and said.stance == wanted.stance:
            return verdict._replace(equivalent=None, reason="the same yes or no, with another value")
    return verdict


@lru_cache(maxsize=4096)
def _read(text: str) -> Statement | str:
    """The text's statement, or why it has none. References, and the commonest answers, come again and again."""
    if len(text) > MAX_CHARACTERS:
        return f"has more than {MAX_CHARACTERS} characters"
    try:
        return read_statement(spelled(text))
    except Unreadable:
        return "is not one clear piece of math"
    except _UNDEFINED:
        return "has an undefined value"
    except TooLarge:
        return "is too large to work out"


def _repeats_question(answer: str, reference: str, question: str) -> bool:
    """To "Expand 2(x + 3)", the answer 2(x + 3) is equivalent to the reference, and no answer."""
    said, wanted, asked = ("".join(text.casefold().split()) for text in (answer, reference, question))
    if said in wanted or not re.search(r"[\da-z)][-+*/^×÷(.]\S|sqrt|√", said):
        return False
    return bool(re.search(rf"(?<![\d.^/]){re.escape(said)}(?![\d/^]|\.\d)", asked)) if said in asked else False
