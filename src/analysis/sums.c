#include "analysis/sums.h"

#include "analysis/dependence.h"
#include "analysis/lanes.h"

static size_t dimension_indexed_by(Linears *linears, const Op *store, Value *iv) {
    size_t d = 0, rank = (size_t)op_memref(store)->type->rank;
    while (d < rank && op_subscript(linears, store, d) != linear_of(linears, iv))
        d++;
    return d;
}

/* Each loop around the update must either sweep one dimension, or be sure to run. Then the box
 * holds only cells that the original touched. */
static bool find_box(Analysis *analysis, const Op *loop, CellSum *sum) {
    Linears *linears = &analysis->linears;
    const Op *store = sum->update.store;
    size_t rank = (size_t)sum->target->type->rank;
    for (const Op *op = op_parent(store); op != loop; op = op_parent(op)) {
        if (!op_is_loop(op))
            return false;
        Loop inner = loop_view(analysis->arena, op);
        for (size_t k = 0; k < inner.dim_count; k++) {
            Span span = linear_span(linears, &inner, k);
            size_t d = dimension_indexed_by(linears, store, inner.dims[k].iv);
            if (d == rank ? !linear_loop_runs(linears, &inner) : !linear_is(span.step, 1))
                return false;
            if (d == rank)
                continue;
            sum->lower[d] = span.lower;
            sum->extent[d] =
                linear_sub(linears, linear_max(linears, span.upper, span.lower), span.lower);
            if (!sum->extent[d] || !linear_fits(linears, sum->extent[d], &span, 1))
                return false;
        }
    }
    for (size_t d = 0; d < rank; d++) {
        if (!sum->extent[d]) {
            sum->lower[d] = op_subscript(linears, store, d);
            sum->extent[d] = linear_constant(linears, 1);
        }
        if (!linear_is_invariant(sum->lower[d], loop) || !linear_is_invariant(sum->extent[d], loop))
            return false;
    }
    return true;
}

/* Takes the update's two accesses out of the list. False if any other touches its buffer. */
static bool set_aside(Analysis *analysis, AccessVec *accesses, const CellSum *sum) {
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

LoopSums sums_of(Analysis *analysis, const Op *loop, bool fast_math) {
    LoopSums sums = {0};
    if (results_may_be_split(loop, fast_math) != LANES_OK)
        return sums;
    Footprint rest = footprint_of(analysis, loop);
    while (!rest.unknown) {
        Dependence dependence = dependence_across(analysis, &rest, loop, op_body(loop)->args[0]);
        sums.are_all_ties = !dependence.source;
        if (sums.are_all_ties || loop->result_count || sums.cell_sum_count == MAX_CELL_SUMS)
            break;
        Update update = update_of(analysis, dependence.source->op, fast_math);
        if (!update.store || op_memref(update.load) != op_memref(update.store))
            break;
        CellSum *sum = &sums.in_cells[sums.cell_sum_count++];
        *sum = (CellSum){.update = update, .target = op_memref(update.store)};
        if (value_is_inside(sum->target, loop) || sum->target->type->rank >= MAX_RANK ||
            !aliases_is_injective(analysis->aliases, sum->target) ||
            !find_box(analysis, loop, sum) || !set_aside(analysis, &rest.accesses, sum))
            break;
    }
    return sums;
}
