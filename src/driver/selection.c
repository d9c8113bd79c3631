#include "driver/selection.h"

#include "analysis/loop.h"
#include "driver/nearest.h"
#include "ir/gpu.h"
#include "ir/symbols.h"
#include "transform/affine_to_scf.h"

static bool is_marked(const Op *op) { return op->attrs && op_attr(op, "ploopt.keep"); }

static bool is_in_marked(const Op *op) {
    while (op && !is_marked(op))
        op = op_parent(op);
    return op != NULL;
}

static bool is_named(const Selection *s, const Op *function) {
    for (size_t i = 0; i < s->choice->functions.count; i++)
        if (text_equal(s->choice->functions.items[i], symbol_name(function)))
            return true;
    return s->choice->functions.count == 0;
}

static bool is_chosen(const Selection *s, const Op *function) {
    return !s->choice || (is_named(s, function) && !(s->has_marks && is_in_marked(function)));
}

static bool is_definition(const Op *op) { return op_is_function(op) && op_body(op); }

static _Noreturn void fail_usage(Context *cx, const char *message) {
    context_report(cx, SEVERITY_ERROR, NO_OFFSET, "%s", message);
    trap_raise(&cx->trap, STATUS_BAD_USAGE);
}

static const char *function_name_at(const void *data, size_t index) {
    const OpVec *functions = data;
    return index < functions->count ? symbol_name(functions->items[index]).chars : NULL;
}

static void check_function_name(const Selection *s, Text name) {
    OpVec functions = {0};
    for (Op *op = s->module; op; op = walk_next(s->module, op)) {
        if (!op_is_function(op) || !text_equal(symbol_name(op), name)) {
            if (is_definition(op))
                VEC_PUSH(s->arena, &functions, op);
        } else if (op_body(op)) {
            return;
        } else if (op_is_verbatim(op)) {
            fail_usage(s->cx,
                       text_format(s->arena, "@%s is kept as written, so no pass can change it",
                                   name.chars));
        }
    }
    const char *nearest = nearest_name(name, function_name_at, &functions);
    const char *hint = nearest ? text_format(s->arena, "; did you mean @%s?", nearest) : "";
    fail_usage(s->cx,
               text_format(s->arena, "there is no function @%s with a body%s", name.chars, hint));
}

/* Choosing loops */

static size_t line_of(const Selection *s, const Op *op) {
    return diagnostics_place(&s->cx->diagnostics, op->offset).line;
}

static const Op *function_around(const Op *op) {
    while (op && !op_is_function(op))
        op = op_parent(op);
    return op;
}

static bool is_candidate(const Selection *s, const Op *op) {
    const Op *function = op_iterates(op) ? function_around(op) : NULL;
    return function && is_named(s, function);
}

/* The outermost loop that starts on the line, or NULL. */
static Op *find_loop(const Selection *s, size_t line) {
    size_t nearest = 0, least_gap = SIZE_MAX;
    for (Op *op = s->module; op; op = walk_next(s->module, op)) {
        size_t own = is_candidate(s, op) ? line_of(s, op) : 0;
        size_t gap = own > line ? own - line : line - own;
        if (own == line)
            return op;
        if (own && gap < least_gap) {
            nearest = own;
            least_gap = gap;
        }
    }
    if (s->choice->may_miss)
        return NULL;
    const char *hint =
        nearest ? text_format(s->arena, "; the nearest is on line %zu", nearest) : "";
    fail_usage(s->cx, text_format(s->arena, "no loop%s starts on line %zu%s",
                                  s->choice->functions.count ? " of the chosen functions" : "",
                                  line, hint));
}

/* Moves the ops from `first` to `last` into an op that yields what the rest of the function uses.
 */
static Op *wrap(Selection *s, Op *first, Op *last) {
    Block *body = block_create(s->cx);
    Builder b = builder_after(s->cx, last);
    b.offset = first->offset;
    for (Op *op = first, *next; op != b.before; op = next) {
        next = op->next;
        op_move(op, body, NULL);
    }
    ValueVec yielded = {0};
    VEC(const Type *) types = {0};
    for (Op *op = first; op; op = op->next) {
        for (size_t i = 0; i < op->result_count; i++) {
            const Use *use = op_result(op, i)->uses;
            while (use && op_ancestor_in(use->user, body))
                use = use->next;
            if (use) {
                VEC_PUSH(s->arena, &yielded, op_result(op, i));
                VEC_PUSH(s->arena, &types, op_result(op, i)->type);
            }
        }
    }
    Op *wrapper = build(&b, (OpSpec){.info = op_info(OP_SCF_EXECUTE_REGION),
                                     .results = {types.items, types.count},
                                     .region_count = 1});
    region_append(op_region(wrapper, 0), body);
    for (size_t i = 0; i < yielded.count; i++) {
        for (Use *use = yielded.items[i]->uses, *next; use; use = next) {
            next = use->next;
            if (!op_contains(wrapper, use->user))
                use_set(use, op_result(wrapper, i));
        }
    }
    build_op(&(Builder){s->cx, body, NULL, b.offset}, OP_SCF_YIELD, LIST_OF(yielded));
    affine_repair(s->cx, s->arena, wrapper);
    return wrapper;
}

static void unwrap(Op *wrapper) {
    Block *body = op_body(wrapper);
    for (size_t i = 0; i < wrapper->result_count; i++)
        value_replace_uses(op_result(wrapper, i), op_operand(body->last, i));
    while (body->first != body->last)
        op_move_before(body->first, wrapper);
    op_erase(wrapper);
}

