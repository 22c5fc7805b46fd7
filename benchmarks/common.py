"""What the benchmarks share: where the research data is, timing, and tables."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE

import httpx
import polars as pl

DATA = Path(os.environ.get("HUBBUB_DATA", "data")).resolve()  # Laid out as in docs/data.md.
HUBBUB = [sys.executable, "-m", "hubbub"]


def posts(name):
    """One of the sets in data/posts, every column as text."""
    if not (path := DATA / "posts" / f"{name}.csv.gz").exists():
        sys.exit(f"There is no {path}. See docs/data.md, and set HUBBUB_DATA.")
    table = pl.read_csv(path, infer_schema=False)
    return table.with_columns(pl.col("text").fill_null(""))


def best_time(job, repeats=3):
    """The shortest of a few runs, in seconds."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        job()
        times.append(time.perf_counter() - started)
    return min(times)


def duration(seconds):
    if seconds < 1e-3:
        return f"{1e6 * seconds:.0f} µs"
    return f"{1e3 * seconds:.{int(seconds < 0.01)}f} ms" if seconds < 1 else f"{seconds:.1f} s"


def print_table(header, rows):
    """A Markdown table, ready for the docs."""
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def peak_memory(pid):
    """The most that a running process has held, in bytes. Linux only."""
    return 1024 * int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


@contextmanager
def workbench(source, folder):
    """Run `hubbub open` in a folder. Gives an HTTP client for its API, with `peak_memory()`."""
    command = [*HUBBUB, "open", str(source), "--no-browser", "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stdout=PIPE, stderr=DEVNULL, text=True) as server:
        try:
            address, token = re.search(
                r"(http\S+)/\?token=(\w+)", server.stdout.readline()
            ).groups()
            headers = {"Authorization": f"Bearer {token}"}
            options = {"headers": headers, "timeout": None, "trust_env": False}
            # Plain HTTP needs no certificates, and loading them would count as Hubbub's time.
            with httpx.Client(base_url=f"{address}/api/", verify=False, **options) as client:
                client.peak_memory = lambda: peak_memory(server.pid)
                yield client
        finally:
            server.kill()
