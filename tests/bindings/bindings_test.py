"""C, Go and Python against an installation of liballot.so, outside the checkout: bindings_test.py LIBDIR ALLOT.

LIBDIR holds the library and pkgconfig/allot-c.pc. ALLOT is the command, whose `replay` stands for C++.
"""

import datetime
import gzip
import importlib
import json
import os
import pathlib
import pickle
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest

LIBDIR, ALLOT = (pathlib.Path(sys.argv.pop(1)).resolve() for _ in range(2))
ROOT = pathlib.Path(__file__).resolve().parents[2]
QUEUES = ROOT / "examples/manifests/reclaim/1-queues.yaml"
TYPES = ["reserved", "admitted", "waits", "evicted", "released", "deactivated"]


def setUpModule():
    global allot, outside, scenario
    outside = pathlib.Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    shutil.copytree(ROOT / "examples", outside / "examples")
    os.environ.update(PKG_CONFIG_PATH=str(LIBDIR / "pkgconfig"), LD_LIBRARY_PATH=str(LIBDIR), GOPROXY="off",
                      ALLOT_LIBRARY=str(LIBDIR / "liballot.so.1"))
    sys.path.insert(0, str(outside / "examples/python"))
    allot = importlib.import_module("allot")
    with gzip.open(ROOT / "tests/data/cases/deadline.jsonl.gz") as lines:
        scenario = next(json.loads(line) for line in lines if b'"deadline/0095"' in line)


