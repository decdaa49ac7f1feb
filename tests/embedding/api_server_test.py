"""examples/controller against a real API server: api_server_test.py PROGRAM [FOLDER].

FOLDER has connect.py, write and resources.yaml, as installed. The default is examples/controller.
It starts etcd, kube-apiserver and, for its Job controller, kube-controller-manager, all from the PATH and on loopback.
There are no nodes, so pods are created and stay pending.
"""

import base64
import json
import os
import pathlib
import secrets
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
import time
import unittest
import urllib.request

PROGRAM = os.path.abspath(sys.argv.pop(1))
ROOT = pathlib.Path(__file__).resolve().parents[2]
FILES = pathlib.Path(sys.argv.pop(1)).resolve() if sys.argv[1:] else ROOT / "examples/controller"
KUEUE = "/apis/kueue.x-k8s.io/v1beta2"
JOBS = "/apis/batch/v1/namespaces/default/jobs"
WORKLOADS = KUEUE + "/namespaces/default/workloads"
PODS = "/api/v1/namespaces/default/pods"


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [one.getsockname()[1] for one in sockets]
    for one in sockets:
        one.close()
    return ports


def stop(process):
    """With all that it has started."""
    try:
        os.killpg(process.pid, signal.SIGKILL)
    except ProcessLookupError:
        pass
    process.wait()


def until(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited in vain until {what}")
        time.sleep(0.2)
    return value


class Server:
    def __init__(self):
        self.folder = pathlib.Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
        self.token = secrets.token_hex(16)
        client, peer, port = free_ports(3)
        self.url = f"https://127.0.0.1:{port}"
        self.environment = {**os.environ, "KUBECONFIG": str(self.folder / "config"), "HOME": str(self.folder),
                            "TMPDIR": str(self.folder), "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
        (self.folder / "tokens").write_text(f"{self.token},test,test,system:masters\n")
        self.run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "key", "-out", "certificate",
                 "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1")
        authority = base64.b64encode((self.folder / "certificate").read_bytes()).decode()
        (self.folder / "config").write_text(json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster": {"server": self.url, "certificate-authority-data": authority}}],
            "users": [{"name": "test", "user": {"token": self.token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}]}))
        trust = ssl.create_default_context(cafile=self.folder / "certificate")
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}),
                                                  urllib.request.HTTPSHandler(context=trust))

        etcd, peers = f"http://127.0.0.1:{client}", f"http://127.0.0.1:{peer}"
        self.serve("etcd", "--data-dir=etcd", "--unsafe-no-fsync", f"--listen-client-urls={etcd}",
                   f"--advertise-client-urls={etcd}", f"--listen-peer-urls={peers}",
                   f"--initial-advertise-peer-urls={peers}", f"--initial-cluster=default={peers}")
        self.serve("kube-apiserver", f"--etcd-servers={etcd}", "--bind-address=127.0.0.1", f"--secure-port={port}",
                   "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
                   "--tls-cert-file=certificate", "--tls-private-key-file=key", "--token-auth-file=tokens",
                   "--authorization-mode=RBAC", "--service-account-key-file=key",
                   "--service-account-signing-key-file=key", f"--service-account-issuer={self.url}",
                   "--service-cluster-ip-range=10.0.0.0/24", "--disable-admission-plugins=ServiceAccount")
        until(lambda: self.answers("/api/v1/namespaces/default"), "the API server is up")
        first = self.start(ROOT / "tests/embedding/connect", "test", PROGRAM, FILES, log="connect.log")
        try:
            until(lambda: (self.answers(KUEUE + "/localqueues") or {}).get("items"), "the docs' commands have run")
            create_job("first", "vision", 1, resource="nvidia.com/gpu", on=self)
            until(lambda: not self.call(JOBS + "/first")["spec"]["suspend"], "they have started a Job")
        finally:
            stop(first)
        self.clear()
        self.serve("kube-controller-manager", "--kubeconfig=config", "--controllers=job,garbagecollector",
                   "--leader-elect=false", "--secure-port=0")

    def run(self, *command):
        subprocess.run(command, cwd=self.folder, env=self.environment, check=True, capture_output=True)

    def start(self, *command, log):
        with open(self.folder / log, "a") as output:
            return subprocess.Popen(command, cwd=self.folder, env=self.environment, stdin=subprocess.DEVNULL,
                                    stdout=output, stderr=output, start_new_session=True)

    def serve(self, *command):
        unittest.addModuleCleanup(stop, self.start(*command, log=command[0] + ".log"))

    def open(self, path, method="GET", body=None):
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        return self.opener.open(urllib.request.Request(
            self.url + path, body and json.dumps(body).encode(),
            {"Authorization": "Bearer " + self.token, "Content-Type": kind}, method=method), timeout=60)

    def call(self, path, method="GET", body=None):
        with self.open(path, method, body) as response:
            return json.load(response)

    def clear(self):
        self.call(JOBS + "?propagationPolicy=Background", "DELETE")
        self.call(WORKLOADS, "DELETE")

    def answers(self, path):
        try:
            return self.call(path)
        except OSError:
            return None


