/* Expressions of the program's element type, and conditions. */
#include "generator.h"

const char *combiner_name(const Generator *g, Combiner combiner) {
    static const char *const names[][2] = {[COMBINE_ADD] = {"addi", "addf"},
                                           [COMBINE_MULTIPLY] = {"muli", "mulf"},
                                           [COMBINE_MAX] = {"maxsi", "maximumf"},
                                           [COMBINE_MIN] = {"minsi", "minimumf"},
                                           [COMBINE_MAX_NUMBER] = {"maxui", "maxnumf"},
                                           [COMBINE_MIN_NUMBER] = {"minui", "minnumf"},
                                           [COMBINE_SUBTRACT] = {"subi", "subf"}};
    return names[combiner][g->theme->element.is_float];
}

/* MLIR leaves open which zero maxnumf and minnumf return. */
Combiner any_extremum(Generator *g) {
    bool is_max = chance(g, 65);
    if (!g->module->options.upstream && chance(g, 35))
        return is_max ? COMBINE_MAX_NUMBER : COMBINE_MIN_NUMBER;
    return is_max ? COMBINE_MAX : COMBINE_MIN;
}

static const char *binary(Generator *g, const char *name, const char *left, const char *right) {
    return let(g, "arith.%s %s, %s : %s", name, left, right, element(g));
}

const char *combined(Generator *g, Combiner combiner, const char *left, const char *right) {
    return binary(g, combiner_name(g, combiner), left, right);
}

const char *element_as_index(Generator *g, const char *integer) {
    if (is_index(g->theme->element))
        return integer;
    return let(g, "arith.index_cast %s : %s to index", integer, element(g));
}

const char *index_as_element(Generator *g, const char *index) {
    if (is_index(g->theme->element))
        return index;
    if (!g->theme->element.is_float)
        return let(g, "arith.index_cast %s : index to %s", index, element(g));
    const char *integer = let(g, "arith.index_cast %s : index to i32", index);
    return let(g, "arith.sitofp %s : i32 to %s", integer, element(g));
}

const char *any_scalar(Generator *g) {
    if (g->scalars.count && chance(g, 75))
        return chance(g, 40) ? VEC_LAST(&g->scalars) : g->scalars.items[below(g, g->scalars.count)];
    return element_constant(g, between(g, -3, 9));
}

bool may_jump(const Generator *g) {
    return !g->theme->element.is_float || !g->module->options.smooth;
}

static const char *compare(Generator *g, const char *left, const char *right) {
    return let(g, "arith.%s, %s, %s : %s", g->theme->element.is_float ? "cmpf olt" : "cmpi slt",
               left, right, element(g));
}

const char *quotient(Generator *g, const char *left, const char *right) {
    if (g->theme->element.is_float) {
        const char *positive = let(g, "math.absf %s : %s", right, element(g));
        return binary(g, "divf", left, binary(g, "addf", positive, element_constant(g, 10)));
    }
    const char *odd = binary(g, "ori", right, element_constant(g, 1));
    const char *rest = binary(g, chance(g, 50) ? "divui" : "remui", left, odd);
    return binary(g, "addi", left, rest);
}

/* Prefers a divisor that is nonzero only because a loop runs, where no size can wrap to zero. */
static const char *divide(Generator *g, const char *left, const char *right) {
    static const char *const names[] = {"divui", "remui", "divsi", "remsi"};
    LinearSum size = sum_symbol(g, below(g, SIZE_COUNT));
    if (!surely_ordered(g, sum_constant(1), size) || g->theme->element.width < 32)
        return quotient(g, left, right);
    const char *divisor = index_as_element(g, sum_value(g, size));
    return binary(g, g->theme->element.is_float ? "divf" : PICK(g, names), left, divisor);
}

