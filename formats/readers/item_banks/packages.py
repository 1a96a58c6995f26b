"""Documents that refer to each other: the members of a zip, or the XML files that are read together."""

import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import IO
from urllib.parse import unquote

from mathtag.core.errors import InputError, first_line
from mathtag.formats.readers.cells import encodable
from mathtag.formats.readers.item_banks.documents import (
    MANIFEST,
    SECTION,
    TEST,
    WITH_QUESTIONS,
    Budget,
    Document,
    Element,
    children,
    descendants,
)
from mathtag.formats.readers.stream import InputFile

_XML_ENDINGS = (".xml", ".qti", ".dat")
# What macOS adds to a zip, and the files that a teacher has uploaded to a Canvas course.
_ATTACHMENT = re.compile(r"(?:^|/)(?:__MACOSX/|web_resources/|\._)")
_QUESTIONS_RESOURCE = re.compile(r"imsqti_(?:apip)?(?:xml|item|test|assessment|section|questestinterop)")
_BASE = "{http://www.w3.org/XML/1998/namespace}base"


class DamagedZip(InputError):
    """A zip's list of members cannot be read."""


class Package:
    def __init__(self, documents: Iterable[Document], is_zip: bool) -> None:
        self.is_zip = is_zip
        self.by_name = {document.name: document for document in documents}
        self._by_file_name = defaultdict(list)
        for name, document in self.by_name.items():
            self._by_file_name[posixpath.basename(name).casefold()].append(document)

    @cached_property
    def content(self) -> list[Document]:
        """All but the attachments."""
        return [one for name, one in self.by_name.items() if not (self.is_zip and _ATTACHMENT.search(name))]

    @cached_property
    def xml(self) -> list[Document]:
        return [one for one in self.content if not self.is_zip or one.name.lower().endswith(_XML_ENDINGS)]

    def with_root(self, *roots: str) -> list[Document]:
        return [document for document in self.xml if document.root in roots]

    def find(self, address: str, source: Document) -> Document | None:
        """The document that an address in `source` means. Exporters get folders and case wrong, but seldom names."""
        for path in (_path(unquote(address)), _path(address)):
            name = posixpath.normpath(posixpath.join(posixpath.dirname(source.name), path))
            if name in self.by_name:
                return self.by_name[name]
        ending = "/" + _path(unquote(address)).casefold().lstrip("./")
        namesakes = self._by_file_name.get(posixpath.basename(ending), [])
        fitting = [one for one in namesakes if f"/{one.name.casefold()}".endswith(ending)]
        return fitting[0] if len(fitting) == 1 else None

    def require(self, address: str, source: Document) -> Document:
        """The document of questions at an address. Without it, questions would be lost."""
        document = self.find(address, source)
        if not document and self.is_zip:
            raise InputError(f'{source.place} lists "{address}", which the archive lacks.\nExport the bank again.')
        if not document:
            raise InputError(
                f'{source.place} lists "{address}", which is not among the files.\n'
                "Name the whole package, as its zip or its folder."
            )
        if document.root not in (*WITH_QUESTIONS, TEST, SECTION):
            raise InputError(f"{document.place} is not QTI, though {source.place} says so.\nExport the bank again.")
        return document

    def listed(self) -> list[Document]:
        """The documents of questions and tests that the manifests list, in their order."""
        manifests = self.with_root(MANIFEST)
        for document in self.with_root(""):
            if document.name.lower().endswith(("imsmanifest.xml", ".qti") if manifests else (".xml", ".qti")):
                raise InputError(f"{document.place} is empty or not XML.\nRemove it, or export the bank again.")
        return [self.require(address, one) for one in manifests for address in _listed_addresses(one.tree())]


def _listed_addresses(manifest: Element) -> Iterator[str]:
    for resource in descendants(manifest, "resource"):
        base = "".join(element.get(_BASE, "") for element in [*reversed(list(resource.iterancestors())), resource])
        files = [file.get("href", "") for file in children(resource, "file")]
        addresses = [address for address in files if address.endswith(".xml.qti")]
        if _QUESTIONS_RESOURCE.match(resource.get("type", "")):
            main = [resource.get("href"), *(address for address in files if address.lower().endswith(_XML_ENDINGS))]
            addresses += list(filter(None, main))[:1]
        yield from (posixpath.join(base, address) for address in addresses)


def _path(written: str) -> str:
    return posixpath.normpath(written.strip().replace("\\", "/"))


def loose_document(file: InputFile) -> Document:
    return Document(_path(file.place), file.place, file.binary, Budget(file))


@contextmanager
def opened_zip(file: InputFile) -> Iterator[zipfile.ZipFile]:
    with file.binary() as stream:
        try:
            archive = zipfile.ZipFile(stream)
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise DamagedZip(
                f"{file.place} is cut short or damaged: {first_line(error)}.\nCopy or export it again."
            ) from error
        with archive:
            yield archive


def members(archive: zipfile.ZipFile, file: InputFile) -> list[Document]:
    """Nothing is unpacked to disk, so a member's name cannot lead anywhere."""
    budget = Budget(file)
    documents = []
    for member in archive.infolist():
        name = encodable(_path(member.filename))
        place = f"{file.place}[{name}]"
        if not member.filename.endswith(("/", "\\")):
            documents.append(Document(name, place, partial(_open_member, archive, member, place), budget))
    return documents


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, place: str) -> IO[bytes]:
    """Only these two methods stop at the size that the archive states."""
    has_password = member.flag_bits & 1
    if has_password or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        cause = "has a password" if has_password else "is compressed with another method than Deflate"
        raise InputError(f"{place} {cause}.\nUnpack the archive, and name its folder.")
    return archive.open(member)
