/* The ends of the types: index arithmetic that wraps, flags that make poison, and special floats.
 */
#include "generator.h"

#include <inttypes.h>

static const char *index_op(Generator *g, const char *name, const char *left, const char *right) {
    return let(g, "arith.%s %s, %s : index", name, left, right);
}

static const char *index_op_with(Generator *g, const char *name, const char *left, int64_t right) {
    return index_op(g, name, left, integer_constant(g, right, "index"));
}

static const char *index_test(Generator *g, const char *left, const char *right) {
    static const char *const predicates[] = {"slt", "sge", "sgt", "ult", "uge", "eq"};
    return let(g, "arith.cmpi %s, %s, %s : index", PICK(g, predicates), left, right);
}

static const char *overflow_once(Generator *g, const char *x) {
    static const int64_t factors[] = {2, 3, -1, 1103515245, INT64_C(1) << 31, INT64_C(1) << 62};
    static const int64_t terms[] = {1, 5, -3, INT64_MAX - 2, INT64_MIN + 2};
    switch (below(g, 5)) {
    case 0:
        return index_op(g, "muli", x, x);
    case 1:
        return index_op_with(g, "addi", x, PICK(g, terms));
    case 2: {
        int64_t bits = between(g, 1, 40);
        x = index_op_with(g, "shli", x, bits);
        return index_op_with(g, chance(g, 70) ? "shrsi" : "shrui", x, bits);
    }
    default:
        return index_op_with(g, "muli", x, PICK(g, factors));
    }
}

/* Exclusive or hides a value from linear forms, and these masks put it near an end. */
const char *wrapping_index(Generator *g) {
    static const int64_t masks[] = {INT64_MAX, INT64_MIN, INT64_C(5) << 32, INT64_C(1) << 62};
    static const char *const divisions[] = {"divsi",      "divui",     "remsi", "remui",
                                            "floordivsi", "ceildivsi", "minsi", "maxui"};
    const char *start = sum_value(g, any_index(g));
    if (chance(g, 65))
        start = index_op_with(g, "xori", start, PICK(g, masks));
    const char *x = overflow_once(g, start);
    while (chance(g, 45))
        x = overflow_once(g, x);
    if (chance(g, 35)) {
        const char *test =
            index_test(g, x, chance(g, 50) ? start : integer_constant(g, 0, "index"));
        return let(g, "arith.select %s, %s, %s : index", test, integer_constant(g, 7, "index"), x);
    }
    const char *division =
        divisions[below(g, g->module->options.upstream ? 4 : COUNT_OF(divisions))];
    return chance(g, 50) ? index_op_with(g, division, x, between(g, 2, 4)) : x;
}

/* An op whose flag may not hold, and whose result is then dropped, beside its plain twin. */
static const char *flagged_twins(Generator *g) {
    const char *x = sum_value(g, any_index(g)), *zero = integer_constant(g, 0, "index");
    const char *one = integer_constant(g, 1, "index"), *name, *flag, *holds;
    if (chance(g, 50)) {
        name = "subi";
        flag = "overflow<nuw>";
        holds = let(g, "arith.cmpi ne, %s, %s : index", x, zero);
    } else if (chance(g, 50)) {
        name = chance(g, 50) ? "shrsi" : "shrui";
        flag = "exact";
        holds = let(g, "arith.cmpi eq, %s, %s : index", index_op(g, "andi", x, one), zero);
    } else {
        name = "addi";
        flag = "overflow<nsw>";
        holds = let(g, "arith.cmpi ne, %s, %s : index", x, zero);
        x = index_op_with(g, "xori", x, INT64_MAX);
    }
    const char *flagged = let(g, "arith.%s %s, %s %s : index", name, x, one, flag);
    const char *plain = index_op(g, name, x, one);
    if (chance(g, 50)) {
        flagged = index_op_with(g, "muli", flagged, 2);
        plain = index_op_with(g, "muli", plain, 2);
    }
    return index_op(g, "addi", let(g, "arith.select %s, %s, %s : index", holds, flagged, zero),
                    plain);
}

/* A prime remainder depends on all the bits, and is small enough for any element. */
const char *extreme_element(Generator *g) {
    const char *index = chance(g, 70) ? wrapping_index(g) : flagged_twins(g);
    return index_as_element(g, index_op_with(g, "remsi", index, 13));
}

/* What softmax and its like start from: the infinity that loses, or a NaN that is ignored. */
const char *extreme_start(Generator *g, Combiner combiner) {
    const Element *type = &g->theme->element;
    bool is_max = combiner == COMBINE_MAX || combiner == COMBINE_MAX_NUMBER;
    if (!type->is_float) {
        int64_t largest = INT64_MAX >> (64 - type->width);
        return integer_constant(g, is_max ? -largest - 1 : largest, type->name);
    }
    if (!type->exponent_width)
        return any_scalar(g);
    unsigned fraction_width = type->width - 1 - type->exponent_width;
    uint64_t bits = ((UINT64_C(1) << type->exponent_width) - 1) << fraction_width;
    bool ignores_nan = combiner == COMBINE_MAX_NUMBER || combiner == COMBINE_MIN_NUMBER;
    if (chance(g, ignores_nan ? 60 : 10))
        bits |= UINT64_C(1) << (fraction_width - 1);
    else if (is_max)
        bits |= UINT64_C(1) << (type->width - 1);
    return let(g, "arith.constant 0x%" PRIX64 " : %s", bits, type->name);
}

/* Reductions and products of types that arith has no scalar ops for. */
void write_uninterpreted_function(Module *module) {
    static const char *const reductions[][2] = {{"vector<4xf32>", "assign"},
                                                {"vector<2x2xi8>", "assign"},
                                                {"ui32", "maxu"},
                                                {"ui8", "addi"},
                                                {"si16", "mins"},
                                                {"si64", "ori"},
                                                {"i128", "muli"},
                                                {"i1", "andi"},
                                                {"complex<f32>", "assign"}};
    Generator function = function_begin(module), *g = &function;
    const char *const *reduction = PICK(g, reductions), *type = reduction[0];
    const char *row = FORMAT(g, "memref<16x%s>", type);
    line(g, "%%t = memref.alloc() : %s", row);
    line(g, "linalg.copy ins(%%a : %s) outs(%%t : %s)", row, row);
    line(g, "%%r = affine.parallel (%%i) = (0) to (16) reduce (\"%s\") -> %s {", reduction[1],
         type);
    line(g, "  %%v = affine.load %%t[%%i] : %s", row);
    line(g, "  affine.yield %%v : %s", type);
    line(g, "}");
    line(g, "memref.dealloc %%t : %s", row);
    line(g, "return %%r : %s", type);
    function_end(g, FORMAT(g, "@other(%%a: %s) -> %s", row, type));
}
