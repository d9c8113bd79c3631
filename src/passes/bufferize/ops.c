/* The rewrites of the ops that make, read and view tensors. */
#include "ir/linalg.h"
#include "ir/vector.h"
#include "passes/bufferize/bufferize.h"
#include "transform/decompose.h"

static ValueList operands_from(Bufferizer *z, const Op *op, size_t start) {
    return op_operand_list(z->arena, op, op_operands_from(op, start));
}

static void finish_tensor(Bufferizer *z, Op *op, Placement placement) {
    place_tensor(z, op_result(op, 0), placement);
    op_erase(op);
}

static void bufferize_empty(Bufferizer *z, Op *op) {
    const Type *type = op_result(op, 0)->type;
    MixedIndex sizes[MAX_RANK];
    for (int d = 0; d < type->rank; d++)
        sizes[d] = mixed_list_entry(op, type->shape, (size_t)d, 0);
    finish_tensor(z, op, placement_uniform(z, type, sizes, NULL));
}

static void bufferize_dim(Bufferizer *z, Op *op) {
    Placement source = placement_of(z, op_operand(op, 0));
    int64_t d;
    if (value_as_integer(op_operand(op, 1), &d) && d >= 0 && d < source.rank) {
        op_replace(op, build_mixed_index(&z->b, source.sizes[d]));
        return;
    }
    Value *memref = source.memref ? source.memref : allocate_like(z, &source).memref;
    if (source.rank == 0) /* memref.dim does not take it as it is */
        memref =
            build_shape_cast(&z->b, memref, type_memref(z->cx, source.element, UNRANKED, NULL));
    op_replace(op, build_value(&z->b, OP_MEMREF_DIM, VALUES(memref, op_operand(op, 1)),
                               type_index(z->cx)));
}

static void bufferize_rank(Bufferizer *z, Op *op) {
    Placement source = placement_of(z, op_operand(op, 0));
    op_replace(op, source.rank != UNRANKED ? build_index(&z->b, source.rank)
                                           : build_value(&z->b, OP_MEMREF_RANK,
                                                         VALUES(source.memref), type_index(z->cx)));
}

static void bufferize_extract(Bufferizer *z, Op *op) {
    Value *element = placement_of(z, op_operand(op, 0)).fill;
    if (!element) {
        element = build_load(&z->b, readable(z, op_operand(op, 0)).memref, operands_from(z, op, 1));
        element->name = op_result(op, 0)->name;
    }
    op_replace(op, element);
}

static void bufferize_insert(Bufferizer *z, Op *op) {
    Placement result = writable(z, op_operand(op, 1), true);
    build_store(&z->b, op_operand(op, 0), result.memref, operands_from(z, op, 2));
    finish_tensor(z, op, result);
}

/* Slices */

static Value *build_slice_view(Bufferizer *z, const Op *op, Value *whole) {
    Slice slice = slice_describe(op);
    return build_reduced_subview(&z->b, whole, slice.offsets, slice.sizes, slice.strides,
                                 slice.is_dropped);
}

/* A vector.mask holds nothing but its op, so it is rewritten with that. */
static Op *transfer_in(const Op *op) {
    return op_is(op, OP_VECTOR_MASK) ? op_body(op)->first : (Op *)op;
}

static void bufferize_transfer(Bufferizer *z, Op *op) {
    Op *transfer = transfer_in(op);
    z->position = position_of(z, transfer);
    if (op_is(transfer, OP_VECTOR_TRANSFER_READ)) {
        use_set(&transfer->operands[0], readable(z, op_operand(transfer, 0)).memref);
        return;
    }
    Placement result = writable(z, op_operand(transfer, 1), true);
    Builder b = z->b;
    if (transfer != op) {
        OpSpec spec = {.info = op->info, .operands = VALUES(op_operand(op, 0)), .region_count = 1};
        Op *mask = build(&b, spec);
        region_append(op_region(mask, 0), block_create(z->cx));
        b = builder_at_start(z->cx, mask);
        b.before = build_op(&b, OP_VECTOR_YIELD, (ValueList){0});
    }
    OpSpec spec = {.info = transfer->info,
                   .operands = operands_from(z, transfer, 0),
                   .attrs = transfer->attrs};
    use_set(&build(&b, spec)->operands[1], result.memref);
    finish_tensor(z, op, result);
}

