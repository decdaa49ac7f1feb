"""Runs clang-tidy on every translation unit of a Meson build folder, and on the sources that it lacks: tidy.py FOLDER."""
import concurrent.futures
import json
import os
import pathlib
import re
import shlex
import subprocess
import sys

ROOT = pathlib.Path(__file__).resolve().parents[1]
NOT_TO_COMPILE = {ROOT / "tests/hygiene/bad_models.cpp"}

# Most of a unit's time goes to the headers, so the units under these folders are read as one. Names that are private
# to a file must differ within a group, as they must within a unity build.
GROUPS = {
    "command": ["examples/cli", "examples/c"],
    "core": ["tests/core-tests.p", "tests/libschedulers.a.p", "tests/allocations-test.p"],
    "kube": ["tests/kube-tests.p", "tests/c-tests.p", "tests/vectors"],
    "bench": ["bench/allot-bench.p"],
}


def sources_of(unit: pathlib.Path) -> set[pathlib.Path]:
    """A unity file is a list of includes."""
    included = re.findall(r'#include\s*[<"](.*\.cpp)[>"]', unit.read_text())
    return {unit}.union(*(sources_of((unit.parent / name).resolve()) for name in included))


def merge_groups(folder: pathlib.Path, database: list[dict[str, str]]) -> list[dict[str, str]]:
    for name, places in GROUPS.items():
        members = [entry for entry in database if entry["file"].startswith(tuple(f"{place}/" for place in places))]
        unit = folder / f"{name}-group.cpp"
        unit.write_text("".join(f'#include "{entry["file"]}"\n' for entry in members))
        flags = dict.fromkeys(flag for entry in members for flag in shlex.split(entry["command"])
                              if flag.startswith(("-I", "-D", "-W", "-std=", "-isystem")))
        database = [entry for entry in database if entry not in members]
        database.append({"directory": str(folder), "file": unit.name,
                         "command": shlex.join(["clang++", *flags, "-c", unit.name])})
    return database


def main(folder: pathlib.Path) -> int:
    database = merge_groups(folder, json.loads((folder / "compile_commands.json").read_text()))
    merged = folder / "merged"
    merged.mkdir(exist_ok=True)
    (merged / "compile_commands.json").write_text(json.dumps(database))
    units = {(folder / entry["file"]).resolve() for entry in database}
    sources = {path for top in ("bench", "examples", "tests") for path in (ROOT / top).rglob("*.cpp")}
    # For these, clang-tidy borrows the flags of a neighbour, which may be built without exceptions.
    units |= sources.difference(NOT_TO_COMPILE, *map(sources_of, units))

    def tidy(unit: pathlib.Path) -> bool:
        done = subprocess.run(["clang-tidy-22", "--quiet", f"-p={merged}", f"--config-file={ROOT}/.clang-tidy",
                               f"--extra-arg=-I{ROOT}/examples/cli", "--extra-arg=-fexceptions",
                               "--extra-arg=-Wno-c2y-extensions", unit],
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        print(done.stdout if done.returncode else f"{os.path.relpath(unit, ROOT)}: clean", flush=True)
        return done.returncode == 0

    largest_first = sorted(units, key=lambda unit: -sum(path.stat().st_size for path in sources_of(unit)))
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        return 0 if all(list(pool.map(tidy, largest_first))) else 1


if __name__ == "__main__":
    sys.exit(main(pathlib.Path(sys.argv[1]).resolve()))
