#!/usr/bin/env python3
"""Prints random products and convolutions, one function for each seed: FIRST COUNT.

ploopt-random's nests are mostly too small or too irregular for register tiles. These vary what the
tiles depend on: layouts, windows, padding, nested and successive sums, bounds and edges.
"""

import math
import random
import sys
from dataclasses import dataclass

MOST_STEPS = 4000  # keeps the interpreter quick


@dataclass
class Loop:
    variable: str
    lower: str
    upper: str
    last: int


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.element = self.random.choice(["f32", "f32", "f64", "i32", "i16"])
        self.is_float = self.element[0] == "f"
        self.lines, self.buffers, self.sizes, self.name_count = [], [], [], 0
        self.one = self.index(1)
        self.zero = self.let(f"arith.constant {0.0 if self.is_float else 0} : {self.element}")
        pick = self.random.choice
        depth = pick([1, 2, 2, 2, 3, 3, 4])
        sizes = [1, 2, 3, 5, 8, 9, 16, 17, 33] if depth <= 2 else [1, 2, 3, 5, 8]
        self.levels = [self.loop(pick(sizes)) for _ in range(depth)]
        shapes = [[pick([4, 5, 8, 9, 17])], [pick([2, 3, 9]), pick([2, 3, 5])], [2, 2, 3]]
        self.sums = [[self.loop(size) for size in pick(shapes)] for _ in range(pick([1, 1, 2]))]
        # The sides that each level moves: one operand, the other, or both.
        self.sides = [pick(["a", "a", "b", "b", "ab"]) for _ in self.levels]
        self.sides[-2:] = pick([["a", "b"], ["a", "b"], ["b", "a"], ["ab", "a"]])[-depth:]

    def steps(self):
        def size(loops):
            return math.prod(loop.last + 1 for loop in loops)

        return size(self.levels) * sum(map(size, self.sums))

    def chance(self, probability):
        return self.random.random() < probability

    def some(self, loops, probability):
        return [loop for loop in loops if self.chance(probability)]

    def name(self):
        self.name_count += 1
        return f"%v{self.name_count}"

    def let(self, op):
        name = self.name()
        self.lines.append(f"{name} = {op}")
        return name

    def index(self, value):
        return self.let(f"arith.constant {value} : index")

    def binary(self, op, left, right):
        suffix = "f" if self.is_float else "i"
        return self.let(f"arith.{op}{suffix} {left}, {right} : {self.element}")

    def loop(self, trips):
        lower = self.random.choice([0, 0, 0, 2])
        upper = self.index(lower + trips)
        if self.chance(0.2):
            upper = f"%n{len(self.sizes)}"
            self.sizes.append(lower + (0 if self.chance(0.1) else trips))
        return Loop(self.name(), self.index(lower), upper, lower + trips - 1)

    def cell(self, subscripts, shape):
        name = f"%b{len(self.buffers)}"
        self.buffers.append((name, f"memref<{''.join(f'{n}x' for n in shape)}{self.element}>"))
        return f"{name}[{', '.join(subscripts)}] : {self.buffers[-1][1]}"

    def operand(self, levels, steps):
        levels, steps, axes = list(levels), list(steps), []
        pick = self.random.choice
        slides = self.chance(0.4)
        while slides and levels and steps and self.chance(0.8):
            level = levels.pop(self.random.randrange(len(levels)))
            axes.append([(level, pick([1, 1, 2, 3])), (steps.pop(), pick([1, 1, 1, 2, -1]))])
        axes += [[(loop, 2 if self.chance(0.12) else 1)] for loop in levels + steps]
        self.random.shuffle(axes)
        subscripts, shape, inside = [], [], None
        for axis in axes:
            size = 1 + sum(abs(factor) * loop.last for loop, factor in axis)
            padding = size > 3 and self.chance(0.6 if len(axis) > 1 else 0.04)
            at = self.index(sum(-f * loop.last for loop, f in axis if f < 0) - padding)
            for loop, factor in axis:
                term = self.let(f"arith.muli {loop.variable}, {self.index(factor)} : index")
                at = self.let(f"arith.addi {at}, {term} : index")
            subscripts.append(at)
            shape.append(size - 2 * padding)
            if padding:
                test = self.let(f"arith.cmpi ult, {at}, {self.index(shape[-1])} : index")
                inside = self.let(f"arith.andi {inside or test}, {test} : i1")
        op, element = f"memref.load {self.cell(subscripts, shape)}", self.element
        if inside:
            op = (
                f"scf.if {inside} -> {element} {{\n%loaded = {op}\nscf.yield %loaded : {element}\n"
                f"}} else {{\nscf.yield {self.zero} : {element}\n}}"
            )
        value = self.let(op)
        return self.binary("mul", value, "%scale") if self.chance(0.25) else value

    def step(self, partial, loops, earlier):
        a, b = (
            self.operand(
                [level for level, sides in zip(self.levels, self.sides) if side in sides],
                self.some(loops, 0.95),
            )
            for side in "ab"
        )
        term = self.binary(self.random.choice(["mul", "mul", "add"]), a, b)
        if earlier and self.chance(0.2):
            term = self.binary("mul", term, self.random.choice(earlier))
        if self.chance(0.85):
            return self.binary(self.random.choice(["add", "add", "sub"]), partial, term)
        compare = "cmpf olt" if self.is_float else "cmpi slt"
        is_less = self.let(f"arith.{compare}, {term}, {partial} : {self.element}")
        return self.let(f"arith.select {is_less}, {term}, {partial} : {self.element}")

    def sum(self, loops, depth, starts, earlier):
        loop, result, partials = loops[depth], self.name(), [self.name() for _ in starts]
        types = ", ".join(self.element for _ in starts)
        carried = ", ".join(f"{partial} = {start}" for partial, start in zip(partials, starts))
        self.lines.append(
            f"{result}:{len(starts)} = scf.for {loop.variable} = {loop.lower} to {loop.upper}"
            f" step {self.one} iter_args({carried}) -> ({types}) {{"
        )
        if depth + 1 == len(loops):
            nexts = [self.step(partial, loops, earlier) for partial in partials]
        elif self.chance(0.8):
            nexts = self.sum(loops, depth + 1, partials, earlier)
        else:
            parts = self.sum(loops, depth + 1, [self.zero] * len(starts), earlier)
            scale = self.operand(self.some(self.levels, 0.4), loops[: depth + 1])
            nexts = [
                self.binary("add", partial, self.binary("mul", part, scale))
                for partial, part in zip(partials, parts)
            ]
        self.lines.append(f"scf.yield {', '.join(nexts)} : {types}\n}}")
        return [f"{result}#{at}" for at in range(len(starts))]

    def start(self, output, earlier):
        if self.chance(0.5):
            return self.random.choice([self.zero, *earlier])
        if self.chance(0.5):
            return self.let(f"memref.load {output}")
        return self.operand(self.some(self.levels, 0.5), [])

    def nest(self):
        order = self.random.sample(self.levels, len(self.levels))
        order = order if self.chance(0.3) else self.levels
        output = self.cell([loop.variable for loop in order], [loop.last + 1 for loop in order])
        rows = [(loop.variable, loop.lower, loop.upper, self.one) for loop in self.levels]
        lists = [", ".join(column) for column in zip(*rows)]
        self.lines.append("scf.parallel ({}) = ({}) to ({}) step ({}) {{".format(*lists))
        results = []
        for loops in self.sums:
            starts = [self.start(output, results) for _ in range(self.random.choice([1, 1, 2]))]
            results = results + self.sum(loops, 0, starts, results)
        total = self.operand(self.some(self.levels, 0.6), [])
        for result in results:
            total = self.binary("add", total, result)
        self.lines.append(f"memref.store {total}, {output}\n}}")

    def functions(self, name):
        """The nest is in a function of its own, where some bounds are arguments."""
        repeats = self.chance(0.2)
        if repeats:
            self.lines.append(f"scf.for %t = {self.index(0)} to {self.index(2)} step {self.one} {{")
        self.nest()
        given = [*self.buffers, ("%scale", self.element)]
        passed = given + [(f"%n{at}", "index") for at in range(len(self.sizes))]
        names, types = (", ".join(column) for column in zip(*passed))
        return [
            f"func.func private @{name}_nest({', '.join(map(': '.join, passed))}) {{",
            *self.lines,
            *["}"] * repeats,
            "return\n}",
            f"func.func @{name}({', '.join(map(': '.join, given))}) {{",
            *(f"%n{at} = arith.constant {size} : index" for at, size in enumerate(self.sizes)),
            f"call @{name}_nest({names}) : ({types}) -> ()\nreturn\n}}",
        ]


def main():
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        attempts = (Program(f"{seed}/{attempt}") for attempt in range(1000))
        program = next(one for one in attempts if one.steps() <= MOST_STEPS)
        print("\n".join(program.functions(f"seed{seed}")))


if __name__ == "__main__":
    main()
