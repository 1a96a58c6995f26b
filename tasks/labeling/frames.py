"""Labeling a pandas DataFrame as if it were a file."""

import pandas as pd
import pyarrow as pa

from mathtag.core.errors import InputError
from mathtag.core.settings import Source
from mathtag.formats.readers.dataframe import frame_blocks
from mathtag.formats.readers.table import ColumnError
from mathtag.formats.writers.kept_columns import unused_name
from mathtag.tasks.ingest.columns import ColumnFinder
from mathtag.tasks.ingest.records import in_tables, to_batches
from mathtag.tasks.labeling.bulk import SHARD_ROWS, finished, label_tables
from mathtag.tasks.labeling.labeler import Labeler
from mathtag.tasks.labeling.second_opinions import SecondOpinion
from mathtag.warehouse.cards import read_card


def label_frame(
    frame: pd.DataFrame, source: Source, labeler: Labeler, second_opinion: SecondOpinion | None
) -> pd.DataFrame:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f'label takes a DataFrame, not a {type(frame).__name__}. Try pandas.DataFrame({{"text": ...}}).'
        )
    # A frame without rows still gets its columns, from one row that is dropped again.
    rows = frame if len(frame) else pd.DataFrame([[None] * frame.shape[1]], columns=frame.columns)
    finder = ColumnFinder(source.columns, source.kind)
    try:
        layout = finder.find(list(map(str, rows.columns)), "The DataFrame")
    except ColumnError as error:
        remedy = (
            'Name it with text_column=, id_column= or keep_column=, and give kind="problem", "title" or "description".'
        )
        raise InputError(f"{str(error).splitlines()[0]}\n{remedy}") from None
    grade = source.grade and labeler.framework.checked_grade(source.grade, "grade")
    tables = in_tables(
        to_batches(frame_blocks(rows, finder), source.kind, source.columns.keep), grade, SHARD_ROWS, labeler.framework
    )
    table = pa.concat_tables(shard.rows for shard in label_tables(tables, labeler, second_opinion))
    labeled = finished(table, labeler, [])[: len(frame)].to_pandas().set_axis(frame.index)
    for name, column in zip(
        source.columns.keep or [], layout["keep"], strict=True
    ):  # taken from the frame, they keep their types
        labeled[unused_name(name, labeled.columns)] = frame.iloc[:, list(map(str, frame.columns)).index(column)].array
    labeled.attrs = {"model_id": read_card(labeler.folder)["model_id"]}
    labeled.attrs |= {"second_opinion": second_opinion.summary} if second_opinion else {}
    return labeled
