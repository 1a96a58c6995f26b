"""Cleaning one raw record, whatever records are beside it."""

from typing import Any

from mathtag.core.codes import parse_labels
from mathtag.core.errors import UnusableText
from mathtag.core.files import digest
from mathtag.core.grades import parse_grade
from mathtag.core.records import KINDS, SPLITS
from mathtag.tasks.cleaning.boilerplate import Rules
from mathtag.tasks.cleaning.families import family_of
from mathtag.tasks.cleaning.markup import IMAGE
from mathtag.tasks.cleaning.text import usable_text

_SPLITS = {
    **{split: split for split in SPLITS},
    **dict.fromkeys(["val", "valid", "dev"], "validation"),
    "training": "train",
    "testing": "test",
    "": None,
}


def clean_row(raw: dict[str, Any], rules: Rules) -> dict[str, Any]:
    """A row of `records.CLEANED` from one of `records.RAW`."""
    place = {name: raw[name] for name in ("position", "location", "item_id", "metadata")}
    kind, split = (raw["kind"] or "").lower().removesuffix("s"), raw["split"].strip().lower()
    try:
        if raw["problem"]:
            raise UnusableText(raw["problem"])
        text = usable_text(raw["text"], kind, rules, raw["channel"])
        if kind not in KINDS:
            raise UnusableText(f'the kind "{raw["kind"] or ""}" is none of {", ".join(KINDS)}')
        if split not in _SPLITS:
            raise UnusableText(f'the split "{raw["split"]}" is none of {", ".join(SPLITS)}')
    except UnusableText as error:
        return place | {"reason": str(error), "raw_text": raw["text"]}
    labels, grade = parse_labels(raw["standards"]), parse_grade(raw["grade"])
    return place | {
        "kind": kind,
        "text": text,
        "grade": grade,
        "depends_on_image": IMAGE in text.lower(),
        "reference_codes": labels.codes,
        "weak_codes": parse_labels(raw["weak_standards"]).codes,
        "unusable_labels": labels.unusable,
        "given_split": _SPLITS[split],
        "family": family_of(text),
        "content_key": digest(text, kind, grade),
    }
