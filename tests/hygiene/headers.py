"""Checks of the headers under include/.

    headers.py list                     their names
    headers.py rules                    what they may include and define
    headers.py alone CLANG [FLAG...]    each compiles by itself
"""
import concurrent.futures
import functools
import os
import pathlib
import re
import subprocess
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parents[2] / "include"
TEXT = {str(path.relative_to(ROOT)): path.read_text() for path in sorted(ROOT.rglob("*.hpp"))}

LAYERS = ["version.hpp", "base", "model", "quota", "policy", "engine", "analysis", "allot.hpp", "kube"]
STANDARD = set("""algorithm array bit bitset cassert charconv chrono climits cmath compare concepts cstddef cstdint cstring
    deque forward_list functional initializer_list iterator limits list map memory new numeric optional queue ranges set span
    string string_view system_error tuple type_traits unordered_map unordered_set utility variant vector""".split())
LIBRARIES = ("absl/container/", "absl/functional/", "absl/hash/", "absl/numeric/", "absl/strings/", "range/v3/")
IMPURE = re.compile(r"\b(throw|thread_local|\w+_clock::now|absl::(Now|F?PrintF)|std::(exit|abort|getenv|f?printf))\b")


def includes(header: str) -> list[str]:
    return re.findall(r'^\s*#\s*include\s*["<](.*)[">]', TEXT[header], flags=re.M)


@functools.cache
def closure(header: str) -> frozenset[str]:
    return frozenset(includes(header)).union(*(closure(other) for other in includes(header) if other in TEXT))


def may_include(header: str, other: str) -> bool:
    if other in TEXT:
        return LAYERS.index(other.split("/")[1]) <= LAYERS.index(header.split("/")[1])
    return other in STANDARD or other.startswith(LIBRARIES)


def broken_rules() -> list[str]:
    faults = []
    for header, text in TEXT.items():
        faults += [f"{header} may not include {other}" for other in includes(header) if not may_include(header, other)]
        faults += [f"{header} defines {name}" for name in re.findall(r"^\s*#\s*(?:define|undef)\s+(\w+)", text, re.M)
                   if not (header == "allot/version.hpp" and name.startswith("ALLOT_VERSION"))]
        code = re.sub(r'"(\\.|[^"\\\n])*"|//.*', "", text)
        faults += [f"{header} uses {found[0]}" for found in IMPURE.finditer(code)]
        if "#pragma once" not in text:
            faults.append(f"{header} lacks #pragma once")
        umbrella = "allot/kube/kube.hpp" if header.startswith("allot/kube/") else "allot/allot.hpp"
        if header != umbrella and "/detail/" not in header and header not in closure(umbrella):
            faults.append(f"{umbrella} does not include {header}")
    return faults


def weight(header: str) -> int:
    """Roughly what parsing it costs, in bytes of ours."""
    return sum(len(TEXT[name]) if name in TEXT else 10_000 if name in STANDARD else 50_000 for name in closure(header))


def not_alone(command: list[str]) -> list[str]:
    """Each header is compiled on the precompiled form of its heaviest include, so no missing include is hidden."""
    bases = {header: max(closure(header) & TEXT.keys(), key=lambda name: (weight(name), name), default="")
             for header in TEXT}
    checks: dict[str, concurrent.futures.Future[str]] = {}

    with tempfile.TemporaryDirectory() as folder, concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        def stub(header: str) -> pathlib.Path:
            return pathlib.Path(folder, header.replace("/", "_"))

        def check(header: str) -> str:
            base = bases[header]
            if base and checks[base].result():
                return f"{header} includes {base}"
            stub(header).write_text(f'#include "{header}"\n')
            preload = ["-include-pch", f"{stub(base)}.pch"] if base else []
            # Templates are instantiated here once, and not again by each header that builds on this one.
            done = subprocess.run([*command, f"-I{ROOT}", *preload, "-fpch-instantiate-templates", "-x", "c++-header",
                                   stub(header), "-o", f"{stub(header)}.pch"], stderr=subprocess.PIPE, text=True)
            return (done.stderr or f"{header} failed") if done.returncode else ""

        for header in sorted(TEXT, key=lambda name: len(closure(name))):
            checks[header] = pool.submit(check, header)
        faults = [fault for done in checks.values() if (fault := done.result())]
    print(f"{command[0]}: {len(TEXT)} headers, {len(faults)} faults")
    return faults


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["list"]:
            print("\n".join(TEXT))
        case ["rules"]:
            sys.exit("\n".join(broken_rules()) or None)
        case ["alone", *command] if command:
            sys.exit("\n".join(not_alone(command)) or None)
        case _:
            sys.exit(__doc__)
