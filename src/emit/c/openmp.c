/* Which loops get threads and which are marked for vectors.
 *
 * Threads go to the outermost parallel loop that has enough work. `omp simd` goes to an innermost
 * loop whose iterations are independent and whose accesses are contiguous: it spares the compiler
 * the proof, and overrides its judgement, so any doubtful loop is left unmarked. */
#include "emit/c/emitter.h"

#include "analysis/dependence.h"
#include "ir/limits.h"

enum {
    WORK_OF_FUNCTION = 16, /* of a math op or a call */
    USUAL_TRIPS = 256,     /* where the count is not known */
    TRIPS_TO_SHARE = 32,   /* with fewer, one thread may get much more than another */
    TRIPS_FOR_VECTORS = 8, /* a shorter loop is better unrolled */
};

/* Reductions */

/* NULL where the order of combining could change the result by more than is allowed. */
static const char *operator_for(const Emitter *e, OpKind kind, const Type *type) {
    static const char *const operators[OP_KIND_COUNT] = {
        [OP_ARITH_ADDF] = "+",      [OP_ARITH_MULF] = "*",       [OP_ARITH_MAXIMUMF] = "max",
        [OP_ARITH_MAXNUMF] = "max", [OP_ARITH_MINIMUMF] = "min", [OP_ARITH_MINNUMF] = "min",
        [OP_ARITH_ADDI] = "+",      [OP_ARITH_MULI] = "*",       [OP_ARITH_MAXSI] = "max",
        [OP_ARITH_MINSI] = "min",   [OP_ARITH_ANDI] = "&",       [OP_ARITH_ORI] = "|",
        [OP_ARITH_XORI] = "^"};
    if (!type_is_scalar(type) || (type->width != 32 && type->width != 64) ||
        type->signedness != SIGNLESS)
        return NULL;
    return type->kind != TYPE_FLOAT || e->fast_math ? operators[kind] : NULL;
}

static const Use *only_use(const Value *value) {
    return value->uses && !value->uses->next ? value->uses : NULL;
}

/* The kind of op that the use is a step of: subtracting a term and fma are steps of a sum. */
static OpKind step_kind(const Use *use) {
    size_t position = (size_t)(use - use->user->operands);
    OpKind kind = op_kind(use->user);
    if ((kind == OP_ARITH_SUBF && position == 0) || (kind == OP_MATH_FMA && position == 2))
        return OP_ARITH_ADDF;
    return kind == OP_ARITH_SUBI && position == 0 ? OP_ARITH_ADDI : kind;
}

/* The one kind of op by which `value`, used by nothing else, becomes the operand `end`. */
static OpKind chain_kind(const Value *value, const Use *end) {
    OpKind kind = OP_UNKNOWN;
    for (const Use *use = only_use(value); use != end; use = only_use(op_result(use->user, 0))) {
        if (!use || use->user->block != end->user->block || use->user->result_count != 1 ||
            (kind != OP_UNKNOWN && kind != step_kind(use)))
            return OP_UNKNOWN;
        kind = step_kind(use);
    }
    return kind;
}

static OpKind reduction_kind(const Op *loop, size_t result) {
    const Block *body = op_body(loop);
    if (op_is(loop, OP_AFFINE_PARALLEL))
        return reduction_op(attr_list_integer(op_attr(loop, "reductions"), result));
    if (!op_is(loop, OP_SCF_PARALLEL))
        return chain_kind(body->args[1 + result], &body->last->operands[result]);
    const Block *block = op_region(body->last, result)->first;
    bool is_one_op = block->first->next == block->last;
    return is_one_op ? chain_kind(block->args[0], &block->last->operands[0]) : OP_UNKNOWN;
}

static bool find_operators(Emitter *e, const Op *loop, Schedule *schedule) {
    schedule->operators = ARENA_ARRAY(e->arena, const char *, loop->result_count);
    for (size_t i = 0; i < loop->result_count; i++) {
        const Type *type = op_result(loop, i)->type;
        if (!(schedule->operators[i] = operator_for(e, reduction_kind(loop, i), type)))
            return false;
    }
    return true;
}

