"""Runs examples/controller against a stand-in for the API server: controller_test.py PROGRAM."""
import copy
import datetime
import json
import os
import pathlib
import random
import select
import subprocess
import sys
import tempfile
import time
import unittest

PROGRAM = sys.argv.pop(1)
START = datetime.datetime(2026, 1, 1)


def at(seconds):
    return (START + datetime.timedelta(seconds=seconds)).isoformat() + "Z"


def kueue(kind, name, spec, **metadata):
    return {"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": kind, "metadata": {"name": name, **metadata}, "spec": spec}


def queues():
    """Two queues of 4 CPUs each in one cohort."""
    yield kueue("ResourceFlavor", "standard", {})
    for name in ("guest", "owner"):
        flavor = {"name": "standard", "resources": [{"name": "cpu", "nominalQuota": 4}]}
        yield kueue("ClusterQueue", name, {
            "cohortName": "lab", "namespaceSelector": {}, "preemption": {"reclaimWithinCohort": "Any"},
            "resourceGroups": [{"coveredResources": ["cpu"], "flavors": [flavor]}]})
        yield kueue("LocalQueue", name, {"clusterQueue": name}, namespace="default")


def workload(name, queue, cpus, **spec):
    template = {"spec": {"containers": [{"name": "c", "resources": {"requests": {"cpu": cpus}}}]}}
    return kueue("Workload", name, {"queueName": queue, "podSets": [{"name": "main", "template": template}], **spec},
                 namespace="default", uid=name, creationTimestamp=at(0))


def merge(target, patch):
    for key, value in patch.items():
        if value is None:
            target.pop(key, None)
        elif isinstance(value, dict):
            merge(target.setdefault(key, {}), value)
        else:
            target[key] = value


