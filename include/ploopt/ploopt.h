/* ploopt: reads MLIR text, optimizes its loops, and writes it as IR, C or a picture.
 *
 * A context owns all that is made from it, until it is destroyed. One thread at a time may use a
 * context; separate contexts share nothing. The library never exits or prints, and opens no file
 * but those in which the system describes itself, for the target "native". */
#ifndef PLOOPT_PLOOPT_H
#define PLOOPT_PLOOPT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __GNUC__
#define PLOOPT_API __attribute__((visibility("default")))
#else
#define PLOOPT_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ploopt_context ploopt_context;
typedef struct ploopt_diagnostic ploopt_diagnostic;
typedef struct ploopt_source ploopt_source;
typedef struct ploopt_module ploopt_module;
typedef struct ploopt_pipeline ploopt_pipeline;

/* Each failure comes with an error diagnostic. */
typedef enum {
    PLOOPT_OK = 0,
    PLOOPT_BAD_INPUT = 1,     /* the program is malformed, or can't be run or emitted */
    PLOOPT_BAD_USAGE = 2,     /* a wrong pipeline text or argument */
    PLOOPT_CHECK_FAILED = 3,  /* a function's results differ, or a strict check can't run it */
    PLOOPT_NO_MEMORY = 4,     /* from then on, the context can only be destroyed */
    PLOOPT_IO_FAILED = 5,     /* a reader or writer returned false */
    PLOOPT_INTERNAL_ERROR = 6 /* a pass made invalid IR */
} ploopt_status;

/* Such as "1.2.3". */
PLOOPT_API const char *ploopt_version(void);

/* ---- Contexts ---- */

/* Behaves as realloc does, and as free does when `size` is 0. */
typedef void *(*ploopt_allocator)(void *data, void *memory, size_t size);

/* NULL if there is no memory. */
PLOOPT_API ploopt_context *ploopt_context_create(void);
PLOOPT_API ploopt_context *ploopt_context_create_with(ploopt_allocator allocator, void *data);

/* Accepts NULL. */
PLOOPT_API void ploopt_context_destroy(ploopt_context *context);

/* All start as 0, which is "off" or "the default". */
typedef enum {
    PLOOPT_FAST_MATH = 0,         /* floats may be reassociated and approximated */
    PLOOPT_ARGS_MAY_ALIAS = 1,    /* a function's memref arguments may overlap */
    PLOOPT_EXPLAIN = 2,           /* passes give remarks on what they do and decline */
    PLOOPT_SUMMARIZE = 3,         /* a remark gives each function's costs, before and after */
    PLOOPT_CHECK = 4,             /* each function is run before and after every pass */
    PLOOPT_VERIFY_EACH = 5,       /* the IR is verified after every pass, not only the last */
    PLOOPT_PRINT_LOCAL_SCOPE = 6, /* maps are printed in place, without aliases */
    PLOOPT_PRINT_LOCATIONS = 7,   /* the input's loc(...) are printed */
    PLOOPT_MAX_STEPS = 8,         /* ops that one run of a function may execute */
    PLOOPT_MAX_MEMORY = 9,        /* bytes of buffers that a run may hold at once */
    PLOOPT_SEED = 10,             /* of the arguments that functions are run on */
    PLOOPT_THREAD_WORK = 11,      /* ops that a loop must execute to get threads in C output */
    PLOOPT_CHECK_STRICT = 12,     /* as PLOOPT_CHECK; a function that can't be run fails a check */
    PLOOPT_VECTOR_OPS = 13,       /* passes may build vector ops; set it where the output is C */
    PLOOPT_PRINT_GENERIC = 14     /* every op is printed in generic form */
} ploopt_setting;

PLOOPT_API ploopt_status ploopt_set(ploopt_context *context, ploopt_setting setting,
                                    uint64_t value);

/* Chooses the machine to optimize for, by the text of -target: "generic", which is the default,
 * "avx2", "avx512", "neon", "native" or "tiny", then any fields to override, as in "avx2,l2=512K".
 * It also turns PLOOPT_VECTOR_OPS on. A failure changes nothing. */
PLOOPT_API ploopt_status ploopt_set_target(ploopt_context *context, const char *target);

/* ---- Diagnostics ---- */

typedef enum {
    PLOOPT_ERROR = 0,
    PLOOPT_WARNING = 1,
    PLOOPT_REMARK = 2,
    PLOOPT_NOTE = 3
} ploopt_severity;

