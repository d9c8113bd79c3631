/* A memref's type says where its elements lie from its aligned pointer. All views share that
 * pointer with their source, but for memref.view, which shifts it. */
#include "analysis/byte_range.h"

#include "analysis/view.h"

/* The end is excluded. Either is DYNAMIC where nothing is known. */
typedef struct {
    int64_t start, end;
} ByteRange;

static const ByteRange anywhere = {DYNAMIC, DYNAMIC};

/* Other types are padded as the target's data layout says. */
static bool has_plain_size(const Type *element) {
    unsigned width = type_is_scalar(element) ? element->width : 0;
    return width == 8 || width == 16 || width == 32 || width == 64;
}

static ByteRange range_of_type(const Type *type) {
    int64_t strides[MAX_RANK], first;
    if (type->rank == UNRANKED || !has_plain_size(type->element) ||
        !type_strides(type, strides, &first))
        return anywhere;
    int64_t last = first, size = (int64_t)type_byte_size(type->element);
    for (int d = 0; d < type->rank; d++) {
        int64_t reach = dynamic_mul(dynamic_add(type->shape[d], -1), strides[d]);
        if (reach == DYNAMIC)
            return anywhere;
        *(reach < 0 ? &first : &last) = dynamic_add(reach < 0 ? first : last, reach);
    }
    return (ByteRange){dynamic_mul(first, size), dynamic_mul(dynamic_add(last, 1), size)};
}

static bool is_known(ByteRange range) { return range.start != DYNAMIC && range.end != DYNAMIC; }

static bool may_leave_source(const Op *view) {
    return op_is(view, OP_MEMREF_REINTERPRET_CAST) || op_is(view, OP_MEMREF_RESHAPE) ||
           op_is(view, OP_MEMREF_EXTRACT_STRIDED_METADATA) || op_is(view, OP_MEMREF_VIEW);
}

static ByteRange range_in_root(const Value *memref, const Value *root) {
    ByteRange range = range_of_type(memref->type);
    for (; memref != root; memref = view_source(memref)) {
        const Op *view = value_op(memref);
        if (!is_known(range) && may_leave_source(view))
            return anywhere;
        int64_t shift = 0;
        if (op_is(view, OP_MEMREF_VIEW) && !value_as_integer(op_operand(view, 1), &shift))
            return anywhere;
        range = is_known(range)
                    ? (ByteRange){dynamic_add(range.start, shift), dynamic_add(range.end, shift)}
                    : range_of_type(view_source(memref)->type);
        if (!is_known(range) && shift)
            return anywhere;
    }
    return range;
}

bool views_are_apart(const Value *a, const Value *b, const Value *root) {
    if (a == b || a == root || b == root)
        return false;
    ByteRange first = range_in_root(a, root), second = range_in_root(b, root);
    return is_known(first) && is_known(second) &&
           (first.end <= second.start || second.end <= first.start);
}
