"""Only the first of these libraries may hold the engine's code: once_test.py ENGINE OTHER..."""
import subprocess
import sys

# Each is costly to compile, and stays a function of its own under any optimisation.
MARKS = ("allot::detail::PodSetScan<", "allot::detail::Preemptor<", "allot::detail::QuotaTreeBuilder<")


def marks_in(library):
    symbols = subprocess.check_output(["nm", "--demangle", "--defined-only", library], text=True)
    return [mark for mark in MARKS if f" W {mark}" in symbols]


engine, *others = sys.argv[1:]
assert marks_in(engine) == list(MARKS), f"{engine} has only {marks_in(engine)}"
repeated = {library: marks for library in others if (marks := marks_in(library))}
assert not repeated, f"Call the engine through examples/cli/compiled. It is compiled again in {repeated}"
