/* Conversions work on bit patterns and digits come from exact integers, so nothing here depends
 * on the locale or the rounding mode. */
#include "ir/floats.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    int exponent_bits, fraction_bits;
} FloatFields;

static FloatFields layout_of(FloatFormat format) {
    static const FloatFields layouts[] = {[FLOAT_F16] = {5, 10},
                                          [FLOAT_BF16] = {8, 7},
                                          [FLOAT_F32] = {8, 23},
                                          [FLOAT_F64] = {11, 52}};
    assert(format != FLOAT_OTHER);
    FloatFields layout = layouts[format];
    assert(layout.exponent_bits > 0 && layout.fraction_bits > 0);
    return layout;
}

int float_mantissa_bits(FloatFormat format) { return layout_of(format).fraction_bits; }

static uint64_t ones(int count) { return (UINT64_C(1) << count) - 1; }

/* The power of two of the smallest denormal. */
static int least_exponent(FloatFields layout) {
    return 2 - (1 << (layout.exponent_bits - 1)) - layout.fraction_bits;
}

static int bit_length(uint64_t number) {
    int length = 0;
    for (int step = 32; step > 0; step /= 2)
        if (number >> step) {
            number >>= step;
            length += step;
        }
    return length + (int)number;
}

/* significand * 2^exponent. An infinity or a NaN has its fraction in `significand`. */
typedef struct {
    bool is_negative, is_finite;
    uint64_t significand;
    int exponent;
} Unpacked;

static Unpacked unpack(FloatFields layout, uint64_t bits) {
    uint64_t biased = bits >> layout.fraction_bits & ones(layout.exponent_bits);
    Unpacked number = {.is_negative = bits >> (layout.fraction_bits + layout.exponent_bits) & 1,
                       .is_finite = biased != ones(layout.exponent_bits),
                       .significand = bits & ones(layout.fraction_bits),
                       .exponent = least_exponent(layout)};
    if (number.is_finite && biased != 0) {
        number.significand |= UINT64_C(1) << layout.fraction_bits;
        number.exponent += (int)biased - 1;
    }
    return number;
}

/* number * 2^shift, rounded to nearest even. */
static uint64_t scale_rounding(uint64_t number, int shift) {
    if (shift >= 0)
        return number << shift;
    if (shift < -62)
        return 0;
    uint64_t half = UINT64_C(1) << (-shift - 1);
    return (number + half - 1 + (number >> -shift & 1)) >> -shift;
}

static uint64_t convert(FloatFields from, FloatFields to, uint64_t bits) {
    Unpacked number = unpack(from, bits);
    uint64_t sign = (uint64_t)number.is_negative << (to.fraction_bits + to.exponent_bits);
    uint64_t infinity = ones(to.exponent_bits) << to.fraction_bits;
    if (number.significand == 0)
        return sign | (number.is_finite ? 0 : infinity);
    if (!number.is_finite) {
        int shift = to.fraction_bits - from.fraction_bits;
        uint64_t payload = shift > 0 ? number.significand << shift : number.significand >> -shift;
        return sign | infinity | (payload ? payload : UINT64_C(1) << (to.fraction_bits - 1));
    }
    int exponent = number.exponent + bit_length(number.significand) - 1 - to.fraction_bits;
    if (exponent < least_exponent(to))
        exponent = least_exponent(to);
    /* The leading one, and any carry out of rounding, add themselves to the exponent's field. */
    uint64_t packed = ((uint64_t)(exponent - least_exponent(to)) << to.fraction_bits) +
                      scale_rounding(number.significand, number.exponent - exponent);
    return sign | (packed < infinity ? packed : infinity);
}

unsigned float_width(FloatFormat format) {
    FloatFields layout = layout_of(format);
    return (unsigned)(1 + layout.exponent_bits + layout.fraction_bits);
}

