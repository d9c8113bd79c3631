/* Allocations. A buffer that dies in the block that makes it is an array if it is small; in a loop
 * it is otherwise memory that the iterations use in turn. */
#include "emit/c/emitter.h"

enum {
    ALIGNMENT = 64, /* a cache line, and the widest vector */
    LARGEST_ARRAY = 64 * 1024,
    ARRAYS_AT_ONCE = 256 * 1024,
    ARRAYS_IF_RECURSIVE = 1024,
    ARRAYS_IN_ALL = 1024 * 1024, /* an unoptimized build gives each array its own place */
};

typedef struct {
    const char *name;
} Frame;

typedef struct {
    enum { ON_HEAP, AS_ARRAY, IN_SCRATCH, IN_FRAME } kind;
    Frame *frame;
    Variable *scratch;
} Placement;

typedef struct {
    int64_t at_once;
    bool in_loop;
    const Region *frame; /* the nearest that no memref can leave */
} Surroundings;

static bool passes_memref(const Op *terminator) {
    for (size_t i = 0; i < terminator->operand_count; i++)
        if (type_is_memref(op_operand(terminator, i)->type))
            return true;
    return false;
}

static bool is_freed_in_block(const Op *alloc) {
    for (const Use *use = op_result(alloc, 0)->uses; use; use = use->next)
        if (op_is(use->user, OP_MEMREF_DEALLOC) && use->user->block == alloc->block)
            return true;
    return false;
}

int64_t alignment_of(const Op *op) {
    const Attr *attr = op_attr(op, "alignment");
    int64_t alignment = ALIGNMENT;
    while (attr && alignment < attr->integer && alignment <= INT32_MAX / 2)
        alignment *= 2;
    return alignment;
}

/* DYNAMIC where it cannot be an array. */
static int64_t array_bytes(const Op *op) {
    const Type *type = op_result(op, 0)->type;
    if (type->layout || alignment_of(op) > ALIGNMENT || !type_is_scalar(type->element))
        return DYNAMIC;
    return dynamic_mul(type_element_count(type), (int64_t)c_size(type->element));
}

static void place(Emitter *e, const Op *op, Surroundings *around, int64_t *in_all) {
    Placement *placement = ARENA_NEW(e->arena, Placement);
    map_put(&e->placements, op, placement);
    bool is_alloca = op_is(op, OP_MEMREF_ALLOCA);
    bool dies_here = is_alloca ? op->block == around->frame->first : is_freed_in_block(op);
    int64_t bytes = array_bytes(op);
    if (dies_here && bytes >= 0 && bytes <= LARGEST_ARRAY && bytes <= around->at_once &&
        bytes <= *in_all) {
        placement->kind = AS_ARRAY;
        around->at_once -= bytes;
        *in_all -= bytes;
    } else if (dies_here && around->in_loop) {
        placement->kind = IN_SCRATCH;
    } else if (is_alloca) {
        void **frame = map_slot(&e->frames, around->frame);
        placement->kind = IN_FRAME;
        placement->frame = *frame = *frame ? *frame : ARENA_NEW(e->arena, Frame);
    }
}

static void place_in_region(Emitter *e, const Region *region, Surroundings around,
                            int64_t *in_all) {
    const Op *parent = region->op;
    bool is_loop = op_has(parent, LOOP) || op_is(parent, OP_SCF_FORALL);
    around.in_loop |= is_loop;
    if ((is_loop || op_is(parent, OP_SCF_IF) || op_is(parent, OP_AFFINE_IF) ||
         op_is(parent, OP_MEMREF_ALLOCA_SCOPE)) &&
        region->first && region->first == region->last && !passes_memref(region->first->last))
        around.frame = region;
    for (const Block *block = region->first; block; block = block->next) {
        for (const Op *op = block->first; op; op = op->next) {
            if (op_is(op, OP_MEMREF_ALLOC) || op_is(op, OP_MEMREF_ALLOCA))
                place(e, op, &around, in_all);
            for (size_t i = 0; i < op->region_count && op_kind(op) != OP_UNKNOWN; i++)
                place_in_region(e, op_region(op, i), around, in_all);
        }
    }
}

static bool may_recur(Emitter *e, const Op *function) {
    for (const Op *op = function; op; op = walk_next(function, op))
        if (op_is(op, OP_FUNC_CALL) || op_is(op, OP_FUNC_CALL_INDIRECT))
            return map_get(&e->mentioned, function) != NULL;
    return false;
}

void place_buffers(Emitter *e, const Op *function) {
    const Region *body = op_region(function, 0);
    int64_t in_all = may_recur(e, function) ? ARRAYS_IF_RECURSIVE : ARRAYS_IN_ALL;
    place_in_region(e, body, (Surroundings){ARRAYS_AT_ONCE, false, body}, &in_all);
}

void open_frame(Emitter *e, const Region *region) {
    Frame *frame = map_get(&e->frames, region);
    if (frame) {
        frame->name = declare_named(e, "frame")->name;
        LINE(e, "void *%s = NULL;", frame->name);
    }
}

void close_frame(Emitter *e, const Region *region) {
    const Frame *frame = map_get(&e->frames, region);
    if (frame)
        LINE(e, "ploopt_pop_all(%s);", frame->name);
}

static Placement *scratch_placement(Emitter *e, const Op *op) {
    Placement *placement = op_has(op, ALLOCATES) ? map_get(&e->placements, op) : NULL;
    return placement && placement->kind == IN_SCRATCH ? placement : NULL;
}

bool loop_has_scratch(Emitter *e, const Op *loop) {
    for (const Op *op = loop; op; op = walk_next(loop, op))
        if (scratch_placement(e, op))
            return true;
    return false;
}

