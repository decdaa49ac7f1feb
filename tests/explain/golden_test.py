"""Runs `allot explain` on the reports and on causes.yaml: golden_test.py ALLOT.

Each file of golden/ holds commands and their exact output. ALLOT_UPDATE_GOLDEN=1 rewrites them, for review as a diff.
"""
import json
import os
import pathlib
import re
import subprocess
import sys
import tempfile
import unittest

HERE = pathlib.Path(__file__).resolve().parent
REPORTS = HERE.parent / "data" / "reports"
ALLOT = os.path.abspath(sys.argv.pop(1))

# What a user must be told, whatever becomes of the wording around it.
MUST_TELL = {
    "reclaim-from-parent": {"guest-1": ["had borrowed 500m cpu", "quota of Cohort owners (500m)"], "owner-1": []},
    "reclaim-from-sibling": {"guest-1": ["had borrowed 500m cpu", "quota of Cohort owners-cpu (500m)"], "owner-1": []},
    "3108": {"shrinkable": ["2 of its 4 pods", "charged 6 nvidia.com/gpu"]},
    "6929": {"owner-too-big": ["can never fit", "4 more than"], "owner-fits": []},
    "3909": {"urgent": ["Try 1: It did not fit: leader took big-pool", "evicted default/routine"]},
    "4028": {"owner-job": ["owns the nvidia.com/gpu", "counts as a borrower and may not preempt",
                           "nominalQuota of cpu on flavor gpu in ClusterQueue owner from 0 to 16", "borrowWithinCohort.policy"]},
    "5289": {"west-big": ["adds to its members' 12 and is no cap"]},
    "8840": {"guest-2": ["does not list that flavor, so it cannot borrow it", "List flavor block-two"]},
    "8309": {name: ["behind default/new-model-waits", "strict-fifo-per-flavor: It starts"]
             for name in ("old-model-1", "old-model-2")} | {"new-model-waits": []},
    "16049": {"urgent": ["no victims are sought", "more than the nominal quota of 6", "preempt-above-nominal"],
              "filler": ["preempt-above-nominal: It is evicted"]},
    "14543": {name: ["preemption loop: among default/home-urgent and default/neighbour-run", "The loop ends"]
              for name in ("neighbour-run", "home-urgent")},
    "10131": {"green-normal": ["preempted by default/blue-claim"]},
}

# These are told by the notes that all commands share, so only the phrase is pinned.
NOTED = {"1243": ("sweep", "never grows"), "3210": ("red-server-0", "kube-scheduler"), "5711": ("tune", "submitter"),
         "5527": ("grow", "a slice keeps its flavor"), "12417": ("serve-0", "takes its flavor from the workers"),
         "14007": ("render-1", "the factor is always 1"), "16010": ("train", "only an account")}

CAUSES = {
    "no-local-queue": "NoLocalQueue", "no-cluster-queue": "NoClusterQueue", "stopped-and-too-large": "QueueInactive",
    "local-queue-stopped": "LocalQueueStopped", "flavor-missing": "QueueInactive", "cohort-cycle": "CohortCycle",
    "no-selector": "WrongNamespace", "wrong-namespace": "WrongNamespace", "tainted": "NoEligibleFlavor",
    "wrong-affinity": "NoEligibleFlavor", "above-its-limit": "Misconfigured", "uncovered": "UncoveredResource",
    "deactivated": "Deactivated", "gated": "Gated", "check-pending": "ChecksPending", "check-rejected": "CheckFailed",
    "backing-off": "Backoff", "held": "Held", "over-the-limits": "TooLarge", "outranked": "NoVictims",
    "room-held": "RoomHeld", "skipped": "EndlessSkip",
}


def explain(name, paths, *options):
    return subprocess.run([ALLOT, "explain", "--workload", name, *options, *paths], text=True, capture_output=True,
                          stdin=subprocess.DEVNULL)


