/*   add(x, y) -> z      ->      for ii in 0..n step 8
 *                                  m = min(8, n - ii)
 *                                  add(x[ii..ii+m], y[ii..ii+m]) -> z[ii..ii+m]
 *
 * A tile's size is taken from what is left, so no bound passes the extent, whatever the tile size.
 * A subscript that a level touches is a sum of loops with positive factors, and a constant. On a
 * subview that starts where that sum puts the tile's origin, the op needs no other map. */
#include "transform/tiles.h"

#include "ir/affine_rules.h"
#include "ir/tensor_builder.h"

static bool is_rising(const AffineExpr *expr) {
    if (expr->kind == AFFINE_ADD)
        return is_rising(expr->left) && is_rising(expr->right);
    if (expr->kind == AFFINE_MUL)
        return is_rising(expr->left) && expr->right->kind == AFFINE_CONSTANT &&
               expr->right->value > 0;
    return expr->kind == AFFINE_DIM || (expr->kind == AFFINE_CONSTANT && expr->value >= 0);
}

const char *tile_refusal(const Space *space) {
    if (op_is(space->op, OP_LINALG_FILL_RNG_2D))
        return "what it writes depends on the position";
    if (!affine_is_convertible(space->op))
        return "its body holds an affine op that cannot stand in scf loops";
    for (size_t loop = 0; loop < space->form.loop_count; loop++)
        if (space->extents[loop] == 0)
            return "it is empty";
    return NULL;
}

const char *tile_loop_refusal(const Space *space, size_t loop) {
    for (size_t i = 0; i < space->op->operand_count; i++) {
        const AffineMap *map = space->form.maps[i];
        for (size_t d = 0; d < map->result_count; d++) {
            int64_t strides[MAX_RANK], offset;
            if (!affine_mentions(map->results[d], AFFINE_DIM, loop))
                continue;
            if (!is_rising(map->results[d]))
                return "it is in a subscript that is not a sum of positive multiples";
            if (!type_strides(op_operand(space->op, i)->type, strides, &offset))
                return "it indexes a memref whose layout has no strides";
        }
    }
    return NULL;
}

int tiled_level_of(const Tiled *tiled, size_t operand, size_t dimension) {
    const AffineExpr *subscript = tiled->space.form.maps[operand]->results[dimension];
    if (subscript->kind == AFFINE_DIM)
        return tiled->levels[subscript->value];
    for (size_t loop = 0; loop < tiled->space.form.loop_count; loop++)
        if (tiled->levels[loop] != NOT_TILED && affine_mentions(subscript, AFFINE_DIM, loop))
            return (int)tiled->depth;
    return NOT_TILED;
}

const Name *loop_letters(Context *cx, size_t loop, size_t length) {
    static const char letters[] = "ijklmnpqrstuvw";
    if (loop >= strlen(letters))
        return NULL;
    const char name[] = {letters[loop], letters[loop]};
    assert(length <= sizeof name);
    return context_name(cx, (Text){name, length});
}

typedef struct {
    Builder b; /* where the next op of this level goes */
    Value *origin;
    MixedIndex size;
} TileLoop;

static MixedIndex build_tile_size(Builder *b, Value *origin, Value *upper, int64_t extent,
                                  int64_t size) {
    Context *cx = b->cx;
    if (size == 1 || (extent != DYNAMIC && extent % size == 0))
        return (MixedIndex){.constant = size};
    bool is_dynamic = extent == DYNAMIC;
    const AffineExpr *end = is_dynamic ? affine_symbol(cx, 0) : affine_constant(cx, extent);
    const AffineExpr *results[] = {affine_constant(cx, size),
                                   affine_sub(cx, end, affine_dim(cx, 0))};
    ValueList operands = {(Value *[]){origin, upper}, 1 + is_dynamic};
    return (MixedIndex){
        .value =
            build_affine(b, OP_AFFINE_MIN, (AffineMap){1, is_dynamic, 2, results, NULL}, operands)};
}

/* The bounds all go before the nest, so that each level's body starts with its own work. */
static void build_levels(Context *cx, const Tiled *root, const int64_t *sizes, TileLoop *levels) {
    const Space *space = &root->space;
    Builder outside = builder_before(cx, space->op);
    Value *zero = build_index(&outside, 0);
    for (size_t loop = 0; loop < space->form.loop_count; loop++) {
        int at = root->levels[loop];
        if (at == NOT_TILED)
            continue;
        Value *upper = build_extent(&outside, space, loop);
        Value *step = build_index(&outside, sizes[at]);
        Op *op = build_for(at ? &levels[at - 1].b : &outside, zero, upper, step, (ValueList){0});
        (at ? &levels[at - 1].b : &outside)->before = op;
        TileLoop *level = &levels[at];
        level->b = builder_at_end(cx, op);
        level->origin = op_body(op)->args[0];
        level->origin->name = loop_letters(cx, loop, 2);
        level->size =
            build_tile_size(&level->b, level->origin, upper, space->extents[loop], sizes[at]);
    }
}

