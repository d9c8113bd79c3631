/* Finds what a symbol reference names. */
#ifndef PLOOPT_IR_SYMBOLS_H
#define PLOOPT_IR_SYMBOLS_H

#include "ir/op.h"

/* Starts as `(Symbols){.tables = {.arena = arena}}`. Each table is indexed when it is first asked,
 * so symbols added to it later are not seen. */
typedef struct {
    Map tables;
} Symbols;

/* The op that `reference` names, in the symbol table nearest around `user`, or NULL. */
Op *symbols_find(Symbols *symbols, const Op *user, const Attr *reference);

/* Whether it may hand a function to code that ploopt does not follow. */
static inline bool op_may_name_functions(const Op *op) {
    return op_is(op, OP_FUNC_CONSTANT) || op_is(op, OP_UNKNOWN) || op_is(op, OP_HLO_CUSTOM_CALL) ||
           op_is(op, OP_HLO_COMPOSITE);
}

/* Its `sym_name`, or empty text. */
Text symbol_name(const Op *op);
bool symbol_is_private(const Op *op);

const Type *function_type(const Op *function);

/* At any depth of the module, in the order of the text. */
OpVec functions_with_bodies(Arena *arena, Op *module);

#endif
