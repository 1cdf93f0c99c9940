"""Runs SQL on DuckDB with DuckLake, and as Python the few steps that SQL cannot say."""

from pathlib import Path

import duckdb

from serve import OwnUsage, serve


def connect() -> duckdb.DuckDBPyConnection:
    """Start DuckDB with the extensions that lie beside it. It checks their signatures."""
    offline = {"autoinstall_known_extensions": "false", "autoload_known_extensions": "false"}
    # With more threads, the order of the rows in a file differs from one run to the next.
    connection = duckdb.connect(config={**offline, "threads": "1"})
    packages = Path(duckdb.__file__).parent.parent
    for extension in sorted(packages.glob("duckdb_extension_*/**/*.duckdb_extension")):
        connection.load_extension(str(extension))
    connection.execute("SET TimeZone = 'UTC'")
    return connection


class Duck:
    """A connection. Statements in Python call its public methods by their bare names."""

    def __init__(self, _settings: dict[str, str]) -> None:
        self.connection = connect()
        self.usage = OwnUsage()

    def run(self, text: str, *, python: bool) -> None:
        if python:
            exec(text, {f.__name__: f for f in (self.scan, self.make_folder)})
        else:
            self.connection.execute(text)

    def take_usage(self) -> dict[str, float]:
        return self.usage.take()

    def scan(self, query: str) -> None:
        """Read every row of a query, and keep none."""
        self.connection.execute(f"EXPLAIN ANALYZE {query}").fetchall()

    def make_folder(self, path: str) -> None:
        """DuckDB makes no folder for a catalog or an export."""
        Path(path).mkdir(parents=True, exist_ok=True)


if __name__ == "__main__":
    serve(Duck)
