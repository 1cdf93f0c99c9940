"""Runs SQL on one Spark session, and as Python the few steps that SQL cannot say."""

from datetime import datetime
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

from serve import serve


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

    def run(self, text: str, *, python: bool) -> None:
        if python:
            exec(text, {f.__name__: f for f in (self.scan, self.upsert, self.vacuum)})
        else:
            self.session.sql(text).collect()

    def take_usage(self) -> tuple[float, int]:
        context, tracker = self.context._jsc.sc(), self.context.statusTracker()
        context.listenerBus().waitUntilEmpty()
        # By number, since Iceberg's procedures put their jobs into groups of their own.
        first, self.counted_jobs = self.counted_jobs, context.dagScheduler().numTotalJobs()
        jobs = [tracker.getJobInfo(job) for job in range(first, self.counted_jobs)]
        nanoseconds = tasks = 0
        for stage in {stage for job in jobs if job for stage in job.stageIds}:
            if tracker.getStageInfo(stage):
                attempt = context.statusStore().lastStageAttempt(stage)
                nanoseconds += attempt.executorCpuTime()
                tasks += attempt.numCompleteTasks()
        return nanoseconds / 1e9, tasks

    def scan(self, query: str) -> None:
        """Read every row of a query, and keep none."""
        self.session.sql(query)._jdf.queryExecution().toRdd().count()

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
