/* The C of vector types. gcc keeps a vector that is wider than the machine's in memory, so the C
 * compiler splits each into parts of the width that it builds for. Builtins stand in for
 * intrinsics, whose header takes gcc longer to read than most kernels take to compile. */
#include "emit/c/runtime.h"

#define BINARY(name, sign)                                                                         \
    {"ploopt_" name "_$V",                                                                         \
     "PLOOPT_ON_VECTORS ploopt_$V ploopt_" name "_$V(ploopt_$V a, ploopt_$V b) {\n"                \
     "    PLOOPT_EACH_PART_$V a.parts[k] " sign "= b.parts[k];\n"                                  \
     "    return a;\n"                                                                             \
     "}"}

/* `otherwise` is for a machine that has no such instruction. */
#define FUSED_MULTIPLY_ADD(name, otherwise)                                                        \
    {"ploopt_" name "_$V",                                                                         \
     "PLOOPT_ON_VECTORS ploopt_$V ploopt_" name "_$V(ploopt_$V a, ploopt_$V b, ploopt_$V c) {\n"   \
     "    PLOOPT_EACH_PART_$V {\n"                                                                 \
     "        ploopt_part_$V x = a.parts[k], y = b.parts[k], z = c.parts[k];\n"                    \
     "#if (defined(__FMA__) || defined(__ARM_FEATURE_FMA)) && "                                    \
     "PLOOPT_HAS_BUILTIN(__builtin_elementwise_fma)\n"                                             \
     "        z = __builtin_elementwise_fma(x, y, z);\n"                                           \
     "#elif PLOOPT_PART_BYTES($B) == 64 && PLOOPT_HAS_BUILTIN(__builtin_ia32_vfmadd$X512_mask)\n"  \
     "        z = __builtin_ia32_vfmadd$X512_mask(x, y, z, -1, 4);\n"                              \
     "#elif PLOOPT_PART_BYTES($B) == 32 && defined(__FMA__) && "                                   \
     "PLOOPT_HAS_BUILTIN(__builtin_ia32_vfmadd$X256)\n"                                            \
     "        z = __builtin_ia32_vfmadd$X256(x, y, z);\n"                                          \
     "#else\n"                                                                                     \
     "        " otherwise ";\n"                                                                    \
     "#endif\n"                                                                                    \
     "        c.parts[k] = z;\n"                                                                   \
     "    }\n"                                                                                     \
     "    return c;\n"                                                                             \
     "}"}

