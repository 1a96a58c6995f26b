"""SQL, one statement a file: `tables`, `views` and `audits` of the warehouse, and steps in the `lake`. Internal."""

from pathlib import Path

FOLDER = Path(__file__).parent


def read(name: str) -> str:
    """The statement in a file, named as in `tables/items`."""
    return (FOLDER / f"{name}.sql").read_text(encoding="utf-8")


def names(group: str) -> list[str]:
    return sorted(path.stem for path in (FOLDER / group).glob("*.sql"))