/* Threads */

static Analysis *analysis_of(Emitter *e) {
    if (!e->analysis)
        e->analysis = analysis_create(e->cx, e->arena, e->facts, e->function);
    return e->analysis;
}

static bool is_parallel(const Op *loop) {
    return op_is(loop, OP_SCF_PARALLEL) || op_is(loop, OP_AFFINE_PARALLEL) ||
           op_is(loop, OP_SCF_FORALL);
}

static bool is_call(const Op *op) {
    return op_is(op, OP_FUNC_CALL) || op_is(op, OP_FUNC_CALL_INDIRECT);
}

static bool is_math_function(const Op *op) {
    return text_starts_with(op->info->name, "math.") && !op_is(op, OP_MATH_ABSF) &&
           !op_is(op, OP_MATH_FMA);
}

/* As in a triangle. The length of a tile, min(i + 8, n) - i, does not. */
static bool grows_with(const Linear *trips, const Value *iv) {
    for (size_t i = 0; i < trips->count; i++)
        if (trips->terms[i].atom->kind == ATOM_MIN || trips->terms[i].atom->kind == ATOM_MAX)
            return false;
    return linear_factor(trips, iv) != 0;
}

/* Sets `is_uneven` where the count goes up or down with `iv`. */
static double estimate_trips(Emitter *e, const Op *op, const Value *iv, bool *is_uneven) {
    if (!op_is_loop(op))
        return op_is(op, OP_SCF_WHILE) || op_is(op, OP_SCF_FORALL) ? USUAL_TRIPS : 1;
    Linears *linears = &analysis_of(e)->linears;
    Loop loop = loop_view(e->arena, op);
    double product = 1;
    for (size_t i = 0; i < loop.dim_count; i++) {
        const Linear *trips = span_trip_count(linears, linear_span(linears, &loop, i));
        int64_t most = trips ? linear_interval(trips).max : INT64_MAX;
        *is_uneven |= trips && grows_with(trips, iv);
        product *= most > INT32_MAX ? USUAL_TRIPS : (most > 0 ? (double)most : 0);
    }
    return product;
}

/* Of running the regions of `parent` once. */
static double estimate_work(Emitter *e, const Op *parent, const Value *iv, bool *is_uneven) {
    double work = 0;
    for (const Op *op = walk_next(parent, parent); op; op = walk_past(parent, op)) {
        if (op->region_count)
            work += estimate_trips(e, op, iv, is_uneven) * estimate_work(e, op, iv, is_uneven);
        else if (!op_has(op, TERMINATOR) && !op_is(op, OP_ARITH_CONSTANT))
            work += is_call(op) || is_math_function(op) ? WORK_OF_FUNCTION : 1;
    }
    return work < e->thread_work ? work : e->thread_work;
}

static bool needs_order(const Emitter *e, const Op *loop) {
    for (const Op *op = loop; op; op = walk_next(loop, op))
        if (op_is(op, OP_MEMREF_ATOMIC_RMW) || op_is(op, OP_MEMREF_GENERIC_ATOMIC_RMW) ||
            (is_call(op) && e->calls_keep_order))
            return true;
    return false;
}

/* Whether a short loop should leave the threads to the longer one that is all of its body. */
static bool child_shares_better(Emitter *e, const Op *loop, double trips) {
    const Op *child = op_is_loop(loop) ? loop_only_child(loop) : NULL;
    bool is_uneven = false;
    if (trips >= TRIPS_TO_SHARE || !child || !is_parallel(child))
        return false;
    double child_trips = estimate_trips(e, child, NULL, &is_uneven);
    return child_trips > trips &&
           child_trips * estimate_work(e, child, NULL, &is_uneven) >= e->thread_work;
}

