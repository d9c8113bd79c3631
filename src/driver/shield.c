#include "driver/shield.h"

#include "analysis/effects.h"
#include "ir/affine_rules.h"
#include "ir/clone.h"
#include "ir/symbols.h"
#include "transform/affine_to_scf.h"

struct HiddenBody {
    Op *function, *mention;
    Region region;
};

/* The attributes of all the ops, where a pass that looks for the users of a symbol finds them. */
static const Attr *mentions_in(Shield *shield, const Op *root) {
    VEC(const Attr *) attrs = {0};
    if (op_is_function(root))
        VEC_PUSH(shield->arena, &attrs, attr_symbol(shield->cx, symbol_name(root)));
    for (const Op *op = root; op; op = walk_next(root, op)) {
        if (op->attrs && !op_has(op, LOOP | ELEMENTWISE | LOADS | STORES))
            VEC_PUSH(shield->arena, &attrs, op->attrs);
        if (op->extras && op->extras->properties)
            VEC_PUSH(shield->arena, &attrs, op->extras->properties);
    }
    return dictionary_with(shield->cx, NULL, "symbols",
                           attr_array(shield->cx, attrs.items, attrs.count));
}

static bool uses_affine_variable(ValueVec values) {
    for (size_t i = 0; i < values.count; i++)
        if (affine_is_induction_variable(values.items[i]))
            return true;
    return false;
}

/* Whether all that it does is done to the contents of buffers that it captures. */
static bool only_updates(const Op *root, ValueVec captured) {
    for (const Op *op = root; op; op = walk_next(root, op)) {
        bool is_plain = op_has(op, LOOP | STRUCTURED) || op_is(op, OP_SCF_IF) ||
                        op_is(op, OP_AFFINE_IF) || op_has(op, PURE | LOADS | TERMINATOR) ||
                        (op_has(op, STORES) && !op_stores_memref(op));
        for (size_t i = 0; i < op->result_count; i++)
            is_plain &= !type_is_memref(op_result(op, i)->type) || (op_has(op, VIEW) && op != root);
        if (!is_plain || op_is(op, OP_BUILTIN_UNREALIZED_CONVERSION_CAST) ||
            op_is(op, OP_MEMREF_EXTRACT_ALIGNED_POINTER_AS_INDEX))
            return false;
    }
    /* With no buffer to update, it would be erased as dead. */
    for (size_t i = 0; i < captured.count; i++)
        if (type_is_memref(captured.items[i]->type))
            return true;
    return false;
}

/* Gives the op the holder's arguments in the place of the values from outside, and lists those. */
static ValueVec cut_captures(Shield *shield, Op *root, Block *holder) {
    ValueVec captured = {0};
    Map arguments = {.arena = shield->arena};
    for (Op *op = root; op; op = walk_next(root, op)) {
        for (size_t i = 0; i < op->operand_count; i++) {
            Value *value = op_operand(op, i);
            if (value_is_inside(value, root))
                continue;
            void **argument = map_slot(&arguments, value);
            if (!*argument) {
                *argument = block_add_argument(shield->cx, holder, value->type);
                VEC_PUSH(shield->arena, &captured, value);
            }
            use_set(&op->operands[i], *argument);
        }
    }
    return captured;
}

static void replace_results(const Op *old, const Op *replacement) {
    for (size_t i = 0; i < old->result_count; i++)
        value_replace_uses(op_result(old, i), op_result(replacement, i));
}

void shield_hide_op(Shield *shield, Op *op) {
    Block *holder = block_create(shield->cx);
    ValueVec captured = cut_captures(shield, op, holder);
    const Type **results = ARENA_ARRAY(shield->arena, const Type *, op->result_count);
    for (size_t i = 0; i < op->result_count; i++)
        results[i] = op_result(op, i)->type;
    OpInfo *info = ARENA_NEW(&shield->cx->arena, OpInfo);
    info->name = op->info->name;
    info->traits = uses_affine_variable(captured) ? NEEDS_AFFINE : 0;
    info->traits |= only_updates(op, captured) ? UPDATES | MAY_TRAP : 0;
    Builder b = builder_before(shield->cx, op);
    OpSpec spec = {.info = info,
                   .operands = LIST_OF(captured),
                   .results = {results, op->result_count},
                   .attrs = mentions_in(shield, op)};
    replace_results(op, build(&b, spec));
    op_move(op, holder, NULL);
    map_put(&shield->holders, info, holder);
}

void shield_hide_body(Shield *shield, Op *function) {
    HiddenBody *body = ARENA_NEW(shield->arena, HiddenBody);
    Builder b = builder_before(shield->cx, function);
    body->function = function;
    body->mention = build(&b, (OpSpec){.info = op_info_unknown(shield->cx, function->info->name),
                                       .attrs = mentions_in(shield, function)});
    region_take(&body->region, op_region(function, 0));
    VEC_PUSH(shield->arena, &shield->bodies, body);
}

static void restore_copy(Shield *shield, Op *stand_in, const Block *holder) {
    Map mapping = {.arena = shield->arena};
    for (size_t i = 0; i < holder->arg_count; i++)
        map_put(&mapping, holder->args[i], op_operand(stand_in, i));
    Builder b = builder_before(shield->cx, stand_in);
    replace_results(stand_in, build_clone(&b, holder->first, &mapping));
    op_erase(stand_in);
}

static void restore_original(Op *stand_in, const Block *holder) {
    Op *op = holder->first;
    for (size_t i = 0; i < holder->arg_count; i++)
        value_replace_uses(holder->args[i], op_operand(stand_in, i));
    op_move_before(op, stand_in);
    replace_results(stand_in, op);
    op_erase(stand_in);
}

static void restore_ops(Shield *shield, Op *root) {
    OpVec stand_ins = {0};
    Map last = {.arena = shield->arena}; /* a holder -> the stand-in that gets the op itself */
    for (Op *op = root; op; op = walk_next(root, op)) {
        const Block *holder = map_get(&shield->holders, op->info);
        if (holder) {
            VEC_PUSH(shield->arena, &stand_ins, op);
            map_put(&last, holder, op);
        }
    }
    for (size_t i = 0; i < stand_ins.count; i++) {
        const Block *holder = map_get(&shield->holders, stand_ins.items[i]->info);
        if (map_get(&last, holder) == stand_ins.items[i])
            restore_original(stand_ins.items[i], holder);
        else
            restore_copy(shield, stand_ins.items[i], holder);
    }
    /* The pass did not know which operands had to stay dimensions or symbols. */
    affine_repair(shield->cx, shield->arena, root);
}

void shield_restore(Shield *shield, Op *root) {
    if (shield->holders.count)
        restore_ops(shield, root);
    for (size_t i = 0; i < shield->bodies.count; i++) {
        HiddenBody *body = shield->bodies.items[i];
        region_take(op_region(body->function, 0), &body->region);
        op_erase(body->mention);
    }
}
