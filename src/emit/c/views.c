/* Memref views and their metadata. None of them touches memory but memref.reshape. */
#include "emit/c/emitter.h"

#include "ir/limits.h"

static CTerm stated(Emitter *e, int64_t number) {
    return number == DYNAMIC ? term_of("") : term_integer(e->arena, number);
}

Memref memref_of_type(Emitter *e, const Type *type, const char *pointer) {
    int64_t strides[MAX_RANK], offset;
    if (type->rank == UNRANKED || !type_is_scalar(type->element) ||
        !type_strides(type, strides, &offset))
        emit_fail(e, "type '%s' has no C form", type->text.chars);
    (void)c_type(e, type->element);
    Memref memref = {.element = type->element,
                     .pointer = pointer,
                     .rank = (size_t)type->rank,
                     .offset = stated(e, offset),
                     .sizes = ARENA_ARRAY(e->arena, CTerm, (size_t)type->rank),
                     .strides = ARENA_ARRAY(e->arena, CTerm, (size_t)type->rank)};
    for (size_t i = 0; i < memref.rank; i++) {
        memref.sizes[i] = stated(e, type->shape[i]);
        memref.strides[i] = stated(e, strides[i]);
    }
    return memref;
}

static CTerm times(Emitter *e, CTerm a, CTerm b) { return term_wrapping(e->arena, a, '*', b, 64); }
static CTerm plus(Emitter *e, CTerm a, CTerm b) { return term_wrapping(e->arena, a, '+', b, 64); }

static void take_unless_stated(Emitter *e, const Value *value, const char *suffix, CTerm *place,
                               CTerm term) {
    if (!term_is_constant(*place))
        *place = name_index(e, value, suffix, term);
}

void bind_memref(Emitter *e, const Value *value, Memref memref) {
    Memref bound = memref_of_type(e, value->type, memref.pointer);
    bound.array = memref.array;
    bound.is_constant = memref.is_constant;
    take_unless_stated(e, value, "_offset", &bound.offset, memref.offset);
    for (size_t i = 0; i < bound.rank; i++)
        take_unless_stated(e, value, FORMAT(e, "_size%zu", i), &bound.sizes[i], memref.sizes[i]);
    for (size_t i = bound.rank; i-- > 0;) {
        CTerm stride = memref.strides[i];
        if (!value->type->layout && i + 1 < bound.rank)
            stride = times(e, bound.sizes[i + 1], bound.strides[i + 1]);
        take_unless_stated(e, value, FORMAT(e, "_stride%zu", i), &bound.strides[i], stride);
    }
    *meaning_of(e, value) = (Meaning){.memref = bound};
}

const char *writable_pointer(Emitter *e, const Memref *memref) {
    return memref->is_constant
               ? FORMAT(e, "((%s *)%s)", c_type(e, memref->element), memref->pointer)
               : memref->pointer;
}

CTerm element_count(Emitter *e, const Memref *memref) {
    CTerm count = term_integer(e->arena, 1);
    for (size_t i = 0; i < memref->rank; i++)
        count = times(e, count, memref->sizes[i]);
    return count;
}

/* A view of the op's first operand, shaped as its first result. */
static Memref start_view(Emitter *e, const Op *op) {
    const Memref *source = operand_memref(e, op, 0);
    Memref view = memref_of_type(e, op_result(op, 0)->type, source->pointer);
    view.array = source->array;
    view.is_constant = source->is_constant;
    view.offset = source->offset;
    return view;
}

CTerm *mixed_list(Emitter *e, const Op *op, const char *name, size_t *next) {
    const Attr *list = op_attr(op, name);
    CTerm *terms = ARENA_ARRAY(e->arena, CTerm, list->count);
    for (size_t i = 0; i < list->count; i++)
        terms[i] = list->numbers[i] == DYNAMIC ? operand_term(e, op, (*next)++)
                                               : term_integer(e->arena, list->numbers[i]);
    return terms;
}

/* Whether a subview keeps dimension `at` as dimension `kept` of its result. Among sizes of one,
 * only the strides tell. */
