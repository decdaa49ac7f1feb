#!/usr/bin/env python3
"""Feeds recorded cases to a program and compares its answers with Kueue's.

    conform.py FILE.jsonl.gz PROGRAM [ARGUMENT...]

The program gets the cases on standard input, without their answers, and prints one JSON line for each.
"""
import gzip
import json
import subprocess
import sys
from typing import Any

Json = dict[str, Any]


def without_answer(case: Json) -> Json:
    if "steps" not in case:
        return {"name": case["name"], "in": case["in"]}
    return case | {"steps": [{k: v for k, v in step.items() if k != "events"} for step in case["steps"]]}


def step_difference(recorded: list[Json], given: list[Json], omits_waits: bool) -> str | None:
    """Events of one step are a set. Where Kueue gave no reason for waiting, any reason is right."""
    unexplained = {e["workload"] for e in recorded if e["type"] == "waits" and "reason" not in e}
    comparable = [
        {"type": "waits", "workload": e["workload"]} if e["type"] == "waits" and e["workload"] in unexplained else e
        for e in given
        if not (omits_waits and e["type"] == "waits")
    ]
    want, got = (sorted(json.dumps(e, sort_keys=True) for e in events) for events in (recorded, comparable))
    return None if want == got else f"want {want}, got {got}"


def difference(case: Json, answer: Json) -> str | None:
    if "steps" not in case:
        return None if "out" in answer and answer["out"] == case["out"] else f"want {case['out']}, got {answer}"
    if len(answer.get("events", [])) != len(case["steps"]):
        return "the answer does not have one list of events for each step"
    for index, (step, given) in enumerate(zip(case["steps"], answer["events"])):
        if found := step_difference(step.get("events", []), given, case.get("omitsWaits", False)):
            return f"step {index}: {found}"
    return None


def main(path: str, command: list[str]) -> int:
    with gzip.open(path, "rt") as lines:
        cases = [json.loads(line) for line in lines]
    questions = "".join(json.dumps(without_answer(case)) + "\n" for case in cases)
    run = subprocess.run(command, input=questions, stdout=subprocess.PIPE, text=True, check=True)
    answers = {answer["name"]: answer for answer in map(json.loads, run.stdout.splitlines())}
    failures = [f"{c['name']}: {found}" for c in cases if (found := difference(c, answers.get(c["name"], {})))]
    for failure in failures[:5]:
        print(failure[:2000])
    print(f"{len(cases) - len(failures)} of {len(cases)} cases agree")
    return 1 if failures or not cases else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
