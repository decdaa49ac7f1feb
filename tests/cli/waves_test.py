"""How paths become waves: facts, names, order, time, replacement and references."""

import itertools
import unittest

from harness import *

PREEMPTING = {"preemption": {"withinClusterQueue": "LowerPriority"}}


class Facts(Case):
    def test_a_fact_holds_its_quota_whichever_file_has_it(self):
        for waves in itertools.permutations([setup(), [running("old", 3)], [workload("new", 2)]]):
            plan = self.plan(*waves)
            self.assertEqual(plan.states, {"old": "admitted", "new": "pending"})
            self.assertEqual(plan.json["events"], [])

    def test_nothing_runs_before_the_queues_of_the_facts_exist(self):
        plan = self.plan([*setup(cohortName="all"), workload("new", 3)], [running("old", 2, "guest")], queue("guest", 0, cohortName="all"))
        self.assertEqual(plan.states, {"old": "admitted", "new": "pending"})

    def test_a_fact_of_any_size_holds_its_quota(self):
        for size in [*range(1700, 2100, 40), 50_000]:
            old = running("old", 3)
            old["metadata"]["annotations"] = {"example.com/note": "n" * size}
            self.assertEqual(self.plan([*setup(), old, workload("new", 2)]).states, {"old": "admitted", "new": "pending"})

    def test_a_reservation_survives_objects_that_come_later(self):
        reserved = running("old", types=["QuotaReserved"])
        for objects in itertools.permutations(checked_setup()):
            plan = self.plan([reserved], *([item] for item in objects))
            self.assertEqual((plan.states, plan.json["events"]), ({"old": "reserved"}, []))

    def test_a_fact_outranks_an_earlier_pending_version(self):
        plan = self.plan(setup(), [workload("a", 9)], [running("a", 3)])
        self.assertEqual((plan.states, plan.json["events"]), ({"a": "admitted"}, []))

    def test_a_later_dump_replaces_a_fact(self):
        done = running("old", 4, types=["QuotaReserved", "Admitted", "Finished"])
        plan = self.plan([*setup(), running("old", 4), workload("new")], [done])
        self.assertEqual((plan.states["old"], plan.events("admitted")), ("finished", [(2, "new")]))

    def test_an_admission_written_by_hand(self):
        plan = self.plan([*setup(), running("old", 4, types=[]), workload("new")])
        self.assertEqual(plan.states, {"old": "admitted", "new": "pending"})


class NamesAndOrder(Case):
    def test_generated_names_skip_those_that_are_taken(self):
        generated = job("", metadata={"generateName": "x-"})
        self.assertEqual(list(self.plan(setup(), [generated], [generated, job("x-2")]).states), ["x-1", "x-2", "x-3"])

    def test_undated_workloads_arrive_in_file_order_after_dated_ones(self):
        dated = workload("m", metadata={"creationTimestamp": NOON})
        for flags in [[], ["--now", "2020-01-01T00:00:00Z"]]:
            plan = self.plan([workload("z"), job("y"), dated, workload("a"), *setup()], *flags)
            self.assertEqual([name for _, name in plan.events("admitted")], ["m", "z", "y", "a"])
            self.assertEqual(plan.json["now"], flags[1] if flags else NOON)

    def test_the_order_of_dated_objects_does_not_matter(self):
        objects = [*setup(), *(workload(name, 2, metadata={"creationTimestamp": NOON}) for name in "abc")]
        self.assertEqual(self.plan(objects).json["events"], self.plan(objects[::-1]).json["events"])

    def test_the_last_to_start_is_the_first_victim(self):
        for names in ["ab", "ba"]:
            plan = self.plan(setup(**PREEMPTING), [workload(name, 2) for name in names], [workload("top", 2, priority=9)])
            self.assertEqual(plan.events("evicted"), [(3, names[1])])

    def test_unrelated_objects_of_one_name_stay_apart(self):
        plan = self.plan([*setup(), workload("a"), job("a"), job_set("a", part=1)])
        self.assertEqual(plan.states, dict.fromkeys(["a", "job:a", "jobset:a"], "admitted"))

    def test_repeats_within_a_wave(self):
        self.assertEqual(self.plan([*setup(), *setup(), workload("a"), workload("a")]).stderr, "")
        plan = self.plan([*setup(1), cluster_queue(cpu=8), workload("a", 8)])
        self.assertEqual(plan.states, {"a": "admitted"})
        self.assertIn('1.json:4: warning: metadata.name: ClusterQueue "main" is also at 1.json:2', plan.stderr)

    def test_a_folder_is_one_wave_and_so_is_standard_input(self):
        (self.folder / "all").mkdir()
        (self.folder / "all/a.json").write_text(as_text([workload("a")]))
        (self.folder / "all/b.json").write_text(as_text(setup()))
        self.assertEqual(self.plan("all", "-", stdin=as_text([workload("b")])).events("admitted"), [(1, "a"), (2, "b")])
        self.assertEqual(self.plan(stdin=as_text([*setup(), workload("a")])).states, {"a": "admitted"})


