"""Every kind of job, from its manifest to the plan."""

import json
import unittest

from harness import Case, configuration, flavor, groups, job, kueue, queue, setup, template, workload

QUEUE = "kueue.x-k8s.io/queue-name"
GROUP = "kueue.x-k8s.io/pod-group-name"
TOTAL = "kueue.x-k8s.io/pod-group-total-count"
PREEMPTS = {"withinClusterQueue": "LowerPriority"}
URGENT = workload("urgent", 4, priority=10)


def queued(version, kind, name="x", labels=None, annotations=None, **spec):
    metadata = {"name": name, "labels": {QUEUE: "main"} if labels is None else labels, "annotations": annotations or {}}
    return {"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec}


def pod(name="x", cpu=1, **metadata):
    return queued("v1", "Pod", name, **metadata, **template({"cpu": cpu})["spec"])


def member(name, total, cpu=1):
    return pod(name, cpu, labels={QUEUE: "main", GROUP: "x"}, annotations={TOTAL: str(total)})


def apps(kind, replicas, **more):
    return queued("apps/v1", kind, replicas=replicas, template=template(), **more)


def leader_worker_set(replicas):
    group = {"size": 3, "leaderTemplate": template({"cpu": 2}), "workerTemplate": template()}
    return queued("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", replicas=replicas, leaderWorkerTemplate=group)


def kubeflow(kind, field, version="v1", **roles):
    specs = {role: {"replicas": count, "template": template()} for role, count in roles.items()}
    return queued(f"kubeflow.org/{version}", kind, **{field: specs})


RAY = {"headGroupSpec": {"template": template()},
       "workerGroupSpecs": [{"groupName": "big", "replicas": 2, "numOfHosts": 2, "template": template()}]}
TRAIN_JOB = queued("trainer.kubeflow.org/v1alpha1", "TrainJob", runtimeRef={"name": "torch"}, trainer={"numNodes": 6})
STEP = {"labels": {"trainer.kubeflow.org/trainjob-ancestor-step": "trainer"}}
RUNTIME = queued("trainer.kubeflow.org/v1alpha1", "ClusterTrainingRuntime", "torch", {}, template={
    "spec": {"replicatedJobs": [{"name": "node", "template": {"metadata": STEP, "spec": {"template": template()}}}]}})
CRON_JOB = queued("batch/v1", "CronJob", labels={}, schedule="@daily",
                  jobTemplate={"metadata": {"labels": {QUEUE: "main"}}, "spec": job("x", 3)["spec"]})


class KindsTest(Case):
    def test_each_kind_is_charged_for_its_pods(self):
        wrapped = {"template": {"apiVersion": "batch/v1", "kind": "Job", "spec": job("inner", 3)["spec"]}}
        for objects, workloads, cpus in [
            ([pod(cpu=2)], 1, 2),
            ([member("a", 3), member("b", 3), member("c", 3, cpu=2)], 1, 4),
            ([apps("Deployment", 3)], 3, 3),
            ([apps("StatefulSet", 3)], 1, 3),
            ([leader_worker_set(2)], 2, 8),
            ([queued("ray.io/v1", "RayCluster", **RAY)], 1, 5),
            ([queued("ray.io/v1", "RayService", rayClusterConfig=RAY)], 1, 5),
            ([queued("ray.io/v1", "RayJob", rayClusterSpec=RAY, shutdownAfterJobFinishes=True,
                     submitterPodTemplate=template())], 1, 6),
            ([kubeflow("PyTorchJob", "pytorchReplicaSpecs", Master=1, Worker=3)], 1, 4),
            ([kubeflow("TFJob", "tfReplicaSpecs", PS=2, Worker=3)], 1, 5),
            ([kubeflow("XGBoostJob", "xgbReplicaSpecs", Worker=2)], 1, 2),
            ([kubeflow("PaddleJob", "paddleReplicaSpecs", Worker=2)], 1, 2),
            ([kubeflow("JAXJob", "jaxReplicaSpecs", Worker=7)], 1, 7),
            ([kubeflow("MPIJob", "mpiReplicaSpecs", "v2beta1", Launcher=1, Worker=2)], 1, 3),
            ([TRAIN_JOB, RUNTIME], 1, 6),
            ([queued("workload.codeflare.dev/v1beta2", "AppWrapper", components=[wrapped, wrapped])], 1, 6),
            ([queued("sparkoperator.k8s.io/v1beta2", "SparkApplication", driver={"coreRequest": "1"},
                     executor={"coreRequest": "2", "instances": 3})], 1, 7),
            ([CRON_JOB], 1, 3),
        ]:
            with self.subTest(objects[0]["kind"]):
                plan = self.plan(setup(cpus), objects)
                self.assertEqual(list(plan.states.values()), ["admitted"] * workloads)
                self.assertEqual({entry["owner"] for entry in plan.workloads.values()}, {"default/x"})
                self.assertEqual(plan.stderr, "")
                self.assertIn("pending", self.plan(setup(cpus - 1), objects).states.values())

    def test_a_chain_of_owners_counts_once(self):
        def below(kind, version, item):
            owner = {"apiVersion": version, "kind": kind, "name": "x", "uid": "", "controller": True}
            return {**item, "metadata": {**item["metadata"], "ownerReferences": [owner]}}
        ray_job = queued("ray.io/v1", "RayJob", rayClusterSpec=RAY, shutdownAfterJobFinishes=True)
        cluster = below("RayJob", "ray.io/v1", queued("ray.io/v1", "RayCluster", **RAY))
        head = below("RayCluster", "ray.io/v1", pod("head"))
        self.assertEqual(self.plan(setup(8), [head, cluster, ray_job]).states.keys(), {"x"})

    def test_only_the_frameworks_that_are_named_are_queued(self):
        jobs = [pod("p"), job("j"), kubeflow("JAXJob", "jaxReplicaSpecs", Worker=1)]
        for frameworks, names in [([], {"j"}), (["pod", "kubeflow.org/jaxjob"], {"p", "x"})]:
            plan = self.plan([configuration(integrations={"frameworks": frameworks}), *setup()], jobs)
            self.assertEqual(plan.states.keys(), names)
            self.assertIn("integrations.frameworks does not name", plan.stderr)

    def test_a_configuration_among_other_objects_is_an_excerpt(self):
        plan = self.plan([configuration(), *setup()], [pod()])
        self.assertEqual(plan.states, {"x": "admitted"})
        self.assertEqual([caveat["code"] for caveat in plan.json["caveats"]], ["partial-configuration"])
        whole = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "kueue-manager-config"},
                 "data": {"controller_manager_config.yaml": json.dumps(configuration())}}
        self.assertEqual(self.plan([whole, *setup()], [pod()]).states, {})
        self.assertEqual(self.plan([configuration()], setup(), [pod()]).states, {})

    def test_a_pod_stands_for_its_group(self):
        text = self.allot("explain", "--workload", "b", setup(), [member("a", 2), member("b", 2)]).stdout
        self.assertIn("default/x is admitted", text)

    def test_a_default_queue_takes_pods_that_name_none(self):
        plan = self.plan([flavor(), *queue("default")], [pod(labels={}), apps("Deployment", 2, name="d", labels={})])
        self.assertEqual(plan.states, {"x": "admitted", "d-0": "admitted", "d-1": "admitted"})

    def test_what_an_eviction_does_to_pods(self):
        for victim, states in [([pod()], {"finished"}), ([apps("StatefulSet", 1)], {"pending"}),
                               ([member("a", 1)], {"pending"})]:
            plan = self.plan(setup(preemption=PREEMPTS), victim, [URGENT])
            self.assertEqual(plan.states.pop("urgent"), "admitted")
            self.assertEqual(set(plan.states.values()), states)
        plan = self.plan(setup(preemption=PREEMPTS), [apps("Deployment", 1)], [URGENT])
        self.assertIn("pending", plan.states.values())

    def test_scaling(self):
        self.assertEqual(len(self.plan(setup(20), [leader_worker_set(1)], [leader_worker_set(3)]).states), 3)
        self.assertEqual(len(self.plan(setup(), [apps("Deployment", 3)], [apps("Deployment", 1)]).states), 1)
        stopped = [setup(), [apps("StatefulSet", 4)], [apps("StatefulSet", 0), workload("w", 4)]]
        self.assertEqual(self.plan(*stopped).states["w"], "admitted")
        self.assertEqual(self.plan(setup(), *[[apps("StatefulSet", n)] for n in (4, 0, 2)]).states, {"x": "admitted"})
        self.assert_refused("spec.replicas", "plan", setup(), [apps("StatefulSet", 2)], [apps("StatefulSet", 3)])
        self.assert_refused("at most 150000", "plan", setup(), [apps("Deployment", 2_000_000_000)])

    def test_what_is_missing_is_named_and_may_come_later(self):
        for first, rest, words in [([TRAIN_JOB], [RUNTIME], "ClusterTrainingRuntime that exists"),
                                   ([member("a", 2)], [member("b", 2)], "the group has 1 pod")]:
            self.assertIn(words, self.plan(setup(8), first).stderr)
            self.assertEqual(self.plan(setup(8), first, rest).states, {"x": "admitted"})

    def test_what_the_webhooks_refuse(self):
        for item, words in [
            (queued("ray.io/v1", "RayJob", rayClusterSpec=RAY), "spec.shutdownAfterJobFinishes"),
            (queued("ray.io/v1", "RayCluster", enableInTreeAutoscaling=True, **RAY), "spec.enableInTreeAutoscaling"),
            (pod(labels={QUEUE: "main", GROUP: "g"}), TOTAL),
            (queued("sparkoperator.k8s.io/v1beta2", "SparkApplication", driver={"memory": "2G"}), "spec.driver.memory"),
            (apps("StatefulSet", -1), "0 or more"),
        ]:
            self.assert_refused(words, "plan", setup(), [item])

    def test_an_application_that_has_nothing_to_do_with_queues_is_no_fault(self):
        broken = apps("Deployment", "many", name="${NAME}", labels={})
        self.assertEqual(self.plan(setup(), [broken, pod(labels={}), job("j")]).states, {"j": "admitted"})


