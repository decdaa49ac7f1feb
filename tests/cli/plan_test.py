"""What `plan` says of jobs, time and admission checks, and how it exits."""

import unittest

from harness import *

ELASTIC = {"annotations": {"kueue.x-k8s.io/elastic-job": "true"}}
SHRINKS = {"annotations": {"kueue.x-k8s.io/job-min-parallelism": "2"}}
URGENT = {"kueue.x-k8s.io/priority-class": "urgent"}
URGENT_CLASS = {"apiVersion": KUEUE, "kind": "WorkloadPriorityClass", "metadata": {"name": "urgent"}, "value": 9}
PREEMPTING = {"preemption": {"withinClusterQueue": "LowerPriority"}}


def elastic(parallelism):
    return [job("a", parallelism, metadata=ELASTIC)]


class Jobs(Case):
    def test_a_job_gets_its_size_and_node_selector(self):
        entry = self.plan([*setup(), job("a", 9, metadata=SHRINKS)]).workloads["a"]
        self.assertEqual((entry["podSets"][0]["count"], entry["podSets"][0]["requestedCount"]), (4, 9))
        self.assertEqual(entry["job"], {"kind": "Job", "name": "default/a", "suspend": False, "podSets": [
            {"name": "main", "parallelism": 4, "nodeSelector": {"pool": "standard"}, "tolerations": []}]})

    def test_a_job_and_its_workload_count_once(self):
        own = running("job-a-12345", 3, metadata=owned_by("Job", "a"))
        for waves in [([*setup(), job("a", 3), own],), (setup(), [job("a", 3)], [own]), ([own], setup(), [job("a", 3)])]:
            plan = self.plan(*waves)
            self.assertEqual((plan.states, plan.stderr), ({"job-a-12345": "admitted"}, ""))
            self.assertEqual(plan.workloads["job-a-12345"]["job"]["name"], "default/a")

    def test_a_started_job_of_a_dump_keeps_its_quota_and_loses_its_selector_when_evicted(self):
        started = job("a", 4, metadata={"uid": "1"}, template=template(nodeSelector={"pool": "standard"}), status={"active": 4})
        dump = [*setup(**PREEMPTING), started, running("w", 4, metadata=owned_by("Job", "a"))]
        self.assertEqual(self.plan(dump, dump).json["events"], [])
        settings = self.plan(dump, [workload("top", priority=9)]).workloads["w"]["job"]
        self.assertEqual((settings["suspend"], settings["podSets"][0]["nodeSelector"]), (True, {}))

    def test_the_workload_of_an_earlier_job_of_that_name_is_another(self):
        plan = self.plan([*setup(), job("a", metadata={"uid": "2"}), running("w", metadata=owned_by("Job", "a"))])
        self.assertEqual(list(plan.states), ["a", "w"])

    def test_a_job_set_stands_for_its_jobs(self):
        child = job("s-workers-0", metadata=owned_by("JobSet", "s"))
        plan = self.plan(setup(), [child], [job_set("s", leader=1, workers=3)])
        self.assertEqual([(p["name"], p["count"]) for p in plan.workloads["s"]["podSets"]], [("leader", 1), ("workers", 3)])
        self.assertEqual(list(plan.states), ["s"])
        self.assertEqual(list(self.plan([*setup(), child, running("w", metadata=owned_by("JobSet", "s"))]).states), ["w"])

    def test_finished_jobs_and_pods_take_no_quota(self):
        done = job("a", 4, status={"conditions": conditions("Complete")})
        for extra in [[], [running("w", 4, metadata=owned_by("Job", "a"))]]:
            self.assertEqual(sorted(self.plan([*setup(), done, *extra, job("b", 4)]).states.values()), ["admitted", "finished"])
        self.assertEqual(self.plan(setup(), [job("a", 4), job("b", 4)], [done]).events("admitted"), [(2, "a"), (3, "b")])
        plan = self.plan([*setup(), job("a", 6, completions=6, status={"succeeded": 3})])
        self.assertEqual(plan.workloads["a"]["podSets"][0]["resources"], {"cpu": 3})

    def test_a_job_without_a_queue(self):
        plan = self.plan([*setup(), job("a", queue="")])
        self.assertEqual(plan.states, {})
        self.assertIn("there is no label kueue.x-k8s.io/queue-name", plan.stderr)
        self.assertEqual(self.plan([flavor(), *queue("default"), job("a", queue="")]).states, {"a": "admitted"})

    def test_a_job_waits_for_its_priority_class(self):
        plan = self.plan(setup(), [job("a", labels=URGENT)], "--fail-on", "pending", status=1)
        self.assertEqual((plan.states, plan.workloads["a"]["reason"]), ({"a": "pending"}, "Misconfigured"))
        self.assertIn('is "urgent"', plan.stderr)
        plan = self.plan(setup(), [job("a", labels=URGENT)], [URGENT_CLASS])
        self.assertEqual((plan.events("admitted"), plan.workloads["a"]["priority"], plan.stderr), ([(3, "a")], 9, ""))

    def test_a_job_that_is_given_a_priority_preempts(self):
        plan = self.plan([*setup(**PREEMPTING), URGENT_CLASS, job("a", 4), job("b", 4)], [job("b", 4, labels=URGENT)])
        self.assertEqual(plan.events("evicted"), [(2, "a")])

    def test_managed_by_is_set_once(self):
        waves = [checked_setup(MULTIKUEUE), [job("a")]]
        self.assertEqual(self.plan(*waves, setup(), [job("a")]).workloads["a"]["job"]["managedBy"], MULTIKUEUE)
        self.assert_refused("3.json:1: spec.managedBy: cannot change", "plan", *waves, [job("a", managedBy="example.com/mine")])

    def test_an_elastic_job_grows_by_a_slice_and_shrinks_in_place(self):
        plan = self.plan(setup(), elastic(2), elastic(4), elastic(1), [job("b", 3)])
        self.assertEqual(plan.states, {"a": "finished", "a@2": "admitted", "b": "admitted"})
        self.assertEqual((plan.events("replaced"), plan.events("evicted"), plan.stderr), ([(3, "a")], [], ""))
        self.assertEqual(plan.workloads["a@2"]["podSets"][0]["resources"], {"cpu": 1})

    def test_a_slice_that_does_not_fit_waits_while_the_job_runs_on(self):
        plan = self.plan(setup(), elastic(2), elastic(5))
        self.assertEqual(plan.states, {"a": "admitted", "a@2": "pending"})
        self.assertFalse(plan.workloads["a@2"]["job"]["suspend"])
        self.assertEqual(self.plan(setup(), elastic(2), elastic(5), elastic(3)).states, {"a": "finished", "a@2": "admitted"})

    def test_an_evicted_slice_does_not_queue_beside_its_successor(self):
        plan = self.plan(setup(**PREEMPTING), elastic(2), elastic(5), [workload("top", 4, priority=9)], [cluster_queue(cpu=20)])
        self.assertEqual(plan.states, {"a": "finished", "a@2": "admitted", "top": "admitted"})

    def test_an_elastic_job_of_a_dump_grows(self):
        own = running("w", 2, metadata={**owned_by("Job", "a"), **ELASTIC})
        self.assertEqual(self.plan([*setup(), own, *elastic(2)]).states, {"w": "admitted"})
        self.assertEqual(self.plan([*setup(), own], elastic(4)).states, {"w": "finished", "a@2": "admitted"})

    def test_text(self):
        objects = [*checked_setup(MULTIKUEUE), *queue("local", 8), job("remote"), job_set("set", leader=1, workers=2),
                   job("shrunk", 9, "local", SHRINKS, {"kueue.x-k8s.io/max-exec-time-seconds": "5400"}),
                   workload("off", active=False), workload("lost", queue="none")]
        self.assert_golden("plan-jobs.txt", self.allot("plan", objects).stdout)