def setUpModule():
    """Two queues of 4 CPUs in one cohort."""
    global server
    server = Server()

    def create(path, kind, name, **fields):
        server.call(KUEUE + path, "POST", {"apiVersion": KUEUE[6:], "kind": kind, "metadata": {"name": name}, **fields})

    create("/resourceflavors", "ResourceFlavor", "standard", spec={"nodeLabels": {"pool": "standard"}})
    create("/workloadpriorityclasses", "WorkloadPriorityClass", "urgent", value=100)
    server.call("/apis/scheduling.k8s.io/v1/priorityclasses", "POST", {"metadata": {"name": "usual"}, "value": 10})
    for name in ("guest", "owner"):
        flavor = {"name": "standard", "resources": [{"name": "cpu", "nominalQuota": 4}]}
        create("/clusterqueues", "ClusterQueue", name, spec={
            "cohortName": "lab", "namespaceSelector": {},
            "preemption": {"reclaimWithinCohort": "Any", "withinClusterQueue": "LowerPriority"},
            "resourceGroups": [{"coveredResources": ["cpu"], "flavors": [flavor]}]})
        create("/namespaces/default/localqueues", "LocalQueue", name, spec={"clusterQueue": name})


def create_job(name, queue, amount, labels=(), resource="cpu", on=None, **pod):
    labels = {"kueue.x-k8s.io/" + key: value for key, value in {"queue-name": queue, **dict(labels)}.items()}
    container = {"name": "work", "image": "none", "resources": {"limits": {resource: amount}}}
    (on or server).call(JOBS, "POST", {"metadata": {"name": name, "labels": labels}, "spec": {
        "suspend": True, "template": {"spec": {"restartPolicy": "Never", "containers": [container], **pod}}}})


def job(name):
    return server.call(f"{JOBS}/{name}")


def runs(name):
    return job(name)["status"].get("active", 0) > 0 and not job(name)["spec"]["suspend"]


def owner_of(item):
    return item["metadata"]["ownerReferences"][0]["name"]


def workload(name):
    return next((item for item in server.call(WORKLOADS)["items"] if owner_of(item) == name), {})


def reason(item, condition):
    """Of a condition that is true."""
    conditions = item.get("status", {}).get("conditions", [])
    return next((c["reason"] for c in conditions if c["type"] == condition and c["status"] == "True"), None)