static const char *bend(Generator *g, const char *value) {
    if (!g->theme->element.is_float)
        return binary(g, "xori", value, element_constant(g, between(g, 1, 9)));
    if (g->module->options.upstream || chance(g, 30))
        return let(g, "%s %s : %s", chance(g, 50) ? "math.absf" : "arith.negf", value, element(g));
    value = let(g, "math.tanh %s : %s", value, element(g));
    return chance(g, 50) ? value : let(g, "math.exp %s : %s", value, element(g));
}

/* Mostly sums, since products and maxima soon forget their operands. */
const char *mix(Generator *g, const char *left, const char *right) {
    switch (below(g, 16)) {
    case 0:
        return combined(g, any_extremum(g), left, right);
    case 1:
        return combined(g, COMBINE_MULTIPLY, left, may_jump(g) ? right : element_constant(g, 7));
    case 2:
        return combined(g, COMBINE_ADD, right, divide(g, left, right));
    case 3:
        return combined(g, COMBINE_ADD, left, bend(g, right));
    case 4:
        if (!may_jump(g))
            break;
        return let(g, "arith.select %s, %s, %s : %s", compare(g, left, any_scalar(g)), left, right,
                   element(g));
    case 5:
    case 6:
    case 7:
        return combined(g, COMBINE_SUBTRACT, left, right);
    case 8:
    case 9:
    case 10:
        left = combined(g, COMBINE_MULTIPLY, left, element_constant(g, 3));
        break;
    }
    return combined(g, COMBINE_ADD, left, right);
}

LinearSum any_index(Generator *g) {
    if (g->counter_count && chance(g, 70))
        return sum_counter(below(g, g->counter_count));
    return sum_symbol(g, below(g, SYMBOL_COUNT));
}

const char *index_condition(Generator *g) {
    static const char *const predicates[] = {"slt", "sge", "eq", "ne", "ult"};
    const char *index = sum_value(g, any_index(g));
    const char *limit = integer_constant(g, between(g, 0, 4), "index");
    return let(g, "arith.cmpi %s, %s, %s : index", PICK(g, predicates), index, limit);
}

const char *condition(Generator *g) {
    if (!may_jump(g) || chance(g, 60))
        return index_condition(g);
    const char *left = expression(g, 0);
    return compare(g, left, any_scalar(g));
}

void open_if_not_negative(Generator *g, LinearSum sum) {
    if (sum_is_affine(g, sum)) {
        line(g, "affine.if %s {", sums_as_set(g, sum, false));
        return;
    }
    const char *value = sum_value(g, sum);
    line(g, "scf.if %s {",
         let(g, "arith.cmpi sge, %s, %s : index", value, integer_constant(g, 0, "index")));
}

static const char *leaf(Generator *g) {
    if (chance(g, g->theme->extremes))
        return extreme_element(g);
    if (chance(g, 8))
        return index_as_element(g, sum_value(g, any_index(g)));
    ArrayCell cell = chance(g, 85) ? pick_cell(g, false) : (ArrayCell){0};
    return cell.array ? write_load(g, cell) : any_scalar(g);
}

static const char *conditional_value(Generator *g, unsigned depth) {
    const char *result = let(g, "scf.if %s -> (%s) {", condition(g), element(g));
    for (int branch = 0; branch < 2; branch++) {
        ScopeMark scope = scope_open(g);
        const char *value = expression(g, depth);
        scope_close(g, &scope);
        line(g, "scf.yield %s : %s", value, element(g));
        end_region(g, branch ? "}" : "} else {");
    }
    return result;
}

const char *expression(Generator *g, unsigned depth) {
    if (depth == 0)
        return leaf(g);
    if (oddly(g) && chance(g, 30))
        return chance(g, 50) ? conditional_value(g, depth - 1)
                             : write_scalar_call(g, expression(g, depth - 1));
    const char *left = expression(g, depth - 1);
    const char *right = expression(g, (unsigned)below(g, depth));
    const char *value = mix(g, left, right);
    if (chance(g, 20))
        VEC_PUSH(g->arena, &g->scalars, value);
    return value;
}
