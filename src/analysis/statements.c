#include "analysis/statements.h"

#include "analysis/effects.h"

/* Slices are marked once for each statement, so a limit on the ops keeps that cheap. */
enum { MAX_OPS = 2048 };

StatementSet statements_owning(const Statements *statements, const Op *op) {
    const StatementSet *owners = map_get(&statements->owners, op);
    return owners ? *owners : 0;
}

static const Op *allocation_in(const Op *root, Value *memref) {
    const Op *maker = value_op(memref_root(memref));
    return maker && op_has(maker, ALLOCATES) && op_contains(root, maker) ? maker : NULL;
}

/* The results of a loop or a conditional stay whole, so whatever needs the op needs all that its
 * regions yield. Whatever needs a buffer needs the ops that free it. */
static void mark_slice(Arena *arena, Statements *s, OpVec frees, Op *writer, StatementSet owner) {
    OpVec pending = {0};
    for (Op *op = writer; op; op = pending.count ? pending.items[--pending.count] : NULL) {
        if (op == s->root || (statements_owning(s, op) & owner))
            continue;
        void **owners = map_slot(&s->owners, op);
        if (!*owners)
            *owners = ARENA_NEW(arena, StatementSet);
        *(StatementSet *)*owners |= owner;
        VEC_PUSH(arena, &pending, op_parent(op));
        for (size_t i = 0; i < op->operand_count; i++) {
            Value *operand = op_operand(op, i);
            if (value_op(operand) && value_is_inside(operand, s->root))
                VEC_PUSH(arena, &pending, value_op(operand));
        }
        for (size_t r = 0; r < op->region_count; r++)
            if (op_region(op, r)->first && op_region(op, r)->first->last)
                VEC_PUSH(arena, &pending, op_region(op, r)->first->last);
        for (size_t i = 0; op_has(op, ALLOCATES) && i < frees.count; i++)
            if (allocation_in(s->root, op_operand(frees.items[i], 0)) == op)
                VEC_PUSH(arena, &pending, frees.items[i]);
    }
}

static ValueList loops_around(Arena *arena, const Op *root, const Op *op) {
    size_t count = 0;
    for (const Op *inner = op; inner != root; inner = op_parent(inner))
        count += op_is_loop(op_parent(inner)) ? loop_dim_count(op_parent(inner)) : 0;
    Value **ivs = ARENA_ARRAY(arena, Value *, count);
    size_t at = count;
    for (const Op *inner = op; inner != root; inner = op_parent(inner))
        for (size_t d = op_is_loop(op_parent(inner)) ? loop_dim_count(op_parent(inner)) : 0; d > 0;)
            ivs[--at] = inner->block->args[--d];
    return (ValueList){ivs, count};
}

static bool is_structured_control(const Op *op) {
    return op_is_loop(op) || op_is(op, OP_SCF_IF) || op_is(op, OP_AFFINE_IF) ||
           op_has(op, TERMINATOR);
}

/* Such ops may be repeated in, or left out of, a copy of the nest. */
static const char *obstacle_in(Analysis *analysis, const Op *root, const Op *op) {
    const char *name = op->info->name.chars;
    if (op->region_count && !is_structured_control(op))
        return text_format(analysis->arena, "it holds '%s'", name);
    if (op_is_loop(op) && loop_dim_count(op) == 0)
        return "it holds a loop without dimensions";
    if (op_is_loop(op) && op_body(op)->arg_count != loop_dim_count(op) + op->result_count &&
        op->result_count == 0)
        return text_format(analysis->arena, "'%s' passes buffers to its body", name);
    for (size_t i = 0; i < op->result_count; i++)
        if (op->region_count && !type_is_scalar(op_result(op, i)->type))
            return text_format(analysis->arena, "'%s' yields more than scalars", name);
    for (size_t i = 0; i < op->result_count && op_is(op, OP_FUNC_CALL); i++)
        if (type_is_memref(op_result(op, i)->type))
            return "a call in it may return a new buffer";
    if (op_has(op, ALLOCATES) && !allocation_is_local(op_result(op, 0), analysis->arena, NULL))
        return "a buffer that it allocates escapes";
    if (op_has(op, FREES) && !allocation_in(root, op_operand(op, 0)))
        return "it frees a buffer from outside";
    return NULL;
}

static const char *add_references(Analysis *analysis, Statements *s, Op *op) {
    Footprint own = {0};
    footprint_add_op(analysis, &own, op);
    if (own.unknown)
        return text_format(analysis->arena, "the effects of '%s' are unknown",
                           op->info->name.chars);
    bool writes = false;
    for (size_t i = 0; !op_has(op, FREES) && i < own.accesses.count; i++) {
        Reference reference = {.access = own.accesses.items[i],
                               .loops = loops_around(analysis->arena, s->root, op)};
        const Op *allocation = allocation_in(s->root, reference.access.memref);
        if (allocation)
            reference.private_depth = loops_around(analysis->arena, s->root, allocation).count;
        if (reference.loops.count > MAX_NEST_DEPTH)
            return "it is too deep to analyse";
        writes |= access_writes(&reference.access);
        VEC_PUSH(analysis->arena, &s->references, reference);
    }
    if (writes && op_has_uses(op))
        return text_format(analysis->arena, "'%s' both writes and yields", op->info->name.chars);
    if (writes)
        VEC_PUSH(analysis->arena, &s->writers, op);
    return NULL;
}

Statements statements_of(Analysis *analysis, Op *root) {
    Statements s = {.root = root, .owners.arena = analysis->arena};
    OpVec frees = {0};
    size_t size = 0;
    for (Op *op = root; op && !s.obstacle; op = walk_next(root, op)) {
        s.obstacle = obstacle_in(analysis, root, op);
        if (!s.obstacle && op != root)
            s.obstacle = add_references(analysis, &s, op);
        if (op_has(op, FREES))
            VEC_PUSH(analysis->arena, &frees, op);
        if (++size > MAX_OPS || s.writers.count > MAX_STATEMENTS ||
            s.references.count > MAX_REFERENCES)
            s.obstacle = "it is too large to analyse";
    }
    if (s.obstacle)
        return s;
    for (size_t i = 0; i < s.writers.count; i++)
        mark_slice(analysis->arena, &s, frees, s.writers.items[i], statement_bit(i));
    for (size_t i = 0; i < s.references.count; i++)
        s.references.items[i].statements = statements_owning(&s, s.references.items[i].access.op);
    return s;
}