static bool keeps(const Op *op, size_t at, size_t kept) {
    const Type *source = op_operand(op, 0)->type, *result = op_result(op, 0)->type;
    const int64_t *sizes = op_attr(op, "static_sizes")->numbers;
    const int64_t *steps = op_attr(op, "static_strides")->numbers;
    size_t rank = (size_t)source->rank, wanted = (size_t)result->rank - kept;
    if (wanted == 0 || wanted == rank - at || sizes[at] != 1)
        return wanted > 0;
    if (result->shape[kept] != 1)
        return false;
    size_t ones = 1, ones_wanted = 1;
    while (at + ones < rank && sizes[at + ones] == 1)
        ones++;
    while (ones_wanted < wanted && result->shape[kept + ones_wanted] == 1)
        ones_wanted++;
    int64_t from[MAX_RANK], to[MAX_RANK], offset;
    return ones <= ones_wanted || !type_strides(source, from, &offset) ||
           !type_strides(result, to, &offset) || dynamic_mul(from[at], steps[at]) == to[kept];
}

static Memref subview(Emitter *e, const Op *op) {
    const Memref *source = operand_memref(e, op, 0);
    Memref view = start_view(e, op);
    size_t next = 1, kept = 0;
    CTerm *offsets = mixed_list(e, op, "static_offsets", &next);
    CTerm *sizes = mixed_list(e, op, "static_sizes", &next);
    CTerm *steps = mixed_list(e, op, "static_strides", &next);
    for (size_t i = 0; i < source->rank; i++) {
        view.offset = plus(e, view.offset, times(e, offsets[i], source->strides[i]));
        if (keeps(op, i, kept)) {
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
                view.strides[i] = term_of(
                    FORMAT(e, "(%s == 1 ? %s : %s)", size.text, view.strides[i].text, stride.text));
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
        view.strides[i] = term_integer(e->arena, 1);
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
    Memref view = start_view(e, op);
    const char *type = c_type(e, view.element);
    Variable *pointer = declare_for(e, op_result(op, 0), "");
    OWNED_LINE(e, pointer, "%s *%s = (%s *)(%s + %s);", type, pointer->name, type, view.pointer,
               operand_term(e, op, 1).text);
    view = memref_of_type(e, op_result(op, 0)->type, pointer->name);
    for (size_t i = 0, next = 2; i < view.rank; i++)
        if (!term_is_constant(view.sizes[i]))
            view.sizes[i] = operand_term(e, op, next++);
    return view;
}

static Memref reshape(Emitter *e, const Op *op) {
    Memref view = start_view(e, op);
    for (size_t i = 0; i < view.rank; i++) {
        if (term_is_constant(view.sizes[i]))
            continue;
        CTerm index = term_integer(e->arena, (int64_t)i);
        Variable *size = declare_for(e, op_result(op, 0), FORMAT(e, "_size%zu", i));
        OWNED_LINE(e, size, "int64_t %s = %s;", size->name,
                   load_element(e, operand_memref(e, op, 1), &index));
        view.sizes[i] = term_of(size->name);
    }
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
    CTerm index = operand_term(e, op, 1), size = term_integer(e->arena, 0);
    if (term_is_constant(index)) {
        bool exists = index.low >= 0 && (uint64_t)index.low < memref->rank;
        bind_term(e, op_result(op, 0), exists ? memref->sizes[index.low] : size);
        return;
    }
    for (size_t i = memref->rank; i-- > 0;)
        size = term_of(
            FORMAT(e, "%s == %zu ? %s : %s", index.text, i, memref->sizes[i].text, size.text));
    define(e, op_result(op, 0), size);
}

static Memref cast(Emitter *e, const Op *op) { return *operand_memref(e, op, 0); }

bool emit_view(Emitter *e, const Op *op) {
    static Memref (*const views[OP_KIND_COUNT])(Emitter *, const Op *) = {
        [OP_MEMREF_CAST] = cast,
        [OP_MEMREF_MEMORY_SPACE_CAST] = cast,
        [OP_MEMREF_ASSUME_ALIGNMENT] = cast,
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
        bind_known(e, op_result(op, 0), operand_memref(e, op, 0)->rank);
        return true;
    case OP_MEMREF_EXTRACT_ALIGNED_POINTER_AS_INDEX:
        define(e, op_result(op, 0),
               term_of(FORMAT(e, "(intptr_t)%s", operand_memref(e, op, 0)->pointer)));
        return true;
    case OP_MEMREF_DISTINCT_OBJECTS:
        for (size_t i = 0; i < op->result_count; i++)
            bind_same(e, op_result(op, i), op_operand(op, i));
        return true;
    default:
        return false;
    }
}
