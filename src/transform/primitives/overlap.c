#include "transform/primitives/overlap.h"

#include "analysis/extremes.h"
#include "support/checked.h"

/* Strides of convolutions and poolings. A halo is a few rows, and these limits keep every bound
 * that is built far from overflow. */
enum { MAX_STRIDE = 4, MAX_SCALE = 64, MAX_HALO = 1 << 10, MAX_BOUND = 1 << 30 };

static bool has_small_constant_span(Analysis *analysis, Value *iv) {
    Span span = loop_span(analysis, iv);
    int64_t lower, upper;
    return !loop_check_plain(analysis, iv).reason && linear_is(span.step, 1) &&
           linear_as_constant(span.lower, &lower) && linear_as_constant(span.upper, &upper) &&
           lower >= 0 && upper <= MAX_BOUND && upper > lower + 1;
}

/* What stands beside the loop runs in full in every strip. So it must not need what the loop
 * writes, and in the last nest, whose buffers the strips share, must not write. */
static bool may_cut(Analysis *analysis, const Nest *nest, const Op *loop, bool is_last) {
    const AccessVec *accesses = &nest->footprint.accesses;
    for (const Access *a = accesses->items; a < accesses->items + accesses->count; a++) {
        if (op_contains(loop, a->op))
            continue;
        if (is_last && access_writes(a))
            return false;
        for (const Access *b = accesses->items; b < accesses->items + accesses->count; b++)
            if (access_writes(b) && op_contains(loop, b->op) &&
                aliases_may_overlap(analysis->aliases, a->memref, b->memref))
                return false;
    }
    return true;
}

ValueVec overlap_variables(Analysis *analysis, Nest *nest, bool is_last, size_t most) {
    ValueVec ivs = {0};
    if (nest->footprint.unknown || nest->footprint.accesses.count == 0)
        return ivs;
    for (Op *op = nest->op; op && ivs.count < most;) {
        bool is_parallel =
            loop_is_parallel(op) && op->result_count == 0 && !op_is(op, OP_SCF_FORALL);
        bool is_cuttable = is_parallel && may_cut(analysis, nest, op, is_last);
        for (size_t d = 0; is_cuttable && d < loop_dim_count(op) && ivs.count < most; d++)
            if (has_small_constant_span(analysis, op_body(op)->args[d]))
                VEC_PUSH(analysis->arena, &ivs, op_body(op)->args[d]);
        op = is_parallel ? walk_next(nest->op, op) : walk_past(nest->op, op);
    }
    return ivs;
}

/* Widens the writer's demand by what the read needs of the write. */
static bool add_need(Analysis *analysis, StripDemand *writer, const StripDemand *reader,
                     AccessPair pair) {
    Linears *linears = &analysis->linears;
    if (!op_contains(value_loop(reader->iv), pair.second->op))
        return false;
    for (int64_t stride = 1; stride <= MAX_STRIDE; stride++) {
        int64_t scale = stride * reader->scale;
        if (scale > MAX_SCALE || (writer->scale && writer->scale != scale))
            continue;
        DependenceQuery query = {
            .first_scope = writer->nest->op,
            .second_scope = reader->nest->op,
            .measured = {linear_of(linears, writer->iv),
                         linear_scale(linears, linear_of(linears, reader->iv), stride)}};
        Range lag = dependence_distance(analysis, pair.first, pair.second, &query);
        if (lag.is_empty)
            return true;
        /* With the wrong stride the lag is bounded too, but by the length of the loops. */
        Span span = loop_span(analysis, reader->iv);
        if (!range_within(lag, (Interval){-MAX_HALO, MAX_HALO}) ||
            2 * (lag.max - lag.min) >= span.upper->constant - span.lower->constant)
            continue;
        int64_t low = stride * reader->low - lag.max, high = stride * reader->high - lag.min;
        writer->low = writer->scale && writer->low < low ? writer->low : low;
        writer->high = writer->scale && writer->high > high ? writer->high : high;
        writer->scale = scale;
        return magnitude(low) <= MAX_BOUND && magnitude(high) <= MAX_BOUND;
    }
    return false;
}

bool overlap_find_demand(Analysis *analysis, StripDemand *demands, size_t count) {
    StripDemand *writer = demands;
    writer->scale = 0;
    for (const StripDemand *reader = demands + 1; reader < demands + count; reader++) {
        Sharing sharing = nests_share(analysis, writer->nest, reader->nest);
        if (sharing.is_cut_short)
            return false;
        for (size_t i = 0; i < sharing.conflicts.count; i++) {
            AccessPair pair = sharing.conflicts.items[i];
            /* One strip could overwrite what another has yet to read. */
            if (!access_writes(pair.first) && reader + 1 == demands + count)
                return false;
            if (access_writes(pair.first) && (pair.second->effects & EFFECT_READ) &&
                op_contains(value_loop(writer->iv), pair.first->op) &&
                !add_need(analysis, writer, reader, pair))
                return false;
        }
    }
    return writer->scale != 0;
}

void buffer_move_into(Context *cx, Value *buffer, Op *loop) {
    for (Use *use = buffer->uses, *next; use; use = next) {
        next = use->next;
        if (op_is(use->user, OP_MEMREF_DEALLOC))
            op_erase(use->user);
    }
    op_move_before(value_op(buffer), op_body(loop)->first);
    Builder b = builder_at_end(cx, loop);
    build_op(&b, OP_MEMREF_DEALLOC, VALUES(buffer));
}

static void restrict_to_strip(Analysis *analysis, const StripDemand *demand, const Linear *strip,
                              int64_t length) {
    Linears *linears = &analysis->linears;
    Span span = loop_span(analysis, demand->iv);
    const Linear *scaled = linear_scale(linears, strip, demand->scale);
    const Linear *lower = linear_offset(linears, scaled, demand->low);
    const Linear *upper =
        linear_offset(linears, scaled, demand->scale * (length - 1) + demand->high + 1);
    loop_set_span(analysis, demand->iv, linear_max(linears, lower, span.lower),
                  linear_min(linears, upper, span.upper));
}

Op *nests_overlap(Analysis *analysis, const StripDemand *demands, size_t count, ValueList buffers,
                  int64_t length) {
    primitive_count(analysis, PRIMITIVE_OVERLAP);
    const StripDemand *last = &demands[count - 1];
    Span span = loop_span(analysis, last->iv);
    span.step = linear_constant(&analysis->linears, length);
    Value *strip = loop_wrap(analysis, last->nest->op, span, true, strip_name(analysis, last->iv));
    Op *strips = value_loop(strip);
    for (Op *op = demands->nest->op, *next; op != strips; op = next) {
        next = op->next;
        if (op_has(op, FREES))
            op_move_after(op, strips);
    }
    for (const StripDemand *demand = demands; demand < last; demand++)
        op_move_before(demand->nest->op, last->nest->op);
    for (size_t i = 0; i < buffers.count; i++)
        buffer_move_into(analysis->cx, buffers.items[i], strips);
    for (const StripDemand *demand = demands; demand <= last; demand++)
        restrict_to_strip(analysis, demand, linear_of(&analysis->linears, strip), length);
    return strips;
}
