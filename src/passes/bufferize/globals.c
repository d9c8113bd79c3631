#include "passes/bufferize/globals.h"

static Op *enclosing_function(const Block *block) {
    Op *op = block_parent(block);
    while (!op_is(op, OP_FUNC_FUNC))
        op = op_parent(op);
    return op;
}

static const Attr *fresh_symbol(Context *cx, Globals *globals, const Op *user) {
    for (;;) {
        const char *name = text_format(globals->tables.arena, "constant%zu", globals->count++);
        const Attr *symbol = attr_symbol(cx, text_of(name));
        if (!symbols_find(&globals->symbols, user, symbol))
            return symbol;
    }
}

static const Attr *define_constant(const Builder *at, Globals *globals, Op *function,
                                   const Attr *elements, const Type *type) {
    Context *cx = at->cx;
    const Attr *symbol = fresh_symbol(cx, globals, function);
    Builder b = {cx, function->block, function, at->offset};
    Op *global = build_op(&b, OP_MEMREF_GLOBAL, (ValueList){0});
    op_set_attr(cx, global, "sym_name", attr_string(cx, symbol->text));
    op_set_attr(cx, global, "sym_visibility", attr_string(cx, text_of("private")));
    op_set_attr(cx, global, "constant", attr_unit(cx));
    op_set_attr(cx, global, "type", attr_type(cx, type));
    op_set_attr(cx, global, "initial_value", elements);
    return symbol;
}

Value *build_constant_global(Builder *b, Globals *globals, const Attr *elements) {
    Arena *arena = globals->tables.arena;
    Op *function = enclosing_function(b->block);
    void **table = map_slot(&globals->tables, function->block);
    if (!*table)
        *table = arena_copy(arena, &(Map){.arena = arena}, sizeof(Map));
    const Type *tensor = elements->type;
    const Type *type = type_memref(b->cx, tensor->element, tensor->rank, tensor->shape);
    const Attr *symbol = map_get(*table, elements);
    if (!symbol) {
        symbol = define_constant(b, globals, function, elements, type);
        map_put(*table, elements, (void *)symbol);
    }
    Value *memref = build_value(b, OP_MEMREF_GET_GLOBAL, (ValueList){0}, type);
    op_set_attr(b->cx, value_op(memref), "name", symbol);
    return memref;
}
