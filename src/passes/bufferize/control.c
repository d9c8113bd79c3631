/* The rewrites of loops and branches that carry tensors.
 *
 *   %r = scf.for ... iter_args(%t = %init) {          scf.for ... {
 *     %u = tensor.insert %x into %t[%i]         ->      memref.store %x, %buffer[%i]
 *     scf.yield %u                                    }
 *
 * A carried tensor has one buffer for the whole loop, into which the terminator copies what is not
 * there yet. Only one whose sizes may change becomes a carried memref, which each iteration frees
 * and replaces. */
#include "passes/bufferize/bufferize.h"

static size_t first_carried_argument(const Op *loop) { return op_is(loop, OP_SCF_WHILE) ? 0 : 1; }

static size_t first_passed_operand(const Op *end) { return op_is(end, OP_SCF_CONDITION) ? 1 : 0; }

static size_t carried_count(const Op *loop, size_t region) {
    return op_region(loop, region)->first->arg_count - first_carried_argument(loop);
}

static Value *carried_argument(const Op *loop, size_t region, size_t i) {
    return op_region(loop, region)->first->args[first_carried_argument(loop) + i];
}

static Use *passed_on(const Op *op, size_t region, size_t i) {
    const Op *end = op_region(op, region)->first->last;
    return &end->operands[first_passed_operand(end) + i];
}

static Use *initial_value(const Op *loop, size_t i) {
    return &loop->operands[loop->operand_count - carried_count(loop, 0) + i];
}

/* Whether every region has a tensor of one type in this place, so that one buffer can serve. */
static bool is_carried_throughout(const Op *loop, size_t i) {
    for (size_t r = 0; r < loop->region_count; r++)
        if (i >= carried_count(loop, r) ||
            carried_argument(loop, r, i)->type != carried_argument(loop, 0, i)->type)
            return false;
    return is_tensor(carried_argument(loop, 0, i));
}

/* Preparation */

/* The place stays, with a tensor that nothing reads. */
static void bypass_if_invariant(Context *cx, Op *loop, size_t i) {
    if (!is_carried_throughout(loop, i))
        return;
    for (size_t r = 0; r < loop->region_count; r++)
        if (passed_on(loop, r, i)->value != carried_argument(loop, r, i))
            return;
    Value *initial = initial_value(loop, i)->value;
    value_replace_uses(op_result(loop, i), initial);
    for (size_t r = 0; r < loop->region_count; r++) {
        value_replace_uses(carried_argument(loop, r, i), initial);
        use_set(passed_on(loop, r, i), carried_argument(loop, r, i));
    }
    Builder b = builder_before(cx, loop);
    use_set(initial_value(loop, i), build_empty_like(&b, initial, initial->type->element));
}

static bool is_own_part(const Op *forall, const Use *use) {
    if (op_is(use->user, OP_TENSOR_PARALLEL_INSERT_SLICE))
        return use == &use->user->operands[1];
    if (!op_is(use->user, OP_TENSOR_EXTRACT_SLICE))
        return false;
    for (const Op *op = op_body(op_body(forall)->last)->first; op; op = op->next)
        if (op_is(op, OP_TENSOR_PARALLEL_INSERT_SLICE) && op_operand(op, 1) == use->value &&
            slices_are_equal(op, use->user))
            return true;
    return false;
}

/* Other iterations write the rest of a shared output meanwhile, so that is read from the input. */
static void read_others_parts_outside(Op *forall) {
    const Block *body = op_body(forall);
    for (size_t i = 1; i <= forall->result_count; i++)
        for (Use *use = body->args[body->arg_count - i]->uses, *next; use; use = next) {
            next = use->next;
            if (!is_own_part(forall, use))
                use_set(use, op_operand(forall, forall->operand_count - i));
        }
}

void prepare_loops(Context *cx, Arena *arena, Op *function) {
    OpVec loops = {0};
    for (Op *op = function; op; op = walk_next(function, op))
        if (op->region_count && op->result_count)
            VEC_PUSH(arena, &loops, op);
    for (size_t k = loops.count; k-- > 0;) {
        Rewrite *rewrite = rewrite_for(loops.items[k]);
        for (size_t i = 0; rewrite == bufferize_loop && i < loops.items[k]->result_count; i++)
            bypass_if_invariant(cx, loops.items[k], i);
        if (rewrite == bufferize_forall)
            read_others_parts_outside(loops.items[k]);
    }
}

