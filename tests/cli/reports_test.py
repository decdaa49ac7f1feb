"""`plan` on the situations of tests/data/reports, against what Kueue did in them."""

import unittest

from harness import ROOT, Case, files_of

# The workloads that are admitted at the end, those that wait, and the victims.
KUEUE_DOES = {
    "reclaim-from-parent": ("owner-1", "guest-1", "guest-1"),
    "reclaim-from-sibling": ("owner-1", "guest-1", "guest-1"),
    "3108": ("early latecomer shrinkable", "", ""),
    "6929": ("owner-fits", "guest-1 guest-2 owner-too-big", "guest-1 guest-2"),
    "3909": ("urgent", "routine", "routine"),
    "4028": ("guest-job", "owner-job", ""),
    "5289": ("east-1 east-2 west-big", "", ""),
    "8840": ("guest-1 one-own", "guest-2 guest-3", ""),
    "8309": ("new-model-runs", "new-model-waits old-model-1 old-model-2", ""),
    "16049": ("filler", "urgent", ""),
    "10131": ("blue-claim blue-spare red-important", "green-normal", "green-normal"),
}


def outcome(plan):
    named = lambda state: " ".join(name for name, found in plan.states.items() if found == state)
    return named("admitted"), named("pending"), " ".join(sorted(name for _, name in plan.events("evicted")))


class Reports(Case):
    def report(self, name, *flags, **options):
        return self.plan(*files_of(f"tests/data/reports/{name}"), *flags, cwd=ROOT, **options)

    def test_kueue_does(self):
        for name, expected in KUEUE_DOES.items():
            with self.subTest(name):
                plan = self.report(name)
                self.assertEqual(outcome(plan), expected)
                self.assertNotIn("loop", plan.json)
                self.assertEqual(plan.stderr, "")

    def test_a_loop_is_named(self):
        plan = self.report("14543", "--fail-on", "evicted", status=3)
        self.assertEqual(plan.json["loop"], ["default/home-urgent", "default/neighbour-run"])

    def test_text(self):
        for name in [*KUEUE_DOES, "14543"]:
            with self.subTest(name):
                folder = ROOT / "tests/data/reports" / name
                files = sorted(path.name for path in folder.glob("*.yaml"))
                result = self.allot("plan", *files, cwd=folder, status=3 if name == "14543" else 0)
                self.assert_golden(f"plan-{name}.txt", result.stdout)

    def test_with_an_improvement_on(self):
        for words in ["strict-fifo-per-flavor", "all"]:
            self.assertEqual(outcome(self.report("8309", "--improve", words)),
                             ("new-model-runs old-model-1 old-model-2", "new-model-waits", ""))
        for words in ["preempt-above-nominal", "all"]:
            self.assertEqual(outcome(self.report("16049", "--improve", words)), ("urgent", "filler", "filler"))
        for words in ["recommended", "all"]:
            self.assertLessEqual(len(self.report("14543", "--improve", words).events("evicted")), 1)

    def test_the_json_of_the_example(self):
        result = self.allot("plan", "-o", "json", *files_of("examples/manifests/reclaim"), cwd=ROOT)
        self.assert_golden("plan-reclaim.json", result.stdout)


unittest.main()
