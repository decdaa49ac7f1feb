"""Runs two builds of a benchmark program in turn, and prints the CPU times of the benchmarks that both have.

    compare.py OLD_PROGRAM NEW_PROGRAM [ARGUMENT...]

The builds alternate, so that a change in the machine's load falls on both. Each figure is the median of the rounds.
"""
import collections
import json
import statistics
import subprocess
import sys

ROUNDS = 3
NANOSECONDS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}


def output_of(*command: str) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def duration(nanoseconds: float) -> str:
    unit = max((unit for unit, size in NANOSECONDS.items() if size <= nanoseconds), key=NANOSECONDS.__getitem__,
               default="ns")
    return f"{nanoseconds / NANOSECONDS[unit]:.1f} {unit}"


def main(old: str, new: str, *arguments: str) -> int:
    old_names, new_names = (output_of(program, *arguments, "--benchmark_list_tests").split() for program in (old, new))
    names = [name for name in old_names if name in new_names]
    if not names:
        return 0
    times: dict[tuple[str, str], list[float]] = collections.defaultdict(list)
    for program in (old, new) * ROUNDS:
        report = output_of(program, *arguments, f"--benchmark_filter=^({'|'.join(names)})$", "--benchmark_format=json")
        for run in json.loads(report)["benchmarks"]:
            if run["run_type"] == "iteration":
                times[program, run["run_name"]].append(run["cpu_time"] * NANOSECONDS[run["time_unit"]])
    width = max(map(len, names))
    print(f"{'':{width}} {'old':>10} {'new':>10}  old/new")
    for name in names:
        before, after = (statistics.median(times[program, name]) for program in (old, new))
        print(f"{name:{width}} {duration(before):>10} {duration(after):>10} {before / after:8.2f}")
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
