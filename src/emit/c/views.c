/* Memref views and their metadata. None of them touches memory but memref.reshape. */
#include "analysis/view.h"
#include "emit/c/memory.h"
#include "ir/placement.h"

static CTerm stated(Emitter *e, int64_t size) {
    return size == DYNAMIC ? term_unbounded((CTerm){0}) : number(e, size);
}

static bool find_strides(const Type *type, int64_t *strides, int64_t *offset) {
    if (type_is_memref(type))
        return type_strides(type, strides, offset);
    *offset = 0;
    for (int i = type->rank; i-- > 0;)
        strides[i] = i + 1 == type->rank ? 1 : dynamic_mul(strides[i + 1], type->shape[i + 1]);
    return !type->layout;
}

Memref memref_of_type(Emitter *e, const Type *type, CTerm pointer) {
    int64_t strides[MAX_RANK], offset = 0;
    size_t rank = type->rank == UNRANKED ? 0 : (size_t)type->rank;
    if ((!type_is_scalar(type->element) && type->element->kind != TYPE_VECTOR) ||
        (type->rank != UNRANKED && !find_strides(type, strides, &offset)))
        emit_fail(e, "type '%s' has no C form", type->text.chars);
    (void)c_type(e, type->element);
    Memref memref = {.element = type->element,
                     .pointer = pointer,
                     .rank = rank,
                     .offset = stated(e, offset),
                     .sizes = ARENA_ARRAY(e->arena, CTerm, rank),
                     .strides = ARENA_ARRAY(e->arena, CTerm, rank)};
    for (size_t i = 0; i < rank; i++) {
        memref.sizes[i] = stated(e, type->shape[i]);
        memref.strides[i] = stated(e, strides[i]);
    }
    return memref;
}

static CTerm times(Emitter *e, CTerm a, CTerm b) { return wrapping(e, a, '*', b); }
static CTerm plus(Emitter *e, CTerm a, CTerm b) { return wrapping(e, a, '+', b); }

/* A memref of this type that points into the same buffer as `source`. */
static Memref view_of(Emitter *e, const Type *type, const Memref *source) {
    Memref view = memref_of_type(e, type, source->pointer);
    view.allocated = source->allocated;
    view.array = source->array;
    view.splat = source->splat;
    view.is_constant = source->is_constant;
    return view;
}

static CTerm offset_of(Emitter *e, const Memref *memref) {
    return is_missing(memref->layout) ? memref->offset : member(e, memref->layout, "offset");
}

Memref ranked_view(Emitter *e, const Memref *memref, size_t rank) {
    Memref ranked = *memref;
    if (is_missing(memref->layout))
        return ranked;
    ranked.layout = (CTerm){0};
    ranked.rank = rank;
    ranked.offset = offset_of(e, memref);
    ranked.sizes = ARENA_ARRAY(e->arena, CTerm, rank);
    ranked.strides = ARENA_ARRAY(e->arena, CTerm, rank);
    for (size_t i = 0; i < rank; i++) {
        ranked.sizes[i] = subscript(e, member(e, memref->layout, "sizes"), number(e, (int64_t)i));
        ranked.strides[i] =
            subscript(e, member(e, memref->layout, "strides"), number(e, (int64_t)i));
    }
    return ranked;
}

CTerm layout_of(Emitter *e, const Memref *memref) {
    if (!is_missing(memref->layout))
        return memref->layout;
    CTermVec sizes = {memref->sizes, memref->rank, 0}, strides = {memref->strides, memref->rank, 0};
    return PATTERN(e, "($){$, $, {$}, {$}}", term_word("ploopt_layout"),
                   number(e, (int64_t)memref->rank), memref->offset,
                   memref->rank ? join(e, sizes, ", ") : number(e, 0),
                   memref->rank ? join(e, strides, ", ") : number(e, 0));
}

