/* The remarks of one run of a pipeline. They are held back until its end, so that a refusal which
 * a later step overturned is never shown. */
#ifndef PLOOPT_IR_REMARKS_H
#define PLOOPT_IR_REMARKS_H

#include "ir/op.h"

typedef struct {
    const char *text;
    SourceOffset offset;
    SourceOffset partner; /* of the op that a refusal keeps this one apart from, or NO_OFFSET */
    const Op *op;
    const void *pass;
    size_t step;
    bool is_refusal;
    bool outlived_step; /* its op was still there when its step ended */
} Remark;

/* Starts as `(Remarks){.arena = arena}`. */
typedef struct {
    Arena *arena;
    VEC(Remark) list;
    size_t step, step_start;
} Remarks;

/* Copies the text. A refusal is a remark whose first clause has "not" or begins with "kept". */
void remarks_add(Remarks *remarks, const Op *op, const Op *partner, Text text);

/* The main clause after its first colon, without the evidence and advice that follow. */
const char *remark_reason(Arena *arena, const Remark *remark);

/* Takes back this step's refusals at the op. */
void remarks_retract(Remarks *remarks, const Op *op);

void remarks_end_step(Remarks *remarks, const void *pass);

/* Drops the repeated remarks and the refusals that no longer hold. `module` may be NULL, if the
 * pipeline failed. */
void remarks_settle(Remarks *remarks, const Op *module);

#endif