const Helper vector_helpers[] = {
    BINARY("add", "+"),
    BINARY("sub", "-"),
    BINARY("mul", "*"),
    BINARY("div", "/"),
    BINARY("and", "&"),
    BINARY("or", "|"),
    BINARY("xor", "^"),
    FUSED_MULTIPLY_ADD("fast_fma", "z = x * y + z"),
    FUSED_MULTIPLY_ADD(
        "fma", "PLOOPT_EACH(i, ploopt_part_lanes_$V)\n"
               "            PLOOPT_LANE(z, i) = _Generic(($T)0, float: fmaf, double: fma)(\n"
               "                PLOOPT_LANE(x, i), PLOOPT_LANE(y, i), PLOOPT_LANE(z, i))"),
    {"PLOOPT_VECTOR_BYTES",
     "/* A vector is a struct of parts, each a vector of the machine. With 0 they are plain "
     "numbers. */\n"
     "#ifndef PLOOPT_VECTOR_BYTES\n"
     "#if !defined(__GNUC__) || (__GNUC__ < 8 && !defined(__clang__))\n"
     "#define PLOOPT_VECTOR_BYTES 0\n"
     "#elif defined(__AVX512F__)\n"
     "#define PLOOPT_VECTOR_BYTES 64\n"
     "#elif defined(__AVX__)\n"
     "#define PLOOPT_VECTOR_BYTES 32\n"
     "#else\n"
     "#define PLOOPT_VECTOR_BYTES 16\n"
     "#endif\n"
     "#endif\n"
     "#define PLOOPT_PART_BYTES(most) (most < PLOOPT_VECTOR_BYTES ? most : PLOOPT_VECTOR_BYTES)\n"
     "#if PLOOPT_VECTOR_BYTES && defined(__has_builtin)\n"
     "#define PLOOPT_HAS_BUILTIN(name) __has_builtin(name)\n"
     "#else\n"
     "#define PLOOPT_HAS_BUILTIN(name) 0\n"
     "#endif\n"
     "#if !PLOOPT_VECTOR_BYTES\n"
     "#define PLOOPT_ON_VECTORS static inline\n"
     "#elif defined(__clang__) /* it would split vectors that are wider than it prefers */\n"
     "#define PLOOPT_ON_VECTORS \\\n"
     "    static inline __attribute__((always_inline, min_vector_width(8 * PLOOPT_VECTOR_BYTES)))\n"
     "#else\n"
     "#define PLOOPT_ON_VECTORS static inline __attribute__((always_inline))\n"
     "#endif\n"
     "#if PLOOPT_VECTOR_BYTES\n"
     "#define PLOOPT_EACH(i, count) _Pragma(\"GCC unroll 16\") for (int i = 0; i < (int)(count); "
     "i++)\n"
     "#define PLOOPT_LANE(part, i) (part)[i]\n"
     "#else\n"
     "#define PLOOPT_EACH(i, count) for (int i = 0; i < (int)(count); i++)\n"
     "#define PLOOPT_LANE(part, i) (&(part))[i]\n"
     "#endif\n"
     "#ifdef __GNUC__ /* a list of lanes has no braces for the parts, and no vector leaves this "
     "file */\n"
     "#pragma GCC diagnostic ignored \"-Wmissing-braces\"\n"
     "#pragma GCC diagnostic ignored \"-Wpsabi\"\n"
     "#pragma GCC diagnostic ignored \"-Wunused-function\" /* some serve only other machines */\n"
     "#endif"},
    {"ploopt_$V",
     "#if PLOOPT_VECTOR_BYTES\n"
     "typedef $E ploopt_part_$V __attribute__((vector_size(PLOOPT_PART_BYTES($B))));\n"
     "typedef $E ploopt_unaligned_$V\n"
     "    __attribute__((vector_size(PLOOPT_PART_BYTES($B)), aligned(1), may_alias));\n"
     "#else\n"
     "typedef $E ploopt_part_$V;\n"
     "#endif\n"
     "enum { ploopt_part_lanes_$V = sizeof(ploopt_part_$V) / $S };\n"
     "typedef struct {\n"
     "    ploopt_part_$V parts[$L / ploopt_part_lanes_$V];\n"
     "} ploopt_$V;\n"
     "#if PLOOPT_PART_BYTES($B) == $L * $S /* a loop of one step at each use would slow the build "
     "*/\n"
     "#define PLOOPT_EACH_PART_$V const int k = 0;\n"
     "#else\n"
     "#define PLOOPT_EACH_PART_$V PLOOPT_EACH(k, $L / ploopt_part_lanes_$V)\n"
     "#endif"},
    {"PLOOPT_KEEP_ROLLED", "#if PLOOPT_VECTOR_BYTES\n"
                           "#define PLOOPT_KEEP_ROLLED _Pragma(\"GCC unroll 1\")\n"
                           "#else\n"
                           "#define PLOOPT_KEEP_ROLLED\n"
                           "#endif"},
    {"ploopt_load_$V",
     "PLOOPT_ON_VECTORS ploopt_$V ploopt_load_$V(const void *place) {\n"
     "    ploopt_$V v;\n"
     "#if PLOOPT_VECTOR_BYTES\n"
     "    PLOOPT_EACH_PART_$V v.parts[k] = ((const ploopt_unaligned_$V *)place)[k];\n"
     "#else\n"
     "    memcpy(&v, place, sizeof v);\n"
     "#endif\n"
     "    return v;\n"
     "}"},
    {"ploopt_store_$V", "PLOOPT_ON_VECTORS void ploopt_store_$V(void *place, ploopt_$V v) {\n"
                        "#if PLOOPT_VECTOR_BYTES\n"
                        "    PLOOPT_EACH_PART_$V ((ploopt_unaligned_$V *)place)[k] = v.parts[k];\n"
                        "#else\n"
                        "    memcpy(place, &v, sizeof v);\n"
                        "#endif\n"
                        "}"},
    {"ploopt_lanes_$V", "#ifndef PLOOPT_HAS_ploopt_lanes_$V\n"
                        "#define PLOOPT_HAS_ploopt_lanes_$V\n"
                        "typedef struct {\n"
                        "    $T lanes[$L];\n"
                        "} ploopt_lanes_$V;\n"
                        "#endif"},
    {"ploopt_to_lanes_$V", "PLOOPT_ON_VECTORS ploopt_lanes_$V ploopt_to_lanes_$V(ploopt_$V v) {\n"
                           "    ploopt_lanes_$V plain;\n"
                           "    ploopt_store_$V(plain.lanes, v);\n"
                           "    return plain;\n"
                           "}"},
    {"ploopt_splat_$V", "PLOOPT_ON_VECTORS ploopt_$V ploopt_splat_$V($T x) {\n"
                        "    ploopt_$V v;\n"
                        "    PLOOPT_EACH_PART_$V v.parts[k] = ($E)x - (ploopt_part_$V){0};\n"
                        "    return v;\n"
                        "}"},
    {"ploopt_lane_$V",
     "PLOOPT_ON_VECTORS $T ploopt_lane_$V(ploopt_$V v, int i) {\n"
     "    return ($T)PLOOPT_LANE(v.parts[i / ploopt_part_lanes_$V], i % ploopt_part_lanes_$V);\n"
     "}"},
    {"PLOOPT_SHUFFLE_$V",
     "#if PLOOPT_PART_BYTES($B) == $L * $S && PLOOPT_HAS_BUILTIN(__builtin_shufflevector)\n"
     "#define PLOOPT_SHUFFLE_$V(a, b, ...) \\\n"
     "    (ploopt_$V){{__builtin_shufflevector((a).parts[0], (b).parts[0], __VA_ARGS__)}}\n"
     "#else\n"
     "#define PLOOPT_SHUFFLE_$V(a, b, $I) (ploopt_$V){{ \\\n"
     "    $P}}\n"
     "#endif"},
    {"ploopt_first_lanes_$V", "PLOOPT_ON_VECTORS ploopt_$V ploopt_first_lanes_$V(int64_t count) {\n"
                              "    bool lanes[$L];\n"
                              "    for (int i = 0; i < $L; i++)\n"
                              "        lanes[i] = i < count;\n"
                              "    return ploopt_load_$V(lanes);\n"
                              "}"},
    {"PLOOPT_PART_AT",
     "/* A part whose lanes are all off may lie past the end of its buffer, where C has no "
     "pointers. */\n"
     "#define PLOOPT_PART_AT(place, k) (void *)((uintptr_t)place + k * sizeof v.parts[0])"},
    {"ploopt_mask_bits", "static inline unsigned ploopt_mask_bits(int64_t count, int skipped) {\n"
                         "    return count <= skipped ? 0 : count - skipped >= 16 ? 0xffff : (1u "
                         "<< (count - skipped)) - 1;\n"
                         "}"},
    {"ploopt_mask_window",
     "/* 32 bytes, of which those of the lanes below `count` are ones. */\n"
     "static inline const void *ploopt_mask_window(int64_t count, int skipped, int size) {\n"
     "    static const int32_t ones_then_zeros[16] = {-1, -1, -1, -1, -1, -1, -1, -1};\n"
     "    int64_t on = count <= skipped ? 0 : count - skipped > 32 / size ? 32 / size : count - "
     "skipped;\n"
     "    return (const char *)ones_then_zeros + 32 - on * size;\n"
     "}"},
    {"ploopt_x86_$N",
     "#if PLOOPT_VECTOR_BYTES /* the types that the builtins take */\n"
     "typedef $F ploopt_zmm_$N __attribute__((vector_size(64)));\n"
     "typedef $F ploopt_ymm_$N __attribute__((vector_size(32)));\n"
     "#if $S == 8\n"
     "typedef long long ploopt_x86_$N __attribute__((vector_size(32), aligned(1), may_alias));\n"
     "#else\n"
     "typedef int ploopt_x86_$N __attribute__((vector_size(32), aligned(1), may_alias));\n"
     "#endif\n"
     "#endif"},
    {"ploopt_load_first_$V",
     "/* The lanes from `count` on are those of `v`, and their memory is not touched. */\n"
     "PLOOPT_ON_VECTORS ploopt_$V ploopt_load_first_$V(const void *place, int64_t count, ploopt_$V "
     "v) {\n"
     "    enum { LANES = ploopt_part_lanes_$V };\n"
     "#if PLOOPT_PART_BYTES($B) == 64 && $S >= 4 && "
     "PLOOPT_HAS_BUILTIN(__builtin_ia32_loadu$X512_mask)\n"
     "    PLOOPT_EACH_PART_$V v.parts[k] = (ploopt_part_$V)__builtin_ia32_loadu$X512_mask(\n"
     "        PLOOPT_PART_AT(place, k), (ploopt_zmm_$N)v.parts[k], ploopt_mask_bits(count, k "
     "* LANES));\n"
     "#elif PLOOPT_PART_BYTES($B) == 32 && $S >= 4 && "
     "PLOOPT_HAS_BUILTIN(__builtin_ia32_maskload$X256)\n"
     "    PLOOPT_EACH_PART_$V {\n"
     "        ploopt_x86_$N on = *(const ploopt_x86_$N *)ploopt_mask_window(count, k * LANES, "
     "$S);\n"
     "        ploopt_ymm_$N loaded = __builtin_ia32_maskload$X256(PLOOPT_PART_AT(place, k), on);\n"
     "        v.parts[k] = (ploopt_part_$V)((ploopt_x86_$N)loaded | ((ploopt_x86_$N)v.parts[k] & "
     "~on));\n"
     "    }\n"
     "#else\n"
     "    if (count >= $L)\n"
     "        return ploopt_load_$V(place);\n"
     "    PLOOPT_EACH(i, $L)\n"
     "        if (i < count)\n"
     "            PLOOPT_LANE(v.parts[i / LANES], i % LANES) = ($E)ploopt_load_$N((const $T "
     "*)place + i);\n"
     "#endif\n"
     "    return v;\n"
     "}"},
    {"ploopt_store_first_$V",
     "PLOOPT_ON_VECTORS void ploopt_store_first_$V(void *place, int64_t count, ploopt_$V v) {\n"
     "    enum { LANES = ploopt_part_lanes_$V };\n"
     "#if PLOOPT_PART_BYTES($B) == 64 && $S >= 4 && "
     "PLOOPT_HAS_BUILTIN(__builtin_ia32_storeu$X512_mask)\n"
     "    PLOOPT_EACH_PART_$V __builtin_ia32_storeu$X512_mask(\n"
     "        PLOOPT_PART_AT(place, k), (ploopt_zmm_$N)v.parts[k], ploopt_mask_bits(count, k * "
     "LANES));\n"
     "#elif PLOOPT_PART_BYTES($B) == 32 && $S >= 4 && "
     "PLOOPT_HAS_BUILTIN(__builtin_ia32_maskstore$X256)\n"
     "    PLOOPT_EACH_PART_$V __builtin_ia32_maskstore$X256(\n"
     "        PLOOPT_PART_AT(place, k), *(const ploopt_x86_$N *)ploopt_mask_window(count, k * "
     "LANES, $S),\n"
     "        (ploopt_ymm_$N)v.parts[k]);\n"
     "#else\n"
     "    if (count >= $L) {\n"
     "        ploopt_store_$V(place, v);\n"
     "        return;\n"
     "    }\n"
     "    PLOOPT_EACH(i, $L)\n"
     "        if (i < count)\n"
     "            ploopt_store_$N(($T *)place + i, ($T)PLOOPT_LANE(v.parts[i / LANES], i % "
     "LANES));\n"
     "#endif\n"
     "}"},
    {"PLOOPT_SHORT_SIMD", "/* clang would unroll a short loop first, and then no longer know that "
                          "it may use vectors. */\n"
                          "#ifdef __clang__\n"
                          "#define PLOOPT_SHORT_SIMD() _Pragma(\"clang loop "
                          "vectorize(assume_safety) unroll(disable)\")\n"
                          "#else\n"
                          "#define PLOOPT_SHORT_SIMD() _Pragma(\"omp simd\")\n"
                          "#endif"},
    {"ploopt_neg_$V", "PLOOPT_ON_VECTORS ploopt_$V ploopt_neg_$V(ploopt_$V a) {\n"
                      "    PLOOPT_EACH_PART_$V a.parts[k] = -a.parts[k];\n"
                      "    return a;\n"
                      "}"},
    {"ploopt_sum_$V",
     "PLOOPT_ON_VECTORS $T ploopt_sum_$V(ploopt_$V v) {\n"
     "    $T lanes[ploopt_part_lanes_$V], sum = 0;\n"
     "    PLOOPT_EACH(k, $L / ploopt_part_lanes_$V - 1) v.parts[0] += v.parts[k + 1];\n"
     "    memcpy(lanes, &v.parts[0], sizeof lanes);\n"
     "#pragma omp simd PLOOPT_UNLESS_FOUND(reduction(+ : sum))\n"
     "    for (int i = 0; i < ploopt_part_lanes_$V; i++)\n"
     "        sum += lanes[i];\n"
     "    return sum;\n"
     "}"},
    {NULL, NULL}};
