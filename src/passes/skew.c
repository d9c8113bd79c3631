/* The skew pass: adds a multiple of each nest's outermost variable to those of inner loops. */
#include "passes/pass.h"
#include "transform/primitives/shift.h"

#include <inttypes.h>

enum { OPTION_FACTORS };

/* How many loop variables stand outside this one, up to the nest. */
static size_t depth_in(const Op *nest, const Value *iv) {
    size_t depth = iv->index;
    for (const Op *loop = value_loop(iv); loop != nest; depth += loop_dim_count(loop))
        loop = op_enclosing_loop(loop);
    return depth;
}

static int64_t factor_at(const PassRun *run, size_t depth) {
    const OptionValue *factors = &run->options[OPTION_FACTORS];
    if (!factors->is_set)
        return depth == 1;
    return depth > 0 && depth <= factors->count ? factors->integers[depth - 1] : 0;
}

static void skew_nest(PassRun *run, Analysis *analysis, const Op *function, Op *nest) {
    ValueVec ivs = loop_variables_in(run->arena, nest);
    int64_t *factors = ARENA_ARRAY(run->arena, int64_t, ivs.count);
    for (size_t i = 0; i < ivs.count; i++)
        factors[i] = factor_at(run, depth_in(nest, ivs.items[i]));
    if (ivs.count == 1)
        pass_refuse(run, function, nest, "not skewed", "it has no inner loop");
    for (size_t i = 0; i < ivs.count; i++) {
        if (factors[i] == 0)
            continue;
        Value *iv = ivs.items[i];
        const Linear *offset = linear_scale(
            &analysis->linears, linear_of(&analysis->linears, ivs.items[0]), factors[i]);
        Refusal refusal = loop_check_movable(ivs.items[0]);
        if (!refusal.reason)
            refusal = shift_check(analysis, iv, offset);
        if (refusal.reason) {
            pass_refuse(run, function, value_loop(iv), "not skewed",
                        refusal_describe(analysis, refusal));
            continue;
        }
        pass_explain(run, value_loop(iv), "skewed by %" PRId64 " times the outermost variable",
                     factors[i]);
        loop_shift(analysis, iv, offset);
        run->changes++;
    }
}

static void skew_function(PassRun *run, Op *function) {
    pass_for_each_nest(run, function, skew_nest);
}

static const OptionInfo options[] = {
    [OPTION_FACTORS] = {"factors", OPTION_INTEGERS,
                        "the multiple for the loops at each depth below the outermost (1)", 0},
};

const PassInfo skew_pass = {.name = "skew",
                            .summary =
                                "Shifts inner loops by a multiple of the outermost variable.",
                            .change_noun = "loops skewed",
                            .options = options,
                            .option_count = COUNT_OF(options),
                            .run = skew_function};
