/* Spells the interpreter's values. */
#ifndef PLOOPT_INTERP_SHOW_H
#define PLOOPT_INTERP_SHOW_H

#include "interp/array.h"

/* A float gets the fewest digits that tell it from its neighbours. */
void show_scalar(Buffer *out, const Type *type, Slot value);

/* As in "4x5xf32". */
void show_shape(Buffer *out, const Array *array);

/* As nested lists, such as "[[1, 2], [3, 4]]". */
void show_elements(Interpreter *m, Buffer *out, const Array *array);

#endif
