/* Lowers linalg ops and memref.copy. The loops that are proved parallel go outside, and the others
 * keep their order within them, so each element is computed by the same steps as before. */
#include "analysis/structured.h"
#include "ir/affine_rules.h"
#include "passes/lower/lower.h"
#include "transform/indices.h"
#include "transform/tiles.h"

/* The innermost body of the nest, and the variable of each of the op's loops. */
typedef struct {
    const Space *space;
    Builder b;
    Value *ivs[MAX_RANK];
} Point;

static Point build_loops(Lowering *lowering, const Space *space) {
    Op *op = space->op;
    Builder b = builder_before(lowering->run->cx, op);
    NestLevel levels[MAX_RANK];
    size_t places[MAX_RANK], count = 0;
    for (int inner = 0; inner < 2; inner++) {
        for (size_t loop = 0; loop < space->form.loop_count; loop++) {
            bool is_parallel = space->is_parallel[loop] && !lowering->is_sequential;
            if (is_parallel == inner)
                continue;
            NestLevel *level = &levels[places[loop] = count++];
            level->lower = lowering_index(lowering, op->block, 0);
            level->step = lowering_index(lowering, op->block, 1);
            level->upper = space->extents[loop] == DYNAMIC
                               ? extents_build(&lowering->extents, &b, space, loop)
                               : lowering_index(lowering, op->block, space->extents[loop]);
            level->is_parallel = is_parallel;
        }
    }
    Point point = {.space = space, .b = lowering_build_nest(lowering, b, levels, count)};
    for (size_t loop = 0; loop < count; loop++) {
        point.ivs[loop] = levels[places[loop]].iv;
        point.ivs[loop]->name = loop_letters(b.cx, loop, 1);
    }
    return point;
}

static ValueList build_subscripts(Lowering *lowering, Point *point, size_t operand) {
    const AffineMap *map = point->space->form.maps[operand];
    Value **subscripts = ARENA_ARRAY(lowering->run->arena, Value *, map->result_count);
    for (size_t d = 0; d < map->result_count; d++) {
        const AffineExpr *expr = map->results[d];
        subscripts[d] =
            expr->kind == AFFINE_CONSTANT
                ? lowering_index(lowering, point->space->op->block, expr->value)
                : build_expression(&point->b, expr, map, (ValueList){point->ivs, map->dim_count});
    }
    return (ValueList){subscripts, map->result_count};
}

/* Moves the body to the point, and returns what it yields. */
static ValueList inline_body(Lowering *lowering, Point *point, const ValueList *subscripts) {
    const Op *op = point->space->op;
    Block *body = point->space->form.body;
    for (size_t i = 0; i < op->operand_count; i++) {
        Value *argument = body->args[i], *element = op_operand(op, i);
        if (argument->uses && type_is_memref(element->type)) {
            element = build_load(&point->b, element, subscripts[i]);
            element->name = argument->name;
            element->is_named_in_source = argument->is_named_in_source;
        }
        value_replace_uses(argument, element);
    }
    for (Op *inner = body->first, *next; inner != body->last; inner = next) {
        next = inner->next;
        if (op_is(inner, OP_LINALG_INDEX))
            value_replace_uses(op_result(inner, 0), point->ivs[op_attr(inner, "dim")->integer]);
        else
            op_move(inner, point->b.block, point->b.before);
    }
    return op_operand_list(lowering->run->arena, body->last, op_operands_from(body->last, 0));
}

const char *lower_structured(Lowering *lowering, Op *op) {
    PassRun *run = lowering->run;
    const char *refusal = space_refusal(op);
    if (refusal)
        return refusal;
    if (!affine_is_convertible(op))
        return "its body holds an affine op that cannot stand in scf loops";
    Space space = space_of(lowering->analysis, op);
    if (space.obstacle && !lowering->is_sequential && space.form.loop_count > 0)
        pass_explain(run, op, "lowered to sequential loops: %s", space.obstacle);
    else
        pass_explain(run, op, "lowered to loops");
    Point point = build_loops(lowering, &space);
    const Block *body = space.form.body;
    ValueList *subscripts = ARENA_ARRAY(run->arena, ValueList, op->operand_count);
    for (size_t i = 0; i < op->operand_count; i++)
        if (!body || body->args[i]->uses || i >= space.form.input_count)
            subscripts[i] = build_subscripts(lowering, &point, i);
    Value *copied = body ? NULL : build_load(&point.b, op_operand(op, 0), subscripts[0]);
    ValueList results = body ? inline_body(lowering, &point, subscripts) : (ValueList){&copied, 1};
    for (size_t i = 0, output = space.form.input_count; i < results.count; i++, output++)
        build_store(&point.b, results.items[i], op_operand(op, output), subscripts[output]);
    op_erase(op);
    return NULL;
}
