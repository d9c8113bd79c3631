/* Counted loops. Every induction variable is an int64_t. Where stepping past the bound could
 * overflow it, the loop counts its trips instead. */
#include "emit/c/loops.h"
#include "analysis/access.h"

#include "analysis/loop.h"
#include "emit/c/entry.h"
#include "emit/c/memory.h"
#include "ir/reduction.h"
#include "support/checked.h"

static CTerm trip_count(Emitter *e, CTerm lower, CTerm upper, CTerm step) {
    int64_t span;
    if (term_is_constant(lower) && term_is_constant(upper) && term_is_constant(step) &&
        checked_sub(upper.low, lower.low, &span))
        return number(e, span > 0 ? ceil_div(span, step.low) : 0);
    if (term_is(lower, 0) && term_is(step, 1) && upper.low >= 0)
        return upper;
    return CALL(e, "ploopt_trips_i64", lower, upper, step);
}

static void add_dimension(Emitter *e, CLoop *nest, const Value *iv, CTerm lower, CTerm upper,
                          CTerm step) {
    const Type *type = iv->type;
    lower = name_index(e, iv, "_start", signed_view(e, type, lower));
    upper = signed_view(e, type, upper);
    /* OpenMP counts the iterations by a subtraction, which would overflow for an empty loop whose
     * end lies far below its start. */
    int64_t least_length;
    if (has_pragma(nest) && !checked_sub(upper.low, lower.high, &least_length))
        upper = term_max(e->arena, upper, lower, 64);
    upper = name_index(e, iv, "_end", upper);
    if (step.high < 1) /* undefined if it runs */
        step = number(e, 1);
    step.low = step.low < 1 ? 1 : step.low;
    Dimension dim = {iv,
                     lower,
                     upper,
                     step,
                     trip_count(e, lower, upper, step),
                     .is_direct = type->width > 1 && upper.high <= INT64_MAX - (step.high - 1)};
    nest->never_runs |= lower.low >= upper.high;
    bool is_threaded = nest->count < nest->execution.threaded;
    if (!term_is(dim.trips, 1) || (is_threaded && nest->execution.threaded == 1)) {
        nest->dims[nest->count++] = dim;
        return;
    }
    bind_known(e, iv, (uint64_t)lower.low);
    nest->execution.threaded -= is_threaded;
}

static void add_unsigned_dimension(Emitter *e, CLoop *nest, const Op *op) {
    const Value *iv = op_body(op)->args[0];
    CTerm terms[3];
    for (size_t i = 0; i < COUNT_OF(terms); i++)
        terms[i] = unsigned_view(e, iv->type, operand_term(e, op, i));
    CTerm trips = CALL(e, "ploopt_trips_u64", terms[0], terms[1], terms[2]);
    nest->dims[nest->count++] = (Dimension){iv, terms[0], terms[1], terms[2], trips, false};
}

static CTerm bound_term(Emitter *e, const Bound *bound, bool is_lower) {
    return bound->value ? term_for(e, bound->value)
                        : affine_extreme(e, &bound->map, bound->operands, is_lower);
}

static void add_forall_dimensions(Emitter *e, CLoop *nest) {
    size_t next = 0;
    const CTerm *lowers = mixed_list(e, nest->op, "staticLowerBound", &next);
    const CTerm *uppers = mixed_list(e, nest->op, "staticUpperBound", &next);
    const CTerm *steps = mixed_list(e, nest->op, "staticStep", &next);
    const Block *body = op_body(nest->op);
    for (size_t i = 0; i < body->arg_count; i++)
        add_dimension(e, nest, body->args[i], lowers[i], uppers[i], steps[i]);
}

static void add_dimensions(Emitter *e, CLoop *nest, const Loop *loop) {
    if (loop->is_unsigned) {
        add_unsigned_dimension(e, nest, loop->op);
        return;
    }
    for (const LoopDim *dim = loop->dims; dim < loop->dims + loop->dim_count; dim++) {
        CTerm lower = bound_term(e, &dim->lower, true), upper = bound_term(e, &dim->upper, false);
        add_dimension(e, nest, dim->iv, lower, upper,
                      dim->step.value ? term_for(e, dim->step.value)
                                      : number(e, dim->step.constant));
    }
}

/* Carried values */

static OpKind affine_reduction(const Op *op, size_t result) {
    return reduction_op(attr_list_integer(op_attr(op, "reductions"), result));
}

static CTermVec initial_terms(Emitter *e, const Op *op, OperandRange inits) {
    if (!op_is(op, OP_AFFINE_PARALLEL))
        return part_terms(e, operands_in(e, op, inits));
    CTermVec terms = {0};
    for (size_t i = 0; i < op->result_count; i++) {
        const Type *type = op_result(op, i)->type;
        (void)c_type(e, type);
        VEC_PUSH(e->arena, &terms,
                 literal(e, type, reduction_neutral(affine_reduction(op, i), type)));
    }
    return terms;
}

