/* Computes only the part of a temporary that is read.
 *
 *   for i in 0..n: t[i] = f(s[i])      ->    for i in n-1..n: t[i] = f(s[i])
 *   use(t[n-1])                              use(t[n-1])
 *
 * It goes backwards, so that what `s` is computed from is trimmed in turn. An iteration goes only
 * if all that it writes lies outside the range that is read, in one dimension. Loads that stay
 * within their own iteration's plane of that dimension, as those of a sum do, go with it. */
#include "passes/forward/producer.h"
#include "support/checked.h"
#include "transform/primitives/primitive.h"

/* Each load is compared with each store. */
enum { MAX_USERS = 64 };

/* A loop that is trimmed by less than this loses more by its odd length than it saves. */
enum { LEAST_SHARE = 8 };

typedef struct {
    AccessVec loads, stores;
} Uses;

static bool find_uses(Analysis *analysis, Value *buffer, Uses *uses) {
    OpVec users = {0};
    *uses = (Uses){0};
    if (!allocation_is_local(buffer, analysis->arena, &users) || users.count > MAX_USERS)
        return false;
    for (size_t i = 0; i < users.count; i++) {
        const Op *user = users.items[i];
        if (op_has(user, PURE | FREES))
            continue;
        if (!op_is_load(user) && !op_is_store(user))
            return false;
        Access access = access_of(analysis, user);
        if (access.base != buffer || !access.subscripts)
            return false;
        VEC_PUSH(analysis->arena, op_is_load(user) ? &uses->loads : &uses->stores, access);
    }
    return uses->stores.count > 0;
}

/* The variable that the subscript is, but for a constant. */
static Value *variable_of(const Linear *subscript) {
    bool is_plain = subscript->count == 1 && subscript->terms->factor == 1 &&
                    subscript->terms->atom->kind == ATOM_IV;
    return is_plain ? subscript->terms->atom->value : NULL;
}

static bool has_no_other_effect(const Op *loop, const Op *store) {
    if (loop->result_count > 0)
        return false;
    for (const Op *op = loop; op; op = walk_next(loop, op))
        if (op != store && !op_is_load(op) && !op_has(op, PURE | LOOP) && !op_is(op, OP_SCF_IF) &&
            !op_is(op, OP_SCF_REDUCE))
            return false;
    return true;
}

/* Whether the value reaches nothing but that store, and in the plane that it was loaded from. */
static bool only_feeds_its_plane(const Uses *uses, const Access *load, size_t d) {
    const Value *iv = variable_of(load->subscripts[d]);
    for (size_t i = 0; iv && i < uses->stores.count; i++) {
        const Access *store = &uses->stores.items[i];
        if (store->subscripts[d] == load->subscripts[d] &&
            has_no_other_effect(value_loop(iv), store->op))
            return true;
    }
    return false;
}

/* Its least is above its greatest if nothing is read. */
static Interval range_read(const Uses *uses, size_t d) {
    Interval range = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < uses->loads.count; i++) {
        const Access *load = &uses->loads.items[i];
        Interval own = linear_interval(load->subscripts[d]);
        if (only_feeds_its_plane(uses, load, d))
            continue;
        range.min = own.min < range.min ? own.min : range.min;
        range.max = own.max > range.max ? own.max : range.max;
    }
    return range;
}

typedef enum { STORE_IS_NEEDED, STORE_CAN_BE_TRIMMED, STORE_MUST_STAY } Need;

/* Narrows `values` from the elements that are read to the iterations that write them. */
static Need need_of(Analysis *analysis, const Access *store, size_t d, Interval *values) {
    Interval written = linear_interval(store->subscripts[d]);
    if (written.min >= values->min && written.max <= values->max)
        return STORE_IS_NEEDED;
    Value *iv = variable_of(store->subscripts[d]);
    int64_t offset = store->subscripts[d]->constant;
    if (!iv || loop_check_plain(analysis, iv).reason || written.min < 0 ||
        written.max > MAX_EXTENT || magnitude(offset) > MAX_EXTENT)
        return STORE_MUST_STAY;
    Span span = loop_span(analysis, iv);
    if (!linear_is(span.step, 1) || !linear_is(span.lower, written.min - offset) ||
        !linear_is(span.upper, written.max + 1 - offset) ||
        !has_no_other_effect(value_loop(iv), store->op))
        return STORE_MUST_STAY;
    values->min = (written.min > values->min ? written.min : values->min) - offset;
    values->max = (written.max < values->max ? written.max : values->max) - offset;
    return values->min <= values->max ? STORE_CAN_BE_TRIMMED : STORE_MUST_STAY;
}

/* All the stores are trimmed or none, so that no update finds its element unwritten. */
static bool trim_dimension(PassRun *run, Analysis *analysis, const Uses *uses, size_t d) {
    Linears *linears = &analysis->linears;
    const Value *buffer = uses->stores.items->base;
    Interval read = range_read(uses, d), iterations[MAX_USERS];
    int64_t size = buffer->type->shape[d];
    if (read.min < 0 || read.min > read.max || read.max >= size ||
        size - (read.max - read.min + 1) <= size / LEAST_SHARE)
        return false;
    Need needs[MAX_USERS];
    for (size_t i = 0; i < uses->stores.count; i++) {
        iterations[i] = read;
        needs[i] = need_of(analysis, &uses->stores.items[i], d, &iterations[i]);
        if (needs[i] == STORE_MUST_STAY)
            return false;
    }
    size_t before = run->changes;
    for (size_t i = 0; i < uses->stores.count; i++) {
        const Access *store = &uses->stores.items[i];
        if (needs[i] == STORE_IS_NEEDED)
            continue;
        if (run->settings.explain)
            pass_explain(run, store->op, "computes only the part of %s that is read",
                         buffer_describe(analysis, store->base));
        loop_set_span(analysis, variable_of(store->subscripts[d]),
                      linear_constant(linears, iterations[i].min),
                      linear_constant(linears, iterations[i].max + 1));
        run->changes++;
    }
    return run->changes != before;
}

static void trim_buffer(PassRun *run, Analysis *analysis, Value *buffer) {
    Uses uses;
    bool is_known = find_uses(analysis, buffer, &uses);
    for (size_t d = 0; is_known && d < (size_t)buffer->type->rank; d++)
        if (trim_dimension(run, analysis, &uses, d))
            is_known = find_uses(analysis, buffer, &uses);
}

void trim_producers(PassRun *run, Analysis *analysis, Op *function) {
    ValueVec buffers = stored_buffers(run->arena, function);
    for (size_t i = buffers.count; i-- > 0;)
        trim_buffer(run, analysis, buffers.items[i]);
}