double float_decode(FloatFormat format, uint64_t bits) {
    if (format != FLOAT_F64)
        bits = convert(layout_of(format), layout_of(FLOAT_F64), bits);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

uint64_t float_encode(FloatFormat format, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return format == FLOAT_F64 ? bits : convert(layout_of(FLOAT_F64), layout_of(format), bits);
}

/* Enough for the longest case, a 53-bit significand times 5^1074. */
typedef struct {
    uint32_t limbs[82];
    size_t count;
} Natural;

/* The largest power of `base` that fits a limb and is at most base^*count, taken off `count`. */
static uint32_t take_power(uint32_t base, int *count) {
    uint32_t power = 1;
    for (; *count > 0 && (uint64_t)power * base <= UINT32_MAX; --*count)
        power *= base;
    return power;
}

static void multiply_by_power(Natural *number, uint32_t base, int count) {
    while (count > 0) {
        uint64_t factor = take_power(base, &count), carry = 0;
        for (size_t i = 0; i < number->count; i++, carry >>= 32) {
            carry += number->limbs[i] * factor;
            number->limbs[i] = (uint32_t)carry;
        }
        if (carry)
            number->limbs[number->count++] = (uint32_t)carry;
    }
}

/* The quotient must fit 64 bits and not be zero. */
static uint64_t divide_by_power_of_ten(Natural *number, int count) {
    while (count > 0) {
        uint64_t divisor = take_power(10, &count), rest = 0;
        for (size_t i = number->count; i-- > 0; rest %= divisor) {
            rest = rest << 32 | number->limbs[i];
            number->limbs[i] = (uint32_t)(rest / divisor);
        }
        number->count -= number->limbs[number->count - 1] == 0;
    }
    return (number->count > 1 ? (uint64_t)number->limbs[1] << 32 : 0) | number->limbs[0];
}

/* digits * 10^exponent, without trailing zeros. */
typedef struct {
    uint64_t digits;
    int exponent;
} Decimal;

/* LLVM estimates from the bit length how many digits it can cut off, and rounds only on what is
 * left. Where that is nothing it has truncated, which is why 0.7 as an f32 is 0.699999988 there.
 * 59/196 is its value for the logarithm of two. */
static Decimal to_decimal(Unpacked number, int precision) {
    if (number.significand == 0)
        return (Decimal){0, 0};
    int zeros = bit_length(number.significand & (0 - number.significand)) - 1;
    uint64_t significand = number.significand >> zeros;
    int twos = number.exponent + zeros;
    Natural exact;
    exact.limbs[0] = (uint32_t)significand;
    exact.limbs[1] = (uint32_t)(significand >> 32);
    exact.count = exact.limbs[1] ? 2 : 1;
    multiply_by_power(&exact, twos < 0 ? 5 : 2, abs(twos));

    int bits = 32 * ((int)exact.count - 1) + bit_length(exact.limbs[exact.count - 1]);
    int spare_bits = bits - (precision * 196 + 58) / 59;
    int cut = spare_bits > 0 ? spare_bits * 59 / 196 : 0;
    Decimal decimal = {divide_by_power_of_ten(&exact, cut), cut + (twos < 0 ? twos : 0)};

    uint64_t limit = 1, last_dropped = 0;
    while (precision-- > 0)
        limit *= 10;
    for (; decimal.digits >= limit; decimal.digits /= 10, decimal.exponent++)
        last_dropped = decimal.digits % 10;
    decimal.digits += last_dropped >= 5;
    for (; decimal.digits % 10 == 0; decimal.digits /= 10)
        decimal.exponent++;
    return decimal;
}

/* For a few digits. Powers of ten up to 1e22 are exact, so the quick way rounds only once. */
static double decimal_value(Decimal decimal) {
    if (abs(decimal.exponent) > 22) {
        char text[40];
        (void)snprintf(text, sizeof text, "%lue%d", (unsigned long)decimal.digits,
                       decimal.exponent);
        return strtod(text, NULL);
    }
    double power = 1;
    for (int i = abs(decimal.exponent); i > 0; i--)
        power *= 10;
    return decimal.exponent < 0 ? (double)decimal.digits / power : (double)decimal.digits * power;
}

static int digit_count(uint64_t number) {
    int count = 1;
    for (; number >= 10; number /= 10)
        count++;
    return count;
}

static void add_zeros(Buffer *out, int count) {
    for (; count > 0; count--)
        buffer_add_char(out, '0');
}

/* The digits, with a point after the first `whole` of them. */
static void add_with_point(Buffer *out, uint64_t digits, int whole) {
    size_t point = out->length + (size_t)whole;
    buffer_add_unsigned(out, digits);
    buffer_add_char(out, '.');
    memmove(out->chars + point + 1, out->chars + point, out->length - point - 1);
    out->chars[point] = '.';
}

typedef struct {
    int least_fraction_digits, least_exponent_digits;
    char letter;
} Notation;

static void add_scientific(Buffer *out, Decimal decimal, Notation notation) {
    int fraction_digits = digit_count(decimal.digits) - 1;
    int exponent = decimal.exponent + fraction_digits;
    add_with_point(out, decimal.digits, 1);
    add_zeros(out, notation.least_fraction_digits - fraction_digits);
    buffer_add_char(out, notation.letter);
    buffer_add_char(out, exponent < 0 ? '-' : '+');
    add_zeros(out, notation.least_exponent_digits - digit_count((uint64_t)abs(exponent)));
    buffer_add_unsigned(out, (uint64_t)abs(exponent));
}

/* False where the digits would read as an integer. */
static bool add_all_digits(Buffer *out, Unpacked number, FloatFields layout) {
    enum { MOST_PADDING = 3 };
    int precision = 2 + (layout.fraction_bits + 1) * 59 / 196;
    Decimal decimal = to_decimal(number, precision);
    int whole = digit_count(decimal.digits) + decimal.exponent;
    if (decimal.exponent > MOST_PADDING || whole > precision || 1 - whole > MOST_PADDING) {
        add_scientific(out, decimal, (Notation){1, 1, 'E'});
    } else if (decimal.exponent >= 0) {
        return false;
    } else if (whole > 0) {
        add_with_point(out, decimal.digits, whole);
    } else {
        buffer_add(out, "0.");
        add_zeros(out, -whole);
        buffer_add_unsigned(out, decimal.digits);
    }
    return true;
}

void float_spell(Buffer *out, FloatFormat format, uint64_t bits) {
    enum { SHORT_PRECISION = 6 };
    Unpacked number = unpack(layout_of(format), bits);
    size_t start = out->length;
    if (number.is_finite) {
        if (number.is_negative)
            buffer_add_char(out, '-');
        Decimal decimal = to_decimal(number, SHORT_PRECISION);
        double value = decimal_value(decimal);
        if (float_encode(format, number.is_negative ? -value : value) == bits) {
            add_scientific(out, decimal, (Notation){SHORT_PRECISION, 2, 'e'});
            return;
        }
        if (add_all_digits(out, number, layout_of(format)))
            return;
    }
    out->length = start;
    buffer_add_format(out, "0x%llX", (unsigned long long)bits);
}
