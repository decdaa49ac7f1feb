"""The command in a shell: help, completion, progress, and the recipe that takes a dump."""

import os
import pty
import re
import select
import subprocess
import unittest
from pathlib import Path

from harness import ALLOT, ROOT, Case, as_text, setup


class Shell(Case):
    def shell(self, script, shell="bash"):
        path = os.pathsep.join([str(self.folder), str(Path(ALLOT).parent), os.environ["PATH"]])
        return subprocess.run([shell, "-ec", script], env={**os.environ, "PATH": path}, cwd=self.folder, text=True,
                              stdout=subprocess.PIPE, check=True).stdout

    def test_help_is_short_and_has_an_example(self):
        commands = re.findall(r"^  (\w+)  ", self.allot("--help").stdout.split("Commands:")[1], re.M)
        self.assertIn("diff", commands)
        for command in commands:
            text = self.allot(command, "--help").stdout
            self.assertRegex(text, r"Example:\n  .*allot ")
            self.assertLess(len(text.splitlines()), 30, command)

    def test_every_improvement_is_explained(self):
        for line in self.allot("improvements").stdout.splitlines()[1:]:
            self.assertGreater(len(line.split()), 4, line)

    def test_bash_completion(self):
        for words, offered in [
            ("di", "diff"), ("diff --re", "--replace"), ("diff -o m", "markdown"), ("diff --output = m", "markdown"),
            ("diff --fail-on evicted,s", "evicted,stranded"), ("check --ignore never", "never-fits"),
            ("plan --improve no-overc", "no-overcommit"), ("completion z", "zsh"), ("diff --apply x", ""),
            ("plan x", ""),
        ]:
            script = (f"source <(allot completion bash); COMP_WORDS=(allot {words}); COMP_CWORD={len(words.split())};"
                      'set +e; _allot; echo "${COMPREPLY[*]}"')
            self.assertEqual(self.shell(script).strip(), offered, words)

    def test_zsh_completion_has_every_flag(self):
        script = self.allot("completion", "zsh").stdout
        self.assertTrue(script.startswith("#compdef allot\n"))
        for flag in re.findall(r"--[a-z-]+", self.allot("diff", "--help").stdout):
            self.assertIn(flag, script.split("    diff) ")[1].split(";;")[0])

    def test_a_slow_run_shows_progress_on_a_terminal_and_wipes_it(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        with subprocess.Popen([ALLOT, "plan", "-"], stdin=subprocess.PIPE, stdout=theirs, stderr=theirs,
                              env={**os.environ, "NO_COLOR": "1"}) as process:
            os.close(theirs)
            seen = b""
            while b"reading" not in seen and select.select([ours], [], [], 30)[0]:
                seen += os.read(ours, 4096)
            process.communicate(as_text(setup()).encode())
        self.assertRegex(seen, rb"\r\x1b\[Kreading standard input \(\d+ s\)")
        while b"No workloads." not in seen:
            seen += os.read(ours, 4096)
        self.assertTrue(seen.split(b"\r\x1b[K")[-1].startswith(b"Nothing is admitted"), seen)

    def test_the_recipe_that_takes_a_dump(self):
        kubectl = self.folder / "kubectl"
        kubectl.write_text(f'#!/bin/sh\n[ "$1" = get ] && cat "{ROOT}/examples/manifests/lab/dump.yaml"\n')
        kubectl.chmod(0o755)
        recipe = re.search(r"```text\n(kubectl .*?)```", (ROOT / "docs/recipes.md").read_text(), re.S)[1]
        self.assertIn("4 workloads: 3 admitted, 1 pending.", self.shell(recipe))


unittest.main()