/* Rebuilding */

/* The operands from `first` on become `values`, less those that are NULL. */
static ValueList operands_with(Bufferizer *z, const Op *op, size_t first, Value *const *values) {
    ValueVec operands = {0};
    for (size_t i = 0; i < op->operand_count; i++)
        if (i < first || values[i - first])
            VEC_PUSH(z->arena, &operands, i < first ? op_operand(op, i) : values[i - first]);
    return LIST_OF(operands);
}

static void set_passed(Bufferizer *z, Op *end, Value *const *values) {
    op_set_operands(z->cx, end, operands_with(z, end, first_passed_operand(end), values));
}

/* The op again, with a result for each of `passed` that is not NULL. The walk goes on after it. */
static void rebuild(Bufferizer *z, Op *op, ValueList operands, Value *const *passed) {
    VEC(const Type *) types = {0};
    for (size_t i = 0; i < op->result_count; i++)
        if (passed[i])
            VEC_PUSH(z->arena, &types, passed[i]->type);
    Op *rebuilt = build(&z->b, (OpSpec){.info = op->info,
                                        .operands = operands,
                                        .results = {types.items, types.count},
                                        .attrs = op->attrs,
                                        .region_count = op->region_count});
    for (size_t r = 0; r < op->region_count; r++)
        region_take(op_region(rebuilt, r), op_region(op, r));
    if (op_is(op, OP_AFFINE_FOR))
        op_set_segments(z->cx, rebuilt,
                        (int64_t[]){(int64_t)op_segment(op, 0).count,
                                    (int64_t)op_segment(op, 1).count, (int64_t)types.count},
                        3);
    for (size_t i = 0, next = 0; i < op->result_count; i++) {
        if (!passed[i])
            continue;
        Value *old = op_result(op, i), *result = op_result(rebuilt, next++);
        if (is_tensor(old))
            place_tensor(z, old,
                         placement_in(z, result, (Backing){.scope = z->scope, .is_owned = true}));
        else
            value_replace_uses(old, result);
    }
    op_erase(op);
}

/* Loops */

/* One of the values that a region of a loop takes. */
typedef struct {
    Placement own;   /* of a tensor */
    Value *argument; /* what the region takes instead; NULL if it needs nothing */
} Taken;

typedef struct {
    Op *op;
    Placement *initial; /* for each value that enters */
    bool *is_fixed;     /* likewise: it has one buffer throughout */
    Taken *taken[2];    /* by region */
    Value **passed[2];
} CarryingLoop;

static bool is_fixed(const CarryingLoop *loop, size_t i) {
    return i < carried_count(loop->op, 0) && loop->is_fixed[i];
}

/* A type that both the first buffer and a newly allocated one can be cast to. */
static const Type *exchangeable_type(Context *cx, const Type *first) {
    int64_t strides[MAX_RANK];
    for (int d = 0; d < first->rank; d++)
        strides[d] = DYNAMIC;
    Type type = *first;
    type.layout = first->layout ? attr_strided(cx, strides, (size_t)first->rank, DYNAMIC) : NULL;
    return type_get(cx, &type);
}

static const Type *carried_type(Context *cx, const CarryingLoop *loop, size_t region, size_t i) {
    return is_carried_throughout(loop->op, i)
               ? exchangeable_type(cx, loop->initial[i].memref->type)
               : buffer_type(cx, carried_argument(loop->op, region, i)->type);
}

static bool sizes_are_equal(const Placement *a, const Placement *b, const Placement *alternative) {
    for (int d = 0; d < a->rank; d++)
        if (a->sizes[d].value != b->sizes[d].value &&
            (!alternative || a->sizes[d].value != alternative->sizes[d].value))
            return false;
    return true;
}