class EndToEnd(unittest.TestCase):
    def setUp(self):
        self.since = server.call(WORKLOADS)["metadata"]["resourceVersion"]
        self.log = self.id() + ".log"
        self.addCleanup(self.clear)

    def clear(self):
        stop(self.controller)
        if not self._outcome.result.wasSuccessful():
            print((server.folder / self.log).read_text(), file=sys.stderr)
        server.clear()

    def connect(self, program=PROGRAM):
        self.controller = server.start(FILES / "connect.py", "test", program, log=self.log)

    def admissions(self):
        """From every version of every Workload since the test began, none of which may exceed the cohort's quota."""
        names, admitted, held = [], set(), {}
        with server.open(f"{WORKLOADS}?watch=1&timeoutSeconds=1&resourceVersion={self.since}") as events:
            for event in map(json.loads, events):
                item, name = event["object"], owner_of(event["object"])
                admission = item.get("status", {}).get("admission")
                holds = admission and event["type"] != "DELETED" and not reason(item, "Finished")
                held[name] = int(admission["podSetAssignments"][0]["resourceUsage"]["cpu"]) if holds else 0
                self.assertLessEqual(sum(held.values()), 8, held)
                names += [name] if reason(item, "Admitted") and name not in admitted else []
                (admitted.add if reason(item, "Admitted") else admitted.discard)(name)
        return names

    def test_jobs_are_started_reclaimed_preempted_and_finished(self):
        create_job("big", "guest", 6, priorityClassName="usual")
        self.connect()
        until(lambda: runs("big"), "big runs")
        self.assertEqual(job("big")["spec"]["template"]["spec"]["nodeSelector"], {"pool": "standard"})
        self.assertEqual(workload("big")["spec"]["priority"], 10)

        create_job("home", "owner", 4)
        until(lambda: runs("home"), "home runs")
        self.assertEqual(reason(workload("big"), "Preempted"), "InCohortReclamation")
        self.assertTrue(job("big")["spec"]["suspend"])
        self.assertNotIn("active", job("big")["status"])
        self.assertFalse(job("big")["spec"]["template"]["spec"].get("nodeSelector"))

        create_job("rush", "owner", 4, {"priority-class": "urgent"})
        until(lambda: runs("rush"), "rush borrows")
        server.call(KUEUE + "/workloadpriorityclasses/urgent", "PATCH", {"value": 200})
        until(lambda: workload("rush")["spec"]["priority"] == 200, "rush follows its class")

        server.call(JOBS + "/home?propagationPolicy=Background", "DELETE")
        pod = server.call(PODS + "?labelSelector=job-name=rush")["items"][0]["metadata"]["name"]
        server.call(f"{PODS}/{pod}/status", "PATCH", {"status": {"phase": "Succeeded"}})
        until(lambda: runs("big"), "big runs again")
        self.assertEqual(reason(workload("rush"), "Finished"), "Succeeded")
        self.assertEqual(self.admissions(), ["big", "home", "rush", "big"])

    def test_a_time_limit_deactivates(self):
        self.connect()
        create_job("short", "guest", 1, {"max-exec-time-seconds": "2"})
        until(lambda: reason(workload("short"), "Evicted") and "admission" not in workload("short")["status"],
              "short has given up its quota")
        self.assertIs(workload("short")["spec"]["active"], False)
        self.assertEqual(reason(workload("short"), "Evicted"), "DeactivatedDueToMaximumExecutionTimeExceeded")
        self.assertTrue(job("short")["spec"]["suspend"])
        self.assertEqual(self.admissions(), ["short"])

    def test_killed_after_every_write_it_admits_nothing_twice(self):
        # The worst moment: the write is stored, and the controller will never know.
        doomed = server.folder / "doomed"
        doomed.write_text(f'#!/bin/sh\nwrite=$2; shift 2\nexec "{PROGRAM}" --write "$write && kill -9 \\$PPID" "$@"\n')
        doomed.chmod(0o755)
        lives = 1
        self.connect(doomed)

        def revived(condition):
            nonlocal lives
            if self.controller.poll() is not None:
                lives += 1
                self.connect(doomed)
            return condition()

        create_job("first", "guest", 6)
        until(lambda: revived(lambda: runs("first")), "first runs", 300)
        create_job("second", "owner", 4)
        until(lambda: revived(lambda: runs("second")), "second runs", 300)
        self.assertGreater(lives, 9)
        self.assertTrue(job("first")["spec"]["suspend"])
        self.assertFalse(job("first")["spec"]["template"]["spec"].get("nodeSelector"))
        self.assertEqual(self.admissions(), ["first", "second"])


if __name__ == "__main__":
    unittest.main()