static void bufferize_extract_slice(Bufferizer *z, Op *op) {
    Placement whole = placement_of(z, op_operand(op, 0));
    Slice slice = slice_describe(op);
    MixedIndex sizes[MAX_RANK];
    for (int d = 0, kept = 0; d < whole.rank; d++)
        if (!slice.is_dropped[d])
            sizes[kept++] = slice.sizes[d];
    Placement part = placement_uniform(z, op_result(op, 0)->type, sizes, whole.fill);
    if (whole.memref) {
        part.backing = whole.backing;
        part.memref = build_slice_view(z, op, whole.memref);
        part.slice = slice_step(z, op, &whole);
    }
    finish_tensor(z, op, part);
}

bool part_is_in_place(const Op *insertion, const Placement *part, const Placement *whole) {
    return whole->memref && part->backing == whole->backing &&
           slice_is_of(part->slice, insertion, whole->memref);
}

void insert_part(Bufferizer *z, const Op *insertion, const Placement *part, Value *whole) {
    if (part->memref || part->fill)
        copy_into(z, part, build_slice_view(z, insertion, whole));
}

static void bufferize_insert_slice(Bufferizer *z, Op *op) {
    Placement part = placement_of(z, op_operand(op, 0)), whole = placement_of(z, op_operand(op, 1));
    if (!part_is_in_place(op, &part, &whole)) {
        if (!may_overwrite(z, &whole, slice_step(z, op, &whole), true))
            whole = writable(z, op_operand(op, 1), true);
        if (part.backing == whole.backing)
            part = copy_of(z, &part);
        insert_part(z, op, &part, whole.memref);
    }
    finish_tensor(z, op, whole);
}

/* Reshapes. Their layouts are worked out as MLIR does, since its verifier wants exactly those. */

static const Type *strided_type(Context *cx, const Type *shape, const int64_t *strides,
                                int64_t offset) {
    Type type = *buffer_type(cx, shape);
    type.layout = attr_strided(cx, strides, (size_t)shape->rank, offset);
    return type_get(cx, &type);
}

/* NULL unless each group of dimensions is sure to be contiguous. */
static const Type *collapsed_type(Context *cx, const Op *op, const Type *source) {
    const Type *result = op_result(op, 0)->type;
    int64_t given[MAX_RANK], strides[MAX_RANK], offset;
    if (!source->layout)
        return buffer_type(cx, result);
    type_strides(source, given, &offset);
    for (int g = 0; g < result->rank; g++) {
        DimensionGroup group = reshape_group(op, (size_t)g);
        size_t last = group.start + group.count - 1;
        while (last > group.start && source->shape[last] == 1)
            last--;
        strides[g] = last == group.start || source->shape[last] != DYNAMIC ? given[last] : DYNAMIC;
        int64_t wanted = given[last];
        for (size_t d = last; d > group.start; d--) {
            wanted = dynamic_mul(wanted, source->shape[d]);
            if (source->shape[d - 1] != 1 && (wanted == DYNAMIC || wanted != given[d - 1]))
                return NULL;
        }
    }
    return strided_type(cx, result, strides, offset);
}

static const Type *expanded_type(Context *cx, const Op *op, const Type *source) {
    const Type *result = op_result(op, 0)->type;
    int64_t given[MAX_RANK], strides[MAX_RANK], offset;
    if (!source->layout)
        return buffer_type(cx, result);
    type_strides(source, given, &offset);
    for (int d = 0; d < result->rank; d++)
        strides[d] = 1;
    for (int g = 0; g < source->rank; g++) {
        DimensionGroup group = reshape_group(op, (size_t)g);
        int64_t stride = given[g];
        for (size_t d = group.start + group.count; d-- > group.start;) {
            strides[d] = stride;
            stride = dynamic_mul(stride, result->shape[d]);
        }
    }
    return strided_type(cx, result, strides, offset);
}

static Placement reshaped(Bufferizer *z, Placement source, const Type *type,
                          const MixedIndex *sizes) {
    MixedIndex typed[MAX_RANK];
    for (int d = 0; d < type->rank; d++)
        typed[d] = type->shape[d] == DYNAMIC
                       ? (MixedIndex){.value = build_mixed_index(&z->b, sizes[d])}
                       : (MixedIndex){.constant = type->shape[d]};
    source.rank = type->rank;
    source.sizes = sizes_copy(z, typed, type->rank);
    return source;
}

