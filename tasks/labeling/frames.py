"""Labeling a pandas DataFrame as if it were a file."""

from collections.abc import Iterator

import pandas as pd
import pyarrow as pa

from mathtag.core.errors import InputError
from mathtag.core.project import Project
from mathtag.core.settings import LabelSettings, Source
from mathtag.formats.readers.table import Block, ColumnError
from mathtag.tasks.ingest.batches import Batch, in_tables, to_batch
from mathtag.tasks.ingest.columns import ColumnFinder
from mathtag.tasks.ingest.raw import batches_with_grade
from mathtag.tasks.labeling.bulk import SHARD_ROWS, label_tables


def label_frame(frame: pd.DataFrame, source: Source, project: Project | None, settings: LabelSettings) -> pd.DataFrame:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f'label takes a DataFrame, not a {type(frame).__name__}. Try pandas.DataFrame({{"text": ...}}).'
        )
    # A frame without rows still gets its columns, from one row that is dropped again.
    rows = frame if len(frame) else pd.DataFrame([[None] * frame.shape[1]], columns=frame.columns)
    tables = in_tables(batches_with_grade(_batches(rows, source), source), SHARD_ROWS, None)
    folder, shards = label_tables(tables, project, settings)
    labeled = pa.concat_tables(shard.rows for shard in shards)[: len(frame)].to_pandas().set_axis(frame.index)
    labeled.attrs = {"model_id": folder.name}
    return labeled


def _batches(frame: pd.DataFrame, source: Source) -> Iterator[Batch]:
    names = list(map(str, frame.columns))
    try:
        layout = ColumnFinder(source.columns, source.kind).find(names, "The DataFrame")
    except ColumnError as error:
        remedy = 'Name it with text_column= or id_column=, and give kind="problem", "title" or "description".'
        raise InputError(f"{str(error).splitlines()[0]}\n{remedy}") from None
    used = {name: names.index(name) for job in layout.filled for name in layout[job]}
    for start in range(0, len(frame), SHARD_ROWS):
        part = frame.iloc[start : start + SHARD_ROWS]
        cells = {name: part.iloc[:, at].astype(object) for name, at in used.items()}
        columns = {name: column.where(column.notna(), None).tolist() for name, column in cells.items()}
        locations = [f"row {start + number}" for number in range(len(part))]
        yield to_batch(Block(locations, dict(columns)), layout, source.kind)
