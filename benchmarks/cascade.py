"""What each bound of the cascade hands over to the full model, and how near that brings it to the full model's labels.

    python benchmarks/cascade.py --data ../shared/data [--project FOLDER]

It reads no test row. `model/handover.py` has the bounds that were chosen from it.
"""

from pathlib import Path

import numpy as np
from public_data import ENGLISH_SETS, parser_for, read_rows

from mathtag.model.model import Model
from mathtag.tasks.labeling.labeler import Labeler

# The first hands over nothing, and the last all.
BOUNDS = (np.inf, 0.2, 0.07, 0.04, 0.02, 0.008, 0.003, -1)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--project", type=Path, help="use its model, on validation rows alone; default: the starter")
    options = parser.parse_args()
    labeler = Labeler.chosen(options.project, profile="cascade")
    labeler.is_large = True
    cascade, full = Model.load(labeler.folder), Model.load(Labeler.chosen(options.project, profile="accurate").folder)
    splits = ["validation"] if options.project else ["train", "validation"]
    for name, (file, column, kind, _) in ENGLISH_SETS.items():
        rows = [row for row in read_rows(options.data / file) if row["split"] in splits]
        texts, references = [row[column] for row in rows], [row["standards"].split(";") for row in rows]
        expected = full.predict(texts, kind)
        print(f"{name}, {len(rows):,} rows: bound, share handed over, agreement, Acc@1")
        for bound in BOUNDS:
            cascade.card["doubt_bounds"] = {kind: bound}
            pairs = list(zip(cascade.predict(texts, kind), expected, strict=True))
            handed_over = np.mean([ours == theirs for ours, theirs in pairs if ours.codes])
            agreement = np.mean([ours.codes[:1] == theirs.codes[:1] for ours, theirs in pairs])
            right = np.mean(
                [bool({*ours.codes[:1]} & {*codes}) for (ours, _), codes in zip(pairs, references, strict=True)]
            )
            print(f"  {bound:6} {handed_over:6.1%} {agreement:6.1%} {right:6.1%}", flush=True)


if __name__ == "__main__":
    main()