static void share_among_threads(Emitter *e, const Op *loop, const Dimension *dims, size_t count,
                                Schedule *schedule) {
    double work = estimate_work(e, loop, dims[0].iv, &schedule->is_uneven), known_trips = 1;
    size_t most = count > 1 && op_is_flat(loop) ? count - 1 : count, shared = 0;
    CTermVec unknown = {0};
    for (size_t i = 0; i < count; i++) {
        shared += i < most && known_trips < TRIPS_TO_SHARE;
        if (term_is_constant(dims[i].trips))
            known_trips *= (double)dims[i].trips.low;
        else
            VEC_PUSH(e->arena, &unknown, term_of(FORMAT(e, "(double)%s", dims[i].trips.text)));
    }
    work *= known_trips;
    if (work < 1 || (unknown.count == 0 &&
                     (work < e->thread_work || child_shares_better(e, loop, known_trips))))
        return;
    schedule->threaded = shared;
    if (work < e->thread_work)
        schedule->condition =
            FORMAT(e, "%s > %.0f", join(e, unknown, " * "), e->thread_work / work);
}

/* Vectors */

static bool has_vector_form(const Emitter *e, const Op *op) {
    switch (op_kind(op)) {
    case OP_MATH_EXP:
    case OP_MATH_LOG:
    case OP_MATH_TANH:
    case OP_MATH_ERF:
    case OP_MATH_SQRT:
    case OP_MATH_RSQRT:
        return e->fast_math;
    case OP_ARITH_REMF:
        return false;
    default:
        return !is_math_function(op) && (op_has(op, PURE) || op_is_load(op) || op_is_store(op) ||
                                         op_is(op, OP_SCF_REDUCE) || op_is(op, OP_SCF_IF));
    }
}

/* Whether successive iterations touch successive elements, or a load stays on one. */
static bool is_contiguous(Emitter *e, const Op *access, const Op *loop, const Value *iv) {
    Linears *linears = &analysis_of(e)->linears;
    const Value *memref = op_memref(access);
    int64_t strides[MAX_RANK], offset;
    if (memref->type->rank == UNRANKED || !type_strides(memref->type, strides, &offset))
        return false;
    bool moves = false;
    for (int i = 0; i < memref->type->rank; i++) {
        const Linear *subscript = op_subscript(linears, access, (size_t)i);
        for (size_t j = 0; subscript && j < subscript->count; j++) {
            const LinearTerm *term = &subscript->terms[j];
            const Atom *atom = term->atom;
            if (atom->kind == ATOM_IV && atom->value == iv && term->factor == 1 && strides[i] == 1)
                moves = true;
            else if (atom->kind == ATOM_IV ? atom->value == iv : !atom_is_invariant(atom, loop))
                return false;
        }
        if (!subscript)
            return false;
    }
    return !value_is_inside(memref, loop) && (moves || op_is_load(access));
}

static bool suits_vectors(Emitter *e, const Op *loop, const Dimension *last) {
    if (!last->is_direct || !term_is(last->step, 1) || last->trips.high < TRIPS_FOR_VECTORS)
        return false;
    for (const Op *op = walk_next(loop, loop); op; op = walk_next(loop, op))
        if (!has_vector_form(e, op) ||
            ((op_is_load(op) || op_is_store(op)) && !is_contiguous(e, op, loop, last->iv)))
            return false;
    if (is_parallel(loop))
        return true;
    Footprint footprint = footprint_of(analysis_of(e), loop);
    return !footprint.unknown &&
           !dependence_across(analysis_of(e), &footprint, loop, op_body(loop)->args[0]).source;
}

Schedule schedule_loop(Emitter *e, const Op *loop, const Dimension *dims, size_t count) {
    Schedule schedule = {0};
    if (count == 0 || !find_operators(e, loop, &schedule))
        return schedule;
    if (is_parallel(loop) && !e->in_threads && !needs_order(e, loop))
        share_among_threads(e, loop, dims, count, &schedule);
    schedule.is_simd = suits_vectors(e, loop, &dims[count - 1]);
    return schedule;
}
