"""Answers that an operator can act on: gates, holders of lent quota, remedies, folding, units and words."""

import json
import re
import unittest

from harness import (NOON, ROOT, Case, as_text, cluster_queue, conditions, configuration, flavor, groups, job, kueue,
                     queue, running, setup, workload)
from racks import gang, racks

DATA = ROOT / "tests/data/changes"
TYPO = str(DATA / "flavor-typo.yaml")
RECLAIMS = {"cohortName": "c", "preemption": {"reclaimWithinCohort": "Any"}}


class CheckAsAGate(Case):
    def test_fail_on_and_ignore(self):
        for status, *flags in [
            (0,), (1, "--fail-on", "warning"), (1, "--fail-on", "never-fits,missing-reference"),
            (0, "--fail-on", "never-fits"), (0, "--fail-on", "warning", "--ignore", "missing-reference"),
        ]:
            with self.subTest(flags):
                self.allot("check", TYPO, *flags, status=status)
        self.assertIn("0 warnings", self.allot("check", TYPO, "--ignore", "missing-reference").stdout)
        self.assert_refused("did you mean never-fits?", "check", TYPO, "--fail-on", "never-fit")
        self.assert_refused("empty", "check", [], "--fail-on", "warning")

    def test_of_errors_only_an_unknown_field_can_be_ignored(self):
        self.allot("check", setup("four"), "--ignore", "invalid-value", status=1)
        self.allot("check", setup(newer=1), status=1)
        self.allot("check", setup(newer=1), "--ignore", "unknown-field", "--fail-on", "warning")

    def test_every_code_can_be_named(self):
        sources = "".join(path.read_text() for path in (ROOT / "examples/cli").rglob("*.hpp"))
        blocks = "".join(re.findall(r"namespace code \{(.*?)\}", sources, re.S))
        codes = re.findall(r'= "([a-z-]+)";', blocks)
        self.assertIn("missing-reference", codes)
        self.allot("check", setup(), "--fail-on", ",".join(codes))

    def test_annotations(self):
        (self.folder / "a,b:%\n::error::.json").write_text(as_text(queue()))
        lines = self.allot("check", "./a,b:%\n::error::.json", "-o", "github").stdout.splitlines()
        self.assertEqual(len(lines), 2)
        self.assertTrue(lines[0].startswith(
            r"::warning file=a%2Cb%3A%25\x0a%3A%3Aerror%3A%3A.json,line=1,title=missing-reference::spec."), lines[0])


class WhoHasMyQuota(Case):
    def tree(self, *arguments):
        return json.loads(self.allot("tree", *arguments, "-o", "json").stdout)

    def lab(self, **owner):
        return [flavor(), *queue("owner", 8, **owner), *queue("guest", 2, cohortName="c"), *queue("apart"),
                running("dear", 2, "guest", priority=9), running("cheap", 6, "guest")]

    def test_holders_and_what_can_be_reclaimed(self):
        answer = self.tree(self.lab(**RECLAIMS), "--queue", "owner")
        self.assertEqual([node["name"] for node in answer["nodes"]], ["c", "owner"])
        [loan] = answer["loans"]
        self.assertEqual((loan["lent"], loan["available"], loan["reclaimable"]), (6, 2, 6))
        self.assertEqual([(e["workload"], e["borrowed"], e["victim"]) for e in loan["holders"]],
                         [("default/cheap", 6, True)])
        claimed = self.plan(self.lab(**RECLAIMS), [workload("claim", 8, "owner")])
        self.assertEqual(claimed.events("evicted"), [(2, "cheap")])

    def test_a_queue_that_never_reclaims(self):
        self.assertEqual(self.tree(self.lab(cohortName="c"), "--queue", "owner")["loans"][0]["reclaimable"], 0)
        self.assertIn("reclaimWithinCohort is Never",
                      self.allot("tree", self.lab(cohortName="c"), "--queue", "owner").stdout)

    def test_a_flavor_with_taints_or_a_topology_is_reclaimed_too(self):
        topology = kueue("Topology", "t", levels=[{"nodeLabel": "rack"}])
        for spec in [{"nodeTaints": [{"key": "k", "effect": "NoSchedule"}]}, {"topologyName": "t"}]:
            objects = [topology, kueue("ResourceFlavor", "standard", nodeLabels={"a": "b"}, **spec),
                       *self.lab(**RECLAIMS)[1:]]
            self.assertEqual(self.tree(objects, "--queue", "owner")["loans"][0]["reclaimable"], 6)

    def test_quota_of_a_cohort_above(self):
        waves = [str(ROOT / "examples/manifests/reclaim" / name) for name in ("1-queues.yaml", "2-borrower.yaml")]
        [loan] = self.tree(*waves, "--queue", "vision")["loans"]
        self.assertEqual((loan["lender"]["name"], loan["lent"], loan["reclaimable"]), ("research", 6, 6))
        self.assertEqual([node["name"] for node in self.tree(*waves, "--queue", "research")["nodes"]],
                         ["company", "research", "language", "vision"])
        self.assert_refused('did you mean "vision"?', "tree", *waves, "--queue", "visoin")

    def test_a_net_lender_is_not_coloured_as_a_borrower(self):
        def both(gpus):
            return groups(50) + groups(gpus, "fast", "example.com/gpu")

        objects = [flavor(), flavor("fast"), *queue("owner", cohortName="c", resourceGroups=both(8)),
                   *queue("guest", cohortName="c", resourceGroups=both(0)), running("cores", 51, "owner"),
                   workload("gpus", 8, "guest", requests={"example.com/gpu": 1})]
        text = self.allot("tree", objects, "-o", "dot").stdout
        legend = {meaning: fill for fill, meaning in re.findall(r'bgcolor="(#\w+)">([\w ]+)<', text)}
        fills = dict(re.findall(r'label="(\w+)\\n.*fillcolor="(#\w+)"', text))
        self.assertEqual(fills,
                         {"c": legend["neither"], "owner": legend["net lender"], "guest": legend["net borrower"]})


