#!/usr/bin/env python3
"""Prints the table of docs/time.md: what backfill does in a tree of four queues.

    bench/backfill_table.py build/examples/cli/allot
"""

import argparse
import csv
import random
import subprocess
import tempfile
from pathlib import Path

from over_time import DAY, GPU, kueue, queue, simulation

POOL, OWNED, DAYS, LOAD = 256, 32, 14, 0.9
SIZES = (1, 1, 1, 2, 2, 4, 4, 8, 8, 8, 16, 32)
LARGEST, SHARE_OF_LARGEST = 128, 0.02
SETTINGS = [(strategy, depth) for strategy in ("StrictFIFO", "BestEffortFIFO") for depth in (0, 1, 4)]

Row = tuple[int, str, int, int, int]


def jobs() -> list[Row]:
    dice = random.Random(1)
    mean_size = (1 - SHARE_OF_LARGEST) * sum(SIZES) / len(SIZES) + SHARE_OF_LARGEST * LARGEST
    rows, now = [], 0.0
    while (now := now + dice.expovariate(LOAD * POOL / (mean_size * 7500))) < DAYS * DAY:
        runtime = dice.randint(600, 14400)
        limit = (int(runtime * dice.uniform(1, 2)) // 1800 + 1) * 1800
        size = LARGEST if dice.random() < SHARE_OF_LARGEST else dice.choice(SIZES)
        rows.append((int(now), f"team-{dice.randrange(4)}", runtime, limit, size))
    return rows


def hours(waits: list[int], percent: int) -> str:
    return f"{sorted(waits)[(len(waits) * percent + 99) // 100 - 1] / 3600:.1f} h"


def figures(allot: str, folder: Path, rows: list[Row], strategy: str, depth: int) -> list[str]:
    quota = {"name": GPU, "nominalQuota": POOL - 4 * OWNED}
    objects = [kueue("ResourceFlavor", "gpu"),
               kueue("Cohort", "lab", resourceGroups=[{"coveredResources": [GPU],
                                                       "flavors": [{"name": "gpu", "resources": [quota]}]}])]
    for index in range(4):
        objects += queue(f"team-{index}", {"gpu": {GPU: OWNED}}, cohortName="lab", queueingStrategy=strategy)
    command = simulation(folder, objects, "submit,queue,runtime,time_limit,gpu", rows)
    command += ["--jobs", str(folder / "jobs.csv"), *(["--improve", f"backfill={depth}"] if depth else [])]
    subprocess.run([allot, *command], check=True, stdout=subprocess.DEVNULL)
    with (folder / "jobs.csv").open() as file:
        runs = [(row[-1], int(job["start"]), int(job["end"]), int(job["wait"]))
                for row, job in zip(rows, csv.DictReader(file), strict=True)]
    waits = [wait for _, _, _, wait in runs]
    largest = [wait for size, _, _, wait in runs if size == LARGEST]
    used = sum(size * max(0, min(end, DAYS * DAY) - start) for size, start, end, _ in runs)
    return [hours(waits, 50), hours(waits, 95), hours(largest, 50), hours(largest, 100),
            f"{used / (POOL * DAYS * DAY):.1%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("allot", help="the executable")
    allot = parser.parse_args().allot
    rows = jobs()
    print("| Queues | Backfill | Median wait | 95th percentile | Largest jobs, median | Largest jobs, longest "
          "| Utilisation |\n|---|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for strategy, depth in SETTINGS:
            cells = figures(allot, Path(scratch), rows, strategy, depth)
            print("|", " | ".join([strategy, f"depth {depth}" if depth else "off", *cells]), "|")


if __name__ == "__main__":
    main()
