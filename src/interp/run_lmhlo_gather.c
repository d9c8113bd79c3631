/* Runs lmhlo.gather and lmhlo.dynamic_gather, as XLA defines Gather. */
#include "interp/lmhlo.h"

typedef struct {
    const Array *source, *indices;
    HloIndexing x;
    int64_t slice_sizes[MAX_RANK];
} Gather;

/* Where the slice starts that holds the output's element at `at`. Starts are clamped so that the
 * slice lies within the source. */
static void find_start(Interpreter *m, const Gather *g, const Cursor *at, int64_t *start) {
    int64_t where[MAX_RANK + 2] = {0};
    for (int d = 0, next = 0; d < at->rank; d++)
        if (dim_list_find(&g->x.window, d) < 0) {
            next += next == g->x.index_vector_dim;
            where[next++] = at->at[d];
        }
    for (int i = 0; i < g->x.index_map.count; i++) {
        int64_t dim = g->x.index_map.items[i];
        if (dim < 0 || dim >= g->source->rank)
            interp_fault_unsupported(m);
        where[g->x.index_vector_dim] = i;
        int64_t wanted = interp_need(m, array_read(m, g->indices, where), "a subscript");
        int64_t last = g->source->dims[dim].size - g->slice_sizes[dim];
        start[dim] = wanted < 0 ? 0 : wanted > last ? last : wanted;
    }
}

void lmhlo_run_gather(Interpreter *m, const Instruction *in) {
    bool is_dynamic = op_is(in->op, OP_LMHLO_DYNAMIC_GATHER);
    const Array *out = lmhlo_output(m, in, 2 + is_dynamic);
    Gather g = {.source = operand_array(m, in, 0),
                .indices = operand_array(m, in, 1),
                .x = hlo_indexing(in->op)};
    if (g.x.index_vector_dim < 0 || g.x.index_vector_dim > g.indices->rank ||
        g.x.window.count < 0 ||
        g.x.window.count != dim_list_others(g.source->rank, &g.x.collapsed, NULL).count)
        interp_fault_unsupported(m);
    if (is_dynamic)
        lmhlo_vector(m, operand_array(m, in, 2), g.source->rank, g.slice_sizes);
    else
        lmhlo_list(m, in->attrs[0], g.source->rank, 1, g.slice_sizes);
    for (int d = 0; d < g.source->rank; d++)
        if (g.slice_sizes[d] < 0 || g.slice_sizes[d] > g.source->dims[d].size)
            interp_fault(m, FAULT_BOUNDS, "access out of bounds: the slice exceeds its source");
    for (Cursor c = cursor_over(m, out); c.left; cursor_next(&c)) {
        int64_t from[MAX_RANK] = {0};
        find_start(m, &g, &c, from);
        for (int d = 0, next = 0; d < g.source->rank; d++) {
            if (dim_list_find(&g.x.collapsed, d) >= 0)
                continue;
            int64_t dim = g.x.window.items[next++];
            if (dim < 0 || dim >= out->rank)
                interp_fault_unsupported(m);
            from[d] += c.at[dim];
        }
        array_write(m, out, c.at, array_read(m, g.source, from));
    }
}
