/* Reads NumPy's .npy format, versions 1 to 3, for arrays of booleans, integers and floats. */
#ifndef PLOOPT_SUPPORT_NPY_H
#define PLOOPT_SUPPORT_NPY_H

#include "support/text.h"

enum { NPY_MAX_RANK = 32 };

typedef struct {
    char kind; /* as NumPy spells it: b, i, u or f, and V for bfloat16 */
    size_t element_size;
    int rank;
    int64_t shape[NPY_MAX_RANK];
    size_t count;
    const unsigned char *bytes; /* little-endian and row-major, whatever the file was */
} NpyArray;

/* NULL if all is well, or else what is wrong, as the rest of a sentence about the file. */
const char *npy_read(Arena *arena, Text file, NpyArray *array);

/* The bits of an element, zero-extended. */
uint64_t npy_bits(const NpyArray *array, size_t position);

/* As in "float32 of shape (3, 4)". */
const char *npy_describe(Arena *arena, const NpyArray *array);

#endif
