#include "ir/placement.h"

#include "ir/vector.h"

static const char *const attribute_names[] = {
    [PLACE_STACK] = "ploopt.stack",          [PLACE_WORKSPACE] = "ploopt.offset",
    [PLACE_THREAD] = "ploopt.thread_offset", [PLACE_REUSED] = "ploopt.reused",
    [PLACE_RESULT] = "ploopt.result",        [PLACE_FRAME] = "ploopt.frame",
};

static int64_t count_in(const Attr *attr) {
    return attr && attr->kind == ATTR_INTEGER && attr->integer > 0 ? attr->integer : 0;
}

BufferLocation buffer_location(const Op *op) {
    for (PlaceKind kind = PLACE_HEAP + 1; op->attrs && kind < COUNT_OF(attribute_names); kind++) {
        const Attr *attr = op_attr(op, attribute_names[kind]);
        if (attr)
            return (BufferLocation){kind, count_in(attr)};
    }
    return (BufferLocation){PLACE_HEAP, 0};
}

void buffer_location_set(Context *cx, Op *op, BufferLocation location) {
    for (PlaceKind old = buffer_location(op).kind; old != PLACE_HEAP;
         old = buffer_location(op).kind)
        op_set_attr(cx, op, attribute_names[old], NULL);
    bool has_position = location.kind == PLACE_WORKSPACE || location.kind == PLACE_THREAD ||
                        location.kind == PLACE_RESULT;
    if (location.kind != PLACE_HEAP)
        op_set_attr(cx, op, attribute_names[location.kind],
                    has_position ? attr_i64(cx, location.position) : attr_unit(cx));
}

Workspace workspace_of(const Op *function) {
    return (Workspace){count_in(op_attr(function, "ploopt.workspace")),
                       count_in(op_attr(function, "ploopt.thread_workspace"))};
}

void workspace_set(Context *cx, Op *function, Workspace workspace) {
    op_set_attr(cx, function, "ploopt.workspace",
                workspace.shared ? attr_i64(cx, workspace.shared) : NULL);
    op_set_attr(cx, function, "ploopt.thread_workspace",
                workspace.per_thread ? attr_i64(cx, workspace.per_thread) : NULL);
}

void buffer_locations_clear(Context *cx, Op *root) {
    for (Op *op = root; op && cx->has_own_attrs; op = walk_next(root, op)) {
        if (op_has(op, ALLOCATES) || op_is(op, OP_FUNC_CALL) ||
            op_is(op, OP_BUFFERIZATION_TO_TENSOR))
            buffer_location_set(cx, op, (BufferLocation){PLACE_HEAP, 0});
        else if (op_is(op, OP_FUNC_FUNC) && !workspace_is_empty(workspace_of(op)))
            workspace_set(cx, op, (Workspace){0});
    }
}

int64_t stored_element_bytes(const Type *element) {
    if (element->kind == TYPE_VECTOR)
        return dynamic_mul(lane_count(element), stored_element_bytes(element->element));
    if (!type_is_scalar(element))
        return DYNAMIC;
    int64_t bytes = 1;
    while (8 * bytes < element->width)
        bytes *= 2;
    return bytes;
}

int64_t stored_buffer_bytes(const Type *memref) {
    return memref->layout
               ? DYNAMIC
               : dynamic_mul(type_element_count(memref), stored_element_bytes(memref->element));
}

int64_t alignment_of(const Op *op) {
    const Attr *attr = op_attr(op, "alignment");
    int64_t alignment = BUFFER_ALIGNMENT;
    while (attr && alignment < attr->integer && alignment <= INT32_MAX / 2)
        alignment *= 2;
    return alignment;
}

bool to_tensor_copies(const Op *op) {
    return op_is(op, OP_BUFFERIZATION_TO_TENSOR) &&
           (op_operand(op, 0)->type->layout || buffer_location(op).kind == PLACE_FRAME);
}

Op *tensor_origin(const Value *tensor) {
    Op *op = value_op(tensor);
    if (!op_is(op, OP_BUFFERIZATION_TO_TENSOR) || to_tensor_copies(op))
        return NULL;
    do {
        if (op_operand(op, 0)->type->layout)
            return NULL;
        op = value_op(op_operand(op, 0));
    } while (op_is(op, OP_MEMREF_COLLAPSE_SHAPE) || op_is(op, OP_MEMREF_EXPAND_SHAPE) ||
             op_is(op, OP_MEMREF_CAST));
    return op;
}

static bool yields_buffer(const Op *terminator) {
    for (size_t i = 0; i < terminator->operand_count; i++) {
        TypeKind kind = op_operand(terminator, i)->type->kind;
        if (kind == TYPE_MEMREF || kind == TYPE_TENSOR)
            return true;
    }
    return false;
}

bool region_is_alloca_scope(const Region *region) {
    const Op *parent = region->op;
    if (op_is(parent, OP_FUNC_FUNC))
        return true;
    return (op_has(parent, LOOP) || op_is(parent, OP_MEMREF_ALLOCA_SCOPE)) && region->first &&
           region->first == region->last && !yields_buffer(region->first->last);
}
