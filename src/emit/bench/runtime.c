/* The part of a benchmark that is the same for every program, as C text. */
#include "emit/bench/parts.h"

/* In pieces, since C11 lets a compiler refuse a string of over 4,095 characters. */
/* clang-format off */
static const char *const pieces[] = {
    "\n"
    "/* The benchmark: it runs each function before and after the pipeline, on equal arguments. */\n"
    "#include <time.h>\n",

    "\n"
    "typedef struct {\n"
    "    const char *name;\n"
    "    char kind; /* f: float, d: double, h: f16, b: bf16, i: an integer, u: an unsigned one */\n"
    "    size_t size; /* of an element, in bytes */\n"
    "    size_t count[2]; /* of elements, before and after */\n"
    "    void *data[2];\n"
    "    /* An argument starts as `bytes`, if it has them. Integers are otherwise below `limit`, and\n"
    "     * floats are laid out in matrices of `rows` by `columns`. */\n"
    "    const unsigned char (*bytes)[BENCH_ROW + 1];\n"
    "    size_t rows, columns;\n"
    "    unsigned limit;\n"
    "    bool is_argument, is_returned, is_freed;\n"
    "    void *start;\n"
    "} bench_array;\n",

    "\n"
    "typedef struct {\n"
    "    const char *name;\n"
    "    bench_array *arrays; /* ends with one that has no name */\n"
    "    void (*call)(bench_array *arrays, int version);\n"
    "} bench_case;\n",

    "\n"
    "static uint64_t bench_state = BENCH_SEED;\n",

    "\n"
    "static uint64_t bench_random(void) {\n"
    "    bench_state = bench_state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);\n"
    "    return bench_state >> 11;\n"
    "}\n",

    "\n"
    "static void *bench_allocate(size_t size) {\n"
    "    void *memory = aligned_alloc(4096, (size / 4096 + 1) * 4096);\n"
    "    if (!memory) {\n"
    "        fputs(\"out of memory\\n\", stderr);\n"
    "        exit(2);\n"
    "    }\n"
    "    return memset(memory, 0, size);\n"
    "}\n",

    "\n"
    "typedef union {\n"
    "    uint8_t u8;\n"
    "    uint16_t u16;\n"
    "    uint32_t u32;\n"
    "    uint64_t u64;\n"
    "    float f;\n"
    "    double d;\n"
    "} bench_element;\n",

    "\n"
    "static void bench_store(bench_array *a, size_t i, uint64_t bits) {\n"
    "    bench_element e = {.u64 = bits};\n"
    "    if (a->size == 1)\n"
    "        e.u8 = (uint8_t)bits;\n"
    "    else if (a->size == 2)\n"
    "        e.u16 = (uint16_t)bits;\n"
    "    else if (a->size == 4)\n"
    "        e.u32 = (uint32_t)bits;\n"
    "    memcpy((char *)a->start + i * a->size, &e, a->size);\n"
    "}\n",

    "\n"
    "static uint64_t bench_bits(const bench_array *a, int version, size_t i) {\n"
    "    bench_element e = {0};\n"
    "    memcpy(&e, (const char *)a->data[version] + i * a->size, a->size);\n"
    "    return a->size == 1 ? e.u8 : a->size == 2 ? e.u16 : a->size == 4 ? e.u32 : e.u64;\n"
    "}\n",

    "\n"
    "static double bench_decode(const bench_array *a, uint64_t bits) {\n"
    "    uint64_t sign = UINT64_C(1) << (8 * a->size - 1);\n"
    "    if (a->kind == 'd')\n"
    "        return (bench_element){.u64 = bits}.d;\n"
    "    if (a->kind == 'f' || a->kind == 'b')\n"
    "        return (bench_element){.u32 = (uint32_t)(a->kind == 'b' ? bits << 16 : bits)}.f;\n"
    "    if (a->kind != 'h')\n"
    "        return a->kind == 'i' && bits & sign ? -(double)(2 * sign - bits) : (double)bits;\n"
    "    int exponent = bits >> 10 & 31, fraction = bits & 1023;\n"
    "    double size = exponent == 31 ? (fraction ? NAN : INFINITY)\n"
    "                  : exponent     ? ldexp(fraction + 1024, exponent - 25)\n"
    "                                 : ldexp(fraction, -24);\n"
    "    return bits & sign ? -size : size;\n"
    "}\n",

    "\n"
    "/* For a small value that is not negative. It is rounded down. */\n"
    "static uint64_t bench_encode(const bench_array *a, double value) {\n"
    "    uint32_t single = (bench_element){.f = (float)value}.u32;\n"
    "    if (a->kind == 'h')\n"
    "        return value < 0x1p-14 ? (uint64_t)ldexp(value, 24) : (single >> 13) - (112u << 10);\n"
    "    return a->kind == 'd' ? (bench_element){.d = value}.u64 : a->kind == 'b' ? single >> 16 : single;\n"
    "}\n",

    "\n"
    "static bool bench_is_float(const bench_array *a) { return a->kind != 'i' && a->kind != 'u'; }\n",

    "\n"
    "/* A matrix has a dominant diagonal, so that products, solves and factorizations stay finite. */\n"
    "static uint64_t bench_seeded(const bench_array *a, size_t i) {\n"
    "    if (!bench_is_float(a))\n"
    "        return bench_random() % a->limit;\n"
    "    double value = ldexp((double)bench_random(), -53);\n"
    "    if (a->rows > 1 && a->columns > 1)\n"
    "        value = value / (double)(a->rows + a->columns) + (i % a->columns == i / a->columns % a->rows);\n"
    "    return bench_encode(a, value);\n"
    "}\n",

    "\n"
    "static void bench_prepare(bench_array *a) {\n"
    "    size_t length = a->count[0] * a->size;\n"
    "    for (int version = 0; version < 2 && !a->is_returned; version++)\n"
    "        a->data[version] = bench_allocate(length);\n"
    "    a->start = a->is_argument ? bench_allocate(length) : NULL;\n"
    "    for (size_t i = 0; a->start && i < a->count[0]; i++) {\n"
    "        uint64_t bits = a->bytes ? 0 : bench_seeded(a, i);\n"
    "        for (size_t at = (i + 1) * a->size; a->bytes && at-- > i * a->size;)\n"
    "            bits = bits << 8 | a->bytes[at / BENCH_ROW][at % BENCH_ROW];\n"
    "        bench_store(a, i, bits);\n"
    "    }\n"
    "}\n",

    "\n"
    "/* Returns the seconds that one call takes. */\n"
    "static double bench_call(const bench_case *c, int version) {\n"
    "    for (bench_array *a = c->arrays; a->name; a++) {\n"
    "        if (a->start)\n"
    "            memcpy(a->data[version], a->start, a->count[0] * a->size);\n"
    "        if (a->is_freed)\n"
    "            free(a->data[version]);\n"
    "    }\n"
    "    struct timespec start, end;\n"
    "    timespec_get(&start, TIME_UTC);\n"
    "    c->call(c->arrays, version);\n"
    "    timespec_get(&end, TIME_UTC);\n"
    "    return (double)(end.tv_sec - start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec);\n"
    "}\n",

    "\n"
    "typedef struct {\n"
    "    double error; /* the largest, relative to the largest magnitude in its array */\n"
    "    size_t not_finite;\n"
    "} bench_findings;\n",

    "\n"
    "/* With fast maths a third of the digits must agree, which leaves room for very long sums. */\n"
    "static bool bench_agrees(const bench_array *a, bench_findings *findings) {\n"
    "    if (a->count[0] != a->count[1]) {\n"
    "        printf(\"  DIFFERENT: %s has %zu elements, not %zu\\n\", a->name, a->count[1], a->count[0]);\n"
    "        return false;\n"
    "    }\n"
    "    int digits = a->kind == 'd' ? 53 : a->kind == 'f' ? 24 : a->kind == 'h' ? 11 : 8;\n"
    "    double scale = DBL_MIN;\n"
    "    for (size_t i = 0; i < a->count[0]; i++) {\n"
    "        double size = fabs(bench_decode(a, bench_bits(a, 0, i)));\n"
    "        scale = size > scale && size <= DBL_MAX ? size : scale;\n"
    "        findings->not_finite += !(size <= DBL_MAX);\n"
    "    }\n"
    "    for (size_t i = 0; i < a->count[0]; i++) {\n"
    "        uint64_t old_bits = bench_bits(a, 0, i), new_bits = bench_bits(a, 1, i);\n"
    "        double before = bench_decode(a, old_bits), after = bench_decode(a, new_bits);\n"
    "        bool is_tolerant = BENCH_FAST_MATH && bench_is_float(a);\n"
    "        if (old_bits == new_bits || (isnan(before) && isnan(after)) ||\n"
    "            (is_tolerant && !isfinite(before)))\n"
    "            continue;\n"
    "        double error = fabs(after - before) / scale;\n"
    "        if (!is_tolerant || !(error <= ldexp(1, -digits / 3))) {\n"
    "            printf(\"  DIFFERENT: element %zu of %s is %.17g, not %.17g\\n\", i, a->name, after, before);\n"
    "            return false;\n"
    "        }\n"
    "        findings->error = error > findings->error ? error : findings->error;\n"
    "    }\n"
    "    return true;\n"
    "}\n",

    "\n"
    "static bool bench_compare(const bench_case *c) {\n"
    "    bench_findings findings = {0};\n"
    "    for (const bench_array *a = c->arrays; a->name; a++)\n"
    "        if (!bench_agrees(a, &findings))\n"
    "            return false;\n"
    "    if (findings.error > 0)\n"
    "        printf(\"  the results agree to %.1e of the largest\", findings.error);\n"
    "    else\n"
    "        printf(\"  the results agree bit for bit\");\n"
    "    if (findings.not_finite)\n"
    "        printf(\", but %zu are infinite or NaN\", findings.not_finite);\n"
    "    printf(\"\\n\");\n"
    "    return true;\n"
    "}\n",

    "\n"
    "/* The two take turns, for half a second each. Noise only adds, so the shortest time counts. */\n"
    "static bool bench_run(const bench_case *c) {\n"
    "    printf(\"%s\\n\", c->name);\n"
    "    fflush(stdout);\n"
    "    for (bench_array *a = c->arrays; a->name; a++)\n"
    "        bench_prepare(a);\n"
    "    double best[2], spent[2];\n"
    "    for (int version = 0; version < 2; version++)\n"
    "        best[version] = spent[version] = bench_call(c, version);\n"
    "    bool agrees = bench_compare(c);\n"
    "    for (int turn = 0; turn < 2 * 100; turn++) {\n"
    "        int version = turn % 2;\n"
    "        double seconds = spent[version] < 0.5 ? bench_call(c, version) : best[version];\n"
    "        best[version] = seconds < best[version] ? seconds : best[version];\n"
    "        spent[version] += seconds;\n"
    "    }\n"
    "    printf(\"  before %12.4f ms\\n  after  %12.4f ms   %.2f times as fast\\n\", 1e3 * best[0],\n"
    "           1e3 * best[1], best[1] > 0 ? best[0] / best[1] : 1);\n"
    "    for (bench_array *a = c->arrays; a->name; a++) {\n"
    "        for (int version = 0; version < 2 && (a->is_freed || !a->is_returned); version++)\n"
    "            free(a->data[version]);\n"
    "        free(a->start);\n"
    "    }\n"
    "    return agrees;\n"
    "}\n",
};
/* clang-format on */

void add_bench_runtime(Buffer *out) {
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        buffer_add(out, pieces[i]);
}
