"""Calls the compiled function on NumPy arrays."""

import ctypes

import numpy

classify = ctypes.CDLL("./classify.so").classify
classify.argtypes = [numpy.ctypeslib.ndpointer("float32", flags="C_CONTIGUOUS")] * 3
classify.restype = None

x = numpy.array([[1, 2, 3, 4], [0, 0, 0, 0]], "float32")
odds = numpy.empty((2, 3), "float32")
classify(x, numpy.eye(4, 3, dtype="float32"), odds)
print(odds[0].round(3))
