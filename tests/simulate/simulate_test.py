"""`allot simulate`, on traces that are small enough to work out on paper."""

import json
import random
import unittest
from html.parser import HTMLParser

from harness import *

HEADER = "name,submit,runtime,cpu,priority,time_limit,queue\n"
PREEMPTS = {"withinClusterQueue": "LowerPriority"}
RECLAIMS = {"reclaimWithinCohort": "Any"}
AT_ONCE = ["--grace-period", "0"]
EXAMPLE = ["simulate", "examples/traces/queues.yaml", "--trace", "examples/traces/jobs.csv"]


def row(name, submit, runtime, cpu=4, priority=0, limit=0, queue="main"):
    return f"{name},{submit},{runtime},{cpu},{priority},{limit},{queue}\n"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


class Simulate(Case):
    def arguments(self, objects, rows, header=HEADER):
        (self.folder / "t.csv").write_text(header + "".join(rows))
        return "simulate", objects, "--trace", "t.csv"

    def runs(self, objects, rows, *more, header=HEADER, status=0):
        result = self.allot(*self.arguments(objects, rows, header), *more, "-o", "json", status=status)
        return json.loads(result.stdout)["runs"]

    def assert_figures(self, report, **expected):
        self.assertEqual({name: report[name] for name in expected}, expected)

    def test_waits_usage_and_backlog(self):
        [run] = self.runs(setup(), [row("c", 101, 2, 2), row("a", 100, 3), row("b", 100, 2)])
        self.assert_figures(run, seconds=7, stepSeconds=1, outcome="settled", stranded=[])
        self.assert_figures(run["queues"][0], name="main", jobs=3, finished=3, backlog=[1, 2, 2, 1, 1, 0, 0],
                            waitSeconds={"median": 3, "p95": 4, "max": 4})
        [cpu] = run["queues"][0]["resources"]
        self.assert_figures(cpu, nominal=4, usedSeconds=24, lostSeconds=0, usage=[4, 4, 4, 4, 4, 2, 2])
        self.assertAlmostEqual(cpu["utilisation"], 24 / 28, 5)

    def test_percentiles_are_by_nearest_rank(self):
        [run] = self.runs(setup(), [row("j", 0, 1)] * 100)
        self.assertEqual(run["total"]["waitSeconds"], {"median": 49, "p95": 94, "max": 99})

    def test_a_victim_starts_again(self):
        rows = [row("low", 0, 100), row("high", 30, 10, priority=1)]
        plain, sheltered = self.runs(setup(preemption=PREEMPTS), rows, *AT_ONCE, "--compare-improve", "minimum-runtime=50")
        for run, lost, longest in [(plain, 30, 10), (sheltered, 50, 20)]:
            self.assertEqual(run["seconds"], lost + 110)
            self.assert_figures(run["total"], finished=2, evictions=1, lostSeconds=lost)
            self.assertEqual(run["total"]["waitSeconds"]["max"], longest)
            self.assert_figures(run["total"]["resources"][0], lostSeconds=4 * lost, usedSeconds=4 * (lost + 110))

    def test_time_limits(self):
        rows = [row("over", 0, 100, limit=60), row("exact", 0, 20, limit=20), row("instant", 0, 0)]
        plain, demoted = self.runs(setup(), rows, "--compare-improve", "demote-at-deadline=-1")
        self.assert_figures(plain["total"], finished=2, timedOut=1, evictions=0, lostSeconds=60)
        self.assert_figures(demoted["total"], finished=3, timedOut=0, lostSeconds=0)
        self.assertEqual((plain["seconds"], demoted["seconds"]), (80, 120))

    def test_a_time_limit_counts_all_runs(self):
        [run] = self.runs(setup(preemption=PREEMPTS), [row("low", 0, 50, limit=60), row("high", 30, 10, priority=1)],
                          *AT_ONCE)
        self.assert_figures(run["total"], finished=1, timedOut=1, evictions=1, lostSeconds=60)
        self.assertEqual(run["seconds"], 70)

    def test_a_job_that_never_fits_blocks_only_a_strict_queue(self):
        rows = [row("huge", 0, 10, 5), row("small", 1, 10, 1)]
        loose, strict = self.runs(setup(), rows, "--compare", setup(queueingStrategy="StrictFIFO"))
        self.assert_figures(loose["total"], finished=1, neverStarted=1)
        self.assert_figures(strict["total"], finished=0, neverStarted=2, waitSeconds=None)
        self.assertEqual([(job["name"], job["line"]) for job in strict["stranded"]], [("huge", 2), ("small", 3)])

    def test_borrowing_and_reclaiming(self):
        objects = [flavor(), *queue("a", 2, cohortName="c"), *queue("b", 2, cohortName="c", preemption=RECLAIMS)]
        [run] = self.runs(objects, [row("x", 0, 10, queue="a"), row("y", 5, 5, 2, queue="B")], *AT_ONCE)
        self.assertEqual([(q["evictions"], q["resources"][0]["utilisation"]) for q in run["queues"]], [(1, 1.5), (0, 0.25)])
        self.assertEqual(run["total"]["resources"][0]["utilisation"], 0.875)

    def test_checks_say_yes_and_pods_get_ready(self):
        for objects in [checked_setup(), [*setup(), configuration(waitForPodsReady={"timeout": "5s"})]]:
            self.assert_figures(self.runs(objects, [row("a", 0, 60)])[0]["total"], finished=1, evictions=0)

    def test_resource_settings_apply(self):
        rule = {"input": "example.com/slice", "strategy": "Replace", "outputs": {"cpu": "500m"}}
        settings = configuration(resources={"excludeResourcePrefixes": ["memory"], "transformations": [rule]})
        [run] = self.runs([*setup(), settings], ["0,10,1,1Gi,3\n"], header="submit,runtime,cpu,memory,example.com/slice\n")
        self.assertEqual(run["total"]["resources"][0]["usedSeconds"], 25)

    def test_series_are_bounded_and_keep_their_area(self):
        [run] = self.runs(setup(), [row("a", 0, 1001), row("b", 10**9, 7, 1)])
        usage, step = run["total"]["resources"][0]["usage"], run["stepSeconds"]
        self.assertEqual((step, len(usage)), (2**22, 239))
        self.assertAlmostEqual(usage[0] * step, 4004, delta=0.1)
        self.assertEqual(run["total"]["resources"][0]["usedSeconds"], 4011)

    def test_work_is_conserved(self):
        objects = [flavor(), *(item for name in "ab" for item in queue(name, cohortName="c", preemption=PREEMPTS | RECLAIMS))]
        for seed in range(5):
            draw = random.Random(seed).randrange
            jobs = [(draw(600), draw(60), 1 + draw(4), draw(3), 0, "ab"[draw(2)]) for _ in range(80)]
            rows = [row("j", *job) for job in jobs]
            # Without improvements, all but one of these traces meet a preemption loop on the way.
            for run in self.runs(objects, rows, *AT_ONCE, "--compare-improve", "recommended,minimum-runtime=9",
                                 status=0 if seed == 3 else 3):
                [cpu] = run["total"]["resources"]
                self.assertEqual(run["total"]["finished"], 80)
                self.assertGreater(cpu["lostSeconds"], 0)
                self.assertEqual(cpu["usedSeconds"] - cpu["lostSeconds"], sum(job[1] * job[2] for job in jobs))
                self.assertLessEqual(max(cpu["usage"]), 8)

    def test_loops_are_named_and_end(self):
        queues = str(ROOT / "tests/data/reports/14543/1-queues.yaml")
        rows = ["steady,0,9000000,5,0,home\n", "run,1,9000000,11,0,neighbour\n", "urgent,2,9000000,7,50,home\n"]
        at_once, slowly = self.runs(queues, rows, *AT_ONCE, "--compare-improve", "minimum-runtime=5", status=3,
                                    header="name,submit,runtime,gpu,priority,queue\n")
        self.assert_figures(at_once, outcome="loops", loop=[{"name": "run", "line": 3}, {"name": "urgent", "line": 4}])
        self.assertEqual(at_once["total"]["finished"], 3)
        self.assert_figures(slowly, outcome="loops", loop=at_once["loop"])
        self.assert_figures(slowly["total"], finished=2, unfinished=1, evictions=2, loopEvictions=998)

    def test_undecided(self):
        [run] = self.runs(setup(), [row("j", 0, 5, 1)] * 3 + [row("late", 9, 1)], "--max-cycles", "2", status=4)
        self.assertEqual(run["outcome"], "undecided")
        self.assert_figures(run["total"], jobs=4, unfinished=2, neverStarted=2)

    def test_queue_names(self):
        doors = [kueue("LocalQueue", name, {"namespace": ns}, clusterQueue=target)
                 for ns, name, target in [("x", "door", "a"), ("y", "door", "b"), ("y", "gate", "b")]]
        selector = {"matchLabels": {"kubernetes.io/metadata.name": "x"}}
        objects = [flavor(), cluster_queue("a", namespaceSelector=selector), cluster_queue("b"), *doors]
        [run] = self.runs(objects, [row("j", 0, 1, queue=name) for name in ["A", "x/door", "Gate", "Y/door", "b"]])
        self.assertEqual([q["finished"] for q in run["queues"]], [2, 3])
        for name, message in [("door", 'is "door", a LocalQueue of several namespaces; write x/door or y/door'),
                              ("gates", 'is "gates", which is no ClusterQueue or LocalQueue; did you mean gate?'),
                              ("", "is missing, and there are 2 ClusterQueues")]:
            rows = [row("j", 0, 1, queue="a"), row("j", 0, 1, queue=name)]
            self.assert_refused("t.csv:3: queue: " + message, *self.arguments(objects, rows))

    def test_one_queue_serves_a_trace_without_queues(self):
        [run] = self.runs(setup(), ["0,5,2\n"], "--map", "submit=when", "--map", "cpu=size", header="when,runtime,size\n")
        self.assertEqual(run["queues"][0]["resources"][0]["usedSeconds"], 10)

    def test_standard_workload_format_from_standard_input(self):
        trace = "; Version: 2\n1 0 0 10 3 -1 -1 3 60 -1 1 1 1 1 7 -1 -1 -1\n2 0 0 10 2 -1 -1 2 60 -1 1 1 1 1 7 -1 -1 -1\n"
        result = self.allot("simulate", [flavor(), cluster_queue("7")], "--trace", "-", "-o", "json", stdin=trace)
        self.assertEqual(json.loads(result.stdout)["runs"][0]["total"]["waitSeconds"]["max"], 10)

    def test_warnings(self):
        result = self.allot(*self.arguments([*setup(), running("w", 4)], ["0,5,1\n"], "submit,runtime,gpu\n"))
        self.assertIn("t.csv:2: warning: nvidia.com/gpu: no queue has quota for it", result.stderr)
        self.assertIn("workloads and jobs in the manifests are left out", result.stderr)

    def test_bad_input(self):
        good = self.arguments(setup(), [row("a", 0, 1)])
        for message, arguments in [("--trace is required", good[:2]),
                                   ("absent.csv", [*good[:3], "absent.csv"]),
                                   ("has no ClusterQueue", ["simulate", [flavor()], *good[2:]]),
                                   ("- is given twice", ["simulate", "-", "--trace", "-"]),
                                   ("absent.yaml", [*good, "--compare", "absent.yaml"]),
                                   ("nowhere", [*good, "--map", "queue=nowhere"]),
                                   ('--compare-improve: is "recomended"', [*good, "--compare-improve", "recomended"]),
                                   ("could not be written", [*good, "--report", "absent/page.html"]),
                                   ("is an input", [*good, "--report", "./t.csv"])]:
            with self.subTest(message):
                self.assert_refused(message, *arguments)
        self.assert_refused("t.csv:2: ", *self.arguments(setup(), [row("a", 0, "soon")]), "--report", "page.html")
        self.assertFalse((self.folder / "page.html").exists())

    def test_names_stay_text(self):
        file = "<img src=x>&'.csv"
        (self.folder / file).write_text(HEADER + row("<script>a</script>\x1b[2J", 0, 1, 9) + row("b", 0, 5))
        result = self.allot("simulate", setup(), "--trace", file, "--report", "page.html")
        text = (self.folder / "page.html").read_text()
        self.assertNotIn("\x1b", result.stdout + result.stderr + text)
        page = Page(text)
        self.assertEqual({"script", "img", "link"} & set(page.tags) | {"src", "href"} & page.attributes, set())
        self.assertIn("<script>a</script>", page.text)
        self.assertIn(file, page.text)
        self.assertEqual(page.tags.count("svg"), 2 + 2)

    def test_the_example(self):
        page = self.folder / "page.html"
        result = self.allot(*EXAMPLE, "--compare-improve", "minimum-runtime=1h", "--report", str(page), cwd=ROOT)
        self.assertEqual(result.stderr, "")
        self.assertIn(" -> ", result.stdout.splitlines()[-1])
        self.assertEqual(Page(page.read_text()).tags.count("svg"), 2 + 4 * 3)


if __name__ == "__main__":
    unittest.main()
