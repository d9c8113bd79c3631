/* Replaces calls with the bodies of their callees, and erases the private functions that nothing
 * names any more.
 *
 *   func private @g(%a) { return f(%a) }
 *   func @main(%x) {                        ->    func @main(%x) {
 *     %y = call @g(%x)                              %y = f(%x)
 *
 * It works from the callers down, and copies only what will stay, so that its time is linear in
 * its output. */
#include "ir/clone.h"
#include "ir/limits.h"
#include "ir/symbols.h"
#include "passes/pass.h"

#include <ctype.h>

enum { OPTION_TENSORS };

/* Calls can make a program exponentially larger than its text. A network that calls one layer a
 * hundred times stays well within these. */
enum { FREE_GROWTH = 1 << 20, GROWTH_PER_OP = 16 };

typedef struct Callee Callee;
typedef VEC(Callee *) CalleeVec;

struct Callee {
    Op *function;
    size_t size, depth; /* of its body, in ops and in regions */
    CalleeVec callers;  /* one for each call */
    size_t open_calls;  /* those that it makes and that may lead to a recursion */
    bool has_alloca, is_kept;
};

typedef struct {
    PassRun *run;
    Symbols symbols;
    Map callees;   /* a function -> Callee */
    Map mentioned; /* the Names, and attributes holding them, found elsewhere than in calls */
    CalleeVec all, kept;
    size_t ops_left;
} Inliner;

static void mention(Inliner *inliner, Text name) {
    map_put(&inliner->mentioned, context_name(inliner->run->cx, name), inliner);
}

/* The attribute of another dialect is only text. */
static void mention_in_text(Inliner *inliner, Text text) {
    for (const char *at = text.chars; (at = strchr(at, '@')) != NULL;) {
        bool is_quoted = *++at == '"';
        const char *start = at += is_quoted;
        while (*at && (is_quoted ? *at != '"' : isalnum((unsigned char)*at) || strchr("_$.", *at)))
            at++;
        mention(inliner, (Text){start, (size_t)(at - start)});
    }
}

static void mention_in_attr(Inliner *inliner, const Attr *attr) {
    if (!attr || map_get(&inliner->mentioned, attr))
        return;
    map_put(&inliner->mentioned, attr, inliner);
    if (attr->kind == ATTR_SYMBOL)
        mention(inliner, attr->text);
    if (attr->kind == ATTR_OPAQUE)
        mention_in_text(inliner, attr->text);
    for (size_t i = 0; i < attr->count; i++) {
        if (attr->kind == ATTR_DICTIONARY)
            mention_in_attr(inliner, attr->entries[i].value);
        else if (attr->kind == ATTR_ARRAY || attr->kind == ATTR_SYMBOL)
            mention_in_attr(inliner, attr->items[i]);
        else
            break;
    }
}

static size_t depth_within(const Op *op, const Op *root) {
    size_t depth = 0;
    for (; op != root; op = op_parent(op))
        depth++;
    return depth;
}

/* The attribute that names what the op calls, or NULL if it is no call. */
static const char *callee_attr(const Op *op) {
    return op_is(op, OP_FUNC_CALL)       ? "callee"
           : op_is(op, OP_HLO_COMPOSITE) ? "decomposition"
                                         : NULL;
}

/* What the op calls, if that has a body and is in the caller's symbol table. */
static Callee *local_callee(Inliner *inliner, const Op *op, const Callee *caller) {
    if (!callee_attr(op))
        return NULL;
    const Op *function = symbols_find(&inliner->symbols, op, op_attr(op, callee_attr(op)));
    Callee *callee = function ? map_get(&inliner->callees, function) : NULL;
    return callee && callee->function->block == caller->function->block ? callee : NULL;
}

static void measure(Callee *callee) {
    callee->size = 0;
    for (const Op *op = callee->function; op; op = walk_next(callee->function, op)) {
        size_t depth = op->region_count ? depth_within(op, callee->function) : 0;
        callee->depth = depth > callee->depth ? depth : callee->depth;
        callee->has_alloca |= op_is(op, OP_MEMREF_ALLOCA);
        callee->size++;
    }
}

static void count_calls(Inliner *inliner, Callee *caller) {
    for (const Op *op = caller->function; op; op = walk_next(caller->function, op)) {
        Callee *callee = local_callee(inliner, op, caller);
        if (callee) {
            VEC_PUSH(inliner->run->arena, &callee->callers, caller);
            caller->open_calls++;
        }
    }
}

/* Sorts the call graph topologically. What is left over is in a cycle or calls into one. */
static void find_recursion(Inliner *inliner) {
    CalleeVec closed = {0};
    for (size_t i = 0; i < inliner->all.count; i++)
        if (inliner->all.items[i]->open_calls == 0)
            VEC_PUSH(inliner->run->arena, &closed, inliner->all.items[i]);
    for (size_t i = 0; i < closed.count; i++) {
        CalleeVec callers = closed.items[i]->callers;
        for (size_t k = 0; k < callers.count; k++)
            if (--callers.items[k]->open_calls == 0)
                VEC_PUSH(inliner->run->arena, &closed, callers.items[k]);
    }
}