class TimeAndExit(Case):
    def test_deadlines_are_read_at_now(self):
        objects = [*setup(), running("old", 4, maximumExecutionTimeSeconds=600), workload("new", maximumExecutionTimeSeconds=1)]
        self.assertEqual(self.plan(objects).workloads["old"]["remainingSeconds"], 600)
        self.assertEqual(self.plan(objects, "--now", "2026-01-01T13:09:59+01:00").workloads["old"]["remainingSeconds"], 1)
        plan = self.plan(objects, "--now", "2026-01-01T12:10:00Z")
        self.assertEqual(plan.states, {"old": "inactive", "new": "admitted"})
        self.assertEqual(plan.workloads["old"]["cause"], "MaximumExecutionTimeExceeded")
        self.assertEqual(plan.workloads["new"]["remainingSeconds"], 1)

    def test_pods_become_ready_at_once(self):
        blocking = configuration(waitForPodsReady={"timeout": "1s", "blockAdmission": True})
        self.assertEqual(set(self.plan([blocking, *setup(), *map(workload, "abc")]).states.values()), {"admitted"})

    def test_checks_stay_pending_unless_told(self):
        objects = [*checked_setup(), workload("a")]
        entry = self.plan(objects).workloads["a"]
        self.assertEqual((entry["state"], entry["checks"]), ("reserved", {"gate": "Pending"}))
        self.assertEqual(self.plan(objects, "--checks", "ready").states, {"a": "admitted"})
        objects[0]["status"] = {"conditions": [{**conditions("Active")[0], "status": "False"}]}
        self.assertEqual(self.plan(objects).workloads["a"]["reason"], "Suspended")

    def test_fail_on(self):
        calm, full = [*setup(**PREEMPTING), workload("a", 4)], [workload("b")]
        self.plan(calm, "--fail-on", "evicted,pending")
        self.plan(calm, full, "--fail-on", "evicted")
        self.assertIn("pending holds for 1 workload", self.plan(calm, full, "--fail-on", "evicted,pending", status=1).stderr)
        self.plan(calm, [workload("top", priority=9)], [cluster_queue(cpu=9)], "--fail-on", "evicted", status=1)

    def test_only_a_workload_with_quota_counts_as_evicted(self):
        self.plan([*setup(), workload("a", active=False)], "--fail-on", "evicted")
        self.plan([*setup(), running("a", active=False)], "--fail-on", "evicted", status=1)
        self.plan([*setup(), workload("a")], [workload("a", active=False)], "--fail-on", "evicted", status=1)

    def test_undecided(self):
        objects = [*setup(), *map(workload, "abc")]
        self.assertEqual(self.plan(objects, "--max-cycles", "2", status=4).json["result"], "undecided")
        self.plan(objects, "--max-cycles", "3")

    def test_later_waves_run_after_a_loop(self):
        later = [flavor(), *queue("elsewhere"), workload("late", queue="elsewhere")]
        plan = self.plan(*(str(ROOT / name) for name in files_of("tests/data/reports/14543")), later, status=3)
        self.assertEqual(plan.states["late"], "admitted")

    def test_a_long_wave_is_summed_up(self):
        text = self.allot("plan", [*setup(30), *(workload(f"w{n}") for n in range(30))]).stdout
        self.assertEqual((text.count("\n  admitted"), text.count("  admitted  main")), (20, 30))
        self.assertIn("in all 30 reserved, 30 admitted", text)


unittest.main()
