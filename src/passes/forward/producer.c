#include "passes/forward/producer.h"

#include "analysis/contraction.h"
#include "ir/clone.h"
#include "transform/dead_code.h"
#include "transform/indices.h"

/* These keep the time, and the code that one buffer can add, within a constant. */
enum { MAX_FORMULA = 96, MAX_USERS = 64 };

ValueVec stored_buffers(Arena *arena, Op *function) {
    ValueVec buffers = {0};
    Map is_listed = {.arena = arena};
    for (Op *op = function; op; op = walk_next(function, op)) {
        Value *root = op_is_store(op) ? memref_root(op_memref(op)) : NULL;
        if (root && !map_get(&is_listed, root)) {
            map_put(&is_listed, root, root);
            VEC_PUSH(arena, &buffers, root);
        }
    }
    return buffers;
}

static bool find_accesses(Forwarder *f, size_t most_producers, Temporary *t) {
    Arena *arena = f->run->arena;
    OpVec users = {0};
    if (!allocation_is_local(t->buffer, arena, &users) || users.count > MAX_USERS)
        return false;
    for (size_t i = 0; i < users.count; i++) {
        Op *user = users.items[i];
        if (op_has(user, FREES) && op_operand(user, 0) != t->buffer)
            return false;
        if (op_has(user, PURE | FREES))
            continue;
        if (!op_is_load(user) && (!op_is_store(user) || t->producers.count == most_producers))
            return false;
        Access access = access_of(f->analysis, user);
        if (access.base != t->buffer || !access.subscripts)
            return false;
        if (op_is_store(user))
            VEC_PUSH(arena, &t->producers, (Producer){.store = access});
        else
            VEC_PUSH(arena, &t->loads, access);
    }
    return t->producers.count && t->loads.count && type_is_scalar(t->buffer->type->element);
}

static Block *common_block(Block *block, const Op *op) {
    while (!op_ancestor_in(op, block))
        block = block_parent(block)->block;
    return block;
}

static bool find_nest(Arena *arena, const Block *block, Producer *p) {
    for (p->nest = p->store.op; p->nest->block != block;) {
        p->nest = op_parent(p->nest);
        if (!op_is_loop(p->nest))
            return false;
        for (size_t d = 0; d < loop_dim_count(p->nest); d++)
            VEC_PUSH(arena, &p->ivs, op_body(p->nest)->args[d]);
    }
    return true;
}

static bool sort_producers(const Timeline *timeline, Temporary *t) {
    Producer *producers = t->producers.items;
    for (size_t i = 1; i < t->producers.count; i++) {
        Producer moved = producers[i];
        size_t k = i;
        for (; k > 0 && !timeline_precedes(timeline, producers[k - 1].nest, moved.nest); k--) {
            if (producers[k - 1].nest == moved.nest)
                return false;
            producers[k] = producers[k - 1];
        }
        producers[k] = moved;
    }
    return true;
}

bool temporary_find(Forwarder *f, Value *buffer, size_t most_producers, Temporary *t) {
    *t = (Temporary){.buffer = buffer};
    if (!find_accesses(f, most_producers, t))
        return false;
    t->block = t->loads.items[0].op->block;
    for (size_t i = 0; i < t->loads.count; i++)
        t->block = common_block(t->block, t->loads.items[i].op);
    for (size_t i = 0; i < t->producers.count; i++)
        t->block = common_block(t->block, t->producers.items[i].store.op);
    for (size_t i = 0; i < t->producers.count; i++)
        if (!find_nest(f->run->arena, t->block, &t->producers.items[i]))
            return false;
    if (!sort_producers(f->timeline, t))
        return false;
    const Op *filled = VEC_LAST(&t->producers).nest;
    for (size_t i = 0; i < t->loads.count; i++) {
        Op *reader = op_ancestor_in(t->loads.items[i].op, t->block);
        if (reader == filled || op_has(reader, TERMINATOR) ||
            !timeline_precedes(f->timeline, filled, reader))
            return false;
        if (!t->last || timeline_precedes(f->timeline, t->last, reader))
            t->last = reader;
    }
    return true;
}

