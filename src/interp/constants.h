/* The contents of dense constants and globals. */
#ifndef PLOOPT_INTERP_CONSTANTS_H
#define PLOOPT_INTERP_CONSTANTS_H

#include "interp/array.h"

/* Writes dense elements or a dense_resource to the array. A resource that the file leaves out is
 * given seeded values that depend on its name. */
void constant_write(Interpreter *m, const Attr *value, const Array *array);

/* The buffer of a memref.global, which is made on first use. */
Array *global_array(Interpreter *m, const Op *global);

/* Of a memref.global or ml_program.global. False for any other op, and for NULL. */
bool global_is_mutable(const Op *global);

#endif
