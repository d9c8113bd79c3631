/* A whole C file: what the module holds, its symbols in order, and the lines that open the file. */
#include "emit/c/emitter.h"

/* In vectors, so many ops take a few times as long as waking the threads does. */
enum { USUAL_THREAD_WORK = 1 << 18 };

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

static void survey(Emitter *e, const Op *module) {
    for (const Op *op = module; op; op = walk_next(module, op)) {
        const Attr *reference = symbol_reference(op);
        Op *symbol = reference ? symbols_find(&e->symbols, op, reference) : NULL;
        if (symbol)
            map_put(&e->mentioned, symbol, symbol);
        e->mixes_types |= op_is(op, OP_MEMREF_VIEW);
        e->calls_keep_order |=
            (op_is(symbol, OP_FUNC_FUNC) && !op_body(symbol)) || op_is(op, OP_FUNC_CALL_INDIRECT) ||
            op_is(op, OP_MEMREF_ATOMIC_RMW) || op_is(op, OP_MEMREF_GENERIC_ATOMIC_RMW);
    }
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
        if (op_is(op, OP_BUILTIN_MODULE) || op_is(op, OP_ML_PROGRAM_GLOBAL))
            continue;
        if (op_is_verbatim(op) && !map_get(&e->mentioned, op))
            continue;
        if (!op_is(op, OP_FUNC_FUNC) && !op_is(op, OP_MEMREF_GLOBAL))
            emit_fail(e, "'%s' outside a function has no C form", op->info->name.chars);
        if (linkage_of(op) == LINKAGE_PUBLIC || map_get(&e->mentioned, op) ||
            (linkage_of(op) == LINKAGE_PRIVATE && op_attr(op, "llvm.emit_c_interface")))
            VEC_PUSH(e->arena, &symbols, op);
    }
    return symbols;
}

void emit_c(Context *cx, Arena *arena, Op *module, ModuleFacts *facts, const EmitOptions *options,
            Buffer *out) {
    const Map empty = {.arena = arena};
    Emitter emitter = {.cx = cx,
                       .arena = arena,
                       .facts = facts,
                       .fast_math = options->fast_math,
                       .thread_work =
                           options->thread_work ? (double)options->thread_work : USUAL_THREAD_WORK,
                       .symbols = {empty}},
            *e = &emitter;
    e->meanings = e->symbol_names = e->function_types = e->globals = e->mentioned = empty;
    e->shared_arguments = e->placements = e->frames = e->labels = empty;
    listing_init(&e->listing, arena);
    names_init(&e->names, arena);
    survey(e, module);

    OpVec symbols = needed_symbols(e, module);
    for (Linkage linkage = 0; linkage < LINKAGE_COUNT; linkage++)
        for (size_t i = 0; i < symbols.count; i++)
            if (linkage_of(symbols.items[i]) == linkage)
                declare_symbol(e, symbols.items[i]);
    for (size_t i = 0; i < symbols.count; i++)
        if (op_is(symbols.items[i], OP_MEMREF_GLOBAL))
            emit_global(e, module, symbols.items[i]);
        else
            note_shared_arguments(e, symbols.items[i]);
    for (size_t i = 0; i < symbols.count; i++)
        if (op_is(symbols.items[i], OP_FUNC_FUNC))
            emit_function(e, symbols.items[i]);

    buffer_add(out, "/* Generated by ploopt. */\n");
    buffer_add(out, includes);
    buffer_add(out, options->fast_math ? "" : exact_rounding);
    buffer_add(out, e->uses_openmp ? optional_openmp : "");
    listing_print(&e->listing, out);
}
