/* Cuts a long function into a small one for each loop nest, and lets equal nests share theirs. A C
 * compiler's time grows faster than the length of a function, and a network repeats its layers.
 *
 *   func @f(a, b, c)              func @f(a, b, c)          func private @f_nest1(x, y)
 *     for i: b[i] = exp a[i]  ->    call @f_nest1(a, b)       for i: y[i] = exp x[i]
 *     for i: c[i] = exp b[i]        call @f_nest1(b, c)
 */
#include "analysis/loop.h"
#include "ir/clone.h"
#include "ir/execution.h"
#include "ir/placement.h"
#include "ir/symbols.h"
#include "passes/pass.h"

/* A function of fewer ops is a few screens of C and builds in a fraction of a second, and one of
 * fewer nests would hardly get shorter. */
enum { LONG_FUNCTION_OPS = 400, FEWEST_NESTS = 4 };

enum { OPTION_MIN_OPS };

static const OptionInfo options[] = {
    [OPTION_MIN_OPS] = {"min-ops", OPTION_INTEGER, "leave functions of fewer ops whole", 0},
};

typedef struct {
    PassRun *run;
    size_t min_ops;
    Symbols symbols;
    HashSet keys;
    Map outlined; /* the key of a nest -> its function */
    Op *caller;
    unsigned last_number;
} Outliner;

/* What the C compiler has to see through to make good code: constants, splats and masks. */
static bool is_copied_in(Outliner *o, const Op *op) {
    if (!op_is(op, OP_MEMREF_GET_GLOBAL))
        return op_is(op, OP_ARITH_CONSTANT) || op_is(op, OP_VECTOR_CONSTANT_MASK) ||
               op_is(op, OP_VECTOR_CREATE_MASK) ||
               (op_is(op, OP_VECTOR_BROADCAST) && type_is_scalar(op_operand(op, 0)->type));
    const Op *global = symbols_find(&o->symbols, o->caller, op_attr(op, "name"));
    const Attr *value =
        global && op_attr(global, "constant") ? op_attr(global, "initial_value") : NULL;
    return value && value->kind == ATTR_DENSE && value->count == 1;
}

typedef struct {
    Builder builder; /* at the start of the new function */
    Map inner;       /* a value of the caller -> what stands for it */
    ValueVec arguments;
} Outlined;

/* Views go with the nest too, so that two of one buffer are one argument, which can be `restrict`.
 * A longer chain than this is cut, to bound the copies. */
enum { LONGEST_VIEW_CHAIN = 8 };

static bool is_near_view(const Op *op) {
    int length = 0;
    for (; op && op_has(op, VIEW) && op_has(op, PURE) && length <= LONGEST_VIEW_CHAIN; length++)
        op = value_op(op_operand(op, 0));
    return length > 0 && length <= LONGEST_VIEW_CHAIN;
}

static Value *bring_in(Outliner *o, Outlined *callee, Value *outer) {
    const Op *source = value_op(outer);
    if (map_get(&callee->inner, outer))
        return map_get(&callee->inner, outer);
    if (is_copied_in(o, source) || (type_is_memref(outer->type) && is_near_view(source))) {
        for (size_t i = 0; i < source->operand_count; i++)
            bring_in(o, callee, op_operand(source, i));
        return op_result(build_clone(&callee->builder, source, &callee->inner), outer->index);
    }
    Value *argument = block_add_argument(o->run->cx, callee->builder.block, outer->type);
    argument->name = outer->name;
    VEC_PUSH(o->run->arena, &callee->arguments, outer);
    map_put(&callee->inner, outer, argument);
    return argument;
}

typedef struct {
    Arena *arena;
    VEC(uintptr_t) words;
    Map numbers; /* Value or Block -> the position of its first mention */
} Fingerprint;

static void add_word(Fingerprint *print, uintptr_t word) {
    VEC_PUSH(print->arena, &print->words, word);
}

static void add_mention(Fingerprint *print, const void *thing) {
    void **first = map_slot(&print->numbers, thing);
    if (!*first)
        *first = arena_copy(print->arena, &print->words.count, sizeof(size_t));
    add_word(print, *(size_t *)*first);
}

