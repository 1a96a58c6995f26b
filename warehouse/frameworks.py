"""The framework in a folder of the lake."""

from dataclasses import replace

from mathtag.core.framework import Framework, Link
from mathtag.core.starter import common_core
from mathtag.model.card import FRAMEWORK, read_framework
from mathtag.warehouse.lake import Lake

WORDING = ("description", "origin", "statement", "examples", "notes")


def stored_framework(lake: Lake, name: str) -> Framework:
    """A user's framework is stored whole. Of Common Core, the folder has the wording, the links and any crosswalk."""
    if lake.path(f"{name}/{FRAMEWORK}").exists():
        return read_framework(lake.checked(name))
    rows = lake.read(f"{name}/standards.parquet").select(["code", *WORDING]).to_pylist()
    wording = {row["code"]: row | {"examples": tuple(row["examples"]), "notes": tuple(row["notes"])} for row in rows}
    links = tuple(Link(**row) for row in lake.read(f"{name}/prerequisites.parquet").to_pylist())
    pairs = [row for file in optional_file(lake, name, "crosswalk") for row in lake.read(file).to_pylist()]
    crosswalk = tuple((pair["code"], pair["other_code"]) for pair in pairs)
    return replace(common_core().reworded(wording), links=links, crosswalk=crosswalk)


def optional_file(lake: Lake, taxonomy: str | None, table: str) -> list[str]:
    """A taxonomy of format 5 has no parts and no crosswalk."""
    name = f"{taxonomy}/{table}.parquet"
    return [name] if lake.path(name).exists() else []