/* The last chosen loop of the block. The other loops up to it become bystanders. */
static Op *last_chosen(Selection *s, Op *first, const Map *chosen) {
    Op *last = first;
    for (Op *op = first; op; op = op->next)
        last = map_get(chosen, op) ? op : last;
    for (Op *op = first; op != last; op = op->next)
        if (!map_get(chosen, op) && (op->region_count || op_iterates(op)))
            map_put(&s->bystanders, op, op);
    return last;
}

static void wrap_chosen_loops(Selection *s) {
    Map chosen = {.arena = s->arena};
    for (size_t i = 0; i < s->choice->lines.count; i++) {
        Op *loop = find_loop(s, s->choice->lines.items[i]);
        if (loop && !is_in_marked(loop))
            map_put(&chosen, loop, loop);
    }
    for (Op *op = s->module; op;) {
        if (!map_get(&chosen, op)) {
            op = walk_next(s->module, op);
            continue;
        }
        Op *wrapper = wrap(s, op, last_chosen(s, op, &chosen));
        VEC_PUSH(s->arena, &s->wrappers, wrapper);
        op = walk_past(s->module, wrapper);
    }
}

Selection selection_begin(Context *cx, Arena *arena, Op *module, const Choice *choice) {
    Selection s = {cx, arena, choice, module, .bystanders.arena = arena};
    if (!choice)
        return s;
    for (const Op *op = module; op && cx->has_own_attrs; op = walk_next(module, op))
        s.has_marks |= is_marked(op);
    for (size_t i = 0; i < choice->functions.count && !choice->may_miss; i++)
        check_function_name(&s, choice->functions.items[i]);
    if (choice->lines.count)
        wrap_chosen_loops(&s);
    return s;
}

void selection_end(Selection *selection) {
    for (size_t i = 0; i < selection->wrappers.count; i++)
        if (op_contains(selection->module, selection->wrappers.items[i]))
            unwrap(selection->wrappers.items[i]);
}

/* Running passes */

static Op *next_root(const Selection *s, const Op *previous) {
    if (s->choice && s->choice->lines.count) {
        size_t next = 0;
        while (previous && s->wrappers.items[next++] != previous) {
        }
        /* One that only gave another a value goes when that has no more use for it. */
        while (next < s->wrappers.count && !op_contains(s->module, s->wrappers.items[next]))
            next++;
        return next < s->wrappers.count ? s->wrappers.items[next] : NULL;
    }
    Op *op = previous ? walk_next(s->module, previous) : s->module;
    while (op && !(is_definition(op) && is_chosen(s, op)))
        op = walk_next(s->module, op);
    return op;
}

Op *selection_next_root(const Selection *selection, const PassInfo *pass, const Op *previous) {
    Op *root = next_root(selection, previous);
    while (root && pass->is_for_cpus && op_is_on_gpu(root))
        root = next_root(selection, root);
    return root;
}

void selection_shield_root(const Selection *selection, const PassInfo *pass, Shield *shield,
                           Op *root) {
    bool hides_launches = selection->cx->has_launches && pass->is_for_cpus;
    if (!selection->has_marks && !hides_launches && selection->bystanders.count == 0)
        return;
    OpVec hidden = {0};
    for (Op *op = walk_next(root, root); op;) {
        bool hides = is_marked(op) || (hides_launches && op_is(op, OP_GPU_LAUNCH)) ||
                     map_get(&selection->bystanders, op);
        if (hides && !op_has(op, TERMINATOR | ISOLATED))
            VEC_PUSH(shield->arena, &hidden, op);
        op = hides ? walk_past(root, op) : walk_next(root, op);
    }
    for (size_t i = 0; i < hidden.count; i++)
        shield_hide_op(shield, hidden.items[i]);
}

/* The chosen functions and the private ones that they call, which can't be inlined or take buffers
 * unless the pass sees them. */
static Map open_functions(const Selection *s, Arena *arena, OpVec functions) {
    Map open = {.arena = arena};
    Symbols symbols = {.tables.arena = arena};
    OpVec pending = {0};
    for (size_t i = 0; i < functions.count; i++) {
        if (is_chosen(s, functions.items[i])) {
            map_put(&open, functions.items[i], functions.items[i]);
            VEC_PUSH(arena, &pending, functions.items[i]);
        }
    }
    while (pending.count) {
        const Op *caller = pending.items[--pending.count];
        for (const Op *op = caller; op; op = walk_next(caller, op)) {
            Op *callee =
                op_is(op, OP_FUNC_CALL) ? symbols_find(&symbols, op, op_attr(op, "callee")) : NULL;
            if (callee && symbol_is_private(callee) && !is_in_marked(callee) &&
                !map_get(&open, callee)) {
                map_put(&open, callee, callee);
                VEC_PUSH(arena, &pending, callee);
            }
        }
    }
    return open;
}

bool selection_shield_module(const Selection *selection, const PassInfo *pass, Shield *shield) {
    const Choice *choice = selection->choice;
    if (!choice || choice->lines.count)
        return !choice;
    if (!selection->has_marks && choice->functions.count == 0)
        return true;
    OpVec functions = functions_with_bodies(shield->arena, selection->module);
    Map open = open_functions(selection, shield->arena, functions);
    for (size_t i = 0; i < functions.count; i++) {
        if (map_get(&open, functions.items[i]))
            selection_shield_root(selection, pass, shield, functions.items[i]);
        else
            shield_hide_body(shield, functions.items[i]);
    }
    return true;
}
