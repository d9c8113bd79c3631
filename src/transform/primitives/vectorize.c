/* The body is cut into segments at each sequential loop, and each segment gets a loop over lanes.
 */
#include "transform/primitives/vectorize.h"

#include "ir/clone.h"
#include "transform/primitives/unroll.h"

Refusal vectorize_check(const Value *iv) {
    const Op *loop = value_loop(iv);
    int64_t lower, lanes;
    if (!op_is(loop, OP_SCF_PARALLEL) || loop->result_count || loop_dim_count(loop) != 1 ||
        !value_as_integer(op_operand(loop, 0), &lower) || lower != 0 ||
        !value_as_integer(op_operand(loop, 1), &lanes) || lanes < 1)
        return refuse("it is no parallel loop from 0 to a constant");
    for (const Op *op = walk_next(loop, loop); op; op = walk_next(loop, op)) {
        if (!op_has(op, TERMINATOR) && !op_is_load(op) && !op_is_store(op) &&
            !(op_has(op, PURE) && op->region_count == 0) &&
            !(op_is(op, OP_SCF_FOR) && loop_is_shareable(op, loop)))
            return refuse("its lanes could take different paths");
        for (size_t i = 0; i < op->result_count; i++)
            if (!type_is_scalar(op_result(op, i)->type))
                return refuse("it computes more than scalars");
    }
    return (Refusal){0};
}

typedef struct {
    Op *loop;
    Map values; /* an original -> its copy in this segment */
    bool has_store;
} Segment;

typedef struct {
    Context *cx;
    Arena *arena;
    Op *loop;
    int64_t lanes;
    Map uniform;    /* an original that is the same in all lanes -> its one copy */
    Map array_of;   /* an original -> the array that holds it */
    Map segment_of; /* an original -> the Segment that computed it */
    ValueVec arrays;
} Vectorizer;

/* Where one block's copy is being built. */
typedef struct {
    Builder b;
    Segment *open; /* NULL between segments */
} SegmentCursor;

static Segment *open_segment(Vectorizer *s, SegmentCursor *cursor) {
    if (cursor->open)
        return cursor->open;
    Segment *segment = cursor->open = ARENA_NEW(s->arena, Segment);
    segment->loop = build_parallel(&cursor->b, VALUES(op_operand(s->loop, 0)),
                                   VALUES(op_operand(s->loop, 1)), VALUES(op_operand(s->loop, 2)));
    segment->values.arena = s->arena;
    Value *lane = op_body(s->loop)->args[0];
    op_body(segment->loop)->args[0]->name = lane->name;
    map_put(&segment->values, lane, op_body(segment->loop)->args[0]);
    return segment;
}

static Value *new_array(Vectorizer *s, const Value *original) {
    Builder b = builder_before(s->cx, s->loop);
    Value *array =
        build_alloc(&b, type_memref(s->cx, original->type, 1, &s->lanes), (ValueList){0});
    array->name = original->name ? original->name : context_name(s->cx, text_of("lanes"));
    VEC_PUSH(s->arena, &s->arrays, array);
    return array;
}

static void store_lane(Vectorizer *s, const Segment *segment, Value *value, Value *array) {
    Builder b = builder_at_end(s->cx, segment->loop);
    build_store(&b, value, array, VALUES(op_body(segment->loop)->args[0]));
}

static void copy_into(Vectorizer *s, Segment *segment, const Op *op);

static Value *uniform_copy(const Vectorizer *s, Value *value) {
    return value_is_inside(value, s->loop) ? map_get(&s->uniform, value) : value;
}

/* Subscripts are computed again, so that they stay linear in the lane. */
static Value *value_in(Vectorizer *s, Segment *segment, Value *value) {
    assert(value);
    Value *known = uniform_copy(s, value);
    known = known ? known : map_get(&segment->values, value);
    if (known) {
        map_put(&segment->values, value, known);
        return known;
    }
    if (value->type->kind == TYPE_INDEX && value_op(value) && op_has(value_op(value), PURE)) {
        copy_into(s, segment, value_op(value));
        return map_get(&segment->values, value);
    }
    Value *array = map_get(&s->array_of, value);
    if (!array) {
        Segment *home = map_get(&s->segment_of, value);
        array = new_array(s, value);
        store_lane(s, home, map_get(&home->values, value), array);
        map_put(&s->array_of, value, array);
    }
    Builder b = builder_at_end(s->cx, segment->loop);
    known = build_load(&b, array, VALUES(op_body(segment->loop)->args[0]));
    map_put(&segment->values, value, known);
    return known;
}