class Remedies(Case):
    def explain(self, name, *arguments):
        return " ".join(self.allot("explain", "--workload", name, *arguments).stdout.split())

    def test_resources_are_raised_together_and_waiting_is_offered(self):
        text = self.explain("third", str(DATA / "cpu-follows.yaml"))
        self.assertIn("from 8 to 24, and that of cpu from 160 to 240.", text)
        self.assertIn("Wait for default/running and default/second to finish", text)
        self.assertNotIn("cut short", text)

    def test_the_priority_class_is_named(self):
        classes = [{**kueue("WorkloadPriorityClass", name), "value": value}
                   for name, value in [("low", 3), ("high", 50), ("top", 99)]]
        for each in classes:
            del each["spec"]
        objects = [*setup(preemption={"withinClusterQueue": "LowerPriority"}), running("a", 4, priority=5),
                   workload("b")]
        self.assertIn("from 0 to 6, as the WorkloadPriorityClass high (50) does", self.explain("b", objects + classes))
        self.assertIn("takes a new WorkloadPriorityClass", self.explain("b", objects + classes[:1]))

    def test_a_slice_never_outranks_the_one_that_it_succeeds(self):
        def elastic(pods):
            return job("grow", pods, metadata={"annotations": {"kueue.x-k8s.io/elastic-job": "true"}})
        gates = configuration(featureGates={"ElasticJobsViaWorkloadSlices": True})
        present = [gates, *setup(preemption={"withinClusterQueue": "LowerPriority"}), running("a", 1, priority=5),
                   elastic(2)]
        self.assertIn("Raise its priority from 0 to 6. It then evicts default/a.",
                      self.explain("grow", present, [elastic(4)]))
        self.assertNotIn("Raise its priority", self.explain("grow", present, [elastic(5)]))

    def test_a_smaller_gang_is_made_of_whole_slices(self):
        sliced = gang("a", 4, slice_required_topology="rack", slice_size="2")
        self.assertIn("from 4 to 2.", self.explain("a", [*racks(size=4), *queue(cpu=3), sliced]))

    def test_a_gang_can_wait_for_the_rack_that_comes_free_first(self):
        def ending(name, seconds):
            return gang(name, 2, labels={"kueue.x-k8s.io/max-exec-time-seconds": str(seconds)})
        for first, second, soonest in [(100, 50, "b"), (50, 100, "a")]:
            text = self.explain("c", [*racks(), *queue(cpu=8), ending("a", first), ending("b", second)], [gang("c", 2)])
            self.assertIn(f"Wait for default/{soonest} to finish.", text)
            self.assertIn("standard: fits its quota", text)

    def test_a_search_that_is_cut_short_says_so(self):
        line = [*setup(1), running("first"), *(workload(f"w{n}") for n in range(300))]
        told = json.loads(self.allot("explain", "--workload", "w299", line, "-o", "json").stdout)
        self.assertEqual((told["cutShort"], told["remedies"][0]["edits"][0]["to"]), (True, 301))

    def test_usage_is_shown_under_admission_fair_sharing(self):
        def local_queue(name, **consumed):
            account = {"consumedResources": consumed, "lastUpdate": NOON}
            return {**kueue("LocalQueue", name, clusterQueue="main"),
                    "status": {"fairSharing": {"admissionFairSharingStatus": account}}}

        def cluster(memory):
            weights = {"usageHalfLifeTime": "1h", "resourceWeights": {"cpu": 40, "memory": memory}}
            return [configuration(admissionFairSharing=weights), flavor(), workload("a", 9, "cores"),
                    cluster_queue(admissionScope={"admissionMode": "UsageBasedAdmissionFairSharing"}),
                    local_queue("cores", cpu=100), local_queue("bytes", memory="1Gi")]

        text = self.explain("a", cluster(1))
        self.assertIn("default/cores (its own): usage 4000, from 100 cpu default/bytes: usage 1.074e+09", text)
        self.assertIn("memory is weighed by the byte, so beside it the weight of 40 for cpu counts for nothing", text)
        self.assertNotIn("by the byte", self.explain("a", cluster(0)))
        told = json.loads(self.allot("explain", "--workload", "a", cluster(0), "-o", "json").stdout)
        self.assertEqual([(e["name"], e["usage"]) for e in told["localQueues"]], [("bytes", 0), ("cores", 4000)])

    def test_victims_past_a_thousand(self):
        present = [flavor(), *queue("owner", 1100, **RECLAIMS), *queue("guest", 0, cohortName="c"),
                   *(running(f"b{n}", 1, "guest") for n in range(1100))]
        waves = [present, [workload("big", 1100, "owner")]]
        self.assertEqual(self.explain("big", *waves).count("and 1095 more"), 2)
        told = json.loads(self.allot("explain", "--workload", "big", *waves, "-o", "json").stdout)
        self.assertEqual(len(told["history"][0]["victims"]), 1100)


