/* Each fold_ function returns a simpler equal expression, or NULL where no rule applies. */
#include "ir/affine.h"

#include "support/checked.h"

static bool is_constant(const AffineExpr *expr) { return expr->kind == AFFINE_CONSTANT; }

/* Whether it is `something KIND constant`. */
static bool ends_in_constant(const AffineExpr *expr, AffineKind kind) {
    return expr->kind == kind && is_constant(expr->right);
}

static bool divides(int64_t divisor, int64_t number) {
    return divisor != 0 && magnitude(number) % magnitude(divisor) == 0;
}

static int64_t known_divisor(const AffineExpr *expr) {
    const AffineExpr *left = expr->left, *right = expr->right;
    int64_t product;
    switch (expr->kind) {
    case AFFINE_CONSTANT:
        return expr->value == INT64_MIN ? INT64_C(1) << 62 : (int64_t)magnitude(expr->value);
    case AFFINE_MUL:
        return checked_mul(left->divisor, right->divisor, &product) ? product : 1;
    case AFFINE_ADD:
    case AFFINE_MOD:
        return (int64_t)gcd((uint64_t)left->divisor, (uint64_t)right->divisor);
    case AFFINE_FLOORDIV:
    case AFFINE_CEILDIV:
        if (is_constant(right) && divides(right->value, left->divisor))
            return (int64_t)magnitude(left->divisor / right->value);
        return 1;
    default:
        return 1;
    }
}

static bool matches(const void *item, const void *key) {
    const AffineExpr *a = item, *b = key;
    return a->kind == b->kind && a->value == b->value && a->left == b->left && a->right == b->right;
}

static const AffineExpr *intern(Context *cx, AffineExpr key) {
    uint64_t hash = hash_mix(hash_mix(key.kind, (uintptr_t)key.left) + (uintptr_t)key.right,
                             (uint64_t)key.value);
    AffineExpr *expr = hash_set_find(&cx->affine_exprs, hash, matches, &key);
    if (expr)
        return expr;
    expr = arena_copy(&cx->arena, &key, sizeof key);
    expr->depth = 1;
    expr->has_dims = key.kind == AFFINE_DIM;
    if (key.left) {
        expr->depth += key.left->depth > key.right->depth ? key.left->depth : key.right->depth;
        expr->has_dims = key.left->has_dims || key.right->has_dims;
    }
    expr->divisor = known_divisor(expr);
    hash_set_add(&cx->affine_exprs, hash, expr);
    return expr;
}

const AffineExpr *affine_constant(Context *cx, int64_t value) {
    return intern(cx, (AffineExpr){.kind = AFFINE_CONSTANT, .value = value});
}

const AffineExpr *affine_dim(Context *cx, size_t position) {
    return intern(cx, (AffineExpr){.kind = AFFINE_DIM, .value = (int64_t)position});
}

const AffineExpr *affine_symbol(Context *cx, size_t position) {
    return intern(cx, (AffineExpr){.kind = AFFINE_SYMBOL, .value = (int64_t)position});
}

/* What sums and products share: constants fold and move to the right, behind symbols. */
static const AffineExpr *fold_commutative(Context *cx, AffineKind kind, const AffineExpr *left,
                                          const AffineExpr *right) {
    int64_t value;
    if (is_constant(left) && is_constant(right)) {
        bool fits = kind == AFFINE_ADD ? checked_add(left->value, right->value, &value)
                                       : checked_mul(left->value, right->value, &value);
        return fits ? affine_constant(cx, value) : NULL;
    }
    if (is_constant(left) || (!left->has_dims && right->has_dims))
        return affine_binary(cx, kind, right, left);
    if (!is_constant(right))
        return NULL;
    if (right->value == (kind == AFFINE_ADD ? 0 : 1))
        return left;
    if (right->value == 0)
        return right;
    const AffineExpr *both =
        ends_in_constant(left, kind) ? fold_commutative(cx, kind, left->right, right) : NULL;
    return both ? affine_binary(cx, kind, left->left, both) : NULL;
}

/* (a + 2) + b is (a + b) + 2, and likewise for products. */
static const AffineExpr *fold_constant_outward(Context *cx, AffineKind kind, const AffineExpr *left,
                                               const AffineExpr *right) {
    if (!ends_in_constant(left, kind) || is_constant(left->left) || is_constant(right))
        return NULL;
    return affine_binary(cx, kind, affine_binary(cx, kind, left->left, right), left->right);
}