static void declare_carried(Emitter *e, CLoop *nest, CTermVec inits) {
    if (!has_pragma(nest))
        nest->carried = declare_variables(e, results_of(e, nest->op), inits.items);
    for (size_t i = 0; has_pragma(nest) && i < nest->op->result_count; i++)
        declare_reduction(e, nest, i, inits.items[i]);
}

static void emit_reduce(Emitter *e, const CLoop *nest, const Op *reduce) {
    ValueVec combined = {0};
    for (size_t i = 0; i < reduce->region_count; i++) {
        const Block *block = op_region(reduce, i)->first;
        bind_same(e, block->args[0], op_result(nest->op, i));
        bind_same(e, block->args[1], op_operand(reduce, i));
        emit_ops(e, block);
        VEC_PUSH(e->arena, &combined, op_operand(block->last, 0));
    }
    assign_variables(e, nest->carried, LIST_OF(combined));
}

static void emit_affine_reductions(Emitter *e, const CLoop *nest, const Op *yield) {
    for (size_t i = 0; i < yield->operand_count; i++) {
        const Value *result = op_result(nest->op, i);
        CTerm next = combine(e, affine_reduction(nest->op, i), result->type, term_for(e, result),
                             operand_term(e, yield, i));
        OWNED_LINE(e, nest->carried.items[i], "$ = $;", term_variable(nest->carried.items[i]),
                   next);
    }
}

static void emit_body(Emitter *e, const CLoop *nest) {
    const Op *op = nest->op;
    const Block *body = op_body(op);
    if (op_is(op, OP_SCF_FOR) || op_is(op, OP_AFFINE_FOR)) {
        for (size_t i = 0; i < op->result_count; i++)
            bind_same(e, body->args[1 + i], op_result(op, i));
        emit_region(e, body->region, nest->carried);
        return;
    }
    Variable *outer_frame = open_frame(e, body->region);
    emit_ops(e, body);
    if (op_is(op, OP_SCF_PARALLEL))
        emit_reduce(e, nest, body->last);
    else if (op_is(op, OP_AFFINE_PARALLEL))
        emit_affine_reductions(e, nest, body->last);
    free_frame(e, outer_frame);
    e->frame = outer_frame;
}

/* Headers */

static Variable *declare_counter(Emitter *e, const Dimension *dim) {
    if (value_has_name(dim->iv))
        return declare_for(e, dim->iv, dim->is_direct ? "" : "_trip");
    char letter[] = "i";
    while (*letter < 'n' && listing_find(&e->listing, letter))
        ++*letter;
    return declare_named(e, letter);
}

/* Opens the loop, and returns its counter. */
static CTerm write_header(Emitter *e, const Dimension *dim) {
    CTerm counter = counter_term(declare_counter(e, dim), dim->is_direct ? "int64_t" : "uint64_t");
    CTerm advance = !dim->is_direct || term_is(dim->step, 1)
                        ? PATTERN(e, "$++", counter)
                        : PATTERN(e, "$ += $", counter, dim->step);
    if (dim->is_direct)
        LINE(e, "for (int64_t $ = $; $; $) {", counter, dim->lower,
             infix(e, counter, "<", dim->upper), advance);
    else
        LINE(e, "for (uint64_t $ = 0; $ < $; $) {", counter, counter,
             cast(e, "uint64_t", dim->trips), advance);
    enter_scope(e);
    return counter;
}

static void bind_induction_variable(Emitter *e, const Dimension *dim, CTerm counter) {
    int64_t low = dim->lower.low, high = dim->upper.high - 1;
    if (dim->is_direct) {
        if (term_is_constant(dim->trips) && term_is_constant(dim->step))
            high = low + (dim->trips.low - 1) * dim->step.low;
        bind_term(e, dim->iv, term_within(counter, low, high));
        return;
    }
    CTerm distance = infix(e, counter, "*", cast(e, "uint64_t", dim->step));
    CTerm value =
        wrap_to(e, dim->iv->type, infix(e, cast(e, "uint64_t", dim->lower), "+", distance));
    bool is_bounded = dim->iv->type->width > 1 && low > INT64_MIN;
    define(e, dim->iv, is_bounded ? term_within(value, low, high) : value);
}

