"""Writes the tests' .npy files into the current folder."""

import struct
from pathlib import Path


def save(name, descr, shape, code, values, order=False, version=1):
    header = repr({"descr": descr, "fortran_order": order, "shape": shape}).encode() + b"  \n"
    length = struct.pack("<H" if version == 1 else "<I", len(header))
    elements = struct.pack(f"{'>' if '>' in descr else '<'}{len(values)}{code}", *values)
    Path(f"{name}.npy").write_bytes(b"\x93NUMPY" + bytes([version, 0]) + length + header + elements)


save("rows", "<f4", (2, 3), "f", [1, 2, 3, 4, 5, 6])
save("columns", ">f4", (2, 3), "f", [1, 4, 2, 5, 3, 6], order=True, version=2)
save("doubles", "<f8", (2, 3), "d", [1, 2, 3, 4, 5, 6])
save("wide", "<f4", (1, 4), "f", [1, 2, 3, 4])
save("empty", "<f4", (0, 3), "f", [])
save("scale", "<f4", (), "f", [0.5])
save("mask", "|b1", (3,), "?", [True, False, True])
save("bytes", "|i1", (2,), "b", [-128, 7])
save("halves", "<f2", (2,), "e", [1.5, -2])
save("starts", "<i8", (4,), "q", [0, 2, 2, 3])
save("places", "<i4", (3,), "i", [0, 2, 1])
save("outside", "<i4", (3,), "i", [0, 9, 1])
save("values", "<f8", (3,), "d", [1, 10, 100])
save("short", "<f4", (2, 3), "f", [1, 2, 3])
save("huge", "<f4", (2**40, 2**40), "f", [])
save("complex", "<c8", (1,), "f", [1, 2])
save("records", [("a", "<f4")], (1,), "f", [1])
