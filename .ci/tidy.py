"""Runs clang-tidy on every translation unit of a Meson build folder, and on the sources that it lacks: tidy.py FOLDER."""
import concurrent.futures
import json
import os
import pathlib
import re
import subprocess
import sys

ROOT = pathlib.Path(__file__).resolve().parents[1]
NOT_TO_COMPILE = {ROOT / "tests/hygiene/bad_models.cpp"}


def sources_of(unit: pathlib.Path) -> set[pathlib.Path]:
    """A unity file is a list of includes."""
    included = re.findall(r'#include\s*[<"](.*\.cpp)[>"]', unit.read_text())
    return {unit, *((unit.parent / name).resolve() for name in included)}


def main(folder: pathlib.Path) -> int:
    database = json.loads((folder / "compile_commands.json").read_text())
    units = {(folder / entry["file"]).resolve() for entry in database}
    sources = {path for top in ("bench", "examples", "tests") for path in (ROOT / top).rglob("*.cpp")}
    # For these, clang-tidy borrows the flags of a neighbour, which may be built without exceptions.
    units |= sources.difference(NOT_TO_COMPILE, *map(sources_of, units))

    def tidy(unit: pathlib.Path) -> bool:
        done = subprocess.run(["clang-tidy-19", "--quiet", f"-p={folder}", f"--config-file={ROOT}/.clang-tidy",
                               f"--extra-arg=-I{ROOT}/examples/cli", "--extra-arg=-fexceptions", unit],
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        print(done.stdout if done.returncode else f"{os.path.relpath(unit, ROOT)}: clean", flush=True)
        return done.returncode == 0

    largest_first = sorted(units, key=lambda unit: -sum(path.stat().st_size for path in sources_of(unit)))
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        return 0 if all(list(pool.map(tidy, largest_first))) else 1


if __name__ == "__main__":
    sys.exit(main(pathlib.Path(sys.argv[1]).resolve()))