class Replacement(Case):
    def test_a_later_quota_replaces_an_earlier_one(self):
        self.assertEqual(self.plan(setup(), [workload("a", 6)], [cluster_queue(cpu=6)]).events("admitted"), [(3, "a")])

    def test_a_pending_workload_changes_in_place(self):
        for make in (workload, job):
            plan = self.plan(setup(), [make("a", 6)], [make("a", 2)])
            self.assertEqual((plan.events("admitted"), plan.stderr), ([(3, "a")], ""))

    def test_applying_the_same_again_changes_nothing(self):
        objects = [*setup(), workload("a"), job("b"), running("c")]
        self.assertEqual(self.plan(objects, objects).json["events"], self.plan(objects).json["events"])

    def test_a_job_that_holds_quota_is_created_again_to_grow(self):
        plan = self.plan(setup(), [job("a", 2)], [job("a", 3)])
        self.assertEqual(plan.events("admitted"), [(2, "a"), (3, "a")])
        self.assertEqual(plan.workloads["a"]["podSets"][0]["resources"], {"cpu": 3})
        self.assertIn("deleted and created again", plan.stderr)

    def test_a_workload_that_holds_quota_cannot_grow(self):
        self.assert_refused("3.json:1: spec.podSets.0: cannot change", "plan", setup(), [workload("a", 2)], [workload("a", 3)])

    def test_a_watch_event_deletes(self):
        for make in (workload, job):
            plan = self.plan(setup(), [make("a", 4), make("b", 4)], [{"type": "DELETED", "object": make("a", 4)}])
            self.assertEqual(plan.states, {"b": "admitted"})
        plan = self.plan(setup(), [{"type": "DELETED", "object": queue()[1]}], [workload("a")])
        self.assertEqual(plan.workloads["a"]["message"], "no LocalQueue main")

    def test_a_refused_change_has_its_line_and_leaves_no_result(self):
        moved = kueue("LocalQueue", "main", clusterQueue="other")
        self.assert_refused("3.json:2: spec.clusterQueue:", "plan", setup(), [workload("a")], [cluster_queue("other"), moved])

    def test_a_limit_of_the_scheduler_has_a_file(self):
        chain = [kueue("Cohort", f"c{level}", parentName=f"c{level + 1}") for level in range(120)]
        self.assert_refused('1.json:21: spec: cohorts: "c20" is past the limit of 100 levels', "plan", chain)

    def test_the_configuration_applies_wherever_it_stands(self):
        free = configuration(resources={"excludeResourcePrefixes": ["example.com"]})
        waves = [setup(), [workload("a", requests={"cpu": 1, "example.com/fpga": 1})]]
        self.assertEqual(self.plan(*waves).workloads["a"]["reason"], "NoMatchingFlavor")
        self.assertEqual(self.plan(*waves, [free]).events("admitted"), [(2, "a")])

    def test_a_limit_range_applies_to_all_of_its_wave(self):
        limits = {"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "usual"},
                  "spec": {"limits": [{"type": "Container", "defaultRequest": {"cpu": "1500m"}}]}}
        plan = self.plan([workload("a", requests={}), *setup(), limits])
        self.assertEqual(plan.workloads["a"]["podSets"][0]["resources"], {"cpu": 1.5})


class References(Case):
    def test_each_missing_object_is_named_once(self):
        rows = [
            ([flavor("standart"), *queue()], 'ResourceFlavor "standard" is not in the input, so the queue is inactive; did you mean "standart"?'),
            ([*setup(), workload("a", queue="mian"), job("b", queue="mian")], 'LocalQueue "default/mian" is not in the input (named 2 times)'),
            ([*setup(), workload("a", metadata={"namespace": "lab"})], 'there is one in another namespace: "default/main"'),
            ([queue()[1]], '1.json:1: warning: spec.clusterQueue: ClusterQueue "main" is not in the input'),
            (checked_setup()[1:], 'AdmissionCheck "gate" is not in the input'),
            ([kueue("Cohort", "research"), *setup(cohortName="reserch")], 'did you mean "research"?'),
            (setup(namespaceSelector={"matchLabels": {"team": "a"}}), 'Namespace "default" is not in the input'),
            ([*setup(), job("a", template=template(runtimeClassName="kata"))], 'RuntimeClass "kata" is not in the input'),
        ]
        for objects, message in rows:
            with self.subTest(message):
                lines = self.plan(objects).stderr.splitlines()
                self.assertEqual(len(lines), 1, lines)
                self.assertIn(message, lines[0])

    def test_a_later_wave_or_an_implicit_cohort_is_not_missing(self):
        self.assertEqual(self.plan([workload("a")], queue(cohortName="all"), [flavor()]).stderr, "")

    def test_unrelated_kinds_are_counted(self):
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "key"}}
        self.assertEqual(self.plan([secret, secret]).stderr, "skipped 2 unrelated objects: 2 Secret\n")


unittest.main()
