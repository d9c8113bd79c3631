#include "analysis/cost.h"

static void add(Amount *total, Amount part) {
    total->bytes += part.bytes;
    total->dynamic_count += part.dynamic_count;
}

/* The elements that the subscripts can reach, or all of them where those are NULL. */
static Amount reach(const Type *type, const Linear *const *subscripts) {
    if (type->rank == UNRANKED || !type_is_scalar(type->element))
        return (Amount){.dynamic_count = 1};
    double bytes = (double)type_byte_size(type->element);
    for (int i = 0; i < type->rank; i++) {
        Interval span = subscripts ? linear_interval(subscripts[i]) : (Interval){0, INT64_MAX};
        if (type->shape[i] != DYNAMIC && span.max >= type->shape[i])
            span.max = type->shape[i] - 1;
        if (span.max > INT32_MAX && type->shape[i] == DYNAMIC)
            return (Amount){.dynamic_count = 1};
        span.min = span.min < 0 ? 0 : span.min;
        bytes *= span.max < span.min ? 0 : (double)(span.max - span.min) + 1;
    }
    return (Amount){.bytes = bytes};
}

Amount cost_of_buffer(const Value *memref) { return reach(memref->type, NULL); }

static void keep_larger(Amount *kept, Amount other) {
    if (!kept->dynamic_count && (other.dynamic_count || other.bytes > kept->bytes))
        *kept = other;
}

static bool is_nest(const Op *op) {
    return op_has(op, LOOP | STRUCTURED | COPIES) || op_is(op, OP_SCF_WHILE) ||
           op_is(op, OP_SCF_FORALL) || op_is(op, OP_LMHLO_FUSION);
}

static NestCost cost_of_nest(Analysis *analysis, Op *op) {
    NestCost nest = {.op = op};
    Map uses = {.arena = analysis->arena};
    VEC(BufferUse *) in_order = {0};
    AccessVec accesses = footprint_of(analysis, op).accesses;
    for (size_t i = 0; i < accesses.count; i++) {
        const Access *access = &accesses.items[i];
        Value *root = aliases_representative(analysis->aliases, memref_root(access->memref));
        if (value_is_inside(root, op) && !op_is(value_op(root), OP_MEMREF_GET_GLOBAL))
            continue;
        BufferUse *use = map_get(&uses, root);
        if (!use) {
            map_put(&uses, root, use = ARENA_NEW(analysis->arena, BufferUse));
            use->root = root;
            VEC_PUSH(analysis->arena, &in_order, use);
        }
        Amount touched = access->subscripts ? reach(access->base->type, access->subscripts)
                                            : cost_of_buffer(access->memref);
        if (access->effects & EFFECT_READ) {
            use->reads = true;
            keep_larger(&use->read, touched);
        }
        if (access->effects & EFFECT_WRITE) {
            use->writes = true;
            keep_larger(&use->written, touched);
        }
    }
    for (size_t i = 0; i < in_order.count; i++)
        VEC_PUSH(analysis->arena, &nest.uses, *in_order.items[i]);
    return nest;
}

FunctionCost cost_of_function(Analysis *analysis, const Op *function) {
    FunctionCost cost = {0};
    for (Op *op = walk_next(function, function); op;
         op = is_nest(op) ? walk_past(function, op) : walk_next(function, op)) {
        if (!is_nest(op))
            continue;
        NestCost nest = cost_of_nest(analysis, op);
        VEC_PUSH(analysis->arena, &cost.nests, nest);
        for (size_t i = 0; i < nest.uses.count; i++) {
            add(&cost.traffic, nest.uses.items[i].read);
            add(&cost.traffic, nest.uses.items[i].written);
        }
    }
    for (const Op *op = function; op; op = walk_next(function, op)) {
        const Storage *storage =
            op_has(op, ALLOCATES) ? aliases_storage(analysis->aliases, op_result(op, 0)) : NULL;
        if (storage && !storage->is_visible)
            add(&cost.temporaries, cost_of_buffer(op_result(op, 0)));
    }
    return cost;
}

/* In whole numbers, because the decimal point of printf depends on the locale. */
static const char *describe_bytes(Arena *arena, double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit < COUNT_OF(units); unit++)
        bytes /= 1024;
    if (unit == COUNT_OF(units))
        return "over 1 EiB";
    unsigned tenths = (unsigned)(bytes * 10 + 0.5);
    if (tenths >= 1000 || tenths % 10 == 0)
        return text_format(arena, "%u %s", (tenths + 5) / 10, units[unit]);
    return text_format(arena, "%u.%u %s", tenths / 10, tenths % 10, units[unit]);
}

const char *amount_describe(Arena *arena, Amount amount) {
    const char *known = describe_bytes(arena, amount.bytes);
    if (amount.dynamic_count == 0)
        return known;
    const char *dynamic = text_format(arena, "%zu of dynamic size", amount.dynamic_count);
    return amount.bytes > 0 ? text_format(arena, "%s + %s", known, dynamic) : dynamic;
}
