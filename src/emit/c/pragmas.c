/* The pragmas that say how a loop runs, as its marks of ir/execution.h ask. */
#include "analysis/machine.h"
#include "analysis/reduction.h"
#include "emit/c/loops.h"

#include <math.h>

static OpKind combiner_of(const CLoop *nest, size_t result) {
    return reduction_of_result(nest->op, result).combiner;
}

static const char *openmp_operator(OpKind combiner) {
    static const char *const operators[OP_KIND_COUNT] = {
        [OP_ARITH_ADDF] = "+",      [OP_ARITH_MULF] = "*",       [OP_ARITH_MAXIMUMF] = "max",
        [OP_ARITH_MAXNUMF] = "max", [OP_ARITH_MINIMUMF] = "min", [OP_ARITH_MINNUMF] = "min",
        [OP_ARITH_ADDI] = "+",      [OP_ARITH_MULI] = "*",       [OP_ARITH_MAXSI] = "max",
        [OP_ARITH_MINSI] = "min",   [OP_ARITH_ANDI] = "&",       [OP_ARITH_ORI] = "|",
        [OP_ARITH_XORI] = "^"};
    assert(operators[combiner]);
    return operators[combiner];
}

/* OpenMP combines the partial results in the variable's own type, where a sign could overflow. Its
 * maximum and minimum would keep the NaN that maxnumf and minnumf start from. */
void declare_reduction(Emitter *e, CLoop *nest, size_t index, CTerm init) {
    const Value *result = op_result(nest->op, index);
    const char *type = c_type(e, result->type);
    OpKind combiner = combiner_of(nest, index);
    bool wraps = combiner == OP_ARITH_ADDI || combiner == OP_ARITH_MULI;
    bool skips_nan = combiner == OP_ARITH_MAXNUMF || combiner == OP_ARITH_MINNUMF;
    if (skips_nan) {
        double farthest = combiner == OP_ARITH_MAXNUMF ? -INFINITY : INFINITY;
        init = combine(e, combiner, result->type, init,
                       literal(e, result->type, float_encode(result->type->format, farthest)));
    }
    Variable *variable = declare_for(e, result, "");
    initialize(e, variable, (CType){.name = wraps ? FORMAT(e, "u%s", type) : type}, init);
    bind_term(e, result, wraps ? cast(e, type, term_variable(variable)) : term_variable(variable));
    meaning_of(e, result)->is_number = skips_nan;
    VEC_PUSH(e->arena, &nest->carried, variable);
}

static CTerm reduction_clauses(Emitter *e, const CLoop *nest) {
    CTermVec clauses = {0};
    for (size_t i = 0; i < nest->carried.count; i++)
        VEC_PUSH(e->arena, &clauses,
                 PATTERN(e, "reduction($ : $)", term_word(openmp_operator(combiner_of(nest, i))),
                         term_variable(nest->carried.items[i])));
    return join(e, clauses, " ");
}

/* In floating point, where the product of the trip counts cannot overflow. */
CTerm thread_test(Emitter *e, const CLoop *nest) {
    double needed = (double)nest->execution.min_trips;
    CTermVec factors = {0};
    for (const Dimension *dim = nest->dims; dim < nest->dims + nest->count; dim++)
        if (term_is_constant(dim->trips))
            needed /= (double)dim->trips.low;
        else
            VEC_PUSH(e->arena, &factors, cast(e, "double", dim->trips));
    if (needed <= 1)
        return (CTerm){0};
    return infix(e, factors.count ? join(e, factors, " * ") : number(e, 1),
                 ">=", WORD(e, "%.0f", ceil(needed)));
}

CTerm condition_clause(Emitter *e, const CLoop *nest) {
    CTerm test = thread_test(e, nest);
    return is_missing(test) ? term_word("") : PATTERN(e, " if (parallel : $)", test);
}

/* The words that tell of a reduction in lanes, which gcc does better without under -ffast-math. */
static CTerm unless_found(Emitter *e, const CLoop *nest, CTerm words) {
    return nest->carried.count && e->fast_math
               ? PATTERN(e, " $", CALL(e, "PLOOPT_UNLESS_FOUND", words))
               : PATTERN(e, " $", words);
}

static void write_thread_pragma(Emitter *e, const CLoop *nest) {
    Execution execution = nest->execution;
    CTerm none = term_word("");
    const char *schedule = execution.is_dynamic  ? " schedule(dynamic)"
                           : execution.is_cyclic ? " schedule(static, 1)"
                                                 : "";
    bool is_simd = execution.is_simd && execution.threaded == nest->count;
    LINE(e, "#pragma omp $for$$$$$", term_word(e->in_team ? "" : "parallel "),
         is_simd ? unless_found(e, nest, term_word("simd")) : none,
         execution.threaded > 1 ? WORD(e, " collapse(%zu)", execution.threaded) : none,
         term_word(schedule),
         nest->carried.count ? PATTERN(e, " $", reduction_clauses(e, nest)) : none,
         nest->is_region ? term_word(" nowait")
         : e->in_team    ? none
                         : condition_clause(e, nest));
}

/* clang unrolls up to about 300 instructions whole. A loop that stores only to small arrays is a
 * register tile, which needs that. */
static bool is_short_and_stores(const CLoop *nest) {
    enum { MOST_UNROLLED_TRIPS = 128 };
    CTerm trips = nest->dims[nest->count - 1].trips;
    if (nest->carried.count || trips.high > MOST_UNROLLED_TRIPS)
        return false;
    for (const Op *op = nest->op; op; op = walk_next(nest->op, op)) {
        const Value *root = op_is_store(op) ? memref_root(op_memref(op)) : NULL;
        if (root && !(value_op(root) && op_has(value_op(root), ALLOCATES) &&
                      type_element_count(root->type) == trips.high))
            return true;
    }
    return false;
}

/* Its sums already keep the arithmetic units busy, and copies of its long body would only cost
 * the C compiler time. */
static bool is_register_tile(const Machine *machine, const Op *loop) {
    int64_t vectors = 0;
    for (size_t i = 0; i < loop->result_count; i++)
        vectors += op_result(loop, i)->type->kind == TYPE_VECTOR;
    return vectors >= machine->ops_in_flight;
}

void write_pragma(Emitter *e, const CLoop *nest, size_t at) {
    Execution execution = nest->execution;
    if (at == 0 && execution.threaded)
        write_thread_pragma(e, nest);
    else if (is_register_tile(machine_of(e->cx), nest->op))
        LINE(e, "$", term_word("PLOOPT_KEEP_ROLLED"));
    else if (!execution.is_simd || at + 1 < nest->count || at < execution.threaded)
        return;
    else if (is_short_and_stores(nest))
        LINE(e, "$", CALL(e, "PLOOPT_SHORT_SIMD", term_word("")));
    else
        LINE(e, "#pragma omp simd$",
             nest->carried.count ? unless_found(e, nest, reduction_clauses(e, nest))
                                 : term_word(""));
}
