/* Runs lmhlo.gather and lmhlo.dynamic_gather, as XLA defines Gather. */
#include "interp/lmhlo.h"

#include <ctype.h>
#include <stdlib.h>

typedef struct {
    int64_t values[MAX_RANK];
    int count;
} Field;

/* Reads `name = 1` or `name = [1, 2]` from the attribute's text. */
static Field field_in_text(const char *text, const char *name) {
    Field field = {0};
    const char *at = strstr(text, name);
    if (!at)
        return field;
    at += strlen(name);
    at += strspn(at, " =");
    bool is_list = *at == '[';
    for (at += strspn(at, "[ "); isdigit((unsigned char)*at) && field.count < MAX_RANK;) {
        char *end;
        field.values[field.count++] = strtoll(at, &end, 10);
        at = is_list ? end + strspn(end, ", ") : "";
    }
    return field;
}

/* Older IR has a dictionary where newer IR has an attribute of the mhlo dialect. */
static Field field_of(Interpreter *m, const Attr *numbers, const char *name) {
    if (!numbers || (numbers->kind != ATTR_DICTIONARY && numbers->kind != ATTR_OPAQUE))
        interp_fault_unsupported(m);
    if (numbers->kind == ATTR_OPAQUE)
        return field_in_text(numbers->text.chars, name);
    const Attr *entry = dictionary_get(numbers, name);
    if (!entry || entry->kind == ATTR_INTEGER)
        return (Field){{entry ? entry->integer : 0}, entry != NULL};
    if (entry->kind != ATTR_DENSE || attr_list_length(entry) > MAX_RANK)
        interp_fault_unsupported(m);
    Field field = {.count = (int)attr_list_length(entry)};
    lmhlo_list(m, entry, field.count, 0, field.values);
    return field;
}

typedef struct {
    const Array *source, *indices;
    Field offset_dims, collapsed_dims, start_dims;
    int64_t vector_dim;
    int64_t slice_sizes[MAX_RANK];
} Gather;

/* Where the slice starts that holds the output's element at `at`. Starts are clamped so that the
 * slice lies within the source. */
static void find_start(Interpreter *m, const Gather *g, const Cursor *at, int64_t *start) {
    int64_t where[MAX_RANK + 2] = {0};
    for (int d = 0, next = 0; d < at->rank; d++)
        if (lmhlo_find(g->offset_dims.values, g->offset_dims.count, d) < 0) {
            next += next == g->vector_dim;
            where[next++] = at->at[d];
        }
    for (int i = 0; i < g->start_dims.count; i++) {
        int64_t dim = g->start_dims.values[i];
        if (dim < 0 || dim >= g->source->rank)
            interp_fault_unsupported(m);
        where[g->vector_dim] = i;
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
                .offset_dims = field_of(m, in->attrs[0], "offset_dims"),
                .collapsed_dims = field_of(m, in->attrs[0], "collapsed_slice_dims"),
                .start_dims = field_of(m, in->attrs[0], "start_index_map"),
                .vector_dim = field_of(m, in->attrs[0], "index_vector_dim").values[0]};
    if (g.vector_dim < 0 || g.vector_dim > g.indices->rank ||
        g.offset_dims.count + g.collapsed_dims.count != g.source->rank)
        interp_fault_unsupported(m);
    if (is_dynamic)
        lmhlo_vector(m, operand_array(m, in, 2), g.source->rank, g.slice_sizes);
    else
        lmhlo_list(m, in->attrs[1], g.source->rank, 1, g.slice_sizes);
    for (int d = 0; d < g.source->rank; d++)
        if (g.slice_sizes[d] < 0 || g.slice_sizes[d] > g.source->dims[d].size)
            interp_fault(m, FAULT_BOUNDS, "access out of bounds: the slice exceeds its source");
    for (Cursor c = cursor_over(m, out); c.left; cursor_next(&c)) {
        int64_t from[MAX_RANK] = {0};
        find_start(m, &g, &c, from);
        for (int d = 0, next = 0; d < g.source->rank; d++) {
            if (lmhlo_find(g.collapsed_dims.values, g.collapsed_dims.count, d) >= 0)
                continue;
            int64_t dim = g.offset_dims.values[next++];
            if (dim < 0 || dim >= out->rank)
                interp_fault_unsupported(m);
            from[d] += c.at[dim];
        }
        array_write(m, out, c.at, array_read(m, g.source, from));
    }
}