def waves(report):
    return sorted((REPORTS / report).glob("*.yaml"))


class Explain(unittest.TestCase):
    maxDiff = None

    def check_golden(self, file, text):
        path = HERE / "golden" / file
        if os.environ.get("ALLOT_UPDATE_GOLDEN"):
            path.write_text(text)
        self.assertEqual(path.read_text(), text)

    def test_every_report_tells_what_its_user_needs(self):
        self.assertEqual({*MUST_TELL, *NOTED}, {folder.name for folder in REPORTS.iterdir() if folder.is_dir()})
        for report, (name, phrase) in NOTED.items():
            with self.subTest(report):
                done = explain(name, waves(report))
                self.assertIn(phrase, re.sub(r"\s+", " ", done.stdout + done.stderr))
        for report, workloads in MUST_TELL.items():
            with self.subTest(report):
                text = ""
                for name, phrases in workloads.items():
                    done = explain(name, waves(report))
                    self.assertEqual(done.returncode, 3 if report == "14543" else 0, done.stderr)
                    for phrase in phrases:
                        self.assertIn(phrase, re.sub(r"\s+", " ", done.stdout))
                    text += f"$ allot explain --workload {name}\n{done.stdout}\n"
                self.check_golden(report + ".txt", text)

    def test_each_cause_has_its_words(self):
        text = ""
        for name, cause in CAUSES.items():
            with self.subTest(name):
                done = explain(name, [HERE / "causes.yaml"], "-o", "json")
                self.assertEqual(json.loads(done.stdout or "{}").get("cause"), cause, done.stderr)
                text += f"$ allot explain --workload {name}\n{explain(name, [HERE / 'causes.yaml']).stdout}\n"
        self.check_golden("causes.txt", text)

    def test_json(self):
        output = explain("default/urgent", waves("16049"), "-o", "json").stdout
        self.assertEqual(json.loads(output)["turns"][0]["attempts"][0]["flavors"][0]["resources"][0]["short"], 8)
        self.check_golden("16049.json", output)

    def test_a_name_that_fits_no_workload(self):
        for name, advice in [("urgnet", "did you mean default/urgent?"), ("other/urgent", "did you mean default/urgent?"),
                             ("zebra", "the input has default/filler and default/urgent"), ("\x1b[2J", r"\x1b[2J")]:
            done = explain(name, waves("16049"))
            self.assertEqual((done.returncode, done.stdout), (2, ""))
            self.assertIn(advice.lower(), done.stderr.lower())

    def test_a_job_that_gets_no_workload(self):
        labels = {"kueue.x-k8s.io/queue-name": "busy", "kueue.x-k8s.io/priority-class": "absent"}
        pod = {"spec": {"restartPolicy": "Never", "containers": [{"name": "work", "image": "busybox"}]}}
        with tempfile.TemporaryDirectory() as folder:
            job = pathlib.Path(folder, "job.json")
            job.write_text(json.dumps({"apiVersion": "batch/v1", "kind": "Job", "spec": {"template": pod},
                                       "metadata": {"name": "stuck", "labels": labels}}))
            told = json.loads(explain("stuck", [*waves("16049"), job], "-o", "json").stdout)
        self.assertEqual(told["cause"], "NoWorkload")
        self.assertIn('is "absent"; expected the name of a WorkloadPriorityClass', told["summary"])

    def test_a_name_in_two_namespaces(self):
        with tempfile.TemporaryDirectory() as folder:
            twin = pathlib.Path(folder, "twin.yaml")
            twin.write_text(waves("16049")[-1].read_text().replace("namespace: default", "namespace: other"))
            done = explain("urgent", [*waves("16049"), twin])
            self.assertEqual((done.returncode, done.stdout), (2, ""))
            self.assertIn("default/urgent and other/urgent", done.stderr)
            self.assertIn("there is no LocalQueue busy", explain("other/urgent", [*waves("16049"), twin]).stdout)


unittest.main()