/* Whether it takes a memref is known only afterwards, so the arguments are made apart. */
static void enter_region(Bufferizer *z, CarryingLoop *loop, size_t region) {
    Block *block = op_region(loop->op, region)->first, *apart = block_create(z->cx);
    size_t count = carried_count(loop->op, region);
    Taken *taken = loop->taken[region] = ARENA_ARRAY(z->arena, Taken, count);
    z->scope = block;
    z->b = builder_before(z->cx, block->first);
    for (size_t i = 0; i < count; i++) {
        Value *old = carried_argument(loop->op, region, i);
        if (!is_tensor(old)) {
            taken[i].argument = old;
            continue;
        }
        if (!is_fixed(loop, i) || type_dynamic_size_count(old->type) > 0) {
            taken[i].argument =
                block_add_argument(z->cx, apart, carried_type(z->cx, loop, region, i));
            taken[i].argument->owner.block = block;
        }
        Value *memref = taken[i].argument ? taken[i].argument : loop->initial[i].memref;
        taken[i].own = placement_in(z, memref, (Backing){.scope = block});
        place_tensor(z, old, taken[i].own);
    }
}

/* The copies happen as if at once: first those whose targets no other reads, and the rest by way
 * of temporaries. */
static void copy_at_once(Bufferizer *z, Placement *sources, const Taken *targets, bool *is_due,
                         size_t count) {
    for (size_t i = 0; i < count; i++)
        if (is_due[i] && sources[i].backing)
            sources[i].backing->yield_count++;
    for (size_t i = 0; i < 2 * count; i++) {
        size_t k = i < count ? i : 2 * count - 1 - i;
        if (!is_due[k] || targets[k].own.backing->yield_count > 0)
            continue;
        copy_into(z, &sources[k], targets[k].own.memref);
        is_due[k] = false;
        if (sources[k].backing)
            sources[k].backing->yield_count--;
    }
    for (size_t i = 0; i < count; i++) {
        if (!is_due[i] || !sources[i].backing)
            continue;
        sources[i].backing->yield_count--;
        if (!sources[i].backing->is_owned && sources[i].backing->scope == z->scope)
            sources[i] = copy_of(z, &sources[i]);
    }
    for (size_t i = 0; i < count; i++)
        if (is_due[i])
            copy_into(z, &sources[i], targets[i].own.memref);
}

static void leave_region(Bufferizer *z, CarryingLoop *loop, size_t region) {
    size_t next = (region + 1) % loop->op->region_count, count = carried_count(loop->op, next);
    const Taken *taken = loop->taken[region];
    Value **passed = loop->passed[region] = ARENA_ARRAY(z->arena, Value *, count);
    Placement *sources = ARENA_ARRAY(z->arena, Placement, count);
    bool *is_due = ARENA_ARRAY(z->arena, bool, count);
    for (size_t i = 0; i < count; i++) {
        passed[i] = passed_on(loop->op, region, i)->value;
        if (!is_tensor(passed[i]))
            continue;
        sources[i] = placement_of(z, passed[i]);
        bool is_throughout = is_carried_throughout(loop->op, i);
        if (is_throughout && sizes_are_equal(&sources[i], &taken[i].own,
                                             next == region ? &loop->initial[i] : NULL)) {
            is_due[i] = sources[i].memref != taken[i].own.memref;
            passed[i] = taken[i].own.memref;
            continue;
        }
        passed[i] =
            build_shape_cast(&z->b, hand_over(z, &sources[i]), carried_type(z->cx, loop, next, i));
        if (is_throughout)
            loop->is_fixed[i] = false;
    }
    copy_at_once(z, sources, taken, is_due, count);
    for (size_t i = 0; i < carried_count(loop->op, region); i++)
        if (taken[i].own.memref && (i >= count || passed[i] != taken[i].own.memref))
            build_op(&z->b, OP_MEMREF_DEALLOC, VALUES(taken[i].own.memref));
}

static void drop_fixed(Bufferizer *z, CarryingLoop *loop, size_t i) {
    for (size_t r = 0; r < loop->op->region_count; r++) {
        Value *argument = loop->taken[r][i].argument;
        if (argument)
            value_replace_uses(argument,
                               build_shape_cast(&z->b, loop->initial[i].memref, argument->type));
        loop->taken[r][i].argument = loop->passed[r][i] = NULL;
    }
    place_tensor(z, op_result(loop->op, i), loop->initial[i]);
}

