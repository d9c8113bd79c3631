/* The linearize pass: splits loops so that their subscripts need no division, and their bodies no
 * test of the loop's variable. The order of the iterations does not change.
 *
 *   for i in 0..n                           for i in 0..n-1: y[i] = x[i+1]
 *     y[i] = x[(i + 1) mod n]        ->     y[n-1] = x[0]
 *
 *   for i in 0..6*32                        for a in 0..6
 *     y[i] = t[i / 32, i mod 32]     ->       for b in 0..32: y[32a + b] = t[a, b]
 */
#include "analysis/contraction.h"
#include "analysis/wraps.h"
#include "ir/limits.h"
#include "passes/pass.h"
#include "support/checked.h"
#include "transform/dead_code.h"
#include "transform/indices.h"
#include "transform/primitives/factor.h"
#include "transform/primitives/split.h"

enum { OPTION_RESHAPES };

/* Cutting both edges off three dimensions makes 27 copies of a body. Past that, or past what a C
 * compiler takes in its stride, the tests stay. */
enum { MAX_COPIES = 32, MAX_ADDED_OPS = 8192 };

typedef struct {
    PassRun *run;
    Analysis *analysis;
    size_t ops_left; /* that the nest at hand may still grow by */
} Linearizer;

static bool is_innermost(const Value *iv) {
    const Op *loop = value_loop(iv);
    return !op_holds_loop(loop) && (size_t)iv->index + 1 == loop_dim_count(loop);
}

/* Cuts */

static bool is_settled(Linears *linears, const Linear *form) {
    const Linear *zero = linear_constant(linears, 0);
    return linear_proves_at_most(linears, zero, form) ||
           linear_proves_at_most(linears, linear_offset(linears, form, 1), zero);
}

/* Where `form` >= 0 starts or stops holding, if only the variable and sizes decide that. */
static bool find_crossing(Linears *linears, const Linear *form, const Value *iv,
                          const Linear **point) {
    const LinearTerm *term = form ? boundary_variable(form) : NULL;
    if (!term || term->atom->value != iv || magnitude(term->factor) > MAX_EXTENT)
        return false;
    const Linear *rest = linear_without(linears, form, term->atom);
    if (!linear_is_invariant(rest, value_loop(iv)) || is_settled(linears, form))
        return false;
    const Linear *quotient = linear_floor_div(linears, rest, (int64_t)magnitude(term->factor));
    *point = term->factor > 0 ? linear_scale(linears, quotient, -1)
                              : linear_offset(linears, quotient, 1);
    return *point != NULL;
}

static bool find_wrap(Linears *linears, const Linear *form, const Value *iv, const Linear **point) {
    for (size_t i = 0; form && i < form->count; i++) {
        const Atom *atom = form->terms[i].atom;
        if (!quotient_steps_once(atom))
            continue;
        const Linear *step =
            linear_scale(linears, linear_constant(linears, atom->interval.max), atom->number);
        if (find_crossing(linears, linear_sub(linears, atom->left, step), iv, point) ||
            find_wrap(linears, atom->left, iv, point))
            return true;
    }
    return false;
}

static bool find_in_comparison(Linears *linears, const Op *op, const Value *iv,
                               const Linear **point) {
    int64_t predicate = op_attr(op, "predicate")->integer;
    if (predicate > CMPI_SGE || !type_is_integer_or_index(op_operand(op, 0)->type))
        return false;
    const Linear *excess = linear_sub(linears, linear_of(linears, op_operand(op, 0)),
                                      linear_of(linears, op_operand(op, 1)));
    bool minds_less = predicate != CMPI_SLE && predicate != CMPI_SGT;
    bool minds_greater = predicate != CMPI_SLT && predicate != CMPI_SGE;
    return (minds_less && find_crossing(linears, excess, iv, point)) ||
           (minds_greater &&
            find_crossing(linears, linear_offset(linears, excess, -1), iv, point)) ||
           find_wrap(linears, excess, iv, point);
}

/* Conjunctions are followed no further than a test of every dimension of a buffer needs. */
enum { MAX_CONJUNCTS = 16 };

static bool find_in_condition(Linears *linears, const Value *condition, const Value *iv,
                              const Linear **point, int *looks_left) {
    const Op *op = value_op(condition);
    if (op_is(op, OP_ARITH_CMPI))
        return find_in_comparison(linears, op, iv, point);
    return (op_is(op, OP_ARITH_ANDI) || op_is(op, OP_ARITH_ORI)) && --*looks_left > 0 &&
           (find_in_condition(linears, op_operand(op, 0), iv, point, looks_left) ||
            find_in_condition(linears, op_operand(op, 1), iv, point, looks_left));
}

