/* What calls do to their operands, and which functions may be passed overlapping buffers. */
#include "analysis/alias.h"

#include "analysis/effects.h"
#include "analysis/storage.h"
#include "ir/symbols.h"

/* A function further down a chain of calls counts as unknown. */
enum { MAX_CALL_DEPTH = 32 };

typedef struct FunctionFacts FunctionFacts;
typedef VEC(FunctionFacts *) FunctionFactsVec;

struct FunctionFacts {
    const Op *function;
    Aliases *alone;
    bool is_summarized; /* set beforehand, so that recursion finds the effects unknown */
    const uint8_t *effects;
    bool may_return_argument, may_not_end;
    bool arguments_overlap;
    FunctionFactsVec heirs; /* the functions that it passes its own arguments to */
};

struct ModuleFacts {
    Arena *arena;
    Op *module;
    bool args_may_alias, knows_overlaps, knows_escapes, knows_references;
    Symbols symbols;
    Map of_function;
    Map escaped_globals; /* a set of the defining Ops */
    Map sole_users; /* a symbol's name -> the one op that names it, or the module if several do */
    bool has_text;  /* unread text, which may name any symbol */
    unsigned depth;
};

ModuleFacts *module_facts_compute(Context *cx, Arena *arena, Op *module, bool args_may_alias) {
    ModuleFacts *facts = ARENA_NEW(arena, ModuleFacts);
    *facts = (ModuleFacts){.arena = arena,
                           .module = module,
                           .args_may_alias = args_may_alias,
                           .knows_overlaps = !cx->has_function_users,
                           .symbols.tables.arena = arena,
                           .of_function.arena = arena,
                           .escaped_globals.arena = arena,
                           .sole_users.arena = arena};
    return facts;
}

Op *facts_find_symbol(ModuleFacts *facts, const Op *user, const Attr *reference) {
    return symbols_find(&facts->symbols, user, reference);
}

static void note_users(Context *cx, ModuleFacts *facts, const Op *op, const Attr *attr) {
    if (attr && attr->kind == ATTR_SYMBOL) {
        void **user = map_slot(&facts->sole_users, context_name(cx, attr->text));
        *user = *user ? facts->module : (Op *)op;
    }
    /* Another dialect's attribute may hold a symbol too. */
    facts->has_text |=
        attr && attr->kind == ATTR_OPAQUE && memchr(attr->text.chars, '@', attr->text.length);
    for (size_t i = 0; attr && i < attr->count; i++)
        if (attr->kind == ATTR_DICTIONARY)
            note_users(cx, facts, op, attr->entries[i].value);
        else if (attr->kind == ATTR_ARRAY || attr->kind == ATTR_SYMBOL)
            note_users(cx, facts, op, attr->items[i]);
        else
            break;
}

Op *facts_unshared_constant(Context *cx, ModuleFacts *facts, const Op *get) {
    for (const Op *op = facts->module; !facts->knows_references && op;
         op = walk_next(facts->module, op)) {
        facts->has_text |= op_is_verbatim(op);
        note_users(cx, facts, op, op->attrs);
        note_users(cx, facts, op, op->extras ? op->extras->properties : NULL);
    }
    facts->knows_references = true;
    const Attr *name = op_attr(get, "name");
    Op *global = facts_find_symbol(facts, get, name);
    bool is_unshared =
        !facts->has_text && map_get(&facts->sole_users, context_name(cx, name->text)) == get;
    return is_unshared && global && symbol_is_private(global) && op_attr(global, "constant")
               ? global
               : NULL;
}

static void find_escaped_globals(ModuleFacts *facts) {
    for (const Op *op = facts->module; op; op = walk_next(facts->module, op))
        if (op_is(op, OP_MEMREF_GET_GLOBAL) && !memref_stays_local(op_result(op, 0), NULL, NULL)) {
            Op *global = facts_find_symbol(facts, op, op_attr(op, "name"));
            map_put(&facts->escaped_globals, global, global);
        }
}

bool facts_global_is_shared(ModuleFacts *facts, const Op *global) {
    if (op_attr(global, "constant"))
        return false;
    if (!symbol_is_private(global))
        return true;
    if (!facts->knows_escapes)
        find_escaped_globals(facts);
    facts->knows_escapes = true;
    return map_get(&facts->escaped_globals, global) != NULL;
}

