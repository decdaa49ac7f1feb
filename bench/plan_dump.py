#!/usr/bin/env python3
"""Measures `allot plan` on large kubectl dumps that it generates: CPU seconds and peak memory.

    bench/plan_dump.py build/examples/cli/allot [--megabytes 10 100] [--command tree]
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any, TextIO

Object = dict[str, Any]

KUEUE = "kueue.x-k8s.io/v1beta2"
QUEUES = 200
ENDS_IN_A_LOOP = 3  # The exit status of a whole answer whose preemptions would go on for ever.
START = datetime(2026, 1, 1, tzinfo=timezone.utc)


def configuration(cores: int) -> Iterator[Object]:
    yield {"apiVersion": KUEUE, "kind": "ResourceFlavor", "metadata": {"name": "standard"},
           "spec": {"nodeLabels": {"pool": "standard"}}}
    for index in range(QUEUES // 10):
        yield {"apiVersion": KUEUE, "kind": "Cohort", "metadata": {"name": f"unit-{index}"},
               "spec": {"parentName": "company"}}
    quotas = [{"name": "cpu", "nominalQuota": str(cores)}, {"name": "memory", "nominalQuota": f"{cores * 8}Gi"}]
    for index in range(QUEUES):
        name = f"team-{index}"
        yield {"apiVersion": KUEUE, "kind": "ClusterQueue", "metadata": {"name": name},
               "spec": {"cohortName": f"unit-{index // 10}", "namespaceSelector": {},
                        "preemption": {"reclaimWithinCohort": "Any", "withinClusterQueue": "LowerPriority"},
                        "resourceGroups": [{"coveredResources": ["cpu", "memory"],
                                            "flavors": [{"name": "standard", "resources": quotas}]}]}}
        yield {"apiVersion": KUEUE, "kind": "LocalQueue", "metadata": {"name": "main", "namespace": name},
               "spec": {"clusterQueue": name}}


def job_and_workload(index: int, dice: random.Random) -> tuple[Object, Object]:
    """Two in five are running, and the others wait."""
    team = f"team-{dice.randrange(QUEUES)}"
    pods, cores = dice.randint(1, 4), dice.randint(1, 4)
    running = dice.random() < 0.4
    time = (START + timedelta(seconds=index)).strftime("%Y-%m-%dT%H:%M:%SZ")
    name, uid = f"run-{index}", f"{dice.getrandbits(128):032x}"
    template = {"spec": {"containers": [{
        "args": ["train", f"--seed={index}"], "env": [{"name": "RUN", "value": name}],
        "image": "example.com/train:1.4", "name": "main",
        "resources": {"requests": {"cpu": str(cores), "memory": f"{cores * 4}Gi"}}}], "restartPolicy": "Never"}}

    def condition(kind: str, status: bool, reason: str) -> Object:
        return {"lastTransitionTime": time, "message": f"{reason} in ClusterQueue {team}", "observedGeneration": 1,
                "reason": reason, "status": str(status), "type": kind}

    status: Object = {"conditions": [condition("QuotaReserved", False, "WaitingForQuota")]}
    if running:
        usage = {"cpu": str(pods * cores), "memory": f"{pods * cores * 4}Gi"}
        assignment = {"count": pods, "flavors": dict.fromkeys(usage, "standard"), "name": "main", "resourceUsage": usage}
        status = {"admission": {"clusterQueue": team, "podSetAssignments": [assignment]},
                  "conditions": [condition(kind, True, kind) for kind in ("QuotaReserved", "Admitted")]}
    metadata: Object = {"creationTimestamp": time, "generation": 1, "namespace": team, "resourceVersion": str(index)}
    job: Object = {"apiVersion": "batch/v1", "kind": "Job",
           "metadata": {**metadata, "labels": {"kueue.x-k8s.io/queue-name": "main"}, "name": name, "uid": uid},
           "spec": {"completions": pods, "parallelism": pods, "suspend": not running, "template": template}}
    owner = {"apiVersion": "batch/v1", "controller": True, "kind": "Job", "name": name, "uid": uid}
    workload: Object = {"apiVersion": KUEUE, "kind": "Workload",
                "metadata": {**metadata, "name": f"job-{name}-{uid[:5]}", "ownerReferences": [owner], "uid": uid[::-1]},
                "spec": {"active": True, "podSets": [{"count": pods, "name": "main", "template": template}],
                         "priority": dice.choice([0, 0, 100]), "queueName": "main"},
                "status": status}
    return job, workload


def yaml_lines(value: Any) -> Iterator[str]:
    """Block style, with lists not indented, as kubectl writes it."""
    if isinstance(value, list):
        for item in value:
            for number, line in enumerate(yaml_lines(item)):
                yield ("  " if number else "- ") + line
    elif isinstance(value, dict):
        for key, item in value.items():
            if item and isinstance(item, (dict, list)):
                yield f"{key}:"
                yield from (("  " if isinstance(item, dict) else "") + line for line in yaml_lines(item))
            else:
                yield f"{key}: {next(yaml_lines(item), '{}')}"
    else:
        yield value if isinstance(value, str) and value[0].islower() else json.dumps(value)


def render(item: Object, form: str) -> str:
    if form == "yaml":
        return "\n".join(yaml_lines([item])) + "\n"
    if form == "json":
        return "        " + json.dumps(item, indent=4).replace("\n", "\n        ")
    return json.dumps(item, separators=(",", ":"))


def write_dump(out: TextIO, form: str, kinds: str, size: int) -> int:
    """Returns the number of workloads. The queues come last, and have room for half of them."""
    separator = "" if form == "yaml" else ",\n"
    out.write("apiVersion: v1\nitems:\n" if form == "yaml" else '{"apiVersion": "v1", "items": [\n')
    dice = random.Random(1)
    count = written = 0
    while written < size:
        job, workload = job_and_workload(count, dice)
        for item in {"workloads": [workload], "jobs": [job], "both": [job, workload]}[kinds]:
            written += out.write(render(item, form) + separator)
        count += 1
    out.write(separator.join(render(item, form) for item in configuration(max(4, count * 3 // QUEUES))))
    out.write("kind: List\n" if form == "yaml" else '\n], "kind": "List"}\n')
    return count


def measure(command: list[str]) -> tuple[float, float]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, ENDS_IN_A_LOOP):
        sys.exit(f"{' '.join(command)} exited with {os.waitstatus_to_exitcode(status)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("allot", help="the executable, from a release build")
    parser.add_argument("--megabytes", type=float, nargs="+", default=[10, 100])
    parser.add_argument("--forms", nargs="+", choices=["yaml", "json", "compact-json"], default=["yaml", "json"])
    parser.add_argument("--kinds", nargs="+", choices=["workloads", "jobs", "both"], default=["workloads"])
    parser.add_argument("--command", choices=["plan", "tree", "check"], default="plan")
    parser.add_argument("--runs", type=int, default=3, help="of which the quickest counts")
    parser.add_argument("--keep", type=Path, help="a folder to leave the dumps in")
    options = parser.parse_args()

    print(f"{'dump':<28}{'workloads':>10}{'output':>8}{'CPU s':>8}{'peak MB':>9}")
    for kinds, form, megabytes in ((k, f, m) for k in options.kinds for f in options.forms for m in options.megabytes):
        with tempfile.TemporaryDirectory() as scratch:
            path = (options.keep or Path(scratch)) / f"{kinds}-{megabytes:g}MB.{form.replace('-', '.')}"
            with path.open("w", encoding="utf-8") as out:
                count = write_dump(out, form, kinds, int(megabytes * 1e6))
            for output in ("text", "json"):
                command = [options.allot, options.command, "-o", output, str(path)]
                seconds, peak = min(measure(command) for _ in range(options.runs))
                print(f"{path.name:<28}{count:>10}{output:>8}{seconds:>8.2f}{peak:>9.0f}", flush=True)


if __name__ == "__main__":
    main()
