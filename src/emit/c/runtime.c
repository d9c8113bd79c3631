#include "emit/c/runtime.h"

#include "support/vec.h"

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
    {"ploopt_opaque_$N",
     "/* A compiler that knew the argument would round the call differently from the library. */\n"
     "static inline $T ploopt_opaque_$N($T x) {\n"
     "    volatile $T hidden = x;\n"
     "    return hidden;\n"
     "}"},
    {NULL, NULL}};

static const Helper memory_helpers[] = {
    {"ploopt_fail", "static _Noreturn void ploopt_fail(const char *message) {\n"
                    "    fprintf(stderr, \"%s\\n\", message);\n"
                    "    abort();\n"
                    "}"},
    {"ploopt_times", "/* Saturates, so that too large a buffer fails to be allocated. */\n"
                     "static inline uint64_t ploopt_times(uint64_t a, uint64_t b) {\n"
                     "    return (a | b) >> 32 && b && a > UINT64_MAX / b ? UINT64_MAX : a * b;\n"
                     "}"},
    {"ploopt_allocate",
     "static inline void *ploopt_allocate(uint64_t bytes, size_t alignment) {\n"
     "    void *memory = NULL;\n"
     "    if (bytes <= PTRDIFF_MAX - alignment)\n"
     "        memory = aligned_alloc(alignment, ((size_t)bytes / alignment + 1) * alignment);\n"
     "    if (!memory)\n"
     "        ploopt_fail(\"out of memory\");\n"
     "    return memory;\n"
     "}"},
    {"ploopt_scratch", "/* Memory that the iterations of a loop use in turn. */\n"
                       "typedef struct {\n"
                       "    void *memory;\n"
                       "    uint64_t bytes;\n"
                       "} ploopt_scratch;"},
    {"ploopt_reuse",
     "static inline void *ploopt_reuse(ploopt_scratch *scratch, uint64_t bytes, size_t alignment) "
     "{\n"
     "    if (!scratch->memory || bytes > scratch->bytes) {\n"
     "        free(scratch->memory);\n"
     "        scratch->memory = ploopt_allocate(bytes, alignment);\n"
     "        scratch->bytes = bytes;\n"
     "    }\n"
     "    return scratch->memory;\n"
     "}"},
    {"ploopt_push",
     "/* Adds a buffer to a list whose links stand before the buffers. */\n"
     "static inline void *ploopt_push(void **frame, uint64_t bytes, size_t alignment) {\n"
     "    void **link = ploopt_allocate(bytes >> 63 ? bytes : bytes + alignment, alignment);\n"
     "    *link = *frame;\n"
     "    *frame = link;\n"
     "    return (char *)link + alignment;\n"
     "}"},
    {"ploopt_pop_all", "static inline void ploopt_pop_all(void *frame) {\n"
                       "    while (frame) {\n"
                       "        void *next = *(void **)frame;\n"
                       "        free(frame);\n"
                       "        frame = next;\n"
                       "    }\n"
                       "}"},
    {"ploopt_load_$N", "static inline $T ploopt_load_$N(const void *place) {\n"
                       "    $T value;\n"
                       "    memcpy(&value, place, sizeof value);\n"
                       "    return value;\n"
                       "}"},
    {"ploopt_store_$N", "static inline void ploopt_store_$N(void *place, $T value) {\n"
                        "    memcpy(place, &value, sizeof value);\n"
                        "}"},
    {"PLOOPT_TEN",
     "#define PLOOPT_TEN(...)                                                     \\\n"
     "    __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__,        \\\n"
     "    __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__"},
    {NULL, NULL}};

static const char keys[] = "NTUM";

/* What each of the keys stands for. */
typedef const char *const Instance[sizeof keys - 1];

static Instance instances[] = {
    {"i1", "bool"},
    {"i8", "int8_t"},
    {"u8", "uint8_t"},
    {"i16", "int16_t"},
    {"u16", "uint16_t"},
    {"i32", "int32_t", "uint32_t"},
    {"u32", "uint32_t", "uint32_t"},
    {"i64", "int64_t", "uint64_t"},
    {"u64", "uint64_t", "uint64_t"},
    {"f32", "float", "uint32_t", "FLT_MAX"},
    {"f64", "double", "uint64_t", "DBL_MAX"},
};

static const char *instantiate(Arena *arena, const char *text, Instance instance) {
    Buffer result = {.heap = arena->heap};
    for (; *text; text++) {
        if (*text == '$')
            buffer_add(&result, instance[strchr(keys, *++text) - keys]);
        else
            buffer_add_char(&result, *text);
    }
    Text copy = text_copy(arena, buffer_text(&result));
    buffer_free(&result);
    return copy.chars;
}

static const char *definition(Arena *arena, const Helper *helper, Text name) {
    size_t stem = strcspn(helper->name, "$");
    if (helper->name[stem] == '\0')
        return text_is(name, helper->name) ? helper->text : NULL;
    if (name.length <= stem || memcmp(name.chars, helper->name, stem) != 0)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(instances); i++)
        if (text_is((Text){name.chars + stem, name.length - stem}, instances[i][0]))
            return instantiate(arena, helper->text, instances[i]);
    return NULL;
}

const char *runtime_text(Arena *arena, Text name) {
    static const Helper *const lists[] = {integer_helpers, float_helpers, memory_helpers,
                                          fast_math_helpers};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const Helper *helper = lists[i]; helper->name; helper++) {
            const char *text = definition(arena, helper, name);
            if (text)
                return text;
        }
    }
    return NULL;
}
