#include "support/trap.h"

#include <assert.h>

Status trap_protect(Trap *trap, void (*body)(void *data), void *data) {
    jmp_buf target;
    jmp_buf *outer = trap->target;
    trap->target = &target;
    if (setjmp(target) == 0) {
        body(data);
        trap->status = STATUS_OK;
    }
    trap->target = outer;
    return trap->status;
}

_Noreturn void trap_raise(Trap *trap, Status status) {
    assert(trap->target && status != STATUS_OK);
    trap->status = status;
    longjmp(*trap->target, 1);
}