class Plan(Case):
    def test_a_large_dump_is_folded(self):
        done = running("done", types=("QuotaReserved", "Admitted", "Finished"))
        parked = {"conditions": [{**conditions("QuotaReserved")[0], "status": "False", "reason": "WaitingForQuota"}]}
        dump = [*setup(41), done, *(running(f"old{n}") for n in range(40)),
                *({**workload(f"old-waiting{n}", 2), "status": parked} for n in range(30))]
        waves = [dump, [job("fits"), workload("asked", 5)]]
        text = self.allot("plan", *waves).stdout
        self.assertIn("Changes: 1 workload admitted.", text.split("Wave 1")[0])
        self.assertEqual(set(re.findall(r"^default/(\S+)", text, re.M)), {"fits", "asked"})
        self.assertRegex(text, r"30  pending .*\n +40  admitted\n +1  finished")
        self.assertIn("73 workloads: 41 admitted, 31 pending, 1 finished.", text)
        self.assertEqual(len(set(re.findall(r"^default/(\S+)", self.allot("plan", *waves, "--all").stdout, re.M))), 73)

    def test_amounts_of_a_resource_share_a_unit(self):
        for resource, written, shown in [
            ("cpu", ["500m", "2"], ["0.5", "2"]), ("cpu", ["500m", "20m"], ["500m", "20m"]),
            ("memory", ["512Mi", "2Gi"], ["0.5Gi", "2Gi"]), ("memory", ["100Mi", "2Gi"], ["100Mi", "2048Mi"]),
            ("memory", ["20G", "1Gi"], ["~18.6Gi", "1Gi"]), ("memory", ["50Ti", "30G"], ["51200Gi", "~27.9Gi"]),
        ]:
            objects = [workload(name, requests={resource: amount}) for name, amount in zip("ab", written)]
            self.assertEqual(re.findall(resource + r"=(\S+)", self.allot("plan", objects).stdout), shown)

    def test_every_reason_has_words_and_a_way_out(self):
        causes = str(ROOT / "tests/explain/causes.yaml")
        waiting = [entry for entry in self.plan(causes).workloads.values() if entry["state"] in ("pending", "inactive")]
        self.assertGreater(len(waiting), 20)
        text = self.allot("plan", causes, "--all").stdout
        for entry in waiting:
            with self.subTest(entry["workload"]):
                self.assertIn(" ", entry["message"])
                self.assertIn(f"{entry['message']} ({entry.get('cause', entry['reason'])})", text)
                self.assertIn(entry["wayOut"], text)
        stopped = [flavor(), cluster_queue(stopPolicy="Hold")]
        self.assertIn("it is stopped (Stopped); set its stopPolicy to None", self.allot("tree", stopped).stdout)


unittest.main()