/* a * 2 + a * 3 is a * 5. */
static const AffineExpr *fold_like_terms(Context *cx, const AffineExpr *left,
                                         const AffineExpr *right) {
    bool left_scaled = ends_in_constant(left, AFFINE_MUL);
    bool right_scaled = ends_in_constant(right, AFFINE_MUL);
    const AffineExpr *term = left_scaled ? left->left : left;
    int64_t factor;
    if (is_constant(term) || term != (right_scaled ? right->left : right) ||
        !checked_add(left_scaled ? left->right->value : 1, right_scaled ? right->right->value : 1,
                     &factor))
        return NULL;
    return affine_scale(cx, term, factor);
}

static const AffineExpr *fold_add(Context *cx, const AffineExpr *left, const AffineExpr *right);

/* a - (a floordiv q) * q is a mod q, also where `a` ends a longer sum. */
static const AffineExpr *fold_remainder(Context *cx, const AffineExpr *left,
                                        const AffineExpr *right) {
    if (right->kind != AFFINE_MUL)
        return NULL;
    const AffineExpr *scaled = right->left, *factor = right->right;
    if (scaled->kind == AFFINE_MUL && is_constant(factor) && factor->value == -1) {
        const AffineExpr *quotient = scaled->left;
        if (quotient->kind == AFFINE_FLOORDIV && quotient->left == left &&
            quotient->right == scaled->right)
            return affine_binary(cx, AFFINE_MOD, left, quotient->right);
    }
    if (scaled->kind != AFFINE_FLOORDIV)
        return NULL;
    const AffineExpr *divisor = scaled->right;
    if (scaled->left == left && is_constant(divisor) && divisor->value > 0 && is_constant(factor) &&
        factor->value == -divisor->value)
        return affine_binary(cx, AFFINE_MOD, left, divisor);
    const AffineExpr *tail = left->kind == AFFINE_ADD ? fold_add(cx, left->right, right) : NULL;
    return tail ? affine_binary(cx, AFFINE_ADD, left->left, tail) : NULL;
}

static const AffineExpr *fold_add(Context *cx, const AffineExpr *left, const AffineExpr *right) {
    const AffineExpr *folded = fold_commutative(cx, AFFINE_ADD, left, right);
    if (!folded)
        folded = fold_like_terms(cx, left, right);
    if (!folded)
        folded = fold_constant_outward(cx, AFFINE_ADD, left, right);
    return folded ? folded : fold_remainder(cx, left, right);
}

static const AffineExpr *fold_mul(Context *cx, const AffineExpr *left, const AffineExpr *right) {
    if (left->has_dims && right->has_dims)
        return NULL;
    const AffineExpr *folded = fold_commutative(cx, AFFINE_MUL, left, right);
    return folded ? folded : fold_constant_outward(cx, AFFINE_MUL, left, right);
}

static const AffineExpr *fold_constant_division(Context *cx, AffineKind kind, int64_t dividend,
                                                int64_t divisor) {
    if (dividend == INT64_MIN && divisor == -1)
        return NULL;
    int64_t quotient = dividend / divisor;
    bool is_negative = (dividend < 0) != (divisor < 0);
    if (dividend % divisor != 0 && is_negative == (kind == AFFINE_FLOORDIV))
        quotient += is_negative ? -1 : 1;
    return affine_constant(cx, quotient);
}

static const AffineExpr *fold_division(Context *cx, AffineKind kind, const AffineExpr *left,
                                       const AffineExpr *right) {
    if (!is_constant(right) || right->value == 0)
        return NULL;
    int64_t divisor = right->value;
    if (is_constant(left))
        return fold_constant_division(cx, kind, left->value, divisor);
    if (divisor == 1)
        return left;
    if (ends_in_constant(left, AFFINE_MUL) && divides(divisor, left->right->value)) {
        const AffineExpr *factor = fold_constant_division(cx, kind, left->right->value, divisor);
        return factor ? affine_binary(cx, AFFINE_MUL, left->left, factor) : NULL;
    }
    if (kind == AFFINE_FLOORDIV && left->kind == AFFINE_ADD &&
        (divides(divisor, left->left->divisor) || divides(divisor, left->right->divisor))) {
        const AffineExpr *first = affine_binary(cx, kind, left->left, right);
        return affine_binary(cx, AFFINE_ADD, first, affine_binary(cx, kind, left->right, right));
    }
    return NULL;
}

static const AffineExpr *fold_mod(Context *cx, const AffineExpr *left, const AffineExpr *right) {
    if (!is_constant(right) || right->value < 1)
        return NULL;
    int64_t modulus = right->value;
    if (is_constant(left))
        return affine_constant(cx, floor_mod(left->value, modulus));
    if (divides(modulus, left->divisor))
        return affine_constant(cx, 0);
    if (left->kind == AFFINE_ADD && divides(modulus, left->left->divisor))
        return affine_binary(cx, AFFINE_MOD, left->right, right);
    if ((left->kind == AFFINE_ADD && divides(modulus, left->right->divisor)) ||
        (ends_in_constant(left, AFFINE_MOD) && left->right->value > 0 &&
         divides(modulus, left->right->value)))
        return affine_binary(cx, AFFINE_MOD, left->left, right);
    return NULL;
}

