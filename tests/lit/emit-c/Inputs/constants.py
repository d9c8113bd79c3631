"""Writes a program that hashes large constants of each form."""

import random

random.seed(1)
COUNT = 2100
NOISE = random.randbytes(4 * COUNT).hex()
GLOBALS = [
    ("i32", f'dense<"0x{NOISE}">'),
    ("i32", "dense_resource<blob>"),
    ("i13", f"dense<{[random.randrange(-4096, 4096) for _ in range(COUNT)]}>"),
    ("i1", f"dense<{[random.randrange(2) for _ in range(COUNT)]}>"),
    ("i32", "dense<7>"),
    ("i32", "dense<0>"),
]

calls = ""
for i, (element, value) in enumerate(GLOBALS):
    memref = f"memref<{COUNT}x{element}>"
    print(f"""
memref.global "private" constant @g{i} : {memref} = {value}
func.func private @digest{i}(%start: i64, %m: {memref}) -> i64 {{
  %prime = arith.constant 1099511628211 : i64
  %all = affine.for %i = 0 to {COUNT} iter_args(%hash = %start) -> i64 {{
    %x = affine.load %m[%i] : {memref}
    %wide = arith.extsi %x : {element} to i64
    %sum = arith.addi %hash, %wide : i64
    %next = arith.muli %sum, %prime : i64
    affine.yield %next : i64
  }}
  return %all : i64
}}""")
    calls += (f"%m{i} = memref.get_global @g{i} : {memref}\n"
              f"%h{i + 1} = call @digest{i}(%h{i}, %m{i}) : (i64, {memref}) -> i64\n")
print(f"func.func @main() -> i64 {{\n%h0 = arith.constant 1 : i64\n{calls}"
      f"return %h{len(GLOBALS)} : i64\n}}")
print(f'{{-# dialect_resources: {{ builtin: {{ blob: "0x04000000{NOISE}" }} }} #-}}')
