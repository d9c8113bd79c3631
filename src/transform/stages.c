#include "transform/stages.h"

#include "ir/clone.h"
#include "support/checked.h"
#include "transform/indices.h"
#include "transform/loops.h"

static bool is_modest(const Linear *form) {
    uint32_t bulk = 0;
    for (size_t i = 0; form && i < form->count; i++)
        bulk += form->terms[i].atom->bulk + (magnitude(form->terms[i].factor) > INT16_MAX ? 8 : 0);
    return form && bulk <= 4 && magnitude(form->constant) <= INT32_MAX;
}

bool stages_are_modest(const Stage *stages, size_t count) {
    size_t unrelated = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t gap;
        if (!is_modest(stages[i].start) || !is_modest(stages[i].end))
            return false;
        bool is_related = false;
        for (size_t k = 0; k < i; k++)
            is_related |= linear_difference(stages[i].end, stages[k].end, &gap);
        unrelated += !is_related;
    }
    return unrelated <= 3 && count <= 8 + 24 * (unrelated == 1);
}

void stage_set_bounds(Analysis *analysis, const Stage *stage) {
    Builder b = builder_before(analysis->cx, stage->loop);
    LoopDim range = build_range(&b, analysis->arena, op_kind(stage->loop),
                                linear_offset(&analysis->linears, stage->start, -stage->delay),
                                linear_offset(&analysis->linears, stage->end, -stage->delay));
    loop_set_bound(b.cx, analysis->arena, stage->loop, 0, BOUND_LOWER, range.lower);
    loop_set_bound(b.cx, analysis->arena, stage->loop, 0, BOUND_UPPER, range.upper);
    linears_forget(&analysis->linears, stage->loop);
}

static void build_part(Analysis *analysis, Builder *b, Stage part) {
    if (linear_proves_at_most(&analysis->linears, part.end, part.start))
        return;
    part.loop = build_clone(b, part.loop, &(Map){.arena = analysis->arena});
    stage_set_bounds(analysis, &part);
}

static const Linear *later(Linears *linears, const Linear *a, const Linear *b) {
    if (linear_proves_at_most(linears, b, a))
        return a;
    return linear_proves_at_most(linears, a, b) ? b : linear_max(linears, a, b);
}

static const Linear *sooner(Linears *linears, const Linear *a, const Linear *b) {
    if (linear_proves_at_most(linears, a, b))
        return a;
    return linear_proves_at_most(linears, b, a) ? b : linear_min(linears, a, b);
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

void stages_interleave(Analysis *analysis, const Stage *stages, size_t count, bool is_parallel) {
    Linears *linears = &analysis->linears;
    Stage all = stages[count - 1];
    for (size_t i = 0; i + 1 < count; i++) {
        all.start = later(linears, all.start, stages[i].start);
        all.end = sooner(linears, all.end, stages[i].end);
    }
    Builder b = builder_before(analysis->cx, stages[0].loop);
    for (const Stage *s = stages; s < stages + count; s++)
        if (s->start != all.start)
            build_part(analysis, &b,
                       (Stage){s->loop, s->delay, s->start, sooner(linears, all.start, s->end)});
    Op *loop = build_shared_loop(analysis, &b, &all, is_parallel);
    for (const Stage *s = stages; s < stages + count; s++)
        if (s->end != all.end)
            build_part(analysis, &b,
                       (Stage){s->loop, s->delay, later(linears, all.end, all.start), s->end});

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
