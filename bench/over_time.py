#!/usr/bin/env python3
"""Measures `allot simulate` and `allot queue` on inputs that it generates: CPU seconds and peak memory.

    bench/over_time.py build/examples/cli/allot [--scale 10] [SHAPE...]
"""

import argparse
import json
import random
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from plan_dump import KUEUE, Object, measure

GPU = "nvidia.com/gpu"
DAY = 86400


def kueue(kind: str, name: str, **spec: object) -> Object:
    return {"apiVersion": KUEUE, "kind": kind, "metadata": {"name": name}, "spec": spec}


def queue(name: str, quotas: dict[str, dict[str, object]], **spec: object) -> list[Object]:
    flavors = [{"name": flavor, "resources": [{"name": key, "nominalQuota": value} for key, value in amounts.items()]}
               for flavor, amounts in quotas.items()]
    group = {"coveredResources": list(next(iter(quotas.values()))), "flavors": flavors}
    return [kueue("ClusterQueue", name, namespaceSelector={}, resourceGroups=[group], **spec),
            kueue("LocalQueue", name, clusterQueue=name)]


def ten_queues() -> list[Object]:
    quotas: dict[str, dict[str, object]] = {"standard": {"cpu": 40, "memory": "100Ti"}}
    return [kueue("ResourceFlavor", "standard"),
            *(item for index in range(10) for item in queue(f"q{index}", quotas, cohortName="all"))]


def save(path: Path, objects: Iterable[Object]) -> str:
    with path.open("w") as out:
        out.writelines(json.dumps(item) + "\n" for item in objects)
    return str(path)


def simulation(folder: Path, objects: list[Object], header: str, rows: Iterable[tuple[object, ...]]) -> list[str]:
    with (folder / "trace.csv").open("w") as out:
        out.write(header + "\n")
        out.writelines(",".join(map(str, row)) + "\n" for row in rows)
    return ["simulate", save(folder / "queues.json", objects), "--trace", str(folder / "trace.csv")]


def equal_backlog(folder: Path, scale: float) -> list[list[str]]:
    """1,000,000 jobs of 5 sizes come to ten queues 1.3 times as fast as they can finish."""
    dice = random.Random(1)
    rows = ((f"q{dice.randrange(10)}", 4 * index, dice.randint(260, 780), 4, f"{1000 + dice.randrange(5)}Mi")
            for index in range(int(1e6 * scale)))
    return [simulation(folder, ten_queues(), "queue,submit,runtime,cpu,memory", rows)]


def busy_month(folder: Path, scale: float) -> list[list[str]]:
    """Twelve teams share 2,000 GPUs of three models for 30 days, with preemption and under fair sharing."""
    models = ["h100", "a100", "l4"]
    teams = [("research", (512, 0, 0), 0.8), ("research", (192, 64, 0), 1.05), ("research", (96, 96, 0), 1.3),
             ("research", (64, 64, 0), 0.3), ("research", (32, 48, 16), 1.2), ("product", (96, 96, 32), 0.4),
             ("product", (96, 96, 32), 0.9), ("product", (64, 64, 32), 0.7), ("product", (32, 32, 16), 1.0),
             ("platform", (16, 24, 24), 1.4), ("platform", (0, 16, 40), 0.6), ("platform", (0, 0, 8), 3.2)]
    objects = [kueue("ResourceFlavor", model) for model in models]
    objects += [kueue("Cohort", name, parentName="company") for name in ("research", "product", "platform")]
    objects.append({"apiVersion": "config.kueue.x-k8s.io/v1beta2", "kind": "Configuration",
                    "fairSharing": {"preemptionStrategies": ["LessThanOrEqualToFinalShare", "LessThanInitialShare"]}})
    dice = random.Random(1)
    rows = []
    for index, (cohort, gpus, demand) in enumerate(teams):
        quotas: dict[str, dict[str, object]] = {model: {GPU: count} for model, count in zip(models, gpus)}
        objects += queue(f"team-{index}", quotas, cohortName=cohort,
                         preemption={"reclaimWithinCohort": "Any", "withinClusterQueue": "LowerPriority"})
        sizes = [size for size in (1, 1, 2, 4, 8, 8, 16, 32, 64, 128, 256) if size <= max(gpus) / 1.5]
        rate = sum(gpus) * demand / (sum(sizes) / len(sizes) * 4 * 3600)
        now = 0.0
        while (now := now + dice.expovariate(rate)) < 30 * DAY * scale:
            rows.append((int(now), f"team-{index}", int(dice.lognormvariate(9.07, 1)) + 30,
                         dice.choices((10, 100, 1000), (3, 6, 1))[0], dice.choice(sizes)))
    command = simulation(folder, objects, "submit,queue,runtime,priority,gpu", sorted(rows))
    return [command, [*command, "--improve", "recommended"]]