CTerm descriptor_of(Emitter *e, const Memref *memref, bool on_heap) {
    CTerm type = term_word("ploopt_descriptor");
    CTerm room =
        on_heap ? CALL(e, "ploopt_allocate", CALL(e, "sizeof", type), number(e, BUFFER_ALIGNMENT))
                : PATTERN(e, "&($){.numbers = {0}}", type);
    return CALL(e, "ploopt_pack", room, allocated_pointer(e, memref), writable_pointer(e, memref),
                memref->layout);
}

static void take_unless_stated(Emitter *e, const Value *value, const char *suffix, CTerm *place,
                               CTerm term) {
    if (!term_is_constant(*place))
        *place = name_index(e, value, suffix, term);
}

static void take_shape(Emitter *e, const Value *value, Memref *bound, Memref memref) {
    take_unless_stated(e, value, "_offset", &bound->offset, memref.offset);
    for (size_t i = 0; i < bound->rank; i++)
        take_unless_stated(e, value, FORMAT(e, "_size%zu", i), &bound->sizes[i], memref.sizes[i]);
    for (size_t i = bound->rank; i-- > 0;) {
        CTerm stride = memref.strides[i];
        if (!value->type->layout && i + 1 < bound->rank)
            stride = times(e, bound->sizes[i + 1], bound->strides[i + 1]);
        take_unless_stated(e, value, FORMAT(e, "_stride%zu", i), &bound->strides[i], stride);
    }
}

void bind_memref(Emitter *e, const Value *value, Memref memref) {
    Memref *bound = ARENA_NEW(e->arena, Memref);
    *bound = view_of(e, value->type, &memref);
    if (value->type->rank != UNRANKED)
        take_shape(e, value, bound, ranked_view(e, &memref, bound->rank));
    else if (memref.layout.kind == TERM_VARIABLE)
        bound->layout = memref.layout;
    else
        bound->layout = initialize(e, declare_for(e, value, "_layout"),
                                   (CType){.name = "ploopt_layout"}, layout_of(e, &memref));
    *meaning_of(e, value) = (Meaning){.memref = bound};
}

CType pointer_type(Emitter *e, const Type *element) {
    return (CType){c_type(e, type_element_or_self(element)), .stars = 1};
}

CTerm writable_pointer(Emitter *e, const Memref *memref) {
    return memref->is_constant
               ? cast(e, FORMAT(e, "%s *", pointer_type(e, memref->element).name), memref->pointer)
               : memref->pointer;
}

CTerm allocated_pointer(Emitter *e, const Memref *memref) {
    return is_missing(memref->allocated) ? writable_pointer(e, memref) : memref->allocated;
}

CTerm element_count(Emitter *e, const Memref *memref) {
    if (!is_missing(memref->layout))
        return CALL(e, "ploopt_element_count", memref->layout);
    CTerm count = number(e, 1);
    for (size_t i = 0; i < memref->rank; i++)
        count = times(e, count, memref->sizes[i]);
    return count;
}

/* A view of the op's first operand, shaped as its first result. */
static Memref start_view(Emitter *e, const Op *op) {
    const Memref *source = operand_memref(e, op, 0);
    Memref view = view_of(e, op_result(op, 0)->type, source);
    view.offset = offset_of(e, source);
    return view;
}

CTerm *mixed_list(Emitter *e, const Op *op, const char *name, size_t *next) {
    const Attr *list = op_attr(op, name);
    CTerm *terms = ARENA_ARRAY(e->arena, CTerm, list->count);
    for (size_t i = 0; i < list->count; i++)
        terms[i] = list->numbers[i] == DYNAMIC ? operand_term(e, op, (*next)++)
                                               : number(e, list->numbers[i]);
    return terms;
}

static Memref subview(Emitter *e, const Op *op) {
    const Memref *source = operand_memref(e, op, 0);
    Memref view = start_view(e, op);
    size_t next = 1, kept = 0;
    Slice slice = slice_describe(op);
    CTerm *offsets = mixed_list(e, op, "static_offsets", &next);
    CTerm *sizes = mixed_list(e, op, "static_sizes", &next);
    CTerm *steps = mixed_list(e, op, "static_strides", &next);
    for (size_t i = 0; i < source->rank; i++) {
        view.offset = plus(e, view.offset, times(e, offsets[i], source->strides[i]));
        if (!slice.is_dropped[i]) {
            view.sizes[kept] = sizes[i];
            view.strides[kept++] = times(e, steps[i], source->strides[i]);
        }
    }
    return view;
}

