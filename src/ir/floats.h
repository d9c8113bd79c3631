/* The float formats that ploopt computes with, as bit patterns. */
#ifndef PLOOPT_IR_FLOATS_H
#define PLOOPT_IR_FLOATS_H

#include "support/text.h"

#include <stdint.h>

/* Constants of FLOAT_OTHER (f80, f128, tf32, the f8 family) pass through as text. */
typedef enum { FLOAT_OTHER, FLOAT_F16, FLOAT_BF16, FLOAT_F32, FLOAT_F64 } FloatFormat;

unsigned float_width(FloatFormat format);

/* Without the implied leading one. */
int float_mantissa_bits(FloatFormat format);

/* Exact. */
double float_decode(FloatFormat format, uint64_t bits);

/* Rounds once, to nearest even. */
uint64_t float_encode(FloatFormat format, double value);

/* As mlir-opt spells it: `7.000000e+00`, more digits where those lose bits, and otherwise hex. */
void float_spell(Buffer *out, FloatFormat format, uint64_t bits);

#endif
