/* A whole C file: what the module holds, its symbols in order, and the lines that open the file. */
#include "emit/c/entry.h"
#include "emit/c/memory.h"

static const char includes[] = "#include <float.h>\n"
                               "#include <math.h>\n"
                               "#include <stdbool.h>\n"
                               "#include <stdint.h>\n"
                               "#include <stdio.h>\n"
                               "#include <stdlib.h>\n"
                               "#include <string.h>\n";

static const char exact_rounding[] = "\n/* Results are exact only if a * b + c rounds twice. */\n"
                                     "#if defined(__GNUC__) && !defined(__clang__)\n"
                                     "#pragma GCC optimize(\"fp-contract=off\")\n"
                                     "#else\n"
                                     "#pragma STDC FP_CONTRACT OFF\n"
                                     "#endif\n";

static const char no_traps[] =
    "\n/* The program reads no exception flags, so gcc may compute both sides of a choice. */\n"
    "#if defined(__GNUC__) && !defined(__clang__) && !defined(__FAST_MATH__)\n"
    "#pragma GCC optimize(\"no-trapping-math\")\n"
    "#endif\n";

static const char optional_openmp[] =
    "\n/* The OpenMP pragmas only add speed, so a compiler is free to pass over them. */\n"
    "#ifdef __clang__\n"
    "#pragma clang diagnostic ignored \"-Wpass-failed\"\n"
    "#pragma clang diagnostic ignored \"-Wunused-function\" /* a pragma may be the only user */\n"
    "#elif defined(__GNUC__) && !defined(_OPENMP)\n"
    "#pragma GCC diagnostic ignored \"-Wunknown-pragmas\"\n"
    "#endif\n";

static const Attr *symbol_reference(const Op *op) {
    if (op_is(op, OP_FUNC_CALL))
        return op_attr(op, "callee");
    if (op_is(op, OP_MEMREF_GET_GLOBAL))
        return op_attr(op, "name");
    return op_is(op, OP_FUNC_CONSTANT) ? op_attr(op, "value") : NULL;
}

/* Whether the op frees a buffer that no allocation beside it made. */
static bool frees_foreign_buffer(const Op *op) {
    if (!op_is(op, OP_MEMREF_DEALLOC) && !op_is(op, OP_MEMREF_REALLOC))
        return false;
    return !op_is(value_op(memref_root(op_operand(op, 0))), OP_MEMREF_ALLOC);
}

static bool returns_memref(const Op *function) {
    TypeList results = function_type(function)->results;
    for (size_t i = 0; i < results.count; i++)
        if (type_is_memref(results.items[i]))
            return true;
    return false;
}

static void survey(Emitter *e, const Op *module) {
    bool has_interface = false, passes_ownership = false;
    for (const Op *op = module; op; op = walk_next(module, op)) {
        const Attr *reference = symbol_reference(op);
        Op *symbol = reference ? symbols_find(&e->symbols, op, reference) : NULL;
        if (symbol)
            map_put(&e->mentioned, symbol, symbol);
        if (symbol && op_is(op, OP_FUNC_CONSTANT))
            map_put(&e->pointed_to, symbol, symbol);
        e->mixes_types |= op_is(op, OP_MEMREF_VIEW);
        bool is_interface = op_is(op, OP_FUNC_FUNC) && has_c_interface(op);
        has_interface |= is_interface;
        passes_ownership |= frees_foreign_buffer(op) || (is_interface && returns_memref(op));
    }
    e->tracks_allocations = has_interface && passes_ownership;
}

/* In the order of their claims on a name. */
typedef enum { LINKAGE_IMPORTED, LINKAGE_PUBLIC, LINKAGE_PRIVATE, LINKAGE_COUNT } Linkage;

static Linkage linkage_of(const Op *symbol) {
    if (symbol_is_external(symbol))
        return LINKAGE_IMPORTED;
    return symbol_is_private(symbol) ? LINKAGE_PRIVATE : LINKAGE_PUBLIC;
}

