/* What stands behind the public handles, and the boundary that each public call passes. */
#ifndef PLOOPT_DRIVER_API_H
#define PLOOPT_DRIVER_API_H

#include "driver/pass_manager.h"
#include "ploopt/ploopt.h"

enum { SETTING_COUNT = PLOOPT_PRINT_GENERIC + 1 };

struct ploopt_context {
    Context cx;
    uint64_t settings[SETTING_COUNT];
    Machine target;  /* as it was named */
    Machine machine; /* with PLOOPT_THREAD_WORK in it */
    UserInputVec inputs;
    const char *entry; /* may be NULL */
    ploopt_handler handler;
    void *handler_data;
    Buffer rendered, first_error;
    bool is_exhausted; /* running out of memory may have left anything half built */
};

struct ploopt_source {
    ploopt_context *context;
    const Source *source;
};

/* One run of a pipeline on a module, as far as it decides the result. */
typedef struct {
    Pipeline steps;
    PassSettings settings;
    Choice choice;
} PastRun;

struct ploopt_module {
    ploopt_context *context;
    Op *op; /* NULL after a pipeline failed on it */
    const Source *source;
    Text text; /* the part of the source that it was read from */
    VEC(PastRun) history;
};

/* Runs `body` under the context's trap. */
ploopt_status api_call(ploopt_context *context, void (*body)(void *data), void *data);

/* Reports an error without a place, and raises `status`. */
PRINTF_LIKE(3, 4)
_Noreturn void api_fail(ploopt_context *context, Status status, const char *format, ...);

/* Raises STATUS_BAD_USAGE unless the module is sound and belongs to the context. */
Op *api_module_op(ploopt_context *context, const ploopt_module *module);

/* The inputs, bound to `function` or, if that is NULL, to the entry. NULL if there are none. */
const CallArguments *api_arguments(ploopt_context *context, Op *module, const char *function);

/* The result has no arguments yet. */
CheckOptions api_check_options(const ploopt_context *context);

/* The result points at `check`. */
RunOptions api_run_options(const ploopt_context *context, const CheckOptions *check);

#endif
