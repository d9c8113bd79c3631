#include "transform/primitives/fuse.h"

#include "transform/indices.h"
#include "transform/loops.h"
#include "transform/primitives/primitive.h"
#include "transform/reductions.h"

void level_fix_variable(Context *cx, Op *outermost, const Level *level) {
    if (!level->dim.iv->uses)
        return;
    Builder b = builder_before(cx, outermost);
    value_replace_uses(level->dim.iv, build_bound_value(&b, level->dim.lower, BOUND_LOWER));
}

/* The levels up to the end of the op that holds this one, or up to the next that is no unit. */
static size_t shared_depth(const Band *band, size_t level) {
    size_t end = level + 1;
    while (end < band->count && band->levels[end].op == band->levels[level].op &&
           band->levels[end].is_unit)
        end++;
    return end;
}

/* Makes the paired levels end with an op, and gives each its kind. Returns whether it had to. */
static bool reshape_host(Analysis *analysis, const FusionPlan *plan, size_t depth) {
    Nest *host = plan->host;
    Band band = host->band;
    bool is_right = depth == band.count || band.levels[depth].op != band.levels[depth - 1].op;
    for (size_t i = 0; i < plan->pair_count; i++)
        is_right &= band.levels[plan->pairs[i].host].dim.is_parallel == plan->pairs[i].is_parallel;
    if (is_right)
        return false;
    LoopDim *dims = band_dims(analysis->arena, &band);
    for (size_t i = 0; i < plan->pair_count; i++)
        dims[plan->pairs[i].host].is_parallel = plan->pairs[i].is_parallel;
    for (const Op *op = band.inner; op != band.outer; op = op_parent(op))
        host->loop_count--;
    host->op = nest_rebuild(analysis->cx, analysis->arena, band.outer, band.inner, dims, band.count,
                            depth);
    for (const Op *op = value_loop(dims[band.count - 1].iv); op != host->op; op = op_parent(op))
        host->loop_count++;
    return true;
}

/* The guest's variable in the iteration that the host's variable names. */
static Value *build_counterpart(Analysis *analysis, Builder *b, const Level *host,
                                const Level *guest) {
    if (host->span.lower == guest->span.lower && host->span.step == guest->span.step)
        return host->dim.iv;
    Linears *linears = &analysis->linears;
    const Linear *offset = linear_sub(linears, linear_of(linears, host->dim.iv), host->span.lower);
    if (host->span.step != guest->span.step)
        offset = linear_scale(linears, linear_floor_div(linears, offset, host->span.step->constant),
                              guest->span.step->constant);
    return build_linear(b, analysis->arena, linear_add(linears, guest->span.lower, offset));
}

typedef struct {
    Op *inner;         /* the innermost of the guest's loops that goes */
    VEC(LoopDim) kept; /* the levels of those loops that are in no pair */
    bool is_verbatim;  /* each variable gave way to one of the same dialect */
} Dissolved;

static void replace_variable(Dissolved *dissolved, const Level *level, Value *value) {
    dissolved->is_verbatim &=
        value_loop(value) && loop_is_affine(value_loop(value)) == loop_is_affine(level->op);
    value_replace_uses(level->dim.iv, value);
}

static const LevelPair *pair_of_guest(const FusionPlan *plan, size_t level) {
    for (size_t i = 0; i < plan->pair_count; i++)
        if (plan->pairs[i].guest == level)
            return &plan->pairs[i];
    return NULL;
}

static Dissolved replace_variables(Analysis *analysis, const FusionPlan *plan, size_t depth) {
    const Band *host = &plan->host->band, *guest = &plan->guest->band;
    size_t last = 0;
    for (size_t i = 0; i < plan->pair_count; i++)
        last = plan->pairs[i].guest > last ? plan->pairs[i].guest : last;
    Dissolved dissolved = {.inner = guest->levels[last].op, .is_verbatim = true};
    Builder b = builder_before(analysis->cx, guest->outer);
    for (size_t i = 0; i < guest->count && (i <= last || guest->levels[i].op == dissolved.inner);
         i++) {
        const Level *level = &guest->levels[i];
        const LevelPair *pair = pair_of_guest(plan, i);
        if (pair && level->dim.iv->uses) {
            replace_variable(&dissolved, level,
                             build_counterpart(analysis, &b, &host->levels[pair->host], level));
        } else if (!pair && !level->is_unit) {
            VEC_PUSH(analysis->arena, &dissolved.kept, level->dim);
        } else if (!pair && i < depth && host->levels[i].is_unit &&
                   host->levels[i].span.lower == level->span.lower &&
                   host->levels[i].dim.iv->type == level->dim.iv->type) {
            replace_variable(&dissolved, level, host->levels[i].dim.iv);
        } else if (!pair) {
            dissolved.is_verbatim = false;
            level_fix_variable(analysis->cx, guest->outer, level);
        }
    }
    return dissolved;
}

