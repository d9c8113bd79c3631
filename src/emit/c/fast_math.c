/* What -fast-math emits in place of libm, whose calls keep a loop from being vectorized.
 *
 * The C compiler may reassociate all of this, so no step relies on the order of a sum: wherever one
 * rounding has to come before the next, a comparison or a change of type stands between them.
 * tools/math-error measures the errors that docs/c-output.md states. */
#include "emit/c/runtime.h"

const Helper fast_math_helpers[] = {
    {"PLOOPT_INLINE", "/* A call that is left in a loop keeps it from being vectorized. */\n"
                      "#ifdef __GNUC__\n"
                      "#define PLOOPT_INLINE static inline __attribute__((always_inline))\n"
                      "#else\n"
                      "#define PLOOPT_INLINE static inline\n"
                      "#endif"},
    {"PLOOPT_UNLESS_FOUND",
     "/* gcc keeps the lanes of a declared reduction in memory. Where it may reassociate, it finds "
     "the\n"
     " * reduction by itself, and keeps them in a register. */\n"
     "#if defined(__GNUC__) && !defined(__clang__) && defined(__FAST_MATH__)\n"
     "#define PLOOPT_UNLESS_FOUND(words)\n"
     "#else\n"
     "#define PLOOPT_UNLESS_FOUND(words) words\n"
     "#endif"},
    {"ploopt_fast_maximum_$N",
     "static inline $T ploopt_fast_maximum_$N($T a, $T b) { return a > b || a != a ? a : b; }"},
    {"ploopt_fast_minimum_$N",
     "static inline $T ploopt_fast_minimum_$N($T a, $T b) { return a < b || a != a ? a : b; }"},
    {"ploopt_is_nan_$N",
     "/* By its bits, since a compiler that is told there are no NaNs drops x != x. */\n"
     "PLOOPT_INLINE bool ploopt_is_nan_$N($T x) {\n"
     "    union { $T value; $U bits; } both = {x}, largest = {$M};\n"
     "    return (both.bits & ~($U)0 >> 1) > largest.bits + 1;\n"
     "}"},
    {"ploopt_fast_maxnum_$N",
     "PLOOPT_INLINE $T ploopt_fast_maxnum_$N($T a, $T b) {\n"
     "    bool b_is_nan = ploopt_is_nan_$N(b), a_is_nan = ploopt_is_nan_$N(a);\n"
     "    return (b_is_nan | (!a_is_nan & (a > b))) ? a : b;\n"
     "}"},
    {"ploopt_fast_minnum_$N",
     "PLOOPT_INLINE $T ploopt_fast_minnum_$N($T a, $T b) {\n"
     "    bool b_is_nan = ploopt_is_nan_$N(b), a_is_nan = ploopt_is_nan_$N(a);\n"
     "    return (b_is_nan | (!a_is_nan & (a < b))) ? a : b;\n"
     "}"},
    {"ploopt_clamp_$N", "PLOOPT_INLINE $T ploopt_clamp_$N($T x, $T low, $T high) {\n"
                        "    x = x < low ? low : x;\n"
                        "    return x > high ? high : x;\n"
                        "}"},
    {"ploopt_exp_f32",
     "/* 2^n * e^r with r in [0, ln 2). At the ends of the clamp, 2^n reads as zero and as "
     "infinity. */\n"
     "PLOOPT_INLINE float ploopt_exp_f32(float x) {\n"
     "    x = ploopt_clamp_f32(x, -88.0f, 89.0f);\n"
     "    float n = floorf(x * 1.44269504f);\n"
     "    float exact = x - n * 0.693359375f;\n"
     "    float r = (exact > 1.0f ? 1.0f : exact) + n * 2.12194440e-4f;\n"
     "    float p = 1.16694999e-2f * r + 3.90624147e-2f;\n"
     "    p = (p * r + 1.67555048e-1f) * r + 4.99870799e-1f;\n"
     "    p = (p * r + 1.00000596f) * r + 1.0f;\n"
     "    return p * ploopt_from_bits_f32(ploopt_to_bits_f32(n + (0x1.8p23f + 127)) << 23);\n"
     "}"},
    {"ploopt_exp_f64",
     "/* 2^n * e^r with r in [0, ln 2). At the ends of the clamp, 2^n reads as zero and as "
     "infinity. */\n"
     "PLOOPT_INLINE double ploopt_exp_f64(double x) {\n"
     "    x = ploopt_clamp_f64(x, -709.0, 710.0);\n"
     "    double n = floor(x * 1.4426950408889634);\n"
     "    double exact = x - n * 0x1.62e42ffp-1;\n"
     "    double r = (exact > 1.0 ? 1.0 : exact) + n * 4.2009150726810847e-11;\n"
     "    double p = 3.5296830574922017e-8 * r + 2.5622262765795217e-7;\n"
     "    p = (p * r + 2.7760731244658496e-6) * r + 2.4788225477101341e-5;\n"
     "    p = (p * r + 1.9841843874412960e-4) * r + 1.3888872581770929e-3;\n"
     "    p = (p * r + 8.3333336353305968e-3) * r + 4.1666666631666579e-2;\n"
     "    p = (p * r + 1.6666666666901152e-1) * r + 4.9999999999992210e-1;\n"
     "    p = (p * r + 1.0000000000000009) * r + 1.0;\n"
     "    return p * ploopt_from_bits_f64(ploopt_to_bits_f64(n + (0x1.8p52 + 1023)) << 52);\n"
     "}"},
    {"ploopt_log_$N",
     "PLOOPT_INLINE $T ploopt_log_$N($T x) { return ploopt_logarithm_$N(x, false); }"},
    {"ploopt_log1p_$N",
     "PLOOPT_INLINE $T ploopt_log1p_$N($T x) { return ploopt_logarithm_$N(x, true); }"},
    {"ploopt_logarithm_f32",
     "/* Of x or of 1 + x. That is 2^n * (1 + f), with 1 + f between sqrt(1/2) and sqrt(2). */\n"
     "PLOOPT_INLINE float ploopt_logarithm_f32(float x, bool adds_one) {\n"
     "    const uint32_t root_half = 0x3f3504f3, infinity = 0x7f800000, sign = 0x80000000;\n"
     "    uint32_t bits = ploopt_to_bits_f32(adds_one ? 1.0f + x : x), above = bits - root_half;\n"
     "    float n = (float)((int32_t)above >> 23);\n"
     "    float f = ploopt_from_bits_f32((above & 0x7fffff) + root_half) - 1.0f;\n"
     "    f = adds_one && above >> 23 == 0 ? x : f;\n"
     "    float p = (8.73169648e-2f * f - 1.43061907e-1f) * f + 1.49184847e-1f;\n"
     "    p = (p * f - 1.65707113e-1f) * f + 1.99620439e-1f;\n"
     "    p = (p * f - 2.50017470e-1f) * f + 3.33339508e-1f;\n"
     "    p = (p * f - 4.99999917e-1f) * f + 1.0f;\n"
     "    uint32_t result = ploopt_to_bits_f32(p * f + n * 0.693147181f);\n"
     "    uint32_t infinity_or_nan = bits | (0 - (bits >> 31));\n"
     "    result = bits < infinity ? result : infinity_or_nan;\n"
     "    return ploopt_from_bits_f32(bits & infinity ? result : sign | infinity);\n"
     "}"},
    {"ploopt_logarithm_f64",
     "/* Of x or of 1 + x. That is 2^n * (1 + f) with a small f, and log(1 + f) is 2 atanh s. */\n"
     "PLOOPT_INLINE double ploopt_logarithm_f64(double x, bool adds_one) {\n"
     "    const uint64_t root_half = 0x3fe6a09e667f3bcd, infinity = 0x7ff0000000000000;\n"
     "    uint64_t bits = ploopt_to_bits_f64(adds_one ? 1.0 + x : x), above = bits - root_half;\n"
     "    double n = (int32_t)(above >> 32) >> 20;\n"
     "    double f = ploopt_from_bits_f64((above & 0xfffffffffffff) + root_half) - 1.0;\n"
     "    f = adds_one && above >> 52 == 0 ? x : f;\n"
     "    double s = f / (f + 2.0), z = s * s;\n"
     "    double p = 1.4795520070553083e-1 * z + 1.5314093968531989e-1;\n"
     "    p = (p * z + 1.8183562614210255e-1) * z + 2.2222198606280162e-1;\n"
     "    p = (p * z + 2.8571428742065942e-1) * z + 3.9999999999416101e-1;\n"
     "    p = (p * z + 6.6666666666667342e-1) * z + 2.0;\n"
     "    uint64_t result = ploopt_to_bits_f64(p * s + n * 0.69314718055994531);\n"
     "    result = bits < infinity ? result : bits | (0 - (bits >> 63));\n"
     "    return ploopt_from_bits_f64(bits & infinity ? result : 0xfff0000000000000);\n"
     "}"},
    {"ploopt_tanh_f32",
     "/* An odd rational function, fitted up to 9. Beyond that it passes 1, and is cut off there. "
     "*/\n"
     "PLOOPT_INLINE float ploopt_tanh_f32(float x) {\n"
     "    x = ploopt_clamp_f32(x, -11.0f, 11.0f);\n"
     "    float z = x * x;\n"
     "    float p = (1.34180004e-8f * z + 2.06598811e-5f) * z + 3.49890956e-3f;\n"
     "    p = (p * z + 1.33839067e-1f) * z + 1.0f;\n"
     "    float q = (7.80396355e-7f * z + 3.29089861e-4f) * z + 2.58898749e-2f;\n"
     "    q = (q * z + 4.67172281e-1f) * z + 1.0f;\n"
     "    return ploopt_clamp_f32(x * p / q, -1.0f, 1.0f);\n"
     "}"},
    {"ploopt_tanh_f64", "/* An odd polynomial below 1/2, where the form with exp would cancel. */\n"
                        "PLOOPT_INLINE double ploopt_tanh_f64(double x) {\n"
                        "    double a = ploopt_clamp_f64(fabs(x), 0.0, 20.0), z = a * a;\n"
                        "    double p = (5.6803561453916250e-5 * z - 2.1783463552087911e-4) * z + "
                        "5.8330245209188567e-4;\n"
                        "    p = (p * z - 1.4544894631774647e-3) * z + 3.5919538856330719e-3;\n"
                        "    p = (p * z - 8.8632210257258139e-3) * z + 2.1869487786131241e-2;\n"
                        "    p = (p * z - 5.3968253945910380e-2) * z + 1.3333333333300310e-1;\n"
                        "    p = (p * z - 3.3333333333333164e-1) * z + 1.0;\n"
                        "    double tail = 2.0 / (ploopt_exp_f64(2.0 * a) + 1.0);\n"
                        "    return copysign(a < 0.5 ? a * p : 1.0 - tail, x);\n"
                        "}"},
    {"ploopt_erf_f32", "/* An odd rational function, fitted up to 3.92. Beyond that it passes 1, "
                       "and is cut off there. */\n"
                       "PLOOPT_INLINE float ploopt_erf_f32(float x) {\n"
                       "    x = ploopt_clamp_f32(x, -4.5f, 4.5f);\n"
                       "    float z = x * x;\n"
                       "    float p = 2.04666917e-6f * z + 2.84843318e-4f;\n"
                       "    p = (p * z + 3.77126390e-3f) * z + 5.27654314e-2f;\n"
                       "    p = (p * z + 1.90560003e-1f) * z + 1.12837915f;\n"
                       "    float q = 3.80543945e-5f * z + 1.16359911e-3f;\n"
                       "    q = (q * z + 1.49806010e-2f) * z + 1.14169314e-1f;\n"
                       "    q = (q * z + 5.02212139e-1f) * z + 1.0f;\n"
                       "    return ploopt_clamp_f32(x * p / q, -1.0f, 1.0f);\n"
                       "}"},
    {"ploopt_erf_f64", "/* An odd polynomial below 1. From there to 6, erfc is exp(-x^2) times a "
                       "rational function. */\n"
                       "PLOOPT_INLINE double ploopt_erf_f64(double x) {\n"
                       "    double a = ploopt_clamp_f64(fabs(x), 0.0, 6.0), z = a * a;\n"
                       "    double s = -7.7794204970157745e-10 * z + 1.3710953848032237e-8;\n"
                       "    s = (s * z - 1.6206307411939171e-7) * z + 1.6447130713334786e-6;\n"
                       "    s = (s * z - 1.4924712229932826e-5) * z + 1.2055293573006867e-4;\n"
                       "    s = (s * z - 8.5483259291792364e-4) * z + 5.2239776061155399e-3;\n"
                       "    s = (s * z - 2.6866170643111095e-2) * z + 1.1283791670944182e-1;\n"
                       "    s = (s * z - 3.7612638903183519e-1) * z + 1.1283791670955126;\n"
                       "    double p = 8.9299254022439666e-3 * a + 8.4346357675607660e-2;\n"
                       "    p = (p * a + 3.7359148983261158e-1) * a + 9.4950799826800128e-1;\n"
                       "    p = (p * a + 1.3905673815944147) * a + 9.9999988705706698e-1;\n"
                       "    double q = (1.5828003168364989e-2 * a + 1.4949612017373128e-1) * a + "
                       "6.7014714605861435e-1;\n"
                       "    q = (q * a + 1.7571332370691124) * a + 2.7918394417725017;\n"
                       "    q = (q * a + 2.5189453588407327) * a + 1.0;\n"
                       "    double tail = ploopt_exp_f64(-z) * p / q;\n"
                       "    return copysign(a < 1.0 ? a * s : 1.0 - tail, x);\n"
                       "}"},
    {NULL, NULL}};
