/* What the handlers of lmhlo ops share. Each faults where the op is not as it expects. */
#ifndef PLOOPT_INTERP_LMHLO_H
#define PLOOPT_INTERP_LMHLO_H

#include "interp/hlo.h"

/* The last operand of an op whose `input_count` + 1 operands are all buffers. */
const Array *lmhlo_output(Interpreter *m, const Instruction *in, size_t input_count);

int64_t lmhlo_integer(Interpreter *m, const Attr *attr);

/* Reads `count` integers from an attribute, each `otherwise` if it is NULL, or from a buffer. */
void lmhlo_list(Interpreter *m, const Attr *list, int count, int64_t otherwise, int64_t *values);
void lmhlo_vector(Interpreter *m, const Array *vector, int count, int64_t *values);

Handler lmhlo_run_gather;

#endif
