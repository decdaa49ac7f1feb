"""Kueue's recorded faults on machines, replayed with the improvements on."""

import gzip
import json
import unittest

from harness import ROOT, Case

# What happens to the case's workloads instead, in order. Waiting is left out.
RECOMMENDED = {
    "example-10": ["w reserved a:3 b:3 c:1"],
    "leader-selector-ignored": [],
    "rack-is-one-sum": [],
    "empty-leader-blocks": ["w reserved c:1 c:4", "v reserved d:1"],
    "own-replacement": ["w reserved a:2", "w evicted"],
    "leader-leaves-its-rack": ["w reserved a:1 b:2", "w evicted"],
    "shared-double-booking": ["w reserved a:4"],
    "not-summed": ["w reserved a:2"],
    "pods-overbooked": ["w reserved a:2"],
    "rack-flavor-sees-no-host-flavor": ["w reserved a:4"],
    "other-tree-stays-parked": ["w reserved a:4", "v reserved a:4"],
    "quota-twice-8": ["low reserved", "low placed a:1", "w reserved", "low evicted"],
    "plain-group-empty-leader": ["low reserved", "low evicted"],
    "check-removed": ["w reserved", "w placed a:2"],
    "fair-starves": ["w reserved a:2", "w placed b:2"],
    "same-flavor-forever": ["w reserved b:4"],
    "preempts-with-a-free-flavor": ["low reserved a:4", "w reserved b:4"],
    "group-memory-loop": ["w reserved b:1 b:3"],
}


def describe(event):
    domains = [domain for pods in event.get("podSets", []) for domain in pods.get("topology", {}).get("domains", [])]
    places = [f"{domain['values'][-1]}:{domain['count']}" for domain in domains]
    return " ".join([event["workload"].removeprefix("default/"), event["type"], *places])


class SafePlacement(Case):
    def replay(self, name, *flags):
        with gzip.open(ROOT / "tests/data/cases/topology-rules.jsonl.gz", "rt") as lines:
            case = next(line for line in lines if json.loads(line)["name"] == f"topology-rules/{name}")
        steps = json.loads(self.allot("replay", "-", *flags, stdin=case).stdout)["events"]
        return [describe(event) for step in steps for event in step if event["type"] not in ("waits", "admitted")]

    def test_each_fault_is_gone(self):
        for name, expected in RECOMMENDED.items():
            with self.subTest(name):
                self.assertEqual(self.replay(name, "--improve", "recommended"), expected)
                self.assertNotEqual(self.replay(name), expected)

    def test_one_victim_where_kueue_takes_four(self):
        def victims(*flags):
            return [event.split()[0] for event in self.replay("minimal-but-not-smallest", *flags) if "evicted" in event]

        self.assertEqual(sorted(victims()), ["x1", "x2", "x3", "x4"])
        self.assertEqual(victims("--improve", "victims-by-location"), ["y"])


unittest.main()
