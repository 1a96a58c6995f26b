"""Telling apart different questions that have one identifier, as `q1` in each of several tests."""

from mathtag.core.files import digest
from mathtag.formats.readers.item_banks.questions import Question


class Identifiers:
    def __init__(self) -> None:
        self._seen: dict[str, tuple[int, int, str]] = {}

    def of(self, question: Question, place: str) -> str:
        """The question's own identifier, or else that with its unit before it, or else with a hash after it."""
        own = question.identifier.strip()
        if not own:
            return ""
        text, test = hash(question.text), hash((question.test_id, question.unit))
        for candidate in [own, f"{question.unit}/{own}"] if question.unit else [own]:
            first_text, first_test, first_place = self._seen.setdefault(candidate, (text, test, place))
            # The same test in another file is another dump of it. Its edits must show, for the guard against dumps.
            is_edit = question.unit and first_test == test and first_place != place
            if first_text == text or is_edit:
                return candidate
        return f"{own}/{digest(question.text)[:8]}"
