"""`allot queue`, the start in `allot explain`, and the recorded backfill trace."""

import csv
import gzip
import json
import unittest

from harness import NOON, ROOT, Case, checked_setup, flavor, job, queue, running, setup, workload

DATA = ROOT / "tests/data/time"
THIRD_IN_LINE = str(DATA / "third-in-line.yaml")


class Queue(Case):
    def waiting(self, *arguments):
        result = self.allot("queue", *arguments, "-o", "json")
        return {entry["workload"]: entry for entry in json.loads(result.stdout)["workloads"]}

    def test_each_starts_when_the_one_before_it_ends(self):
        second, third = self.waiting(THIRD_IN_LINE).values()
        self.assertEqual([(entry["place"], entry["start"], entry["waitsFor"]) for entry in (second, third)],
                         [(1, "2026-03-02T11:00:00Z", ["default/running"]),
                          (2, "2026-03-02T12:00:00Z", ["default/second"])])
        self.assertEqual((second["waitedSeconds"], second["requests"]), (3600, {"nvidia.com/gpu": 8}))
        self.assertRegex(self.allot("queue", THIRD_IN_LINE).stdout,
                         r"vision +2 +default/third +8 nvidia.com/gpu +0s +2026-03-02 12:00 \(in 9h\) "
                         r"+when second ends")

    def test_explain_gives_the_same_time(self):
        arguments = "explain", "--workload", "third", THIRD_IN_LINE
        text = " ".join(self.allot(*arguments).stdout.split())
        self.assertIn("when running and second have ended: by the time limits, at 2026-03-02T12:00:00Z", text)
        self.assertEqual(json.loads(self.allot(*arguments, "-o", "json").stdout)["start"], "2026-03-02T12:00:00Z")

    def test_unknown_and_never(self):
        objects = [*setup(), running("endless", 4), workload("next", 2), workload("huge", 5)]
        entries = self.waiting(objects)
        self.assertEqual([(key, each["outlook"], each["waitsFor"], "start" in each) for key, each in entries.items()],
                         [("default/next", "unknown", ["default/endless"], False),
                          ("default/huge", "never", [], False)])
        entries = self.waiting(objects, "--assume-runtime", "1d2h", "--now", NOON)
        self.assertEqual(entries["default/next"]["start"], "2026-01-02T14:00:00Z")

    def test_a_job_that_waits_for_a_check_is_listed(self):
        objects = [*checked_setup(), workload("a", 4)]
        entry = self.waiting(objects)["default/a"]
        self.assertEqual((entry["outlook"], entry["why"]),
                         ("unknown", "it has quota, and waits for the admission check gate"))
        self.assertEqual(self.waiting(objects, "--checks", "ready"), {})

    def test_each_obstacle_is_named(self):
        entries = self.waiting(str(ROOT / "tests/explain/causes.yaml"))
        for name, words in [("no-local-queue", "no LocalQueue opne"), ("no-cluster-queue", "no ClusterQueue gone"),
                            ("wrong-namespace", "namespace"), ("above-its-limit", "requests are not allowed"),
                            ("check-rejected", "rejected it"), ("held", "an eviction keeps it out")]:
            self.assertIn(words, entries["default/" + name]["why"])
            self.assertEqual(entries["default/" + name]["outlook"], "never")

    def test_sizes_share_a_unit(self):
        objects = [workload(name, requests={"memory": size}) for name, size in [("a", "512Mi"), ("b", "2Gi")]]
        self.assertRegex(self.allot("queue", objects).stdout, r"0.5Gi memory.*\n.* 2Gi memory")

    def test_jobs_go_by_their_own_names_and_can_be_picked(self):
        elsewhere = {"namespace": "lab"}
        objects = [flavor(), *queue("a", 1), *queue("b", 1), job("train", 2, "a"), workload("w", 2, "b"),
                   workload("lost", 1, "a", elsewhere)]
        self.assertEqual([entry["job"] for entry in self.waiting(objects, "--queue", "b").values()], ["default/w"])
        self.assertIn("default/train", [entry["job"] for entry in self.waiting(objects).values()])
        self.assertNotIn("lab/lost", self.waiting(objects, "-n", "default"))
        self.assertIn("No job waits", self.allot("queue", setup()).stdout)
        self.assert_refused("is no ClusterQueue or LocalQueue", "queue", objects, "--queue", "absent")
        self.assert_refused("expected a duration above 0", "queue", objects, "--assume-runtime", "0")

    def test_backfill_shows_in_the_forecast(self):
        def limited(name, count, seconds, **more):
            return workload(name, count, maximumExecutionTimeSeconds=seconds, **more)
        objects = [*setup(queueingStrategy="StrictFIFO"), running("old", 3, maximumExecutionTimeSeconds=100),
                   limited("large", 4, 50, priority=1), limited("short", 1, 100)]
        self.assertEqual(self.waiting(objects)["default/short"]["startsInSeconds"], 150)
        self.assertEqual(list(self.waiting(objects, "--improve", "backfill=2")), ["default/large"])
        self.assert_refused("expected a depth", "queue", objects, "--improve", "backfill=0")

    def test_every_job_of_the_recorded_trace_starts_on_time(self):
        trace, strict = DATA / "backfill/trace.csv.gz", DATA / "backfill/queues.yaml"
        loose = self.folder / "loose.yaml"
        loose.write_text(strict.read_text().replace("StrictFIFO", "BestEffortFIFO"))
        with gzip.open(trace, "rt") as file:
            rows = list(csv.DictReader(file))
        for queues, more, column in [(strict, [], "under_fifo"), (strict, ["--improve", "backfill"], "under_backfill"),
                                     (loose, ["--improve", "recommended,backfill"], "under_backfill")]:
            with self.subTest(queues=queues.name, more=more):
                self.allot("simulate", str(queues), "--trace", str(trace), "--jobs", "jobs.csv", *more)
                with (self.folder / "jobs.csv").open() as file:
                    pairs = list(zip(csv.DictReader(file), rows, strict=True))
                self.assertEqual([pair for pair in pairs if pair[0]["start"] != pair[1][column]][:3], [])


if __name__ == "__main__":
    unittest.main()
