#include "passes/parallelize/partial.h"

#include "analysis/dependence.h"
#include "analysis/locality.h"
#include "analysis/reduction.h"
#include "ir/clone.h"
#include "ir/limits.h"
#include "transform/indices.h"
#include "transform/loops.h"
#include "transform/reductions.h"

#include <math.h>

enum { TERMS_PER_CELL = 128, STRIP_WORK = 1 << 14, MAX_SUMS = 8, LEAST_WORK = 1 << 16 };

typedef struct {
    Update update;
    Value *target, *partial;
    /* The cells that it touches: for each dimension a range, which may hold one subscript. */
    const Linear *lower[MAX_RANK], *upper[MAX_RANK];
} Sum;

/* Each loop around the update must either sweep one dimension, or be sure to run. Then the box of
 * cells holds only ones that the original touched. */
static bool find_box(Analysis *analysis, const Op *loop, Sum *sum) {
    Linears *linears = &analysis->linears;
    const Op *store = sum->update.store;
    size_t rank = (size_t)sum->target->type->rank;
    for (const Op *op = op_parent(store); op != loop; op = op_parent(op)) {
        if (!op_is_loop(op))
            return false;
        Loop inner = loop_view(analysis->arena, op);
        for (size_t k = 0; k < inner.dim_count; k++) {
            Span span = linear_span(linears, &inner, k);
            size_t d = 0;
            while (d < rank &&
                   op_subscript(linears, store, d) != linear_of(linears, inner.dims[k].iv))
                d++;
            if (d == rank ? !linear_loop_runs(linears, &inner) : !linear_is(span.step, 1))
                return false;
            if (d < rank) {
                sum->lower[d] = span.lower;
                sum->upper[d] = span.upper;
            }
        }
    }
    for (size_t d = 0; d < rank; d++) {
        if (!sum->lower[d]) {
            sum->lower[d] = op_subscript(linears, store, d);
            sum->upper[d] = linear_offset(linears, sum->lower[d], 1);
        }
        if (!linear_is_invariant(sum->lower[d], loop) || !linear_is_invariant(sum->upper[d], loop))
            return false;
    }
    return true;
}

/* Takes the update's two accesses out of the footprint. False if any other touches its buffer. */
static bool set_aside(Analysis *analysis, AccessVec *accesses, const Sum *sum) {
    size_t kept = 0;
    for (size_t i = 0; i < accesses->count; i++) {
        Access access = accesses->items[i];
        if (access.op == sum->update.load || access.op == sum->update.store)
            continue;
        if (aliases_may_overlap(analysis->aliases, access.memref, sum->target))
            return false;
        accesses->items[kept++] = access;
    }
    accesses->count = kept;
    return true;
}

static size_t find_sums(Analysis *analysis, Op *loop, bool fast_math, Sum *sums) {
    Footprint rest = footprint_of(analysis, loop);
    for (size_t count = 0; !rest.unknown; count++) {
        Dependence dependence = dependence_across(analysis, &rest, loop, op_body(loop)->args[0]);
        if (!dependence.source)
            return count;
        Update update = update_of(analysis, dependence.source->op, fast_math);
        if (count == MAX_SUMS || !update.store || op_memref(update.load) != op_memref(update.store))
            break;
        Sum *sum = &sums[count];
        *sum = (Sum){.update = update, .target = op_memref(update.store)};
        if (value_is_inside(sum->target, loop) || sum->target->type->rank >= MAX_RANK ||
            !find_box(analysis, loop, sum) || !set_aside(analysis, &rest.accesses, sum))
            break;
    }
    return 0;
}

static void allocate_partial(Analysis *analysis, Builder *b, Sum *sum, const Linear *strip_count) {
    const Type *type = sum->target->type;
    int64_t shape[MAX_RANK];
    ValueVec sizes = {0};
    for (int d = 0; d <= type->rank; d++) {
        const Linear *size =
            d == 0 ? strip_count : linear_of_size(&analysis->linears, sum->target, (size_t)d - 1);
        if (linear_as_constant(size, &shape[d]))
            continue;
        shape[d] = DYNAMIC;
        VEC_PUSH(analysis->arena, &sizes, build_linear(b, analysis->arena, size));
    }
    sum->partial =
        build_alloc(b, type_memref(b->cx, type->element, type->rank + 1, shape), LIST_OF(sizes));
    sum->partial->name = context_name(b->cx, text_of("partial"));
}

/* Enters a loop over the sum's cells. `indices` gets the strip and then the cell's subscripts. */
static Builder enter_box(Analysis *analysis, Builder b, const Sum *sum, Value *strip,
                         Value **indices) {
    size_t rank = (size_t)sum->target->type->rank;
    LoopDim dims[MAX_RANK];
    for (size_t d = 0; d < rank; d++)
        dims[d] = build_range(&b, analysis->arena, OP_SCF_PARALLEL, sum->lower[d], sum->upper[d]);
    indices[0] = strip;
    if (rank == 0)
        return b;
    Op *loop = build_loop(&b, analysis->arena, OP_SCF_PARALLEL, dims, rank);
    for (size_t d = 0; d < rank; d++)
        indices[1 + d] = op_body(loop)->args[d];
    return builder_at_end(b.cx, loop);
}

