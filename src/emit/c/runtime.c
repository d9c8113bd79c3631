#include "emit/c/runtime.h"

#include "emit/c/names.h"

#include <stdlib.h>

static const Helper integer_helpers[] = {
    {"ploopt_add_$N", "static inline $T ploopt_add_$N($T a, $T b) { return ($T)(($U)a + ($U)b); }"},
    {"ploopt_sub_$N", "static inline $T ploopt_sub_$N($T a, $T b) { return ($T)(($U)a - ($U)b); }"},
    {"ploopt_mul_$N", "static inline $T ploopt_mul_$N($T a, $T b) { return ($T)(($U)a * ($U)b); }"},
    {"ploopt_min_$N", "static inline $T ploopt_min_$N($T a, $T b) { return a < b ? a : b; }"},
    {"ploopt_max_$N", "static inline $T ploopt_max_$N($T a, $T b) { return a > b ? a : b; }"},
    {"ploopt_abs_$N", "static inline $U ploopt_abs_$N($T a) { return a < 0 ? 0 - ($U)a : ($U)a; }"},
    {"ploopt_floordiv_$N", "static inline $T ploopt_floordiv_$N($T a, $T b) {\n"
                           "    return a / b - (a % b != 0 && (a < 0) != (b < 0));\n"
                           "}"},
    {"ploopt_ceildiv_$N", "static inline $T ploopt_ceildiv_$N($T a, $T b) {\n"
                          "    return a / b + (a % b != 0 && (a < 0) == (b < 0));\n"
                          "}"},
    {"ploopt_ceildivu_$N",
     "static inline $T ploopt_ceildivu_$N($T a, $T b) { return a / b + (a % b != 0); }"},
    {"ploopt_mod_$N",
     "static inline $T ploopt_mod_$N($T a, $T b) { return a % b < 0 ? a % b + b : a % b; }"},
    {"ploopt_extend", "/* The low `width` bits as a signed number. */\n"
                      "static inline int64_t ploopt_extend(uint64_t bits, int width) {\n"
                      "    uint64_t sign = (uint64_t)1 << (width - 1);\n"
                      "    return (int64_t)(((bits & (2 * sign - 1)) ^ sign) - sign);\n"
                      "}"},
    {"ploopt_ctpop", "static inline int ploopt_ctpop(uint64_t bits) {\n"
                     "    int count = 0;\n"
                     "    for (; bits; bits &= bits - 1)\n"
                     "        count++;\n"
                     "    return count;\n"
                     "}"},
    {"ploopt_ctlz", "static inline int ploopt_ctlz(uint64_t bits, int width) {\n"
                    "    for (; bits; bits >>= 1)\n"
                    "        width--;\n"
                    "    return width;\n"
                    "}"},
    {"ploopt_cttz", "static inline int ploopt_cttz(uint64_t bits, int width) {\n"
                    "    return bits ? ploopt_ctpop(~bits & (bits - 1)) : width;\n"
                    "}"},
    {"ploopt_ipowi", "static inline uint64_t ploopt_ipowi(int64_t base, int64_t exponent) {\n"
                     "    uint64_t power = exponent >= 0 || base == 1 || base == -1;\n"
                     "    uint64_t square = (uint64_t)base;\n"
                     "    for (uint64_t rest = (uint64_t)exponent; rest; rest >>= 1) {\n"
                     "        power *= rest & 1 ? square : 1;\n"
                     "        square *= square;\n"
                     "    }\n"
                     "    return power;\n"
                     "}"},
    {"ploopt_carries", "static inline bool ploopt_carries(uint64_t a, uint64_t b, int width) {\n"
                       "    return a > (UINT64_MAX >> (64 - width)) - b;\n"
                       "}"},
    {"ploopt_mul_high",
     "/* Bits `width` and up of the product. */\n"
     "static inline uint64_t ploopt_mul_high(uint64_t a, uint64_t b, int width, bool is_signed) {\n"
     "    uint64_t a0 = a & UINT32_MAX, a1 = a >> 32, b0 = b & UINT32_MAX, b1 = b >> 32;\n"
     "    uint64_t first = a1 * b0 + (a0 * b0 >> 32), second = a0 * b1 + (first & UINT32_MAX);\n"
     "    uint64_t high = a1 * b1 + (first >> 32) + (second >> 32);\n"
     "    if (is_signed)\n"
     "        high -= (a >> 63) * b + (b >> 63) * a;\n"
     "    return width == 64 ? high : high << (64 - width) | a * b >> (width & 63);\n"
     "}"},
    {"ploopt_sticky_$N",
     "/* Drops the bits that a double cannot hold, and keeps in its last one whether any was set. "
     "*/\n"
     "static inline $T ploopt_sticky_$N($T x) {\n"
     "    $U bits = ($U)x, size = x > 0 ? bits : 0 - bits;\n"
     "    return size >> 53 && bits & 0x7ff ? ($T)((bits & ~($U)0x7ff) | 0x800) : x;\n"
     "}"},
    {"ploopt_trips_$N",
     "static inline uint64_t ploopt_trips_$N($T lower, $T upper, uint64_t step) {\n"
     "    return lower < upper ? ((uint64_t)upper - (uint64_t)lower - 1) / step + 1 : 0;\n"
     "}"},
    {NULL, NULL}};

