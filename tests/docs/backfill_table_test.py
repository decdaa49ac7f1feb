"""The table of docs/time.md, which takes several simulations to make."""

import subprocess
import sys
import unittest

from harness import ALLOT, ROOT


class Table(unittest.TestCase):
    def test_the_table_of_the_docs_is_current(self):
        table = subprocess.check_output([sys.executable, "-B", ROOT / "bench/backfill_table.py", ALLOT], text=True)
        self.assertIn(table, (ROOT / "docs/time.md").read_text())


if __name__ == "__main__":
    unittest.main()
