"""Runs Python statements that use the deltalake package."""

import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder
from pyarrow.fs import FileSystem

from serve import OwnUsage, serve


def read(uri: str, only_last: bool = False) -> pa.Table:
    """Read an input file; with only_last, just the last change to each key."""
    files, path = FileSystem.from_uri(uri) if uri.startswith("s3:") else (None, uri)
    return pq.read_table(path, filesystem=files, filters=ds.field("_last") if only_last else None)


def batches(uri: str, columns: str) -> Iterator[pa.RecordBatch]:
    """Read a table with DataFusion, which is the reader that delta-rs brings."""
    query = QueryBuilder().register("t", DeltaTable(uri)).execute(f"SELECT {columns} FROM t")
    yield from pa.RecordBatchReader.from_stream(query)


def scan(uri: str, columns: str) -> None:
    """Read some columns of every row, and keep none."""
    for _ in batches(uri, columns):
        pass


def export(uri: str, columns: str, to: str) -> None:
    """Write a table's rows to one Parquet file, as Spark would type and encode them."""
    files, path = FileSystem.from_uri(to) if to.startswith("s3:") else (None, to)
    if files is None:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
    schema = pa.schema(DeltaTable(uri).schema().to_arrow())
    encoding = {"store_decimal_as_integer": True, "data_page_version": "1.0"}
    with pq.ParquetWriter(path, schema, filesystem=files, **encoding) as writer:
        for batch in batches(uri, columns):
            writer.write_batch(batch.cast(schema))


def vacuum(uri: str, before: str) -> None:
    """Delete the files that were replaced before a time. A retention counts whole hours only."""
    table, millis = DeltaTable(uri), datetime.fromisoformat(before).timestamp() * 1000
    history = table.history()
    oldest = max(commit["version"] for commit in history if commit["timestamp"] < millis)
    keep = list(range(oldest, table.version() + 1))
    table.vacuum(0, dry_run=False, enforce_retention_duration=False, keep_versions=keep)


class DeltaRS:
    """One namespace that all statements share."""

    def __init__(self, _settings: dict[str, str]) -> None:
        # DataFusion cuts a merge into as many streams as it may use cores, and joins them in any
        # order. Python has no setting for that, and only Linux lets a process give cores up.
        if hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        self.names: dict[str, Any] = {f.__name__: f for f in (read, scan, export, vacuum)}
        self.usage = OwnUsage()

    def run(self, text: str, *, python: bool) -> None:
        if not python:
            raise ValueError("delta-rs takes Python, not SQL")
        exec(text, self.names)

    def take_usage(self) -> dict[str, float]:
        return self.usage.take()


if __name__ == "__main__":
    serve(DeltaRS)
