"""Each folder includes only the folders below it, and only the headers of C11."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BELOW = {
    "support": [],
    "solver": ["support"],
    "ir": ["support"],
    "syntax": ["ir"],
    "analysis": ["ir", "solver"],
    "transform": ["analysis"],
    "passes": ["transform"],
    "interp": ["ir"],
    "emit": ["analysis"],
    "driver": ["syntax", "passes", "interp", "emit", "ploopt"],
}
C11 = set("""assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp signal
    stdalign stdarg stdbool stddef stdint stdio stdlib stdnoreturn string time wchar""".split())


def reachable(folder):
    return {folder}.union(*map(reachable, BELOW.get(folder, [])))


def pass_of(path):
    return re.match(r"passes/([^/.]+)", path)[1]


def is_allowed(file, header):
    """`file` is relative to the root, and `header` is as written, with its opening mark."""
    mark, name = header[0], header[1:]
    if mark == "<":
        return name[:-2] in C11 or (name == "ploopt/ploopt.h" and file.startswith("tools/"))
    if file.startswith("tools/ploopt/"):
        return "/" not in name
    own = file[len("src/"):]
    if own.startswith("passes/") and name.startswith("passes/"):
        return pass_of(name) in ("pass", pass_of(own))
    return ".." not in name and name.split("/")[0] in reachable(own.split("/")[0])


def faults():
    for folder in ("src", "tools/ploopt", "include"):
        for path in sorted((ROOT / folder).rglob("*.[ch]")):
            file = path.relative_to(ROOT).as_posix()
            for header in re.findall(r'^# *include *([<"][^>"]+)', path.read_text(), re.M):
                if not is_allowed(file, header):
                    yield f"{file} may not include {header[1:]}"


assert is_allowed("src/passes/fuse.c", '"solver/solver.h')
assert not is_allowed("src/passes/fuse.c", '"passes/licm/moves.h')
assert not is_allowed("src/interp/run.c", '"analysis/alias.h')
assert not is_allowed("tools/ploopt/main.c", '"ir/op.h')
assert not is_allowed("src/support/heap.c", "<unistd.h")
assert {path.name for path in (ROOT / "src").iterdir()} <= set(BELOW)
sys.exit("\n".join(faults()) or None)