static void set_arguments(Block *block, size_t first, const Taken *taken) {
    size_t count = block->arg_count - first;
    assert(taken);
    block->arg_count = (uint32_t)first;
    for (size_t i = 0; i < count; i++) {
        if (!taken[i].argument)
            continue;
        taken[i].argument->index = block->arg_count;
        block->args[block->arg_count++] = taken[i].argument;
    }
}

void bufferize_loop(Bufferizer *z, Op *op) {
    size_t count = carried_count(op, 0);
    CarryingLoop loop = {.op = op,
                         .initial = ARENA_ARRAY(z->arena, Placement, count),
                         .is_fixed = ARENA_ARRAY(z->arena, bool, count)};
    for (size_t i = 0; i < count; i++) {
        if (is_tensor(initial_value(op, i)->value))
            loop.initial[i] = writable(z, initial_value(op, i)->value, true);
        loop.is_fixed[i] = is_carried_throughout(op, i);
    }
    const Block *scope = z->scope;
    for (size_t r = 0; r < op->region_count; r++) {
        enter_region(z, &loop, r);
        bufferize_block(z, op_region(op, r)->first);
        leave_region(z, &loop, r);
    }
    z->scope = scope;
    z->b = builder_before(z->cx, op);
    Value **initial = ARENA_ARRAY(z->arena, Value *, count);
    for (size_t i = 0; i < count; i++) {
        if (loop.is_fixed[i]) {
            drop_fixed(z, &loop, i);
        } else if (loop.initial[i].memref) {
            Placement copy = copy_of(z, &loop.initial[i]);
            initial[i] =
                build_shape_cast(&z->b, hand_over(z, &copy), loop.taken[0][i].argument->type);
        } else {
            initial[i] = initial_value(op, i)->value;
        }
    }
    for (size_t r = 0; r < op->region_count; r++) {
        set_passed(z, op_region(op, r)->first->last, loop.passed[r]);
        set_arguments(op_region(op, r)->first, first_carried_argument(op), loop.taken[r]);
    }
    rebuild(z, op, operands_with(z, op, op->operand_count - count, initial), loop.passed[0]);
}

/* Branches */

static Placement yielded(Bufferizer *z, const Op *op, size_t region, size_t i) {
    return placement_of(z, passed_on(op, region, i)->value);
}

/* Memory from outside that a branch yields, and in which the others may put their results. */
static Placement shared_memory(Bufferizer *z, const Op *op, size_t i) {
    for (size_t r = 0; r < op->region_count; r++) {
        Placement place = yielded(z, op, r, i);
        if (!place.memref || value_is_inside(place.memref, op))
            continue;
        size_t sharing = 0;
        for (size_t other = 0; other < op->region_count; other++)
            sharing += yielded(z, op, other, i).memref == place.memref;
        if (sharing == op->region_count || (sharing == place.backing->yield_count &&
                                            type_dynamic_size_count(place.memref->type) == 0 &&
                                            may_overwrite(z, &place, place.slice, false)))
            return place;
        break;
    }
    return (Placement){0};
}

static void count_yields(Bufferizer *z, const Op *op, size_t increment) {
    for (size_t r = 0; r < op->region_count; r++)
        for (size_t i = 0; i < op->result_count; i++) {
            Backing *backing = is_tensor(op_result(op, i)) ? yielded(z, op, r, i).backing : NULL;
            if (backing)
                backing->yield_count = increment ? backing->yield_count + increment : 0;
        }
}

/* Where each result goes; nowhere yet for one whose sizes the branch decides. */
static const Placement *place_results(Bufferizer *z, Op *op) {
    Placement *results = ARENA_ARRAY(z->arena, Placement, op->result_count);
    z->b = builder_before(z->cx, op);
    count_yields(z, op, 1);
    for (size_t i = 0; i < op->result_count; i++) {
        if (!is_tensor(op_result(op, i)))
            continue;
        results[i] = shared_memory(z, op, i);
        Placement shape = yielded(z, op, 0, i);
        if (results[i].memref && type_dynamic_size_count(op_result(op, i)->type) > 0)
            results[i].sizes = placement_in(z, results[i].memref, (Backing){0}).sizes;
        if (!results[i].memref && type_dynamic_size_count(op_result(op, i)->type) == 0)
            results[i] = allocate_like(z, &shape);
        if (results[i].memref)
            place_tensor(z, op_result(op, i), results[i]);
    }
    count_yields(z, op, 0);
    return results;
}

