/* The simplify pass: folds, merges equal values, and drops what is dead or runs once.
 *
 *   for i in 0..1
 *     a = x + i                ->     y[0] = x * x
 *     y[i] = a * (x + 0)
 *
 * A walk in order meets each op after its operands, so it folds whole chains. */
#include "passes/simplify/simplify.h"

#include "ir/affine_rules.h"
#include "passes/pass.h"
#include "transform/affine_to_scf.h"
#include "transform/dead_code.h"
#include "transform/loops.h"

enum { OPTION_PLAIN };

/* Erasing dead code can leave more to fold, such as a carried value that nothing reads now. */
enum { MAX_ROUNDS = 4 };

typedef struct {
    PassRun *run;
    Analysis *analysis;
    Block *entry;
    Op *last_constant;    /* of those gathered at the entry */
    Map constants;        /* Attr -> Value */
    Map by_form;          /* Linear -> the latest Value that has it, and adds no poison */
    ValueMap adds_poison; /* the values that may be poison although no atom of their form is */
    HashSet by_shape;     /* of Op **: the latest pure op with given operands and attributes */
    size_t changes;
    bool has_affine_ops;
} Simplifier;

static bool is_in_scope(const Simplifier *s, const Op *earlier, const Op *op) {
    return earlier != op && earlier->block &&
           (earlier->block == s->entry || op_ancestor_in(op, earlier->block));
}

static void gather(Simplifier *s, Op *constant) {
    Op *place = s->last_constant ? s->last_constant->next : s->entry->first;
    s->changes += place != constant;
    op_move(constant, s->entry, place);
    s->last_constant = constant;
    map_put(&s->constants, op_attr(constant, "value"), op_result(constant, 0));
}

static Value *constant_value(Simplifier *s, const Attr *constant, Op *origin) {
    if (!map_get(&s->constants, constant)) {
        Builder b = builder_before(s->run->cx, origin);
        gather(s, value_op(build_constant(&b, constant)));
    }
    return map_get(&s->constants, constant);
}

/* An affine op that used the old value must be able to use the new one. */
static bool can_stand_in(const Simplifier *s, const Value *value, const Op *op) {
    const Value *old = op_result(op, 0);
    if (!s->has_affine_ops || old->type->kind != TYPE_INDEX ||
        affine_is_valid_symbol(value, op->block))
        return true;
    return !affine_is_valid_symbol(old, op->block) &&
           (affine_is_valid_dim(value, op->block) || !affine_is_valid_dim(old, op->block));
}

static bool replace(Simplifier *s, Op *op, Value *value) {
    if (!value || !can_stand_in(s, value, op))
        return false;
    value_replace_uses(op_result(op, 0), value);
    op_erase(op);
    s->changes++;
    return true;
}

static bool same_shape(const void *item, const void *key) {
    const Op *a = *(Op *const *)item, *b = key;
    if (!a->block || a->info != b->info || a->attrs != b->attrs ||
        a->operand_count != b->operand_count || op_result(a, 0)->type != op_result(b, 0)->type)
        return false;
    for (size_t i = 0; i < a->operand_count; i++)
        if (op_operand(a, i) != op_operand(b, i))
            return false;
    return true;
}

/* Whether each value that `part` reads, and that could be poison, is still read by `whole`. */
static bool keeps_values(const Linear *whole, const Linear *part) {
    for (size_t i = 0; part && i < part->count; i++) {
        const Atom *atom = part->terms[i].atom;
        if (atom->value ? atom->kind != ATOM_IV && !linear_mentions(whole, atom->value)
                        : !keeps_values(whole, atom->left) || !keeps_values(whole, atom->right))
            return false;
    }
    return true;
}

/* Two values with one form are equal unless one is poison: by a flag such as `exact`, or through an
 * operand that has cancelled out of the form. */
static bool may_add_poison(Simplifier *s, const Op *op) {
    Linears *linears = &s->analysis->linears;
    const Linear *form = linear_of(linears, op_result(op, 0));
    const Atom *atom = linear_as_atom(form);
    if (atom && atom->value == op_result(op, 0))
        return false;
    if (op_attr(op, "overflowFlags") || op_attr(op, "isExact"))
        return true;
    for (size_t i = 0; i < op->operand_count; i++) {
        Value *operand = op_operand(op, i);
        if (type_is_integer_or_index(operand->type) &&
            (value_map_get(&s->adds_poison, operand) ||
             !keeps_values(form, linear_of(linears, operand))))
            return true;
    }
    return false;
}

/* linalg.index has no operand, but counts the iterations of the op around it. */
static const Op *implicit_operand(const Op *op) {
    return op_is(op, OP_LINALG_INDEX) ? op_parent(op) : NULL;
}