static const Helper float_helpers[] = {
    {"PLOOPT_INFINITY_$N", "/* A compiler that is told there are no infinities may drop code that "
                           "holds one. */\n"
                           "#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__\n"
                           "#define PLOOPT_INFINITY_$N $M\n"
                           "#else\n"
                           "#define PLOOPT_INFINITY_$N (($T)INFINITY)\n"
                           "#endif"},
    {"PLOOPT_NAN_$N",
     "#define PLOOPT_NAN_$N(pattern) ((union { $U bits; $T value; }){pattern}.value)"},
    {"PLOOPT_ROUNDED", "/* gcc 12 would fuse this product into a vector of sums and differences, "
                       "whatever it is told. */\n"
                       "#if __GNUC__ == 12 && !defined(__clang__)\n"
                       "#define PLOOPT_ROUNDED(product) __builtin_assoc_barrier(product)\n"
                       "#else\n"
                       "#define PLOOPT_ROUNDED(product) (product)\n"
                       "#endif"},
    {"ploopt_rounding_step",
     "/* What to add to the bits of the nearest value, whose successor in size is `next`. The "
     "modes from 1\n"
     " * on round downward, upward, toward zero, and to the nearest with ties away from zero. */\n"
     "static inline int ploopt_rounding_step(int mode, double exact, double nearest, double next) "
     "{\n"
     "    bool shrinks = mode == 3 || mode == (exact > 0 ? 1 : 2);\n"
     "    if (fabs(nearest) < fabs(exact))\n"
     "        return mode == 4 ? next - exact == exact - nearest : !shrinks;\n"
     "    return -(shrinks && fabs(nearest) > fabs(exact));\n"
     "}"},
    {"ploopt_to_bits_$N", "static inline $U ploopt_to_bits_$N($T x) {\n"
                          "    union { $T value; $U bits; } both = {x};\n"
                          "    return both.bits;\n"
                          "}"},
    {"ploopt_from_bits_$N", "static inline $T ploopt_from_bits_$N($U x) {\n"
                            "    union { $U bits; $T value; } both = {x};\n"
                            "    return both.value;\n"
                            "}"},
    {"ploopt_maximum_$N",
     "/* A NaN wins, and -0 is below +0. */\n"
     "static inline $T ploopt_maximum_$N($T a, $T b) {\n"
     "    $U x = ploopt_to_bits_$N(a > b ? a : b), y = ploopt_to_bits_$N(b > a ? b : a);\n"
     "    return ploopt_from_bits_$N((x & y) | (0 - ($U)isunordered(a, b)));\n"
     "}"},
    {"ploopt_minimum_$N",
     "/* A NaN wins, and -0 is below +0. */\n"
     "static inline $T ploopt_minimum_$N($T a, $T b) {\n"
     "    $U x = ploopt_to_bits_$N(a < b ? a : b), y = ploopt_to_bits_$N(b < a ? b : a);\n"
     "    return ploopt_from_bits_$N(x | y);\n"
     "}"},
    {"ploopt_maxnum_$N", "static inline $T ploopt_maxnum_$N($T a, $T b) {\n"
                         "    return ploopt_maximum_$N(a != a ? b : a, b != b ? a : b);\n"
                         "}"},
    {"ploopt_minnum_$N", "static inline $T ploopt_minnum_$N($T a, $T b) {\n"
                         "    return ploopt_minimum_$N(a != a ? b : a, b != b ? a : b);\n"
                         "}"},
    {"ploopt_within_$N",
     "/* Converting a float that an integer cannot hold would be undefined. */\n"
     "static inline $T ploopt_within_$N($T x, $T least, $T limit) {\n"
     "    return x > least ? (x < limit ? x : least) : least;\n"
     "}"},
    {"ploopt_powi_$N", "static inline double ploopt_powi_$N($T base, int64_t exponent) {\n"
                       "    $T power = 1;\n"
                       "    for (uint64_t rest = ploopt_abs_i64(exponent); rest; rest >>= 1) {\n"
                       "        power *= rest & 1 ? base : 1;\n"
                       "        base *= base;\n"
                       "    }\n"
                       "    return exponent < 0 ? 1.0 / power : power;\n"
                       "}"},
    {"ploopt_round_to_odd",
     "/* Keeps in the last bit whether any were lost, so that rounding again rounds as if once. "
     "*/\n"
     "static inline float ploopt_round_to_odd(double x) {\n"
     "    float near = (float)x;\n"
     "    uint32_t bits = ploopt_to_bits_f32(near) - (fabs((double)near) > fabs(x));\n"
     "    return ploopt_from_bits_f32(bits | (near != x));\n"
     "}"},
    {"ploopt_widen_f16",
     "static inline float ploopt_widen_f16(uint16_t half) {\n"
     "    uint32_t size = half & 0x7fffu, sign = (uint32_t)(half & 0x8000u) << 16;\n"
     "    uint32_t normal = (size << 13) + (size >= 0x7c00 ? 0x70000000u : 0x38000000u);\n"
     "    uint32_t small = ploopt_to_bits_f32((float)(int32_t)size * 0x1p-24f);\n"
     "    uint32_t is_small = 0 - (uint32_t)(size < 0x400);\n"
     "    return ploopt_from_bits_f32(sign | (small & is_small) | (normal & ~is_small));\n"
     "}"},
    {"ploopt_narrow_f16",
     "static inline uint16_t ploopt_narrow_f16(float x) {\n"
     "    uint32_t bits = ploopt_to_bits_f32(x), size = bits & 0x7fffffffu;\n"
     "    uint32_t normal = (size - 0x38000000u + 0xfffu + (size >> 13 & 1)) >> 13;\n"
     "    uint32_t small = ploopt_to_bits_f32(fabsf(x) + 0.5f) - 0x3f000000u;\n"
     "    uint32_t is_small = 0 - (uint32_t)(size < 0x38800000u);\n"
     "    uint32_t half = (small & is_small) | ((normal < 0x7c00 ? normal : 0x7c00) & ~is_small);\n"
     "    return (uint16_t)((bits >> 16 & 0x8000u) | half | (size > 0x7f800000u ? 0x200u : 0));\n"
     "}"},
    {"ploopt_widen_bf16", "static inline float ploopt_widen_bf16(uint16_t half) {\n"
                          "    return ploopt_from_bits_f32((uint32_t)half << 16);\n"
                          "}"},
    {"ploopt_narrow_bf16",
     "static inline uint16_t ploopt_narrow_bf16(float x) {\n"
     "    uint32_t bits = ploopt_to_bits_f32(x), rounded = bits + 0x7fffu + (bits >> 16 & 1);\n"
     "    return (uint16_t)(((bits & 0x7fffffffu) > 0x7f800000u ? bits | 0x400000u : rounded) >> "
     "16);\n"
     "}"},
    {"ploopt_opaque_$N", "/* Hides the value from the compiler, which would fold a call "
                         "differently from the library. */\n"
                         "static inline $T ploopt_opaque_$N($T x) {\n"
                         "    volatile $T hidden = x;\n"
                         "    return hidden;\n"
                         "}"},
    {NULL, NULL}};

