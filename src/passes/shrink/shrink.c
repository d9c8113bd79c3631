/* The shrink pass: contracts a temporary to what is live.
 *
 *   t = alloc(n, m)                 parallel i in 0..n
 *   parallel i in 0..n                t = alloc(m)
 *     for j: t[i, j] = f(i, j)  ->    for j: t[j] = f(i, j)
 *     for j: g(t[i, j])               for j: g(t[j])
 *
 * Each thread has at most one new buffer. It is larger than the old only where a constant replaces
 * a dynamic size that turns out smaller, and then by a bounded amount. */
#include "passes/shrink/fold.h"

#include "analysis/dependence.h"
#include "ir/limits.h"
#include "passes/pass.h"
#include "transform/dead_code.h"
#include "transform/indices.h"

/* Every write is compared with every access, by the solver. */
enum { MAX_USERS = 128 };

/* A constant size is worth some waste, for its constant strides and a place on the stack: any
 * factor in a buffer of a few megabytes, or a tile's side in a larger one. */
enum { MAX_WASTED_ELEMENTS = 1 << 20, MAX_WASTE_FACTOR = 256 };

typedef struct {
    Value *buffer;
    Footprint footprint;
    OpVec frees;
    Block *scope; /* each run of it has the buffer to itself */
    Op *owner;    /* the innermost parallel loop around the scope that the buffer must move into */
    Fold folds[MAX_RANK];
    bool is_capped[MAX_RANK]; /* the new size is the lesser of the old one and the fold's */
} Shrinkable;

static bool find_accesses(Analysis *analysis, Shrinkable *t) {
    OpVec users = {0};
    if (t->buffer->type->layout || !allocation_is_local(t->buffer, analysis->arena, &users) ||
        users.count > MAX_USERS)
        return false;
    for (size_t i = 0; i < users.count; i++) {
        Op *user = users.items[i];
        if (op_is(user, OP_MEMREF_DEALLOC) && op_operand(user, 0) == t->buffer) {
            VEC_PUSH(analysis->arena, &t->frees, user);
        } else if (op_is_load(user) || op_is_store(user)) {
            footprint_add_op(analysis, &t->footprint, user);
            const Access *access = &VEC_LAST(&t->footprint.accesses);
            if (access->base != t->buffer || !access->subscripts ||
                !op_ancestor_in(user, value_block(t->buffer)))
                return false;
        } else if (!op_has(user, VIEW) || user->result_count > 1) {
            return false;
        }
    }
    return t->footprint.accesses.count > 0;
}

/* The op of the scope that holds every access in its first block, or NULL. */
static Op *holder_in_scope(const Shrinkable *t) {
    const AccessVec *accesses = &t->footprint.accesses;
    Op *holder = op_ancestor_in(accesses->items->op, t->scope);
    for (size_t i = 0; i < accesses->count; i++)
        if (!holder->region_count || !op_body(holder) ||
            !op_ancestor_in(accesses->items[i].op, op_body(holder)))
            return NULL;
    return holder;
}

static void find_scope(Analysis *analysis, Shrinkable *t) {
    t->scope = value_block(t->buffer);
    for (Op *op = holder_in_scope(t); op; op = holder_in_scope(t)) {
        if (loop_is_parallel(op)) {
            if (op_is_flat(op))
                return;
            t->owner = op;
        } else if (loop_is_sequential(op)) {
            if (dependence_across(analysis, &t->footprint, op, op_body(op)->args[0]).source)
                return;
        } else if (!op_is(op, OP_SCF_IF) && !op_is(op, OP_AFFINE_IF)) {
            return;
        }
        t->scope = op_body(op);
    }
}

static const Linear *fold_subscript(Linears *linears, Fold fold, const Linear *subscript) {
    if (fold.size == 0)
        return subscript;
    return fold.origin ? linear_sub(linears, subscript, fold.origin)
                       : linear_mod(linears, subscript, fold.size);
}

static bool may_waste_much(const Shrinkable *t) {
    const Type *type = t->buffer->type;
    double factor = 1, elements = 1;
    for (int d = 0; d < type->rank; d++) {
        double size = (double)t->folds[d].size;
        bool is_dynamic = type->shape[d] == DYNAMIC;
        factor *= is_dynamic && size > 0 ? size : 1;
        elements *= size > 0 ? size : is_dynamic ? (double)MAX_EXTENT : (double)type->shape[d];
    }
    return factor > MAX_WASTE_FACTOR && elements > MAX_WASTED_ELEMENTS;
}

/* A new subscript is at most the old one, unless its origin is negative. */
static void cap_dynamic_sizes(Analysis *analysis, Shrinkable *t) {
    const Linear *zero = linear_constant(&analysis->linears, 0);
    for (int d = 0; d < t->buffer->type->rank; d++) {
        Fold *fold = &t->folds[d];
        if (t->buffer->type->shape[d] != DYNAMIC || fold->size <= 1)
            continue;
        t->is_capped[d] =
            !fold->origin || linear_proves_at_most(&analysis->linears, zero, fold->origin);
        if (!t->is_capped[d])
            *fold = (Fold){0};
    }
}