static Op *take_carried_values(Analysis *analysis, Op *host, Op *guest) {
    Arena *arena = analysis->arena;
    size_t own = host->result_count;
    host = loop_add_carried(analysis->cx, arena, host,
                            op_operand_list(arena, guest, loop_view(arena, guest).inits));
    for (size_t i = 0; i < guest->result_count; i++) {
        Value *argument = op_body(host)->args[1 + own + i];
        argument->name = op_body(guest)->args[1 + i]->name;
        value_replace_uses(op_body(guest)->args[1 + i], argument);
    }
    for (size_t i = 0; i < guest->result_count; i++) {
        use_set(&op_body(host)->last->operands[own + i], op_operand(op_body(guest)->last, i));
        op_result(host, own + i)->name = op_result(guest, i)->name;
        value_replace_uses(op_result(guest, i), op_result(host, own + i));
    }
    return host;
}

static const Linear *renamed(const FusionPlan *plan, const LinearPair *ivs,
                             const Linear *subscript) {
    for (size_t i = 0; i < plan->pair_count; i++)
        if (subscript == ivs[i].first)
            return ivs[i].second;
    return subscript->count == 0 ? subscript : NULL;
}

/* The usual guest dissolves whole and has just its variables for subscripts, so its summary serves
 * with the host's in their place. Returns false, having added nothing, for any other. */
static bool take_summary(Analysis *analysis, const FusionPlan *plan, const LinearPair *ivs) {
    Nest *host = plan->host;
    const Nest *guest = plan->guest;
    AccessVec *accesses = &host->footprint.accesses;
    size_t own_count = accesses->count, loops = guest->loop_count;
    for (size_t i = 0; i < guest->footprint.accesses.count; i++) {
        Access access = guest->footprint.accesses.items[i];
        const Linear **subscripts =
            access.subscripts ? ARENA_ARRAY(analysis->arena, const Linear *, access_rank(&access))
                              : NULL;
        bool is_plain = subscripts != NULL;
        for (size_t d = 0; is_plain && d < access_rank(&access); d++)
            is_plain = (subscripts[d] = renamed(plan, ivs, access.subscripts[d])) != NULL;
        if (!is_plain) {
            accesses->count = own_count;
            return false;
        }
        access.subscripts = subscripts;
        VEC_PUSH(analysis->arena, accesses, access);
    }
    host->size += guest->size - 2 * loops; /* each had a terminator */
    return true;
}

void nests_fuse(Analysis *analysis, const FusionPlan *plan) {
    primitive_count(analysis, PRIMITIVE_FUSE);
    Nest *host = plan->host;
    Op *guest = plan->guest->op;
    size_t depth =
        shared_depth(&host->band, plan->pair_count ? plan->pairs[plan->pair_count - 1].host : 0);
    bool is_reshaped = reshape_host(analysis, plan, depth);
    Block *body = host->band.levels[depth - 1].dim.iv->owner.block;
    op_move(guest, body, plan->guest_is_first ? body->first : body->last);
    LinearPair ivs[MAX_FUSED_LEVELS];
    for (size_t i = 0; i < plan->pair_count; i++)
        ivs[i] = (LinearPair){
            linear_of(&analysis->linears, plan->guest->band.levels[plan->pairs[i].guest].dim.iv),
            linear_of(&analysis->linears, host->band.levels[plan->pairs[i].host].dim.iv)};
    bool has_inner_loops = nest_has_inner_loops(analysis, plan->guest);
    Dissolved dissolved = replace_variables(analysis, plan, depth);
    bool has_results = guest->result_count > 0;
    if (has_results && plan->guest->band.levels->dim.is_parallel)
        host->op = parallel_add_reductions(analysis->cx, analysis->arena, host->op, guest);
    else if (has_results)
        host->op = take_carried_values(analysis, host->op, guest);

    /* A new terminator stands where the old one stood, so `after` is found only now. */
    Op *before = guest->prev, *after = guest->next;
    linears_forget(&analysis->linears, guest);
    nest_rebuild(analysis->cx, analysis->arena, guest, dissolved.inner, dissolved.kept.items,
                 dissolved.kept.count, 0);
    bool is_usual = dissolved.is_verbatim && !dissolved.kept.count &&
                    dissolved.inner == plan->guest->band.inner && !has_inner_loops &&
                    !has_results && !plan->guest->makes_memrefs && !plan->guest->affine_only &&
                    !plan->guest->footprint.unknown;
    if (!is_usual || !take_summary(analysis, plan, ivs))
        for (Op *op = before ? before->next : body->first; op != after; op = op->next)
            nest_extend(analysis, host, op);
    if (has_results)
        nest_extend(analysis, host, body->last);
    if (is_reshaped || has_results || depth < host->band.count)
        host->band = (Band){0};
}