def backfill(folder: Path, scale: float) -> list[list[str]]:
    """1,000,000 jobs of 1 to 128 CPUs keep one StrictFIFO queue of 256 CPUs 80% busy."""
    sizes = (1, 1, 2, 2, 4, 4, 8, 8, 16, 32, 64, 128)

    def rows() -> Iterator[tuple[object, ...]]:
        dice = random.Random(1)
        now = 0.0
        for _ in range(int(1e6 * scale)):
            now += dice.expovariate(0.8 * 256 / (sum(sizes) / len(sizes) * 1830))
            runtime = dice.randint(60, 3600)
            yield int(now), runtime, (int(runtime * dice.uniform(1, 3)) // 300 + 1) * 300, dice.choice(sizes)

    objects = [kueue("ResourceFlavor", "standard"),
               *queue("pool", {"standard": {"cpu": 256}}, queueingStrategy="StrictFIFO")]
    return [[*simulation(folder, objects, "submit,runtime,time_limit,cpu", rows()), "--improve", "backfill"]]


def forecast(folder: Path, scale: float) -> list[list[str]]:
    """100,000 Workloads of 5 sizes wait in ten queues. `tree` reads and plays them too, and forecasts nothing."""
    dice = random.Random(1)

    def workload(index: int) -> Object:
        container = {"name": "work", "image": "work", "resources": {"requests": {"cpu": 1}}}
        pod_set = {"name": "main", "count": dice.choice((1, 2, 4, 8, 16)),
                   "template": {"spec": {"containers": [container]}}}
        return kueue("Workload", f"w{index}", queueName=f"q{dice.randrange(10)}", podSets=[pod_set],
                     maximumExecutionTimeSeconds=dice.randint(60, DAY))

    dump = save(folder / "dump.json", [*ten_queues(), *map(workload, range(int(1e5 * scale)))])
    return [["tree", dump], ["queue", dump], ["queue", dump, "--improve", "backfill"]]


SHAPES: dict[str, Callable[[Path, float], list[list[str]]]] = {
    "equal-backlog": equal_backlog, "busy-month": busy_month, "backfill": backfill, "forecast": forecast}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("allot", help="the executable, from a release build")
    parser.add_argument("shapes", nargs="*", default=list(SHAPES), metavar="SHAPE", help=", ".join(SHAPES))
    parser.add_argument("--scale", type=float, default=1, help="times the usual size")
    parser.add_argument("--keep", type=Path, help="a folder to leave the last input in")
    options = parser.parse_intermixed_args()
    if unknown := set(options.shapes) - set(SHAPES):
        parser.error(f"no such shape: {', '.join(sorted(unknown))}")

    print(f"{'shape':<15}{'command':<32}{'CPU s':>8}{'peak MB':>9}")
    for name in options.shapes:
        with tempfile.TemporaryDirectory() as scratch:
            for command in SHAPES[name](options.keep or Path(scratch), options.scale):
                seconds, peak = measure([options.allot, *command])
                words = " ".join([command[0], *(command[-2:] if "--improve" in command else [])])
                print(f"{name:<15}{words:<32}{seconds:>8.2f}{peak:>9.0f}", flush=True)


if __name__ == "__main__":
    main()