static const char keys[] = "NTUSMEFXVLBIP";

/* What each of the keys stands for. */
typedef struct {
    const char *of[sizeof keys - 1];
} Instance;

static const Instance instances[] = {
    {{"i1", "bool", "uint8_t", "1", "", "uint8_t", "float", "ps"}},
    {{"i8", "int8_t", "uint8_t", "1", "", "uint8_t", "float", "ps"}},
    {{"u8", "uint8_t", "uint8_t", "1", "", "uint8_t", "float", "ps"}},
    {{"i16", "int16_t", "uint16_t", "2", "", "uint16_t", "float", "ps"}},
    {{"u16", "uint16_t", "uint16_t", "2", "", "uint16_t", "float", "ps"}},
    {{"i32", "int32_t", "uint32_t", "4", "", "uint32_t", "float", "ps"}},
    {{"u32", "uint32_t", "uint32_t", "4", "", "uint32_t", "float", "ps"}},
    {{"i64", "int64_t", "uint64_t", "8", "", "uint64_t", "double", "pd"}},
    {{"u64", "uint64_t", "uint64_t", "8", "", "uint64_t", "double", "pd"}},
    {{"f32", "float", "uint32_t", "4", "FLT_MAX", "float", "float", "ps"}},
    {{"f64", "double", "uint64_t", "8", "DBL_MAX", "double", "double", "pd"}},
};

