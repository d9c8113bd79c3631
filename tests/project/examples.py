"""Runs the examples of README.md and docs/. Usage: examples.py BUILD [--update]

In a ```console block, a line that starts with `$ ` is a command, which a backslash continues. The
lines up to the next command are what it prints on both streams, where a line `...` stands for any
lines. The commands of a page run in order, in a folder that holds a copy of docs/ and the kernels,
with the build on the PATH and as `build`. A block that uses a missing mlir-opt or dot is skipped.
--update rewrites the output of the commands that differ.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(sys.argv[1]).resolve()
PATH = os.pathsep.join([str(BUILD), "/usr/lib/llvm-22/bin", os.environ["PATH"]])
BLOCK = re.compile(r"^```console\n(.*?)^```$", re.M | re.S)
EXAMPLE = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M)


def matches(wanted, got):
    lines = [r"(?:.*\n)*" if line.strip() == "..." else re.escape(line) + "\n"
             for line in wanted.rstrip("\n").splitlines()]
    return re.fullmatch("".join(lines) + r"\n*", got) is not None


def is_available(tool):
    """An older mlir-opt spells ops differently."""
    found = shutil.which(tool, path=PATH)
    return found and (tool != "mlir-opt" or "version 22" in subprocess.getoutput(
        f"{found} --version"))


def check_page(page, folder, counts):
    def check_example(example):
        command, wanted = example.groups()
        got = subprocess.run(["bash", "-c", command], cwd=folder, env={**os.environ, "PATH": PATH},
                             stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                             stderr=subprocess.STDOUT, text=True, timeout=600).stdout
        counts["run"] += 1
        if matches(wanted, got):
            return example[0]
        counts["failed"] += 1
        print(f"{page.relative_to(ROOT)}: $ {command}\n--- wanted\n{wanted}--- got\n{got}")
        return f"$ {command}\n{got}"

    def check_block(block):
        commands = " ".join(command for command, _ in EXAMPLE.findall(block[1]))
        if not all(map(is_available, re.findall(r"(?<![\w=./-])(mlir-opt|dot) ", commands))):
            counts["blocks skipped"] += 1
            return block[0]
        return f"```console\n{EXAMPLE.sub(check_example, block[1])}```"

    text = page.read_text()
    updated = BLOCK.sub(check_block, text)
    if "--update" in sys.argv and updated != text:
        page.write_text(updated)
    prose = re.sub(r"```.*?```|`.*?`", "", text, flags=re.S)
    for link in re.findall(r"\]\((?!\w+:|#)([^)#]+)", prose):
        if not (page.parent / link).exists():
            counts["failed"] += 1
            print(f"{page.relative_to(ROOT)}: the link to {link} is broken")


def main():
    counts = {"run": 0, "failed": 0, "blocks skipped": 0}
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        with tempfile.TemporaryDirectory() as folder:
            for part in ("docs", "tools/kernels", "tests/lit"):
                shutil.copytree(ROOT / part, Path(folder, part))
            Path(folder, "build").symlink_to(BUILD)
            check_page(page, folder, counts)
    print(", ".join(f"{count} {what}" for what, count in counts.items()))
    return counts["failed"] > 0 or counts["run"] == 0


sys.exit(main())