static void bufferize_collapse(Bufferizer *z, Op *op) {
    Placement source = placement_of(z, op_operand(op, 0));
    const Type *type = op_result(op, 0)->type;
    MixedIndex sizes[MAX_RANK];
    for (int g = 0; g < type->rank; g++) {
        DimensionGroup group = reshape_group(op, (size_t)g);
        sizes[g] = build_size_product(&z->b, source.sizes + group.start, group.count);
    }
    if (source.memref && !collapsed_type(z->cx, op, source.memref->type))
        source = copy_of(z, &source);
    if (source.memref)
        source.memref = build_collapse(&z->b, source.memref, op_attr(op, "reassociation"),
                                       collapsed_type(z->cx, op, source.memref->type));
    finish_tensor(z, op, reshaped(z, source, type, sizes));
}

static void bufferize_expand(Bufferizer *z, Op *op) {
    Placement source = placement_of(z, op_operand(op, 0));
    const Type *type = op_result(op, 0)->type;
    MixedIndex sizes[MAX_RANK];
    for (int d = 0; d < type->rank; d++)
        sizes[d] = mixed_list_entry(op, op_attr(op, "static_output_shape")->numbers, (size_t)d, 1);
    Placement result = reshaped(z, source, type, sizes);
    if (source.memref)
        result.memref = build_expand(&z->b, source.memref, op_attr(op, "reassociation"),
                                     expanded_type(z->cx, op, source.memref->type), result.sizes);
    finish_tensor(z, op, result);
}

/* A tensor that loses its rank keeps a ranked buffer, so that it can still be copied. */
static void bufferize_cast(Bufferizer *z, Op *op) {
    const Type *from = op_operand(op, 0)->type, *to = op_result(op, 0)->type;
    if (to->rank == UNRANKED) {
        finish_tensor(z, op, contiguous(z, op_operand(op, 0)));
        return;
    }
    Placement source = placement_of(z, op_operand(op, 0));
    if (source.memref) {
        Type type = *buffer_type(z->cx, to);
        type.layout = source.memref->type->layout;
        if (from->rank == UNRANKED)
            source.memref = build_shape_cast(&z->b, source.memref, buffer_type(z->cx, from));
        source.memref = build_shape_cast(&z->b, source.memref, type_get(z->cx, &type));
    }
    MixedIndex sizes[MAX_RANK];
    if (from->rank == UNRANKED)
        build_sizes(&z->b, source.memref, sizes);
    finish_tensor(z, op, reshaped(z, source, to, from->rank == UNRANKED ? sizes : source.sizes));
}

/* Structured ops */

/* Whether an input reads the output's memory other than just before each element is written. */
static bool input_is_in_the_way(const Structured *form, const Placement *operands,
                                const Placement *target, size_t output) {
    for (size_t i = 0; target->backing && i < form->input_count; i++)
        if (operands[i].backing == target->backing &&
            (operands[i].memref != target->memref || form->maps[i] != form->maps[output] ||
             !affine_map_is_permutation(form->maps[i])))
            return true;
    return false;
}

static bool stays_uniform(Bufferizer *z, const Op *op) {
    return op_is(op, OP_LINALG_FILL) && op->result_count == 1 &&
           op_operand(op, 0)->type == op_result(op, 0)->type->element &&
           !placement_of(z, op_operand(op, 1)).memref;
}

