"""Count the template families in the Khan Academy archive, and compare them with its exercises.

python benchmarks/families.py --data ../shared/data
"""

import argparse
from pathlib import Path

import pandas as pd
from sklearn.metrics import adjusted_rand_score, homogeneity_completeness_v_measure

from mathtag.core.families import family_of
from mathtag.formats.markup.text import clean_text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data")
    rows = pd.read_csv(parser.parse_args().data / "unlabeled/archive.csv", dtype=str, keep_default_na=False)
    rows["cleaned"] = rows["text"].map(clean_text)
    rows["family"] = rows["cleaned"].map(family_of)
    print(f"{len(rows):,} rows of {rows['exercise'].nunique()} exercises")
    for name, column in (("equal texts", "cleaned"), ("families", "family")):
        purity = rows.groupby([column, "exercise"]).size().groupby(column).max().sum() / len(rows)
        homogeneity, completeness, _ = homogeneity_completeness_v_measure(rows["exercise"], rows[column])
        print(
            f"{name}: {rows[column].nunique():,} groups, purity {purity:.2f}, homogeneity {homogeneity:.2f}, "
            f"completeness {completeness:.2f}, adjusted Rand {adjusted_rand_score(rows['exercise'], rows[column]):.2f}"
        )


if __name__ == "__main__":
    main()