/* The diagnostic and its strings last until the handler returns. A handler may call only the
 * ploopt_diagnostic_ functions. No callback may throw or longjmp through the library. */
typedef void (*ploopt_handler)(void *data, const ploopt_diagnostic *diagnostic);

PLOOPT_API void ploopt_set_handler(ploopt_context *context, ploopt_handler handler, void *data);

/* The text of the first error of the latest call that returned a status, or "". */
PLOOPT_API const char *ploopt_last_error(const ploopt_context *context);

PLOOPT_API ploopt_severity ploopt_diagnostic_severity(const ploopt_diagnostic *diagnostic);
PLOOPT_API const char *ploopt_diagnostic_message(const ploopt_diagnostic *diagnostic);

/* NULL, 0 and 0 where it has no place. Lines and columns count from 1, columns in bytes. */
PLOOPT_API const char *ploopt_diagnostic_path(const ploopt_diagnostic *diagnostic);
PLOOPT_API size_t ploopt_diagnostic_line(const ploopt_diagnostic *diagnostic);
PLOOPT_API size_t ploopt_diagnostic_column(const ploopt_diagnostic *diagnostic);

/* "path:line:column: severity: message\n", then for an error the source line and a caret. */
PLOOPT_API const char *ploopt_diagnostic_text(const ploopt_diagnostic *diagnostic);

/* ---- Reading ---- */

/* Parses and verifies a copy of `text`. `path` only names it in diagnostics.
 * Here and below, a handle is set to NULL on failure. */
PLOOPT_API ploopt_status ploopt_parse(ploopt_context *context, const char *path, const char *text,
                                      size_t length, ploopt_module **module);

/* Stores up to `capacity` bytes and sets `length`, to 0 at the end. False means failure. */
typedef bool (*ploopt_reader)(void *data, char *bytes, size_t capacity, size_t *length);

/* Reads a text straight into the context, for input that is large or holds several modules. */
PLOOPT_API ploopt_status ploopt_source_read(ploopt_context *context, const char *path,
                                            ploopt_reader reader, void *data,
                                            ploopt_source **source);

/* A NUL follows the text. */
PLOOPT_API const char *ploopt_source_text(const ploopt_source *source, size_t *length);

/* Parses and verifies `length` bytes from `start`, as one module. */
PLOOPT_API ploopt_status ploopt_source_parse(ploopt_source *source, size_t start, size_t length,
                                             ploopt_module **module);

/* Types are as MLIR spells them, and names are without their `@` or `%`. */
typedef struct {
    const char *name, *signature;
    bool is_public, has_body;
    size_t argument_count, result_count;
    const char *const *argument_names, *const *argument_types, *const *result_types;
} ploopt_function;

/* All the functions of a module, in the order of its text. The list belongs to the context. */
PLOOPT_API ploopt_status ploopt_list_functions(const ploopt_module *module,
                                               const ploopt_function **functions, size_t *count);

/* ---- Inputs ---- */

/* Gives an argument to the entry function, for checks, ploopt_execute, ploopt_compare and the
 * benchmark. `argument` is its name without the `%`, or NULL for the one after the last. `text` is
 * a number; or for an array a shape such as "30x40", whose elements are seeded; or "_" to leave it
 * all to the seed. An input that does not fit fails the call that uses it. */
PLOOPT_API ploopt_status ploopt_add_input(ploopt_context *context, const char *argument,
                                          const char *text);

/* The same from a copy of the bytes of a NumPy .npy file. `path` only names it in diagnostics. */
PLOOPT_API ploopt_status ploopt_add_npy_input(ploopt_context *context, const char *argument,
                                              const char *path, const void *bytes, size_t length);

PLOOPT_API void ploopt_clear_inputs(ploopt_context *context);

/* Names the function that gets the inputs, and the only one that a benchmark runs. With NULL, the
 * default, the inputs go to the one public function that they may be meant for. */
PLOOPT_API ploopt_status ploopt_set_entry(ploopt_context *context, const char *function);

/* ---- Optimizing ---- */

/* The pipeline starts empty. */
PLOOPT_API ploopt_status ploopt_pipeline_create(ploopt_context *context,
                                                ploopt_pipeline **pipeline);

/* Appends passes: "licm,fuse{shift}", or in mlir-opt's words "builtin.module(func.func(cse))".
 * On failure none is appended. */
