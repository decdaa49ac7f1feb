"""Runs clang-tidy on every translation unit of a Meson build folder, and on the sources that it lacks: tidy.py FOLDER."""
import concurrent.futures
import json
import os
import pathlib
import re
import shlex
import subprocess
import sys
import time

ROOT = pathlib.Path(__file__).resolve().parents[1]
NOT_TO_COMPILE = {ROOT / "tests/hygiene/bad_models.cpp"}

# Most of a unit's time goes to the headers, so units are read in groups: each joins the first that names one of its
# sources. Names that are private to a file must differ within a group, as they must within a unity build.
GROUPS = {
    "command": ["examples/cli", "examples/c", "examples/multicluster", "bench/c_bench.cpp"],
    "kube": ["tests/kube", "tests/bindings", "tests/vectors", "tests/fuzz/fuzzer.cpp"],
    "programs": ["examples/controller", "bench/trace_bench.cpp", "tests/hygiene", "examples/custom_scheduler",
                 "tests/fuzz", "tests/consumers", "tests/embedding/threads_test.cpp"],
    "bench": ["bench"],
    "core": ["tests/base", "tests/support/simple_scheduler.cpp", "tests/allocations", "examples/quickstart"],
}


def sources_of(unit: pathlib.Path) -> set[pathlib.Path]:
    """A unity file is a list of includes."""
    included = re.findall(r'#include\s*[<"](.*\.cpp)[>"]', unit.read_text())
    return {unit}.union(*(sources_of((unit.parent / name).resolve()) for name in included))


def group_of(unit: pathlib.Path) -> str | None:
    return next((name for name, places in GROUPS.items()
                 if any(source.is_relative_to(ROOT / place) for source in sources_of(unit) for place in places)), None)


def inclusion(unit: pathlib.Path, number: int) -> str:
    """Renamed, an example's `main` may no longer end without a `return`. Both compilers check the examples for that."""
    is_example = any(source.is_relative_to(ROOT / "examples") for source in sources_of(unit))
    return (f'#pragma clang diagnostic {"ignored" if is_example else "error"} "-Wreturn-type"\n'
            f'#define main main_{number}\n#include "{unit}"\n#undef main\n')


def merge_groups(folder: pathlib.Path, flags: dict[pathlib.Path, list[str]]) -> dict[pathlib.Path, list[str]]:
    merged = {unit: own for unit, own in flags.items() if group_of(unit) is None}
    for name in GROUPS:
        members = [unit for unit in flags if group_of(unit) == name]
        group = folder / f"{name}-group.cpp"
        group.write_text("".join(inclusion(unit, number) for number, unit in enumerate(members)))
        merged[group] = list(dict.fromkeys(flag for unit in members for flag in flags[unit]))
    return merged


def main(folder: pathlib.Path) -> int:
    flags = {(folder / entry["file"]).resolve():
             [flag for flag in shlex.split(entry["command"]) if flag.startswith(("-I", "-D", "-W", "-std=", "-isystem"))]
             for entry in json.loads((folder / "compile_commands.json").read_text())}
    sources = {path for top in ("bench", "examples", "tests") for path in (ROOT / top).rglob("*.cpp")}
    flags |= {source: [] for source in sorted(sources.difference(NOT_TO_COMPILE, *map(sources_of, flags)))}
    units = merge_groups(folder, flags)

    def tidy(unit: pathlib.Path) -> bool:
        start = time.monotonic()
        done = subprocess.run(["clang-tidy-22", "--quiet", f"--config-file={ROOT}/.clang-tidy", unit, "--",
                               *units[unit], "-Wno-c2y-extensions"],
                              cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        clean = f"{os.path.relpath(unit, ROOT)}: clean in {time.monotonic() - start:.0f} s"
        print(done.stdout if done.returncode else clean, flush=True)
        return done.returncode == 0

    largest_first = sorted(units, key=lambda unit: -sum(path.stat().st_size for path in sources_of(unit)))
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        return 0 if all(list(pool.map(tidy, largest_first))) else 1


if __name__ == "__main__":
    sys.exit(main(pathlib.Path(sys.argv[1]).resolve()))
