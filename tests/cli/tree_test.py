"""`allot tree`."""

import json
import unittest

from harness import *


class Tree(Case):
    def figures(self, field, *arguments):
        nodes = json.loads(self.allot("tree", *arguments, "-o", "json").stdout)["nodes"]
        return {node["name"]: node["quotas"][0][field] for node in nodes}

    def test_each_form(self):
        for form, ending in [("text", "txt"), ("json", "json"), ("dot", "dot"), ("mermaid", "mmd")]:
            result = self.allot("tree", "-o", form, *files_of("tests/data/reports/10131"), cwd=ROOT)
            self.assert_golden(f"tree-10131.{ending}", result.stdout)

    def test_limits(self):
        objects = [flavor(), *queue("a", cohortName="c", resourceGroups=groups(10, lendingLimit=4)), running("x", 2, "a"),
                   *queue("b", cohortName="c", resourceGroups=groups(5, borrowingLimit=3)), running("y", 6, "b")]
        for field, (c, a, b) in {"subtree": (9, 10, 5), "used": (6, 2, 6), "available": (3, 7, 2), "lent": (0, 1, 0)}.items():
            self.assertEqual(self.figures(field, objects), {"c": c, "a": a, "b": b}, field)

    def test_a_cohort_lends_first_and_then_its_members_in_proportion(self):
        objects = [flavor(), kueue("Cohort", "c", resourceGroups=groups(2)), *queue("a", 2, cohortName="c"),
                   *queue("b", 6, cohortName="c"), *queue("guest", 0, cohortName="c"), running("x", 6, "guest")]
        self.assertEqual(self.figures("lent", objects), {"c": 0, "a": 1, "b": 3, "guest": 0})

    def test_filters(self):
        objects = [flavor(), flavor("fast"), *queue(resourceGroups=groups(1) + groups(2, "fast", "example.com/gpu"))]
        self.assertEqual(self.figures("flavor", objects, "--resource", "cpu"), {"main": "standard"})
        self.assertEqual(self.figures("nominal", objects, "--flavor", "fast"), {"main": 2})
        self.assert_refused('did you mean "standard"?', "tree", objects, "--flavor", "standart")

    def test_quantities_are_exact_and_short(self):
        rows = [("cpu", "0.5", "500m"), ("cpu", "2500m", "2.5"), ("cpu", "1k", "1000"), ("memory", "1536Mi", "1.5Gi"),
                ("memory", "20000M", "20G"), ("memory", "1025", "1025"), ("pods", "1024", "1024"), ("cpu", "9E", "unlimited")]
        for resource, written, shown in rows:
            text = self.allot("tree", setup(resourceGroups=groups(written, resource=resource))).stdout
            self.assertEqual(text.splitlines()[1].split()[3], shown)

    def test_a_cycle_is_shown(self):
        cycle = [kueue("Cohort", "a", parentName="b"), kueue("Cohort", "b", parentName="a"), *setup(cohortName="a")]
        self.assertEqual(self.allot("tree", cycle).stdout.count("CohortCycle"), 3)

    def test_names_stay_text(self):
        # An admission's flavor is not validated by Kueue, so it can hold anything.
        fact = running("a")
        fact["status"]["admission"]["podSetAssignments"][0]["flavors"]["cpu"] = 'x"]; evil\\\n<b>`&\x1b[2J'
        objects = [*setup(), fact]
        self.assertIn(r'x\"]; evil\\\\x0a<b>`&amp;\\x1b[2J', self.allot("tree", objects, "-o", "dot").stdout)
        self.assertIn("x#34;#93;#59; evil#92;#92;x0a#60;b#62;#96;#38;#92;x1b#91;2J", self.allot("tree", objects, "-o", "mermaid").stdout)
        for command in ("tree", "plan"):
            for form in ("text", "json"):
                result = self.allot(command, objects, "-o", form)
                self.assertIn("evil", result.stdout)
                self.assertNotIn("\x1b", result.stdout + result.stderr)


unittest.main()