/* `expr`, with inputs[i] + `shift` in the place of loop i, plus `addend`. */
static MixedIndex build_at(Builder *b, const AffineExpr *expr, const MixedIndex *inputs,
                           size_t count, int64_t shift, int64_t addend) {
    Context *cx = b->cx;
    const AffineExpr *dims[MAX_RANK];
    Value *operands[MAX_RANK];
    size_t operand_count = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_operand = inputs[i].value && affine_mentions(expr, AFFINE_DIM, i);
        dims[i] =
            is_operand ? affine_dim(cx, operand_count) : affine_constant(cx, inputs[i].constant);
        dims[i] = affine_add(cx, dims[i], affine_constant(cx, shift));
        if (is_operand)
            operands[operand_count++] = inputs[i].value;
    }
    expr = affine_add(cx, affine_substitute(cx, expr, dims, NULL), affine_constant(cx, addend));
    if (expr->kind == AFFINE_CONSTANT)
        return (MixedIndex){.constant = expr->value};
    if (expr->kind == AFFINE_DIM)
        return (MixedIndex){.value = operands[expr->value]};
    AffineMap map = {.dim_count = operand_count, .result_count = 1, .results = &expr};
    return (MixedIndex){
        .value = build_affine(b, OP_AFFINE_APPLY, map, (ValueList){operands, operand_count})};
}

/* Where a subscript starts in this tile, and how far it reaches. */
static void build_window(const Tiled *tiled, TileLoop *levels, const AffineExpr *subscript,
                         MixedIndex *offset, MixedIndex *size) {
    const Space *space = &tiled->space;
    Builder *b = &levels[tiled->depth - 1].b;
    MixedIndex origins[MAX_RANK] = {0}, sizes[MAX_RANK] = {0};
    for (size_t loop = 0; loop < space->form.loop_count; loop++) {
        int at = tiled->levels[loop];
        if (at != NOT_TILED) {
            origins[loop].value = levels[at].origin;
            sizes[loop] = levels[at].size;
        } else if (space->extents[loop] != DYNAMIC) {
            sizes[loop].constant = space->extents[loop];
        } else if (affine_mentions(subscript, AFFINE_DIM, loop)) {
            sizes[loop].value = build_extent(b, space, loop);
        }
    }
    int64_t constant = 0;
    affine_evaluate(subscript, (const int64_t[MAX_RANK]){0}, NULL, &constant);
    *offset = build_at(b, subscript, origins, space->form.loop_count, 0, -constant);
    *size = build_at(b, subscript, sizes, space->form.loop_count, -1, 1);
}

static Value *build_operand_tile(const Tiled *tiled, TileLoop *levels, size_t operand) {
    const AffineMap *map = tiled->space.form.maps[operand];
    Value *memref = op_operand(tiled->space.op, operand);
    Builder *b = &levels[tiled->depth - 1].b;
    size_t whole_count = 0;
    for (size_t d = 0; d < map->result_count; d++)
        whole_count += tiled_level_of(tiled, operand, d) == NOT_TILED;
    if (whole_count == map->result_count)
        return memref;
    MixedIndex offsets[MAX_RANK] = {0}, sizes[MAX_RANK], strides[MAX_RANK];
    for (size_t d = 0; d < map->result_count; d++) {
        strides[d] = (MixedIndex){.constant = 1};
        if (tiled_level_of(tiled, operand, d) == NOT_TILED)
            sizes[d] = build_size(b, memref, d);
        else
            build_window(tiled, levels, map->results[d], &offsets[d], &sizes[d]);
    }
    return build_subview(b, memref, offsets, sizes, strides);
}

/* linalg.index counts from the start of the tile. */
static void add_origins(Context *cx, const Tiled *tiled, const TileLoop *levels) {
    const Block *body = tiled->space.form.body;
    for (Op *op = body ? body->first : NULL; op; op = op->next) {
        int at =
            op_is(op, OP_LINALG_INDEX) ? tiled->levels[op_attr(op, "dim")->integer] : NOT_TILED;
        if (at == NOT_TILED)
            continue;
        Builder b = builder_after(cx, op);
        Value *sum = build_binary(&b, OP_ARITH_ADDI, levels[at].origin, levels[at].origin);
        value_replace_uses(op_result(op, 0), sum);
        use_set(&value_op(sum)->operands[0], op_result(op, 0));
    }
}

/* An op that works in place must be seen to do so afterwards, so equal tiles are one value. */
static void move_to_level(Context *cx, Arena *arena, const Tiled *tiled, TileLoop *levels) {
    Op *op = tiled->space.op;
    Value **tiles = ARENA_ARRAY(arena, Value *, op->operand_count);
    for (size_t i = 0; i < op->operand_count; i++) {
        for (size_t j = 0; j < i; j++)
            if (op_operand(op, j) == op_operand(op, i) &&
                tiled->space.form.maps[j] == tiled->space.form.maps[i])
                tiles[i] = tiles[j];
        tiles[i] = tiles[i] ? tiles[i] : build_operand_tile(tiled, levels, i);
    }
    op_set_operands(cx, op, (ValueList){tiles, op->operand_count});
    add_origins(cx, tiled, levels);
    const Builder *b = &levels[tiled->depth - 1].b;
    op_move(op, b->block, b->before);
}

void tiles_build(Context *cx, Arena *arena, const Tiled *ops, size_t count, const int64_t *sizes) {
    TileLoop levels[MAX_RANK] = {0};
    build_levels(cx, &ops[count - 1], sizes, levels);
    for (size_t i = 0; i < count; i++)
        move_to_level(cx, arena, &ops[i], levels);
}
