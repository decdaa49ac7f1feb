"""What the commands say of nodes, placements and the usage of LocalQueues."""

import json
import unittest
from pathlib import Path

from harness import ROOT, Case, conditions, files_of, groups, job, kueue, queue, template

GPU = "nvidia.com/gpu"
RACK = "example.com/rack"
HOST = "kubernetes.io/hostname"


def node(name, rack, gpus=4, ready="True", **spec):
    labels = {HOST: name, "pool": "gpu", **({RACK: rack} if rack else {})}
    status = {"allocatable": {GPU: gpus, "pods": 110}, "conditions": [{"type": "Ready", "status": ready}]}
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}, "spec": spec,
            "status": status}


NODES = [node("n1", "r1"), node("n2", "r1"), node("n3", "r2"), node("n4", "r2")]


def cluster(nodes=NODES, quota=16, topology=True):
    named = {"topologyName": "racks"} if topology else {}
    return [kueue("Topology", "racks", levels=[{"nodeLabel": RACK}, {"nodeLabel": HOST}]),
            kueue("ResourceFlavor", "gpu", nodeLabels={"pool": "gpu"}, **named),
            *queue(resourceGroups=groups(quota, "gpu", GPU)), *nodes]


def gpu_pods(gpus, **spec):
    pods = template({GPU: gpus}, **spec)
    pods["spec"]["containers"][0]["resources"]["limits"] = {GPU: gpus}
    return pods


def gang(name, pods, gpus=4, level=RACK):
    annotations = {"kueue.x-k8s.io/podset-required-topology": level}
    return job(name, pods, template={"metadata": {"annotations": annotations}, **gpu_pods(gpus)})


def stranger(host, gpus):
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "on-" + host},
            "spec": gpu_pods(gpus, nodeName=host)["spec"], "status": {"phase": "Running"}}


def hosts_of(plan, name):
    return [domain["values"][0] for domain in plan.workloads[name]["podSets"][0].get("placement", {}).get("domains",
                                                                                                          [])]


def report(name):
    return [str(ROOT / path) for path in files_of("tests/data/placement/" + name)]


class PlacementCase(Case):
    def told(self, *arguments):
        """The text of `explain`, on one line."""
        return " ".join(self.allot("explain", "--workload", *arguments).stdout.split())

    def json_of(self, *arguments, **options):
        return json.loads(self.allot(*arguments, "-o", "json", **options).stdout)


class Plan(PlacementCase):
    def test_it_shows_where_a_gang_lands(self):
        self.assertRegex(self.allot("plan", cluster(), [gang("g", 2)]).stdout, r"default/g +r1: n1 \(1\), n2 \(1\)\n")
        self.assertEqual(self.plan(cluster(), [gang("g", 2)]).workloads["g"]["podSets"][0]["placement"],
                         {"levels": [HOST],
                          "domains": [{"values": ["n1"], "count": 1}, {"values": ["n2"], "count": 1}]})
        self.assertIn("main is on r1: n1 (1), n2 (1)", self.told("g", cluster(), [gang("g", 2)]))

    def test_it_tells_want_of_room_from_want_of_quota(self):
        for quota, words in [(100, "its quota is free, but the nodes have no room for it"),
                             (16, "too little quota is free")]:
            plan = self.plan(cluster(quota=quota), [gang("a", 2), gang("b", 2)], [gang("g", 2)])
            self.assertEqual((plan.workloads["g"]["reason"], plan.workloads["g"]["message"]),
                             ("WaitingForQuota", words))

    def test_the_placements_of_a_dump_take_room(self):
        hosts = {"individual": {"prefix": "n", "roots": ["1", "3"]}}
        for version, form in [
            ("v1beta1", {"domains": [{"values": ["n1"], "count": 1}, {"values": ["n3"], "count": 1}]}),
            ("v1beta2", {"slices": [{"domainCount": 2, "valuesPerLevel": [hosts], "podCounts": {"universal": 1}}]}),
        ]:
            held = {"name": "main", "count": 2, "flavors": {GPU: "gpu"}, "resourceUsage": {GPU: 8},
                    "topologyAssignment": {"levels": [HOST], **form}}
            old = {**kueue("Workload", "old", queueName="main",
                           podSets=[{"name": "main", "count": 2, "template": gpu_pods(4)}]),
                   "apiVersion": "kueue.x-k8s.io/" + version,
                   "status": {"conditions": conditions("QuotaReserved", "Admitted"),
                              "admission": {"clusterQueue": "main", "podSetAssignments": [held]}}}
            plan = self.plan([old], cluster(), [gang("g", 2), gang("h", 1)])
            self.assertEqual({name: hosts_of(plan, name) for name in plan.states},
                             {"g": [], "h": ["n2"], "old": ["n1", "n3"]})

    def test_a_dump_of_nodes_is_asked_for_its_pods(self):
        nodes = [{**item, "metadata": {**item["metadata"], "uid": "1"}} for item in NODES]
        self.assertEqual([caveat["code"] for caveat in self.plan(cluster(nodes)).json["caveats"]], ["no-pods"])
        self.assertEqual(self.plan(cluster([*nodes, stranger("n1", 1)])).json["caveats"], [])


