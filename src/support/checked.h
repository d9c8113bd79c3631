/* Integer arithmetic that reports overflow, and the divisions that affine maps use. */
#ifndef PLOOPT_SUPPORT_CHECKED_H
#define PLOOPT_SUPPORT_CHECKED_H

#include <stdbool.h>
#include <stdint.h>

/* Each returns false, leaving `result` alone, where the exact answer does not fit. */
static inline bool checked_add(int64_t a, int64_t b, int64_t *result) {
    if (b > 0 ? a > INT64_MAX - b : a < INT64_MIN - b)
        return false;
    *result = a + b;
    return true;
}

static inline bool checked_sub(int64_t a, int64_t b, int64_t *result) {
    if (b > 0 ? a < INT64_MIN + b : a > INT64_MAX + b)
        return false;
    *result = a - b;
    return true;
}

static inline uint64_t magnitude(int64_t a) { return a < 0 ? 0 - (uint64_t)a : (uint64_t)a; }

static inline bool checked_mul(int64_t a, int64_t b, int64_t *result) {
    uint64_t x = magnitude(a), y = magnitude(b);
    if ((x | y) > INT32_MAX && x != 0 && y > ((uint64_t)INT64_MAX + ((a < 0) != (b < 0))) / x)
        return false;
    *result = a * b;
    return true;
}

/* The divisor is positive in these three. */
static inline int64_t floor_div(int64_t a, int64_t divisor) {
    return a / divisor - (a % divisor < 0);
}

static inline int64_t ceil_div(int64_t a, int64_t divisor) {
    return a / divisor + (a % divisor > 0);
}

static inline int64_t floor_mod(int64_t a, int64_t divisor) {
    return a % divisor < 0 ? a % divisor + divisor : a % divisor;
}

static inline uint64_t gcd(uint64_t a, uint64_t b) {
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* The low `width` bits (1 to 64) as a two's complement number. */
static inline int64_t sign_extend(uint64_t bits, unsigned width) {
    uint64_t sign = UINT64_C(1) << (width - 1);
    int64_t low = (int64_t)(bits & (sign - 1));
    return bits & sign ? low - (int64_t)(sign - 1) - 1 : low;
}

static inline int64_t lesser(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t greater(int64_t a, int64_t b) { return a > b ? a : b; }

#endif
