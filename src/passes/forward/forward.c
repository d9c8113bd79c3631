/* The forward pass: keeps values out of memory. */
#include "passes/forward/forward.h"

#include "analysis/effects.h"
#include "transform/dead_code.h"

/* Whether the op does nothing but write, free or view this buffer, and read others. */
static bool only_fills(const Op *user, const Value *buffer) {
    if (op_has(user, VIEW))
        return true;
    if (user->result_count)
        return false;
    for (size_t i = 0; i < user->operand_count; i++)
        if ((op_operand_effects(user, i) & ~EFFECT_READ) &&
            memref_root(op_operand(user, i)) != buffer)
            return false;
    for (const Op *inner = walk_next(user, user); inner; inner = walk_past(user, inner))
        if (!op_is_pure(inner))
            return false;
    return true;
}

static bool is_unread(Arena *arena, Value *buffer, OpVec *users) {
    users->count = 0;
    if (!allocation_is_local(buffer, arena, users))
        return false;
    for (size_t i = 0; i < users->count; i++) {
        const Op *user = users->items[i];
        bool has_other_results = op_has(user, VIEW) && user->result_count > 1;
        if (has_other_results || op_is(user, OP_MEMREF_RESHAPE) || !only_fills(user, buffer))
            return false;
    }
    return true;
}

static void erase_with_inputs(Arena *arena, Op *op) {
    ValueList inputs = op_operand_list(arena, op, op_operands_from(op, 0));
    op_erase(op);
    for (size_t i = 0; i < inputs.count; i++)
        if (value_op(inputs.items[i]))
            erase_if_dead(arena, value_op(inputs.items[i]));
}

/* Drops a temporary that nothing reads, with all that fills it. From the last write back, since
 * dropping one buffer can leave those that fed it unread. */
static void drop_unread_buffers(PassRun *run, Analysis *analysis, Op *function) {
    ValueVec written = {0};
    OpVec users = {0};
    Map tries = {.arena = run->arena};
    for (Op *op = function; op; op = walk_next(function, op))
        for (size_t i = 0; op_has(op, STORES | COPIES | STRUCTURED) && i < op->operand_count; i++)
            if (op_operand_effects(op, i) & EFFECT_WRITE)
                VEC_PUSH(run->arena, &written, memref_root(op_operand(op, i)));
    while (written.count) {
        Value *buffer = written.items[--written.count];
        if (map_get(&tries, buffer) || !buffer->uses)
            continue;
        map_put(&tries, buffer, buffer);
        if (!is_unread(run->arena, buffer, &users))
            continue;
        if (run->settings.explain)
            pass_explain(run, value_op(buffer), "dropped %s, which nothing reads",
                         buffer_describe(analysis, buffer));
        for (size_t i = 0; i < users.count; i++)
            if (users.items[i]->block && !op_has(users.items[i], VIEW))
                erase_with_inputs(run->arena, users.items[i]);
        run->changes++;
    }
}

enum { OPTION_KEEP_SUMS, OPTION_MOVES };

typedef void (*Part)(PassRun *run, Analysis *analysis, Op *function);

typedef struct {
    PassRun *run;
    Op *function;
    ArenaMark start;
    Analysis *analysis; /* serves one part after another, until one changes something */
} Sequence;

/* NULL ends the list. Returns whether any changed something. */
static bool run_parts(Sequence *s, const Part *parts) {
    PassRun *run = s->run;
    size_t at_start = run->changes;
    for (; *parts; parts++) {
        size_t before = run->changes;
        if (!s->analysis)
            s->analysis = analysis_create(run->cx, run->arena, run->facts, s->function);
        (*parts)(run, s->analysis, s->function);
        if (run->changes == before)
            continue;
        erase_dead_ops(run->arena, s->function);
        arena_release(run->arena, s->start);
        s->analysis = NULL;
    }
    return run->changes != at_start;
}

/* The most stores to one allocation, up to 2. It spares many functions several analyses. */
static int count_stores_to_allocation(Arena *arena, const Op *function) {
    Map is_stored = {.arena = arena};
    for (const Op *op = function; op; op = walk_next(function, op)) {
        Value *root = op_is_store(op) ? memref_root(op_memref(op)) : NULL;
        if (!root || !value_op(root) || !op_has(value_op(root), ALLOCATES))
            continue;
        if (map_get(&is_stored, root))
            return 2;
        map_put(&is_stored, root, root);
    }
    return is_stored.count > 0;
}

static void forward_moves(Sequence *s) {
    static const Part pieces[] = {inline_pieces, adopt_pieces, inline_pieces_into_products, NULL};
    int stores = count_stores_to_allocation(s->run->arena, s->function);
    if (stores > 1)
        run_parts(s, pieces);
    if (stores > 0)
        run_parts(s, (const Part[]){inline_before_fusion, NULL});
    if (stores > 1)
        run_parts(s, (const Part[]){overwrite_states, NULL});
    if (stores > 0)
        run_parts(s, (const Part[]){trim_producers, NULL});
}

static void forward_function(PassRun *run, Op *function) {
    static const Part cells[] = {bypass_copies, forward_cells, drop_unread_buffers, NULL};
    static const Part formulas[] = {inline_producers, forward_cells, drop_unread_buffers, NULL};
    static const Part sums[] = {carry_accumulators, forward_cells, drop_unread_buffers, NULL};
    Sequence *s = &(Sequence){run, function, arena_mark(run->arena), NULL};
    if (run->options[OPTION_MOVES].is_set) {
        forward_moves(s);
        return;
    }
    run_parts(s, cells);
    run_parts(s, formulas);
    run_parts(s, (const Part[]){merge_twins, NULL});
    if (!run->options[OPTION_KEEP_SUMS].is_set && run_parts(s, sums))
        run_parts(s, formulas);
}

static const OptionInfo options[] = {
    [OPTION_KEEP_SUMS] = {"keep-sums", OPTION_FLAG,
                          "leaves accumulators in memory, where loops can still be reordered", 0},
    [OPTION_MOVES] = {"moves", OPTION_FLAG,
                      "instead takes out pads, concatenations, rolls and unread parts", 0},
};

const PassInfo forward_pass = {
    .name = "forward",
    .summary = "Forwards stores to loads, inlines cheap producers and drops dead buffers.",
    .change_noun = "accesses and buffers dropped",
    .options = options,
    .option_count = COUNT_OF(options),
    .run = forward_function};
