/* The libFuzzer target. Any text is refused or read; what is read prints as a fixed point, survives
 * a pipeline that its bytes choose, computes the same afterwards, and can be emitted. Bytes that
 * start as a .npy file does are tried as the input of a function. */
#include "ploopt/ploopt.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct {
    char *bytes;
    size_t length;
} Output;

static bool append(void *data, const char *bytes, size_t length) {
    Output *output = data;
    char *longer = realloc(output->bytes, output->length + length);
    if (!longer)
        return false;
    memcpy(longer + output->length, bytes, length);
    *output = (Output){longer, output->length + length};
    return true;
}

static bool discard(void *data, const char *bytes, size_t length) {
    (void)data, (void)bytes, (void)length;
    return true;
}

static void require(bool holds, ploopt_context *context, const char *what) {
    if (holds)
        return;
    fprintf(stderr, "%s\n%s", what, ploopt_last_error(context));
    abort();
}

static void require_fixed_point(ploopt_context *context, const ploopt_module *module) {
    Output first = {0}, second = {0};
    ploopt_module *again = NULL;
    require(!ploopt_print(module, PLOOPT_FORMAT_IR, append, &first) &&
                !ploopt_parse(context, "printed", first.bytes, first.length, &again) &&
                !ploopt_print(again, PLOOPT_FORMAT_IR, append, &second),
            context, "the printed text cannot be read");
    require(first.length == second.length &&
                (first.length == 0 || memcmp(first.bytes, second.bytes, first.length) == 0),
            context, "printing is not a fixed point");
    free(first.bytes);
    free(second.bytes);
}

static const char *choose_pass(size_t choice) {
    static const char *const with_options[] = {"tile{sizes=2,3,2}", "tile-fuse{sizes=3,2}",
                                               "fuse{shift}"};
    size_t count = 1;
    while (ploopt_pass_name(count))
        count++;
    const char *name = ploopt_pass_name(choice % count);
    for (size_t i = 0; i < sizeof with_options / sizeof *with_options; i++)
        if (strncmp(with_options[i], name, strlen(name)) == 0 &&
            with_options[i][strlen(name)] == '{')
            return with_options[i];
    return name;
}

/* The standard pipeline, or three passes. */
static ploopt_pipeline *choose_pipeline(ploopt_context *context, size_t choice) {
    ploopt_pipeline *pipeline = NULL;
    ploopt_status status = ploopt_pipeline_create(context, &pipeline);
    if (choice & 1)
        status |= ploopt_pipeline_add(pipeline, ploopt_standard_pipeline());
    for (int i = 0; !(choice & 1) && i < 3; i++)
        status |= ploopt_pipeline_add(pipeline, choose_pass(choice >> (1 + 7 * i)));
    require(status == PLOOPT_OK, context, "the pipeline is refused");
    return pipeline;
}

static void optimize(ploopt_context *context, ploopt_module *module, size_t choice) {
    ploopt_set(context, PLOOPT_EXPLAIN, choice & 1);
    ploopt_set(context, PLOOPT_SUMMARIZE, choice & 1);
    ploopt_set(context, PLOOPT_FAST_MATH, (choice & 6) == 2);
    ploopt_set(context, PLOOPT_CHECK, (choice & 6) == 4);
    ploopt_set_target(context, choice % 3 ? "tiny" : "generic");
    ploopt_set(context, PLOOPT_MAX_STEPS, 2000);
    ploopt_set(context, PLOOPT_MAX_MEMORY, 1 << 16);
    ploopt_status status = ploopt_pipeline_run(choose_pipeline(context, choice >> 3), module);
    require(status == PLOOPT_OK || status == PLOOPT_BAD_INPUT, context, "a pass went wrong");
    if (status != PLOOPT_OK)
        return;
    require_fixed_point(context, module);
    ploopt_set(context, PLOOPT_CHECK, false);
    static const ploopt_format formats[] = {PLOOPT_FORMAT_C, PLOOPT_FORMAT_DOT, PLOOPT_FORMAT_C,
                                            PLOOPT_FORMAT_BENCH};
    status = ploopt_print(module, formats[choice % 4], discard, NULL);
    require(status == PLOOPT_OK || status == PLOOPT_BAD_INPUT, context, "emitting went wrong");
}

static void try_as_input(ploopt_context *context, const uint8_t *data, size_t size) {
    static const char *const types[] = {
        "memref<?x?xf32>", "memref<?x3xf64, strided<[?, 2], offset: 1>>",
        "tensor<*xf32>",   "tensor<?xi1>",
        "memref<?xi5>",    "memref<?xindex>",
        "tensor<?xf16>",   "f32"};
    if (ploopt_add_npy_input(context, NULL, "input.npy", data, size) != PLOOPT_OK)
        return;
    ploopt_set(context, PLOOPT_MAX_STEPS, 20000);
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        char text[256];
        int length = snprintf(text, sizeof text, "func.func @f(%%x: %s) { return }", types[i]);
        ploopt_module *module = NULL;
        require(!ploopt_parse(context, "f", text, (size_t)length, &module), context,
                "@f is refused");
        ploopt_status ran = ploopt_execute(module, NULL, discard, NULL);
        ploopt_status printed = ploopt_print(module, PLOOPT_FORMAT_BENCH, discard, NULL);
        require(ran <= PLOOPT_BAD_INPUT && printed <= PLOOPT_BAD_INPUT, context,
                "an input went wrong");
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ploopt_context *context = ploopt_context_create();
    ploopt_module *module;
    size_t choice = 0;
    for (size_t i = 0; i < size; i++)
        choice = choice * 31 + data[i];
    if (size > 0 && data[0] == 0x93) {
        try_as_input(context, data, size);
    } else if (ploopt_parse(context, "input", (const char *)data, size, &module) == PLOOPT_OK) {
        require_fixed_point(context, module);
        optimize(context, module, choice);
    }
    ploopt_context_destroy(context);
    return 0;
}
