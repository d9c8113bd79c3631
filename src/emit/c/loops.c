/* Counted loops. Every induction variable is an int64_t. Where stepping past the bound could
 * overflow it, the loop counts its trips instead. */
#include "emit/c/emitter.h"

#include "support/checked.h"

typedef struct {
    const Op *op;
    Dimension *dims; /* those that do not run exactly once */
    size_t count;
    bool never_runs;
    Schedule schedule;
    VariableVec carried;
} Nest;

static CTerm trip_count(Emitter *e, CTerm lower, CTerm upper, CTerm step) {
    int64_t span;
    if (term_is_constant(lower) && term_is_constant(upper) && term_is_constant(step) &&
        checked_sub(upper.low, lower.low, &span))
        return term_integer(e->arena, span > 0 ? ceil_div(span, step.low) : 0);
    if (term_is(lower, 0) && term_is(step, 1) && upper.low >= 0)
        return upper;
    return term_of(FORMAT(e, "ploopt_trips_i64(%s, %s, %s)", lower.text, upper.text, step.text));
}

static void add_dimension(Emitter *e, Nest *nest, const Value *iv, CTerm lower, CTerm upper,
                          CTerm step) {
    const Type *type = iv->type;
    lower = name_index(e, iv, "_start", signed_view(e, type, lower));
    upper = name_index(e, iv, "_end", signed_view(e, type, upper));
    if (step.high < 1) /* undefined if it runs */
        step = term_integer(e->arena, 1);
    step.low = step.low < 1 ? 1 : step.low;
    Dimension dim = {iv,
                     lower,
                     upper,
                     step,
                     trip_count(e, lower, upper, step),
                     .is_direct = type->width > 1 && upper.high <= INT64_MAX - (step.high - 1)};
    nest->never_runs |= lower.low >= upper.high;
    if (term_is(dim.trips, 1))
        bind_known(e, iv, (uint64_t)lower.low);
    else
        nest->dims[nest->count++] = dim;
}

static void add_unsigned_dimension(Emitter *e, Nest *nest, const Op *op) {
    const Value *iv = op_body(op)->args[0];
    CTerm terms[3];
    for (size_t i = 0; i < COUNT_OF(terms); i++)
        terms[i] = term_of(unsigned_view(e, iv->type, operand_term(e, op, i)));
    CTerm trips = term_of(
        FORMAT(e, "ploopt_trips_u64(%s, %s, %s)", terms[0].text, terms[1].text, terms[2].text));
    nest->dims[nest->count++] = (Dimension){iv, terms[0], terms[1], terms[2], trips, false};
}

static CTerm bound_term(Emitter *e, const Bound *bound, bool is_lower) {
    return bound->value ? term_for(e, bound->value)
                        : affine_extreme(e, &bound->map, bound->operands, is_lower);
}

static void add_forall_dimensions(Emitter *e, Nest *nest) {
    size_t next = 0;
    const CTerm *lowers = mixed_list(e, nest->op, "staticLowerBound", &next);
    const CTerm *uppers = mixed_list(e, nest->op, "staticUpperBound", &next);
    const CTerm *steps = mixed_list(e, nest->op, "staticStep", &next);
    const Block *body = op_body(nest->op);
    for (size_t i = 0; i < body->arg_count; i++)
        add_dimension(e, nest, body->args[i], lowers[i], uppers[i], steps[i]);
}