const AffineExpr *affine_binary(Context *cx, AffineKind kind, const AffineExpr *left,
                                const AffineExpr *right) {
    const AffineExpr *folded = kind == AFFINE_ADD   ? fold_add(cx, left, right)
                               : kind == AFFINE_MUL ? fold_mul(cx, left, right)
                               : kind == AFFINE_MOD ? fold_mod(cx, left, right)
                                                    : fold_division(cx, kind, left, right);
    if (folded)
        return folded;
    bool commutes = kind == AFFINE_ADD || kind == AFFINE_MUL;
    bool are_alike = left->kind == right->kind && !left->left && !is_constant(left);
    if (commutes && are_alike && left->value > right->value)
        return intern(cx, (AffineExpr){.kind = kind, .left = right, .right = left});
    return intern(cx, (AffineExpr){.kind = kind, .left = left, .right = right});
}

const AffineExpr *affine_add(Context *cx, const AffineExpr *left, const AffineExpr *right) {
    if (right->kind == AFFINE_ADD)
        return affine_add(cx, affine_add(cx, left, right->left), right->right);
    return affine_binary(cx, AFFINE_ADD, left, right);
}

const AffineExpr *affine_sub(Context *cx, const AffineExpr *left, const AffineExpr *right) {
    return affine_add(cx, left, affine_scale(cx, right, -1));
}

const AffineExpr *affine_scale(Context *cx, const AffineExpr *expr, int64_t factor) {
    return affine_binary(cx, AFFINE_MUL, expr, affine_constant(cx, factor));
}

const AffineExpr *affine_substitute(Context *cx, const AffineExpr *expr,
                                    const AffineExpr *const *dims,
                                    const AffineExpr *const *symbols) {
    if (expr->kind == AFFINE_DIM && dims)
        return dims[expr->value];
    if (expr->kind == AFFINE_SYMBOL && symbols)
        return symbols[expr->value];
    if (!expr->left)
        return expr;
    const AffineExpr *left = affine_substitute(cx, expr->left, dims, symbols);
    const AffineExpr *right = affine_substitute(cx, expr->right, dims, symbols);
    if (left == expr->left && right == expr->right)
        return expr;
    return expr->kind == AFFINE_ADD ? affine_add(cx, left, right)
                                    : affine_binary(cx, expr->kind, left, right);
}

bool affine_mentions(const AffineExpr *expr, AffineKind leaf, size_t position) {
    if (!expr->left)
        return expr->kind == leaf && expr->value == (int64_t)position;
    return affine_mentions(expr->left, leaf, position) ||
           affine_mentions(expr->right, leaf, position);
}

bool affine_evaluate(const AffineExpr *expr, const int64_t *dims, const int64_t *symbols,
                     int64_t *result) {
    if (!expr->left) {
        *result = expr->kind == AFFINE_DIM      ? dims[expr->value]
                  : expr->kind == AFFINE_SYMBOL ? symbols[expr->value]
                                                : expr->value;
        return true;
    }
    int64_t left, right;
    if (!affine_evaluate(expr->left, dims, symbols, &left) ||
        !affine_evaluate(expr->right, dims, symbols, &right))
        return false;
    if (expr->kind == AFFINE_ADD)
        *result = sign_extend((uint64_t)left + (uint64_t)right, 64);
    else if (expr->kind == AFFINE_MUL)
        *result = sign_extend((uint64_t)left * (uint64_t)right, 64);
    else if (right <= 0)
        return false;
    else
        *result = expr->kind == AFFINE_MOD        ? floor_mod(left, right)
                  : expr->kind == AFFINE_FLOORDIV ? floor_div(left, right)
                                                  : ceil_div(left, right);
    return true;
}

bool affine_divides(const AffineExpr *expr) {
    return expr->left &&
           (expr->kind >= AFFINE_MOD || affine_divides(expr->left) || affine_divides(expr->right));
}

bool affine_map_is_identity(const AffineMap *map) {
    if (map->symbol_count != 0 || map->result_count != map->dim_count)
        return false;
    for (size_t i = 0; i < map->result_count; i++)
        if (map->results[i]->kind != AFFINE_DIM || map->results[i]->value != (int64_t)i)
            return false;
    return true;
}

bool affine_map_is_permutation(const AffineMap *map) {
    for (size_t i = 0; i < map->result_count; i++) {
        if (map->results[i]->kind != AFFINE_DIM)
            return false;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (map->results[earlier] == map->results[i])
                return false;
    }
    return map->result_count == map->dim_count;
}
