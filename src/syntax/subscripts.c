/* Prints a map with values in the place of its inputs, as in `%i + symbol(%n)`.
 *
 * That text does not show how the inputs are numbered. A reader numbers the values by their first
 * mention, and the numbers decide how an expression folds: `d0 + d1` over `%i, %i` is read back as
 * `%i * 2`. So a map is numbered in that way before it is printed. */
#include "syntax/printer.h"

/* The dimensions or the symbols of a map. */
typedef struct {
    const Value **values;       /* by their old positions */
    const Value **mentioned;    /* by their new ones */
    const AffineExpr **renamed; /* old position -> new leaf; NULL until it is mentioned */
    size_t count;
} Inputs;

static Inputs start_inputs(Printer *pr, const Value **values, size_t count) {
    return (Inputs){values, ARENA_ARRAY(&pr->scratch, const Value *, count),
                    ARENA_ARRAY(&pr->scratch, const AffineExpr *, count), 0};
}

/* Returns whether an input changes its position. */
static bool number_inputs(Context *cx, const AffineExpr *expr, Inputs *dims, Inputs *symbols) {
    if (expr->left) {
        bool has_moved = number_inputs(cx, expr->left, dims, symbols);
        return number_inputs(cx, expr->right, dims, symbols) || has_moved;
    }
    Inputs *inputs = expr->kind == AFFINE_DIM ? dims : symbols;
    if (expr->kind == AFFINE_CONSTANT || inputs->renamed[expr->value])
        return false;
    size_t position = 0;
    while (position < inputs->count && inputs->mentioned[position] != inputs->values[expr->value])
        position++;
    if (position == inputs->count)
        inputs->mentioned[inputs->count++] = inputs->values[expr->value];
    bool has_moved = position != (size_t)expr->value;
    inputs->renamed[expr->value] = !has_moved       ? expr
                                   : inputs == dims ? affine_dim(cx, position)
                                                    : affine_symbol(cx, position);
    return has_moved;
}

/* Returns whether the map changed. If so, terms may have moved or cancelled, and with them the
 * first mentions. */
static bool renumber(Printer *pr, AppliedMap *applied) {
    AffineMap *map = &applied->map;
    Inputs dims = start_inputs(pr, applied->dims, map->dim_count);
    Inputs symbols = start_inputs(pr, applied->symbols, map->symbol_count);
    bool has_moved = false;
    for (size_t i = 0; i < map->result_count; i++)
        has_moved |= number_inputs(pr->cx, map->results[i], &dims, &symbols);
    if (!has_moved)
        return false;
    const AffineExpr **results = ARENA_ARRAY(&pr->scratch, const AffineExpr *, map->result_count);
    for (size_t i = 0; i < map->result_count; i++)
        results[i] = affine_substitute(pr->cx, map->results[i], dims.renamed, symbols.renamed);
    *applied = (AppliedMap){pr,
                            {dims.count, symbols.count, map->result_count, results, NULL},
                            dims.mentioned,
                            symbols.mentioned};
    return true;
}

AppliedMap applied_map_of(Printer *pr, const Op *op, const AffineMap *map, size_t start) {
    size_t count = affine_map_input_count(map);
    const Value **values = ARENA_ARRAY(&pr->scratch, const Value *, count + 1);
    for (size_t i = 0; i < count; i++)
        values[i] = op_operand(op, start + i);
    AppliedMap applied = {pr, *map, values, values + map->dim_count};
    bool may_fold = false;
    for (size_t i = 0; count > 1 && i < map->result_count; i++)
        may_fold |= map->results[i]->left != NULL;
    while (may_fold)
        may_fold = renumber(pr, &applied);
    return applied;
}

static void write_value(void *data, const AffineExpr *leaf) {
    const AppliedMap *applied = data;
    if (leaf->kind == AFFINE_DIM) {
        print_value(applied->pr, applied->dims[leaf->value]);
    } else {
        put(applied->pr, "symbol(");
        print_value(applied->pr, applied->symbols[leaf->value]);
        put_char(applied->pr, ')');
    }
}

void print_value_map(AppliedMap *applied, size_t first, size_t count) {
    Speller speller = {.out = applied->pr->out, .write_leaf = write_value, .data = applied};
    for (size_t i = 0; i < count; i++) {
        put_comma(applied->pr, i);
        spell_affine_expr(&speller, applied->map.results[first + i]);
    }
}

void print_subscripts(Printer *pr, const Op *op, const AffineMap *map, size_t start) {
    ArenaMark mark = arena_mark(&pr->scratch);
    AppliedMap applied = applied_map_of(pr, op, map, start);
    print_value_map(&applied, 0, map->result_count);
    arena_release(&pr->scratch, mark);
}
