#include "passes/bufferize/globals.h"

#include "ir/tensor_builder.h"
#include "transform/decompose.h"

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

static Op *build_global(Builder *b, const Attr *name, const Type *tensor, const Attr *value) {
    Op *global = build_op(b, OP_MEMREF_GLOBAL, (ValueList){0});
    op_set_attr(b->cx, global, "sym_name", name);
    op_set_attr(b->cx, global, "type", attr_type(b->cx, buffer_type(b->cx, tensor)));
    op_set_attr(b->cx, global, "initial_value", value);
    return global;
}

static Value *build_get_global(Builder *b, const Attr *symbol, const Type *tensor) {
    Value *memref =
        build_value(b, OP_MEMREF_GET_GLOBAL, (ValueList){0}, buffer_type(b->cx, tensor));
    op_set_attr(b->cx, value_op(memref), "name", symbol);
    return memref;
}

static const Attr *define_constant(const Builder *at, Globals *globals, Op *function,
                                   const Attr *elements) {
    Context *cx = at->cx;
    const Attr *symbol = fresh_symbol(cx, globals, function);
    Builder b = {cx, function->block, function, at->offset};
    Op *global = build_global(&b, attr_string(cx, symbol->text), elements->type, elements);
    op_set_attr(cx, global, "sym_visibility", attr_string(cx, text_of("private")));
    op_set_attr(cx, global, "constant", attr_unit(cx));
    return symbol;
}

Value *build_constant_global(Builder *b, Globals *globals, const Attr *elements) {
    Arena *arena = globals->tables.arena;
    Op *function = enclosing_function(b->block);
    void **table = map_slot(&globals->tables, function->block);
    if (!*table)
        *table = arena_copy(arena, &(Map){.arena = arena}, sizeof(Map));
    const Attr *symbol = map_get(*table, elements);
    if (!symbol) {
        symbol = define_constant(b, globals, function, elements);
        map_put(*table, elements, (void *)symbol);
    }
    return build_get_global(b, symbol, elements->type);
}

/* ml_program */

static bool is_global_access(const Op *op) {
    return op_kind(op) >= OP_ML_PROGRAM_GLOBAL_LOAD && op_kind(op) <= OP_ML_PROGRAM_GLOBAL_STORE;
}

static bool is_external(const Attr *value) {
    return value->kind == ATTR_OPAQUE && text_starts_with(value->text, "#ml_program.extern");
}

static bool has_buffer_form(const Op *access, const Op *global) {
    const Type *type = op_attr(global, "type")->type;
    const Attr *value = op_attr(global, "value");
    return type->kind == TYPE_TENSOR && type_element_count(type) != DYNAMIC &&
           op_has_plain_tensors(access, false) &&
           (!value || is_external(value) || (constant_has_elements(value) && value->type == type));
}

/* The cast makes a load one of the ops that are bufferized, so that it takes a copy. */
static void convert_access(Context *cx, Op *access, const Type *tensor) {
    Builder b = builder_before(cx, access);
    Value *memref = build_get_global(&b, op_attr(access, "global"), tensor);
    if (access->result_count) {
        Value *value = build_value(&b, OP_BUFFERIZATION_TO_TENSOR, VALUES(memref), tensor);
        op_set_attr(cx, value_op(value), "restrict", attr_unit(cx));
        value_replace_uses(op_result(access, 0),
                           build_value(&b, OP_TENSOR_CAST, VALUES(value), tensor));
    } else {
        build_materialize(&b, op_operand(access, 0), memref);
    }
    op_erase(access);
}

static void convert_global(Context *cx, Op *old) {
    Builder b = builder_before(cx, old);
    const Attr *value = op_attr(old, "value");
    Op *global = build_global(&b, op_attr(old, "sym_name"), op_attr(old, "type")->type,
                              !value               ? attr_unit(cx)
                              : is_external(value) ? NULL
                                                   : value);
    op_set_attr(cx, global, "sym_visibility", op_attr(old, "sym_visibility"));
    op_set_attr(cx, global, "constant", op_attr(old, "is_mutable") ? NULL : attr_unit(cx));
    op_erase(old);
}

size_t convert_program_globals(Context *cx, Arena *arena, Op *module) {
    OpVec accesses = {0}, globals = {0};
    for (Op *op = module; op; op = walk_next(module, op)) {
        if (op_is(op, OP_UNKNOWN) && text_starts_with(op->info->name, "ml_program."))
            return 0; /* it may name any of them */
        if (is_global_access(op))
            VEC_PUSH(arena, &accesses, op);
    }
    Symbols symbols = {.tables.arena = arena};
    for (size_t i = 0; i < accesses.count; i++) {
        Op *access = accesses.items[i];
        Op *global = symbols_find(&symbols, access, op_attr(access, "global"));
        if (!has_buffer_form(access, global))
            continue;
        convert_access(cx, access, op_attr(global, "type")->type);
        VEC_PUSH(arena, &globals, global);
    }
    for (size_t i = 0; i < globals.count; i++)
        if (globals.items[i]->block)
            convert_global(cx, globals.items[i]);
    return globals.count;
}
