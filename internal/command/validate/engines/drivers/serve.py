"""The loop that the drivers share: one JSON request a line in, one JSON answer a line out."""

import json
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol


class Engine(Protocol):
    """A running engine."""

    def run(self, text: str, *, python: bool) -> None:
        """Execute one statement."""

    def take_usage(self) -> dict[str, Any]:
        """Return what was spent since the last call, by the names of Usage in session.go."""


def read_bytes(process: Path) -> int:
    """Count all that a process under /proc has read from files. Only Linux tells."""
    counters = process / "io"
    return int(counters.read_text().split()[1]) if counters.exists() else 0


class OwnUsage:
    """What an engine in this process spends."""

    def __init__(self) -> None:
        self.totals: dict[str, float] = {"cpu_seconds": 0, "read_bytes": 0}

    def take(self) -> dict[str, float]:
        """Return what was spent since the last call."""
        before = self.totals
        self.totals = {
            "cpu_seconds": time.process_time(),
            "read_bytes": read_bytes(Path("/proc/self")),
        }
        return {name: total - before[name] for name, total in self.totals.items()}


def exit_with(parent: int) -> None:
    """End this process, in the middle of a statement too, once its parent has been killed."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def serve(start: Callable[[dict[str, str]], Engine]) -> None:
    """Start an engine with the settings of the first request, and run the others on it."""
    # Libraries and the JVM print to standard output, so the answers get a copy of their own.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    threading.Thread(target=exit_with, args=(os.getppid(),), daemon=True).start()
    engine = None
    for line in sys.stdin:
        request = json.loads(line)
        answer: dict[str, Any] = {}
        try:
            if engine is None:
                engine = start(request["settings"])
            began = time.perf_counter()
            for statement in request.get("statements", []):
                engine.run(statement["text"], python=statement.get("python", False))
            answer["seconds"] = time.perf_counter() - began
            answer.update(engine.take_usage())
        except Exception as error:
            traceback.print_exc()
            answer = {"error": str(error).strip() or type(error).__name__}
        print(json.dumps(answer), file=answers, flush=True)
