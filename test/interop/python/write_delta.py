"""Writes a Delta table with deltalake, with two partition columns and a change data feed."""

from pathlib import Path

import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder, write_deltalake

from diary import EXPIRE, FOLDER, Diary, rows

folder = FOLDER / "stock"
write_deltalake(
    folder,
    rows(range(600)),
    partition_by=["region", "shelf"],
    configuration={
        "delta.enableChangeDataFeed": "true",
        "delta.logRetentionDuration": f"interval {0 if EXPIRE else 30} days",
    },
)
diary = Diary(folder)

for start in range(600, 900, 100):
    write_deltalake(folder, rows(range(start, start + 100)), mode="append")
table = DeltaTable(folder)
diary.note()
table.optimize.compact()
table.create_checkpoint()
diary.note(compaction=True)
merge = table.merge(rows(range(850, 950), 1), "s.sku = t.sku", source_alias="s", target_alias="t")
merge.when_matched_update_all().when_not_matched_insert_all().execute()
table.delete("sku < 'sku-00004'")
write_deltalake(table, rows(range(950, 1000)), mode="append")
diary.note()

history = {"snapshots": table.version() + 1, "changes": 300 + 100 + 4 + 50}
if EXPIRE:
    history = {}
    table.vacuum(retention_hours=0, dry_run=False, enforce_retention_duration=False)
    table.create_checkpoint()
    table.cleanup_metadata()
    assert not (folder / "_delta_log" / f"{0:020}.json").exists()

counted = QueryBuilder().register("t", table).execute("select sku from t")
diary.report(
    [Path(uri) for uri in table.file_uris()],
    live_rows=pa.table(counted).num_rows,
    partitions=len(table.partitions()),
    **history,
)