class NodeChanges(PlacementCase):
    def test_a_manifest_of_a_node_is_merged(self):
        labelled = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n1", "labels": {RACK: "r1"}}}
        self.assertEqual(self.plan(cluster([node("n1", None)]), [gang("g", 1)], [labelled]).events("admitted"),
                         [(3, "g")])
        cordoned = {**labelled, "spec": {"unschedulable": True}}
        plan = self.plan(cluster(), [gang("g", 1)], [cordoned], [gang("h", 1, 1)])
        self.assertEqual((hosts_of(plan, "g"), hosts_of(plan, "h"), plan.events("evicted")), (["n1"], ["n2"], []))

    def test_pods_leave_a_node_that_fails(self):
        for change in [{"type": "DELETED", "object": NODES[0]}, node("n1", "r1", ready="False"),
                       node("n1", "r1", taints=[{"key": "broken", "effect": "NoExecute"}])]:
            waves = [cluster(), [gang("g", 1)], [change]]
            plan = self.plan(*waves)
            self.assertEqual((hosts_of(plan, "g"), plan.events("placed")), (["n2"], [(3, "g")]))
            self.assertEqual(plan.json["events"][-1]["podSets"][0]["placement"]["domains"],
                             [{"values": ["n2"], "count": 1}])
            self.assertIn("placed  default/g  on n2 (1)", self.allot("plan", *waves).stdout)
            plan = self.plan(cluster(), [gang("g", 2)], [change])
            self.assertEqual((hosts_of(plan, "g"), plan.events("evicted")), (["n3", "n4"], [(3, "g")]))
        closed = node("n1", "r1", taints=[{"key": "draining", "effect": "NoSchedule"}])
        self.assertEqual(hosts_of(self.plan(cluster(), [gang("g", 1)], [closed]), "g"), ["n1"])