static void add_definition(Fingerprint *print, const Value *value) {
    add_mention(print, value);
    add_word(print, (uintptr_t)value->type);
}

static void add_regions(Fingerprint *print, const Op *op) {
    for (size_t i = 0; i < op->region_count; i++) {
        for (const Block *block = op_region(op, i)->first; block; block = block->next) {
            add_mention(print, block);
            add_word(print, block->arg_count);
            for (size_t j = 0; j < block->arg_count; j++)
                add_definition(print, block->args[j]);
        }
        add_word(print, UINTPTR_MAX);
    }
}

/* One address for functions that differ only in names and locations. Types and attributes are
 * interned, so their addresses tell them apart. */
static const Name *fingerprint_of(Outliner *o, const Op *function) {
    Fingerprint print = {o->run->arena, .numbers = {.arena = o->run->arena}};
    add_word(&print, (uintptr_t)op_parent(o->caller)); /* each module has its own symbols */
    add_regions(&print, function);
    for (const Op *op = walk_next(function, function); op; op = walk_next(function, op)) {
        const uintptr_t header[] = {(uintptr_t)op->info, (uintptr_t)op->attrs, op->operand_count,
                                    op->result_count, op->region_count};
        for (size_t i = 0; i < COUNT_OF(header); i++)
            add_word(&print, header[i]);
        add_mention(&print, op->block);
        for (size_t i = 0; i < op->operand_count; i++)
            add_mention(&print, op_operand(op, i));
        for (size_t i = 0; i < op->result_count; i++)
            add_definition(&print, op_result(op, i));
        add_regions(&print, op);
    }
    return name_intern(
        &o->keys, (Text){(const char *)print.words.items, print.words.count * sizeof(uintptr_t)});
}

static void add_to_module(Outliner *o, Op *function, const Type *type) {
    Context *cx = o->run->cx;
    Text name;
    do {
        name = text_of(text_format(o->run->arena, "%.*s_nest%u", TEXT_ARGS(symbol_name(o->caller)),
                                   ++o->last_number));
    } while (symbols_find(&o->symbols, o->caller, attr_symbol(cx, name)));
    op_set_attr(cx, function, "sym_name", attr_string(cx, name));
    op_set_attr(cx, function, "sym_visibility", attr_string(cx, text_of("private")));
    op_set_attr(cx, function, "function_type", attr_type(cx, type));
    op_set_attr(cx, function, OUTLINED_ATTRIBUTE, attr_unit(cx));
    op_move_before(function, o->caller);
}

/* A nest in a loop may be small and run often, so there the C compiler may inline it again. */
static void outline(Outliner *o, Op *nest, bool is_in_loop) {
    Context *cx = o->run->cx;
    Arena *arena = o->run->arena;
    Op *function = op_create(cx, &(OpSpec){op_info(OP_FUNC_FUNC), nest->offset, .region_count = 1});
    region_append(op_region(function, 0), block_create(cx));
    Outlined callee = {{cx, op_body(function), NULL, nest->offset}, .inner = {.arena = arena}};
    for (Op *op = nest; op; op = walk_next(nest, op))
        for (size_t i = 0; i < op->operand_count; i++)
            if (!value_is_inside(op_operand(op, i), nest))
                use_set(&op->operands[i], bring_in(o, &callee, op_operand(op, i)));

    ValueVec results = {0};
    for (size_t i = 0; i < nest->result_count; i++)
        VEC_PUSH(arena, &results, op_result(nest, i));
    TypeList result_types = types_of_values(arena, LIST_OF(results));
    Builder b = builder_before(cx, nest);
    Op *call = build(&b, (OpSpec){op_info(OP_FUNC_CALL), .operands = LIST_OF(callee.arguments),
                                  .results = result_types});
    for (size_t i = 0; i < results.count; i++) {
        op_result(call, i)->name = results.items[i]->name;
        value_replace_uses(results.items[i], op_result(call, i));
    }
    op_move(nest, op_body(function), NULL);
    build_op(&callee.builder, OP_FUNC_RETURN, LIST_OF(results));

    const Name *key = fingerprint_of(o, function);
    Op *shared = map_get(&o->outlined, key);
    if (!shared) {
        map_put(&o->outlined, key, shared = function);
        add_to_module(
            o, function,
            type_function(cx, types_of_values(arena, LIST_OF(callee.arguments)), result_types));
    }
    if (!is_in_loop)
        op_set_attr(cx, shared, "no_inline", attr_unit(cx));
    op_set_attr(cx, call, "callee", attr_symbol(cx, symbol_name(shared)));
    o->run->changes++;
}