static Memref reinterpret(Emitter *e, const Op *op) {
    Memref view = start_view(e, op);
    size_t next = 1;
    view.offset = mixed_list(e, op, "static_offsets", &next)[0];
    view.sizes = mixed_list(e, op, "static_sizes", &next);
    view.strides = mixed_list(e, op, "static_strides", &next);
    return view;
}

/* A group's stride is that of its last dimension whose size is not one. */
static Memref collapse(Emitter *e, const Op *op) {
    const Memref *source = operand_memref(e, op, 0);
    const Attr *groups = op_attr(op, "reassociation");
    Memref view = start_view(e, op);
    for (size_t i = 0, at = 0; i < view.rank; i++) {
        view.sizes[i] = source->sizes[at];
        view.strides[i] = source->strides[at++];
        for (size_t j = 1; j < attr_list_length(groups->items[i]); j++, at++) {
            CTerm size = source->sizes[at], stride = source->strides[at];
            view.sizes[i] = times(e, view.sizes[i], size);
            if (size.low > 1 || size.high < 1)
                view.strides[i] = stride;
            else if (!term_is(size, 1))
                view.strides[i] =
                    conditional(e, infix(e, size, "==", number(e, 1)), view.strides[i], stride);
        }
    }
    return view;
}

static Memref expand(Emitter *e, const Op *op) {
    const Memref *source = operand_memref(e, op, 0);
    const Attr *groups = op_attr(op, "reassociation");
    Memref view = start_view(e, op);
    size_t next = 1, at = view.rank;
    view.sizes = mixed_list(e, op, "static_output_shape", &next);
    for (size_t i = 0; i < view.rank; i++)
        view.strides[i] = number(e, 1);
    for (size_t i = source->rank; i-- > 0;) {
        CTerm stride = source->strides[i];
        for (size_t j = attr_list_length(groups->items[i]); j > 0; j--) {
            view.strides[--at] = stride;
            stride = times(e, stride, view.sizes[at]);
        }
    }
    return view;
}

static Memref transpose(Emitter *e, const Op *op) {
    const Memref *source = operand_memref(e, op, 0);
    const AffineMap *permutation = op_attr(op, "permutation")->map;
    Memref view = start_view(e, op);
    for (size_t i = 0; i < view.rank; i++) {
        view.sizes[i] = source->sizes[permutation->results[i]->value];
        view.strides[i] = source->strides[permutation->results[i]->value];
    }
    return view;
}

static Memref view_of_bytes(Emitter *e, const Op *op) {
    const Memref *source = operand_memref(e, op, 0);
    const Type *type = op_result(op, 0)->type;
    CType pointer = pointer_type(e, type->element);
    CTerm start = cast(e, FORMAT(e, "%s *", pointer.name),
                       infix(e, source->pointer, "+", operand_term(e, op, 1)));
    Memref view = memref_of_type(
        e, type, initialize(e, declare_for(e, op_result(op, 0), ""), pointer, start));
    view.allocated = source->allocated;
    for (size_t i = 0, next = 2; i < view.rank; i++)
        if (!term_is_constant(view.sizes[i]))
            view.sizes[i] = operand_term(e, op, next++);
    return view;
}

static CTerm read_layout(Emitter *e, const Value *value, CTerm offset, const Memref *shape) {
    CTerm layout = initialize(e, declare_for(e, value, "_layout"), (CType){.name = "ploopt_layout"},
                              PATTERN(e, "{$, 0, {0}, {0}}", shape->sizes[0]));
    BoxLoops loops = open_box(e, shape->sizes, 1);
    OWNED_LINE(e, layout.variable, "$.sizes[$] = $;", layout, loops.indices[0],
               load_element(e, shape, loops.indices));
    close_box(e, &loops);
    return CALL(e, "ploopt_row_major", layout, offset);
}

