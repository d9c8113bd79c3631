"""The man page and the bash completion know every flag and pass. Usage: manual.py BUILD"""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(sys.argv[1]).resolve()
PLOOPT = str(BUILD / "ploopt")


def completions(line, word):
    script = ('source "$1"; COMP_LINE=$3; COMP_POINT=${#3}; _ploopt "$2" "$4";'
              ' echo "${COMPREPLY[@]}"')
    return subprocess.check_output(
        ["bash", "-c", script, "bash", ROOT / "tools/ploopt/completion.bash", PLOOPT, line, word],
        text=True).split()


usage = subprocess.check_output([PLOOPT, "-help"], text=True)
listing = subprocess.check_output([PLOOPT, "-list-passes"], text=True)
flags = re.findall(r"^  --?([\w-]+)", usage + listing, re.M)
passes = re.findall(r"^  (\w[\w-]*)", listing, re.M)
assert "emit" in flags and "cse" in flags and "fuse" in passes

page = (BUILD / "tools/ploopt/ploopt.1").read_text().replace("\\-", "-")
missing = [name for name in flags + passes if not re.search(rf"(?<!\w){name}(?![\w-])", page)]
assert not missing, f"the man page lacks {missing}"

offered = [word.strip("-=") for word in completions("ploopt -", "-")]
assert set(flags) <= set(offered), set(flags) - set(offered)
assert completions("ploopt -pass=", "") == passes
assert completions("ploopt -pass=licm,fu", "licm,fu") == ["licm,fuse"]
assert completions("ploopt --affine-sc", "--affine-sc") == ["--affine-scalrep"]
assert completions("ploopt -emit=d", "d") == ["dot"]
