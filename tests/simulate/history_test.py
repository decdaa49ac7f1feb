"""`allot simulate` on what clusters record, and the files that it writes."""

import csv
import json
import resource
import signal
import subprocess
import unittest

from harness import ALLOT, ROOT, Case, cluster_queue, conditions, flavor, groups, kueue, queue, running, setup, workload
from racks import racks

DATA = ROOT / "tests/data/time"
HOUR = 3600
PREEMPTS = {"withinClusterQueue": "LowerPriority"}
LOW_AND_HIGH = "name,submit,runtime,cpu,priority\nlow,0,100,4,0\nhigh,50,10,4,1\n"


def finished(name, created, admitted, ended, **fields):
    def at(hour):
        return f"2026-03-02T{hour:02}:00:00Z"
    result = running(name, 4, metadata={"creationTimestamp": at(created)}, **fields)
    result["status"]["conditions"] = [*conditions("QuotaReserved", "Admitted", at=at(admitted)),
                                      *conditions("Finished", at=at(ended))]
    return result


class History(Case):
    def simulate(self, objects, trace, *more, status=0):
        """A text with line ends is a trace, and any other the name of a file in DATA."""
        if isinstance(trace, str) and "\n" in trace:
            (self.folder / "t.csv").write_text(trace)
            trace = self.folder / "t.csv"
        paths = [item if isinstance(item, list) else str(DATA / item) for item in (objects, trace)]
        self.arguments = ["simulate", paths[0], "--trace", paths[1], *more]
        result = self.allot(*self.arguments, "-o", "json", "--jobs", "jobs.csv", status=status)
        self.stderr, self.answer = result.stderr, json.loads(result.stdout)
        self.total = self.answer["runs"][0]["total"]
        with (self.folder / "jobs.csv").open(newline="") as file:
            self.jobs = list(csv.DictReader(file))

    def column(self, name):
        return [int(job[name]) if job[name].isdigit() else job[name] for job in self.jobs]

    def hours(self):
        return {entry["resource"]: entry["usedSeconds"] / HOUR for entry in self.total["resources"]}

    def test_sacct_steps_are_parts_of_their_job(self):
        self.simulate("cpu-and-gpu.yaml", "sacct.txt")
        self.assertEqual((self.total["jobs"], self.stderr), (1, ""))
        self.assertEqual(self.hours(), {"cpu": 32, "memory": 256 * 2**30, "nvidia.com/gpu": 16})

    def test_a_slurm_job_that_was_cancelled_in_the_queue_never_ran(self):
        self.simulate("sacct-queues.yaml", "sacct-steps.txt")
        self.assertEqual((self.column("name"), self.column("wait")), (["train"], [0]))
        self.assertEqual(self.answer["trace"]["leftOut"], 1)
        self.assertEqual(self.hours(), {"cpu": 4, "memory": 16 * 2**30, "nvidia.com/gpu": 2})

    def test_a_row_names_its_flavor_or_a_selector(self):
        self.simulate("two-models.yaml", "two-models.csv")
        self.assertEqual(self.column("wait"), [0, HOUR])
        self.simulate("two-models.yaml", "submit,runtime,gpu,selector\n" + "0,9,8,example.com/model=l4\n" * 2)
        self.assertEqual(self.column("wait"), [0, 9])

    def test_a_flavor_needs_no_labels_and_binds_its_own_group_alone(self):
        gpus = groups(1, "a", "nvidia.com/gpu")
        gpus[0]["flavors"] += groups(1, "b", "nvidia.com/gpu")[0]["flavors"]
        objects = [*(kueue("ResourceFlavor", name) for name in ("a", "b", "elsewhere", "standard")),
                   cluster_queue(resourceGroups=groups(4) + gpus)]
        self.simulate(objects, "submit,runtime,cpu,gpu,flavor\n0,9,1,1,b\n0,9,1,1,B\n0,9,1,1,\n0,9,1,1,elsewhere\n")
        self.assertEqual(self.column("start"), [0, 9, 0, ""])
        (self.folder / "t.csv").write_text("submit,runtime,cpu,flavor\n0,9,1,c\n")
        self.assert_refused('t.csv:2: flavor: is "c", which is no ResourceFlavor', *self.arguments)

    def test_unused_columns_are_named(self):
        self.simulate("two-models.yaml", "two-models.csv", "--map", "flavor=")
        self.assertIn("Columns not used: flavor\n", self.allot(*self.arguments).stdout)

    def test_taints(self):
        self.simulate("tainted.yaml", "jobs.csv")
        self.assertEqual(self.column("outcome"), ["finished"])
        spot = kueue("ResourceFlavor", "standard", nodeTaints=[{"key": "spot", "value": "yes", "effect": "NoSchedule"}])
        trace = "submit,runtime,cpu,tolerations,flavor\n0,1,1,,\n0,1,1,spot=no,\n0,1,1,spot=yes,\n0,1,1,,standard\n"
        self.simulate([spot, *queue()], trace)
        self.assertEqual(self.column("start"), ["", "", 0, 0])
        self.simulate([spot, *queue()], trace, "--tolerate", "spot")
        self.assertEqual(self.column("start"), [0, 0, 0, 0])

    def test_a_row_names_a_level_and_waits_for_one_domain_of_it(self):
        trace = "submit,runtime,cpu,pods,topology\n0,10,1,1,rack\n0,50,1,1,rack\n0,50,1,1,rack\n1,5,1,2,rack\n"
        self.simulate([*racks(), *queue()], trace)
        self.assertEqual(self.column("start"), [0, 0, 0, 50])
        self.simulate([*racks()[:2], *queue()], trace)
        self.assertEqual(self.column("start"), [0, 0, 0, 10])
        self.assertEqual([each["code"] for each in self.answer["runs"][0]["caveats"]], ["placement-not-checked"])

    def test_a_level_that_no_topology_has_is_refused(self):
        (self.folder / "t.csv").write_text("submit,runtime,cpu,preferred_topology\n0,1,1,rack\n0,1,1,rakc\n")
        arguments = "simulate", [*racks(), *queue()], "--trace", "t.csv"
        self.assert_refused('t.csv:3: preferred_topology: is "rakc", which is no level', *arguments)
        self.assertIn("2 finished", self.allot(*arguments, "--map", "preferred_topology=").stdout)

    def test_steps_need_not_stand_right_under_their_job(self):
        def sacct(*ids):
            rows = (f"{each}|2026-03-02T08:00:00|01:00:00|INVALID|cpu=1\n" for each in ids)
            return "JobID|Submit|Elapsed|Timelimit|AllocTRES\n" + "".join(rows)
        self.simulate(setup(), sacct("1", "2_7", "1.0", "2_7.0", "3+0", "3+0.1"))
        self.assertEqual(self.column("name"), [1, "2_7", "3+0"])
        self.simulate(setup(), sacct("1.0", "2.0"))
        self.assertEqual(self.total["jobs"], 2)

    def test_the_runs_and_the_jobs_that_are_left_are_told_in_words(self):
        self.simulate(setup(), "submit,runtime,cpu\n0,1,5\n", "--compare-improve", "recommended,backfill",
                      "--report", "page.html")
        text = self.allot(*self.arguments).stdout
        self.assertIn("B: 1.json with recommended, backfill: 0 finished", text)
        self.assertRegex(text, r"A: Still waiting at the end, as \w+ .* \(ExceedsMaxQuota\): ")
        self.assertIn("B: 1.json with recommended, backfill.", (self.folder / "page.html").read_text().split("<svg")[0])

    def test_queues_are_renamed(self):
        trace = "submit,runtime,cpu,partition\n0,1,1,GPU\n0,1,1,debug\n0,1,1,a\n0,1,1,b\n"
        self.simulate([flavor(), *queue("a"), *queue("b")], trace, "--rename-queue", "gpu=a,*=b")
        self.assertEqual(self.column("queue"), ["a", "b", "a", "b"])
        self.assert_refused("--rename-queue OLD=NEW", *self.arguments[:-2])
        self.assert_refused("expected OLD=NEW", *self.arguments[:-1], "gpu")

    def test_two_configurations_are_measured_over_one_period(self):
        self.simulate("span-a.yaml", "span.csv", "--compare", str(DATA / "span-b.yaml"))
        self.assertEqual([run["queues"][1]["resources"][0]["utilisation"] for run in self.answer["runs"]], [0.5, 0.5])
        self.assertEqual(self.answer["periodSeconds"], 2 * HOUR)
        self.assertEqual(self.column("run"), [*"AAABBB"])

    def test_finished_workloads_are_a_trace(self):
        self.simulate("queues.yaml", "finished.yaml")
        self.assertEqual([int(job["end"]) - int(job["start"]) for job in self.jobs], [2 * HOUR, HOUR])
        self.assertEqual(self.column("real_wait"), [0, HOUR])
        self.assertEqual(self.total["realWaitSeconds"], {"median": 0, "p95": HOUR, "max": HOUR})
        self.assertIn("MAX WAIT  (REAL)", self.allot(*self.arguments).stdout)

    def test_workloads_keep_their_pod_sets_and_count_once(self):
        first, second, third = finished("first", 1, 1, 3), finished("second", 1, 5, 6), finished("third", 1, 1, 2)
        second["spec"]["podSets"].append({**second["spec"]["podSets"][0], "name": "head", "count": 1})
        second["status"]["admission"]["podSetAssignments"].append({"name": "head", "count": 1})
        third["spec"]["podSets"][0]["template"]["spec"]["nodeSelector"] = {"pool": "other"}
        # Without their LocalQueue, they go where they ran.
        self.simulate([flavor(), cluster_queue(cpu=8)], [first, second, first, third, workload("waiting")])
        self.assertEqual(self.column("wait"), [0, 2 * HOUR, ""])
        self.assertIn("left out 1 of 4 Workloads", self.stderr)

    def test_a_victim_takes_time_to_stop(self):
        self.simulate(setup(preemption=PREEMPTS), LOW_AND_HIGH)
        self.assertEqual([self.column(name) for name in ("start", "end", "wait", "evictions")],
                         [[90, 80], [190, 90], [10, 30], [1, 0]])
        self.assertEqual((self.total["lostSeconds"], self.total["resources"][0]["lostSeconds"]), (80, 4 * 80))

    def test_a_checkpoint_spares_work(self):
        self.simulate(setup(preemption=PREEMPTS), LOW_AND_HIGH, "--checkpoint-interval", "20s", "--grace-period", "5")
        self.assertEqual((self.column("end"), self.total["lostSeconds"]), ([125, 65], 15))
        self.assert_refused("expected a duration", *self.arguments[:-1], "soon")

    def test_a_loop_costs_time_and_is_counted_apart(self):
        trace = "name,submit,runtime,gpu,priority,queue\nsteady,0,600,5,0,home\nrun,1,50,11,0,neighbour\n"
        self.simulate("../reports/14543/1-queues.yaml", trace + "urgent,2,50,7,50,home\n", status=3)
        self.assertEqual(self.column("outcome"), ["finished"] * 3)
        self.assertEqual(self.column("evictions"), [0, 2, 0])
        self.assertIn(self.total["loopEvictions"], range(10, 21))

    def test_backfill_does_not_hand_preempted_room_back_to_the_victim(self):
        traces = ROOT / "examples/traces"
        done = subprocess.run([ALLOT, "simulate", traces / "queues.yaml", "--trace", traces / "jobs.csv",
                               "--improve", "backfill"], capture_output=True, text=True)
        self.assertEqual(done.returncode, 0)
        self.assertNotIn("IN LOOPS", done.stdout)

    def test_names_stay_text_in_a_spreadsheet(self):
        names = ["=1+1", "+a", "-a", "@a", '"a,""b"""', '"x\n=y"']
        self.simulate(setup(), "name,submit,runtime\n" + "".join(f"{name},0,1\n" for name in names))
        self.assertEqual(self.column("name"), ["'=1+1", "'+a", "'-a", "'@a", 'a,"b"', "x\\x0a=y"])

    def test_the_report_opens_with_the_verdict_and_the_gpus(self):
        self.simulate("cpu-and-gpu.yaml", "sacct.txt", "--report", "page.html")
        page = (self.folder / "page.html").read_text()
        places = [page.index(part) for part in ("<h1>No job waits", "GPUs in use", ">08:30<", "<table", " TiB<")]
        self.assertEqual(places, sorted(places))

    def test_a_report_that_fails_midway_leaves_the_earlier_one(self):
        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024))
        (self.folder / "page.html").write_text("earlier")
        words = [ALLOT, "simulate", DATA / "tainted.yaml", "--trace", DATA / "jobs.csv", "--report", "page.html"]
        done = subprocess.run(words, cwd=self.folder, preexec_fn=limit_files, capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        self.assertEqual([(path.name, path.read_text()) for path in self.folder.iterdir()], [("page.html", "earlier")])

    def test_paths_are_tried_before_anything_is_read(self):
        for message, more in [("could not be written", ["--jobs", "absent/jobs.csv"]),
                              ("could not be written", ["--report", "."]),
                              ("is the report", ["--report", "out", "--jobs", "./out"])]:
            self.assert_refused(message, "simulate", "absent.yaml", "--trace", "absent.csv", *more)


if __name__ == "__main__":
    unittest.main()