static void copy_into(Vectorizer *s, Segment *segment, const Op *op) {
    for (size_t i = 0; i < op->operand_count; i++)
        value_in(s, segment, op_operand(op, i));
    Builder b = builder_at_end(s->cx, segment->loop);
    build_clone(&b, op, &segment->values);
    segment->has_store |= op_is_store(op);
}

static bool is_uniform(const Vectorizer *s, const SegmentCursor *cursor, const Op *op) {
    for (size_t i = 0; i < op->operand_count; i++)
        if (!uniform_copy(s, op_operand(op, i)))
            return false;
    return op_has(op, PURE) || (op_is_load(op) && !(cursor->open && cursor->open->has_store));
}

/* All are read before any is written, since they may trade places. */
static void assign(Vectorizer *s, SegmentCursor *cursor, const Op *op, size_t start,
                   Value *const *arrays) {
    for (size_t writing = 0; writing < 2; writing++)
        for (size_t i = start; i < op->operand_count; i++) {
            if (map_get(&s->array_of, op_operand(op, i)) == arrays[i - start])
                continue;
            Value *value = value_in(s, open_segment(s, cursor), op_operand(op, i));
            if (writing)
                store_lane(s, cursor->open, value, arrays[i - start]);
        }
    cursor->open = NULL;
}

static void vectorize_block(Vectorizer *s, SegmentCursor *cursor, const Block *block);

static void vectorize_loop(Vectorizer *s, SegmentCursor *cursor, const Op *op) {
    const Block *body = op_body(op);
    Value **arrays = ARENA_ARRAY(s->arena, Value *, op->result_count);
    for (size_t i = 0; i < op->result_count; i++) {
        Value *init = op_operand(op, FOR_FIRST_INIT + i);
        bool is_last_use = !init->uses->next && value_block(init) == op->block;
        arrays[i] = is_last_use ? map_get(&s->array_of, init) : NULL;
        arrays[i] = arrays[i] ? arrays[i] : new_array(s, body->args[1 + i]);
        map_put(&s->array_of, body->args[1 + i], arrays[i]);
        map_put(&s->array_of, op_result(op, i), arrays[i]);
    }
    assign(s, cursor, op, FOR_FIRST_INIT, arrays);
    Op *loop = build_for(&cursor->b, op_operand(op, 0), op_operand(op, 1), op_operand(op, 2),
                         (ValueList){0});
    op_body(loop)->args[0]->name = body->args[0]->name;
    map_put(&s->uniform, body->args[0], op_body(loop)->args[0]);
    SegmentCursor inside = {.b = builder_at_end(s->cx, loop)};
    vectorize_block(s, &inside, body);
    assign(s, &inside, body->last, 0, arrays);
}

static void vectorize_block(Vectorizer *s, SegmentCursor *cursor, const Block *block) {
    for (const Op *op = block->first; op != block->last; op = op->next) {
        if (op_is(op, OP_SCF_FOR)) {
            vectorize_loop(s, cursor, op);
        } else if (is_uniform(s, cursor, op)) {
            Builder b = cursor->open ? builder_before(s->cx, cursor->open->loop) : cursor->b;
            build_clone(&b, op, &s->uniform);
        } else {
            copy_into(s, open_segment(s, cursor), op);
            for (size_t i = 0; i < op->result_count; i++)
                map_put(&s->segment_of, op_result(op, i), cursor->open);
        }
    }
}

void loop_vectorize(Analysis *analysis, Value *iv) {
    Context *cx = analysis->cx;
    Arena *arena = analysis->arena;
    Op *loop = value_loop(iv);
    int64_t lanes = 0;
    value_as_integer(op_operand(loop, 1), &lanes);
    Vectorizer s = {.cx = cx,
                    .arena = arena,
                    .loop = loop,
                    .lanes = lanes,
                    .uniform.arena = arena,
                    .array_of.arena = arena,
                    .segment_of.arena = arena};
    SegmentCursor cursor = {.b = builder_after(cx, loop)};
    vectorize_block(&s, &cursor, op_body(loop));
    for (size_t i = 0; i < s.arrays.count; i++)
        build_op(&cursor.b, OP_MEMREF_DEALLOC, VALUES(s.arrays.items[i]));
    op_erase(loop);
}
