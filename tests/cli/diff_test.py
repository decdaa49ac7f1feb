"""`allot diff`."""

import json
import unittest

from harness import (NOON, ROOT, Case, as_text, cluster_queue, configuration, files_of, flavor, groups, job, kueue,
                     queue, running, setup, workload)
from racks import gang, racks

DATA = ROOT / "tests/data/changes"
DUMP = [str(DATA / "queues.yaml"), str(DATA / "workloads.yaml")]
EVERYTHING = ["--fail-on", "evicted,stranded,over-quota,loop"]
RECLAIMS = {"cohortName": "c", "preemption": {"reclaimWithinCohort": "Any"}}
LISTS = ["evicted", "stranded", "started", "waiting"]


class Diff(Case):
    def diff(self, *arguments, status=0):
        return json.loads(self.allot("diff", *arguments, "-o", "json", status=status).stdout)

    def fates(self, *arguments, status=0):
        answer = self.diff(*arguments, status=status)
        return {kind: [entry["workload"].removeprefix("default/") for entry in answer[kind]]
                for kind in LISTS if answer[kind]}

    def test_a_change_of_nothing_passes_although_a_workload_waits(self):
        for way in ["--apply", "--replace"]:
            text = self.allot("diff", *DUMP, way, DUMP[0], *EVERYTHING).stdout
            self.assertEqual(text.splitlines()[-1], "No quota or policy changes, and no workload is affected.")
            self.assertNotIn("tts", text)

    def test_a_cut_in_quota(self):
        change = [*DUMP, "--apply", str(DATA / "quota-typo.yaml")]
        text = self.allot("diff", *change, "--fail-on", "evicted,stranded").stdout
        self.assertIn("vision: nvidia.com/gpu on h100 16 -> 1; uses 16", text)
        self.assertIn("lab uses 32 of 17", text)
        answer = self.diff(*change, "--fail-on", "over-quota", status=1)
        self.assertEqual([(e["name"], e["used"], e["limit"]) for e in answer["overQuota"]], [("lab", 32, 17)])

    def test_a_team_is_removed(self):
        removed = str(DATA / "queue-removed.yaml")
        answer = self.diff(*DUMP, "--replace", removed, "--fail-on", "stranded", status=1)
        self.assertEqual([(e["kind"], e["name"], e["change"]) for e in answer["objects"]],
                         [("ClusterQueue", "speech", "removed"), ("LocalQueue", "speech", "removed")])
        self.assertEqual([(e["owner"], e["running"]) for e in answer["stranded"]],
                         [("default/asr", True), ("default/tts", False)])
        self.assertEqual(self.diff(*DUMP, "--apply", removed, *EVERYTHING)["objects"], [])

    def test_moved_quota_evicts_and_each_form_says_so(self):
        change = [*DUMP, "--apply", str(DATA / "move-quota.yaml")]
        self.assertEqual(self.diff(*change, "--fail-on", "evicted", status=1)["lostHours"], {"nvidia.com/gpu": 32})
        for form, ending in [("text", "txt"), ("json", "json"), ("markdown", "markdown")]:
            self.assert_golden(f"diff-move.{ending}", self.allot("diff", *change, "-o", form).stdout)

    def test_an_empty_input_never_passes_a_gate(self):
        for command, *rest in [("plan", [], DUMP[0]), ("diff", [], "--apply", DUMP[0]), ("diff", "--apply", [])]:
            self.assert_refused("empty", command, DUMP[0], *rest, "--fail-on", "evicted")
        self.assert_refused("has no objects", "diff", *DUMP, "--replace", [])

    def test_usage(self):
        self.assert_refused("needs a change", "diff", setup())
        self.assert_refused("given twice", "diff", "-", "--apply", "-")
        self.assert_refused("over-quota or loop", "diff", setup(), "--apply", setup(), "--fail-on", "pending")
        self.assert_refused("nominalQuota", "diff", setup(), "--apply", setup("four"))

    def test_new_jobs(self):
        present = [flavor(), *queue("a", **RECLAIMS), *queue("b", **RECLAIMS), running("guest", 8, "b")]
        lost = job("lost", labels={"kueue.x-k8s.io/priority-class": "absent"}, queue="a")
        jobs = [job("fits", 4, "a"), job("next", 8, "b"), job("huge", 9, "a"), lost]
        self.assertEqual(self.fates(present, "--apply", jobs),
                         {"evicted": ["guest"], "started": ["fits"], "waiting": ["next"], "stranded": ["huge", "lost"]})

    def test_each_way_to_be_stranded(self):
        present = [*setup(), running("runs", 4), workload("waits", 4)]
        stopped = kueue("LocalQueue", "main", clusterQueue="main", stopPolicy="Hold")
        tainted = kueue("ResourceFlavor", "standard", nodeTaints=[{"key": "k", "effect": "NoSchedule"}])
        for change, cause in [
            ([cluster_queue(cpu=3)], "TooLarge"), ([tainted], "TooLarge"), ([stopped], "LocalQueueStopped"),
            ([cluster_queue(resourceGroups=groups(4, "standart"))], "QueueInactive"),
            ([cluster_queue(namespaceSelector={"matchLabels": {"kubernetes.io/metadata.name": "x"}})],
             "WrongNamespace"),
            ([cluster_queue(cohortName="c"), kueue("Cohort", "c", parentName="c")], "CohortCycle"),
        ]:
            with self.subTest(cause):
                stranded = self.diff(present, "--apply", change, "--fail-on", "stranded", status=1)["stranded"]
                self.assertEqual([(e["workload"], e["cause"]) for e in stranded], [("default/waits", cause)])
                self.assertIn("; ", stranded[0]["message"])

    def test_a_gang_that_no_rack_holds_is_stranded_before_its_turn(self):
        present = [*racks(), *queue(cpu=4, queueingStrategy="StrictFIFO"), gang("a", 2), gang("b", 2), gang("c", 2)]
        self.assertEqual(self.fates(present, "--apply", [gang("wide", 3), gang("next", 2)]),
                         {"stranded": ["wide"], "waiting": ["next"]})
        self.assertEqual(self.fates([*present, gang("wide", 3)], "--apply", queue(cpu=4), *EVERYTHING), {})

    def test_a_gang_that_another_flavor_or_new_nodes_would_hold_is_not_stranded(self):
        both = groups(4)
        both[0]["flavors"] += groups(4, "wide")[0]["flavors"]
        provisions = {"admissionChecksStrategy": {"admissionChecks": [{"name": "grow"}]}}
        for objects in [
            [*racks("wide", 4)[1:], *queue(resourceGroups=both, stopPolicy="None", queueingStrategy="StrictFIFO")],
            [kueue("AdmissionCheck", "grow", controllerName="kueue.x-k8s.io/provisioning-request"),
             *queue(queueingStrategy="StrictFIFO", **provisions)],
        ]:
            present = [*racks(), *objects, *(gang(f"g{n}", 2) for n in range(5))]
            self.assertEqual(self.fates(present, "--apply", [gang("wide", 3)]), {"waiting": ["wide"]})

    def test_a_queue_is_over_quota_on_a_flavor_that_it_no_longer_lists(self):
        present = [flavor(), flavor("new"), *queue("a", cohortName="c"), *queue("b", cohortName="c"),
                   running("x", 3, "a")]
        change = [cluster_queue("a", cohortName="c", resourceGroups=groups(4, "new"))]
        answer = self.diff(present, "--apply", change, *EVERYTHING, status=1)
        self.assertEqual([(e["name"], e["used"], e["limit"]) for e in answer["overQuota"]], [("a", 3, 0)])
        self.diff(present, change, "--apply", [cluster_queue("b", 3, cohortName="c")], *EVERYTHING)

    def test_usage_has_its_unit_beside_a_quota_of_nothing(self):
        present = [flavor(), *queue("a", 0, cohortName="c"), *queue("b", cohortName="c"), running("x", 3, "a")]
        text = self.allot("diff", present, "--replace", [flavor(), *queue("b", cohortName="c")]).stdout
        self.assertIn("- ClusterQueue a: cpu on standard 0; uses 3\n", text)

    def test_what_was_so_before_fails_no_gate(self):
        present = [*setup(), running("over", 6), workload("huge", 9), workload("lost", queue="none")]
        self.assertEqual(self.fates(present, "--apply", [cluster_queue(cpu=5)], *EVERYTHING), {})
        self.diff(present, "--apply", [cluster_queue(cpu=3)], *EVERYTHING, status=1)
        reclaim = [str(ROOT / name) for name in files_of("examples/manifests/reclaim")]
        self.assertEqual(self.fates(*reclaim, "--apply", reclaim[0], *EVERYTHING), {})

    def test_only_a_new_loop_counts(self):
        *calm, last = (str(ROOT / name) for name in files_of("tests/data/reports/14543"))
        self.assertEqual(self.diff(*calm, "--apply", last, "--fail-on", "loop", status=1)["loop"],
                         ["default/home-urgent", "default/neighbour-run"])
        self.diff(*calm, "--apply", last)
        elsewhere = [flavor(), *queue("elsewhere"), workload("late", queue="elsewhere")]
        self.assertEqual(self.fates(*calm, last, "--apply", elsewhere, *EVERYTHING), {"started": ["late"]})

    def test_the_paths_of_a_change_are_one_change(self):
        present = [flavor(), *queue("a", **RECLAIMS), *queue("b", **RECLAIMS), running("x", 8, "b"),
                   workload("y", 6, "a")]
        more, less = [flavor(), *queue("a", 6, **RECLAIMS)], queue("b", 8, **RECLAIMS)
        for way in ["--apply", "--replace"]:
            self.assertEqual(self.fates(present, way, more, way, less, *EVERYTHING), {"started": ["y"]})

    def test_policies_from_and_to(self):
        change = [cluster_queue(queueingStrategy="StrictFIFO", preemption={"withinClusterQueue": "LowerPriority"},
                                cohortName="c", resourceGroups=groups("500m", borrowingLimit=2)), flavor("new")]
        text = self.allot("diff", setup(), "--apply", change).stdout
        for line in ["cpu on standard 4 -> 0.5, borrowingLimit none -> 2",
                     "queueingStrategy BestEffortFIFO -> StrictFIFO",
                     "preemption.withinClusterQueue Never -> LowerPriority",
                     "+ ResourceFlavor new: nodeLabels pool=new"]:
            self.assertIn(line, text)
        self.assertIn("- ResourceFlavor standard: removed, once",
                      self.allot("diff", setup(), "--replace", queue()).stdout)

    def test_a_new_configuration_is_a_change_too(self):
        present = [configuration(), flavor(), *queue("pool", 8, cohortName="c"), *queue("a", 0, **RECLAIMS),
                   *queue("b", 0, **RECLAIMS), running("x", 4, "b"), running("y", 4, "b"), workload("z", 4, "a")]
        fair = [configuration(fairSharing={"preemptionStrategies": ["LessThanOrEqualToFinalShare"]})]
        answer = self.diff(present, "--apply", fair, "--fail-on", "evicted", status=1)
        self.assertEqual(answer["configuration"][0]["field"], "fairSharing.preemptionStrategies")
        self.assertEqual([entry["workload"] for entry in answer["started"]], ["default/z"])

    def test_a_default_is_no_change_of_an_unknown_configuration(self):
        self.assertNotIn("waitForPodsReady", self.allot("diff", setup(), "--apply", [configuration()]).stdout)
        shorter = [configuration(waitForPodsReady={"timeout": "5m"})]
        self.assertIn("waitForPodsReady.timeout 30m -> 5m", self.allot("diff", setup(), "--apply", shorter).stdout)

    def test_a_patch_that_is_left_out_passes_no_gate(self):
        overlay = self.folder / "overlay"
        overlay.mkdir()
        (overlay / "base.json").write_text(as_text(setup()))
        (overlay / "cut.json").write_text(as_text([cluster_queue(cpu=1)]))
        (overlay / "kustomization.yaml").write_text("apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n"
                                                    "resources: [base.json]\npatches: [{path: cut.json}]\n")
        answer = self.diff([*setup(), running("a", 4)], "--replace", "overlay", *EVERYTHING, status=5)
        self.assertFalse(answer["complete"])

    def test_a_drained_queue_loses_its_running_work(self):
        answer = self.diff([*setup(), running("a", 2)], "--apply", [cluster_queue(stopPolicy="HoldAndDrain")],
                           "--now", NOON.replace("T12", "T15"))
        self.assertEqual((answer["evicted"][0]["reason"], answer["lostHours"]), ("ClusterQueueStopped", {"cpu": 6}))

    def test_long_lists_are_cut_and_counted(self):
        arguments = [[*setup(0), *(workload(f"w{n}") for n in range(70))], "--apply", [cluster_queue(cpu=70)]]
        self.assertIn("and 20 more", self.allot("diff", *arguments).stdout)
        self.assertEqual(self.allot("diff", *arguments, "--all").stdout.count("default/w"), 70)
        self.assertIn("Started (70)", self.allot("diff", *arguments, "-o", "markdown").stdout)

    def test_names_stay_text(self):
        fact = running("a")
        fact["status"]["admission"]["podSetAssignments"][0]["flavors"]["cpu"] = "x|@all <b>`\n\x1b"
        arguments = [[*setup(), fact], "--apply", [cluster_queue(stopPolicy="HoldAndDrain")]]
        self.assertIn(r"x\|@&#8203;all \<b\>\`\\x0a\\x1b", self.allot("diff", *arguments, "-o", "markdown").stdout)
        self.assertNotIn("\x1b", self.allot("diff", *arguments).stdout)


unittest.main()