class Cluster:
    """Stores objects, and runs the controller. Its write command hands each patch over through a pair of FIFOs."""

    def __init__(self, folder):
        self.folder, self.objects, self.log, self.process = folder, {}, [], None
        self.admissions, self.refused = [], []
        self.refuse = lambda patch: False
        for name in ("patches", "answers"):
            os.mkfifo(folder / name)
        self.patches, self.answers = (os.open(folder / name, os.O_RDWR) for name in ("patches", "answers"))
        for item in queues():
            self.store(item)

    def store(self, item, change=None):
        key = item["kind"], item["metadata"]["name"]
        item["metadata"]["resourceVersion"] = str(len(self.log) + 1)
        event = {"type": change or ("MODIFIED" if key in self.objects else "ADDED"), "object": copy.deepcopy(item)}
        self.objects[key] = item
        if change == "DELETED":
            del self.objects[key]
        self.log.append(event)
        return event

    def get(self, name):
        return self.objects["Workload", name]

    def holds(self, name, condition):
        conditions = self.get(name).get("status", {}).get("conditions", [])
        return any(c["type"] == condition and c["status"] == "True" for c in conditions)

    def set_condition(self, name, condition, value):
        conditions = self.get(name).setdefault("status", {}).setdefault("conditions", [])
        conditions[:] = [c for c in conditions if c["type"] != condition]
        conditions.append({"type": condition, "status": str(value), "reason": "Succeeded", "lastTransitionTime": at(0)})
        return self.store(self.get(name))

    def write(self, patch):
        name = patch["metadata"]["name"]
        current = self.objects.get(("Workload", name), {"metadata": {}})["metadata"].get("resourceVersion")
        if patch["metadata"]["resourceVersion"] != current or self.refuse(patch):
            self.refused.append(patch)
            return ""
        was_admitted = self.holds(name, "Admitted")
        merge(self.get(name), patch)
        if self.holds(name, "Admitted") and not was_admitted:
            self.admissions.append(name)
        return self.store(self.get(name))["object"]["metadata"]["resourceVersion"]

    def run(self, now, events=(), listing=None, kill_after=None):
        """From the listing (default: what is stored) to the end of the events, or until so many writes are stored."""
        items = list(self.objects.values()) if listing is None else listing
        (self.folder / "listing.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items[::-1]}))
        stream = [json.dumps(e, indent=4) for e in [*events, {"type": "BOOKMARK", "object": {}}]]
        (self.folder / "events.json").write_text("\n".join(stream))
        write = 'printf "%s\\n" "$PATCH" >patches; read -r version <answers; echo $version; test -n "$version"'
        clock = [] if now is None else ["--now", at(now)]
        with open(self.folder / "events.json") as stdin, open(self.folder / "out", "w") as stdout:
            process = subprocess.Popen([os.path.abspath(PROGRAM), "--write", write, *clock, "listing.json"],
                                       stdin=stdin, stdout=stdout, cwd=self.folder)
        stored = []
        while process.poll() is None:
            if not select.select([self.patches], [], [], 0.01)[0]:
                continue
            patch = json.loads(os.read(self.patches, 1 << 16))
            version = self.write(copy.deepcopy(patch))
            stored += [patch] if version else []
            if len(stored) == kill_after:  # The worst moment: it is stored, and the controller will never know.
                process.kill()
                process.wait()
            os.write(self.answers, version.encode() + b"\n")
        while select.select([self.answers], [], [], 0)[0]:  # A killed controller's last command has yet to read it.
            time.sleep(0.01)
        self.printed = [json.loads(line) for line in (self.folder / "out").read_text().splitlines()]
        self.stored = stored
        return process.returncode


class ControllerTest(unittest.TestCase):
    def new_cluster(self, *workloads):
        cluster = Cluster(pathlib.Path(self.enterContext(tempfile.TemporaryDirectory())))
        for item in workloads:
            cluster.store(item)
        return cluster

    def test_reclaims_once_the_victims_pods_are_gone(self):
        cluster = self.new_cluster(workload("big", "guest", 6))
        self.assertEqual(cluster.run(0), 0)
        self.assertEqual(cluster.printed, cluster.stored)
        self.assertEqual(cluster.get("big")["status"]["admission"], {"clusterQueue": "guest", "podSetAssignments": [
            {"name": "main", "count": 1, "flavors": {"cpu": "standard"}, "resourceUsage": {"cpu": "6"}}]})

        cluster.set_condition("big", "PodsExist", True)
        listing = copy.deepcopy(list(cluster.objects.values()))
        self.assertEqual(cluster.run(10, [cluster.store(workload("home", "owner", 4))], listing), 0)
        self.assertTrue(cluster.holds("big", "Evicted") and cluster.holds("big", "QuotaReserved"))
        self.assertEqual(cluster.admissions, ["big"])

        listing = copy.deepcopy(list(cluster.objects.values()))
        self.assertEqual(cluster.run(20, [cluster.set_condition("big", "PodsExist", False)], listing), 0)
        self.assertEqual(cluster.admissions, ["big", "home"])
        self.assertNotIn("admission", cluster.get("big")["status"])

    def test_repeated_and_late_events_change_nothing(self):
        cluster = self.new_cluster(workload("done", "guest", 8), workload("gone", "guest", 1))
        cluster.run(0)
        cluster.store(cluster.get("gone"), "DELETED")
        cluster.set_condition("done", "Finished", True)
        cluster.store(workload("next", "guest", 8))
        cluster.run(1)
        self.assertEqual(cluster.admissions, ["done", "next"])

        deleted = [e for e in cluster.log if e["type"] == "DELETED"]
        events = cluster.log * 2
        random.Random(1).shuffle(events)
        self.assertEqual(cluster.run(2, deleted + events), 0)
        self.assertEqual(cluster.stored + cluster.refused, [])

    def test_a_workload_may_come_before_its_queue(self):
        cluster = self.new_cluster(workload("early", "guest", 2))
        self.assertEqual(cluster.run(0, cluster.log[::-1], listing=[]), 0)
        self.assertEqual(cluster.admissions, ["early"])

    def test_a_reservation_that_is_not_stored_holds_no_quota(self):
        cluster = self.new_cluster(workload("unlucky", "guest", 8))
        cluster.refuse = lambda patch: patch["metadata"]["name"] == "unlucky"
        listing = copy.deepcopy(list(cluster.objects.values()))
        # It may not preempt, so it is admitted only if the reservation of 8 was taken back.
        self.assertEqual(cluster.run(0, [cluster.store(workload("other", "guest", 8, priority=1))], listing), 1)
        self.assertIn("admission", cluster.refused[0]["status"])
        self.assertEqual(cluster.admissions, ["other"])

    def test_a_failed_write_is_tried_again(self):
        for field in ("Evicted", "accumulatedPast", "Admitted"):
            with self.subTest(field):
                cluster = self.new_cluster(workload("big", "guest", 6))
                cluster.run(0)
                cluster.store(workload("home", "owner", 4))
                cluster.refuse = lambda patch: not cluster.refused and field in json.dumps(patch) and (
                    field != "Admitted" or patch["metadata"]["name"] == "home")
                self.assertEqual(cluster.run(10, cluster.log[:1]), 0)
                self.assertEqual(len(cluster.refused), 1)
                self.assertEqual(cluster.admissions, ["big", "home"])
                self.assertEqual(cluster.get("big")["status"]["schedulingStats"]["evictions"][0]["count"], 1)

    def test_killed_after_any_write_it_admits_nothing_twice_and_loses_no_time(self):
        def live(cluster, now, kill):
            while (status := cluster.run(now, kill_after=1 if kill else None)) != 0:
                self.assertEqual(status, -9)
                self.assertFalse(cluster.holds("big", "Admitted") and ("Workload", "home") in cluster.objects
                                 and cluster.holds("home", "Admitted"))

        for kill in (False, True):
            with self.subTest(kill=kill):
                cluster = self.new_cluster(workload("big", "guest", 6, maximumExecutionTimeSeconds=100))
                live(cluster, 0, kill)
                cluster.store(workload("home", "owner", 4))
                live(cluster, 70, kill)
                self.assertEqual(cluster.get("big")["status"]["accumulatedPastExecutionTimeSeconds"], 70)
                cluster.store(cluster.get("home"), "DELETED")
                live(cluster, 500, kill)
                live(cluster, 529, kill)
                self.assertTrue(cluster.holds("big", "Admitted"))
                live(cluster, 530, kill)
                self.assertIs(cluster.get("big")["spec"]["active"], False)
                self.assertEqual(cluster.admissions, ["big", "home", "big"])

    def test_a_timer_fires_with_no_event(self):
        events = [{"type": "ADDED", "object": o}
                  for o in [*queues(), workload("short", "guest", 1, maximumExecutionTimeSeconds=1)]]
        with subprocess.Popen([PROGRAM], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            process.stdin.write("".join(json.dumps(event) + "\n" for event in events))
            process.stdin.flush()
            last = next(patch for patch in map(json.loads, process.stdout) if "spec" in patch)
            process.communicate()
        self.assertEqual((last["spec"], process.returncode), ({"active": False}, 0))

    def test_a_bad_listing_is_refused_before_any_write(self):
        cluster = self.new_cluster(workload("good", "guest", 1), workload("bad", "guest", "much"))
        self.assertEqual(cluster.run(0), 2)
        self.assertEqual(cluster.stored, [])


if __name__ == "__main__":
    unittest.main()