/* An earlier value that equals the op's result, or NULL. The op is remembered in its place. */
static Value *find_equal(Simplifier *s, Op *op) {
    Value *result = op_result(op, 0);
    bool is_risky = type_is_integer_or_index(result->type) && may_add_poison(s, op);
    if (is_risky)
        value_map_put(&s->adds_poison, result, result);
    if (result->type->kind == TYPE_INDEX) {
        void **slot = map_slot(&s->by_form, linear_of(&s->analysis->linears, result));
        if (*slot && is_in_scope(s, value_op(*slot), op) && can_stand_in(s, *slot, op))
            return *slot;
        *slot = is_risky ? *slot : result;
    }
    uint64_t hash = hash_mix(hash_mix(op_kind(op), (uintptr_t)op->attrs), (uintptr_t)result->type);
    for (size_t i = 0; i < op->operand_count; i++)
        hash = hash_mix(hash, op_operand(op, i)->id);
    Op **twin = hash_set_find(&s->by_shape, hash, same_shape, op);
    if (!twin)
        hash_set_add(&s->by_shape, hash, arena_copy(s->run->arena, &op, sizeof(Op *)));
    else if (is_in_scope(s, *twin, op) && implicit_operand(*twin) == implicit_operand(op))
        return op_result(*twin, 0);
    else
        *twin = op;
    return NULL;
}

static void simplify_value(Simplifier *s, Op *op) {
    if (op_is(op, OP_ARITH_CONSTANT) && op->attrs->count == 1) {
        Value *known = map_get(&s->constants, op_attr(op, "value"));
        if (!known)
            gather(s, op);
        else if (known != op_result(op, 0))
            replace(s, op, known);
        return;
    }
    Folded folded = op_is(op, OP_ARITH_CONSTANT) ? (Folded){0} : fold_op(s->analysis, op);
    if (!replace(s, op, folded.constant ? constant_value(s, folded.constant, op) : folded.value))
        replace(s, op, find_equal(s, op));
}

static void simplify_regions(Simplifier *s, Op *op);

/* Returns whether it put new ops before the place of this one, which are yet to be seen. */
static bool simplify_op(Simplifier *s, Op *op) {
    s->changes += compose_maps(s->analysis, op);
    if (resolve_control(s->analysis, op) ||
        (s->run->options[OPTION_PLAIN].is_set &&
         (bypass_views(s->analysis, op) || forall_make_plain(s->run->cx, s->run->arena, op)))) {
        s->changes++;
        return true;
    }
    if (op_has_open_regions(op)) {
        simplify_regions(s, op);
        s->changes += drop_idle_carried(s->analysis, op);
    } else if (op_has(op, PURE) && op->result_count == 1 && op->region_count == 0) {
        simplify_value(s, op);
    }
    return false;
}

static void simplify_regions(Simplifier *s, Op *op) {
    for (size_t r = 0; r < op->region_count; r++)
        for (Block *block = op_region(op, r)->first; block; block = block->next)
            for (Op *inner = block->first, *next; inner; inner = next) {
                Op *earlier = inner->prev;
                next = inner->next;
                if (simplify_op(s, inner))
                    next = earlier ? earlier->next : block->first;
            }
}

static bool holds_affine_op(const Op *function) {
    for (const Op *op = function; op; op = walk_next(function, op))
        if (strncmp(op->info->name.chars, "affine.", 7) == 0)
            return true;
    return false;
}

static size_t simplify_round(PassRun *run, Op *function) {
    Arena *arena = run->arena;
    ArenaMark mark = arena_mark(arena);
    Simplifier s = {.run = run,
                    .analysis = analysis_create(run->cx, arena, run->facts, function),
                    .entry = op_body(function),
                    .constants.arena = arena,
                    .by_form.arena = arena,
                    .adds_poison.arena = arena,
                    .by_shape.arena = arena,
                    .has_affine_ops = holds_affine_op(function)};
    simplify_regions(&s, function);
    s.changes += erase_dead_ops(arena, function);
    s.changes += drop_dead_results(run->cx, arena, function);
    arena_release(arena, mark);
    return s.changes;
}

static void simplify_function(PassRun *run, Op *function) {
    size_t total = 0;
    if (run->options[OPTION_PLAIN].is_set) {
        total = affine_to_scf(run->cx, run->arena, function);
        for (const Op *op = function; run->settings.explain && op; op = walk_next(function, op))
            if (op_is_affine_only(op))
                pass_explain(run, op, "the function's loops stay affine: this op has no scf form");
    }
    for (size_t round = 0, changes = 1; round < MAX_ROUNDS && changes; round++) {
        changes = simplify_round(run, function);
        total += changes;
    }
    if (total)
        pass_explain(run, function, "simplified: %zu ops folded, merged, moved or dropped", total);
    run->changes += total;
}

static const OptionInfo options[] = {
    [OPTION_PLAIN] = {"plain", OPTION_FLAG,
                      "also turns affine loops into scf, and takes accesses past their views", 0},
};

const PassInfo simplify_pass = {.name = "simplify",
                                .summary = "Folds, merges equal values and drops dead code.",
                                .change_noun = "ops simplified",
                                .options = options,
                                .option_count = COUNT_OF(options),
                                .run = simplify_function};
