"""Prints one matrix product, C = A x B, spelt in a dozen ways. Usage: products.py M N K"""

import itertools
import sys

M, N, K = map(int, sys.argv[1:])
SIZE = {"i": M, "j": N, "k": K}
SHAPE = {"A": "ik", "B": "kj", "C": "ij"}


def typed(name, flat=False):
    rows, columns = (SIZE[letter] for letter in SHAPE[name])
    return f"memref<{rows * columns}xf32>" if flat else f"memref<{rows}x{columns}xf32>"


def cell(name, flat=False):
    row, column = SHAPE[name]
    subscripts = f"%{row} * {SIZE[column]} + %{column}" if flat else f"%{row}, %{column}"
    return f"%{name}[{subscripts}] : {typed(name, flat)}"


def loops(order, *body):
    heads = [f"affine.for %{letter} = 0 to {SIZE[letter]} {{" for letter in order]
    return "\n".join([*heads, *body, "}" * len(order)])


def term(flat=False, loads="AB"):
    lines = [f"%{name.lower()} = affine.load {cell(name, flat)}" for name in loads]
    return "\n".join([*lines, "%term = arith.mulf %a, %b : f32"])


def add_to(target):
    return (f"%old = affine.load {target}\n%new = arith.addf %old, %term : f32\n"
            f"affine.store %new, {target}")


def function(name, *body, flat=False):
    arguments = ", ".join(f"%{matrix}: {typed(matrix, flat)}" for matrix in "ABC")
    print(f"func.func @{name}({arguments}) {{", "%zero = arith.constant 0.0 : f32", *body,
          "return\n}", sep="\n")


clear = f"affine.store %zero, {cell('C')}"
update = term() + "\n" + add_to(cell("C"))
scalar = "%sum[] : memref<f32>"

function("named", f"linalg.fill ins(%zero : f32) outs(%C : {typed('C')})",
         f"linalg.matmul ins(%A, %B : {typed('A')}, {typed('B')}) outs(%C : {typed('C')})")
for order in map("".join, itertools.permutations("ijk")):
    function(order, loops("ij", clear), loops(order, update))
function("scalar_cell", "%sum = memref.alloca() : memref<f32>",
         loops("ij", f"affine.store %zero, {scalar}", loops("k", term(), add_to(scalar)),
               f"%total = affine.load {scalar}", f"affine.store %total, {cell('C')}"))
function("carried", loops(
    "ij", f"%total = affine.for %k = 0 to {K} iter_args(%old = %zero) -> f32 {{", term(),
    "%new = arith.addf %old, %term : f32\naffine.yield %new : f32\n}",
    f"affine.store %total, {cell('C')}"))
function("flat", loops("ij", f"affine.store %zero, {cell('C', True)}",
                       loops("k", term(True), add_to(cell("C", True)))), flat=True)
function("imperfect", loops("i", loops("j", clear), loops("kj", update)))
function("hoisted", loops("i", loops("j", clear), loops(
    "k", f"%a = affine.load {cell('A')}", loops("j", term(loads="B"), add_to(cell("C"))))))