/* The functions and globals that the file needs, from nested modules too. */
static OpVec needed_symbols(Emitter *e, Op *module) {
    OpVec symbols = {0};
    for (Op *op = module; op;
         op = op_is(op, OP_BUILTIN_MODULE) ? walk_next(module, op) : walk_past(module, op)) {
        e->op = op;
        if (op_is(op, OP_BUILTIN_MODULE) || op_is(op, OP_ML_PROGRAM_GLOBAL) ||
            op_is(op, OP_SDY_MESH))
            continue;
        if (op_is_verbatim(op) && !map_get(&e->mentioned, op))
            continue;
        if (!op_is(op, OP_FUNC_FUNC) && !op_is(op, OP_MEMREF_GLOBAL))
            emit_fail(e, "'%s' outside a function has no C form", op->info->name.chars);
        if (linkage_of(op) == LINKAGE_PUBLIC || map_get(&e->mentioned, op) ||
            (linkage_of(op) == LINKAGE_PRIVATE && has_c_interface(op)))
            VEC_PUSH(e->arena, &symbols, op);
    }
    return symbols;
}

static void declare_all(Emitter *e, OpVec symbols) {
    for (Linkage linkage = 0; linkage < LINKAGE_COUNT; linkage++)
        for (size_t i = 0; i < symbols.count; i++)
            if (linkage_of(symbols.items[i]) == linkage)
                declare_symbol(e, symbols.items[i]);
    for (size_t i = 0; i < symbols.count; i++)
        note_shared_arguments(e, symbols.items[i]);
    for (size_t i = 0; i < symbols.count; i++)
        if (op_is(symbols.items[i], OP_FUNC_FUNC))
            declare_entries(e, symbols.items[i]);
}

/* Such a function is the computation of a custom call. It has no C form, but the error that helps
 * is the one at the call, so it comes last. */
static bool is_computation(const Op *function) {
    const Block *body = op_body(function);
    return body && op_is(body->last, OP_HLO_RETURN);
}

static void emit_functions(Emitter *e, OpVec symbols, bool computations) {
    for (size_t i = 0; i < symbols.count; i++)
        if (op_is(symbols.items[i], OP_FUNC_FUNC) &&
            is_computation(symbols.items[i]) == computations)
            emit_function(e, map_get(&e->functions, symbols.items[i]));
}

static void print_source(Emitter *e, const Op *module, OpVec symbols, const Output *output) {
    for (size_t i = 0; i < symbols.count; i++)
        if (op_is(symbols.items[i], OP_MEMREF_GLOBAL))
            emit_global(e, module, symbols.items[i]);
    emit_functions(e, symbols, false);
    emit_functions(e, symbols, true);
    buffer_add(output->buffer, "/* Generated by ploopt. */\n");
    buffer_add(output->buffer, includes);
    buffer_add(output->buffer, e->fast_math ? "" : exact_rounding);
    buffer_add(output->buffer, no_traps);
    buffer_add(output->buffer, e->uses_openmp ? optional_openmp : "");
    listing_print(&e->listing, output);
}

void emit_c(Context *cx, Arena *arena, Op *module, ModuleFacts *facts, const EmitOptions *options,
            Buffer *out) {
    const Map empty = {.arena = arena};
    Emitter emitter = {.cx = cx,
                       .arena = arena,
                       .facts = facts,
                       .fast_math = options->fast_math,
                       .is_header = options->header,
                       .symbols = {empty}},
            *e = &emitter;
    e->meanings = e->symbol_names = e->functions = e->function_types = e->globals = empty;
    e->mentioned = e->pointed_to = e->shared_arguments = e->scratch = e->labels = empty;
    listing_init(&e->listing, arena);
    names_init(&e->names, arena);
    survey(e, module);
    OpVec symbols = needed_symbols(e, module);
    declare_all(e, symbols);
    Output output = {out, options->drain, options->drain_data};
    if (options->header)
        print_header(e, symbols, &output);
    else
        print_source(e, module, symbols, &output);
}
