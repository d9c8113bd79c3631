#include "analysis/function_cost.h"

#include "analysis/stride.h"
#include "analysis/traffic.h"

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
    if (!op_is(loop, OP_SCF_WHILE) && !loop_is_sequential(loop))
        return false;
    const Op *first = next_nest(loop, loop);
    bool has_several = false, repeats = op_is(loop, OP_SCF_WHILE);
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
        if (computes_tensor(op))
            cost.traffic.certainty = cost.temporaries.certainty = SIZES_ASSUMED;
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
