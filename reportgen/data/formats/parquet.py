"""Parquet files, and folders of them."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds

from reportgen.arrays import Mask
from reportgen.data.formats.delta import current_files
from reportgen.data.formats.raw_table import RawTable, require_few_columns
from reportgen.data.labels import quoted
from reportgen.errors import InputError, Problem

SUFFIXES = (".parquet", ".parq", ".pq")


def parquet_files(folder: Path) -> list[Path]:
    """In order of name, leaving out what writers keep beside the data, such as `_SUCCESS`."""
    files = sorted(
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in SUFFIXES
        and file.is_file()
        and not any(part.startswith((".", "_")) for part in file.relative_to(folder).parts)
    )
    return current_files(folder, files)


def open_dataset(path: Path) -> ds.Dataset:
    """Folders named like `state=TX` become columns."""
    if not path.is_dir():
        return ds.dataset(str(path), format="parquet")
    if not (files := [str(file) for file in parquet_files(path)]):
        raise InputError(Problem("This folder holds no Parquet files.", "Name the data file.", str(path)))
    options = {"format": "parquet", "partitioning": "hive", "partition_base_dir": path.as_posix()}
    dataset = ds.dataset(files, **options)
    if padded := _zero_padded_keys(path, files):
        keys = [
            key.with_type(pa.string()) if key.name in padded else key for key in dataset.partitioning.schema
        ]
        options["partitioning"] = ds.partitioning(pa.schema(keys), flavor="hive")
        dataset = ds.dataset(files, **options)
    schemas = [fragment.physical_schema for fragment in dataset.get_fragments()]
    for file, schema in zip(files, schemas, strict=True):
        if differing := {n for n in set(schema.names) ^ set(schemas[0].names) if not _is_row_label(n)}:
            cause = f"This file and {Path(files[0]).name} differ in the columns {quoted(sorted(differing))}."
            raise InputError(Problem(cause, "Keep only the parts of one table in the folder.", file))
    # A part in which a column is all blank, or has no blanks, may have stored it as another type.
    schema = pa.unify_schemas([dataset.schema, *schemas], promote_options="permissive")
    return ds.dataset(files, schema=schema, **options)


def _zero_padded_keys(folder: Path, files: list[str]) -> set[str]:
    """pyarrow would read `zip=02134` as the number 2134."""
    names = {name for file in files for name in Path(file).relative_to(folder).parts[:-1]}
    return {unquote(name.partition("=")[0]) for name in names if re.search(r"=0\d+$", name)}


def read_parquet(path: Path, most_rows: int | None, kept: Callable[[RawTable], Mask]) -> RawTable:
    """With `most_rows`, a larger folder gives that many rows: the first that are `kept` in each part."""
    dataset = open_dataset(path)
    require_few_columns(dataset.schema.names, str(path))
    if most_rows and path.is_dir() and dataset.count_rows() > most_rows:
        return _first_rows(dataset, max(1, most_rows // len(dataset.files)), kept)
    names = _data_columns(dataset.schema)
    # A few columns at a time, so that the table is never in memory twice.
    parts = [from_arrow(dataset.to_table(names[start : start + 8])) for start in range(0, len(names), 8)]
    return RawTable(names, [column for part in parts for column in part.columns], typed=True)


def _first_rows(dataset: ds.Dataset, share: int, kept: Callable[[RawTable], Mask]) -> RawTable:
    heads, passed_over = [], 0
    for part in dataset.get_fragments():
        wanted = share
        for batch in part.to_batches(schema=dataset.schema, batch_readahead=0):
            rows = kept(from_arrow(pa.Table.from_batches([batch]))).nonzero()[0][:wanted]
            heads.append(batch.take(rows))
            wanted -= len(rows)
            passed_over += (len(batch) if wanted else int(rows[-1]) + 1) - len(rows)
            if not wanted:
                break
    return replace(
        from_arrow(pa.Table.from_batches(heads, dataset.schema)), is_sample=True, rows_passed_over=passed_over
    )


def from_arrow(table: pa.Table) -> RawTable:
    names = _data_columns(table.schema)
    return RawTable(names, [series_of(table[name]) for name in names], typed=True)


def _is_row_label(name: str) -> bool:
    return name.startswith(("__index_level_", "__null_dask_index"))


def _data_columns(schema: pa.Schema) -> list[str]:
    return [name for name in schema.names if not _is_row_label(name)]


def series_of(column: pa.ChunkedArray) -> pd.Series:
    if pa.types.is_decimal(column.type):
        column = column.cast(pa.string()).cast(pa.float64())  # the direct cast is off in the last digit
    if column.type in (pa.string(), pa.large_string()):
        return pd.Series(pd.arrays.ArrowStringArray(column), copy=False)
    return column.to_pandas(date_as_object=False)