static void start_partial(Analysis *analysis, Builder b, const Sum *sum, Value *strip) {
    Value *indices[MAX_RANK];
    const Linear *subscripts[MAX_RANK] = {linear_of(&analysis->linears, strip)};
    size_t rank = (size_t)sum->target->type->rank;
    Value *neutral = build_neutral(&b, sum->update.combiner, sum->target->type->element);
    b = enter_box(analysis, b, sum, strip, indices);
    build_store(&b, neutral, sum->partial, (ValueList){indices, rank + 1});
    for (size_t d = 0; d < rank; d++)
        subscripts[1 + d] = op_subscript(&analysis->linears, sum->update.store, d);
    access_redirect(b.cx, analysis->arena, sum->update.load, sum->partial, subscripts);
    access_redirect(b.cx, analysis->arena, sum->update.store, sum->partial, subscripts);
}

static void add_partial(Analysis *analysis, Builder b, const Sum *sum, Value *strip) {
    Value *indices[MAX_RANK];
    ValueList cell = {indices + 1, (size_t)sum->target->type->rank};
    b = enter_box(analysis, b, sum, strip, indices);
    Value *total = build_load(&b, sum->target, cell);
    Value *part = build_load(&b, sum->partial, (ValueList){indices, cell.count + 1});
    build_store(&b, build_binary(&b, sum->update.combiner, total, part), sum->target, cell);
}

/* The iterations of the busiest innermost loop, for one iteration of this one. */
static double work_inside(Analysis *analysis, const Op *loop) {
    double most = 1;
    for (Op *op = op_body(loop)->first; op; op = op->next) {
        if (!op_starts_band(op))
            continue;
        Band band = band_of(analysis, op);
        double work = work_inside(analysis, band.inner);
        for (size_t i = 0; i < band.count; i++)
            work *= (double)level_estimated_trips(&band.levels[i]);
        most = work > most ? work : most;
    }
    return most;
}

/* Long enough to be worth a thread, and to make light of starting and adding its partial sums. */
static int64_t strip_length(Analysis *analysis, const Sum *sums, size_t count, double work) {
    double wanted = STRIP_WORK;
    for (size_t i = 0; i < count; i++) {
        double cells = 1;
        for (int d = 0; d < sums[i].target->type->rank; d++) {
            Level side = {.trips =
                              linear_sub(&analysis->linears, sums[i].upper[d], sums[i].lower[d])};
            cells *= (double)level_estimated_trips(&side);
        }
        wanted = TERMS_PER_CELL * cells > wanted ? TERMS_PER_CELL * cells : wanted;
    }
    return (int64_t)ceil(fmin(wanted / work, STRIP_WORK));
}

bool split_into_partial_sums(Analysis *analysis, Op *loop, bool fast_math) {
    Linears *linears = &analysis->linears;
    Level level = *band_of(analysis, loop).levels;
    if (!level_is_movable(&level) || !linear_is(level.span.step, 1))
        return false;
    double work = work_inside(analysis, loop),
           most_trips = (double)linear_interval(level.trips).max;
    Sum sums[MAX_SUMS];
    size_t count = most_trips * work < LEAST_WORK ? 0 : find_sums(analysis, loop, fast_math, sums);
    if (count == 0)
        return false;
    int64_t length = strip_length(analysis, sums, count, work);
    const Linear *strip_count = linear_max(linears, linear_ceil_div(linears, level.trips, length),
                                           linear_constant(linears, 0));
    if (!strip_count || most_trips < 2 * (double)length)
        return false;
    Builder b = builder_before(analysis->cx, loop);
    for (size_t i = 0; i < count; i++)
        allocate_partial(analysis, &b, &sums[i], strip_count);
    LoopDim range =
        build_range(&b, analysis->arena, OP_SCF_PARALLEL, linear_constant(linears, 0), strip_count);
    Op *strips = build_loop(&b, analysis->arena, OP_SCF_PARALLEL, &range, 1);
    Op *totals = build_loop(&b, analysis->arena, OP_SCF_FOR, &range, 1);
    Value *strip = op_body(strips)->args[0];
    strip->name = op_body(totals)->args[0]->name = context_name(b.cx, text_of("strip"));
    for (size_t i = 0; i < count; i++) {
        start_partial(analysis, builder_at_end(b.cx, strips), &sums[i], strip);
        add_partial(analysis, builder_at_end(b.cx, totals), &sums[i], op_body(totals)->args[0]);
        build_op(&b, OP_MEMREF_DEALLOC, VALUES(sums[i].partial));
    }
    b = builder_at_end(b.cx, strips);
    Value *lower =
        build_binary(&b, OP_ARITH_ADDI, build_bound_value(&b, level.dim.lower, BOUND_LOWER),
                     build_binary(&b, OP_ARITH_MULI, strip, build_index(&b, length)));
    Value *upper =
        build_binary(&b, OP_ARITH_MINSI, build_bound_value(&b, level.dim.upper, BOUND_UPPER),
                     build_binary(&b, OP_ARITH_ADDI, lower, build_index(&b, length)));
    op_move(loop, b.block, b.before);
    loop_set_bound(b.cx, analysis->arena, loop, 0, BOUND_LOWER, bound_of_value(lower));
    loop_set_bound(b.cx, analysis->arena, loop, 0, BOUND_UPPER, bound_of_value(upper));
    linears_forget(linears, loop);
    return true;
}
