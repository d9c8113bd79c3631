#include "ir/linalg.h"

#include "ir/linalg_named.h"

#include <ctype.h>

enum { MAX_NAMED_OPERANDS = 5 };

static size_t operand_rank(const Op *op, size_t operand) {
    const Type *type = op_operand(op, operand)->type;
    return linalg_is_indexed(type) && type->rank > 0 ? (size_t)type->rank : 0;
}

static bool list_has(const Attr *list, size_t number) {
    for (size_t i = 0; i < attr_list_length(list); i++)
        if (attr_list_integer(list, i) == (int64_t)number)
            return true;
    return false;
}

static const Attr *map_of(Context *cx, size_t loop_count, const AffineExpr *const *subscripts,
                          size_t count) {
    return attr_affine_map(
        cx, (AffineMap){.dim_count = loop_count, .result_count = count, .results = subscripts});
}

/* The identity, less the dimensions that `dropped` lists. */
static const Attr *map_without(Context *cx, size_t loop_count, const Attr *dropped) {
    const AffineExpr *subscripts[MAX_RANK];
    size_t count = 0;
    for (size_t i = 0; i < loop_count; i++)
        if (!list_has(dropped, i))
            subscripts[count++] = affine_dim(cx, i);
    return map_of(cx, loop_count, subscripts, count);
}

static const Attr *inverse_permutation(Context *cx, const Attr *permutation) {
    const AffineExpr *subscripts[MAX_RANK];
    size_t count = attr_list_length(permutation);
    for (size_t i = 0; i < count; i++)
        subscripts[attr_list_integer(permutation, i)] = affine_dim(cx, i);
    return map_of(cx, count, subscripts, count);
}

/* For the ops whose rank is that of their operands. */
static const Attr *map_by_rank(Context *cx, const Op *op, size_t operand) {
    bool is_reduce = op_is(op, OP_LINALG_REDUCE);
    size_t loop_count = operand_rank(op, is_reduce ? 0 : op->operand_count - 1);
    if (is_reduce ? operand >= op->operand_count / 2
                  : op_is(op, OP_LINALG_BROADCAST) && operand == 0)
        return map_without(cx, loop_count, op_attr(op, "dimensions"));
    if (op_is(op, OP_LINALG_TRANSPOSE) && operand == 0)
        return inverse_permutation(cx, op_attr(op, "permutation"));
    if (operand_rank(op, operand) == 0 && !op_is(op, OP_LINALG_ELEMENTWISE))
        return map_of(cx, loop_count, NULL, 0);
    return attr_identity_map(cx, loop_count);
}

static const AffineExpr *lettered_loop(Context *cx, const NamedLinalg *named, char letter) {
    return affine_dim(cx, (size_t)(strchr(named->loops, letter) - named->loops));
}

static int64_t window_factor(const Op *op, const char *name, size_t position) {
    const Attr *list = op_attr(op, name);
    return list ? attr_list_integer(list, position) : 1;
}

/* Reads one operand's subscripts, and leaves `*cursor` at those of the next. */
static const Attr *map_by_letters(Context *cx, const Op *op, const char **cursor) {
    const NamedLinalg *named = linalg_named(op_kind(op));
    const AffineExpr *subscripts[MAX_RANK];
    size_t count = 0, window = 0;
    const char *at = *cursor;
    while (*at && *at != ',') {
        const AffineExpr *subscript = lettered_loop(cx, named, *at++);
        if (*at == '+' || *at == '*') {
            const AffineExpr *within = lettered_loop(cx, named, at[1]);
            if (*at == '*') {
                subscript = affine_scale(cx, subscript, window_factor(op, "strides", window));
                within = affine_scale(cx, within, window_factor(op, "dilations", window++));
            }
            subscript = affine_add(cx, subscript, within);
            at += 2;
        }
        subscripts[count++] = subscript;
    }
    *cursor = at + (*at == ',');
    return map_of(cx, strlen(named->loops), subscripts, count);
}