class DevicesTest(Case):
    CLAIM = queued("resource.k8s.io/v1", "ResourceClaimTemplate", "four", {}, spec={
        "devices": {"requests": [{"name": "r", "exactly": {"deviceClassName": "gpu.example.com", "count": 4}}]}})
    JOB = job("j", 2, template=template({}, resourceClaims=[{"name": "c", "resourceClaimTemplateName": "four"}]))

    @staticmethod
    def cluster(gpus, mapped=True):
        mappings = [{"name": "gpus", "deviceClassNames": ["gpu.example.com"]}] if mapped else []
        return [configuration(resources={"deviceClassMappings": mappings}),
                *setup(resourceGroups=groups(gpus, resource="gpus"))]

    def test_claims_are_charged_under_the_mapped_name(self):
        self.assertEqual(self.plan(self.cluster(8), [self.CLAIM, self.JOB]).states, {"j": "admitted"})
        self.assertEqual(self.plan(self.cluster(7), [self.CLAIM, self.JOB]).states, {"j": "pending"})
        self.assertEqual(self.plan(self.cluster(8), [self.JOB], [self.CLAIM]).states, {"j": "admitted"})

    def test_a_class_that_is_not_mapped_is_never_admitted(self):
        text = self.allot("explain", "--workload", "j", self.cluster(8, mapped=False), [self.CLAIM, self.JOB]).stdout
        self.assertIn("resources.deviceClassMappings", text)