/* NULL for anything but a function with a body. */
static FunctionFacts *facts_of(ModuleFacts *facts, const Op *function) {
    if (!function || !op_is_function(function) || !op_body(function))
        return NULL;
    void **slot = map_slot(&facts->of_function, function);
    if (!*slot)
        *slot =
            arena_copy(facts->arena, &(FunctionFacts){.function = function}, sizeof(FunctionFacts));
    return *slot;
}

static FunctionFacts *callee_facts(ModuleFacts *facts, const Op *call) {
    const Attr *callee = op_attr(call, op_is(call, OP_GPU_LAUNCH_FUNC) ? "kernel" : "callee");
    return facts_of(facts, facts_find_symbol(facts, call, callee));
}

static Aliases *aliases_alone(ModuleFacts *facts, FunctionFacts *f) {
    if (!f->alone)
        f->alone = aliases_of_function_alone(facts, facts->arena, f->function);
    return f->alone;
}

static void summarize(ModuleFacts *facts, FunctionFacts *f) {
    Aliases *aliases = aliases_alone(facts, f);
    if (aliases->reaches_outside)
        return;
    const Block *entry = op_body(f->function);
    Map of_storage = {.arena = facts->arena};
    for (const Op *op = f->function; op; op = walk_next(f->function, op)) {
        const uint8_t *of_call = op_is(op, OP_FUNC_CALL) ? facts_call_effects(facts, op) : NULL;
        f->may_not_end |= of_call ? facts_call_may_not_end(facts, op) : !op_is_sure_to_end(op);
        for (size_t i = 0; i < op->operand_count; i++) {
            if (!type_is_memref(op_operand(op, i)->type))
                continue;
            const Storage *storage = aliases_storage(aliases, op_operand(op, i));
            /* A pass has been here since the classes were found. */
            if (!storage)
                return;
            f->may_return_argument |= op_is(op, OP_FUNC_RETURN) && storage->has_argument;
            void **slot = map_slot(&of_storage, storage);
            if (!*slot)
                *slot = ARENA_NEW(facts->arena, uint8_t);
            *(uint8_t *)*slot |= of_call ? of_call[i] : op_operand_effects(op, i);
        }
    }
    uint8_t *effects = ARENA_ARRAY(facts->arena, uint8_t, entry->arg_count + 1);
    for (size_t i = 0; i < entry->arg_count; i++) {
        if (!type_is_memref(entry->args[i]->type))
            continue;
        const uint8_t *found = map_get(&of_storage, aliases_storage(aliases, entry->args[i]));
        effects[i] = found ? *found : 0;
    }
    f->effects = effects;
}

const uint8_t *facts_call_effects(ModuleFacts *facts, const Op *call) {
    FunctionFacts *f = callee_facts(facts, call);
    if (f && !f->is_summarized && facts->depth < MAX_CALL_DEPTH) {
        f->is_summarized = true;
        facts->depth++;
        summarize(facts, f);
        facts->depth--;
    }
    return f ? f->effects : NULL;
}

bool facts_call_may_return_argument(ModuleFacts *facts, const Op *call) {
    return callee_facts(facts, call)->may_return_argument;
}

bool facts_call_may_not_end(ModuleFacts *facts, const Op *call) {
    return callee_facts(facts, call)->may_not_end;
}

static bool is_written(const uint8_t *effects, size_t operand) {
    return !effects || (effects[operand] & (EFFECT_WRITE | EFFECT_FREE));
}

/* Overlap among buffers that are only read does no harm. Known effects mean that the callee names
 * no global that could be written. */
static bool passes_overlap(Aliases *aliases, const Op *call, const uint8_t *effects) {
    enum { MAX_COMPARED = 1024 };
    for (size_t i = 0; i < call->operand_count; i++) {
        Value *a = op_operand(call, i);
        if (!type_is_memref(a->type) || !is_written(effects, i))
            continue;
        const Storage *storage = aliases_storage(aliases, a);
        if (!storage || (!effects && storage->has_global) || !aliases_is_injective(aliases, a) ||
            call->operand_count > MAX_COMPARED)
            return true;
        for (size_t k = 0; k < call->operand_count; k++) {
            Value *b = op_operand(call, k);
            if (k != i && type_is_memref(b->type) && aliases_may_overlap(aliases, a, b))
                return true;
        }
    }
    return false;
}

