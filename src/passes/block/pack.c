/* Copies what a tile reads into a dense buffer, so that it comes with unit stride from a few pages
 * of the cache, whatever its layout was. */
#include "passes/block/product.h"

#include "analysis/locality.h"
#include "ir/limits.h"
#include "transform/indices.h"
#include "transform/loops.h"

enum { MAX_PACKED_LOOPS = 4, MAX_PACKED_ELEMENTS = 1 << 20 };

bool load_is_summed(const Access *access, const Band *band) {
    return op_is_load(access->op) && op_parent(access->op) != band->inner &&
           op_parent(access->op)->result_count > 0;
}

static bool is_made_of_variables(const Linear *form, const Op *nest) {
    for (size_t i = 0; form && i < form->count; i++)
        if (form->terms[i].atom->kind != ATOM_IV && !atom_is_invariant(form->terms[i].atom, nest))
            return false;
    return form != NULL;
}

bool can_pack(Analysis *analysis, const Nest *nest, const Access *load, Tile tile) {
    const Band *band = &nest->band;
    if (tile.row_level == band->count || load->memref != load->base ||
        value_is_inside(load->memref, nest->op) || !load->subscripts ||
        access_stride(load, band->levels[tile.row_level].dim.iv) != STRIDE_NONE)
        return false;
    for (size_t d = 0; d < access_rank(load); d++)
        if (!is_made_of_variables(load->subscripts[d], nest->op))
            return false;
    int64_t elements = tile.lanes;
    size_t loops = 0;
    for (Op *op = op_parent(load->op); op != band->inner; op = op_parent(op)) {
        const Level *level = band_of(analysis, op).levels;
        int64_t trips = level_estimated_trips(level);
        if (++loops > MAX_PACKED_LOOPS || !linear_is(level->span.step, 1) || !level->trips ||
            level->trips->count > 2 || level->dim.iv->type->kind != TYPE_INDEX || trips < 2 ||
            trips > MAX_PACKED_ELEMENTS / elements)
            return false;
        elements *= trips;
    }
    for (size_t i = 0; i < nest->footprint.accesses.count; i++) {
        const Access *other = &nest->footprint.accesses.items[i];
        if (access_writes(other) &&
            aliases_may_overlap(analysis->aliases, other->memref, load->memref))
            return false;
    }
    return true;
}

/* The loops from the outermost sum down to the load, and then the loop over lanes. */
static size_t packed_levels(Analysis *analysis, const Op *load, const Op *lanes, Level *levels) {
    size_t count = 0;
    for (const Op *op = op_parent(load); op != lanes; op = op_parent(op))
        count++;
    size_t at = count;
    for (Op *op = op_parent(load); op != lanes; op = op_parent(op))
        levels[--at] = *band_of(analysis, op).levels;
    levels[count] = *band_of(analysis, (Op *)lanes).levels;
    return count + 1;
}

static Value *allocate_pack(Analysis *analysis, Builder *b, const Level *levels, size_t count,
                            int64_t lane_count, const Type *element) {
    int64_t shape[MAX_PACKED_LOOPS + 1];
    ValueVec sizes = {0};
    for (size_t i = 0; i + 1 < count; i++) {
        if (linear_as_constant(levels[i].trips, &shape[i]))
            continue;
        shape[i] = DYNAMIC;
        Value *trips = build_linear(b, analysis->arena, levels[i].trips);
        VEC_PUSH(analysis->arena, &sizes,
                 build_binary(b, OP_ARITH_MAXSI, trips, build_index(b, 0)));
    }
    shape[count - 1] = lane_count;
    Value *buffer = build_alloc(b, type_memref(b->cx, element, (int)count, shape), LIST_OF(sizes));
    buffer->name = context_name(b->cx, text_of("packed"));
    op_set_attr(b->cx, value_op(buffer), "alignment", attr_i64(b->cx, CACHE_LINE_BYTES));
    return buffer;
}

Value *pack(Analysis *analysis, Builder *b, Op *load, const Op *lanes, int64_t lane_count) {
    Linears *linears = &analysis->linears;
    Level levels[MAX_PACKED_LOOPS + 1];
    size_t count = packed_levels(analysis, load, lanes, levels);
    Value *source = op_memref(load);
    const Linear *read_at[MAX_PACKED_LOOPS + 1];
    for (size_t i = 0; i < count; i++) {
        read_at[i] =
            linear_sub(linears, linear_of(linears, levels[i].dim.iv), levels[i].span.lower);
        if (!read_at[i])
            return NULL;
    }
    for (size_t d = 0; d < (size_t)source->type->rank; d++)
        if (!is_made_of_variables(op_subscript(linears, load, d), block_parent(b->block)))
            return NULL;
    Value *buffer = allocate_pack(analysis, b, levels, count, lane_count, source->type->element);

    Value *old[MAX_PACKED_LOOPS + 1], *indices[MAX_RANK], *slots[MAX_PACKED_LOOPS + 1];
    const Linear *fresh[MAX_PACKED_LOOPS + 1];
    LoopDim dims[MAX_PACKED_LOOPS + 1];
    for (size_t i = 0; i < count; i++) {
        old[i] = levels[i].dim.iv;
        dims[i] = levels[i].dim;
        dims[i].iv = NULL;
    }
    Op *copy = build_loop(b, analysis->arena, OP_SCF_PARALLEL, dims, count);
    Builder body = builder_at_end(b->cx, copy);
    for (size_t i = 0; i < count; i++) {
        Value *iv = op_body(copy)->args[i];
        iv->name = old[i]->name;
        fresh[i] = linear_of(linears, iv);
        slots[i] = build_binary(&body, OP_ARITH_SUBI, iv, levels[i].dim.lower.value);
    }
    for (size_t d = 0; d < (size_t)source->type->rank; d++)
        indices[d] = build_linear(&body, analysis->arena,
                                  linear_substitute(linears, op_subscript(linears, load, d),
                                                    (ValueList){old, count}, fresh));
    Value *element = build_load(&body, source, (ValueList){indices, (size_t)source->type->rank});
    build_store(&body, element, buffer, (ValueList){slots, count});
    access_redirect(b->cx, analysis->arena, load, buffer, read_at);
    return buffer;
}
