"""Writes a Paimon table with pypaimon, which can upsert but not delete, compact or expire."""

from collections import Counter
from pathlib import Path

import pyarrow.compute as pc
from pypaimon import CatalogFactory, Schema

from diary import FOLDER, SCHEMA, Diary, rows

catalog = CatalogFactory.create({"warehouse": str(FOLDER)})
catalog.create_database("shop", False)
schema = Schema.from_pyarrow_schema(
    SCHEMA,
    partition_keys=["region", "shelf"],
    primary_keys=["region", "shelf", "sku"],
    options={"bucket": "2"},
)
catalog.create_table("shop.stock", schema, False)
table = catalog.get_table("shop.stock")


def upsert(numbers: range, version: int) -> None:
    builder = table.new_batch_write_builder()
    write, commit = builder.new_write(), builder.new_commit()
    batch = rows(numbers, version)
    # A key cannot be null.
    write.write_arrow(batch.filter(pc.is_valid(batch["region"])))
    commit.commit(write.prepare_commit())
    write.close()
    commit.close()


upsert(range(600), 0)
diary = Diary(FOLDER / "shop.db" / "stock")
for version in range(1, 4):
    upsert(range(500, 600 + 50 * version), version)
diary.note()

splits = table.new_read_builder().new_scan().plan().splits()
files = [Path(file.file_path) for split in splits for file in split.files]
diary.report(files, snapshots=4, l0_files=max(Counter(file.parent for file in files).values()))
