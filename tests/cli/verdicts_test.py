"""`allot check` against the verdicts of Kubernetes 1.34 with Kueue v0.19.2, on the files of tests/data/validation."""

import json
import unittest

from harness import ROOT, Case, template

FOLDER = ROOT / "tests/data/validation"
POD = "spec.template.spec."
CONTAINER = POD + "containers[0]."
GPU = "[nvidia.com/gpu]"
QUOTA = "spec.resourceGroups[0].flavors[0].resources[0]."

# Each file, and the beginning of the field for which it is refused.
REFUSED = {
    "job-gpu-without-limit": CONTAINER + "resources.requests" + GPU,
    "job-gpu-request-below-limit": CONTAINER + "resources.requests" + GPU,
    "job-gpu-fraction": CONTAINER + "resources.limits" + GPU,
    "job-gpu-without-domain": CONTAINER + "resources.limits[gpu]",
    "job-request-above-limit": CONTAINER + "resources.requests[cpu]",
    "job-negative-request": CONTAINER + "resources.requests[cpu]",
    "job-pod-level-below-containers": POD + "resources.requests[cpu]",
    "job-name-too-long": "metadata.name",
    "job-indexed-without-completions": "spec.completions",
    "job-managed-by-without-domain": "spec.managedBy",
    "job-bad-toleration": POD + "tolerations[0].value",
    "job-selector-bad-operator": POD + "affinity.nodeAffinity",
    "limit-range-default-above-max": "spec.limits[0].default[cpu]",
    "limit-range-pod-default": "spec.limits[0].default",
    "pod-priority-too-large": "value",
    "pod-priority-system-name": "metadata.name",
    "queue-empty-cohort": "spec.cohortName",
    "workload-fraction-unquoted": "spec.podSets[0].template.spec.containers[0].resources.requests.cpu",
    "job-two-topology-annotations": "spec.template.metadata.annotations",
    "job-slice-size-alone": "spec.template.metadata.annotations",
    "topology-hostname-not-last": "spec.levels",
    "pod-group-without-count": "metadata.labels[kueue.x-k8s.io/pod-group-name]",
    "queue-misspelt-field": QUOTA + "borowingLimit",
    "queue-old-cohort-field": "spec.cohort",
    "queue-beta1-new-field": "spec.cohortName",
    "flavor-labels-at-top": "nodeLabels",
    "check-retry-delay": "spec.retryDelayMinutes",
    "workload-old-priority-field": "spec.priorityClassName",
    "job-resources-misplaced": CONTAINER + "requests",
    "config-unknown-field": "fairSharing.enable",
    "config-all-namespaces": "managedJobsNamespaceSelector",
    "config-unknown-framework": "integrations.frameworks",
    "config-removed-gate": "featureGates",
    # The schema takes it, but Kueue reads 32 bits.
    "priority-value-too-large": "value",
}
REFUSED_AS_UPDATES = {
    "update-running-job-queue": "metadata.labels[kueue.x-k8s.io/queue-name]",
    "update-running-job-time": "metadata.labels[kueue.x-k8s.io/max-exec-time-seconds]",
    "update-running-job-priority": "metadata.labels[kueue.x-k8s.io/priority-class]",
    "update-running-job-elastic": "metadata.annotations[kueue.x-k8s.io/elastic-job]",
    "update-running-job-requests": "spec.template",
    "update-waiting-job-requests": "spec.template",
    "update-waiting-job-completions": "spec.completions",
    "update-pod-priority-value": "value",
}
# Each file, and a warning that it draws. A cluster refuses the first four, which does not bear on queues.
PASSED = {
    "job-no-image": None,
    "job-no-restart-policy": None,
    "pod-priority-v1beta1": "unsupported-version",
    "cohort-v1alpha1": "unsupported-version",
    "queue-quota-missing": "missing-field",
    "cluster-dump": None,
}
SEVERAL = {"refused-objects": [4, 10], "refused-jobs": [11, 23, 33]}


class Verdicts(Case):
    def check(self, *names, status):
        return json.loads(self.allot("check", *(f"{name}.yaml" for name in names), "-o", "json", status=status,
                                     cwd=FOLDER).stdout)

    def test_every_file_has_a_verdict(self):
        self.assertEqual({path.stem for path in FOLDER.iterdir()}, {*REFUSED, *REFUSED_AS_UPDATES, *PASSED, *SEVERAL})

    def test_refusals(self):
        for before, table in (([], REFUSED), (["cluster-dump"], REFUSED_AS_UPDATES)):
            for name, field in table.items():
                with self.subTest(name):
                    first = self.check(*before, name, status=1)["errors"][0]
                    self.assertEqual((first["file"], first["field"][:len(field)]), (f"{name}.yaml", field))

    def test_the_rules_for_pods_hold_in_each_kind(self):
        pods = template({"nvidia.com/gpu": 1})
        for version, kind, spec, path in [
            ("v1", "Pod", pods["spec"], "spec."), ("apps/v1", "Deployment", {"template": pods}, POD),
            ("apps/v1", "StatefulSet", {"template": pods}, POD),
            ("batch/v1", "CronJob", {"jobTemplate": {"spec": {"template": pods}}}, "spec.jobTemplate." + POD),
        ]:
            item = {"apiVersion": version, "kind": kind, "spec": spec,
                    "metadata": {"name": "x", "labels": {"kueue.x-k8s.io/queue-name": "main"}}}
            errors = json.loads(self.allot("check", [item], "-o", "json", status=1).stdout)["errors"]
            self.assertEqual([error["field"] for error in errors], [path + "containers[0].resources.requests" + GPU])

    def test_what_passes(self):
        for name, code in PASSED.items():
            with self.subTest(name):
                warnings = self.check(name, status=0)["warnings"]
                if code:
                    self.assertIn(code, [warning["code"] for warning in warnings])

    def test_each_refused_object_of_a_file_is_named(self):
        for name, lines in SEVERAL.items():
            with self.subTest(name):
                self.assertEqual(sorted({error["line"] for error in self.check(name, status=1)["errors"]}), lines)


unittest.main()
