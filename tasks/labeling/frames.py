"""Labeling a pandas DataFrame as if it were a file."""

import pandas as pd
import pyarrow as pa

from mathtag.core.errors import InputError
from mathtag.core.project import Project
from mathtag.core.settings import LabelSettings, Source
from mathtag.formats.readers.dataframe import frame_blocks
from mathtag.formats.readers.table import ColumnError
from mathtag.tasks.ingest.columns import ColumnFinder
from mathtag.tasks.ingest.records import in_tables, to_batches
from mathtag.tasks.labeling.bulk import SHARD_ROWS, label_tables
from mathtag.tasks.labeling.second_opinions import SecondOpinion


def label_frame(
    frame: pd.DataFrame,
    source: Source,
    project: Project | None,
    settings: LabelSettings,
    second_opinion: SecondOpinion | None,
) -> pd.DataFrame:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f'label takes a DataFrame, not a {type(frame).__name__}. Try pandas.DataFrame({{"text": ...}}).'
        )
    # A frame without rows still gets its columns, from one row that is dropped again.
    rows = frame if len(frame) else pd.DataFrame([[None] * frame.shape[1]], columns=frame.columns)
    finder = ColumnFinder(source.columns, source.kind)
    try:
        finder.find(list(map(str, rows.columns)), "The DataFrame")
    except ColumnError as error:
        remedy = 'Name it with text_column= or id_column=, and give kind="problem", "title" or "description".'
        raise InputError(f"{str(error).splitlines()[0]}\n{remedy}") from None
    tables = in_tables(to_batches(frame_blocks(rows, finder), source.kind), source.grade, SHARD_ROWS)
    folder, shards = label_tables(tables, project, settings, second_opinion)
    labeled = pa.concat_tables(shard.rows for shard in shards)[: len(frame)].to_pandas().set_axis(frame.index)
    labeled.attrs = {"model_id": folder.name} | ({"second_opinion": second_opinion.summary} if second_opinion else {})
    return labeled
