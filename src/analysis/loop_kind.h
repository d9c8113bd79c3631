/* Whether the iterations of a loop op, of any dialect, run in order. */
#ifndef PLOOPT_ANALYSIS_LOOP_KIND_H
#define PLOOPT_ANALYSIS_LOOP_KIND_H

#include "analysis/loop.h"

/* A gml_st.loop, whose dimensions differ in that, is neither. */
static inline bool loop_is_uniform(const Op *op) {
    return op_is_loop(op) && !op_is(op, OP_GML_ST_LOOP) && loop_dim_count(op) > 0;
}

static inline bool loop_is_parallel(const Op *op) {
    return loop_is_uniform(op) && iv_is_parallel(op_body(op)->args[0]);
}

/* It has one dimension. */
static inline bool loop_is_sequential(const Op *op) {
    return loop_is_uniform(op) && !iv_is_parallel(op_body(op)->args[0]);
}

#endif
