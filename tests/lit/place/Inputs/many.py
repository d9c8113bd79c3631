"""Writes a function in which buffer i is read by steps 2i and 2i + 1."""

COUNT = 2600
TYPES = [f"memref<{1 + i % 2 * 16}xi32>" for i in range(COUNT)]

# It calls and is called, so little of it goes on the stack.
print("func.func private @none() {\nreturn\n}")
print("func.func @main() -> i32 {\n%r = call @chain() : () -> i32\nreturn %r : i32\n}")
print("func.func private @chain() -> i32 {\ncall @none() : () -> ()\n%v0 = arith.constant 1 : i32")
for i in range(COUNT):
    print(f"%b{i} = memref.alloc() : {TYPES[i]}\naffine.store %v{i}, %b{i}[0] : {TYPES[i]}")
    print(f"%old{i} = affine.load %b{i // 2}[0] : {TYPES[i // 2]}")
    print(f"%v{i + 1} = arith.addi %v{i}, %old{i} : i32")
print(f"return %v{COUNT} : i32\n}}")
