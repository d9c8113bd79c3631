/* Arithmetic on indices that count from 0, and loops over them. Constants fold at once, so that
 * what is static can be told from the value. */
#ifndef PLOOPT_PASSES_BLOCK_COUNTS_H
#define PLOOPT_PASSES_BLOCK_COUNTS_H

#include "ir/builder.h"

Value *count_add(Builder *b, Value *left, Value *right);
Value *count_sub(Builder *b, Value *left, Value *right);
Value *count_mul(Builder *b, Value *left, Value *right);
Value *count_min(Builder *b, Value *left, Value *right);
Value *count_max(Builder *b, Value *left, Value *right);

/* The dividend is not negative, and the divisor is positive. */
Value *count_div(Builder *b, Value *left, Value *right);
Value *count_rem(Builder *b, Value *left, Value *right);
Value *count_ceil_div(Builder *b, Value *left, int64_t divisor);

Value *count_plus(Builder *b, Value *value, int64_t constant);
Value *count_times(Builder *b, Value *value, int64_t constant);

/* Builds a loop from 0 to `count`, moves the builder into it and returns its variable. Where the
 * count is 1 there is no loop. */
Value *enter_for(Builder *b, Value *count, const char *name);
Value *enter_parallel(Builder *b, Value *lower, Value *upper, const char *name);

/* One scf.parallel for those of the counts that are not 1. `variables` gets one for each. */
void enter_parallel_nest(Builder *b, Arena *arena, ValueList counts, Value **variables);

/* Moves the builder into an scf.if. */
void enter_if(Builder *b, IntegerPredicate predicate, Value *left, Value *right);

/* A dense buffer that starts on a line of the cache. */
Value *build_scratch(Builder *b, Arena *arena, const Type *element, ValueList sizes,
                     const char *name);

Value *value_named(Context *cx, Value *value, const char *name);

#endif
