#include "ir/op_table.h"

static const OpInfo table[OP_KIND_COUNT] = {
#define OP(kind, name, traits, signature, syntax)                                                  \
    [OP_##kind] = {OP_##kind, traits, {name, sizeof(name) - 1}, signature, syntax, OP_##kind},
#define SYNONYM(row, name, kind, traits, syntax)                                                   \
    [OP_##row] = {OP_##kind, traits, {name, sizeof(name) - 1}, NULL, syntax, OP_##row},
#include "ir/ops.def"
#undef SYNONYM
#undef OP
};

const OpInfo *op_info(OpKind kind) { return &table[kind]; }

/* A scan, since it runs once for each distinct name and a short run never repays an index. */
static const OpInfo *find_row(Text name) {
    for (size_t kind = OP_UNKNOWN + 1; kind < OP_KIND_COUNT; kind++)
        if (text_equal(table[kind].name, name))
            return &table[kind];
    return NULL;
}

const OpInfo *op_info_unknown(Context *cx, Text name) {
    return arena_copy(&cx->arena, &(OpInfo){.kind = OP_UNKNOWN, .name = name}, sizeof(OpInfo));
}

const OpInfo *op_info_named(Context *cx, const Name *name) {
    const OpInfo *info = map_get(&cx->op_infos, name);
    if (info)
        return info;
    info = find_row(name->text);
    if (!info)
        info = op_info_unknown(cx, name->text);
    map_put(&cx->op_infos, name, (void *)info);
    return info;
}
