"""Lower bounds on the precision that each threshold gives, from the public data and from a project's own rows."""

import numpy as np
import pandas as pd

from mathtag.core.intervals import Z_95_ONE_SIDED, effective_rows, share_with_interval
from mathtag.model.calibration import Bounds

THRESHOLDS = (np.arange(20, 100) / 100).tolist()
# What was measured across publishers counts for as much as this many accepted rows of the project's own.
PUBLIC_ROWS = 100


def bounds_with_own_rows(public: Bounds | None, own: pd.DataFrame) -> Bounds:
    """`own` has the `chance`, `hit` and `family` of validation rows. `public` is None for a model unlike the starter.

    Own rows can lower a bound freely. They lift it no higher than the public one or the threshold itself, since the
    model will label other content than they stand for.
    """
    bounds = {}
    for threshold in THRESHOLDS:
        elsewhere = max((bound for at, bound in (public or {}).items() if float(at) <= threshold), default=0)
        estimates, weights = [elsewhere], [PUBLIC_ROWS if public else 1e-9]
        accepted = own[own["chance"] >= threshold]
        if len(accepted):
            estimates.append(share_with_interval(accepted["hit"], accepted["family"], Z_95_ONE_SIDED).low)
            weights.append(effective_rows(accepted["hit"], accepted["family"]))
        bounds[str(threshold)] = min(float(np.average(estimates, weights=weights)), max(elsewhere, threshold))
    return rising(bounds)


def rising(bounds: Bounds) -> Bounds:
    """Only the thresholds whose bound is above that of every lower one. No target would choose another."""
    kept, highest = {}, 0.0
    for threshold, bound in bounds.items():
        if round(bound, 3) > highest:
            kept[threshold] = highest = round(bound, 3)
    return kept
