#include "analysis/function_cost.h"

#include "analysis/stride.h"
#include "analysis/traffic.h"
#include "ir/linalg.h"

static bool computes_tensor(const Op *op) {
    return op->result_count && op_result(op, 0)->type->kind == TYPE_TENSOR && op->operand_count &&
           type_is_shaped(op_operand(op, 0)->type) && !type_is_memref(op_operand(op, 0)->type);
}

static bool is_nest(const Op *op) {
    return op_iterates(op) || op_is(op, OP_LMHLO_FUSION) || computes_tensor(op);
}

/* The next nest in the regions of `root` after `op`, which is `root` at first. */
static Op *next_nest(const Op *root, const Op *op) {
    Op *next = op == root ? walk_next(root, root) : walk_past(root, op);
    while (next && !is_nest(next))
        next = walk_next(root, next);
    return next;
}

static bool writes_in_place(Analysis *analysis, const Op *nest, const Op *loop) {
    AccessVec accesses = footprint_of(analysis, nest).accesses;
    for (size_t i = 0; i < accesses.count; i++) {
        const Access *access = access_by_lane(&accesses.items[i]);
        const Value *iv = op_body(loop)->args[0];
        if (access_writes(access) && !value_varies_with(access->memref, iv) &&
            (!access->subscripts || access_stride(access, iv) == STRIDE_NONE))
            return true;
    }
    return false;
}

/* Parts of one op of the source, such as packing and multiplying, are not several nests. */
static bool is_time_loop(Analysis *analysis, const Op *loop) {
    bool is_while = op_is(loop, OP_SCF_WHILE) || op_is(loop, OP_HLO_WHILE);
    if (!is_while && !loop_is_sequential(loop))
        return false;
    const Op *first = next_nest(loop, loop);
    bool has_several = false, repeats = is_while;
    for (const Op *nest = first; nest; nest = next_nest(loop, nest)) {
        has_several |= nest->offset != first->offset && nest->offset != loop->offset;
        repeats = repeats || writes_in_place(analysis, nest, loop);
    }
    return has_several && repeats;
}

static void find_uses(Analysis *analysis, NestCost *nest) {
    Map position_of = {.arena = analysis->arena};
    AccessVec accesses = footprint_of(analysis, nest->op).accesses;
    for (size_t i = 0; i < accesses.count; i++) {
        const Access *access = &accesses.items[i];
        Value *root = aliases_representative(analysis->aliases, memref_root(access->memref));
        if (value_is_inside(root, nest->op) && !op_is(value_op(root), OP_MEMREF_GET_GLOBAL))
            continue;
        const size_t *position = map_get(&position_of, root);
        if (!position) {
            position = arena_copy(analysis->arena, &nest->uses.count, sizeof nest->uses.count);
            map_put(&position_of, root, (void *)position);
            VEC_PUSH(analysis->arena, &nest->uses, (BufferUse){.root = root});
        }
        nest->uses.items[*position].reads |= (access->effects & EFFECT_READ) != 0;
        nest->uses.items[*position].writes |= (access->effects & EFFECT_WRITE) != 0;
    }
}

static void add_nests(Analysis *analysis, NestCosts *nests, const Op *root, Op *time_loop) {
    for (Op *op = next_nest(root, root); op; op = next_nest(root, op)) {
        if (is_time_loop(analysis, op)) {
            add_nests(analysis, nests, op, time_loop ? time_loop : op);
            continue;
        }
        VEC_PUSH(analysis->arena, nests, (NestCost){.op = op, .time_loop = time_loop});
        find_uses(analysis, &VEC_LAST(nests));
    }
}

NestCosts nests_of_function(Analysis *analysis, const Op *function) {
    NestCosts nests = {0};
    add_nests(analysis, &nests, function, NULL);
    return nests;
}

/* Whether the user's result takes over the memory of the operand. */
static bool is_overwritten_by(const Use *use) {
    const Op *user = use->user;
    size_t place = (size_t)(use - user->operands);
    if (op_has(user, STRUCTURED))
        return place >= user->operand_count - linalg_output_count(user);
    return place == 1 && (op_is(user, OP_TENSOR_INSERT) || op_is(user, OP_TENSOR_INSERT_SLICE));
}

/* A chain of updates in place counts once, at its end. */
static bool is_temporary_tensor(const Value *value) {
    bool is_read = false;
    for (const Use *use = value->uses; use; use = use->next) {
        if (op_is(use->user, OP_FUNC_RETURN))
            return false;
        is_read |= !is_overwritten_by(use);
    }
    return is_read && value->type->kind == TYPE_TENSOR;
}

FunctionCost cost_of_function(Analysis *analysis, const Op *function) {
    FunctionCost cost = {.nests = nests_of_function(analysis, function).count};
    double cache_bytes = (double)analysis->machine->l3_bytes;
    for (const Op *op = next_nest(function, function); op; op = next_nest(function, op))
        cost.traffic = estimate_add(cost.traffic, cost_traffic(analysis, op, cache_bytes));
    for (const Op *op = function; op; op = walk_next(function, op)) {
        const Storage *storage =
            op_has(op, ALLOCATES) ? aliases_storage(analysis->aliases, op_result(op, 0)) : NULL;
        if (storage && !storage->is_visible)
            cost.temporaries =
                estimate_add(cost.temporaries, cost_bytes(analysis, op_result(op, 0)));
        if (!computes_tensor(op) && !(op_has(op, STRUCTURED) && op->result_count))
            continue;
        cost.traffic.certainty = SIZES_ASSUMED;
        for (size_t i = 0; i < op->result_count; i++)
            if (is_temporary_tensor(op_result(op, i)))
                cost.temporaries =
                    estimate_add(cost.temporaries, cost_bytes(analysis, op_result(op, i)));
    }
    return cost;
}

/* In whole numbers, because the decimal point of printf depends on the locale. */
static const char *describe(Arena *arena, Estimate amount, double base, const char *const *units) {
    if (amount.certainty == SIZES_ASSUMED)
        return "unknown";
    for (; amount.value >= base && units[1]; units++)
        amount.value /= base;
    if (amount.value >= base)
        return text_format(arena, "over %u%s", (unsigned)base, *units);
    const char *limit = amount.certainty == SIZES_BOUNDED ? "at most " : "";
    unsigned tenths = (unsigned)(amount.value * 10 + 0.5);
    if (tenths >= 1000 || tenths % 10 == 0)
        return text_format(arena, "%s%u%s", limit, (tenths + 5) / 10, *units);
    return text_format(arena, "%s%u.%u%s", limit, tenths / 10, tenths % 10, *units);
}

const char *bytes_describe(Arena *arena, Estimate bytes) {
    static const char *const units[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB", NULL};
    return describe(arena, bytes, 1024, units);
}

const char *count_describe(Arena *arena, Estimate count) {
    static const char *const units[] = {"", " K", " M", " G", " T", " P", NULL};
    return describe(arena, count, 1000, units);
}
