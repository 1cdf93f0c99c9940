"""Runs SQL on one Spark session, and as Python the few steps that SQL cannot say."""

import json
import os
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

from serve import read_bytes, serve
from stream import stream


def cpu_seconds(process: Path) -> float:
    """Read the user and system time of a process or a thread under /proc."""
    user, system = (process / "stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


class Spark:
    """A session. Statements in Python call its public methods by their bare names."""

    def __init__(self, settings: dict[str, str]) -> None:
        builder = SparkSession.builder.appName("wabench")
        for name, value in settings.items():
            builder = builder.config(name, value)
        self.session = builder.getOrCreate()
        self.context = self.session.sparkContext
        self.context.setLogLevel("WARN")
        self.jvm: Any = self.context._jvm
        self.upserts: Any = None
        self.counted_jobs = 0
        self.counted_seconds = 0.0
        self.counted_bytes = 0
        gateway: Any = self.context._gateway
        self.process = Path(f"/proc/{gateway.proc.pid}")
        self.compiler_seconds: dict[str, float] = {}

    def run(self, text: str, *, python: bool) -> None:
        if python:
            exec(text, {f.__name__: f for f in (self.scan, self.stream, self.upsert, self.vacuum)})
        else:
            self.session.sql(text).collect()

    def take_usage(self) -> dict[str, float]:
        context, tracker = self.context._jsc.sc(), self.context.statusTracker()
        context.listenerBus().waitUntilEmpty()
        usage: dict[str, float] = defaultdict(int)
        jvm_seconds = self._jvm_seconds() - self.counted_seconds
        shuffle_read_bytes = 0
        # By number, since Iceberg's procedures put their jobs into groups of their own.
        first, self.counted_jobs = self.counted_jobs, context.dagScheduler().numTotalJobs()
        jobs = [tracker.getJobInfo(job) for job in range(first, self.counted_jobs)]
        for stage in {stage for job in jobs if job for stage in job.stageIds}:
            if tracker.getStageInfo(stage):
                attempt = context.statusStore().lastStageAttempt(stage)
                nanoseconds = attempt.executorCpuTime() + attempt.executorDeserializeCpuTime()
                usage["cpu_seconds"] += nanoseconds / 1e9
                usage["stages"] += attempt.numCompleteTasks() > 0
                usage["tasks"] += attempt.numCompleteTasks()
                shuffle_read_bytes += attempt.shuffleReadBytes()
                usage["shuffle_bytes"] += attempt.shuffleWriteBytes()
        # Spark's own count of input leaves out what Iceberg and Paimon read.
        before, self.counted_bytes = self.counted_bytes, read_bytes(self.process)
        if self.context.master.startswith("local"):
            usage["read_bytes"] = max(self.counted_bytes - before - shuffle_read_bytes, 0)
            jvm_seconds -= usage["cpu_seconds"]
        usage["driver_seconds"] = max(jvm_seconds, 0)
        self.counted_seconds = self._jvm_seconds()
        return usage

    def _jvm_seconds(self) -> float:
        """The JVM's CPU time without its compilers, which a long job outlives. Only Linux tells."""
        if not self.process.exists():
            return 0
        for thread in self.process.glob("task/*"):
            with suppress(OSError):  # it has just ended
                if "CompilerThre" in (thread / "comm").read_text():
                    self.compiler_seconds[thread.name] = cpu_seconds(thread)
        return cpu_seconds(self.process) - sum(self.compiler_seconds.values())

    def scan(self, query: str) -> None:
        """Read every row of a query, and keep none."""
        self.session.sql(query)._jdf.queryExecution().toRdd().count()

    def stream(self, plan: str) -> None:
        """Run a streaming MERGE, whose plan is JSON."""
        stream(self.session, json.loads(plan))

    def upsert(self, table: str, view: str, writers: int) -> None:
        """Commit a view's changes with Iceberg's equality-delete writer."""
        if self.upserts is None:
            self.upserts = self._compile("Upserts")
        self.upserts.commit(self.session._jsparkSession, table, view, writers)

    def vacuum(self, location: str, before: str) -> None:
        """Run Delta's VACUUM as of a time. RETAIN counts whole hours only."""
        spark, scala = self.jvm.org.apache.spark, self.jvm.scala
        session, nothing = self.session._jsparkSession, scala.Option.empty()
        empty = self.jvm.PythonUtils.toScalaMap({})
        path = self.jvm.org.apache.hadoop.fs.Path(location)
        table = spark.sql.delta.catalog.DeltaTableV2.apply(session, path, empty, "VACUUM")
        clock = spark.util.ManualClock(int(datetime.fromisoformat(before).timestamp() * 1000))
        spark.sql.delta.commands.VacuumCommand.gc(
            session, table, False, scala.Option.apply(0.0), nothing, nothing, empty, clock
        ).collect()

    def _compile(self, name: str) -> Any:
        """Compile a Java class that lies beside this file, against the session's jars."""
        java, folder = self.jvm.java, Path(__file__).parent
        loader = java.lang.Thread.currentThread().getContextClassLoader()
        source = str(folder / f"{name}.java")
        arguments = self._array(java.lang.String, "-proc:none", source)
        compiler = java.util.spi.ToolProvider.findFirst("javac").get()
        if compiler.run(java.lang.System.err, java.lang.System.err, arguments) != 0:
            raise RuntimeError(f"{name}.java does not compile")
        urls = self._array(java.net.URL, java.io.File(str(folder)).toURI().toURL())
        return java.net.URLClassLoader(urls, loader).loadClass(name).newInstance()

    def _array(self, kind: Any, *values: Any) -> Any:
        gateway: Any = self.context._gateway
        array = gateway.new_array(kind, len(values))
        for i, value in enumerate(values):
            array[i] = value
        return array


if __name__ == "__main__":
    serve(Spark)