static void add_dimensions(Emitter *e, Nest *nest, const Loop *loop) {
    if (loop->is_unsigned) {
        add_unsigned_dimension(e, nest, loop->op);
        return;
    }
    for (const LoopDim *dim = loop->dims; dim < loop->dims + loop->dim_count; dim++) {
        CTerm lower = bound_term(e, &dim->lower, true), upper = bound_term(e, &dim->upper, false);
        add_dimension(e, nest, dim->iv, lower, upper,
                      dim->step.value ? term_for(e, dim->step.value)
                                      : term_integer(e->arena, dim->step.constant));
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

/* OpenMP adds the partial results in the variable's own type, where a sign could overflow. */
static void declare_carried(Emitter *e, Nest *nest, CTermVec inits) {
    if (!nest->schedule.threaded && !nest->schedule.is_simd) {
        nest->carried = declare_variables(e, results_of(e, nest->op), inits.items);
        return;
    }
    for (size_t i = 0; i < nest->op->result_count; i++) {
        const Value *result = op_result(nest->op, i);
        const char *type = c_type(e, result->type);
        bool wraps = result->type->kind != TYPE_FLOAT && strchr("+*", *nest->schedule.operators[i]);
        Variable *variable = declare_for(e, result, "");
        OWNED_LINE(e, variable, "%s%s %s = %s;", wraps ? "u" : "", type, variable->name,
                   inits.items[i].text);
        bind_term(e, result,
                  term_of(wraps ? FORMAT(e, "(%s)%s", type, variable->name) : variable->name));
        VEC_PUSH(e->arena, &nest->carried, variable);
    }
}

static void emit_reduce(Emitter *e, const Nest *nest, const Op *reduce) {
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

static void emit_affine_reductions(Emitter *e, const Nest *nest, const Op *yield) {
    for (size_t i = 0; i < yield->operand_count; i++) {
        const Value *result = op_result(nest->op, i);
        CTerm next = combine(e, affine_reduction(nest->op, i), result->type, term_for(e, result),
                             operand_term(e, yield, i));
        OWNED_LINE(e, nest->carried.items[i], "%s = %s;", nest->carried.items[i]->name, next.text);
    }
}

static void emit_body(Emitter *e, const Nest *nest) {
    const Op *op = nest->op;
    const Block *body = op_body(op);
    if (op_is(op, OP_SCF_FOR) || op_is(op, OP_AFFINE_FOR)) {
        for (size_t i = 0; i < op->result_count; i++)
            bind_same(e, body->args[1 + i], op_result(op, i));
        emit_region(e, body->region, nest->carried);
        return;
    }
    open_frame(e, body->region);
    emit_ops(e, body);
    if (op_is(op, OP_SCF_PARALLEL))
        emit_reduce(e, nest, body->last);
    else if (op_is(op, OP_AFFINE_PARALLEL))
        emit_affine_reductions(e, nest, body->last);
    close_frame(e, body->region);
}

/* Headers */

static const char *reduction_clauses(Emitter *e, const Nest *nest) {
    CTermVec clauses = {0};
    for (size_t i = 0; i < nest->carried.count; i++)
        VEC_PUSH(e->arena, &clauses,
                 term_of(FORMAT(e, " reduction(%s : %s)", nest->schedule.operators[i],
                                nest->carried.items[i]->name)));
    return join(e, clauses, "");
}

static const char *condition_clause(Emitter *e, const Schedule *schedule) {
    return schedule->condition ? FORMAT(e, " if (parallel : %s)", schedule->condition) : "";
}

/* `has_team` says that the threads have been started. */
static void write_pragma(Emitter *e, const Nest *nest, size_t at, bool has_team) {
    const Schedule *schedule = &nest->schedule;
    bool is_simd = schedule->is_simd && at + 1 == nest->count;
    if (at == 0 && schedule->threaded)
        LINE(e, "#pragma omp %sfor%s%s%s%s%s", has_team ? "" : "parallel ", is_simd ? " simd" : "",
             schedule->threaded > 1 ? FORMAT(e, " collapse(%zu)", schedule->threaded) : "",
             schedule->is_uneven ? " schedule(static, 1)" : "", reduction_clauses(e, nest),
             has_team ? "" : condition_clause(e, schedule));
    else if (is_simd)
        LINE(e, "#pragma omp simd%s", reduction_clauses(e, nest));
}

static Variable *declare_counter(Emitter *e, const Dimension *dim) {
    if (value_has_name(dim->iv))
        return declare_for(e, dim->iv, dim->is_direct ? "" : "_trip");
    char letter[] = "i";
    while (*letter < 'n' && listing_find(&e->listing, letter))
        ++*letter;
    return declare_named(e, letter);
}

/* Opens the loop, and returns the name of its counter. */
static const char *write_header(Emitter *e, const Dimension *dim) {
    const char *name = declare_counter(e, dim)->name;
    const char *advance = !dim->is_direct || term_is(dim->step, 1)
                              ? FORMAT(e, "%s++", name)
                              : FORMAT(e, "%s += %s", name, dim->step.text);
    if (dim->is_direct)
        LINE(e, "for (int64_t %s = %s; %s < %s; %s) {", name, dim->lower.text, name,
             dim->upper.text, advance);
    else
        LINE(e, "for (uint64_t %s = 0; %s < (uint64_t)%s; %s) {", name, name, dim->trips.text,
             advance);
    enter_scope(e);
    return name;
}

static void bind_induction_variable(Emitter *e, const Dimension *dim, const char *counter) {
    CTerm term = {counter, BINDS_TIGHTLY, dim->lower.low, dim->upper.high - 1};
    if (dim->is_direct) {
        if (term_is_constant(dim->trips) && term_is_constant(dim->step))
            term.high = term.low + (dim->trips.low - 1) * dim->step.low;
        bind_term(e, dim->iv, term);
        return;
    }
    CTerm value = wrap_to(
        e, dim->iv->type,
        FORMAT(e, "(uint64_t)%s + %s * (uint64_t)%s", dim->lower.text, counter, dim->step.text));
    bool is_bounded = dim->iv->type->width > 1 && term.low > INT64_MIN;
    define(e, dim->iv,
           is_bounded ? (CTerm){value.text, value.binding, term.low, term.high} : value);
}

static void emit_nest(Emitter *e, const Nest *nest, bool has_team) {
    size_t *scopes = ARENA_ARRAY(e->arena, size_t, nest->count);
    const char **counters = ARENA_ARRAY(e->arena, const char *, nest->count);
    for (size_t i = 0; i < nest->count; i++) {
        scopes[i] = e->listing.scope.count;
        write_pragma(e, nest, i, has_team);
        counters[i] = write_header(e, &nest->dims[i]);
    }
    for (size_t i = 0; i < nest->count; i++)
        bind_induction_variable(e, &nest->dims[i], counters[i]);
    bool was_in_threads = e->in_threads;
    e->in_threads |= nest->schedule.threaded > 0;
    e->loop_depth++;
    emit_body(e, nest);
    e->loop_depth--;
    e->in_threads = was_in_threads;
    for (size_t i = nest->count; i-- > 0;)
        leave_scope(e, scopes[i], "}");
}

/* Scratch memory is made once for each thread, or else once for the outermost loop. */
static void emit_with_scratch(Emitter *e, const Nest *nest) {
    bool is_threaded = nest->schedule.threaded > 0;
    if ((e->loop_depth > 0 && !is_threaded) || !loop_has_scratch(e, nest->op)) {
        emit_nest(e, nest, false);
        return;
    }
    if (is_threaded)
        LINE(e, "#pragma omp parallel%s", condition_clause(e, &nest->schedule));
    LINE(e, "{");
    size_t scope = enter_scope(e);
    VariableVec scratch = open_scratch(e, nest->op);
    emit_nest(e, nest, is_threaded);
    close_scratch(e, scratch);
    leave_scope(e, scope, "}");
}

void emit_loop(Emitter *e, const Op *op) {
    Nest nest = {.op = op, .dims = ARENA_ARRAY(e->arena, Dimension, op_body(op)->arg_count)};
    Loop loop = {0};
    for (size_t i = 0; i < op_body(op)->arg_count; i++)
        (void)parts_of(e, op_body(op)->args[i]->type);
    if (op_is(op, OP_SCF_FORALL)) {
        add_forall_dimensions(e, &nest);
    } else {
        loop = loop_view(e->arena, op);
        add_dimensions(e, &nest, &loop);
    }
    if (!nest.never_runs)
        nest.schedule = schedule_loop(e, op, nest.dims, nest.count);
    e->uses_openmp |= nest.schedule.threaded || nest.schedule.is_simd;
    declare_carried(e, &nest, initial_terms(e, op, loop.inits));
    if (!nest.never_runs)
        emit_with_scratch(e, &nest);
}
