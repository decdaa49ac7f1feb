"""Compiles bad_models.cpp as the build compiles its neighbours, and reads the errors: concepts_test.py DATABASE."""
import json
import os
import pathlib
import re
import shlex
import subprocess
import sys

SOURCE = pathlib.Path(__file__).resolve().with_name("bad_models.cpp")
MOST_LINES = 30

entry = next(e for e in json.loads(pathlib.Path(sys.argv[1]).read_text()) if e["file"].endswith("first_unit.cpp"))
words = shlex.split(entry["command"])
flags = [w for w in words[:words.index("-MD")] if "color" not in w]
terse = "-fno-caret-diagnostics" if "clang" in " ".join(words[:2]) else "-fno-diagnostics-show-caret"
output = subprocess.run([*flags, terse, "-fsyntax-only", SOURCE], cwd=entry["directory"], stderr=subprocess.PIPE,
                        text=True, env=os.environ | {"LC_ALL": "C"}).stderr

marks = {number: line.split("// error:")[1].split()
         for number, line in enumerate(SOURCE.read_text().splitlines(), 1) if "// error:" in line}
messages = {}  # by line: g++ may follow an error with a second about the same words
for message in re.split(rf"^(?={re.escape(str(SOURCE))}:\d+:\d+: error)", output, flags=re.M)[1:]:
    number = int(message.split(":")[1])
    messages[number] = messages.get(number, "") + message

faults = [f"too long, or without {marks.get(number)}:\n{message}" for number, message in messages.items()
          if len(message.splitlines()) > MOST_LINES or not all(word in message for word in marks.get(number, ()))]
in_headers = [line for line in output.splitlines() if " error: " in line and not line.startswith(str(SOURCE))]
if list(messages) != list(marks) or in_headers:
    faults.append(f"errors on lines {list(messages)}; expected {list(marks)}:\n{output}")
sys.exit("\n".join(faults) or None)
