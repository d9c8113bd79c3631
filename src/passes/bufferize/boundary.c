/* Where tensors stay: at a function's arguments and results, and around the ops that have no form
 * on buffers. bufferization.to_buffer leads in, and bufferization.to_tensor out. */
#include "analysis/effects.h"
#include "passes/bufferize/bufferize.h"
#include "transform/decompose.h"

static bool is_constant_global(Bufferizer *z, const Value *memref) {
    const Op *op = value_op(memref);
    const Op *global = op_is(op, OP_MEMREF_GET_GLOBAL)
                           ? symbols_find(&z->globals->symbols, op, op_attr(op, "name"))
                           : NULL;
    return global && op_attr(global, "constant");
}

void import_tensor(Bufferizer *z, Value *tensor, bool needs_copy) {
    TensorInfo *info = tensor_info(z, tensor);
    info->is_kept = true;
    info->has_copy = needs_copy && tensor->type->rank != UNRANKED &&
                     op_has_plain_tensors(value_op(tensor), true);
    if (!info->needs_buffer && !(info->is_returned && info->has_copy))
        return;
    const Op *definition = value_op(tensor);
    const Type *type = buffer_type(z->cx, tensor->type);
    const Type *source =
        op_is(definition, OP_BUFFERIZATION_TO_TENSOR) ? op_operand(definition, 0)->type : NULL;
    Value *memref;
    if (source && type_is_memref(source) && source->rank != UNRANKED &&
        buffer_type(z->cx, source) == type) {
        memref = op_operand(definition, 0);
        needs_copy = !is_constant_global(z, memref); /* a tensor keeps its value */
    } else {
        memref = build_value(&z->b, OP_BUFFERIZATION_TO_BUFFER, VALUES(tensor), type);
        op_set_attr(z->cx, value_op(memref), "read_only", attr_unit(z->cx));
    }
    Placement placement = placement_in(z, memref, (Backing){0});
    place_tensor(z, tensor,
                 needs_copy && type->rank != UNRANKED ? copy_of(z, &placement) : placement);
}

static Value *build_to_tensor(Bufferizer *z, Value *memref, const Type *type) {
    memref = build_shape_cast(&z->b, memref, buffer_type(z->cx, type));
    Value *tensor = build_value(&z->b, OP_BUFFERIZATION_TO_TENSOR, VALUES(memref), type);
    op_set_attr(z->cx, value_op(tensor), "restrict", attr_unit(z->cx));
    return tensor;
}

bool passes_constant(const Use *use) {
    const Op *definition = value_op(use->value);
    return (op_is(use->user, OP_FUNC_CALL) || op_is(use->user, OP_FUNC_CALL_INDIRECT)) &&
           op_is(definition, OP_ARITH_CONSTANT) && rewrite_for(definition) == bufferize_constant;
}

/* A result may be a view of an operand once it is bufferized elsewhere, and that operand's buffer
 * is about to be freed or reused. So it is copied. */
void bufferize_around(Bufferizer *z, Op *op) {
    Builder after = builder_after(z->cx, op);
    bool has_lent = false;
    for (Op *inner = op; inner; inner = walk_next(op, inner))
        for (size_t i = 0; i < inner->operand_count; i++) {
            Value *tensor = op_operand(inner, i);
            if (!is_tensor(tensor) || !tensor_info(z, tensor)->block ||
                (tensor_info(z, tensor)->is_kept && !passes_constant(&inner->operands[i])))
                continue;
            use_set(&inner->operands[i],
                    build_to_tensor(z, contiguous(z, tensor).memref, tensor->type));
            has_lent = true;
        }
    z->b = after;
    for (size_t i = 0; i < op->result_count; i++)
        if (is_tensor(op_result(op, i)))
            import_tensor(z, op_result(op, i), has_lent);
}

void bufferize_return(Bufferizer *z, Op *op) {
    for (size_t i = 0; i < op->operand_count; i++) {
        Value *tensor = op_operand(op, i);
        if (!is_tensor(tensor) || !tensor_info(z, tensor)->block)
            continue;
        const TensorInfo *info = tensor_info(z, tensor);
        if (info->is_kept && !info->has_copy && !value_constant(tensor))
            continue;
        Placement placement = placement_of(z, tensor);
        Value *result = build_to_tensor(z, hand_over(z, &placement), tensor->type);
        op_set_attr(z->cx, value_op(result), "writable", attr_unit(z->cx));
        use_set(&op->operands[i], result);
    }
}

/* The op is left for those users that stay, which may need to see a constant. */
void bufferize_constant(Bufferizer *z, Op *op) {
    Value *tensor = op_result(op, 0);
    TensorInfo *info = tensor_info(z, tensor);
    info->is_kept = true;
    if (!info->needs_buffer && !info->is_returned)
        return;
    const Attr *elements = op_attr(op, "value");
    Value *splat = build_splat_element(&z->b, elements);
    if (splat) {
        MixedIndex sizes[MAX_RANK];
        build_sizes(&z->b, tensor, sizes);
        place_tensor(z, tensor, placement_uniform(z, tensor->type, sizes, splat));
        return;
    }
    Value *memref = build_constant_global(&z->b, z->globals, elements);
    place_tensor(z, tensor, placement_in(z, memref, (Backing){.is_constant = true}));
}

void bufferize_materialize(Bufferizer *z, Op *op) {
    Placement source = placement_of(z, op_operand(op, 0));
    Value *memref = op_operand(op, 1);
    if (!source.memref && memref->type->rank == UNRANKED)
        source = copy_of(z, &source);
    copy_into(z, &source, memref);
    op_erase(op);
}

/* to_buffer */

bool to_buffer_is_lowered(const Op *op) {
    const Value *tensor = op_operand(op, 0);
    const Op *maker = tensor->is_argument ? block_parent(tensor->owner.block) : value_op(tensor);
    bool stays = op_is(maker, OP_FUNC_FUNC) || op_is(maker, OP_FUNC_CALL) ||
                 op_is(maker, OP_BUFFERIZATION_TO_TENSOR) || op_is(maker, OP_UNKNOWN);
    return !stays && is_tensor(tensor) && memref_holds_any_buffer(op_result(op, 0)->type) &&
           op_result(op, 0)->type->element == tensor->type->element;
}

/* The Effects of the memref's users, through views; all of them if it may go anywhere else. */
static unsigned effects_on(Arena *arena, Value *memref) {
    unsigned effects = 0;
    ValueVec views = {0};
    VEC_PUSH(arena, &views, memref);
    for (size_t i = 0; i < views.count; i++)
        for (const Use *use = views.items[i]->uses; use; use = use->next) {
            const Op *user = use->user;
            unsigned own = op_operand_effects(user, (size_t)(use - user->operands));
            if (op_has(user, VIEW) && use == user->operands)
                VEC_PUSH(arena, &views, op_result(user, 0));
            else if (!own && !op_is(user, OP_MEMREF_DIM))
                own = EFFECT_READ | EFFECT_WRITE | EFFECT_FREE;
            effects |= own;
        }
    return effects;
}

void bufferize_to_buffer(Bufferizer *z, Op *op) {
    Value *result = op_result(op, 0);
    unsigned effects = effects_on(z->arena, result);
    Placement source = placement_of(z, op_operand(op, 0));
    if (!source.backing || !source.backing->is_constant || source.slice || effects & ~EFFECT_READ) {
        source = copy_of(z, &source);
        source.backing->is_owned = !(effects & EFFECT_FREE);
    }
    value_replace_uses(result, build_shape_cast(&z->b, source.memref, result->type));
    op_erase(op);
}
