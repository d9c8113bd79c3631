#include "transform/primitives/stages.h"

#include "analysis/extremes.h"
#include "ir/clone.h"
#include "support/checked.h"
#include "transform/indices.h"
#include "transform/loops.h"

/* The shared loop runs from the greatest start to the least end, and each stage's other parts take
 * an extreme more. Such a form has an atom for each bound that differs from the others by no
 * constant, and these limits keep it within what analysis/linear.h holds. */
enum { MAX_BOUND_ATOMS = 4, MAX_UNRELATED_ENDS = 3, MAX_STAGES_IF_UNRELATED = 8 };

static bool is_small(const Linear *form) {
    uint32_t atoms = 0;
    for (size_t i = 0; form && i < form->count; i++) {
        if (magnitude(form->terms[i].factor) > INT16_MAX)
            return false;
        atoms += form->terms[i].atom->bulk;
    }
    return form && atoms <= MAX_BOUND_ATOMS && magnitude(form->constant) <= INT32_MAX;
}

static bool has_margin(Linears *linears, const Linear *bound, Span span) {
    return linear_fits(linears, linear_offset(linears, bound, -MAX_STAGE_MARGIN), &span, 1) &&
           linear_fits(linears, linear_offset(linears, bound, MAX_STAGE_MARGIN), &span, 1);
}

/* The upper bound of a loop that does not run may be anything, so it is raised to the lower. */
Stage stage_of(Analysis *analysis, Op *loop, Span span, int64_t delay) {
    Linears *linears = &analysis->linears;
    const Linear *upper = has_margin(linears, span.upper, span)
                              ? span.upper
                              : linear_max(linears, span.upper, span.lower);
    return (Stage){loop, delay, linear_offset(linears, span.lower, delay),
                   linear_offset(linears, upper, delay), span};
}

Refusal stages_check(Analysis *analysis, const Stage *stages, size_t count) {
    size_t unrelated = 0;
    for (const Stage *stage = stages; stage < stages + count; stage++) {
        if (!is_small(stage->start) || !is_small(stage->end))
            return refuse("their bounds are too large to analyse");
        if (magnitude(stage->delay) > MAX_STAGE_MARGIN / 4 ||
            !has_margin(&analysis->linears, stage->start, stage->span) ||
            !has_margin(&analysis->linears, stage->end, stage->span))
            return refuse("a shifted bound might overflow");
        const Stage *related = stages;
        int64_t gap;
        while (!linear_difference(stage->end, related->end, &gap))
            related++;
        unrelated += related == stage;
    }
    if (unrelated > MAX_UNRELATED_ENDS || (unrelated > 1 && count > MAX_STAGES_IF_UNRELATED))
        return refuse("too many of their bounds are unrelated");
    return (Refusal){0};
}

void stage_set_bounds(Analysis *analysis, const Stage *stage) {
    loop_set_span(analysis, op_body(stage->loop)->args[0],
                  linear_offset(&analysis->linears, stage->start, -stage->delay),
                  linear_offset(&analysis->linears, stage->end, -stage->delay));
}

static void build_part(Analysis *analysis, Builder *b, Stage part) {
    if (linear_proves_at_most(&analysis->linears, part.end, part.start))
        return;
    part.loop = build_clone(b, part.loop, &(Map){.arena = analysis->arena});
    stage_set_bounds(analysis, &part);
}

static const Linear *later(Linears *linears, const Linear *a, const Linear *b) {
    return linear_tight_extreme(linears, a, b, END_GREATEST);
}

static const Linear *sooner(Linears *linears, const Linear *a, const Linear *b) {
    return linear_tight_extreme(linears, a, b, END_LEAST);
}

/* The loop counts as the last stage does, and takes the name of its variable. */
static Op *build_shared_loop(Analysis *analysis, Builder *b, const Stage *all, bool is_parallel) {
    OpKind kind = loop_kind_like(all->loop, is_parallel);
    LoopDim range = build_range(b, analysis->arena, kind,
                                linear_offset(&analysis->linears, all->start, -all->delay),
                                linear_offset(&analysis->linears, all->end, -all->delay));
    Op *loop = build_loop(b, analysis->arena, kind, &range, 1);
    op_body(loop)->args[0]->name = op_body(all->loop)->args[0]->name;
    return loop;
}

void stages_fuse(Analysis *analysis, const Stage *stages, size_t count, bool is_parallel) {
    Linears *linears = &analysis->linears;
    primitive_count(analysis, PRIMITIVE_SHIFT);
    Stage all = stages[count - 1];
    for (size_t i = 0; i + 1 < count; i++) {
        all.start = later(linears, all.start, stages[i].start);
        all.end = sooner(linears, all.end, stages[i].end);
    }
    Builder b = builder_before(analysis->cx, stages[0].loop);
    for (const Stage *s = stages; s < stages + count; s++)
        if (s->start != all.start)
            build_part(
                analysis, &b,
                (Stage){s->loop, s->delay, s->start, sooner(linears, all.start, s->end), s->span});
    Op *loop = build_shared_loop(analysis, &b, &all, is_parallel);
    for (const Stage *s = stages; s < stages + count; s++)
        if (s->end != all.end)
            build_part(
                analysis, &b,
                (Stage){s->loop, s->delay, later(linears, all.end, all.start), s->end, s->span});

    Builder body = builder_at_end(analysis->cx, loop);
    Value *iv = op_body(loop)->args[0];
    for (const Stage *s = stages; s < stages + count; s++) {
        const Linear *own = linear_offset(linears, linear_of(linears, iv), all.delay - s->delay);
        linears_forget(linears, s->loop);
        value_replace_uses(op_body(s->loop)->args[0], build_linear(&body, analysis->arena, own));
        block_move_body(op_body(s->loop), body.block, body.before);
        op_erase(s->loop);
    }
}