VariableVec open_scratch(Emitter *e, const Op *loop) {
    VariableVec all = {0};
    for (const Op *op = loop; op; op = walk_next(loop, op)) {
        Placement *placement = scratch_placement(e, op);
        if (!placement)
            continue;
        Variable *scratch = placement->scratch = declare_for(e, op_result(op, 0), "_scratch");
        OWNED_LINE(e, scratch, "ploopt_scratch %s = {NULL, 0};", scratch->name);
        VEC_PUSH(e->arena, &all, scratch);
    }
    return all;
}

void close_scratch(Emitter *e, VariableVec scratch) {
    for (size_t i = 0; i < scratch.count; i++)
        OWNED_LINE(e, scratch.items[i], "free(%s.memory);", scratch.items[i]->name);
}

/* A product for an unsigned parameter, which is huge if it would overflow. */
static CTerm saturating_product(Emitter *e, CTerm a, CTerm b) {
    CTerm product = term_wrapping(e->arena, a, '*', b, 64);
    return product.low > INT64_MIN ? product
                                   : term_of(FORMAT(e, "ploopt_times(%s, %s)", a.text, b.text));
}

static const char *byte_count(Emitter *e, const Type *type, const Memref *memref) {
    CTerm count = term_integer(e->arena, 1);
    if (type->layout)
        count = term_wrapping(e->arena, memref->offset, '+', count, 64);
    for (size_t i = 0; i < memref->rank; i++) {
        if (!type->layout) {
            count = saturating_product(e, count, memref->sizes[i]);
            continue;
        }
        CTerm last = term_wrapping(e->arena, memref->sizes[i], '+', term_integer(e->arena, -1), 64);
        CTerm reach = term_wrapping(e->arena, last, '*', memref->strides[i], 64);
        reach = term_max(e->arena, reach, term_integer(e->arena, 0), 64);
        count = term_wrapping(e->arena, count, '+', reach, 64);
    }
    return saturating_product(e, count, term_integer(e->arena, (int64_t)c_size(type->element)))
        .text;
}

/* The op's dynamic sizes start at operand `next`. */
static Memref new_memref(Emitter *e, const Op *op, const char *pointer, size_t next) {
    const Type *type = op_result(op, 0)->type;
    Memref memref = memref_of_type(e, type, pointer);
    bool is_static = term_is_constant(memref.offset);
    for (size_t i = 0; i < memref.rank; i++) {
        is_static &= !type->layout || term_is_constant(memref.strides[i]);
        if (!term_is_constant(memref.sizes[i]))
            memref.sizes[i] = operand_term(e, op, next++);
    }
    if (!is_static)
        emit_fail(e, "an allocation with a dynamic layout has no C form");
    return memref;
}

static void emit_allocation(Emitter *e, const Op *op) {
    const Placement *placement = map_get(&e->placements, op);
    Value *result = op_result(op, 0);
    Variable *variable = declare_for(e, result, "");
    Memref memref = new_memref(e, op, variable->name, 0);
    const char *type = c_type(e, memref.element);
    const char *request =
        FORMAT(e, "%s, %lld", byte_count(e, result->type, &memref), (long long)alignment_of(op));
    if (placement->kind == AS_ARRAY) {
        int64_t count = type_element_count(result->type);
        OWNED_LINE(e, variable, "%s%s %s[%lld];",
                   array_bytes(op) >= ALIGNMENT ? "_Alignas(64) " : "", type, variable->name,
                   count ? (long long)count : 1);
        memref.array = variable;
    } else if (placement->kind == IN_SCRATCH) {
        OWNED_LINE(e, variable, "%s *%s = ploopt_reuse(&%s, %s);", type, variable->name,
                   placement->scratch->name, request);
    } else if (placement->kind == IN_FRAME) {
        OWNED_LINE(e, variable, "%s *%s = ploopt_push(&%s, %s);", type, variable->name,
                   placement->frame->name, request);
    } else {
        OWNED_LINE(e, variable, "%s *%s = ploopt_allocate(%s);", type, variable->name, request);
    }
    bind_memref(e, result, memref);
}

static void emit_dealloc(Emitter *e, const Op *op) {
    const Op *source = value_op(op_operand(op, 0));
    const Placement *placement = source ? map_get(&e->placements, source) : NULL;
    if (!placement || placement->kind == ON_HEAP)
        LINE(e, "free(%s);", writable_pointer(e, operand_memref(e, op, 0)));
}

static void emit_realloc(Emitter *e, const Op *op) {
    const Memref *old = operand_memref(e, op, 0);
    Value *result = op_result(op, 0);
    Memref memref = new_memref(e, op, declare_for(e, result, "")->name, 1);
    const char *type = c_type(e, memref.element);
    CTerm kept = term_min(e->arena, old->sizes[0], memref.sizes[0], 64);
    LINE(e, "%s *%s = ploopt_allocate(%s, %lld);", type, memref.pointer,
         byte_count(e, result->type, &memref), (long long)alignment_of(op));
    LINE(e, "memcpy(%s, %s, sizeof(%s) * %s);", memref.pointer, old->pointer, type, kept.text);
    LINE(e, "free(%s);", writable_pointer(e, old));
    bind_memref(e, result, memref);
}

bool emit_buffer_op(Emitter *e, const Op *op) {
    if (op_is(op, OP_MEMREF_ALLOC) || op_is(op, OP_MEMREF_ALLOCA))
        emit_allocation(e, op);
    else if (op_is(op, OP_MEMREF_DEALLOC))
        emit_dealloc(e, op);
    else if (op_is(op, OP_MEMREF_REALLOC))
        emit_realloc(e, op);
    else
        return false;
    return true;
}