void bufferize_branches(Bufferizer *z, Op *op) {
    size_t end = position_of(z, op_region(op, op->region_count - 1)->first->last);
    for (size_t r = 0; r < op->region_count; r++) {
        Block *block = op_region(op, r)->first;
        VEC_PUSH(z->arena, &z->other_branches,
                 (PositionRange){position_of(z, block->last) + 1, end});
        bufferize_block(z, block);
        z->other_branches.count--;
    }
    const Placement *results = place_results(z, op);
    Value **passed = ARENA_ARRAY(z->arena, Value *, op->result_count);
    for (size_t r = 0; r < op->region_count; r++) {
        z->b = builder_before(z->cx, op_region(op, r)->first->last);
        for (size_t i = 0; i < op->result_count; i++) {
            passed[i] = passed_on(op, r, i)->value;
            if (!is_tensor(passed[i]))
                continue;
            Placement source = placement_of(z, passed[i]);
            if (results[i].memref)
                copy_into(z, &source, results[i].memref);
            passed[i] = results[i].memref ? NULL : hand_over(z, &source);
        }
        set_passed(z, z->b.before, passed);
    }
    z->b = builder_before(z->cx, op);
    rebuild(z, op, operands_with(z, op, op->operand_count, NULL), passed);
}

/* scf.forall, which becomes scf.parallel */

static Op *build_parallel_like(Bufferizer *z, const Op *forall, size_t rank) {
    static const char *const names[] = {"staticLowerBound", "staticUpperBound", "staticStep"};
    Value *lists[COUNT_OF(names)][MAX_RANK];
    for (size_t k = 0; k < COUNT_OF(names); k++)
        for (size_t d = 0; d < rank; d++)
            lists[k][d] = build_mixed_index(
                &z->b, mixed_list_entry(forall, op_attr(forall, names[k])->numbers, d,
                                        op_segment(forall, k).start));
    return build_parallel(&z->b, (ValueList){lists[0], rank}, (ValueList){lists[1], rank},
                          (ValueList){lists[2], rank});
}

/* All the parts are read before any is written. */
static void insert_parts(Bufferizer *z, const Block *insertions) {
    VEC(Placement) parts = {0};
    for (const Op *op = insertions->first; op; op = op->next) {
        Placement part = placement_of(z, op_operand(op, 0));
        Placement whole = placement_of(z, op_operand(op, 1));
        if (part_is_in_place(op, &part, &whole))
            part = (Placement){0};
        else if (part.backing && !part.backing->is_owned && part.backing->scope == z->scope)
            part = copy_of(z, &part);
        VEC_PUSH(z->arena, &parts, part);
    }
    const Placement *part = parts.items;
    for (const Op *op = insertions->first; op; op = op->next)
        insert_part(z, op, part++, placement_of(z, op_operand(op, 1)).memref);
}

void bufferize_forall(Bufferizer *z, Op *op) {
    Block *body = op_body(op);
    size_t count = op->result_count, rank = body->arg_count - count;
    Placement *results = ARENA_ARRAY(z->arena, Placement, count);
    for (size_t i = 0; i < count; i++)
        results[i] = writable(z, op_operand(op, op->operand_count - count + i), true);
    Op *parallel = build_parallel_like(z, op, rank);
    const Block *scope = z->scope;
    z->scope = body;
    z->b = builder_before(z->cx, body->first);
    for (size_t i = 0; i < count; i++) {
        Placement shared = placement_in(z, results[i].memref, (Backing){.scope = body});
        shared.sizes = results[i].sizes;
        place_tensor(z, body->args[rank + i], shared);
    }
    bufferize_block(z, body);
    insert_parts(z, op_body(body->last));
    for (size_t d = 0; d < rank; d++) {
        op_body(parallel)->args[d]->name = body->args[d]->name;
        value_replace_uses(body->args[d], op_body(parallel)->args[d]);
    }
    while (body->first != body->last)
        op_move_before(body->first, op_body(parallel)->last);
    z->scope = scope;
    z->b = builder_before(z->cx, op);
    for (size_t i = 0; i < count; i++)
        place_tensor(z, op_result(op, i), results[i]);
    op_erase(op);
}
