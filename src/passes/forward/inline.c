/* A load may give way to its producer's formula if it reads an element that this run of the
 * producer wrote, and nothing that the formula reads has changed since. */
#include "passes/forward/producer.h"

#include "ir/clone.h"
#include "transform/dead_code.h"
#include "transform/indices.h"
#include "transform/timeline.h"

enum { MAX_FORMULA = 96, MAX_CONSUMERS = 64 };

typedef struct {
    PassRun *run;
    Analysis *analysis;
    Timeline *timeline;
} Inliner;

static bool find_accesses(Inliner *in, Value *buffer, Producer *p) {
    OpVec users = {0};
    if (!allocation_is_local(buffer, in->run->arena, &users) || users.count > MAX_CONSUMERS)
        return false;
    for (size_t i = 0; i < users.count; i++) {
        Op *user = users.items[i];
        if (op_has(user, PURE | FREES))
            continue;
        if (!op_is_load(user) && (!op_is_store(user) || p->store.op))
            return false;
        Access access = access_of(in->analysis, user);
        if (access.base != buffer || !access.subscripts)
            return false;
        if (op_is_store(user))
            p->store = access;
        else
            VEC_PUSH(in->run->arena, &p->consumers, (Consumer){.load = access});
    }
    return p->store.op && p->consumers.count && type_is_scalar(buffer->type->element);
}

static bool holds_every_load(const Block *block, const Producer *p) {
    for (size_t i = 0; i < p->consumers.count; i++)
        if (!op_ancestor_in(p->consumers.items[i].load.op, block))
            return false;
    return true;
}

static bool find_nest(Inliner *in, Producer *p) {
    for (p->nest = p->store.op; !holds_every_load(p->nest->block, p);) {
        p->nest = op_parent(p->nest);
        if (!op_is_loop(p->nest))
            return false;
        for (size_t d = 0; d < loop_dim_count(p->nest); d++)
            VEC_PUSH(in->run->arena, &p->ivs, op_body(p->nest)->args[d]);
    }
    for (size_t i = 0; i < p->consumers.count; i++) {
        Op *reader = op_ancestor_in(p->consumers.items[i].load.op, p->nest->block);
        if (reader == p->nest || op_has(reader, TERMINATOR) ||
            !timeline_precedes(in->timeline, p->nest, reader))
            return false;
        if (!p->last || timeline_precedes(in->timeline, p->last, reader))
            p->last = reader;
    }
    return true;
}

static bool lists_op(const OpVec *ops, const Op *op) {
    for (size_t i = 0; i < ops->count; i++)
        if (ops->items[i] == op)
            return true;
    return false;
}

static bool add_to_formula(Inliner *in, Producer *p, const Value *value, size_t depth) {
    Op *op = value_op(value);
    if (!value_is_inside(value, p->nest) || lists_op(&p->formula, op))
        return true;
    if (!op)
        return value_loop(value) != NULL;
    if (depth == MAX_FORMULA || op->region_count || !(op_has(op, PURE) || op_is_load(op)))
        return false;
    for (size_t i = 0; i < op->operand_count; i++)
        if (!add_to_formula(in, p, op_operand(op, i), depth + 1))
            return false;
    VEC_PUSH(in->run->arena, &p->formula, op);
    return p->formula.count <= MAX_FORMULA;
}

/* The variable that the subscript is, but for an invariant, or the count of them. */
static size_t variable_in(Linears *linears, const Producer *p, const Linear *subscript) {
    size_t v = 0;
    while (v < p->ivs.count &&
           !(linear_factor(subscript, p->ivs.items[v]) == 1 &&
             linear_is_invariant(
                 linear_sub(linears, subscript, linear_of(linears, p->ivs.items[v])), p->nest)))
        v++;
    return v;
}

/* A load is in bounds, so where the loop reaches the buffer's edge there is nothing to prove. */
static bool was_visited(Linears *linears, Span span, const Linear *point, const Linear *offset,
                        const Linear *size) {
    const Linear *first = linear_add(linears, span.lower, offset);
    return (linear_is(first, 0) || linear_proves_at_most(linears, span.lower, point)) &&
           (linear_add(linears, span.upper, offset) == size ||
            linear_proves_at_most(linears, linear_offset(linears, point, 1), span.upper));
}