class Explain(PlacementCase):
    def test_slices_and_selectors_are_named(self):
        sliced, choosy = gang("g", 4, 2), gang("g", 1)
        sliced["spec"]["template"]["metadata"]["annotations"] = {
            "kueue.x-k8s.io/podset-slice-required-topology": HOST, "kueue.x-k8s.io/podset-slice-size": "4"}
        self.assertIn("only in whole slices of 4 within one node", self.told("g", cluster(), [sliced]))
        choosy["spec"]["template"]["spec"]["nodeSelector"] = {"disk": "ssd"}
        self.assertIn("no node of flavor gpu suits its 1 pod; n1, n2, n3 and n4 do not match disk in the nodeSelector",
                      self.told("g", cluster(), [choosy]))

    def test_the_level_that_fails_and_by_how_much(self):
        waves = [cluster(), [gang("g", 3)]]
        self.assertIn("its 3 pods must share one rack (example.com/rack), and the best has room for 2, which is 1 too "
                      "few; there is room for 4 in all, but it is scattered", self.told("g", *waves))
        answer = self.json_of("explain", "--workload", "g", *waves)
        self.assertEqual(answer["cause"], "NoPlacement")
        failure = answer["noPlacement"]["onEmptyNodes"]
        self.assertEqual([failure[key] for key in ("level", "wanted", "held", "total")], [RACK, 3, 2, 4])

    def test_free_gpus_that_are_scattered(self):
        others = [stranger(f"n{number}", 1) for number in range(1, 5)]
        self.assertIn("a pod needs 4 nvidia.com/gpu on one node, and the 12 that are free are scattered, "
                      "only 3 on each",
                      self.told("g", cluster() + others, [gang("g", 1)]))

    def test_room_that_other_workloads_have_taken(self):
        waves = [cluster(quota=100), [gang("a", 2), gang("b", 1)], [gang("g", 2)]]
        self.assertIn("It would have a place if no other workload ran", self.told("g", *waves))
        self.assertNotIn("onEmptyNodes", self.json_of("explain", "--workload", "g", *waves)["noPlacement"])

    def test_nodes_that_do_not_count(self):
        nodes = [node("n1", None), node("n2", "r1", taints=[{"key": "broken", "effect": "NoSchedule"}]),
                 node("n3", "r1", ready="False"), node("n4", "r1", unschedulable=True)]
        text = self.told("g", cluster(nodes), [gang("g", 1)])
        for words in ("n1 lacks the label example.com/rack", "n2 has the taint broken", "n3 is not Ready",
                      "n4 is cordoned"):
            self.assertIn(words, text)

    def test_a_flavor_that_does_not_suit_the_request(self):
        self.assertIn("its topology has no level example.com/hall",
                      self.told("g", cluster(), [gang("g", 1, level="example.com/hall")]))
        self.assertIn("it has no topologyName", self.told("g", cluster(topology=False), [gang("g", 1)]))
        self.assertIn("the missing Topology racks", self.told("g", cluster()[1:], [gang("g", 1)]))


class Tree(PlacementCase):
    WAVES = [cluster([*NODES, node("n5", None), stranger("n3", 1)]), [gang("g", 2)]]

    def test_it_draws_the_free_room(self):
        self.assert_golden("tree-topology.txt", self.allot("tree", "--topology", *self.WAVES).stdout)

    def test_json_has_the_same_figures(self):
        [room] = self.json_of("tree", "--topology", *self.WAVES)["topologies"]
        self.assertEqual(room["resources"],
                         [{"resource": GPU, "allocatable": 16, "otherPods": 1, "placed": 8, "free": 7}])
        self.assertEqual([rack["resources"][0]["free"] for rack in room["domains"]], [0, 7])
        self.assertEqual(room["excluded"], [{"reason": "MissingLevel", "subject": RACK, "nodes": ["n5"]}])

    def test_it_has_no_picture(self):
        self.assert_refused("--topology", "tree", "--topology", "-o", "dot", cluster())


class Check(PlacementCase):
    def warnings(self, objects):
        return {entry["code"]: entry["message"] for entry in self.json_of("check", objects)["warnings"]}

    def test_quota_that_the_nodes_cannot_honour(self):
        for topology in (True, False):
            self.assertEqual(self.warnings(cluster(topology=topology)), {})
            self.assertIn("promises 20 nvidia.com/gpu on this flavor, but its 4 usable nodes have 16; "
                          "lower the quota by 4",
                          self.warnings(cluster(quota=20, topology=topology))["quota-above-nodes"])
        self.assertIn("other pods take 2", self.warnings(cluster([*NODES, stranger("n1", 2)]))["quota-above-nodes"])
        self.assertNotIn("quota-above-nodes", self.warnings(cluster([], quota=20)))

    def test_flavors_that_select_the_same_nodes_share_them(self):
        twin = [kueue("ResourceFlavor", "twin", nodeLabels={"pool": "gpu"}, topologyName="racks"),
                *queue("other", resourceGroups=groups(8, "twin", GPU))]
        self.assertIn("promises 24 nvidia.com/gpu on this flavor and others that select the same nodes (gpu and twin)",
                      self.warnings(cluster() + twin)["quota-above-nodes"])

    def test_a_gang_that_no_rack_holds(self):
        self.assertIn("has no place on the nodes", self.warnings([*cluster(), gang("g", 3)])["never-fits"])
        self.assertEqual(self.warnings([*cluster(), gang("g", 2)]), {})

    def test_a_missing_topology(self):
        for nodes in (NODES, []):
            self.assertEqual(list(self.warnings(cluster(nodes)[1:])), ["missing-reference"])

    def test_nodes_that_lack_a_level(self):
        self.assertIn("n5 lacks the label", self.warnings(cluster([*NODES, node("n5", None)]))["nodes-not-counted"])


