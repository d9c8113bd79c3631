#!/usr/bin/env python3
"""Prints a kernel with other shapes. Usage: reshape_kernel.py dynamic|small KERNEL.ir

Every number from LEAST_SIZE on, in a type, a loop bound or an index constant, is taken for a size.
"""

import re
import sys
from pathlib import Path

LEAST_SIZE = 64
NEIGHBOURS = 12  # sizes this close to each other keep their distance, as a stencil needs
TYPE = re.compile(r"memref<((?:\d+x)+)")
BOUND = re.compile(r"(?<= to )(\d+)\b")
CONSTANT = re.compile(r"arith\.constant (\d+) : index")


def shape_of(dims: str) -> list[int]:
    return [int(size) for size in dims.split("x")[:-1]]


def sizes_in(text: str) -> list[int]:
    sizes = {size for dims in TYPE.findall(text) for size in shape_of(dims)}
    sizes |= {int(size) for size in BOUND.findall(text) + CONSTANT.findall(text)}
    return sorted(size for size in sizes if size >= LEAST_SIZE)


def small(text: str) -> str:
    """Small enough for the interpreter, and large enough to be cut into tiles."""
    new: dict[int, int] = {}
    rank = max(len(shape_of(dims)) for dims in TYPE.findall(text))
    start, previous = 35 if rank < 3 else 7, 0
    for size in sizes_in(text):
        is_neighbour = size - previous <= NEIGHBOURS
        new[size] = new[previous] + size - previous if is_neighbour else start + 2 * len(new)
        previous = size

    def shrink(match: re.Match[str]) -> str:
        return re.sub(r"\d+", lambda size: str(new.get(int(size[0]), size[0])), match[0])

    return CONSTANT.sub(shrink, BOUND.sub(shrink, TYPE.sub(shrink, text)))


def without_sizes(text: str) -> str:
    return TYPE.sub(lambda match: re.sub(r"\d+", "?", match[0]), text)


def dynamic(text: str) -> str:
    """A size is that of the first argument that has it, or else is counted from the nearest."""
    header, body = text.split("{\n", 1)
    lines: dict[int, str] = {}
    for name, dims, element in re.findall(r"(%\w+): memref<((?:\d+x)+)(\w+)>", header):
        for axis, size in enumerate(shape_of(dims)):
            measure = f"memref.dim {name}, %axis{axis} : memref<{dims}{element}>"
            lines.setdefault(size, f"  %size{size} = {measure}\n")
    given = list(lines)
    for size in set(sizes_in(text)) - set(given):
        near = min(given, key=lambda other: abs(other - size))
        formula = f"affine_map<()[n] -> (n + {size - near})>()[%size{near}]"
        lines[size] = f"  %size{size} = affine.apply {formula}\n"

    def allocate(match: re.Match[str]) -> str:
        return f"alloc({', '.join(f'%size{size}' for size in shape_of(match[2]))}){match[1]}"

    body = re.sub(r"alloc\(\)( : memref<((?:\d+x)+))", allocate, body)
    body = BOUND.sub(lambda size: f"%size{size[0]}" if int(size[0]) in lines else size[0], body)
    for name, size in re.findall(r"(%\w+) = " + CONSTANT.pattern, body):
        if int(size) in lines:
            body = re.sub(rf" *{name} = .*\n", "", body)
            body = re.sub(rf"{name}\b", f"%size{size}", body)
    axes = "".join(f"  %axis{axis} = arith.constant {axis} : index\n" for axis in range(3))
    return without_sizes(
        f"{header}attributes {{llvm.emit_c_interface}} {{\n{axes}{''.join(lines.values())}{body}")


if __name__ == "__main__":
    print({"dynamic": dynamic, "small": small}[sys.argv[1]](Path(sys.argv[2]).read_text()), end="")
