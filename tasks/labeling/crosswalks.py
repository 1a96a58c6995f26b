"""`crosswalk`: proposes links between two frameworks, by labeling the statements of one with the other."""

from pathlib import Path
from typing import Any

import pyarrow as pa

from mathtag.core import progress
from mathtag.core.errors import InputError
from mathtag.core.files import atomic
from mathtag.core.settings import Settings
from mathtag.core.starter import common_core
from mathtag.formats.writers.files import writer_for
from mathtag.model.model import load_model
from mathtag.tasks.frameworks.reading import named_framework
from mathtag.tasks.outputs import check_output
from mathtag.tasks.training.choice import starter_model


def propose_crosswalk(file: Path, other_file: Path | None, out: Path, top_k: int, force: bool) -> dict[str, Any]:
    """Write the likeliest standards of the other framework, by default Common Core, for each standard in the file."""
    write = writer_for(out)
    if out.exists() and not force:
        raise InputError(
            f"{out} exists, and someone may have checked it. Name another file with --out, or add --force."
        )
    check_output(out, None)
    framework = named_framework(file)
    other = named_framework(other_file) if other_file else common_core()
    model = load_model(starter_model("accurate", Settings(), other))
    statements = {
        "text": [standard.description for standard in framework.standards],
        "kind": ["description"] * len(framework.standards),
        "grade": pa.array([standard.grade for standard in framework.standards], pa.string()),
    }
    with progress.bar("Matching the statements", len(framework.standards)) as advance:
        ranking = model.rank(pa.table(statements), top_k, advance)
    rows = [
        {
            "code": standard.code,
            "other_code": other.codes[column],
            "rank": rank,
            "probability": float(probability),
            "statement": standard.description,
            "other_statement": other.standards[column].description,
        }
        for standard, columns, probabilities in zip(framework.standards, *ranking[:2], strict=True)
        for rank, (column, probability) in enumerate(zip(columns, probabilities, strict=True), 1)
    ]
    with atomic(out) as temporary:
        write(temporary, iter([pa.Table.from_pylist(rows)]))
    return {"out": str(out), "links": len(rows), "standards": len(framework.standards), "other": other.name}
