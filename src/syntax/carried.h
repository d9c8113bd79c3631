/* Prints what a module carries over from its input: locations, and the aliases of verbatim text. */
#ifndef PLOOPT_SYNTAX_CARRIED_H
#define PLOOPT_SYNTAX_CARRIED_H

#include "syntax/printer.h"

/* ` loc(...)`, if there is one and it is asked for. */
void print_op_location(Printer *pr, const Op *op);
void print_argument_location(Printer *pr, const Value *argument);

/* The definitions that verbatim text needs, as they were written. They come first. */
void print_kept_aliases(Printer *pr, const Op *module);
bool is_alias_kept(Printer *pr, const char *name);

/* The rest of those that name locations. */
void print_location_aliases(Printer *pr, const Op *module);

#endif
