#!/usr/bin/env python3
"""Measures `allot diff` against `allot plan` on a dump that it generates, in CPU seconds.

    bench/diff_dump.py build/examples/cli/allot [--workloads 100000]
"""

import argparse
import json
import random
import tempfile
from pathlib import Path

from plan_dump import QUEUES, configuration, job_and_workload, measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("allot", help="the executable, from a release build")
    parser.add_argument("--workloads", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=3, help="of which the quickest counts")
    options = parser.parse_args()
    cores = max(4, options.workloads * 3 // QUEUES)
    dice = random.Random(1)

    with tempfile.TemporaryDirectory() as scratch:
        dump, change = Path(scratch, "dump.json"), Path(scratch, "change.json")
        with dump.open("w", encoding="utf-8") as out:
            out.writelines(json.dumps(item) + "\n" for item in configuration(cores))
            out.writelines(json.dumps(job_and_workload(index, dice)[1]) + "\n" for index in range(options.workloads))

        def run(*arguments: str) -> tuple[float, float]:
            return min(measure([options.allot, *arguments]) for _ in range(options.runs))

        plan, peak = run("plan", str(dump))
        print(f"{'command':<32}{'CPU s':>8}{'of plan':>9}{'peak MB':>9}\n{'plan':<32}{plan:>8.2f}{'':>9}{peak:>9.0f}")
        for name, quota in [("no change", cores), ("all quotas halved", cores // 2), ("all quotas doubled", cores * 2)]:
            change.write_text("".join(json.dumps(item) + "\n" for item in configuration(quota)), encoding="utf-8")
            seconds, peak = run("diff", str(dump), "--replace", str(change))
            print(f"{'diff, ' + name:<32}{seconds:>8.2f}{seconds / plan:>9.2f}{peak:>9.0f}", flush=True)


if __name__ == "__main__":
    main()
