"""Tables, commands and the Python API, on small and large inputs.

python -m benchmarks.files [--huge]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import psutil
import torch
from playwright.sync_api import Browser

import mlpviz
from benchmarks.harness import ROOT, Server, chromium, open_page


def write_table(folder: Path, rows: int, columns: int, seed: int) -> Path:
    """Measurements with four decimals, or for a very wide table, pixels; then a class."""
    random = np.random.default_rng(seed)
    wide = columns > 100
    values = (
        random.integers(0, 256, (rows, columns - 1))
        if wide
        else random.normal(size=(rows, columns - 1))
    )
    table = np.column_stack([values, random.integers(0, 3, rows)])
    path, header = (
        folder / f"{rows}x{columns}-{seed}.csv",
        ",".join(f"c{n}" for n in range(columns)),
    )
    np.savetxt(
        path,
        table,
        ["%d" if wide else "%.4f"] * (columns - 1) + ["%d"],
        ",",
        header=header,
        comments="",
    )
    return path


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return median(once() for _ in range(repeats))


def upload(browser: Browser, server: Server, path: Path, rows: int) -> float:
    """Seconds from choosing the file to its results on the page."""
    page = open_page(browser, f"{server.url}/data")
    shown = """([rows]) => document.querySelector("main").innerText.includes(`${rows} rows`)
        && document.querySelector("[data-test-script-state=notRunning]")"""
    start = time.perf_counter()
    page.locator('input[type="file"]').set_input_files(path)
    page.wait_for_function(shown, arg=[f"{rows:,}"], polling=30, timeout=300_000)
    taken = time.perf_counter() - start
    page.context.close()
    return taken


def uploads(folder: Path, sizes: list[tuple[int, int]]) -> None:
    with Server() as server, chromium() as browser:
        first = upload(browser, server, write_table(folder, 100, 20, 0), 100)
        print(f"{'Page: the first table of a server, 100 x 20':48} {first:6.2f} s")
        for rows, columns in sizes:
            paths = [
                write_table(folder, rows, columns, seed)
                for seed in range(1 if columns > 100 else 3)
            ]
            taken = median(upload(browser, server, path, rows) for path in paths)
            memory = psutil.Process(server.process.pid).memory_info().rss >> 20
            print(
                f"{f'Page: upload {rows:,} x {columns}':48} {taken:6.2f} s  server {memory} MB",
                flush=True,
            )


def command(*arguments: str) -> None:
    subprocess.run(
        [sys.executable, "-m", "mlpviz", *arguments], cwd=ROOT, check=True, capture_output=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--huge", action="store_true", help="also a table of 60,000 x 785")
    huge = [(60_000, 785)] if parser.parse_args().huge else []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        uploads(folder, [(10_000, 20), (100_000, 20), *huge])
        table = folder / "100000x20-0.csv"
        module = torch.nn.Sequential(
            torch.nn.Linear(784, 512), torch.nn.ReLU(), torch.nn.Linear(512, 10)
        )
        cases: dict[str, Callable[[], object]] = {
            "Command: run, first screen": partial(command, "run", ""),
            "Command: run, image-mlp": partial(command, "run", "preset=image-mlp"),
            "Command: run, 21 million parameters": partial(command, "run", "hidden=2048x6"),
            "Command: sweep, 200 seeds, 100 epochs": partial(
                command, "sweep", "epoch=100", "--seeds", "200"
            ),
            "Command: check the slowest lesson": partial(
                command, "lesson", "mlpviz/lessons/content/09-vanishing.toml"
            ),
            "Command: export a report, 100 epochs": partial(
                command, "export", "epoch=100", "--out", f"{folder}/r.html"
            ),
            "Python: run, first screen, 1,000 epochs": partial(mlpviz.run, "", 1000),
            "Python: run, 4,000 points, 32,32, 100 epochs": partial(
                mlpviz.run, "points=4000&hidden=32,32", 100
            ),
            "Python: run, image-mlp": partial(mlpviz.run, "preset=image-mlp"),
            "Python: run, 100,000 x 20": partial(mlpviz.run, "", table=table),
            "Python: inspect 784-512-10, 1,000 rows": partial(
                mlpviz.inspect, module, torch.randn(1000, 784)
            ),
        }
        for label, work in cases.items():
            print(f"{label:48} {seconds(work):6.2f} s", flush=True)


if __name__ == "__main__":
    main()