static bool is_plain_value(const Value *value) {
    return type_is_scalar(value->type) || value->type->kind == TYPE_VECTOR;
}

/* Tensors and the buffers that a loop carries have lifetimes that a call would hide. */
static bool may_outline(const Op *nest) {
    for (size_t i = 0; i < nest->result_count; i++)
        if (!is_plain_value(op_result(nest, i)))
            return false;
    for (const Op *op = nest; op; op = walk_next(nest, op)) {
        if (op_kind(op) == OP_UNKNOWN || (op->extras && op->extras->successor_count))
            return false;
        for (size_t i = 0; i < op->operand_count; i++)
            if (op_operand(op, i)->type->kind == TYPE_TENSOR)
                return false;
    }
    return true;
}

/* Whether it has many ops and many nests, itself or in a loop that is cut in its turn. */
static bool is_long(const Outliner *o, const Op *parent) {
    Execution execution = execution_of(parent);
    if (execution.threaded || execution.is_team) /* its marks tie it to the loops inside */
        return false;
    size_t ops = 0, nests = 0;
    for (const Op *op = parent; op && ops < o->min_ops; op = walk_next(parent, op))
        ops++;
    for (const Op *op = walk_next(parent, parent); op && ops >= o->min_ops && nests < FEWEST_NESTS;
         op = op_is_loop(op) ? walk_past(parent, op) : walk_next(parent, op))
        nests += !op_is_loop(op) ? 0 : !op_is_loop(parent) && is_long(o, op) ? FEWEST_NESTS : 1;
    return nests >= FEWEST_NESTS;
}

static void cut(Outliner *o, Op *parent, bool is_in_loop) {
    for (Op *op = walk_next(parent, parent), *next; op; op = next) {
        next =
            op_is_loop(op) || op_has(op, ISOLATED) ? walk_past(parent, op) : walk_next(parent, op);
        if (!op_is_loop(op))
            continue;
        bool runs_often = is_in_loop || op->block != op_body(parent);
        if (is_long(o, op))
            cut(o, op, true);
        else if (may_outline(op))
            outline(o, op, runs_often);
    }
}

static void run_outline(PassRun *run, Op *module) {
    Outliner outliner = {run, (size_t)pass_integer(run, OPTION_MIN_OPS, LONG_FUNCTION_OPS),
                         .symbols = {{.arena = run->arena}}, .keys = {.arena = run->arena},
                         .outlined = {.arena = run->arena}};
    OpVec functions = functions_with_bodies(run->arena, module);
    for (size_t i = 0; i < functions.count; i++) {
        Op *function = outliner.caller = functions.items[i];
        if (op_kind(function) != OP_FUNC_FUNC || function_is_outlined(function) ||
            !is_long(&outliner, function))
            continue;
        size_t changes = run->changes, distinct = outliner.outlined.count;
        outliner.last_number = 0;
        cut(&outliner, function, false);
        if (run->changes > changes)
            pass_explain(run, function, "its %zu nests are calls, of %zu new functions",
                         run->changes - changes, outliner.outlined.count - distinct);
    }
}

const PassInfo outline_pass = {
    .name = "outline",
    .summary = "cut a long function into one for each nest, which equal nests share",
    .change_noun = "nests outlined",
    .options = options,
    .option_count = COUNT_OF(options),
    .keeps_execution = true,
    .is_for_cpus = true,
    .run_module = run_outline,
};
