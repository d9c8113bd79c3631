/* Stencils as array programs spell them: sums of slices of a padded tensor, or of rolled ones. */
#include "tensors.h"

#include <inttypes.h>

static Tensor *slice_along(Generator *g, const Tensor *source, size_t d, int64_t start,
                           int64_t length) {
    SymbolicShape shape = source->shape;
    shape.sizes[d] = sum_constant(length);
    const char *ranges = "";
    for (size_t k = 0; k < shape.rank; k++) {
        int64_t first = k == d ? start : 0;
        ranges = joined(g, ranges,
                        FORMAT(g, "%" PRId64 ":%" PRId64, first, first + shape.sizes[k].constant));
    }
    const char *offset = FORMAT(g, "%" PRId64, start);
    Tensor *slice =
        g->theme->stablehlo
            ? tensor_define(g, shape, "stablehlo.slice %s [%s] : (%s) ->", source->name, ranges,
                            source->type)
            : tensor_define(g, shape, "tensor.extract_slice %s%s : %s to", source->name,
                            slice_clause(g, shape, d, offset, shape.sizes[d], 1), source->type);
    slice->is_used = true;
    return slice;
}

static Tensor *concatenated(Generator *g, const Tensor *first, const Tensor *second, size_t d) {
    SymbolicShape shape = first->shape;
    shape.sizes[d].constant += second->shape.sizes[d].constant;
    Tensor *whole =
        g->theme->stablehlo
            ? tensor_define(g, shape, "stablehlo.concatenate %s, %s, dim = %zu : (%s, %s) ->",
                            first->name, second->name, d, first->type, second->type)
            : tensor_define(g, shape, "tensor.concat dim(%zu) %s, %s : (%s, %s) ->", d, first->name,
                            second->name, first->type, second->type);
    whole->is_used = true;
    return whole;
}

static Tensor *rolled(Generator *g, const Tensor *source, size_t d) {
    int64_t length = source->shape.sizes[d].constant, cut = chance(g, 50) ? 1 : length - 1;
    const Tensor *tail = slice_along(g, source, d, cut, length - cut);
    return concatenated(g, tail, slice_along(g, source, d, 0, cut), d);
}

static Tensor *shifted_in_padding(Generator *g, const Tensor *source, size_t d) {
    int64_t margins[MAX_RANK] = {0};
    margins[d] = 1;
    Tensor *padded = write_padded(g, source, margins, margins);
    padded->is_used = true;
    return slice_along(g, padded, d, 2 * between(g, 0, 1), source->shape.sizes[d].constant);
}

static Tensor *difference(Generator *g, const Tensor *a, const Tensor *b) {
    if (g->theme->stablehlo)
        return tensor_define(g, a->shape, "stablehlo.subtract %s, %s :", a->name, b->name);
    return tensor_define(g, a->shape, "linalg.sub ins(%s, %s : %s, %s) outs(%s : %s) ->", a->name,
                         b->name, a->type, b->type, write_empty(g, a->shape), a->type);
}

void write_tensor_stencil(Generator *g, Tensor *source) {
    if (!source->shape.rank || !shape_is_static(source->shape))
        return;
    Tensor *total = source;
    bool is_periodic = chance(g, 50);
    for (int64_t terms = between(g, 1, 3); terms > 0; terms--) {
        size_t d = below(g, source->shape.rank);
        bool rolls = is_periodic && source->shape.sizes[d].constant > 1;
        const Tensor *term = (rolls ? rolled : shifted_in_padding)(g, source, d);
        total->is_used = true;
        total = difference(g, total, term);
    }
}