class Reports(PlacementCase):
    def edited(self, path, old, new):
        text = Path(path).read_text(encoding="utf-8")
        self.assertIn(old, text)
        (self.folder / "edited.yaml").write_text(text.replace(old, new), encoding="utf-8")
        return "edited.yaml"

    def test_5039_a_node_needs_the_label_of_every_level(self):
        queues, jobs = report("5039")
        entry = self.plan(queues, jobs).workloads["train"]
        self.assertEqual((entry["state"], entry["reason"]), ("pending", "TopologyPlacementFailed"))
        self.assertIn("node-1 and node-2 lack the label example.com/hall", entry["message"])
        self.assertRegex(self.told("train", queues, jobs),
                         "node-1.* lack the label example.com/hall, "
                         "and a node counts only if it has the label of every level")
        labelled = self.edited(queues, "    kubernetes.io/hostname: ",
                               "    example.com/hall: a\n    kubernetes.io/hostname: ")
        self.assertEqual(self.plan(queues, jobs, labelled).states, {"train": "admitted"})

    def test_5243_evictions_free_quota_but_no_node(self):
        plan = self.plan(*report("5243"))
        self.assertEqual(plan.states.pop("whole-node"), "pending")
        self.assertEqual((list(plan.states.values()), plan.events("evicted")), (["admitted"] * 4, []))
        self.assertIn("evictions would free its quota, but no room", plan.workloads["whole-node"]["message"])
        hosts = sorted(plan.workloads[name]["podSets"][0]["placement"]["domains"][0]["values"] for name in plan.states)
        self.assertEqual(hosts, [["node-1"]] * 2 + [["node-2"]] * 2)
        self.assertRegex(self.told("whole-node", *report("5243")),
                         r"evicting \S*filler\S* and \S*filler\S* would free 4 nvidia.com/gpu of quota, "
                         "but only 2 on each node")

    def test_7491_a_queue_with_both_kinds_of_flavor(self):
        plan = self.plan(*report("7491"))
        self.assertEqual({name: entry["podSets"][0].get("flavors") for name, entry in plan.workloads.items()},
                         {"plain": {"cpu": "burst"}, "placed-1": {"cpu": "fixed"}, "placed-2": None})
        self.assertIn("flavor burst has 24 cpu idle, but in a queue with both kinds of flavor, a job that asks for a "
                      "topology gets only those that have one, and any other job only those that have none",
                      self.told("placed-2", *report("7491")))

    def test_10434_memory_is_weighed_by_the_byte(self):
        queues, jobs = report("10434")
        self.assertEqual(self.plan(queues, jobs).events("admitted")[0], (2, "models-job"))
        self.assertEqual(self.plan(self.edited(queues, "memory: 2\n", "memory: 0\n"), jobs).events("admitted")[0],
                         (2, "tables-job"))
        self.assertRegex(self.told("tables-job", queues, jobs),
                         "memory is weighed by the byte, so .* 40 for nvidia.com/gpu counts for nothing")
        usage = self.json_of("explain", "--workload", "tables-job", queues, jobs)["localQueues"]
        self.assertEqual({entry["name"] for entry in usage}, {"models", "tables"})


if __name__ == "__main__":
    unittest.main()