static bool find_folds(Analysis *analysis, Shrinkable *t) {
    const AccessVec *accesses = &t->footprint.accesses;
    for (size_t d = 0; d < (size_t)t->buffer->type->rank; d++) {
        t->folds[d] = find_fold(analysis, accesses, t->scope, d);
        for (size_t i = 0; i < accesses->count; i++)
            if (!fold_subscript(&analysis->linears, t->folds[d], accesses->items[i].subscripts[d]))
                t->folds[d] = (Fold){0};
    }
    if (may_waste_much(t))
        cap_dynamic_sizes(analysis, t);
    for (int d = 0; d < t->buffer->type->rank; d++)
        if (t->folds[d].size != 0)
            return true;
    return false;
}

/* A dimension that is folded to one element goes. */
static Value *allocate_folded(Analysis *analysis, const Shrinkable *t) {
    Op *old = value_op(t->buffer);
    Builder b =
        t->owner ? builder_at_start(analysis->cx, t->owner) : builder_before(analysis->cx, old);
    b.offset = old->offset;
    Type type = *t->buffer->type;
    int64_t shape[MAX_RANK];
    Value *sizes[MAX_RANK];
    size_t rank = 0, size_count = 0, operand = 0;
    for (int d = 0; d < type.rank; d++) {
        Value *size = type.shape[d] == DYNAMIC ? op_operand(old, operand++) : NULL;
        if (t->is_capped[d])
            size = build_binary(&b, OP_ARITH_MINSI, size, build_index(&b, t->folds[d].size));
        bool takes_fold_size = t->folds[d].size != 0 && !t->is_capped[d];
        if (size && !takes_fold_size)
            sizes[size_count++] = size;
        if (t->folds[d].size != 1)
            shape[rank++] = takes_fold_size ? t->folds[d].size : type.shape[d];
    }
    type.rank = (int)rank;
    type.shape = shape;
    Value *buffer = build_alloc(&b, type_get(b.cx, &type), (ValueList){sizes, size_count});
    buffer->name = t->buffer->name;
    op_set_attr(b.cx, value_op(buffer), "alignment", op_attr(old, "alignment"));
    if (!t->owner)
        value_op(buffer)->info = old->info;
    return buffer;
}

static void contract(Analysis *analysis, const Shrinkable *t, Value *buffer) {
    for (size_t i = 0; i < t->footprint.accesses.count; i++) {
        const Access *access = &t->footprint.accesses.items[i];
        const Linear *subscripts[MAX_RANK];
        size_t rank = 0;
        for (size_t d = 0; d < access_rank(access); d++)
            if (t->folds[d].size != 1)
                subscripts[rank++] =
                    fold_subscript(&analysis->linears, t->folds[d], access->subscripts[d]);
        access_redirect(analysis->cx, analysis->arena, access->op, buffer, subscripts);
    }
    for (size_t i = 0; i < t->frees.count; i++) {
        use_set(t->frees.items[i]->operands, buffer);
        if (t->owner)
            op_erase(t->frees.items[i]);
    }
    if (t->owner) {
        Builder b = builder_at_end(analysis->cx, t->owner);
        build_op(&b, OP_MEMREF_DEALLOC, VALUES(buffer));
    }
}

static bool shrink_buffer(PassRun *run, Analysis *analysis, Op *allocation) {
    Shrinkable t = {.buffer = op_result(allocation, 0)};
    const char *name = run->settings.explain ? buffer_describe(analysis, t.buffer) : "";
    if (!find_accesses(analysis, &t)) {
        pass_explain(run, allocation,
                     "%s is not shrunk: not all its uses are loads and stores of "
                     "known elements",
                     name);
        return false;
    }
    find_scope(analysis, &t);
    if (!find_folds(analysis, &t)) {
        pass_explain(run, allocation, "%s is not shrunk: most of it may be live at once", name);
        return false;
    }
    Value *buffer = allocate_folded(analysis, &t);
    pass_explain(run, allocation, "shrunk %s to %s%s", name, buffer->type->text.chars,
                 t.owner ? ", one for each parallel iteration" : "");
    contract(analysis, &t, buffer);
    return true;
}

static void shrink_function(PassRun *run, Op *function) {
    Analysis *analysis = analysis_create(run->cx, run->arena, run->facts, function);
    OpVec allocations = {0};
    for (Op *op = function; op; op = walk_next(function, op))
        if ((op_is(op, OP_MEMREF_ALLOC) || op_is(op, OP_MEMREF_ALLOCA)) &&
            op_result(op, 0)->type->rank > 0)
            VEC_PUSH(run->arena, &allocations, op);
    size_t count = 0;
    for (size_t i = 0; i < allocations.count; i++)
        count += shrink_buffer(run, analysis, allocations.items[i]);
    if (count)
        erase_dead_ops(run->arena, function);
    run->changes += count;
}

const PassInfo shrink_pass = {
    .name = "shrink",
    .summary = "Contracts a temporary to the scalar, row or rolling window that is live.",
    .change_noun = "buffers shrunk",
    .run = shrink_function};