static bool lists_op(const OpVec *ops, const Op *op) {
    for (size_t i = 0; i < ops->count; i++)
        if (ops->items[i] == op)
            return true;
    return false;
}

static bool may_run_again(const Op *op) {
    return op_is_load(op) || op_is(op, OP_SCF_IF) || loop_is_sequential(op) ||
           (op_has(op, PURE) && op->region_count == 0);
}

static bool add_to_formula(Forwarder *f, Producer *p, const Value *value, size_t *size) {
    Op *op = value_op(value);
    if (!value_is_inside(value, p->nest) || lists_op(&p->formula, op))
        return true;
    if (!op)
        return value_loop(value) != NULL;
    for (const Op *inner = op; inner; inner = walk_next(op, inner)) {
        if (++*size > MAX_FORMULA || !may_run_again(inner))
            return false;
        p->has_loop |= op_is_loop(inner);
        for (size_t i = 0; i < inner->operand_count; i++)
            if (!value_is_inside(op_operand(inner, i), op) &&
                !add_to_formula(f, p, op_operand(inner, i), size))
                return false;
    }
    VEC_PUSH(f->run->arena, &p->formula, op);
    return true;
}

bool producer_find_formula(Forwarder *f, Producer *p) {
    size_t size = 0;
    return add_to_formula(f, p, op_operand(p->store.op, 0), &size);
}

bool producer_inputs_stay(Forwarder *f, const Temporary *t, const Producer *p, OpVec *frees) {
    for (size_t i = 0; i < p->formula.count; i++) {
        const Op *root = p->formula.items[i];
        for (const Op *op = root; op; op = walk_next(root, op)) {
            if (!op_is_load(op))
                continue;
            Access input = access_of(f->analysis, op);
            if (!timeline_is_quiet(f->timeline, &input, p->nest, t->last, frees))
                return false;
        }
    }
    return true;
}

bool load_is_in_product(Analysis *analysis, const Temporary *t, const Op *load) {
    Nest nest = nest_summarise(analysis, op_ancestor_in(load, t->block));
    return op_starts_band(nest.op) && nest_is_contraction(analysis, &nest);
}

size_t producer_variable_in(Linears *linears, const Producer *p, const Linear *subscript) {
    size_t v = 0;
    while (v < p->ivs.count &&
           !(linear_factor(subscript, p->ivs.items[v]) == 1 &&
             linear_is_invariant(
                 linear_sub(linears, subscript, linear_of(linears, p->ivs.items[v])), p->nest)))
        v++;
    return v;
}

Value *build_formula(Forwarder *f, Builder *b, const Producer *p, const Linear *const *point) {
    Map mapping = {.arena = f->run->arena};
    for (size_t v = 0; v < p->ivs.count; v++)
        map_put(&mapping, p->ivs.items[v],
                build_linear_like(b, f->run->arena, point[v], p->ivs.items[v]));
    for (size_t i = 0; i < p->formula.count; i++)
        build_clone(b, p->formula.items[i], &mapping);
    return value_mapped(&mapping, op_operand(p->store.op, 0));
}

void temporary_replace_loads(const Temporary *t, Value **elements) {
    for (size_t i = 0; i < t->loads.count; i++) {
        if (!elements[i])
            continue;
        Value *loaded = op_result(t->loads.items[i].op, 0);
        for (size_t k = i + 1; k < t->loads.count; k++)
            elements[k] = elements[k] == loaded ? elements[i] : elements[k];
        value_replace_uses(loaded, elements[i]);
        op_erase(t->loads.items[i].op);
    }
}

void producer_erase(Forwarder *f, const Producer *p) {
    Op *value = value_op(op_operand(p->store.op, 0));
    op_erase(p->store.op);
    erase_if_dead(f->run->arena, value);
}

void buffer_replace(Value *old, Value *replacement) {
    for (Use *use = old->uses, *next; use; use = next) {
        next = use->next;
        if (!op_has(use->user, FREES))
            use_set(use, replacement);
    }
}
