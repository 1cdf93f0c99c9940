"""Feeds files of changes to a Structured Streaming query by the wall clock."""

import json
import time
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame, SparkSession


def latest_changes(batch: DataFrame, key: str) -> DataFrame:
    """Mark the last change to each key, which a file of changes says only of its own."""
    order = f"row_number() OVER (PARTITION BY `{key}` ORDER BY _file DESC) = 1 AS _last"
    return batch.where("_last").selectExpr("* EXCEPT (_last, _file)", order)


def stream(session: SparkSession, plan: dict[str, Any]) -> None:
    """Merge each micro-batch, and write down when it started and ended. See stream.go."""
    batches: list[dict[str, float]] = []
    inbox = Path(plan["folder"]) / "inbox"
    inbox.mkdir()
    adaptive = session.conf.get("spark.sql.adaptive.enabled") == "true"

    def merge(batch: DataFrame, _: int) -> None:
        start = time.monotonic() - began
        latest_changes(batch, plan["key"]).createOrReplaceGlobalTempView("changes")
        # A micro-batch comes in a session of its own, in which adaptive execution is off.
        runner = session if adaptive else batch.sparkSession
        runner.table("global_temp.changes").createOrReplaceTempView("changes")
        runner.sql(plan["statement"])
        batches.append({"start_s": round(start, 2), "end_s": round(time.monotonic() - began, 2)})

    schema = session.read.parquet(plan["files"][0]["path"]).schema
    changes = session.readStream.schema(schema).parquet(str(inbox))
    began = time.monotonic()
    query = (
        changes.selectExpr("*", "_metadata.file_name AS _file")
        .writeStream.foreachBatch(merge)
        .option("checkpointLocation", str(inbox.with_name("checkpoint")))
        .trigger(processingTime=f"{plan['trigger_ms']} milliseconds")
        .start()
    )
    for file in plan["files"]:
        time.sleep(max(began + file["at_s"] - time.monotonic(), 0))
        (inbox / Path(file["path"]).name).hardlink_to(file["path"])
    query.processAllAvailable()
    query.stop()
    inbox.with_name("stream.json").write_text(json.dumps(batches))