static void bufferize_structured(Bufferizer *z, Op *op) {
    if (stays_uniform(z, op)) {
        Placement result = placement_of(z, op_operand(op, 1));
        result.fill = op_operand(op, 0);
        finish_tensor(z, op, result);
        return;
    }
    Structured form = linalg_describe(z->cx, op);
    Placement *places = ARENA_ARRAY(z->arena, Placement, op->operand_count);
    Value **operands = ARENA_ARRAY(z->arena, Value *, op->operand_count);
    for (size_t i = 0; i < op->operand_count; i++) {
        operands[i] = op_operand(op, i);
        if (!is_tensor(operands[i]))
            continue;
        Placement given = placement_of(z, operands[i]);
        if (i < form.input_count)
            places[i] = readable(z, operands[i]);
        else if (!input_is_in_the_way(&form, places, &given, i))
            places[i] = writable(z, operands[i], output_is_read(z->cx, op, i));
        else
            places[i] =
                output_is_read(z->cx, op, i) ? copy_of(z, &given) : allocate_like(z, &given);
        operands[i] = places[i].memref;
    }
    Op *on_buffers = build(&z->b, (OpSpec){.info = op->info,
                                           .operands = {operands, op->operand_count},
                                           .attrs = op->attrs,
                                           .region_count = 1});
    region_take(op_region(on_buffers, 0), op_region(op, 0));
    for (size_t i = form.input_count, r = 0; r < op->result_count; i++)
        if (places[i].memref)
            place_tensor(z, op_result(op, r++), places[i]);
    op_erase(op);
    bufferize_regions(z, on_buffers);
}

/* The choice of a rewrite */

static bool has_simple_regions(const Op *op) {
    for (size_t r = 0; r < op->region_count; r++)
        if (op_region(op, r)->first != op_region(op, r)->last)
            return false;
    return true;
}

static Rewrite *rewrite_of_kind(const Op *op) {
    switch (op_kind(op)) {
    case OP_ARITH_CONSTANT:
        return constant_has_elements(op_attr(op, "value")) ? bufferize_constant : NULL;
    case OP_TENSOR_EMPTY:
        return bufferize_empty;
    case OP_TENSOR_DIM:
        return bufferize_dim;
    case OP_TENSOR_RANK:
        return bufferize_rank;
    case OP_TENSOR_CAST:
        return op_operand(op, 0)->type->rank != UNRANKED || op_result(op, 0)->type->rank != UNRANKED
                   ? bufferize_cast
                   : NULL;
    case OP_TENSOR_EXTRACT:
        return bufferize_extract;
    case OP_TENSOR_INSERT:
        return bufferize_insert;
    case OP_VECTOR_TRANSFER_READ:
    case OP_VECTOR_TRANSFER_WRITE:
        return bufferize_transfer;
    case OP_TENSOR_EXTRACT_SLICE:
        return bufferize_extract_slice;
    case OP_TENSOR_INSERT_SLICE:
        return bufferize_insert_slice;
    case OP_TENSOR_COLLAPSE_SHAPE:
        return bufferize_collapse;
    case OP_TENSOR_EXPAND_SHAPE:
        return bufferize_expand;
    case OP_BUFFERIZATION_TO_BUFFER:
        return to_buffer_is_lowered(op) ? bufferize_to_buffer : NULL;
    case OP_BUFFERIZATION_MATERIALIZE:
        return op->result_count ? NULL : bufferize_materialize;
    case OP_SCF_FOR:
    case OP_SCF_WHILE:
    case OP_AFFINE_FOR:
        return bufferize_loop;
    case OP_SCF_FORALL:
        return op_body(op)->arg_count > op->result_count ? bufferize_forall : NULL;
    case OP_SCF_IF:
    case OP_AFFINE_IF:
    case OP_SCF_INDEX_SWITCH:
    case OP_SCF_EXECUTE_REGION:
    case OP_MEMREF_ALLOCA_SCOPE:
        return bufferize_branches;
    default:
        return op_has(op, STRUCTURED) ? bufferize_structured : NULL;
    }
}

Rewrite *rewrite_for(const Op *op) {
    if (op_has(op, TERMINATOR) || !has_simple_regions(op))
        return NULL;
    if (op_is(op, OP_VECTOR_MASK))
        return op_is_transfer(transfer_in(op)) ? rewrite_for(transfer_in(op)) : NULL;
    if (op_works_on_tensors(op) || op_is(op, OP_BUFFERIZATION_TO_BUFFER)) {
        bool needs_no_rank =
            op_is(op, OP_TENSOR_CAST) || op_is(op, OP_TENSOR_DIM) || op_is(op, OP_TENSOR_RANK);
        return op_has_plain_tensors(op, needs_no_rank) ? rewrite_of_kind(op) : NULL;
    }
    return op_has(op, NESTED_EFFECTS | STRUCTURED) ? bufferize_regions : NULL;
}
