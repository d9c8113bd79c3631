/* Array expansion: a buffer that is private to an iteration gains a dimension for each loop, so
 * that it can leave the nest, and its writers and readers can go into different loops.
 *
 *   for i in a..b               t = alloc(b - a)
 *     t = alloc()         ->    for i in a..b
 *     t[] = f(i)                  t[i - a] = f(i)
 *     g(t[])                      g(t[i - a])
 *
 * The new buffer fits in the machine's last cache, or else is so for all but one dimension, which a
 * subscript of the nest runs along: it is then a bounded number of rows of the program's own. */
#ifndef PLOOPT_TRANSFORM_PRIMITIVES_EXPAND_H
#define PLOOPT_TRANSFORM_PRIMITIVES_EXPAND_H

#include "analysis/statements.h"
#include "transform/primitives/primitive.h"

/* The buffer is allocated somewhere in the nest. */
Refusal expand_check(Analysis *analysis, const Statements *nest, Value *buffer);
void buffer_expand(Analysis *analysis, Op *nest, Value *buffer);

#endif
