"""Starts a JVM for the drivers that are written in Java, and measures what a JVM spends."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from py4j.java_gateway import GatewayParameters, JavaGateway, launch_gateway

HERE = Path(__file__).parent
# What a driver puts here goes into the jar, beside the classes.
CLASSES = HERE / "classes"


def cpu_seconds(process: Path) -> float:
    """Read the user and system time of a process or a thread under /proc."""
    user, system = (process / "stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


class Meter:
    """A JVM's CPU time without its compilers, which a long job outlives. Only Linux tells."""

    def __init__(self, pid: int) -> None:
        self.process = Path(f"/proc/{pid}")
        self.compiler_seconds: dict[str, float] = {}

    def seconds(self) -> float:
        """Return the total so far."""
        if not self.process.exists():
            return 0
        for thread in self.process.glob("task/*"):
            with suppress(OSError):  # it has just ended
                if "CompilerThre" in (thread / "comm").read_text():
                    self.compiler_seconds[thread.name] = cpu_seconds(thread)
        return cpu_seconds(self.process) - sum(self.compiler_seconds.values())


class Jvm:
    """Compiles and loads the sources that the settings name. It listens on loopback only."""

    def __init__(self, settings: dict[str, str]) -> None:
        java, classpath = settings["java.program"], settings["java.classpath"]
        sources = [str(HERE / f"{name}.java") for name in settings["java.sources"].split()]
        javac = [java, "-m", "jdk.compiler/com.sun.tools.javac.Main", "-nowarn", "-proc:none"]
        command = [*javac, "-cp", classpath, "-d", str(CLASSES), *sources]
        compiled = subprocess.run(command, capture_output=True, text=True, check=False)
        if compiled.returncode != 0:
            raise RuntimeError(compiled.stderr)
        archive = Path(shutil.make_archive(str(HERE / "wabench"), "zip", CLASSES))
        self.jar = str(archive.rename(archive.with_suffix(".jar")))
        opened = ["java.lang", "java.net", "java.nio", "java.time", "java.util", "sun.nio.ch"]
        log = os.fdopen(os.dup(2), "w")  # Py4J closes it
        port, token, process = launch_gateway(
            jarpath=settings["java.py4j"],
            classpath=os.pathsep.join([self.jar, classpath]),
            javaopts=[
                "-Xmx4g",
                f"-Djava.io.tmpdir={HERE}",
                *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in opened),
            ],
            java_path=java,
            die_on_exit=True,
            enable_auth=True,
            return_proc=True,
            redirect_stdout=log,
            redirect_stderr=log,
        )
        parameters = GatewayParameters(port=port, auth_token=token, auto_convert=True)
        self.classes: Any = JavaGateway(gateway_parameters=parameters).jvm
        self.meter = Meter(process.pid)
