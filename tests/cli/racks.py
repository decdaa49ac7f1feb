"""A flavor on two racks of nodes with one CPU each, and gangs for it."""

from harness import job, kueue, template

HOST = "kubernetes.io/hostname"


def racks(pool="standard", size=2):
    def node(index):
        name = f"{pool}-{index}"
        labels = {"pool": pool, "rack": f"{pool}-{index // size}", HOST: name}
        status = {"allocatable": {"cpu": 1, "pods": 10}, "conditions": [{"type": "Ready", "status": "True"}]}
        return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}, "status": status}
    return [kueue("Topology", "racks", levels=[{"nodeLabel": "rack"}, {"nodeLabel": HOST}]),
            kueue("ResourceFlavor", pool, nodeLabels={"pool": pool}, topologyName="racks"), *map(node, range(2 * size))]


def gang(name, pods, labels=None, **annotations):
    asked = {"kueue.x-k8s.io/podset-" + key.replace("_", "-"): value
             for key, value in {"required_topology": "rack", **annotations}.items()}
    return job(name, pods, labels=labels, template={"metadata": {"annotations": asked}, **template()})
