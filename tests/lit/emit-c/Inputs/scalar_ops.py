"""Writes one program for each scalar type to the folder that it is given. Each applies every op to
every pair of awkward values, and returns a hash of the results."""

import struct
import sys
from pathlib import Path

WIDTHS = {"i1": 1, "i8": 8, "i13": 13, "i16": 16, "i32": 32, "i48": 48, "i64": 64}
FLOATS = {"f16": 16, "bf16": 16, "f32": 32, "f64": 64}
REALS = [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, -3.5, 0.1, 6e-8, 1e-40, 100.25, -60000.0,
         float("inf"), float("-inf"), float("nan")]


class Program:
    def __init__(self):
        self.lines, self.hash = [], "%start"

    def op(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def mix(self, value, kind):
        """Which NaN comes out is not defined."""
        if kind in FLOATS:
            is_nan = self.op(f"arith.cmpf uno, {value}, {value} : {kind}")
            other = self.op(f"arith.constant 42.0 : {kind}")
            value = self.op(f"arith.select {is_nan}, {other}, {value} : {kind}")
            value = self.op(f"arith.bitcast {value} : {kind} to i{FLOATS[kind]}")
            kind = f"i{FLOATS[kind]}"
        if kind != "i64":
            value = self.op(f"arith.extui {value} : {kind} to i64")
        turned = self.op(f"arith.shrui {self.hash}, %c29 : i64")
        value = self.op(f"arith.addi {value}, {self.op(f'arith.xori {turned}, {self.hash} : i64')}"
                        " : i64")
        self.hash = self.op(f"arith.muli {value}, %prime : i64")

    def each(self, names, operands, kind, result=None):
        for name in names.split():
            self.mix(self.op(f"{name} {operands} : {kind}"), result or kind)

    def cast(self, name, value, kind, result):
        self.each(name, value, f"{kind} to {result}", result)


def integer_ops(p, kind, width):
    def arith(names):
        return " ".join(f"arith.{name}" for name in names.split())

    p.each(arith("addi subi muli andi ori xori maxsi minsi maxui minui"), "%a, %b", kind)
    p.each("math.absi math.ctlz math.cttz math.ctpop", "%a", kind)
    for predicate in "eq ne slt sle sgt sge ult ule ugt uge".split():
        p.each("arith.cmpi", f"{predicate}, %a, %b", kind, "i1")
    for name, second in ("mulsi", kind), ("mului", kind), ("addui", "i1"):
        types = f"{kind}, i1" if name == "addui" else kind
        p.lines.append(f"%{name}:2 = arith.{name}_extended %a, %b : {types}")
        p.mix(f"%{name}#0", kind)
        p.mix(f"%{name}#1", second)
    for other, other_width in WIDTHS.items():
        if other_width != width:
            p.cast(arith("trunci" if other_width < width else "extsi extui"), "%a", kind, other)
    for other in FLOATS:
        p.cast(arith("sitofp uitofp"), "%a", kind, other)
    if width == 1:
        return
    one, limit = (p.op(f"arith.constant {n} : {kind}") for n in (1, width))
    p.each(arith("shli shrsi shrui"), f"%a, {p.op(f'arith.remui %b, {limit} : {kind}')}", kind)
    is_trap = p.op(f"arith.cmpi ule, {p.op(f'arith.addi %b, {one} : {kind}')}, {one} : {kind}")
    divisor = p.op(f"arith.select {is_trap}, {limit}, %b : {kind}")
    p.each(arith("divsi divui remsi remui ceildivsi ceildivui floordivsi"), f"%a, {divisor}", kind)
    p.each("math.ipowi", f"{divisor}, %a", kind)


def float_ops(p, kind, width):
    p.each("arith.addf arith.subf arith.mulf arith.divf arith.remf arith.maximumf arith.minimumf"
           " arith.maxnumf arith.minnumf math.powf math.atan2 math.copysign", "%a, %b", kind)
    p.each("arith.negf " + " ".join(f"math.{name}" for name in """absf ceil floor round roundeven
        trunc sqrt rsqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh asin
        acos atan asinh acosh atanh erf erfc""".split()), "%a", kind)
    p.each("math.fma", "%a, %b, %a", kind)
    p.each("math.isnan math.isinf math.isfinite math.isnormal", "%a", kind, "i1")
    for predicate in "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true".split():
        p.each("arith.cmpf", f"{predicate}, %a, %b", kind, "i1")
    for other, other_width in FLOATS.items():
        if other_width != width:
            p.cast("arith.truncf" if other_width < width else "arith.extf", "%a", kind, other)
    small = "%a"
    for name, bound in ("maxnumf", -100), ("minnumf", 101):
        small = p.op(f"arith.{name} {small}, {p.op(f'arith.constant {bound}.0 : {kind}')} : {kind}")
    for other in "i8", "i32", "i64":
        p.cast("arith.fptosi", small, kind, other)
        p.cast("arith.fptoui", p.op(f"math.absf {small} : {kind}"), kind, other)
    power = p.op(f"arith.fptosi {small} : {kind} to i32")
    p.each("math.fpowi", f"%b, {power}", f"{kind}, i32", kind)


def values_of(kind):
    if kind in FLOATS:
        code = {"f16": "e", "f64": "d"}.get(kind, "f")
        return [f"0x{struct.pack('>' + code, x).hex()[:FLOATS[kind] // 4]}" for x in REALS]
    top = 1 << (WIDTHS[kind] - 1)
    return sorted({x for x in (0, 1, -1, 2, -2, 3, 7, -7, top - 1, -top, 1 - top, top // 3)
                   if -top <= x < top} if top > 1 else {0, 1})


def program(kind):
    p, values = Program(), values_of(kind)
    (float_ops if kind in FLOATS else integer_ops)(p, kind, {**WIDTHS, **FLOATS}[kind])
    memref, body = f"memref<{len(values)}x{kind}>", "\n".join(p.lines)
    return f"""
memref.global "private" constant @values : {memref} = dense<[{", ".join(map(str, values))}]>
func.func @main() -> i64 {{
  %c29 = arith.constant 29 : i64
  %prime = arith.constant 1099511628211 : i64
  %values = memref.get_global @values : {memref}
  %all = affine.for %i = 0 to {len(values) ** 2} iter_args(%start = %c29) -> i64 {{
    %a = affine.load %values[%i floordiv {len(values)}] : {memref}
    %b = affine.load %values[%i mod {len(values)}] : {memref}
    {body}
    affine.yield {p.hash} : i64
  }}
  return %all : i64
}}"""


for type_name in [*WIDTHS, *FLOATS]:
    Path(sys.argv[1], f"{type_name}.ir").write_text(program(type_name))
