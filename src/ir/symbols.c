#include "ir/symbols.h"

/* An unknown op keeps its name among its properties. */
static const Attr *name_attr(const Op *op) {
    const Attr *name = op_attr(op, "sym_name");
    const Attr *properties = op->extras ? op->extras->properties : NULL;
    if (!name && properties && properties->kind == ATTR_DICTIONARY)
        name = dictionary_get(properties, "sym_name");
    return name && name->kind == ATTR_STRING ? name : NULL;
}

Text symbol_name(const Op *op) {
    const Attr *name = name_attr(op);
    return name ? name->text : text_of("");
}

bool symbol_is_private(const Op *op) {
    const Attr *visibility = op_attr(op, "sym_visibility");
    return visibility && text_is(visibility->text, "private");
}

const Type *function_type(const Op *function) { return op_attr(function, "function_type")->type; }

/* An op of another dialect with one block may be a symbol table, as spirv.module is. */
static bool may_be_table(const Op *op) {
    if (!op_is_module(op) && !op_is(op, OP_UNKNOWN))
        return false;
    return op->region_count == 1 && op_body(op) && !op_body(op)->next;
}

static uint64_t hash_text(Text text) { return hash_bytes(0, text.chars, text.length); }

static bool has_name(const void *op, const void *name) {
    return text_equal(symbol_name(op), *(const Text *)name);
}

static Op *find_named(const HashSet *index, Text name) {
    return hash_set_find(index, hash_text(name), has_name, &name);
}

/* Of several ops with one name, the first is found. */
static const HashSet *index_of(Symbols *symbols, const Op *table) {
    HashSet *index = map_get(&symbols->tables, table);
    if (index)
        return index;
    index = ARENA_NEW(symbols->tables.arena, HashSet);
    index->arena = symbols->tables.arena;
    for (Op *op = op_body(table)->first; op; op = op->next) {
        const Attr *name = name_attr(op);
        if (name && !find_named(index, name->text))
            hash_set_add(index, hash_text(name->text), op);
    }
    map_put(&symbols->tables, table, index);
    return index;
}

static Op *find_in(Symbols *symbols, const Op *table, Text name) {
    return table && may_be_table(table) ? find_named(index_of(symbols, table), name) : NULL;
}

Op *symbols_find(Symbols *symbols, const Op *user, const Attr *reference) {
    Op *found = NULL;
    for (const Op *table = op_parent(user); table && !found; table = op_parent(table)) {
        found = find_in(symbols, table, reference->text);
        if (op_is(table, OP_BUILTIN_MODULE))
            break;
    }
    for (size_t i = 0; reference->kind == ATTR_SYMBOL && i < reference->count; i++)
        found = find_in(symbols, found, reference->items[i]->text);
    return found;
}

OpVec functions_with_bodies(Arena *arena, Op *module) {
    OpVec functions = {0};
    for (Op *op = module; op; op = walk_next(module, op))
        if (op_is(op, OP_FUNC_FUNC) && op_body(op))
            VEC_PUSH(arena, &functions, op);
    return functions;
}