static void mark_overlap(ModuleFacts *facts, FunctionFacts *f, FunctionFactsVec *pending) {
    if (f && !f->arguments_overlap) {
        f->arguments_overlap = true;
        VEC_PUSH(facts->arena, pending, f);
    }
}

static void note_call(ModuleFacts *facts, const Op *call, FunctionFactsVec *pending) {
    const Op *around = op_parent(call);
    while (around && !op_is_function(around))
        around = op_parent(around);
    FunctionFacts *caller = facts_of(facts, around), *callee = callee_facts(facts, call);
    if (!caller || !callee) {
        mark_overlap(facts, callee, pending);
        return;
    }
    Aliases *aliases = aliases_alone(facts, caller);
    const uint8_t *effects = op_is(call, OP_FUNC_CALL) ? facts_call_effects(facts, call) : NULL;
    if (passes_overlap(aliases, call, effects))
        mark_overlap(facts, callee, pending);
    for (size_t i = 0; i < call->operand_count; i++) {
        if (!type_is_memref(op_operand(call, i)->type))
            continue;
        const Storage *storage = aliases_storage(aliases, op_operand(call, i));
        if (!storage || storage->has_argument) {
            VEC_PUSH(facts->arena, &caller->heirs, callee);
            return;
        }
    }
}

/* A function that is named other than by a call may be called with anything. */
static void note_references(ModuleFacts *facts, const Op *op, const Attr *attr,
                            FunctionFactsVec *pending) {
    if (attr && attr->kind == ATTR_SYMBOL)
        mark_overlap(facts, facts_of(facts, facts_find_symbol(facts, op, attr)), pending);
    if (attr && (attr->kind == ATTR_DICTIONARY || attr->kind == ATTR_ARRAY))
        for (size_t i = 0; i < attr->count; i++)
            note_references(facts, op,
                            attr->kind == ATTR_ARRAY ? attr->items[i] : attr->entries[i].value,
                            pending);
}

/* Text is code outside the module, which promises to pass buffers apart. It is believed unless it
 * plainly passes one twice. */
static void note_text(ModuleFacts *facts, const Op *text, FunctionFactsVec *pending) {
    const Attr *repeats = op_attr(text, "repeats");
    for (size_t i = 0; repeats && i < repeats->count; i++) {
        const Attr *const *repeat = repeats->items[i]->items;
        FunctionFacts *f = facts_of(facts, facts_find_symbol(facts, text, repeat[0]));
        const Block *entry = f ? op_body(f->function) : NULL;
        if (entry && repeat[1]->integer < entry->arg_count &&
            type_is_memref(entry->args[repeat[1]->integer]->type))
            mark_overlap(facts, f, pending);
    }
}

static void find_overlaps(ModuleFacts *facts) {
    FunctionFactsVec pending = {0};
    for (const Op *op = facts->module; op; op = walk_next(facts->module, op)) {
        if (op_is(op, OP_FUNC_CALL) || op_is(op, OP_GPU_LAUNCH_FUNC)) {
            note_call(facts, op, &pending);
        } else if (op_is_verbatim(op)) {
            note_text(facts, op, &pending);
        } else if (op_may_name_functions(op)) {
            note_references(facts, op, op->attrs, &pending);
            note_references(facts, op, op->extras ? op->extras->properties : NULL, &pending);
        }
    }
    while (pending.count) {
        FunctionFacts *f = pending.items[--pending.count];
        for (size_t i = 0; i < f->heirs.count; i++)
            mark_overlap(facts, f->heirs.items[i], &pending);
    }
}

bool facts_arguments_may_overlap(ModuleFacts *facts, const Op *function) {
    if (facts->args_may_alias)
        return true;
    if (!facts->knows_overlaps) {
        facts->knows_overlaps = true;
        find_overlaps(facts);
    }
    const FunctionFacts *f = map_get(&facts->of_function, function);
    return f && f->arguments_overlap;
}
