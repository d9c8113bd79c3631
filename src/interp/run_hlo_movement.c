/* Runs the StableHLO ops that move elements. */
#include "interp/hlo.h"
#include "ir/scalar.h"

static int64_t clamp(int64_t index, int64_t most) {
    return index < 0 ? 0 : index > most ? most : index;
}

/* The op's last operands say where `part` starts in its first, and are clamped so that it fits. */
static DimList dynamic_starts(Interpreter *m, const Instruction *in, const Array *part) {
    const Array *whole = operand_array(m, in, 0);
    DimList starts = {.count = whole->rank};
    size_t first = in->op->operand_count - (size_t)whole->rank;
    for (int d = 0; d < whole->rank; d++)
        starts.items[d] = clamp(hlo_read_index(m, operand_array(m, in, first + (size_t)d), NULL),
                                whole->dims[d].size - part->dims[d].size);
    return starts;
}

/* Subscript d of the operand is `starts[d] + steps[d] * (subscript follows[d] of the result)`. */
typedef struct {
    DimList follows, starts, steps;
} Rearrangement;

static Rearrangement rearrangement_of(Interpreter *m, const Instruction *in, const Array *result) {
    const Op *op = in->op;
    const Array *source = operand_array(m, in, 0);
    DimList permutation = hlo_list(op, "permutation"), reversed = hlo_list(op, "dimensions");
    Rearrangement r = {0};
    for (int d = 0; d < source->rank; d++) {
        int64_t size = source->dims[d].size;
        bool is_reversed = op_is(op, OP_HLO_REVERSE) && dim_list_find(&reversed, d) >= 0;
        r.follows.items[d] = op_is(op, OP_HLO_TRANSPOSE) ? dim_list_find(&permutation, d)
                                                         : result->rank - source->rank + d;
        r.starts.items[d] = is_reversed ? size - 1 : 0;
        r.steps.items[d] = is_reversed ? -1 : size != 1;
    }
    if (op_is(op, OP_HLO_BROADCAST_IN_DIM))
        r.follows = hlo_list(op, "broadcast_dimensions");
    if (op_is(op, OP_HLO_DYNAMIC_SLICE))
        r.starts = dynamic_starts(m, in, result);
    if (op_is(op, OP_HLO_SLICE)) {
        r.starts = hlo_list(op, "start_indices");
        r.steps = hlo_list(op, "strides");
    }
    return r;
}

void run_hlo_rearrangement(Interpreter *m, const Instruction *in) {
    const Array *source = operand_array(m, in, 0), *result = hlo_result(m, in, 0);
    Rearrangement r = rearrangement_of(m, in, result);
    int64_t from[MAX_RANK];
    for (Cursor c = cursor_over(m, result); c.left; cursor_next(&c)) {
        for (int d = 0; d < source->rank; d++)
            from[d] = r.starts.items[d] + r.steps.items[d] * c.at[r.follows.items[d]];
        array_write(m, result, c.at, array_read(m, source, from));
    }
}

static Slot element_in_order(Interpreter *m, const Array *array, uint64_t index) {
    return array_load(m, array, array_flat_position(m, array, index));
}

void run_hlo_reshape(Interpreter *m, const Instruction *in) {
    const Array *source = operand_array(m, in, 0), *result = hlo_result(m, in, 0);
    uint64_t index = 0;
    for (Cursor c = cursor_over(m, result); c.left; cursor_next(&c))
        array_write(m, result, c.at, element_in_order(m, source, index++));
}

/* Both tensors are one little-endian string of bits. */
void run_hlo_bitcast(Interpreter *m, const Instruction *in) {
    const Array *source = operand_array(m, in, 0), *result = hlo_result(m, in, 0);
    unsigned from = source->element->width, to = result->element->width;
    unsigned piece = from < to ? from : to;
    uint64_t done = 0;
    for (Cursor c = cursor_over(m, result); c.left; cursor_next(&c)) {
        Slot element = slot_of_bits(0);
        for (unsigned filled = 0; filled < to; filled += piece, done += piece) {
            Slot part = element_in_order(m, source, done / from);
            if (slot_is_undefined(part))
                element = part;
            element.bits |= zero_extend(part.bits >> done % from, piece) << filled;
        }
        element.bits = scalar_from_bits(result->element, element.bits);
        array_write(m, result, c.at, element);
    }
}

void run_hlo_pad(Interpreter *m, const Instruction *in) {
    const Array *source = operand_array(m, in, 0), *result = hlo_result(m, in, 0);
    DimList low = hlo_list(in->op, "edge_padding_low");
    DimList interior = hlo_list(in->op, "interior_padding");
    int64_t from[MAX_RANK];
    for (Cursor c = cursor_over(m, result); c.left; cursor_next(&c)) {
        bool is_inside = true;
        for (int d = 0; d < source->rank; d++)
            is_inside &= hlo_undo_padding(c.at[d], low.items[d], interior.items[d] + 1,
                                          source->dims[d].size, &from[d]);
        array_write(m, result, c.at, array_read(m, operand_array(m, in, !is_inside), from));
    }
}

void run_hlo_concatenate(Interpreter *m, const Instruction *in) {
    concatenate_operands(m, in, in->op->operand_count, op_attr(in->op, "dimension")->integer,
                         hlo_result(m, in, 0));
}