const Attr *linalg_default_maps(Context *cx, const Op *op) {
    if (op_is(op, OP_LINALG_GENERIC) || op_is(op, OP_LINALG_CONTRACT))
        return NULL;
    const char *letters = linalg_named(op_kind(op))->operands;
    const Attr *few[MAX_NAMED_OPERANDS];
    const Attr **maps = op->operand_count <= COUNT_OF(few)
                            ? few
                            : ARENA_ARRAY(&cx->arena, const Attr *, op->operand_count);
    for (size_t i = 0; i < op->operand_count; i++)
        maps[i] = letters ? map_by_letters(cx, op, &letters) : map_by_rank(cx, op, i);
    return attr_array(cx, maps, op->operand_count);
}

/* Kept for each distinct array, so that describing an op again and again takes no memory. */
static const AffineMap *const *unwrap_maps(Context *cx, const Attr *array) {
    const AffineMap **maps = map_get(&cx->map_lists, array);
    if (maps)
        return maps;
    maps = ARENA_ARRAY(&cx->arena, const AffineMap *, array->count);
    for (size_t i = 0; i < array->count; i++)
        maps[i] = array->items[i]->map;
    map_put(&cx->map_lists, array, maps);
    return maps;
}

static bool map_mentions(const AffineMap *map, size_t loop) {
    for (size_t i = 0; i < map->result_count; i++)
        if (affine_mentions(map->results[i], AFFINE_DIM, loop))
            return true;
    return false;
}

static void find_loops(const Op *op, Structured *structured) {
    if (op_is(op, OP_LINALG_GENERIC)) {
        const Attr *iterators = op_attr(op, "iterator_types");
        structured->loop_count = iterators->count;
        for (size_t i = 0; i < iterators->count; i++)
            structured->is_reduction[i] =
                !text_is(attr_enum_value(iterators->items[i]), "parallel");
        return;
    }
    const char *letters = linalg_named(op_kind(op))->loops;
    const AffineMap *output = structured->maps[op->operand_count - 1];
    bool reduces = op_is(op, OP_LINALG_REDUCE) || op_is(op, OP_LINALG_CONTRACT);
    structured->loop_count = letters ? strlen(letters) : output->dim_count;
    for (size_t i = 0; i < structured->loop_count; i++)
        structured->is_reduction[i] =
            letters ? isupper((unsigned char)letters[i]) != 0 : reduces && !map_mentions(output, i);
}

size_t linalg_output_count(const Op *op) {
    if (op_is(op, OP_LINALG_GENERIC))
        return op_segment(op, 1).count;
    return op_is(op, OP_LINALG_REDUCE) ? op->operand_count / 2 : 1;
}

Structured linalg_describe(Context *cx, const Op *op) {
    const Attr *given = linalg_takes_maps(op_kind(op)) ? op_attr(op, "indexing_maps") : NULL;
    Structured structured = {
        .output_count = linalg_output_count(op),
        .maps = unwrap_maps(cx, given ? given : linalg_default_maps(cx, op)),
        .body = op_body(op),
    };
    structured.input_count = op->operand_count - structured.output_count;
    find_loops(op, &structured);
    return structured;
}

OperandDim linalg_loop_extent(const Op *op, const Structured *structured, size_t loop) {
    OperandDim first = {op->operand_count, 0};
    for (size_t operand = 0; operand < op->operand_count; operand++) {
        const AffineMap *map = structured->maps[operand];
        for (size_t i = 0; i < map->result_count; i++) {
            if (map->results[i]->kind != AFFINE_DIM || map->results[i]->value != (int64_t)loop)
                continue;
            if (op_operand(op, operand)->type->shape[i] != DYNAMIC)
                return (OperandDim){operand, i};
            if (first.operand == op->operand_count)
                first = (OperandDim){operand, i};
        }
    }
    return first;
}
