"""Measure the calibration that stands where a project has too few labeled rows, and write it to core/starter.

    python benchmarks/starter_calibration.py --data ../shared/data

Run it after a change to the built-in examples or the presets. It reads no test row, and changes no rank.
"""

import json
from pathlib import Path

from public_data import parser_for, workspace
from variants import score, without_labels

from mathtag.tasks.labeling.blend import Blend
from mathtag.tasks.training.calibrate import confidences, first_hits, fit_sharpness, row_weights

TARGET = Path(__file__).parents[1] / "core/starter/calibration.json"
# The parts' relative weights, the same for every kind.
RANKING = Blend(neural=0.45, linear=1.8, neighbors=0.7, hint=1.0, prior=1.0)
# Many of the public titles are mislabeled. Their noise would hold everyone's titles under the default target precision.
MOST_NOISE = 0.12


def main() -> None:
    options, stored = parser_for(__doc__).parse_args(), {}
    with workspace(options.keep) as work:
        for name, preset in {"frozen": "quick", "tuned": "standard"}.items():
            stored[name] = {}
            for one in score(without_labels(work, preset), options.data, ("train", "validation")):
                hits = first_hits(one.scores, one.rows, RANKING)
                blend = fit_sharpness(one.scores, hits, row_weights(one.rows), RANKING, MOST_NOISE)
                probabilities = blend.probabilities(one.scores)
                stored[name][one.kind] = {"blend": blend._asdict(), "confidences": confidences(probabilities)}
                print(name, one.kind, one.accuracy(probabilities), blend, flush=True)
    TARGET.write_text(json.dumps(stored, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