class GatesTest(Case):
    def test_a_gate_switches_its_feature_off(self):
        def annotated(key, value, pods=1):
            return job("j", pods, metadata={"annotations": {"kueue.x-k8s.io/" + key: value}})
        done = job("j", 6, completions=6, status={"succeeded": 3})
        for gate, item, on, off in [
            ("PartialAdmission", annotated("job-min-parallelism", "2", 6), "admitted", "pending"),
            ("PartialAdmission", {**workload("j", 6), "spec": {"queueName": "main", "podSets": [
                {"name": "main", "count": 6, "minCount": 2, "template": template()}]}}, "admitted", "pending"),
            ("AdmissionGatedBy", annotated("admission-gated-by", "example.com/budget"), "pending", "admitted"),
            ("ReclaimablePods", done, "admitted", "pending"),
        ]:
            for enabled, state in [(True, on), (False, off)]:
                with self.subTest(gate=gate, enabled=enabled):
                    plan = self.plan([configuration(featureGates={gate: enabled}), *setup()], [item])
                    self.assertEqual((plan.states, plan.stderr), ({"j": state}, ""))

    def test_gates_in_flags_and_helm_values_count(self):
        def flags(name, enabled):
            pods = {"spec": {"containers": [{"name": "manager", "args": [f"--feature-gates={name}={enabled}"]}]}}
            return queued("apps/v1", "Deployment", "kueue-controller-manager", {}, template=pods)

        def values(name, enabled):
            return {"kueue": {"controllerManager": {"featureGates": [{"name": name, "enabled": enabled}]}}}
        shrinks = job("j", 6, metadata={"annotations": {"kueue.x-k8s.io/job-min-parallelism": "2"}})
        for place in (flags, values):
            for enabled, state in [(True, "admitted"), (False, "pending")]:
                plan = self.plan(setup(), [shrinks], [place("PartialAdmission", enabled)])
                self.assertEqual((plan.states, plan.stderr), ({"j": state}, ""))
            self.assertFalse(self.plan([place("PriorityBoost", True)], status=5).json["complete"])

    def test_without_topology_a_flavor_needs_no_nodes(self):
        gates = dict.fromkeys([
            "TopologyAwareScheduling", "TASFailedNodeReplacement", "TASFailedNodeReplacementFailFast",
            "TASHandleOverlappingFlavors", "TASMultiLayerTopology", "TASProfileMixed", "TASReplaceNodeOnNodeTaints",
            "TASRecomputeAssignmentWithinSchedulingCycle", "TASReplaceNodeOnPodTermination"], False)
        racks = kueue("ResourceFlavor", "standard", nodeLabels={"pool": "a"}, topologyName="racks")
        result = self.allot("plan", [configuration(featureGates=gates), racks, *queue()], [job("j")])
        self.assertRegex(result.stdout, r"j +admitted")
        self.assertNotIn("placement", result.stdout)
        self.assertEqual(result.stderr, "")

    def test_a_gate_cannot_be_off_while_one_that_needs_it_is_on(self):
        for gates, named in [
            ({"TopologyAwareScheduling": False}, "TASFailedNodeReplacement, .* TASReplaceNodeOnPodTermination"),
            ({"TASFailedNodeReplacement": False, "TASReplaceNodeOnPodTermination": False},
             "TASFailedNodeReplacementFailFast"),
            ({"ElasticJobsViaWorkloadSlices": False, "ElasticJobsViaWorkloadSlicesWithTAS": True},
             "ElasticJobsViaWorkloadSlicesWithTAS"),
            ({"KueueDRAIntegration": False, "KueueDRAIntegrationExtendedResource": False},
             "KueueDRAIntegrationPartitionableDevices"),
        ]:
            with self.subTest(gates=gates):
                result = self.allot("check", [configuration(featureGates=gates)], status=1)
                self.assertRegex(result.stdout, rf"{next(iter(gates))}: .* also switch off {named}\b(?!,)")
        plan = self.plan([configuration(featureGates={"TopologyAwareScheduling": False}), *setup()], [job("j")])
        self.assertEqual(plan.states, {"j": "admitted"})
        self.assertIn("does not start", plan.stderr)

    def test_a_gate_that_is_not_modelled_makes_the_answer_incomplete(self):
        plan = self.plan([configuration(featureGates={"FlavorFungibility": False}), *setup()], status=5)
        self.assertFalse(plan.json["complete"])


if __name__ == "__main__":
    unittest.main()