static bool find_point(Inliner *in, const Producer *p, Consumer *consumer) {
    Linears *linears = &in->analysis->linears;
    consumer->point = ARENA_ARRAY(in->run->arena, const Linear *, p->ivs.count);
    for (size_t d = 0; d < access_rank(&p->store); d++) {
        const Linear *written = p->store.subscripts[d], *read = consumer->load.subscripts[d];
        const Linear *size = linear_of_size(linears, p->store.base, d);
        if (linear_is_invariant(written, p->nest)) {
            if (written != read && !linear_is(size, 1))
                return false;
            continue;
        }
        size_t v = variable_in(linears, p, written);
        if (v == p->ivs.count || consumer->point[v])
            return false;
        const Linear *iv = linear_of(linears, p->ivs.items[v]);
        const Linear *offset = linear_sub(linears, written, iv);
        Span span = iv->terms->atom->span;
        consumer->point[v] = linear_sub(linears, read, offset);
        if (!consumer->point[v] || !linear_is(span.step, 1) ||
            !linear_is_invariant(span.lower, p->nest) ||
            !linear_is_invariant(span.upper, p->nest) ||
            !was_visited(linears, span, consumer->point[v], offset, size))
            return false;
    }
    for (size_t v = 0; v < p->ivs.count; v++) {
        const Linear *iv = linear_of(linears, p->ivs.items[v]);
        if (!consumer->point[v] && !linear_is_invariant(iv, p->nest))
            return false;
        consumer->point[v] = consumer->point[v] ? consumer->point[v] : iv;
    }
    return true;
}

static bool inputs_stay(Inliner *in, const Producer *p, OpVec *frees) {
    for (size_t i = 0; i < p->formula.count; i++) {
        if (!op_is_load(p->formula.items[i]))
            continue;
        Access input = access_of(in->analysis, p->formula.items[i]);
        if (!timeline_is_quiet(in->timeline, &input, p->nest, p->last, frees))
            return false;
    }
    return true;
}

static void recompute(Inliner *in, const Producer *p, const Consumer *consumer) {
    Op *load = consumer->load.op;
    Builder b = builder_before(in->run->cx, load);
    Map mapping = {.arena = in->run->arena};
    for (size_t v = 0; v < p->ivs.count; v++)
        map_put(&mapping, p->ivs.items[v],
                build_linear_like(&b, in->run->arena, consumer->point[v], p->ivs.items[v]));
    for (size_t i = 0; i < p->formula.count; i++)
        build_clone(&b, p->formula.items[i], &mapping);
    value_replace_uses(op_result(load, 0), value_mapped(&mapping, op_operand(p->store.op, 0)));
    op_erase(load);
}

static void try_buffer(Inliner *in, Value *buffer) {
    Producer p = {0};
    OpVec frees = {0};
    if (!find_accesses(in, buffer, &p) || !find_nest(in, &p) ||
        !add_to_formula(in, &p, op_operand(p.store.op, 0), 0))
        return;
    for (size_t i = 0; i < p.consumers.count; i++)
        if (!find_point(in, &p, &p.consumers.items[i]))
            return;
    const char *outcome = !inputs_stay(in, &p, &frees) ? ": what it is made from may change"
                          : !inlining_pays(in->analysis, &p, in->run->settings.fast_math)
                              ? ": computing it again would cost more than storing it"
                              : NULL;
    if (in->run->settings.explain)
        pass_explain(in->run, p.store.op, "%s %s%s", outcome ? "kept" : "inlined",
                     buffer_describe(in->analysis, buffer),
                     outcome ? outcome : " into its readers");
    if (outcome)
        return;
    timeline_postpone(in->timeline, &frees, p.last);
    for (size_t i = 0; i < p.consumers.count; i++)
        recompute(in, &p, &p.consumers.items[i]);
    Op *value = value_op(op_operand(p.store.op, 0));
    op_erase(p.store.op);
    erase_if_dead(in->run->arena, value);
    in->run->changes++;
}

void inline_producers(PassRun *run, Analysis *analysis, Op *function) {
    Inliner in = {run, analysis, timeline_create(analysis, function)};
    ValueVec buffers = {0};
    Map is_listed = {.arena = run->arena};
    for (Op *op = function; op; op = walk_next(function, op)) {
        Value *root = op_is_store(op) ? memref_root(op_memref(op)) : NULL;
        if (root && !map_get(&is_listed, root)) {
            map_put(&is_listed, root, root);
            VEC_PUSH(run->arena, &buffers, root);
        }
    }
    for (size_t i = 0; i < buffers.count; i++)
        try_buffer(&in, buffers.items[i]);
}