def run(*command, stdin="", folder=""):
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, cwd=outside / folder)
    if done.returncode != 0:
        raise AssertionError(f"{command} ends with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def run_c(source, stdin):
    run("cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", shutil.copy(source, outside), "-o", "program",
        *shlex.split(run("pkg-config", "--cflags", "--libs", "allot-c")))
    return run("./program", stdin=stdin)


def second(text):
    return int(datetime.datetime.fromisoformat(text).timestamp())


def pod_set_words(pods):
    """Its name, count, CPU and memory. A pod set that asks for no memory has 0."""
    requests = pods["template"]["spec"]["containers"][0]["resources"]["requests"]
    memory = int(requests.get("memory", "0Gi").removesuffix("Gi")) << 30
    return pods["name"], pods["count"], 1000 * int(requests["cpu"]), memory


def script():
    """The scenario as a verb, a time and arguments a line. Each step ends with a run."""
    for step in scenario["steps"]:
        now = second(scenario["start"]) + step["at"]
        if others := [item for item in step.get("objects", []) if item["kind"] != "Workload"]:
            yield "apply", now, json.dumps(others)
        for item in (item for item in step.get("objects", []) if item["kind"] == "Workload"):
            metadata, spec = item["metadata"], item["spec"]
            yield ("submit", now, metadata["name"], metadata["uid"], spec["queueName"], spec["priority"],
                   spec.get("maximumExecutionTimeSeconds", 0), second(metadata["creationTimestamp"]),
                   *(word for pods in spec["podSets"] for word in pod_set_words(pods)))
        if "workload" in step:
            news = {"finish": "SUCCEEDED", "release": "PODS_GONE",
                    "setActive": "ACTIVATED" if step.get("active") else "DEACTIVATED"}[step["op"]]
            yield "report", now, allot.News[news].value, step["workload"]
        yield "cycle" if step["op"] == "cycle" else "advance", now


def play(cluster, verb, now, *arguments):
    if verb == "apply":
        cluster.apply(*arguments, now)
    elif verb == "submit":
        name, uid, queue, priority, limit, created, *words = arguments
        pod_sets = [allot.PodSet(count, {"cpu": cpu} | ({"memory": memory} if memory else {}), pods)
                    for pods, count, cpu, memory in zip(*[iter(words)] * 4)]
        cluster.submit(allot.Job(name, queue, pod_sets, "default", priority, limit, created, uid), now)
    elif verb == "report":
        cluster.report(arguments[1], allot.News(arguments[0]), now)
    else:
        return getattr(cluster, verb)(now).events
    return None


def joined(*parts):
    return ",".join(map(str, parts))


def spell(event):
    return joined(event.type.value, event.workload, event.reason, event.preemption, event.by, event.cluster_queue,
                  event.past_seconds, *(joined(c.pod_set, c.count, c.resource, c.flavor) for c in event.charges))


def spell_recorded(event):
    return joined(TYPES.index(event["type"]), event["workload"], event.get("reason", event.get("cause", "")),
                  *(event.get(field, "") for field in ("preemption", "by", "clusterQueue")),
                  event.get("pastSeconds", 0),
                  *(joined(pods["name"], pods["count"], *pair)
                    for pods in event.get("podSets", []) for pair in pods["flavors"].items()))


class OneScenario(unittest.TestCase):
    """Each language gives the events that Kueue gave."""

    maxDiff = None

    def assert_recorded(self, steps):
        expected = [sorted(map(spell_recorded, step.get("events", []))) for step in scenario["steps"]]
        self.assertEqual({int(event[0]) for step in expected for event in step}, set(range(len(TYPES))))
        updated = f"{allot.EventType.UPDATED.value},"
        self.assertEqual([sorted(e for e in step if not e.startswith(updated)) for step in steps], expected)

    def assert_driver(self, drive):
        printed = drive("".join(" ".join(map(str, line)) + "\n" for line in script()))
        self.assert_recorded(line.split() for line in printed.splitlines())

    def test_cpp(self):
        answer = json.loads(run(ALLOT, "replay", "-", stdin=json.dumps(scenario)))
        self.assert_recorded(map(spell_recorded, step) for step in answer["events"])

    def test_c(self):
        self.assert_driver(lambda text: run_c(ROOT / "tests/bindings/drivers/driver.c", text))

    def test_go(self):
        (outside / "driver").mkdir()
        shutil.copy(ROOT / "tests/bindings/drivers/driver.go", outside / "driver")
        run("go", "mod", "init", "driver", folder="driver")
        run("go", "mod", "edit", "-require=allot@v0.0.0", "-replace=allot=../examples/go", folder="driver")
        self.assert_driver(lambda text: run("go", "run", ".", stdin=text, folder="driver"))

    def test_python(self):
        with allot.Cluster(improve=[]) as cluster:
            results = (play(cluster, *line) for line in script())
            self.assert_recorded(map(spell, events) for events in results if events is not None)

    def test_saved_after_any_step_it_loads_as_it_was(self):
        with allot.Cluster(improve=[]) as cluster:
            for line in script():
                if play(cluster, *line) is not None:
                    saved = cluster.save()
                    with allot.Cluster.load(saved) as loaded:
                        self.assertEqual(loaded.next_timer(), cluster.next_timer())
                        for key in (one["spec"]["key"] for one in json.loads(saved).get("workloads", [])):
                            self.assertEqual(loaded.status(key), cluster.status(key), (line, key))


class Examples(unittest.TestCase):
    def test_the_first_decisions_of_the_docs(self):
        self.assertEqual(run(ROOT / "tests/bindings/first_decisions"), "".join(
            (ROOT / "examples" / name / "output.txt").read_text() for name in ("c/reclaim", "c/reclaim", "python")))

    def test_the_go_package(self):
        self.assertEqual(run("gofmt", "-l", ".", folder="examples/go"), "")
        run("go", "vet", "./...", folder="examples/go")
        self.assertIn("BenchmarkSubmitToFinish", run("go", "test", "-bench=.", "-benchtime=100x", folder="examples/go"))

    def test_the_library_exports_its_header_and_nothing_else(self):
        declared = re.findall(r"ALLOT_API [^(\n]*?(allot_\w+)\(", (ROOT / "include/allot/c/allot.h").read_text())
        exported = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", LIBDIR / "liballot.so")
        self.assertEqual(sorted(exported.split()), sorted(declared))


class Python(unittest.TestCase):
    def setUp(self):
        self.cluster = self.enterContext(allot.Cluster())
        for now, wave in enumerate(sorted(QUEUES.parent.glob("[12]-*.yaml"))):
            self.cluster.apply(wave.read_text(), now)
            self.cluster.settle(now)
        self.train = allot.Job("train", "vision", [allot.PodSet(3, {"nvidia.com/gpu": 2})])

    def test_questions(self):
        self.assertEqual(self.cluster.decide(self.train)["victims"],
                         [{"workload": "default/backfill", "preemption": "InCohortReclamation"}])
        self.assertEqual(self.cluster.earliest_start(self.train)["outlook"], "unknown")
        self.cluster.submit(self.train, 60)
        self.cluster.settle(60)
        self.assertIn("default/backfill", self.cluster.explain("default/backfill")["summary"])

    def test_a_pickled_cluster_goes_on_alike_and_keeps_its_jobs(self):
        with pickle.loads(pickle.dumps(self.cluster)) as copy:
            for cluster in (copy, self.cluster):
                cluster.submit(self.train, 60)
            self.assertEqual(copy.settle(60), self.cluster.settle(60))
            for cluster in (copy, self.cluster):
                cluster.erase((QUEUES.parent / "2-borrower.yaml").read_text(), 70)
            self.assertEqual(copy.save(), self.cluster.save())

    def test_past_usage_is_saved(self):
        self.cluster.apply({"apiVersion": "config.kueue.x-k8s.io/v1beta2", "kind": "Configuration",
                            "admissionFairSharing": {"usageHalfLifeTime": "10m", "usageSamplingInterval": "10m"}}, 2)
        self.cluster.advance(602)
        with allot.Cluster.load(self.cluster.save()) as loaded:
            self.assertIn(rb'{\"nvidia.com/gpu\":\"4.000000000\"}', loaded.save())

    def test_refusals(self):
        for code, call in [
                (allot.Code.NOT_FOUND, lambda: self.cluster.status("default/none")),
                (allot.Code.INVALID, lambda: self.cluster.status("default/report\0")),
                (allot.Code.INVALID, lambda: self.cluster.submit(allot.Job("a", "q", [allot.PodSet(2**32, {})]), 2)),
                (allot.Code.WRONG_STATE, lambda: self.cluster.report("default/report", allot.News.DELETED, 2)),
                (allot.Code.WRONG_STATE, lambda: (self.cluster.close(), self.cluster.cycle(2)))]:
            with self.assertRaises(allot.Error) as caught:
                call()
            self.assertEqual(caught.exception.code, code)


if __name__ == "__main__":
    unittest.main()
