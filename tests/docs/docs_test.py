"""Checks the snippets and links of the Markdown pages: docs_test.py ALLOT.

- A block that follows `<!-- from: FILE -->` is a contiguous excerpt of that file, indentation aside.
- A `console` block holds `$ allot ...` or `$ examples/run ...` commands, run from the root of the repository, each
  followed by its standard output. A line `...` stands for any lines.
- Every other block is refused, except a picture or a formula (`text`).
"""
import os
import pathlib
import re
import subprocess
import sys

ROOT = pathlib.Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *(page for top in ("docs", "examples", "tests") for page in (ROOT / top).rglob("*.md")
                               if "golden" not in page.relative_to(ROOT).parts)]
BLOCK = re.compile(r"^(?:<!-- from: (?P<source>\S+) -->\n)?(?P<indent> *)```(?P<kind>\w*)\n(?P<body>.*?)^ *```$",
                   re.M | re.S)


def flat(text):
    return "\n" + "".join(line.strip() + "\n" for line in text.splitlines())


def check_excerpt(source, body):
    if not (ROOT / source).is_file() or not body.strip() or flat(body) not in flat((ROOT / source).read_text()):
        yield f"this block is no excerpt of {source}"


def check_console(body):
    before, *sessions = re.split(r"^\$ ", body, flags=re.M)
    if before or not sessions:
        yield "a console block starts with a command"
    for session in sessions:
        command, expected = re.fullmatch(r"((?:[^\n]*\\\n)*[^\n]*)\n(.*)", session, re.S).groups()
        # The script only builds the command first, so its own arguments are what there is to check.
        if command == "examples/run":
            command = "allot " + re.search(r'\|\| exec "\$allot" (.*)', (ROOT / "examples/run").read_text())[1]
        command = re.sub(r"^examples/run ", "allot ", command)
        if not re.search(r"(^|\| )allot ", command):
            yield f"`{command}` does not run allot"
            continue
        path = os.path.dirname(os.path.abspath(sys.argv[1])) + os.pathsep + os.environ["PATH"]
        done = subprocess.run(command, shell=True, cwd=ROOT, env=os.environ | {"PATH": path}, text=True,
                              stdin=subprocess.DEVNULL, capture_output=True)
        pattern = "".join(r"(?:.*\n)*?" if line.strip() == "..." else re.escape(line) + r"\n"
                          for line in expected.splitlines())
        if not re.fullmatch(pattern, done.stdout) or not 0 <= done.returncode <= 4 or not done.stdout + expected:
            yield f"`{command}` ends with status {done.returncode}, and prints:\n{done.stdout}{done.stderr}"


def check_block(block):
    body = re.sub(f"(?m)^{block['indent']}", "", block["body"])
    if block["source"]:
        yield from check_excerpt(block["source"], body)
    elif block["kind"] == "console":
        yield from check_console(body)
    elif block["kind"] != "text":
        yield "this block is not checked: name its source, or make it a console block"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def check_link(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target)):
        yield f"the link {link} leads nowhere"


faults, blocks = [], 0
for page in PAGES:
    text, name = page.read_text(), page.relative_to(ROOT)
    for block in BLOCK.finditer(text):
        blocks += 1
        line = text.count("\n", 0, block.start()) + 1
        faults += [f"{name}:{line}: {fault}" for fault in check_block(block)]
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", BLOCK.sub("", text))):
        faults += [f"{name}: {fault}" for fault in check_link(page, link)]
    if page.parent == ROOT / "docs" and f"({name})" not in PAGES[0].read_text():
        faults.append(f"README.md does not link to {name}")
print(f"{len(PAGES)} pages, {blocks} blocks")
sys.exit("\n".join(faults) or (None if blocks else "no blocks were found"))