static const char **entry_for(Instance *instance, char key) {
    return &instance->of[strchr(keys, key) - keys];
}

static const char *instantiate(Arena *arena, const char *text, Instance instance) {
    Buffer result = {.heap = arena->heap};
    for (; *text; text++) {
        if (*text == '$')
            buffer_add(&result, *entry_for(&instance, *++text));
        else
            buffer_add_char(&result, *text);
    }
    Text copy = text_copy(arena, buffer_text(&result));
    buffer_free(&result);
    return copy.chars;
}

static void list_lanes(Arena *arena, Instance *instance, unsigned long count) {
    const char *names = "", *picks = "", *vector = *entry_for(instance, 'V');
    for (unsigned long i = 0; i < count && count <= MOST_SHUFFLED_LANES; i++) {
        names = text_format(arena, "%s%si%lu", names, i ? ", " : "", i);
        picks = text_format(arena, "%s%sploopt_lane_%s(i%lu < %lu ? a : b, i%lu %% %lu)", picks,
                            i ? ", \\\n    " : "", vector, i, count, i, count);
    }
    *entry_for(instance, 'I') = names;
    *entry_for(instance, 'P') = picks;
}

/* `ending` is such as "f32", or for a vector "f32x16". */
static bool find_instance(Arena *arena, Text ending, bool is_vector, Instance *instance) {
    const char *whole = text_copy(arena, ending).chars;
    Text scalar = {whole, is_vector ? strcspn(whole, "x") : ending.length};
    size_t i = 0;
    while (i < COUNT_OF(instances) && !text_is(scalar, instances[i].of[0]))
        i++;
    if (i == COUNT_OF(instances) || is_vector != (scalar.length < ending.length))
        return false;
    *instance = instances[i];
    if (!is_vector)
        return true;
    const char *lanes = whole + scalar.length + 1;
    unsigned long bytes = strtoul(lanes, NULL, 10) * strtoul(*entry_for(instance, 'S'), NULL, 10);
    *entry_for(instance, 'V') = whole;
    *entry_for(instance, 'L') = lanes;
    *entry_for(instance, 'B') = text_format(arena, "%lu", bytes & (0 - bytes));
    list_lanes(arena, instance, strtoul(lanes, NULL, 10));
    return bytes && !lanes[strspn(lanes, "0123456789")];
}

static const char *text_for(Arena *arena, const Helper *helper, Text name) {
    size_t stem = strcspn(helper->name, "$");
    if (helper->name[stem] == '\0')
        return text_is(name, helper->name) ? helper->text : NULL;
    Instance instance;
    if (name.length <= stem || memcmp(name.chars, helper->name, stem) != 0 ||
        !find_instance(arena, (Text){name.chars + stem, name.length - stem},
                       helper->name[stem + 1] == 'V', &instance))
        return NULL;
    return instantiate(arena, helper->text, instance);
}

/* The helpers are a library, in which one needs another by naming it. */
static void list_needs(Arena *arena, RuntimeDefinition *definition) {
    for (const char *at = definition->text; *at;) {
        Text word = {at, 0};
        while (is_identifier_char(at[word.length]))
            word.length++;
        if (name_is_ours(word))
            VEC_PUSH(arena, &definition->needs, word);
        at += word.length ? word.length : 1;
    }
}

bool runtime_definition(Arena *arena, Text name, RuntimeDefinition *definition) {
    static const Helper *const lists[] = {integer_helpers,      float_helpers,  memory_helpers,
                                          interface_helpers,    vector_helpers, fast_math_helpers,
                                          fast_function_helpers};
    *definition = (RuntimeDefinition){0};
    for (size_t i = 0; i < COUNT_OF(lists) && !definition->text; i++)
        for (const Helper *helper = lists[i]; helper->name && !definition->text; helper++)
            definition->text = text_for(arena, helper, name);
    if (definition->text)
        list_needs(arena, definition);
    return definition->text != NULL;
}
