#include "transform/branches.h"

static Op *yield_of(const Op *branch, size_t region) {
    return op_region(branch, region)->first->last;
}

/* `is_dropped` and `added`, which has a value for each region, may be NULL. */
static Op *rebuild(Context *cx, Arena *arena, Op *branch, const bool *is_dropped,
                   Value *const *added) {
    ValueVec yielded[2] = {0};
    for (size_t r = 0; r < COUNT_OF(yielded); r++) {
        for (size_t i = 0; i < branch->result_count; i++)
            if (!is_dropped || !is_dropped[i])
                VEC_PUSH(arena, &yielded[r], op_operand(yield_of(branch, r), i));
        if (added)
            VEC_PUSH(arena, &yielded[r], added[r]);
        op_set_operands(cx, yield_of(branch, r), LIST_OF(yielded[r]));
    }
    const Type **types = ARENA_ARRAY(arena, const Type *, yielded->count);
    for (size_t i = 0; i < yielded->count; i++)
        types[i] = yielded->items[i]->type;
    Builder b = builder_before(cx, branch);
    Op *heir =
        build(&b, (OpSpec){.info = branch->info,
                           .operands = op_operand_list(arena, branch, op_operands_from(branch, 0)),
                           .results = {types, yielded->count},
                           .attrs = branch->attrs,
                           .region_count = branch->region_count});
    heir->extras = branch->extras;
    for (size_t r = 0; r < heir->region_count; r++)
        region_take(op_region(heir, r), op_region(branch, r));
    for (size_t i = 0, kept = 0; i < branch->result_count; i++) {
        if (is_dropped && is_dropped[i])
            continue;
        op_result(heir, kept)->name = op_result(branch, i)->name;
        value_replace_uses(op_result(branch, i), op_result(heir, kept++));
    }
    op_erase(branch);
    return heir;
}

Op *branch_add_result(Context *cx, Arena *arena, Op *branch, Value *if_true, Value *if_false) {
    if (!op_region(branch, 1)->first) {
        Builder b = {cx, block_create(cx), NULL, branch->offset};
        region_append(op_region(branch, 1), b.block);
        build_op(&b, op_kind(yield_of(branch, 0)), (ValueList){0});
    }
    return rebuild(cx, arena, branch, NULL, (Value *[]){if_true, if_false});
}

Op *branch_drop_results(Context *cx, Arena *arena, Op *branch, const bool *is_dropped) {
    return rebuild(cx, arena, branch, is_dropped, NULL);
}
