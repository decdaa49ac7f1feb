"""What all commands share: usage errors, bad input, colour and awkward names."""

import json
import os
import pty
import re
import resource
import subprocess
import unittest

from harness import *


class Usage(Case):
    def test_help_and_version(self):
        self.assertRegex(self.allot("--version").stdout, r"^allot \d+\.\d+\.\d+\n$")
        for command in ["plan", "tree", "check", "replay"]:
            self.assertIn(f"  {command} ", self.allot("--help").stdout)
            self.assertIn("--improve", self.allot(command, "--help").stdout)

    def test_usage_errors(self):
        self.assert_refused("Usage:")
        self.assert_refused("did you mean plan?", "plna")
        for message, *flags in [
            ("--frob", "--frob"), ("expected text or json", "-o", "dot"), ("expected pending or ready", "--checks", "yes"),
            ("a time with its zone", "--now", "2026-01-01"), ("a time with its zone", "--now", "infinite-future"),
            ("above 0", "--max-cycles", "0"), ("above 0", "--max-cycles", "-1"), ("evicted or pending", "--fail-on", "waiting"),
            ("did you mean no-overcommit?", "--improve", "no_overcommit"), ("takes no value", "--improve", "all=1"),
            ("expected a duration", "--improve", "minimum-runtime"), ("expected a duration", "--improve", "minimum-runtime=-5"),
            ("expected a priority", "--improve", "demote-at-deadline=low"), ("given twice", "-", "-"),
        ]:
            with self.subTest(flags):
                self.assert_refused(message, "plan", setup(), *flags)

    def test_improvements(self):
        chosen = lambda *flags: self.plan(*flags, setup()).json["improvements"]
        self.assertEqual(chosen("--improve", "minimum-runtime=2m,no-overcommit", "--improve", "demote-at-deadline=-5"),
                         ["no-overcommit", "demote-at-deadline=-5", "minimum-runtime=120"])
        self.assertLess(set(chosen("--improve", "recommended")), set(chosen("--improve", "all")))

    def test_every_field_of_improvements_has_its_name(self):
        header = (ROOT / "include/allot/model/options.hpp").read_text()
        fields = header.split("struct Improvements {")[1].split("recommended()")[0]
        names = re.findall(r"^  [\w:<>]+ (\w+)(?: =|{})", fields, re.M)
        offered = [line.split()[0] for line in self.allot("improvements").stdout.splitlines()[3:]]
        self.assertEqual(sorted(word.replace("=DEPTH", "-depth").split("=")[0] for word in offered), sorted(name.replace("_", "-") for name in names))

    def test_bad_input_leaves_no_result(self):
        (self.folder / "cut.yaml").write_text("kind: [")
        for command in ["plan", "tree"]:
            self.assert_refused("2.json:2: spec.resourceGroups[0].flavors[0].resources[0].nominalQuota:", command, setup(), setup("four"))
            self.assert_refused("cut.yaml:", command, setup(), "cut.yaml")
        for command in ["plan", "tree", "check", "replay"]:
            self.assert_refused("absent.yaml", command, "absent.yaml")

    def test_a_failed_write_is_an_error(self):
        with open("/dev/full", "w") as full:
            result = subprocess.run([ALLOT, "plan", "-"], input=as_text(setup()), text=True, stdout=full, stderr=subprocess.PIPE)
        self.assertEqual((result.returncode, result.stderr), (2, "allot: standard output could not be written\n"))

    def test_running_out_of_memory_is_an_error(self):
        def under(megabytes, *arguments):
            limit = lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20,) * 2)
            return subprocess.run([ALLOT, *arguments], cwd=self.folder, text=True, capture_output=True, preexec_fn=limit)

        least = next((size for size in range(16, 512, 4) if under(size, "--version").returncode == 0), None)
        if least is None:
            self.skipTest("a sanitizer's shadow memory is past any limit")
        (self.folder / "t.csv").write_text("submit,runtime,cpu\n" + "0,1,1\n" * 2_000_000)
        (self.folder / "q.json").write_text(as_text(setup()))
        for more in (4, 12, 28, 60):
            result = under(least + more, "simulate", "q.json", "--trace", "t.csv")
            self.assertEqual((result.returncode, result.stdout, result.stderr),
                             (2, "", "allot: the input needs more memory than there is\n"))

    def test_a_file_name_stays_text(self):
        name = os.fsdecode(b'a\x1b[2J"\xff.json')
        (self.folder / name).write_text(as_text([workload("a")]))
        for command in ["plan", "check"]:
            result = self.allot(command, name)
            self.assertIn(r'a\x1b[2J"\xff.json', result.stdout)
            self.assertNotIn("\x1b", result.stdout + result.stderr)
        self.assertEqual(self.plan(name).json["waves"][0]["path"], 'a\x1b[2J"\ufffd.json')
        self.assertEqual(len(json.loads(self.allot("check", name, "-o", "json").stdout)["warnings"]), 1)

    def test_colour_only_on_a_terminal_and_without_no_color(self):
        def on_terminal(**variables):
            ours, theirs = pty.openpty()
            environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}
            subprocess.run([ALLOT, "plan", "-"], input=as_text(setup()), text=True, stdout=theirs, env=environment, check=True)
            output = os.read(ours, 4096)
            os.close(theirs)
            os.close(ours)
            return output

        self.assertIn(b"\x1b[", on_terminal())
        self.assertNotIn(b"\x1b[", on_terminal(NO_COLOR="1"))
        self.assertNotIn("\x1b[", self.allot("plan", setup()).stdout)


unittest.main()