/* A wrap in an outer loop costs the inner ones nothing, so it stays. */
static bool find_cut(Analysis *analysis, const Value *iv, const Linear **point) {
    Linears *linears = &analysis->linears;
    const Op *loop = value_loop(iv);
    bool minds_wraps = is_innermost(iv);
    for (const Op *op = loop; op; op = walk_next(loop, op)) {
        if (op_is(op, OP_SCF_IF) &&
            find_in_condition(linears, op_operand(op, 0), iv, point, &(int){MAX_CONJUNCTS}))
            return true;
        if (!minds_wraps || (!op_is_load(op) && !op_is_store(op)))
            continue;
        for (int d = 0; d < op_memref(op)->type->rank; d++)
            if (find_wrap(linears, op_subscript(linears, op, (size_t)d), iv, point))
                return true;
    }
    return false;
}

/* Builds the subscripts anew, since their divisions may have become constants. */
static void rebuild_subscripts(Analysis *analysis, const Op *loop) {
    for (Op *op = (Op *)loop; op; op = walk_next(loop, op)) {
        if (!op_is_load(op) && !op_is_store(op))
            continue;
        const Linear *subscripts[MAX_RANK];
        bool is_known = true;
        for (int d = 0; d < op_memref(op)->type->rank; d++) {
            subscripts[d] = op_subscript(&analysis->linears, op, (size_t)d);
            is_known &= subscripts[d] != NULL;
        }
        if (is_known)
            access_redirect(analysis->cx, analysis->arena, op, op_memref(op), subscripts);
    }
}

/* simplify would fold only the comparisons that intervals decide. */
static void settle_comparisons(Analysis *analysis, const Value *iv) {
    Linears *linears = &analysis->linears;
    const Op *loop = value_loop(iv);
    for (Op *op = (Op *)loop; op; op = walk_next(loop, op)) {
        if (!op_is(op, OP_ARITH_CMPI) || !op_has_uses(op) ||
            !type_is_integer_or_index(op_operand(op, 0)->type))
            continue;
        int64_t predicate = op_attr(op, "predicate")->integer;
        if (predicate < CMPI_SLT || predicate > CMPI_SGE)
            continue;
        bool is_upwards = predicate <= CMPI_SLE, is_strict = predicate % 2 == 0;
        const Linear *low = linear_of(linears, op_operand(op, !is_upwards));
        const Linear *high = linear_of(linears, op_operand(op, is_upwards));
        if (!linear_mentions(linear_sub(linears, high, low), iv))
            continue;
        bool holds = linear_proves_at_most(linears, linear_offset(linears, low, is_strict), high);
        Builder b = builder_before(analysis->cx, op);
        if (holds || linear_proves_at_most(linears, linear_offset(linears, high, !is_strict), low))
            value_replace_uses(op_result(op, 0), build_integer(&b, type_bool(b.cx), -holds));
    }
}

static void cut_within(Linearizer *l, Value *iv);

static void cut_loop(Linearizer *l, Value *iv, bool is_part) {
    Analysis *analysis = l->analysis;
    const Linear *point;
    size_t size = op_size(value_loop(iv));
    if (size <= l->ops_left && find_cut(analysis, iv, &point) &&
        !cut_check(analysis, iv, point).reason) {
        Cut cut = loop_cut(analysis, iv, point);
        if (cut.before && cut.after) {
            pass_explain(l->run, value_loop(iv), "cut where a subscript wraps or a test changes");
            l->run->changes++;
            l->ops_left -= size;
            cut_loop(l, cut.before, true);
            cut_loop(l, cut.after, true);
            return;
        }
    }
    if (is_part)
        settle_comparisons(analysis, iv);
    if (is_part && is_innermost(iv))
        rebuild_subscripts(analysis, value_loop(iv));
    cut_within(l, iv);
}

static void cut_within(Linearizer *l, Value *iv) {
    Op *loop = value_loop(iv);
    if ((size_t)iv->index + 1 < loop_dim_count(loop)) {
        cut_loop(l, op_body(loop)->args[iv->index + 1], false);
        return;
    }
    OpVec inner = outermost_loops_in(l->run->arena, loop);
    for (size_t i = 0; i < inner.count; i++)
        if (op_starts_band(inner.items[i]))
            cut_loop(l, op_body(inner.items[i])->args[0], false);
}

/* Register tiles need a perfect nest, so a product is cut into whole products, one after another.
 * Its levels are parallel and rectangular, which allows any order. */
static void cut_product(Linearizer *l, Op *outer) {
    Analysis *analysis = l->analysis;
    Band band = band_of(analysis, outer);
    size_t size = op_size(outer);
    for (size_t i = 0; i < band.count; i++) {
        Value *iv = band.levels[i].dim.iv;
        const Linear *point;
        if (size > l->ops_left || !find_cut(analysis, iv, &point))
            continue;
        if (band_cut_check(analysis, &band, i, point).reason)
            continue;
        pass_explain(l->run, outer, "cut into two products where a test changes");
        l->run->changes++;
        l->ops_left -= size;
        Op *sequel = band_cut(analysis, &band, i, point);
        settle_comparisons(analysis, iv);
        settle_comparisons(analysis, band_of(analysis, sequel).levels[i].dim.iv);
        cut_product(l, value_loop(band.levels[0].dim.iv));
        cut_product(l, sequel);
        return;
    }
    cut_loop(l, band.levels[0].dim.iv, false);
}

