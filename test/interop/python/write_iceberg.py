"""Writes an Iceberg table with pyiceberg, whose partitioning and schema change on the way."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.transforms import DayTransform
from pyiceberg.types import StringType

from diary import EXPIRE, FOLDER, SCHEMA, Diary, rows

catalog = SqlCatalog("lab", uri=f"sqlite:///{FOLDER}/catalog.db", warehouse=f"file://{FOLDER}")
catalog.create_namespace("shop")
table = catalog.create_table("shop.stock", SCHEMA)
with table.update_spec() as spec:
    spec.add_identity("region")
table.append(rows(range(600)))
diary = Diary(Path(table.location().removeprefix("file://")))

with table.update_spec() as spec:
    spec.add_field("at", DayTransform())
for start in range(600, 900, 100):
    table.append(rows(range(start, start + 100)))
table.overwrite(rows(range(650, 750), 1), "sku >= 'sku-00650' and sku < 'sku-00750'")
with table.update_schema() as schema:
    schema.add_column("remark", StringType())
table.delete("sku < 'sku-00010'")
table.delete("region = 'north east'")
diary.note()

if EXPIRE:
    table.maintenance.expire_snapshots().older_than(datetime.now(UTC) + timedelta(days=1)).commit()
    table.refresh()

diary.report(
    [Path(task.file.file_path.removeprefix("file://")) for task in table.scan().plan_files()],
    snapshots=len(table.snapshots()),
    live_rows=table.scan().to_arrow().num_rows,
)
