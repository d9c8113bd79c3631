/* Each step has a statement of its own wherever two would be arguments of one call, since C leaves
 * their order open and the order of the built ops must not depend on the compiler. */
#include "ir/approximations.h"

#include <math.h>

#define PI 3.14159265358979323846

static Real number(const Arithmetic *a, double value) { return a->constant(a, value); }
static Real unary(const Arithmetic *a, OpKind kind, Real x) { return a->apply(a, kind, &x, 1); }

static Real binary(const Arithmetic *a, OpKind kind, Real x, Real y) {
    return a->apply(a, kind, (Real[]){x, y}, 2);
}

static Real add(const Arithmetic *a, Real x, Real y) { return binary(a, OP_ARITH_ADDF, x, y); }
static Real sub(const Arithmetic *a, Real x, Real y) { return binary(a, OP_ARITH_SUBF, x, y); }
static Real mul(const Arithmetic *a, Real x, Real y) { return binary(a, OP_ARITH_MULF, x, y); }
static Real quot(const Arithmetic *a, Real x, Real y) { return binary(a, OP_ARITH_DIVF, x, y); }
static Real plus(const Arithmetic *a, Real x, double y) { return add(a, x, number(a, y)); }
static Real times(const Arithmetic *a, Real x, double y) { return mul(a, x, number(a, y)); }
static Real from(const Arithmetic *a, double x, Real y) { return sub(a, number(a, x), y); }
static Real over(const Arithmetic *a, double x, Real y) { return quot(a, number(a, x), y); }
static Real ln(const Arithmetic *a, Real x) { return unary(a, OP_MATH_LOG, x); }
static Real negated(const Arithmetic *a, Real x) { return unary(a, OP_ARITH_NEGF, x); }

static Real if_below(const Arithmetic *a, Real x, double limit, Real then, Real otherwise) {
    return a->if_less(a, x, number(a, limit), then, otherwise);
}

static Real logistic(const Arithmetic *a, Real x) {
    return over(a, 1, plus(a, unary(a, OP_MATH_EXP, negated(a, x)), 1));
}

/* erf_inv */

enum { ERF_INV_TERMS = 9 };

static Real polynomial(const Arithmetic *a, const double *coefficients, Real x) {
    Real sum = number(a, coefficients[0]);
    for (size_t i = 1; i < ERF_INV_TERMS; i++)
        sum = plus(a, mul(a, sum, x), coefficients[i]);
    return sum;
}

/* The single-precision polynomials of M. Giles, "Approximating the erfinv function". */
static Real single_erf_inv(const Arithmetic *a, Real size) {
    static const double central[ERF_INV_TERMS] = {2.81022636e-08,  3.43273939e-07, -3.5233877e-06,
                                                  -4.39150654e-06, 0.00021858087,  -0.00125372503,
                                                  -0.00417768164,  0.246640727,    1.50140941};
    static const double tail[ERF_INV_TERMS] = {-0.000200214257, 0.000100950558, 0.00134934322,
                                               -0.00367342844,  0.00573950773,  -0.0076224613,
                                               0.00943887047,   1.00167406,     2.83297682};
    Real rest = from(a, 1, size);
    Real w = negated(a, ln(a, mul(a, rest, plus(a, size, 1))));
    Real near = polynomial(a, central, plus(a, w, -2.5));
    Real far = polynomial(a, tail, plus(a, unary(a, OP_MATH_SQRT, w), -3));
    return mul(a, if_below(a, w, 5, near, far), size);
}

/* Halley's method triples the digits in each step. It starts from the polynomials, or nearer to 1
 * than they reach, from erfc(y) ~ exp(-y^2) / (y sqrt(pi)), which gives two digits. */
static Real refine_erf_inv(const Arithmetic *a, Real size, Real y) {
    Real rest = from(a, 1, size), t = negated(a, ln(a, rest));
    Real asymptote = unary(a, OP_MATH_SQRT, sub(a, t, times(a, ln(a, times(a, t, PI)), 0.5)));
    y = if_below(a, t, 16, y, asymptote);
    for (int step = 0; step < 2; step++) {
        Real near = sub(a, unary(a, OP_MATH_ERF, y), size);
        Real far = sub(a, rest, unary(a, OP_MATH_ERFC, y));
        Real error = times(a, if_below(a, size, 0.5, near, far), sqrt(PI) / 2);
        Real newton = mul(a, error, unary(a, OP_MATH_EXP, mul(a, y, y)));
        y = sub(a, y, quot(a, newton, plus(a, mul(a, y, newton), 1)));
    }
    return y;
}

