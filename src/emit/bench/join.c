/* Makes one module of two versions, so that they share their helpers and their external symbols. */
#include "emit/bench/parts.h"

#include "ir/symbols.h"

/* Other characters are spelt in hex, so that names stay apart and the C emitter keeps them. */
Text versioned_name(Arena *arena, int version, Text name) {
    Buffer spelling = {.heap = arena->heap};
    buffer_add(&spelling, version ? "after_" : "before_");
    for (size_t i = 0; i < name.length; i++) {
        unsigned char c = (unsigned char)name.chars[i];
        if (c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'))
            buffer_add_char(&spelling, (char)c);
        else
            buffer_add_format(&spelling, "_%02X", c);
    }
    Text text = text_copy(arena, buffer_text(&spelling));
    buffer_free(&spelling);
    return text;
}

static bool is_defined_symbol(const Op *op) {
    if (op_is(op, OP_FUNC_FUNC))
        return op_body(op) != NULL;
    if (op_is_module(op))
        return op_parent(op) && symbol_name(op).length;
    return (op_is(op, OP_MEMREF_GLOBAL) && op_attr(op, "initial_value")) ||
           (op_is(op, OP_ML_PROGRAM_GLOBAL) && op_attr(op, "value"));
}

static void rename_references(Context *cx, const Map *renamed, Op *op) {
    const Attr *attrs = op->attrs;
    for (size_t i = 0; attrs && i < attrs->count; i++) {
        const Attr *reference = map_get(renamed, attrs->entries[i].value);
        if (reference)
            op_set_attr(cx, op, attrs->entries[i].name->text.chars, reference);
    }
}

static void rename_symbols(Context *cx, Arena *arena, Op *module, int version) {
    Map renamed = {.arena = arena};
    for (Op *op = module; op; op = walk_next(module, op)) {
        if (!is_defined_symbol(op))
            continue;
        Text name = versioned_name(arena, version, symbol_name(op));
        map_put(&renamed, attr_symbol(cx, symbol_name(op)), (void *)attr_symbol(cx, name));
        op_set_attr(cx, op, "sym_name", attr_string(cx, name));
        op_set_attr(cx, op, "llvm.emit_c_interface", NULL);
    }
    for (Op *op = module; op; op = walk_next(module, op))
        rename_references(cx, &renamed, op);
}

void bench_join(Context *cx, Arena *arena, Op *before, Op *after) {
    rename_symbols(cx, arena, before, 0);
    rename_symbols(cx, arena, after, 1);
    Block *joined = op_body(before);
    Map present = {.arena = arena};
    for (Op *op = joined->first; op; op = op->next)
        if (symbol_name(op).length)
            map_put(&present, context_name(cx, symbol_name(op)), op);
    for (Op *op = op_body(after)->first, *next; op; op = next) {
        next = op->next;
        if (!symbol_name(op).length || !map_get(&present, context_name(cx, symbol_name(op))))
            op_move(op, joined, NULL);
    }
}
