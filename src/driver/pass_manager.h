/* Runs a pipeline over a module, and makes sure of the result. */
#ifndef PLOOPT_DRIVER_PASS_MANAGER_H
#define PLOOPT_DRIVER_PASS_MANAGER_H

#include "driver/pipeline.h"
#include "driver/selection.h"

/* All zeros are the defaults. */
typedef struct {
    PassSettings settings;
    const CheckOptions *check; /* if set, each function is run before and after every pass */
    const Choice *choice;      /* NULL for passes that an output needs, which nothing may limit */
    Remarks *remarks; /* if set, gets the remarks in the place of the context's diagnostics */
    bool verify_each;
    bool summarize;
    void (*before_pass)(void *data, const PassInfo *pass);
    void (*after_pass)(void *data, const PassInfo *pass);
    void *observer_data;
} RunOptions;

/* Takes a verified module and leaves one. Raises STATUS_INTERNAL_ERROR where a pass made invalid
 * IR, and STATUS_CHECK_FAILED where one changed a result. */
void pipeline_run(Context *cx, Pipeline *pipeline, Op *module, const RunOptions *options);

#endif
