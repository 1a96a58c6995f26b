"""A Canvas course holds a question up to three times: in the cartridge's QTI, in a fuller copy, and in a bank."""

from mathtag.formats.readers.item_banks import qti1
from mathtag.formats.readers.item_banks.documents import QTI_1, Document
from mathtag.formats.readers.item_banks.packages import Package
from mathtag.formats.readers.table import note_once


def _is_canvas_own(document: Document) -> bool:
    return "non_cc_assessments" in document.name.split("/")


def note_if_bank_is_missing(package: Package, document: Document, bank: str) -> None:
    """Canvas exports a quiz without the banks that it draws from, and names a bank's file after it."""
    if not any(package.find(bank + ending, document) for ending in (".xml.qti", ".xml")):
        note_once(
            f'{document.place} draws questions from the bank "{bank[:80]}", which is not in the export. '
            "Export the whole course to get them."
        )


class Copies:
    """Knows which items of a package only repeat a question of Canvas's own copy of a quiz."""

    def __init__(self, package: Package) -> None:
        self.in_own_copy: set[tuple[str, str | int]] = set()
        """A quiz's identifier, with each identifier and text that its questions have."""
        self.in_quizzes: set[tuple[str, int]] = set()
        documents = package.with_root(QTI_1)
        for document in documents if any(map(_is_canvas_own, documents)) else []:
            for question, is_in_bank, original in qti1.items(document):
                if is_in_bank:
                    continue
                identifiers = [one for one in (question.identifier, original) if one]
                self.in_quizzes.update((one, hash(question.text)) for one in identifiers)
                if _is_canvas_own(document):
                    self.in_own_copy.update((question.test_id, one) for one in identifiers)
                    self.in_own_copy.add((question.test_id, hash(question.text)))

    def is_copy(self, item: qti1.Item, document: Document) -> bool:
        """A bank's question that was edited in the quiz is no copy, nor is one that only the cartridge's QTI has."""
        question = item.question
        if item.is_in_bank:
            return any((one, hash(question.text)) in self.in_quizzes for one in (question.identifier, item.original))
        keys = {(question.test_id, question.identifier), (question.test_id, hash(question.text))}
        return not _is_canvas_own(document) and not keys.isdisjoint(self.in_own_copy)
