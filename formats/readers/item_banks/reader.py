"""Reading item banks as tables, with a row for each question."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import accumulate

from mathtag.core import limits
from mathtag.core.errors import InputError
from mathtag.formats.readers.item_banks import canvas, moodle, qti1, qti2
from mathtag.formats.readers.item_banks.documents import (
    MANIFEST,
    MOODLE,
    QTI_1,
    QTI_ITEM,
    SECTION,
    STIMULUS,
    TEST,
    WITH_QUESTIONS,
    Document,
)
from mathtag.formats.readers.item_banks.identifiers import Identifiers
from mathtag.formats.readers.item_banks.packages import DamagedZip, Package, loose_document, members, opened_zip
from mathtag.formats.readers.item_banks.questions import Question
from mathtag.formats.readers.stream import InputFile
from mathtag.formats.readers.table import Block, Finder, GoodRow, Row, Table, in_blocks, listed, note_once

ENDINGS = (".imscc", ".qti")
COLUMNS = ["id", "kind", "title", "text", "unit", "name", "question_type", "tags"]

_ROOTS = (*WITH_QUESTIONS, TEST, SECTION, STIMULUS, MANIFEST)
# Other things than item banks have these too.
_SHARED_ENDINGS = (".xml", ".zip")
_MANIFEST = "imsmanifest.xml"
_ZIP = b"PK\x03\x04"


def recognizes(file: InputFile) -> bool:
    if file.start(4) != _ZIP:
        return loose_document(file).root in _ROOTS
    if file.ending in ENDINGS or file.path.name.lower().endswith(".qti.zip"):
        return True
    try:
        with opened_zip(file) as archive:
            package = Package(members(archive, file), is_zip=True)
            return any(map(_is_of_a_bank, package.xml))
    except DamagedZip:  # a zip that is cut short still names its first members
        return _MANIFEST.encode() in file.start(2**20)


def attachments(files: Sequence[InputFile]) -> set[InputFile]:
    """The settings and uploads of the unpacked Canvas courses among some files."""
    courses = [
        file.place.removesuffix(_MANIFEST) for file in files if file.path.name == _MANIFEST and is_bank_in_folder(file)
    ]
    folders = tuple(course + folder for course in courses for folder in ("course_settings/", "web_resources/"))
    return {file for file in files if file.place.startswith(folders)}


def is_bank_in_folder(file: InputFile) -> bool:
    """Like `recognizes`, but tells the user of a file that is too damaged to say."""
    if file.ending not in _SHARED_ENDINGS:
        return False
    try:
        if recognizes(file):
            return True
        if file.ending == ".zip":
            with opened_zip(file):
                return False
        if loose_document(file).root:
            return False
    except OSError as error:
        raise file.unreadable(error) from error
    except DamagedZip:
        pass
    note_once(f"{file.place} is left out, since it is empty or damaged. If it is an item bank, export it again.")
    return False


def _is_of_a_bank(member: Document) -> bool:
    with suppress(InputError):
        return member.root in _ROOTS
    return member.name.endswith(_MANIFEST)


class Reader:
    """Reads the banks among some files. Those share identifiers, and may be the parts of an unpacked package."""

    def __init__(self, files: Sequence[InputFile]) -> None:
        self.files = files
        self.identifiers = Identifiers()

    def read(self, file: InputFile, finder: Finder) -> list[Table]:
        return [Table(finder.find(COLUMNS, file.place), self._blocks(file))]

    def _blocks(self, file: InputFile) -> Iterator[Block]:
        is_zip = file.start(4) == _ZIP
        is_empty = True
        for block in self._zipped(file) if is_zip else self._unpacked(file):
            is_empty = False
            yield block
        if is_empty and len(self.files) == 1:
            raise InputError(f"{file.place} holds no questions.\nExport it again with its quizzes or question banks.")
        if is_empty and is_zip:
            note_once(f"{file.place} holds no questions.")

    def _zipped(self, file: InputFile) -> Iterator[Block]:
        with opened_zip(file) as archive:
            file.check_unpacked(sum(member.file_size for member in archive.infolist()))
            documents = members(archive, file)
            for place, count in Counter(document.place for document in documents).items():
                if count > 1:
                    raise InputError(f"{place} is in the archive {count} times.\nExport or zip the bank again.")
            package = Package(documents, is_zip=True)
            for tags in accumulate(count for document in package.xml for count in document.tag_counts()):
                file.check_unpacked(tags * limits.VALUE_BYTES)
            inner = [one.name for one in package.content if one.name.lower().endswith((".zip", ".imscc"))]
            if inner:
                note_once(f"{file.place}: left out the archives inside it, {listed(inner)}. Unpack it to read them.")
            bank = _Bank(package)
            for document in bank.documents():
                yield from in_blocks(self._rows(bank.questions(document), document, file), document.place)

    def _unpacked(self, file: InputFile) -> Iterator[Block]:
        document = loose_document(file)
        return in_blocks(self._rows(self._loose_bank.questions(document), document, file), document.place)

    @cached_property
    def _loose_bank(self) -> "_Bank":
        documents = (loose_document(file) for file in self.files)
        return _Bank(Package((document for document in documents if document.root in _ROOTS), is_zip=False))

    def _rows(self, questions: Iterable[Question], document: Document, file: InputFile) -> Iterator[GoodRow | Row]:
        for question in questions:
            document.budget.spend(len(question.text) + len(question.unit) + limits.QUESTION_BYTES)
            one = question.rendered()
            identifier = self.identifiers.of(one, file.place)
            values = [identifier, "problem", one.title, one.text, one.unit, one.name, one.question_type, one.tags]
            if one.problem:
                yield Row(f"{document.place}:{one.line}", dict(zip(COLUMNS, values, strict=True)), one.problem)
            else:
                yield one.line, COLUMNS, values, sum(map(len, values))


class _Bank:
    """A package's questions. Making one checks that all which its manifests and tests list is there."""

    def __init__(self, package: Package) -> None:
        self.package = package
        self.listed = package.listed()
        self.items = qti2.Items(package)
        self.copies = canvas.Copies(package)

    def documents(self) -> list[Document]:
        """In the order of the tests, then of the manifest, then of the archive."""
        others = [*self.listed, *self.package.with_root(*WITH_QUESTIONS)]
        names = dict.fromkeys([*self.items.places, *(document.name for document in others)])
        return [self.package.by_name[name] for name in names]

    def questions(self, document: Document) -> Iterable[Question]:
        if document.root == QTI_1:
            items = qti1.items(document, partial(canvas.note_if_bank_is_missing, self.package, document))
            return (item.question for item in items if not self.copies.is_copy(item, document))
        if document.root == MOODLE:
            return moodle.questions(document)
        return [self.items.question(document)] if document.root == QTI_ITEM else []
