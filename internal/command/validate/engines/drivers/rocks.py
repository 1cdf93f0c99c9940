"""Keeps a table in RocksDB, through its Java binding. Statements are Python."""

from typing import Any

from jvm import Jvm
from serve import serve


class Rocks:
    """Statements share the name `table`, and make one with `Rocks`, which is Rocks.java."""

    def __init__(self, settings: dict[str, str]) -> None:
        self.names: dict[str, Any] = {"Rocks": Jvm(settings).classes.Rocks}

    def run(self, text: str, *, python: bool) -> None:
        exec(text, self.names)

    def take_usage(self) -> dict[str, Any]:
        table = self.names.get("table")
        return {"counts": dict(table.counts())} if table else {}


if __name__ == "__main__":
    serve(Rocks)
