"""Writes programs on vectors of several types and lengths to the folder that it is given. Each
applies every op that has a C form, and returns a hash of all the lanes of the results."""

import sys
from pathlib import Path

SIZE = 40
WIDTHS = {"i8": 8, "i13": 13, "i32": 32, "i64": 64, "f16": 16, "f32": 32, "f64": 64}

HEAD = """
memref.global "private" @data : M = dense<[VALUES]>
func.func private @digest(%start: i64, %m: M) -> i64 {
  %prime = arith.constant 1099511628211 : i64
  %all = affine.for %i = 0 to SIZE iter_args(%hash = %start) -> i64 {
    %x = affine.load %m[%i] : M
    %bits = arith.bitcast %x : T to BITS
    %small = arith.index_castui %bits : BITS to index
    %wide = arith.index_cast %small : index to i64
    %sum = arith.addi %hash, %wide : i64
    %next = arith.muli %sum, %prime : i64
    affine.yield %next : i64
  }
  return %all : i64
}
func.func private @opaque(%i: index) -> index attributes {no_inline} {
  return %i : index
}
func.func @main() -> i64 {
  %h0 = arith.constant 1 : i64
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %end = arith.constant NEAR_END : index
  %one = call @opaque(%c1) : (index) -> index
  %three = call @opaque(%c3) : (index) -> index
  %data = memref.get_global @data : M
  %grid = memref.expand_shape %data [[0, 1]] output_shape [8, 5] : M into memref<8x5xT>
  %out = memref.alloca() : M
  memref.copy %data, %out : M to M
  %x = memref.load %data[%c3] : M
  %a = vector.load %data[%c1] : M, V
  %b = affine.vector_load %data[7] : M, V
  %splat = vector.broadcast %x : T to V
  %first = vector.create_mask %three : MASK
  %most = vector.constant_mask [MOST] : MASK
  %less = COMPARE, %a, %b : V
  %offsets = vector.step : vector<NxINDEX>
  %square = vector.transfer_read %grid[%one, %c1], %x {in_bounds = [true, true]}
      : memref<8x5xT>, vector<2x2xT>
  %pair = vector.extract %square[%one] : vector<2xT> from vector<2x2xT>
"""

ANY_TYPE = """
V = vector.maskedload %data[%end], %first, %a : M, MASK, V into V
V = vector.maskedload %data[%c3], %most, %a : M, MASK, V into V
V = vector.maskedload %data[%c3], %less, %a : M, MASK, V into V
V = vector.transfer_read %data[%end], %x : M, V
V = vector.transfer_read %data[%c1], %x, %less : M, V
V = vector.transfer_read %grid[%three, %c1], %x {permutation_map = affine_map<(i, j) -> (i)>} \
    : memref<8x5xT>, V
V = vector.mask %first { vector.transfer_read %data[%c3], %x : M, V } : MASK -> V
V = vector.gather %data[%c1] [%offsets], %less, %a : M, vector<NxINDEX>, MASK, V into V
V = vector.expandload %data[%c3], %less, %a : M, MASK, V into V
- = vector.maskedstore %out[%end], %first, %b : M, MASK, V
- = vector.maskedstore %out[%c3], %most, %b : M, MASK, V
- = vector.maskedstore %out[%c1], %less, %splat : M, MASK, V
- = vector.transfer_write %a, %out[%end] : V, M
- = vector.scatter %out[%c3] [%offsets], %less, %a : M, vector<NxINDEX>, MASK, V
- = vector.compressstore %out[%c1], %less, %b : M, MASK, V
V = arith.select %less, %a, %splat : MASK, V
V = vector.shuffle %a, %b [SHUFFLE] : V, V
V = vector.insert %x, %a [1] : T into V
V = vector.insert %x, %b [%one] : T into V
T = vector.extract %a[2] : T from V
T = vector.extract %b[%one] : T from V
T = vector.reduction <add>, %a : V into T
T = vector.reduction <mul>, %pair, %x : vector<2xT> into T
T = vector.mask %less { vector.reduction <add>, %a, %x : V into T } : MASK -> T
Q = vector.transpose %square, [1, 0] : Q to Q
Q = vector.outerproduct %pair, %pair, %square : vector<2xT>, vector<2xT>
Q = vector.contract {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, \
    affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>], \
    iterator_types = ["parallel", "parallel", "reduction"]} %square, %square, %square : Q, Q into Q
vector<2xT> = vector.multi_reduction <add>, %square, %pair [0] : Q to vector<2xT>
V = scf.for %i = %c0 to %three step %c1 iter_args(%s = %a) -> V { \
    %n = ADD %s, %b : V scf.yield %n : V }
"""

FLOATS = """
V = vector.fma %a, %b, %splat : V
V = arith.negf %a : V
V = math.absf %a : V
V = math.exp %splat : V
T = vector.reduction <maxnumf>, %a : V into T
""" + "".join(f"V = arith.{name}f %a, %b : V\n" for name in "add sub mul div maximum".split())

INTEGERS = """
V = math.absi %a : V
T = vector.reduction <minui>, %a : V into T
""" + "".join(f"V = arith.{name}i %a, %b : V\n" for name in "add sub mul and or xor maxs".split())


def checked(number: int, line: str) -> str:
    """The op, its result stored in %out, and that added to the hash."""
    kind, _, op = line.partition(" = ")
    value = f"%r{number}"
    if kind == "Q":
        op, kind = f"{op}\n%q{number} = vector.shape_cast {value} : Q to vector<4xT>", "vector<4xT>"
    stored = f"%q{number}" if line.startswith("Q") else value
    store = (f"memref.store {stored}, %out[%c0] : M" if kind == "T"
             else f"vector.store {stored}, %out[%c0] : M, {kind}")
    return ((op if kind == "-" else f"{value} = {op}\n{store}")
            + f"\n%h{number + 1} = func.call @digest(%h{number}, %out) : (i64, M) -> i64\n")


def program(element: str, lanes: int) -> str:
    is_float = element[0] == "f"
    lines = list(filter(None, (ANY_TYPE + (FLOATS if is_float else INTEGERS)).split("\n")))
    text = (HEAD + "".join(checked(*item) for item in enumerate(lines))
            + f"return %h{len(lines)} : i64\n}}\n")
    values = [(i * 37 % 251 - 125) or 1 for i in range(SIZE)]
    for word, meaning in {
        "VALUES": ", ".join(f"{x / 37:.3f}" if is_float else str(x) for x in values),
        "SHUFFLE": ", ".join(str(i * 5 % (2 * lanes)) for i in range(lanes)),
        "COMPARE": "arith.cmpf olt" if is_float else "arith.cmpi slt",
        "ADD": "arith.addf" if is_float else "arith.addi",
        "MASK": "vector<Nxi1>", "MOST": lanes - 1, "NEAR_END": SIZE - 3, "INDEX": "index",
        "BITS": f"i{WIDTHS[element]}", "M": "memref<SIZExT>", "SIZE": SIZE, "V": "vector<NxT>",
        "Q": "vector<2x2xT>", "N": lanes, "T": element,
    }.items():
        text = text.replace(word, str(meaning))
    return text


for name, count in [("f32", 16), ("f64", 8), ("f16", 4), ("i32", 12), ("i8", 16), ("i13", 3)]:
    Path(sys.argv[1], f"{name}x{count}.ir").write_text(program(name, count))