PLOOPT_API ploopt_status ploopt_pipeline_add(ploopt_pipeline *pipeline, const char *text);

/* The text of the standard pipeline, the command's -O. */
PLOOPT_API const char *ploopt_standard_pipeline(void);

/* The pipeline as text that ploopt_pipeline_add takes. It lasts as long as the context. */
PLOOPT_API ploopt_status ploopt_pipeline_text(ploopt_pipeline *pipeline, const char **text);

/* Each adds to what the passes are limited to: a function, named without its `@`, or the loop that
 * starts on a line of the source. A run fails with PLOOPT_BAD_USAGE if there is none such, unless
 * the module is only a part of its source. */
PLOOPT_API ploopt_status ploopt_pipeline_select_function(ploopt_pipeline *pipeline,
                                                         const char *name);
PLOOPT_API ploopt_status ploopt_pipeline_select_loop(ploopt_pipeline *pipeline, size_t line);

/* Is called after, or before, each pass, and may print the module. */
typedef void (*ploopt_observer)(void *data, const char *pass, const ploopt_module *module);

PLOOPT_API void ploopt_pipeline_observe(ploopt_pipeline *pipeline, ploopt_observer observer,
                                        void *data);

PLOOPT_API void ploopt_pipeline_observe_before(ploopt_pipeline *pipeline, ploopt_observer observer,
                                               void *data);

/* Changes the module in place. After a failure, the module is refused by every call. */
PLOOPT_API ploopt_status ploopt_pipeline_run(ploopt_pipeline *pipeline, ploopt_module *module);

/* What one pass of a pipeline has done, over all runs. */
typedef struct {
    const char *pass;
    const char *change_noun; /* what `changes` counts, such as "loops fused" */
    size_t changes;
    size_t checked, not_checked; /* functions, under PLOOPT_CHECK */
    double seconds;
} ploopt_statistics;

/* False once `index` is past the last pass. */
PLOOPT_API bool ploopt_pipeline_statistics(const ploopt_pipeline *pipeline, size_t index,
                                           ploopt_statistics *statistics);

/* ---- Writing and running ---- */

/* Is given the output piece by piece. False means failure. */
typedef bool (*ploopt_writer)(void *data, const char *bytes, size_t length);

typedef enum {
    PLOOPT_FORMAT_IR = 0,
    PLOOPT_FORMAT_C = 1,
    PLOOPT_FORMAT_DOT = 2,
    /* A C program that compares and times the module as it was read and as it is. */
    PLOOPT_FORMAT_BENCH = 3,
    PLOOPT_FORMAT_H = 4 /* the header of PLOOPT_FORMAT_C, for C and C++ */
} ploopt_format;

/* Writes nothing if the module has no such form. */
PLOOPT_API ploopt_status ploopt_print(const ploopt_module *module, ploopt_format format,
                                      ploopt_writer writer, void *data);

/* Writes what -report does: the module's nests, ranked by their estimated time on the target. */
PLOOPT_API ploopt_status ploopt_report(const ploopt_module *module, ploopt_writer writer,
                                       void *data);

/* Interprets a function on the inputs or on seeded arguments, and writes each result on a line.
 * NULL stands for the entry function if there are inputs, and otherwise for "main". */
PLOOPT_API ploopt_status ploopt_execute(const ploopt_module *module, const char *function,
                                        ploopt_writer writer, void *data);

/* Runs each function of two modules of one context on the same arguments, and counts those that
 * agree and those that can't be run. Either count may be NULL. */
PLOOPT_API ploopt_status ploopt_compare(const ploopt_module *before, const ploopt_module *after,
                                        size_t *checked, size_t *not_checked);

/* ---- Help ---- */

/* Writes a table of the passes, their options and mlir-opt's names for them. */
PLOOPT_API ploopt_status ploopt_list_passes(ploopt_context *context, ploopt_writer writer,
                                            void *data);

/* The names that a pipeline may use, mlir-opt's included. NULL once `index` is past the last. */
PLOOPT_API const char *ploopt_pass_name(size_t index);

/* Of the names that `name_at` gives before its first NULL, the one that `word` is most likely a
 * misspelling of. NULL if none is near. */
PLOOPT_API const char *ploopt_nearest_name(const char *word,
                                           const char *(*name_at)(const void *data, size_t index),
                                           const void *data);

#ifdef __cplusplus
}
#endif

#endif
