/* Allocations, each where ir/placement.h says that it lives. */
#include "emit/c/entry.h"
#include "emit/c/memory.h"
#include "ir/vector.h"

Variable *open_frame(Emitter *e, const Region *region) {
    Variable *outer = e->frame;
    if (region_is_alloca_scope(region)) {
        e->frame = listing_declare(&e->listing, "ploopt_frame");
        initialize(e, e->frame, (CType){"void", .stars = 1}, term_word("NULL"));
    }
    return outer;
}

void free_frame(Emitter *e, const Variable *outer) {
    if (e->frame != outer)
        OWNED_LINE(e, e->frame, "$;", CALL(e, "ploopt_pop_all", term_variable(e->frame)));
}

static bool is_reused(const Op *op) {
    return op_has(op, ALLOCATES) && buffer_location(op).kind == PLACE_REUSED;
}

bool loop_has_scratch(const Op *loop) {
    for (const Op *op = loop; op; op = walk_next(loop, op))
        if (is_reused(op))
            return true;
    return false;
}

VariableVec open_scratch(Emitter *e, const Op *loop) {
    VariableVec all = {0};
    for (const Op *op = loop; op; op = walk_next(loop, op)) {
        if (!is_reused(op))
            continue;
        Variable *scratch = declare_for(e, op_result(op, 0), "_scratch");
        initialize(e, scratch, (CType){.name = "ploopt_scratch"}, term_word("{NULL, 0}"));
        map_put(&e->scratch, op, scratch);
        VEC_PUSH(e->arena, &all, scratch);
    }
    return all;
}

void close_scratch(Emitter *e, VariableVec scratch) {
    for (size_t i = 0; i < scratch.count; i++)
        OWNED_LINE(e, scratch.items[i], "free($.memory);", term_variable(scratch.items[i]));
}

/* A product for an unsigned parameter, which is huge if it would overflow. */
static CTerm saturating_product(Emitter *e, CTerm a, CTerm b) {
    CTerm product = wrapping(e, a, '*', b);
    return product.low > INT64_MIN ? product : CALL(e, "ploopt_times", a, b);
}

static CTerm byte_count(Emitter *e, const Type *type, const Memref *memref) {
    CTerm count = type->rank == UNRANKED ? element_count(e, memref) : number(e, 1);
    if (type->layout)
        count = wrapping(e, memref->offset, '+', count);
    for (size_t i = 0; i < memref->rank; i++) {
        if (!type->layout) {
            count = saturating_product(e, count, memref->sizes[i]);
            continue;
        }
        CTerm last = wrapping(e, memref->sizes[i], '+', number(e, -1));
        CTerm reach = wrapping(e, last, '*', memref->strides[i]);
        count = wrapping(e, count, '+', term_max(e->arena, reach, number(e, 0), 64));
    }
    return saturating_product(e, count, number(e, stored_element_bytes(type->element)));
}

static void take_if_dynamic(Emitter *e, const Op *op, size_t *next, CTerm *place) {
    if (term_is_constant(*place))
        return;
    const Attr *layout = op_result(op, 0)->type->layout;
    if (*next == op->operand_count || (layout && layout->kind != ATTR_STRIDED &&
                                       *next >= type_dynamic_size_count(op_result(op, 0)->type)))
        emit_fail(e, "an allocation with this layout has no C form");
    *place = operand_term(e, op, (*next)++);
}

/* From operand `next` on, the op has the dynamic sizes, and then the dynamic offset and strides. */
static Memref new_memref(Emitter *e, const Op *op, Variable *pointer, size_t next) {
    const Type *type = op_result(op, 0)->type;
    Memref memref = memref_of_type(e, type, term_variable(pointer));
    for (size_t i = 0; i < memref.rank; i++)
        take_if_dynamic(e, op, &next, &memref.sizes[i]);
    take_if_dynamic(e, op, &next, &memref.offset);
    for (size_t i = 0; type->layout && i < memref.rank; i++)
        take_if_dynamic(e, op, &next, &memref.strides[i]);
    return memref;
}

static CTerm heap_address(Emitter *e, CTerm bytes, int64_t alignment, bool in_frame) {
    return in_frame ? CALL(e, "ploopt_push", prefix(e, "&", term_variable(e->frame)), bytes,
                           number(e, alignment))
                    : CALL(e, "ploopt_allocate", bytes, number(e, alignment));
}

const Memref *allocate_shaped_as(Emitter *e, const Value *value, const Memref *like,
                                 bool in_frame) {
    const Type *type = value->type;
    Variable *pointer = declare_for(e, value, "");
    Memref memref = memref_of_type(e, type, term_variable(pointer));
    if (type->rank == UNRANKED)
        memref.layout = CALL(e, "ploopt_row_major", layout_of(e, like), number(e, 0));
    for (size_t i = 0; like && i < memref.rank; i++)
        memref.sizes[i] = like->sizes[i];
    initialize(e, pointer, pointer_type(e, type->element),
               heap_address(e, byte_count(e, type, &memref), BUFFER_ALIGNMENT, in_frame));
    bind_memref(e, value, memref);
    return memref_for(e, value);
}

CTerm workspace_address(Emitter *e, CTerm offset) {
    return CALL(e, "ploopt_place", e->workspace, offset);
}

