/* IR to a Graphviz picture: the nests and buffers of the input, a box around the nests that became
 * one, and an edge wherever two that are left cannot be fused. */
#ifndef PLOOPT_EMIT_DOT_H
#define PLOOPT_EMIT_DOT_H

#include "ir/op.h"

#include <stdbool.h>

/* `input` is a second reading of the text that passes made `result` of. Ops keep their places in
 * that text, which tells what became of each. */
void emit_dot(Context *cx, Arena *arena, Op *input, Op *result, bool args_may_alias, Buffer *out);

#endif