static Memref reshape(Emitter *e, const Op *op) {
    const Value *result = op_result(op, 0);
    const Memref *shape = operand_memref(e, op, 1);
    Memref view = start_view(e, op);
    if (result->type->rank == UNRANKED)
        view.layout = read_layout(e, result, view.offset, shape);
    for (size_t i = 0; i < view.rank; i++)
        if (!term_is_constant(view.sizes[i]))
            view.sizes[i] = initialize(e, declare_for(e, result, FORMAT(e, "_size%zu", i)),
                                       (CType){.name = "int64_t"},
                                       load_element(e, shape, (CTerm[]){number(e, (int64_t)i)}));
    return view;
}

static void bind_metadata(Emitter *e, const Op *op) {
    const Memref *source = operand_memref(e, op, 0);
    bind_memref(e, op_result(op, 0), start_view(e, op));
    bind_term(e, op_result(op, 1), source->offset);
    for (size_t i = 0; i < source->rank; i++) {
        bind_term(e, op_result(op, 2 + i), source->sizes[i]);
        bind_term(e, op_result(op, 2 + source->rank + i), source->strides[i]);
    }
}

static void bind_dim(Emitter *e, const Op *op) {
    const Memref *memref = operand_memref(e, op, 0);
    CTerm index = operand_term(e, op, 1), size = number(e, 0);
    if (!is_missing(memref->layout)) {
        define(e, op_result(op, 0), subscript(e, member(e, memref->layout, "sizes"), index));
        return;
    }
    if (term_is_constant(index)) {
        bool exists = index.low >= 0 && (uint64_t)index.low < memref->rank;
        bind_term(e, op_result(op, 0), exists ? memref->sizes[index.low] : size);
        return;
    }
    for (size_t i = memref->rank; i-- > 0;)
        size = conditional(e, infix(e, index, "==", number(e, (int64_t)i)), memref->sizes[i], size);
    define(e, op_result(op, 0), size);
}

static void bind_rank(Emitter *e, const Op *op) {
    const Memref *memref = operand_memref(e, op, 0);
    if (is_missing(memref->layout))
        bind_known(e, op_result(op, 0), memref->rank);
    else
        define(e, op_result(op, 0), member(e, memref->layout, "rank"));
}

static Memref same(Emitter *e, const Op *op) { return *operand_memref(e, op, 0); }

bool emit_view(Emitter *e, const Op *op) {
    static Memref (*const views[OP_KIND_COUNT])(Emitter *, const Op *) = {
        [OP_MEMREF_CAST] = same,
        [OP_MEMREF_MEMORY_SPACE_CAST] = same,
        [OP_MEMREF_ASSUME_ALIGNMENT] = same,
        [OP_BUFFERIZATION_TO_BUFFER] = same,
        [OP_MEMREF_SUBVIEW] = subview,
        [OP_MEMREF_REINTERPRET_CAST] = reinterpret,
        [OP_MEMREF_COLLAPSE_SHAPE] = collapse,
        [OP_MEMREF_EXPAND_SHAPE] = expand,
        [OP_MEMREF_TRANSPOSE] = transpose,
        [OP_MEMREF_VIEW] = view_of_bytes,
        [OP_MEMREF_RESHAPE] = reshape};
    if (views[op_kind(op)]) {
        bind_memref(e, op_result(op, 0), views[op_kind(op)](e, op));
        return true;
    }
    switch (op_kind(op)) {
    case OP_MEMREF_EXTRACT_STRIDED_METADATA:
        bind_metadata(e, op);
        return true;
    case OP_MEMREF_DIM:
        bind_dim(e, op);
        return true;
    case OP_MEMREF_RANK:
        bind_rank(e, op);
        return true;
    case OP_MEMREF_EXTRACT_ALIGNED_POINTER_AS_INDEX:
        define(e, op_result(op, 0), cast(e, "intptr_t", operand_memref(e, op, 0)->pointer));
        return true;
    case OP_MEMREF_DISTINCT_OBJECTS:
        for (size_t i = 0; i < op->result_count; i++)
            bind_same(e, op_result(op, i), op_operand(op, i));
        return true;
    default:
        return false;
    }
}
