/* Buffers that ir/placement.h puts in a workspace. Each has memory of its own here, but it dies
 * when another one takes any of its bytes, so a wrong choice shows as a use of a freed buffer. */
#ifndef PLOOPT_INTERP_WORKSPACE_H
#define PLOOPT_INTERP_WORKSPACE_H

#include "interp/array.h"

void workspace_admit(Interpreter *m, const Op *allocation, Allocation *storage);

/* Before a call, whose callee may use a part of the caller's workspace. */
void workspace_lend(Interpreter *m, const Op *call, const Op *callee);
void workspace_forget(Allocation *storage);

#endif