static CTerm thread_offset(Emitter *e, int64_t position) {
    Workspace workspace = e->entry->workspace;
    CTerm start = number(e, workspace.shared + position);
    if (!e->in_threads)
        return start;
    return term_plain(e->arena, start, '+',
                      infix(e, term_word("PLOOPT_THREAD"), "*", number(e, workspace.per_thread)));
}

static CTerm placed_address(Emitter *e, const Op *op, const Memref *memref) {
    BufferLocation location = buffer_location(op);
    CTerm bytes = byte_count(e, op_result(op, 0)->type, memref);
    switch (location.kind) {
    case PLACE_WORKSPACE:
        return workspace_address(e, number(e, location.position));
    case PLACE_THREAD:
        return workspace_address(e, thread_offset(e, location.position));
    case PLACE_RESULT:
        return has_destination(e->entry->type->results.items[location.position])
                   ? e->result_pointers[location.position][0]
                   : heap_address(e, bytes, alignment_of(op), false);
    case PLACE_REUSED:
        return CALL(e, "ploopt_reuse", prefix(e, "&", term_variable(map_get(&e->scratch, op))),
                    bytes, number(e, alignment_of(op)));
    default:
        return heap_address(e, bytes, alignment_of(op), location.kind == PLACE_FRAME);
    }
}

/* One that is smaller than the usual alignment gets only what it asks for. */
static void declare_array(Emitter *e, const Op *op, Variable *array) {
    const Type *type = op_result(op, 0)->type;
    int64_t count = type_element_count(type) * lane_count(type->element);
    array->type = pointer_type(e, type->element);
    bool is_aligned = stored_buffer_bytes(type) >= BUFFER_ALIGNMENT || op_attr(op, "alignment");
    OWNED_LINE(e, array, "$$ $[$];",
               is_aligned ? PATTERN(e, "_Alignas($) ", number(e, alignment_of(op))) : term_word(""),
               term_word(pointer_type(e, type->element).name), term_variable(array),
               number(e, count ? count : 1));
}

static void emit_allocation(Emitter *e, const Op *op) {
    Value *result = op_result(op, 0);
    Variable *variable = declare_for(e, result, "");
    variable->is_allocation = true;
    Memref memref = new_memref(e, op, variable, 0);
    if (buffer_location(op).kind == PLACE_STACK)
        declare_array(e, op, memref.array = variable);
    else
        initialize(e, variable, pointer_type(e, memref.element), placed_address(e, op, &memref));
    bind_memref(e, result, memref);
}

static void emit_dealloc(Emitter *e, const Op *op) {
    const Op *source = value_op(op_operand(op, 0));
    if (!source || !op_has(source, ALLOCATES) || buffer_location(source).kind == PLACE_HEAP)
        LINE(e, "free($);", allocated_pointer(e, operand_memref(e, op, 0)));
}

static void emit_realloc(Emitter *e, const Op *op) {
    const Memref *old = operand_memref(e, op, 0);
    Value *result = op_result(op, 0);
    Variable *pointer = declare_for(e, result, "");
    Memref memref = new_memref(e, op, pointer, 1);
    initialize(e, pointer, pointer_type(e, memref.element),
               heap_address(e, byte_count(e, result->type, &memref), alignment_of(op), false));
    CTerm kept = term_min(e->arena, old->sizes[0], memref.sizes[0], 64);
    LINE(e, "memcpy($, $, $);", memref.pointer, old->pointer,
         infix(e, CALL(e, "sizeof", term_word(c_type(e, memref.element))), "*", kept));
    LINE(e, "free($);", allocated_pointer(e, old));
    bind_memref(e, result, memref);
}

bool tensor_is_freed(const Value *tensor) {
    const Op *op = value_op(tensor);
    if (!op || (op_is(op, OP_BUFFERIZATION_TO_TENSOR) && !to_tensor_copies(op)))
        return false;
    for (const Use *use = tensor->uses; use; use = use->next)
        if (op_is(use->user, OP_BUFFERIZATION_DEALLOC_TENSOR))
            return true;
    return false;
}

static void emit_dealloc_tensor(Emitter *e, const Op *op) {
    if (tensor_is_freed(op_operand(op, 0)))
        LINE(e, "free($);", operand_memref(e, op, 0)->pointer);
}

static void emit_to_tensor(Emitter *e, const Op *op) {
    const Memref *source = operand_memref(e, op, 0);
    const Value *tensor = op_result(op, 0);
    if (to_tensor_copies(op))
        copy_buffer(e, source, allocate_shaped_as(e, tensor, source, !tensor_is_freed(tensor)));
    else
        bind_memref(e, tensor, *source);
}

bool emit_buffer_op(Emitter *e, const Op *op) {
    if (op_is(op, OP_MEMREF_ALLOC) || op_is(op, OP_MEMREF_ALLOCA))
        emit_allocation(e, op);
    else if (op_is(op, OP_MEMREF_DEALLOC))
        emit_dealloc(e, op);
    else if (op_is(op, OP_MEMREF_REALLOC))
        emit_realloc(e, op);
    else if (op_is(op, OP_BUFFERIZATION_TO_TENSOR))
        emit_to_tensor(e, op);
    else if (op_is(op, OP_BUFFERIZATION_DEALLOC_TENSOR))
        emit_dealloc_tensor(e, op);
    else
        return false;
    return true;
}
