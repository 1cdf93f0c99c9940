"""What the writers share: their rows, and a diary of the files that each step put on disk.

Usage of a writer: write_*.py FOLDER whole|expired. It prints a JSON object with the table's
folder and the metrics that an inspection must report.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

FOLDER = Path(sys.argv[1])
EXPIRE = sys.argv[2] == "expired"

SCHEMA = pa.schema(
    [
        ("region", pa.string()),
        ("shelf", pa.int32()),
        ("sku", pa.string()),
        ("at", pa.timestamp("us", "UTC")),
        ("weight", pa.float32()),
        ("total", pa.decimal128(30, 6)),
        ("raw", pa.binary()),
        ("address", pa.struct([("city", pa.string()), ("floors", pa.list_(pa.int64()))])),
        ("labels", pa.map_(pa.string(), pa.string())),
    ]
)

# Each needs escaping in a path, or has no name there.
REGIONS = ["north east", "süd/ost=50%", None]


def rows(numbers: range, version: int = 0) -> pa.Table:
    return pa.Table.from_pylist(
        [
            {
                "region": REGIONS[n % 3],
                "shelf": n % 2,
                "sku": f"sku-{n:05}",
                "at": datetime(2026, 3, 1, tzinfo=UTC) + timedelta(days=n % 2, seconds=n),
                "weight": n / 8 + version,
                "total": Decimal(n) * 10**18,
                "raw": n.to_bytes(4) + b"\xff",
                "address": {"city": f"city {version}", "floors": list(range(n % 4))},
                "labels": [("version", str(version))],
            }
            for n in numbers
        ],
        SCHEMA,
    )


class Diary:
    """Starts after the first load, which a table's flows leave out."""

    def __init__(self, table: Path) -> None:
        self.table = table
        self.seen = set(self.files())
        self.flows: Counter[str] = Counter(bytes_compaction=0)

    def files(self) -> list[Path]:
        return [path for path in self.table.rglob("*") if path.is_file()]

    def note(self, *, compaction: bool = False) -> None:
        """Counts the files that are new since the last note."""
        for path in set(self.files()) - self.seen:
            self.seen.add(path)
            size = path.stat().st_size
            # A pointer that is overwritten belongs to no snapshot.
            if compaction and path.name != "_last_checkpoint":
                self.flows["bytes_compaction"] += size
            if path.suffix != ".parquet" or "_delta_log" in path.parts:
                continue
            if "_change_data" in path.parts:
                self.flows["bytes_changelog"] += size
                continue
            self.flows["bytes_data"] += size
            self.flows["data_files_written"] += 1
            self.flows["rows_written"] += pq.read_metadata(path).num_rows

    def report(self, live_files: Iterable[Path], **levels: int) -> None:
        """Takes the current snapshot's data files, as the writer's own library lists them."""
        sizes = [path.stat().st_size for path in live_files]
        metrics = {"data_files": len(sizes), "delete_files": 0, **levels}
        metrics["data_file_bytes"] = metrics["stored_live_bytes"] = sum(sizes)
        if not EXPIRE:
            metrics |= self.flows
            metrics["stored_unreferenced_bytes"] = 0
        json.dump({"table": str(self.table), "metrics": metrics}, sys.stdout)