static void emit_nest(Emitter *e, const CLoop *nest) {
    size_t *scopes = ARENA_ARRAY(e->arena, size_t, nest->count);
    CTerm *counters = ARENA_ARRAY(e->arena, CTerm, nest->count);
    for (size_t i = 0; i < nest->count; i++) {
        scopes[i] = e->listing.scope.count;
        write_pragma(e, nest, i);
        counters[i] = write_header(e, &nest->dims[i]);
    }
    for (size_t i = 0; i < nest->count; i++)
        bind_induction_variable(e, &nest->dims[i], counters[i]);
    bool was_in_threads = e->in_threads;
    e->in_threads |= nest->execution.threaded > 0;
    e->loop_depth++;
    emit_body(e, nest);
    e->loop_depth--;
    e->in_threads = was_in_threads;
    for (size_t i = nest->count; i-- > 0;)
        leave_scope(e, scopes[i], "}");
}

/* Scratch memory is made once for each thread, or else once for the outermost loop. */
static void emit_with_scratch(Emitter *e, const CLoop *nest) {
    bool starts_team = nest->execution.threaded && !e->in_team;
    if ((e->loop_depth > 0 && !starts_team) || !loop_has_scratch(nest->op)) {
        emit_nest(e, nest);
        return;
    }
    if (starts_team)
        LINE(e, "#pragma omp parallel$", condition_clause(e, nest));
    plain_line(e, "{");
    size_t scope = enter_scope(e);
    VariableVec scratch = open_scratch(e, nest->op);
    e->in_team |= starts_team;
    emit_nest(e, nest);
    e->in_team &= !starts_team;
    close_scratch(e, scratch);
    leave_scope(e, scope, "}");
}

/* A single inner loop has its `omp simd` to go by. More gain by knowing that buffers are apart. */
static bool needs_region(const CLoop *nest) {
    size_t loops = 0;
    for (const Op *op = nest->op; op; op = walk_next(nest->op, op))
        loops += op_is_loop(op);
    return loops > 2 && nest->carried.count == 0 && !loop_has_scratch(nest->op);
}

/* The threads wait for each other outside the function, where no `restrict` pointer hides what the
 * others have written. */
static void emit_version(Emitter *e, const CLoop *given) {
    if (!given->execution.threaded || !needs_region(given)) {
        emit_with_scratch(e, given);
        return;
    }
    CLoop nest = *given;
    bool was_in_team = e->in_team;
    ThreadFunction region = begin_thread_function(e);
    nest.is_region = e->in_team = true;
    emit_nest(e, &nest);
    e->in_team = was_in_team;
    CTerm call = end_thread_function(e, region);
    if (!was_in_team)
        LINE(e, "#pragma omp parallel$", condition_clause(e, &nest));
    LINE(e, "$;", call);
    if (was_in_team)
        plain_line(e, "#pragma omp barrier");
}

/* A parallel region costs a third of a microsecond even if its condition fails. So a loop that may
 * be entered often is written twice. The plain one is first, as it uses the scratch from outside.
 */
static void emit_versions(Emitter *e, const CLoop *nest) {
    CTerm test = nest->execution.threaded ? thread_test(e, nest) : (CTerm){0};
    if (is_missing(test) || !(op_is_repeated(nest->op) || e->entry->is_static)) {
        emit_version(e, nest);
        return;
    }
    CLoop plain = *nest, threaded = *nest;
    plain.execution = (Execution){.is_simd = nest->execution.is_simd};
    threaded.execution.min_trips = 0;
    LINE(e, "if ($) {", prefix(e, "!", test));
    size_t scope = enter_scope(e);
    emit_with_scratch(e, &plain);
    leave_scope(e, scope, "} else {");
    scope = enter_scope(e);
    emit_version(e, &threaded);
    leave_scope(e, scope, "}");
}

void emit_loop(Emitter *e, const Op *op) {
    CLoop nest = {.op = op,
                  .execution = execution_of(op),
                  .dims = ARENA_ARRAY(e->arena, Dimension, op_body(op)->arg_count)};
    Loop loop = {0};
    for (size_t i = 0; i < op_body(op)->arg_count; i++)
        (void)parts_of(e, op_body(op)->args[i]->type);
    if (op_is(op, OP_SCF_FORALL)) {
        add_forall_dimensions(e, &nest);
    } else {
        loop = loop_view(e->arena, op);
        add_dimensions(e, &nest, &loop);
    }
    if (nest.never_runs || nest.count == 0)
        nest.execution = (Execution){0};
    else if (nest.dims[nest.count - 1].iv->index + 1u <
             (loop.op ? loop.dim_count : op_body(op)->arg_count))
        nest.execution.is_simd = false; /* the dimension that was meant runs once */
    e->uses_openmp |= has_pragma(&nest);
    declare_carried(e, &nest, initial_terms(e, op, loop.inits));
    if (!nest.never_runs)
        emit_versions(e, &nest);
}
