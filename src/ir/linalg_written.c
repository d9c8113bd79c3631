/* Named linalg ops that were read in generic form, with a body. MLIR runs that body whatever the
 * name says, so an op whose body is not the implied one becomes a linalg.generic. */
#include "ir/builder.h"
#include "ir/linalg.h"
#include "ir/linalg_named.h"

bool linalg_has_usable_body(const Op *op) {
    const Block *body = op_body(op);
    if (!body || body->next || body->arg_count != op->operand_count || body->arg_count == 0 ||
        !op_is(body->last, OP_LINALG_YIELD) || body->last->operand_count != 1)
        return false;
    for (size_t i = 0; i < op->operand_count; i++)
        if (body->args[i]->type != linalg_element_type(op_operand(op, i)->type))
            return false;
    return op_operand(body->last, 0)->type == body->args[body->arg_count - 1]->type;
}

/* The recursion follows the implied body, which is small. A constant may stand anywhere. */
static bool computes_same(const Value *implied, const Value *written, const Block *written_body) {
    const Op *a = value_op(implied), *b = value_op(written);
    if (!a)
        return written == written_body->args[implied->index];
    if (!b || a->info != b->info || a->attrs != b->attrs || a->operand_count != b->operand_count ||
        implied->type != written->type || (b->block != written_body && !value_constant(written)))
        return false;
    for (size_t i = 0; i < a->operand_count; i++)
        if (!computes_same(op_operand(a, i), op_operand(b, i), written_body))
            return false;
    return true;
}

/* An op without a use could only be there for its effects. */
static bool is_same_body(const Block *implied, const Block *written) {
    for (const Op *op = written->first; op != written->last; op = op->next)
        if (!op_has(op, PURE) && !op_has_uses(op))
            return false;
    return computes_same(op_operand(implied->last, 0), op_operand(written->last, 0), written);
}

static void generalize(Context *cx, Op *op) {
    static const char *const implied_by_maps[] = {"strides",     "dilations", "dimensions",
                                                  "permutation", "cast",      "kind"};
    Structured form = linalg_describe(cx, op);
    const Attr *iterators[MAX_RANK];
    for (size_t i = 0; i < form.loop_count; i++)
        iterators[i] = attr_enum(cx, "linalg.iterator_type",
                                 text_of(form.is_reduction[i] ? "reduction" : "parallel"));
    if (!linalg_takes_maps(op_kind(op)) || !op_attr(op, "indexing_maps"))
        op_set_attr(cx, op, "indexing_maps", linalg_default_maps(cx, op));
    op_set_attr(cx, op, "iterator_types", attr_array(cx, iterators, form.loop_count));
    for (size_t i = 0; i < COUNT_OF(implied_by_maps); i++)
        op_set_attr(cx, op, implied_by_maps[i], NULL);
    op_set_segments(cx, op, (int64_t[]){(int64_t)form.input_count, 1}, 2);
    op->info = op_info(OP_LINALG_GENERIC);
}

static void erase_ops(Block *block) {
    while (block->last)
        op_erase(block->last);
}

static void settle_body(Context *cx, Op *op) {
    Region *region = op_region(op, 0);
    Block *written = region->first;
    region->first = region->last = NULL;
    linalg_build_body(cx, op);
    assert(written && region->first);
    if (is_same_body(region->first, written)) {
        erase_ops(written);
        return;
    }
    erase_ops(region->first);
    region->first = region->last = written;
    generalize(cx, op);
}

void linalg_settle_written_bodies(Context *cx, Op *module) {
    for (Op *op = module; op; op = walk_next(module, op))
        if (op_has(op, STRUCTURED) && linalg_named(op_kind(op))->formula != FORMULA_NONE)
            settle_body(cx, op);
}