void run_hlo_dynamic_update_slice(Interpreter *m, const Instruction *in) {
    const Array *update = operand_array(m, in, 1), *result = hlo_result(m, in, 0);
    DimList starts = dynamic_starts(m, in, update);
    int64_t to[MAX_RANK];
    array_copy(m, operand_array(m, in, 0), result);
    for (Cursor c = cursor_over(m, update); c.left; cursor_next(&c)) {
        for (int d = 0; d < update->rank; d++)
            to[d] = starts.items[d] + c.at[d];
        array_write(m, result, to, array_read(m, update, c.at));
    }
}

/* Gathers and scatters */

/* The two terms of the operand's subscripts. */
typedef struct {
    int64_t start[MAX_RANK];  /* read from the indices */
    int64_t offset[MAX_RANK]; /* within the window, or along a batching dimension */
} IndexedPlace;

/* For an element of a gather's result, or of a scatter's updates. */
static IndexedPlace locate(Interpreter *m, const HloIndexing *x, const Array *indices,
                           const int64_t *at, int rank) {
    IndexedPlace place = {0};
    int64_t in_indices[MAX_RANK + 1] = {0};
    for (int d = 0, next = 0; d < rank; d++) {
        if (dim_list_find(&x->window, d) < 0) {
            next += next == x->index_vector_dim;
            in_indices[next++] = at[d];
        }
    }
    for (int i = 0; i < x->index_map.count; i++) {
        in_indices[x->index_vector_dim] = i;
        place.start[x->index_map.items[i]] = hlo_read_index(m, indices, in_indices);
    }
    for (int i = 0; i < x->operand_batching.count; i++)
        place.offset[x->operand_batching.items[i]] = in_indices[x->indices_batching.items[i]];
    for (int d = 0, next = 0; next < x->window.count; d++)
        if (dim_list_find(&x->collapsed, d) < 0 && dim_list_find(&x->operand_batching, d) < 0)
            place.offset[d] = at[x->window.items[next++]];
    return place;
}

void run_hlo_gather(Interpreter *m, const Instruction *in) {
    const Array *source = operand_array(m, in, 0), *result = hlo_result(m, in, 0);
    HloIndexing x = hlo_indexing(in->op);
    DimList sizes = hlo_list(in->op, "slice_sizes");
    for (Cursor c = cursor_over(m, result); c.left; cursor_next(&c)) {
        IndexedPlace place = locate(m, &x, operand_array(m, in, 1), c.at, c.rank);
        for (int d = 0; d < source->rank; d++)
            place.offset[d] += clamp(place.start[d], source->dims[d].size - sizes.items[d]);
        array_write(m, result, c.at, array_read(m, source, place.offset));
    }
}

static void scatter_element(Interpreter *m, const Instruction *in, const HloIndexing *x,
                            const int64_t *at, Slot *elements) {
    size_t count = in->op->result_count;
    const Array *first = result_array(m, in, 0);
    IndexedPlace place =
        locate(m, x, operand_array(m, in, count), at, operand_array(m, in, count + 1)->rank);
    for (int d = 0; d < first->rank; d++) {
        if (place.start[d] < -place.offset[d] ||
            place.start[d] >= first->dims[d].size - place.offset[d])
            return;
        place.offset[d] += place.start[d];
    }
    for (size_t i = 0; i < count; i++) {
        const Array *result = result_array(m, in, i);
        elements[i] = array_read(m, result, place.offset);
        elements[count + i] =
            hlo_read_as(m, operand_array(m, in, count + 1 + i), at, result->element);
    }
    hlo_apply(m, in, 0, elements, elements);
    for (size_t i = 0; i < count; i++)
        array_write(m, result_array(m, in, i), place.offset, elements[i]);
}

/* The windows go in the row-major order of their indices. */
void run_hlo_scatter(Interpreter *m, const Instruction *in) {
    size_t count = in->op->result_count;
    for (size_t i = 0; i < count; i++) {
        const Array *result = hlo_result(m, in, i);
        for (Cursor c = cursor_over(m, result); c.left; cursor_next(&c))
            array_write(m, result, c.at,
                        hlo_read_as(m, operand_array(m, in, i), c.at, result->element));
    }
    HloIndexing x = hlo_indexing(in->op);
    const Array *updates = operand_array(m, in, count + 1);
    DimList order = dim_list_others(updates->rank, &x.window, NULL);
    for (int i = 0; i < x.window.count; i++)
        order.items[order.count++] = x.window.items[i];
    int64_t sizes[MAX_RANK], at[MAX_RANK] = {0};
    for (int d = 0; d < order.count; d++)
        sizes[d] = updates->dims[order.items[d]].size;
    ArenaMark mark = arena_mark(&m->stack);
    Slot *elements = ARENA_ARRAY(&m->stack, Slot, 2 * count);
    for (Cursor c = cursor_in(m, order.count, sizes); c.left; cursor_next(&c)) {
        for (int d = 0; d < order.count; d++)
            at[order.items[d]] = c.at[d];
        scatter_element(m, in, &x, at, elements);
    }
    arena_release(&m->stack, mark);
}