static void find_mentions(Inliner *inliner, Op *module) {
    for (Op *op = module, *function = NULL; op; op = walk_next(module, op)) {
        function = op_is(op, OP_FUNC_FUNC) && op_body(op) ? op : function;
        bool is_counted = callee_attr(op) && function && op_contains(function, op) &&
                          local_callee(inliner, op, map_get(&inliner->callees, function));
        if (!is_counted)
            mention_in_attr(inliner, op->attrs);
        else if (op->attrs->count > 1)
            mention_in_attr(inliner,
                            dictionary_with(inliner->run->cx, op->attrs, callee_attr(op), NULL));
        mention_in_attr(inliner, op->extras ? op->extras->properties : NULL);
    }
}

static void keep(Inliner *inliner, Callee *callee) {
    if (!callee->is_kept)
        VEC_PUSH(inliner->run->arena, &inliner->kept, callee);
    callee->is_kept = true;
}

static bool has_tensor(TypeList types) {
    for (size_t i = 0; i < types.count; i++)
        if (types.items[i]->kind == TYPE_TENSOR)
            return true;
    return false;
}

static bool is_wanted(const Inliner *inliner, const Callee *callee) {
    const Type *type = function_type(callee->function);
    return !inliner->run->options[OPTION_TENSORS].is_set || has_tensor(type->inputs) ||
           has_tensor(type->results);
}

static const char *refusal_of(const Inliner *inliner, const Op *call, const Callee *callee) {
    const Block *body = op_body(callee->function);
    if (op_attr(call, "no_inline") || op_attr(callee->function, "no_inline"))
        return "it is marked no_inline";
    if (callee->open_calls)
        return "it may recurse";
    if (body->next || !op_is(body->last, OP_FUNC_RETURN))
        return "it does not run straight to a return";
    if (callee->has_alloca)
        return "its stack memory would outlive it";
    if (depth_within(call, NULL) + callee->depth > MAX_NESTING / 2)
        return "its regions would nest too deeply";
    return callee->size > inliner->ops_left ? "the module has grown too much" : NULL;
}

/* Returns the first op that took the call's place, or else the op after it. */
static Op *replace_call(Context *cx, Arena *arena, Op *call, const Block *body) {
    ArenaMark mark = arena_mark(arena);
    Map mapping = {.arena = arena};
    for (size_t i = 0; i < body->arg_count; i++)
        map_put(&mapping, body->args[i], op_operand(call, i));
    Builder b = builder_after(cx, call);
    build_block_clone(&b, body, &mapping);
    for (size_t i = 0; i < call->result_count; i++)
        value_replace_uses(op_result(call, i), value_mapped(&mapping, op_operand(body->last, i)));
    Op *next = call->next;
    op_erase(call);
    arena_release(arena, mark);
    return next;
}

static void inline_calls(Inliner *inliner, Callee *caller) {
    PassRun *run = inliner->run;
    Op *function = caller->function;
    size_t before = run->changes;
    for (Op *op = function; op;) {
        Callee *callee = local_callee(inliner, op, caller);
        bool may_go = callee && op->next && is_wanted(inliner, callee);
        const char *refusal = may_go ? refusal_of(inliner, op, callee) : NULL;
        if (refusal)
            pass_explain(run, op, "not inlined: %s", refusal);
        if (!may_go || refusal) {
            if (callee)
                keep(inliner, callee);
            op = walk_next(function, op);
            continue;
        }
        pass_explain(run, op, "inlined @%s", symbol_name(callee->function).chars);
        inliner->ops_left -= callee->size;
        run->changes++;
        op = replace_call(run->cx, run->arena, op, op_body(callee->function));
    }
    if (run->changes != before)
        measure(caller);
}

static void inline_module(PassRun *run, Op *module) {
    if (!run->cx->has_function_users)
        return;
    Arena *arena = run->arena;
    Inliner inliner = {.run = run,
                       .symbols.tables.arena = arena,
                       .callees.arena = arena,
                       .mentioned.arena = arena,
                       .ops_left = FREE_GROWTH};
    OpVec functions = functions_with_bodies(arena, module);
    for (size_t i = 0; i < functions.count; i++) {
        Callee *callee = ARENA_NEW(arena, Callee);
        callee->function = functions.items[i];
        map_put(&inliner.callees, callee->function, callee);
        VEC_PUSH(arena, &inliner.all, callee);
    }
    for (size_t i = 0; i < functions.count; i++) {
        measure(inliner.all.items[i]);
        inliner.ops_left += GROWTH_PER_OP * inliner.all.items[i]->size;
        count_calls(&inliner, inliner.all.items[i]);
    }
    find_recursion(&inliner);
    find_mentions(&inliner, module);
    for (size_t i = 0; i < functions.count; i++) {
        Callee *callee = inliner.all.items[i];
        const Name *name = context_name(run->cx, symbol_name(callee->function));
        if (!symbol_is_private(callee->function) || callee->callers.count == 0 ||
            callee->open_calls || map_get(&inliner.mentioned, name))
            keep(&inliner, callee);
    }
    for (size_t i = 0; i < inliner.kept.count; i++)
        inline_calls(&inliner, inliner.kept.items[i]);
    for (size_t i = 0; i < functions.count; i++)
        if (!inliner.all.items[i]->is_kept)
            op_erase(functions.items[i]);
}

static const OptionInfo options[] = {
    [OPTION_TENSORS] = {"tensors", OPTION_FLAG, "only functions that take or return a tensor", 0},
};

const PassInfo inline_pass = {.name = "inline",
                              .summary = "Replaces calls with the bodies of their callees.",
                              .change_noun = "calls inlined",
                              .options = options,
                              .option_count = COUNT_OF(options),
                              .run_module = inline_module};
