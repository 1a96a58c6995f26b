"""A user's project folder, and the format version of what is stored in it."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from mathtag.core.environment import YOUTUBE_KEY
from mathtag.core.errors import InputError
from mathtag.core.read_settings import load_settings
from mathtag.core.settings import FILE_NAME, Settings

TEMPLATE = Path(__file__).with_name("template.toml")
SAMPLES = Path(__file__).with_name("samples")
_DEMO_SEARCH = """
# Added because YOUTUBE_API_KEY was set. It costs one search.
[[sources]]
name = "youtube-search"
type = "youtube"
searches = ["adding fractions with unlike denominators"]
train = false
"""


@dataclass(frozen=True)
class Project:
    root: Path
    settings: Settings

    @classmethod
    def open(cls, folder: Path | str | None) -> Self:
        root = Path(folder or ".").expanduser().resolve()
        if not (root / FILE_NAME).is_file():
            raise InputError(
                f"{root} is not a mathtag project: it has no {FILE_NAME}.\n"
                "Name one with --project, or make one with `mathtag init DIR` or `mathtag demo DIR`."
            )
        return cls(root, load_settings(root / FILE_NAME))

    @classmethod
    def find(cls, folder: Path | str | None) -> Self | None:
        """The named project, else the one in the working folder, if there is one."""
        return cls.open(folder) if folder or Path(FILE_NAME).is_file() else None

    @classmethod
    def create(cls, folder: Path) -> Self:
        if (folder / FILE_NAME).exists():
            raise InputError(f"{folder} is a project already. Edit its {FILE_NAME}, or choose another folder.")
        _make_folder(folder)
        shutil.copyfile(TEMPLATE, folder / FILE_NAME)
        return cls.open(folder)

    @classmethod
    def create_demo(cls, folder: Path) -> Self:
        """A project of the built-in samples. An earlier demo in the folder is taken up as it is."""
        settings, sample = folder / FILE_NAME, (SAMPLES / FILE_NAME).read_bytes()
        if not (settings.is_file() and settings.read_bytes().removesuffix(_DEMO_SEARCH.encode()) == sample):
            _make_folder(folder)
            if any(folder.iterdir()):
                raise InputError(f"{folder} is not empty. Give the demo a new folder.")
            not_content = shutil.ignore_patterns("__*", FILE_NAME)
            shutil.copytree(SAMPLES, folder / "content", ignore=not_content, copy_function=shutil.copyfile)
        settings.write_bytes(sample + (_DEMO_SEARCH.encode() if os.environ.get(YOUTUBE_KEY) else b""))
        return cls.open(folder)

    @property
    def lake(self) -> Path:
        return self.root / "lake"

    @property
    def models(self) -> Path:
        return self.root / "models"

    @property
    def warehouse(self) -> Path:
        return self.root / "warehouse.duckdb"

    def resolve(self, written: str) -> Path:
        """A path from the settings, where a relative one starts from the project folder."""
        return self.root / Path(written).expanduser()


def _make_folder(folder: Path) -> None:
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a folder for the project.")
    folder.mkdir(parents=True, exist_ok=True)