static Real erf_inv(const Arithmetic *a, Real x) {
    Real size = unary(a, OP_MATH_ABSF, x), y = single_erf_inv(a, size);
    if (a->type->format == FLOAT_F64)
        y = refine_erf_inv(a, size, y);
    /* Infinite at 1, and NaN beyond. */
    Real edge = over(a, 1, unary(a, OP_MATH_SQRT, from(a, 1, size)));
    return binary(a, OP_MATH_COPYSIGN, if_below(a, size, 1, y, edge), x);
}

/* lgamma and digamma, by Lanczos's series with g = 7:
 * gamma(z + 1) = sqrt(2 pi) t^(z + 1/2) exp(-t) sum, where t = z + g + 1/2.
 * Below 1/2 they follow from gamma(x) gamma(1 - x) = pi / sin(pi x). */

typedef struct {
    Real z, t, sum, slope; /* the last is minus the derivative of `sum` */
} Lanczos;

static Lanczos lanczos(const Arithmetic *a, Real x) {
    static const double coefficients[] = {
        0.99999999999980993,  676.5203681218851,     -1259.1392167224028,
        771.32342877765313,   -176.61502916214059,   12.507343278686905,
        -0.13857109526572012, 9.9843695780195716e-6, 1.5056327351493116e-7};
    Real reflected = negated(a, x);
    Lanczos series = {.z = if_below(a, x, 0.5, reflected, plus(a, x, -1))};
    series.t = plus(a, series.z, 7.5);
    series.sum = number(a, coefficients[0]);
    series.slope = number(a, 0);
    for (size_t i = 1; i < COUNT_OF(coefficients); i++) {
        Real divisor = plus(a, series.z, (double)i), term = over(a, coefficients[i], divisor);
        series.sum = add(a, series.sum, term);
        series.slope = add(a, series.slope, quot(a, term, divisor));
    }
    return series;
}

/* pi x, less the nearest multiple of pi, so that it is exactly 0 at a pole. */
static Real reduced_angle(const Arithmetic *a, Real x) {
    return times(a, sub(a, x, unary(a, OP_MATH_ROUND, x)), PI);
}

static Real log_gamma(const Arithmetic *a, Real x) {
    Lanczos series = lanczos(a, x);
    Real exponent = plus(a, series.z, 0.5);
    Real y = sub(a, mul(a, exponent, ln(a, series.t)), series.t);
    y = add(a, y, ln(a, times(a, series.sum, sqrt(2 * PI))));
    Real sine = unary(a, OP_MATH_ABSF, unary(a, OP_MATH_SIN, reduced_angle(a, x)));
    y = if_below(a, x, 0.5, sub(a, ln(a, over(a, PI, sine)), y), y);
    Real size = unary(a, OP_MATH_ABSF, x);
    return if_below(a, size, INFINITY, y, size);
}

static Real digamma(const Arithmetic *a, Real x) {
    Lanczos series = lanczos(a, x);
    Real y = ln(a, series.t);
    y = sub(a, y, over(a, 7, series.t));
    y = sub(a, y, quot(a, series.slope, series.sum));
    Real tangent = unary(a, OP_MATH_TAN, reduced_angle(a, x));
    Real reflected = sub(a, y, over(a, PI, tangent));
    /* NaN at a pole, where the two sides have opposite signs. */
    reflected = mul(a, reflected, quot(a, tangent, tangent));
    return if_below(a, x, 0.5, reflected, y);
}

bool is_approximated(OpKind kind) {
    return kind == OP_HLO_LOGISTIC || kind == OP_CHLO_ERF_INV || kind == OP_CHLO_LGAMMA ||
           kind == OP_CHLO_DIGAMMA;
}

/* Lanczos's series cancels too many digits for f32. */
const Type *approximation_type(Context *cx, OpKind kind, const Type *element) {
    bool is_wide =
        element->format == FLOAT_F64 || kind == OP_CHLO_LGAMMA || kind == OP_CHLO_DIGAMMA;
    return type_float(cx, is_wide ? FLOAT_F64 : FLOAT_F32);
}

Real approximate(const Arithmetic *a, OpKind kind, Real x) {
    switch (kind) {
    case OP_HLO_LOGISTIC:
        return logistic(a, x);
    case OP_CHLO_ERF_INV:
        return erf_inv(a, x);
    case OP_CHLO_LGAMMA:
        return log_gamma(a, x);
    default:
        return digamma(a, x);
    }
}
