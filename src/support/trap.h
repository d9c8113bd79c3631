/* The error boundary. Everything is owned by a heap, so abandoning work is one jump. */
#ifndef PLOOPT_SUPPORT_TRAP_H
#define PLOOPT_SUPPORT_TRAP_H

#include <setjmp.h>

typedef enum {
    STATUS_OK,
    STATUS_BAD_INPUT,
    STATUS_BAD_USAGE,
    STATUS_CHECK_FAILED,
    STATUS_NO_MEMORY,
    STATUS_IO_FAILED,
    STATUS_INTERNAL_ERROR,
} Status;

typedef struct {
    jmp_buf *target;
    Status status;
} Trap;

/* Runs `body` and returns what it raised, or STATUS_OK. Calls may nest. */
Status trap_protect(Trap *trap, void (*body)(void *data), void *data);

/* Returns from the innermost trap_protect. */
_Noreturn void trap_raise(Trap *trap, Status status);

#endif
