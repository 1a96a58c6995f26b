"""Cleaning a table of raw records. Each row comes out the same whatever rows are beside it."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mathtag.core.columns import matching, per_distinct, whole, with_rows
from mathtag.core.errors import UnusableText
from mathtag.core.families import family_of
from mathtag.core.files import digest
from mathtag.core.framework import Framework
from mathtag.core.records import CLEANED, KINDS, SPLITS, with_titles
from mathtag.formats.markup.boilerplate import Rules
from mathtag.formats.markup.html import IMAGE
from mathtag.formats.markup.text import tidied, usable_text

_SPLITS = {
    **{split: split for split in SPLITS},
    **dict.fromkeys(["val", "valid", "dev"], "validation"),
    "training": "train",
    "testing": "test",
    "": None,
}


def clean_table(raw: pa.Table, rules: Rules, framework: Framework) -> pa.Table:
    """Turn a table of `records.RAW` into one of `records.CLEANED`."""
    content = clean_content(raw, rules, framework)
    usable = content["reason"].is_null()
    columns = {name: raw[name] for name in ("position", "location", "item_id", "metadata")}
    columns |= {name: content[name] for name in content.column_names}
    labels_in = cache(framework.parse_labels)
    parsers = {
        "reference_codes": ("standards", lambda written: labels_in(written).codes),
        "reference_parts": ("standards", lambda written: labels_in(written).parts),
        "weak_codes": ("weak_standards", lambda written: labels_in(written).codes),
        "unusable_labels": ("standards", lambda written: labels_in(written).unusable),
        "given_split": ("split", lambda written: _SPLITS[written.strip().lower()]),
    }
    for name, (raw_name, parse) in parsers.items():
        columns[name] = per_distinct(_only(usable, raw[raw_name]), parse, CLEANED.field(name).type)
    columns["family"] = per_distinct(content["text"], family_of, pa.string())
    texts = with_titles(content)
    rows = zip(texts.to_pylist(), content["kind"].to_pylist(), content["grade"].to_pylist(), strict=True)
    columns["content_key"] = [digest(text, kind, grade) if text else None for text, kind, grade in rows]
    columns["raw_text"] = _only(pc.invert(usable), raw["text"])
    return pa.table(columns, CLEANED)


def clean_content(raw: pa.Table, rules: Rules, framework: Framework) -> pa.Table:
    """Return each row's text and what goes with it, as `records.CLEANED` has them, or the `reason` to reject it."""
    kinds = per_distinct(raw["kind"], lambda written: written.lower().removesuffix("s"), pa.string())
    texts, reasons = _texts(whole(raw["text"]), kinds, whole(raw["channel"]), rules)
    reason = pc.coalesce(
        _only(pc.not_equal(raw["problem"], ""), raw["problem"]),
        reasons,
        per_distinct(raw["kind"].fill_null(""), _kind_problem, pa.string()),
        per_distinct(raw["split"], _split_problem, pa.string()),
    )
    grades = per_distinct(raw["grade"], framework.parse_grade, pa.string())
    usable = reason.is_null()
    images = pc.match_substring(pc.ascii_lower(texts), IMAGE)
    columns = {"text": texts, "kind": kinds, "grade": grades, "depends_on_image": images}
    columns["title"] = _titles(whole(raw["title"]), texts, whole(raw["channel"]), rules)
    columns["unit"] = per_distinct(raw["unit"], _unit, pa.string())
    return pa.table({name: _only(usable, column) for name, column in columns.items()} | {"reason": reason})


def _texts(raw: pa.Array, kinds: pa.Array, channels: pa.Array, rules: Rules) -> tuple[pa.Array, pa.Array]:
    """Return the cleaned texts, and why some are unusable. Only texts that a rule may change pass through Python."""
    tidy, clean = tidied(raw, rules)
    texts: list[str | None] = []
    reasons: list[str | None] = []
    for text, kind, channel in _rows(~clean, raw, kinds, channels):
        try:
            texts.append(usable_text(text, kind, rules, channel))
            reasons.append(None)
        except UnusableText as error:
            texts.append(None)
            reasons.append(str(error))
    may_name_channel = clean & matching(kinds, "^title$") & rules.may_trim(tidy, channels)
    trimmed = [rules.trim_title(title, channel) for title, channel in _rows(may_name_channel, tidy, channels)]
    cleaned = with_rows(with_rows(tidy, ~clean, texts), may_name_channel, trimmed)
    return cleaned, with_rows(pa.nulls(len(raw), pa.string()), ~clean, reasons)


def _titles(raw: pa.Array, texts: pa.Array, channels: pa.Array, rules: Rules) -> pa.Array:
    """The cleaned titles. One that has no words, or is the whole text again, is null and rejects nothing."""
    given = matching(raw, r"\S")
    titles, _ = _texts(raw.filter(given), pa.repeat("title", int(given.sum())), channels.filter(given), rules)
    titles = with_rows(pa.nulls(len(raw), pa.string()), given, titles.to_pylist())
    return _only(pc.not_equal(titles, texts), titles)


def _unit(written: str) -> str | None:
    return " ".join(written.split()) or None


def _rows(chosen: np.ndarray, *columns: pa.Array) -> list[tuple[str, ...]]:
    return list(zip(*(column.filter(chosen).to_pylist() for column in columns), strict=True))


def _only(wanted: pa.Array, column: pa.Array) -> pa.Array:
    return pc.if_else(wanted, column, None)


def _kind_problem(written: str) -> str | None:
    known = written.lower().removesuffix("s") in KINDS
    return None if known else f'the kind "{written}" is none of {", ".join(KINDS)}'


def _split_problem(written: str) -> str | None:
    return None if written.strip().lower() in _SPLITS else f'the split "{written}" is none of {", ".join(SPLITS)}'
