"""`allot check`. tests/lint has the boundaries of the library's rules; here they get their fields and lines."""

import json
import unittest

from harness import *

BROKEN = [kueue("ResourceFlavor", "Bad_Name"), cluster_queue(cpu="four"), queue()[1],
          kueue("ClusterQueue", "open", cohort="all"), workload("a")]


class Check(Case):
    def faults(self, *waves, status=0):
        answer = json.loads(self.allot("check", *waves, "-o", "json", status=status).stdout)
        return [[(f["code"], f["line"], f["field"]) for f in answer[kind]] for kind in ("errors", "warnings")]

    def test_a_sound_input_has_no_faults(self):
        self.assertEqual(self.faults([*setup(), workload("a", 4), job("b"), running("c")]), [[], []])
        self.assertIn("0 errors, 0 warnings", self.allot("check", *files_of("examples/manifests/reclaim"), cwd=ROOT).stdout)

    def test_each_warning(self):
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "default"}}
        limit = {"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "small"},
                 "spec": {"limits": [{"type": "Container", "max": {"cpu": "500m"}}]}}
        quota = "spec.resourceGroups[0].flavors[0].resources[0].nominalQuota"
        inactive = checked_setup()
        inactive[0]["status"] = {"conditions": [{**conditions("Active")[0], "status": "False"}]}
        rows = [
            ([kueue("ClusterQueue", "a")], "namespace-not-selected", 1, "spec.namespaceSelector"),
            ([*setup(namespaceSelector={"matchLabels": {"a": "b"}}), namespace], "namespace-not-selected", 3, "spec.clusterQueue"),
            (setup(metadata={"uid": "1"}, queueingStratgy="StrictFIFO"), "unknown-field", 2, "spec.queueingStratgy"),
            (queue(), "missing-reference", 1, "spec.resourceGroups[0].flavors[0].name"),
            (inactive, "inactive-queue", 3, "spec.admissionChecksStrategy.admissionChecks"),
            ([kueue("Cohort", "a", parentName="a")], "cohort-cycle", 1, "spec.parentName"),
            ([*setup(cohortName="c"), kueue("Cohort", "c", resourceGroups=groups(8))], "added-quota", 4, quota),
            ([flavor(), kueue("Cohort", "c", resourceGroups=groups(8))], "unusable-quota", 2, quota),
            ([*setup(0, cohortName="c"), flavor("spot"), cluster_queue("b", cohortName="c", resourceGroups=groups(1, "spot"))],
             "unlisted-flavor", 2, "spec.resourceGroups[0].flavors"),
            (setup(preemption={"reclaimWithinCohort": "Any"}), "idle-policy", 2, "spec.preemption.reclaimWithinCohort"),
            (setup(cohortName="c", fairSharing={"weight": 2}), "idle-policy", 2, "spec.fairSharing.weight"),
            ([*setup(), workload("a", 5)], "never-fits", 4, "spec.podSets[0]"),
            ([*setup(), job("a", 5)], "never-fits", 4, "spec"),
            ([*setup(), job("a", template=template(nodeSelector={"pool": "spot"}))], "never-fits", 4, "spec"),
            ([*setup(), job_set("a", leader=1, workers=5)], "never-fits", 4, "spec.replicatedJobs[1]"),
            ([*setup(), job("a"), limit], "never-fits", 4, "spec.template.spec.containers[0]"),
            ([*setup(), job("a", managedBy=MULTIKUEUE)], "managed-by-drift", 4, "spec.managedBy"),
            ([*checked_setup(MULTIKUEUE), job("a", metadata={"uid": "1"})], "managed-by-drift", 5, "spec.managedBy"),
        ]
        for objects, *expected in rows:
            with self.subTest(expected):
                self.assertEqual(self.faults(objects), [[], [tuple(expected)]])

    def test_drift_from_a_later_wave(self):
        self.assertEqual(self.faults(checked_setup(MULTIKUEUE), [job("a")]), [[], []])
        self.assertEqual(self.faults(checked_setup(MULTIKUEUE), [job("a")], setup())[1], [("managed-by-drift", 1, "spec.managedBy")])

    def test_all_faults_at_once_and_none_that_merely_follow(self):
        errors, warnings = self.faults(BROKEN, status=1)
        self.assertEqual(([line for _, line, _ in errors], [line for _, line, _ in warnings]), ([1, 2, 4], []))
        self.assert_golden("check.txt", self.allot("check", BROKEN, status=1).stdout)
        self.assert_golden("check.json", self.allot("check", BROKEN, "-o", "json", status=1).stdout)

    def test_a_syntax_error_is_a_finding(self):
        self.assertIn("[syntax]", self.allot("check", "-", stdin="a: [", status=1).stdout)


unittest.main()
