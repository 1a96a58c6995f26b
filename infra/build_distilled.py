"""Distill the starter model on all built-in examples, and write the files that the package ships.

Run it after `infra/build_starter.py`. It takes about a quarter of an hour on two cores.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from mathtag.core import starter
from mathtag.core.files import file_digest
from mathtag.model.examples import NO_OWN_ROWS
from mathtag.model.model import Model
from mathtag.model.starter import ARRAYS, DISTILLED_ARRAYS, DISTILLED_FACTS, SHIPPED, rounded, write_starter_model
from mathtag.model.training.distill import distill_classifier

EPOCHS = 5
# The table is rounded to this share of its spread.
TABLE_STEP = 0.4


def main() -> None:
    with TemporaryDirectory() as temporary:
        write_starter_model(Path(temporary, "starter"))
        full = Model.load(Path(temporary, "starter"))
        classifier, report = distill_classifier(full, "all", NO_OWN_ROWS, len(starter.examples()), EPOCHS)
    table = classifier.encoder.arrays["table"]
    arrays = {f"encoder.{name}": array for name, array in classifier.encoder.arrays.items()}
    arrays |= rounded("encoder.table", table, TABLE_STEP * float(table.std()))
    arrays |= {"head.weight": classifier.head.weight, "head.bias": classifier.head.bias}
    np.savez_compressed(SHIPPED / DISTILLED_ARRAYS, allow_pickle=False, **arrays)
    del report["calibration"]  # it is the full model's
    facts = {"teacher_digest": file_digest(SHIPPED / ARRAYS), "gate": classifier.gate, "report": report}
    (SHIPPED / DISTILLED_FACTS).write_text(json.dumps(facts, indent=1) + "\n", encoding="utf-8")
    print(f"Wrote {(SHIPPED / DISTILLED_ARRAYS).stat().st_size / 1e6:.1f} MB to {SHIPPED}.")


if __name__ == "__main__":
    main()
