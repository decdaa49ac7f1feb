"""Runs the real executable on manifests that the tests build. `UPDATE_GOLDEN=1` rewrites the files in golden/."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ALLOT = str(Path(sys.argv.pop(1)).resolve())
HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
KUEUE = "kueue.x-k8s.io/v1beta2"
MULTIKUEUE = "kueue.x-k8s.io/multikueue"
NOON = "2026-01-01T12:00:00Z"


def kueue(kind, name, metadata=None, **spec):
    return {"apiVersion": KUEUE, "kind": kind, "metadata": {"name": name, **(metadata or {})}, "spec": spec}


def groups(amount, flavor="standard", resource="cpu", **limits):
    quota = {"name": resource, "nominalQuota": amount, **limits}
    return [{"coveredResources": [resource], "flavors": [{"name": flavor, "resources": [quota]}]}]


def flavor(name="standard"):
    return kueue("ResourceFlavor", name, nodeLabels={"pool": name})


def cluster_queue(name="main", cpu=4, **spec):
    return kueue("ClusterQueue", name, **{"namespaceSelector": {}, "resourceGroups": groups(cpu), **spec})


def queue(name="main", cpu=4, **spec):
    return [cluster_queue(name, cpu, **spec), kueue("LocalQueue", name, clusterQueue=name)]


def setup(cpu=4, **spec):
    return [flavor(), *queue(cpu=cpu, **spec)]


def checked_setup(controller="example.com/budget"):
    return [kueue("AdmissionCheck", "gate", controllerName=controller),
            *setup(admissionChecksStrategy={"admissionChecks": [{"name": "gate"}]})]


def configuration(**fields):
    return {"apiVersion": "config.kueue.x-k8s.io/v1beta2", "kind": "Configuration", **fields}


def template(requests=None, **spec):
    container = {"name": "work", "image": "busybox", "resources": {"requests": {"cpu": 1} if requests is None else requests}}
    return {"spec": {"restartPolicy": "Never", "containers": [container], **spec}}


def workload(name, count=1, queue="main", metadata=None, requests=None, **spec):
    pod_set = {"name": "main", "count": count, "template": template(requests)}
    return kueue("Workload", name, metadata, queueName=queue, podSets=[pod_set], **spec)


def conditions(*types, at=NOON):
    return [{"type": kind, "status": "True", "reason": kind, "message": "", "lastTransitionTime": at} for kind in types]


def running(name, count=1, queue="main", types=("QuotaReserved", "Admitted"), **fields):
    assignment = {"name": "main", "count": count, "flavors": {"cpu": "standard"}, "resourceUsage": {"cpu": count}}
    admission = {"clusterQueue": queue, "podSetAssignments": [assignment]}
    return {**workload(name, count, queue, **fields), "status": {"admission": admission, "conditions": conditions(*types)}}


def job(name, parallelism=1, queue="main", metadata=None, labels=None, status=None, **spec):
    labels = {**({"kueue.x-k8s.io/queue-name": queue} if queue else {}), **(labels or {})}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name, "labels": labels, **(metadata or {})},
            "spec": {"parallelism": parallelism, "template": template(), **spec}, "status": status or {}}


def job_set(name, **replicas):
    jobs = [{"name": part, "replicas": count, "template": {"spec": {"parallelism": 1, "template": template()}}}
            for part, count in replicas.items()]
    return {"apiVersion": "jobset.x-k8s.io/v1alpha2", "kind": "JobSet", "spec": {"replicatedJobs": jobs},
            "metadata": {"name": name, "labels": {"kueue.x-k8s.io/queue-name": "main"}}}


def owned_by(kind, name, uid="1"):
    version = {"Job": "batch/v1", "JobSet": "jobset.x-k8s.io/v1alpha2"}[kind]
    return {"ownerReferences": [{"apiVersion": version, "kind": kind, "name": name, "uid": uid, "controller": True}]}


def as_text(objects):
    """One object a line, so that an object's position is its line number."""
    return "".join(json.dumps(item) + "\n" for item in objects)


def files_of(folder):
    return sorted(str(path.relative_to(ROOT)) for path in (ROOT / folder).glob("*.yaml"))


class Plan:
    def __init__(self, result):
        self.json, self.stderr = json.loads(result.stdout), result.stderr
        self.workloads = {entry["workload"].removeprefix("default/"): entry for entry in self.json["workloads"]}
        self.states = {name: entry["state"] for name, entry in self.workloads.items()}

    def events(self, kind):
        return [(e["wave"], e["workload"].removeprefix("default/")) for e in self.json["events"] if e["type"] == kind]


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def allot(self, *arguments, status=0, stdin="", cwd=None):
        """An argument that is a list of objects becomes a file: 1.json, 2.json and so on."""
        words = []
        for position, argument in enumerate(arguments):
            if isinstance(argument, list):
                (self.folder / f"{position}.json").write_text(as_text(argument))
            words.append(f"{position}.json" if isinstance(argument, list) else argument)
        result = subprocess.run([ALLOT, *words], input=stdin, capture_output=True, encoding="utf-8", cwd=cwd or self.folder)
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def plan(self, *arguments, **options):
        return Plan(self.allot("plan", *arguments, "-o", "json", **options))

    def assert_refused(self, message, *arguments):
        result = self.allot(*arguments, status=2)
        self.assertEqual(result.stdout, "")
        self.assertIn(message, result.stderr)

    def assert_golden(self, name, text):
        path = HERE / "golden" / name
        if os.environ.get("UPDATE_GOLDEN"):
            path.write_text(text, encoding="utf-8")
        self.assertEqual(text, path.read_text(encoding="utf-8"))
