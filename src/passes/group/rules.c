#include "passes/group/rules.h"

struct BufferFacts {
    Value *buffer;
    size_t uses;     /* in the whole function; SIZE_MAX if other values may name its memory */
    size_t position; /* in `merged`, if the touch there is its own */
};

const char *group_refusal(const Op *op) {
    if (op_is(op, OP_LMHLO_REDUCE_WINDOW))
        return "it reduces over windows";
    if (op_is(op, OP_LMHLO_CONSTANT) && lmhlo_result(op)->type->rank != 0)
        return "only a constant of rank 0 joins a group";
    if (op_is(op, OP_LMHLO_REDUCE) &&
        (op_operand(op, 0)->type->rank != 2 || attr_list_length(op_attr(op, "dimensions")) != 1))
        return "only a reduction over the rows or the columns of a matrix joins a group";
    return NULL;
}

static bool owns_its_memory(const Value *buffer) {
    return buffer->is_argument ? op_is(block_parent(value_block(buffer)), OP_FUNC_FUNC)
                               : op_has(value_op(buffer), ALLOCATES);
}

static BufferFacts *facts_of(Rules *rules, Value *buffer) {
    void **slot = map_slot(&rules->facts_of, buffer);
    if (!*slot) {
        BufferFacts facts = {.buffer = buffer,
                             .uses =
                                 owns_its_memory(buffer) ? buffer_content_uses(buffer) : SIZE_MAX};
        *slot = arena_copy(rules->arena, &facts, sizeof facts);
    }
    return *slot;
}

/* Of several writers, one that restricts merging is the one to remember. */
static void add_touch(Rules *rules, Touch touch) {
    TouchVec *merged = &rules->merged;
    BufferFacts *facts = touch.facts;
    if (facts->position >= merged->count || merged->items[facts->position].facts != facts) {
        facts->position = merged->count;
        VEC_PUSH(rules->arena, merged, touch);
        return;
    }
    Touch *known = &merged->items[facts->position];
    known->uses += touch.uses;
    known->is_read |= touch.is_read;
    if (!known->writer || op_is(touch.writer, OP_LMHLO_REDUCE))
        known->writer = touch.writer;
}

static bool is_result(const Touch *touch) {
    return touch->writer && touch->uses < touch->facts->uses;
}

static bool is_outside(const Touch *touch) { return !touch->writer || is_result(touch); }

static void keep_merged(Rules *rules, Group *group) {
    group->outside.count = 0;
    for (size_t i = 0; i < rules->merged.count; i++)
        if (is_outside(&rules->merged.items[i]))
            VEC_PUSH(rules->arena, &group->outside, rules->merged.items[i]);
}

Group group_of_op(Rules *rules, const Op *op) {
    Group group = {.op_count = 1,
                   .constant_count = op_is(op, OP_LMHLO_CONSTANT),
                   .has_reduce = op_is(op, OP_LMHLO_REDUCE)};
    rules->merged.count = 0;
    for (size_t i = 0; i < op->operand_count; i++) {
        bool is_read = i < lmhlo_first_output(op);
        add_touch(rules,
                  (Touch){facts_of(rules, op_operand(op, i)), 1, is_read ? NULL : op, is_read});
    }
    keep_merged(rules, &group);
    return group;
}

/* The buffer whose shape a result counts with. */
static Value *measure_of(const Touch *result) {
    return op_is(result->writer, OP_LMHLO_REDUCE) ? op_operand(result->writer, 0)
                                                  : result->facts->buffer;
}

static MergeVerdict check_results(Rules *rules, bool needs_one_shape) {
    Value *first = NULL;
    for (size_t i = 0; i < rules->merged.count; i++) {
        const Touch *touch = &rules->merged.items[i];
        if (!is_result(touch))
            continue;
        if (op_is(touch->writer, OP_LMHLO_CONSTANT))
            return (MergeVerdict){.reason = MERGE_CONSTANT_RESULT, .buffer = touch->facts->buffer};
        Value *measure = measure_of(touch);
        if (!first)
            first = measure;
        else if (needs_one_shape && !shapes_same_shape(&rules->shapes, first, measure))
            return (MergeVerdict){MERGE_SHAPES_DIFFER, first, measure, NULL};
        else if (!shapes_same_count(&rules->shapes, first, measure))
            return (MergeVerdict){MERGE_COUNTS_DIFFER, first, measure, NULL};
    }
    return (MergeVerdict){.reason = MERGE_OK};
}

MergeVerdict group_check_merge(Rules *rules, const Group *first, const Group *second) {
    rules->merged.count = 0;
    for (size_t i = 0; i < first->outside.count; i++)
        add_touch(rules, first->outside.items[i]);
    for (size_t i = 0; i < second->outside.count; i++)
        add_touch(rules, second->outside.items[i]);
    size_t outside_count = 0;
    for (size_t i = 0; i < rules->merged.count; i++) {
        const Touch *touch = &rules->merged.items[i];
        if (touch->is_read && op_is(touch->writer, OP_LMHLO_REDUCE))
            return (MergeVerdict){.reason = MERGE_READS_REDUCTION, .buffer = touch->facts->buffer};
        outside_count += is_outside(touch);
    }
    if (outside_count > rules->max_args)
        return (MergeVerdict){.reason = MERGE_TOO_MANY_BUFFERS};
    MergeVerdict verdict = check_results(rules, first->has_reduce && second->has_reduce);
    size_t computing =
        first->op_count + second->op_count - first->constant_count - second->constant_count;
    if (verdict.reason == MERGE_OK && computing < 2)
        verdict.reason = MERGE_TOO_SMALL;
    return verdict;
}

void group_merge(Rules *rules, Group *kept, const Group *gone) {
    keep_merged(rules, kept);
    kept->op_count += gone->op_count;
    kept->constant_count += gone->constant_count;
    kept->has_reduce |= gone->has_reduce;
}