static bool is_product(Analysis *analysis, Op *root) {
    Nest nest = nest_summarise(analysis, root);
    return nest_is_contraction(analysis, &nest);
}

/* Reshapes */

/* Whether the loop that fills the temporary loads narrower numbers. */
static bool is_widened(const Value *buffer) {
    const Use *use = buffer->uses;
    while (use && !op_is_store(use->user))
        use = use->next;
    for (const Op *op = use ? use->user->prev : NULL; op; op = op->prev)
        if (op_is_load(op) && op_result(op, 0)->type->width < buffer->type->element->width)
            return true;
    return false;
}

/* By what the variable is divided in the subscripts of a temporary, or 0. */
static int64_t find_divisor(Analysis *analysis, Value *iv, bool only_if_widened) {
    const Op *loop = value_loop(iv);
    const Linear *variable = linear_of(&analysis->linears, iv);
    for (const Op *op = loop; op; op = walk_next(loop, op)) {
        Access access = op_is_load(op) || op_is_store(op) ? access_of(analysis, op) : (Access){0};
        if (!access.subscripts || !op_is(value_op(access.base), OP_MEMREF_ALLOC))
            continue;
        size_t rank = access_rank(&access);
        if (only_if_widened && (rank == 0 || !is_widened(access.base)))
            continue;
        for (size_t d = rank; d-- > (only_if_widened ? rank - 1 : 0);)
            for (size_t i = 0; i < access.subscripts[d]->count; i++) {
                const Atom *atom = access.subscripts[d]->terms[i].atom;
                if (atom->kind == ATOM_QUOTIENT && atom->left == variable)
                    return atom->number;
            }
    }
    return 0;
}

/* Returns the variable of the new outer loop, or NULL. An inner loop must still fill vectors. */
static Value *split_by_divisor(Linearizer *l, Value *iv, bool only_if_widened) {
    Analysis *analysis = l->analysis;
    int64_t divisor = find_divisor(analysis, iv, only_if_widened);
    int64_t lanes = machine_lanes(analysis->machine, type_float(analysis->cx, FLOAT_F32));
    if (factor_check(analysis, iv, divisor).reason || (is_innermost(iv) && divisor < lanes))
        return NULL;
    pass_explain(l->run, value_loop(iv), "split to follow the shape of a temporary");
    l->run->changes++;
    return loop_factor(analysis, iv, divisor);
}

/* A product reads any shape as it packs, and is tiled best with long loops. It gives that up only
 * to read the narrow numbers that a temporary is made from, with a scale for each block of a row.
 */
static void split_nest(Linearizer *l, Op *root) {
    ValueVec ivs = loop_variables_in(l->run->arena, root);
    bool only_if_widened = is_product(l->analysis, root);
    for (size_t i = 0; i < ivs.count; i++)
        for (Value *iv = ivs.items[i]; iv;)
            iv = split_by_divisor(l, iv, only_if_widened);
}

static bool may_have_work(const Op *function, bool for_reshapes) {
    for (const Op *op = function; op; op = walk_next(function, op))
        if (for_reshapes
                ? op_is(op, OP_MEMREF_COLLAPSE_SHAPE)
                : op_is(op, OP_SCF_IF) || op_is(op, OP_AFFINE_APPLY) || op_is(op, OP_AFFINE_LOAD))
            return true;
    return false;
}

/* A sequential loop around several nests, such as one over time, is no nest itself. */
static void linearize_loops_in(Linearizer *l, const Op *root) {
    OpVec loops = outermost_loops_in(l->run->arena, root);
    for (size_t i = 0; i < loops.count; i++) {
        Op *loop = loops.items[i];
        if (!op_starts_band(loop) ||
            (!loop_is_parallel(loop) && outermost_loops_in(l->run->arena, loop).count > 1)) {
            linearize_loops_in(l, loop);
        } else if (l->run->options[OPTION_RESHAPES].is_set) {
            split_nest(l, loop);
        } else {
            size_t growth = MAX_COPIES * op_size(loop);
            l->ops_left = growth < MAX_ADDED_OPS ? growth : MAX_ADDED_OPS;
            if (is_product(l->analysis, loop))
                cut_product(l, loop);
            else
                cut_loop(l, op_body(loop)->args[0], false);
        }
    }
}

static void linearize_function(PassRun *run, Op *function) {
    if (!may_have_work(function, run->options[OPTION_RESHAPES].is_set))
        return;
    size_t before = run->changes;
    Linearizer l = {run, analysis_create(run->cx, run->arena, run->facts, function), 0};
    linearize_loops_in(&l, function);
    if (run->changes != before)
        erase_dead_ops(run->arena, function);
}

static const OptionInfo options[] = {
    [OPTION_RESHAPES] = {"reshapes", OPTION_FLAG,
                         "instead splits loops to the shapes of the temporaries that they use", 0},
};

const PassInfo linearize_pass = {
    .name = "linearize",
    .summary = "Cuts loops where a subscript wraps around or a test of their variable changes.",
    .change_noun = "loops split",
    .options = options,
    .option_count = COUNT_OF(options),
    .run = linearize_function};
