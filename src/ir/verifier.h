/* Checks that IR is well formed. Passes, the printer and the interpreter rely on all of it:
 * a known op that passes has the operands, regions and attributes that its kind calls for. */
#ifndef PLOOPT_IR_VERIFIER_H
#define PLOOPT_IR_VERIFIER_H

#include "ir/symbols.h"

/* Reports the first fault and raises STATUS_BAD_INPUT. */
void verify_module(Context *cx, const Op *module);

/* The same for one op and its regions, in a module that is otherwise sound. */
void verify_part(Context *cx, const Op *root, Symbols *symbols);

#endif
