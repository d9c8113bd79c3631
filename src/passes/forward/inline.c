/* A load may give way to its producer's formula if it reads an element that this run of the
 * producer wrote, and nothing that the formula reads has changed since. */
#include "passes/forward/producer.h"

#include "analysis/wraps.h"

/* A load is in bounds, so where the loop reaches the buffer's edge there is nothing to prove. */
static bool was_visited(Linears *linears, Span span, const Linear *point, const Linear *offset,
                        const Linear *size) {
    const Linear *first = linear_add(linears, span.lower, offset);
    return (linear_is(first, 0) || linear_proves_at_most(linears, span.lower, point)) &&
           (linear_add(linears, span.upper, offset) == size ||
            linear_proves_at_most(linears, linear_offset(linears, point, 1), span.upper));
}

/* The values of the producer's variables that wrote the load's element, or NULL. */
static const Linear **find_point(Forwarder *f, const Producer *p, const Access *load) {
    Linears *linears = &f->analysis->linears;
    const Linear **point = ARENA_ARRAY(f->run->arena, const Linear *, p->ivs.count);
    for (size_t d = 0; d < access_rank(&p->store); d++) {
        const Linear *written = p->store.subscripts[d], *read = load->subscripts[d];
        const Linear *size = linear_of_size(linears, p->store.base, d);
        if (linear_is_invariant(written, p->nest)) {
            if (written != read && !linear_is(size, 1))
                return NULL;
            continue;
        }
        size_t v = producer_variable_in(linears, p, written);
        if (v == p->ivs.count || point[v])
            return NULL;
        const Linear *iv = linear_of(linears, p->ivs.items[v]);
        const Linear *offset = linear_sub(linears, written, iv);
        Span span = iv->terms->atom->span;
        point[v] = linear_sub(linears, read, offset);
        if (!point[v] || !linear_is(span.step, 1) || !linear_is_invariant(span.lower, p->nest) ||
            !linear_is_invariant(span.upper, p->nest) ||
            !was_visited(linears, span, point[v], offset, size))
            return NULL;
    }
    for (size_t v = 0; v < p->ivs.count; v++) {
        const Linear *iv = linear_of(linears, p->ivs.items[v]);
        if (!point[v] && !linear_is_invariant(iv, p->nest))
            return NULL;
        point[v] = point[v] ? point[v] : iv;
    }
    return point;
}

static bool access_wraps(const Access *access) {
    for (size_t d = 0; access->subscripts && d < access_rank(access); d++)
        for (size_t i = 0; i < access->subscripts[d]->count; i++)
            if (quotient_steps_once(access->subscripts[d]->terms[i].atom))
                return true;
    return false;
}

/* Fusion can't follow a subscript that wraps around. It would only tie the producers of such loads,
 * and those of their users, to other nests, from which they can't be inlined any more. A
 * pattern that its reader repeats would pull the loops that it has out past the others. */
static bool is_better_inlined_than_fused(Analysis *analysis, const Temporary *t) {
    if (producer_is_pattern(analysis->machine, t->producers.items))
        return true;
    bool wraps = false;
    for (size_t i = 0; i < t->loads.count; i++)
        wraps |= access_wraps(&t->loads.items[i]);
    const OpVec *formula = &t->producers.items->formula;
    for (size_t i = 0; !wraps && t->loads.count == 1 && i < formula->count; i++) {
        Access input =
            op_is_load(formula->items[i]) ? access_of(analysis, formula->items[i]) : (Access){0};
        wraps = access_wraps(&input);
    }
    return wraps;
}

static void try_buffer(Forwarder *f, Value *buffer, bool is_before_fusion) {
    Temporary t;
    OpVec frees = {0};
    if (!temporary_find(f, buffer, 1, &t) || !producer_find_formula(f, t.producers.items) ||
        (is_before_fusion && !is_better_inlined_than_fused(f->analysis, &t)))
        return;
    const Producer *p = t.producers.items;
    const Linear ***points = ARENA_ARRAY(f->run->arena, const Linear **, t.loads.count);
    for (size_t i = 0; i < t.loads.count; i++) {
        points[i] = find_point(f, p, &t.loads.items[i]);
        if (!points[i])
            return;
    }
    const char *outcome = !producer_inputs_stay(f, &t, p, &frees)
                              ? ": what it is made from may change"
                          : !inlining_pays(f->analysis, &t, points, f->run->settings.fast_math)
                              ? ": computing it again would cost more than storing it"
                              : NULL;
    if (f->run->settings.explain)
        pass_explain(f->run, p->store.op, "%s %s%s", outcome ? "kept" : "inlined",
                     buffer_describe(f->analysis, buffer), outcome ? outcome : " into its readers");
    if (outcome)
        return;
    timeline_postpone(f->timeline, &frees, t.last);
    Value **elements = ARENA_ARRAY(f->run->arena, Value *, t.loads.count);
    for (size_t i = 0; i < t.loads.count; i++) {
        Builder b = builder_before(f->run->cx, t.loads.items[i].op);
        elements[i] = build_formula(f, &b, p, points[i]);
    }
    temporary_replace_loads(&t, elements);
    producer_erase(f, p);
    f->run->changes++;
}

static void try_buffers(PassRun *run, Analysis *analysis, Op *function, bool is_before_fusion) {
    Forwarder f = {run, analysis, timeline_create(analysis, function)};
    ValueVec buffers = stored_buffers(run->arena, function);
    for (size_t i = 0; i < buffers.count; i++)
        try_buffer(&f, buffers.items[i], is_before_fusion);
}

void inline_producers(PassRun *run, Analysis *analysis, Op *function) {
    try_buffers(run, analysis, function, false);
}

void inline_before_fusion(PassRun *run, Analysis *analysis, Op *function) {
    try_buffers(run, analysis, function, true);
}
