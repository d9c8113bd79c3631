/* Reading the input, and writing the output so that no failure loses a file. */
#ifndef PLOOPT_COMMAND_FILES_H
#define PLOOPT_COMMAND_FILES_H

#include <ploopt/ploopt.h>

/* Whether the path is NULL or "-". */
bool is_standard_stream(const char *path);

/* NULL, after a complaint, on failure. */
ploopt_source *input_read(ploopt_context *context, const char *path);

/* Standard output is written as it comes. A file's text is held back until all went well.
 * Starts as `(Output){.path = path}`. */
typedef struct {
    const char *path;
    char *bytes;
    size_t length, capacity;
    int error; /* the errno of the first failed write */
} Output;

/* A ploopt_writer. A failure is reported by output_close. */
bool output_write(void *output, const char *bytes, size_t length);

/* Writes the file if `is_complete`. False, after a complaint, if any write failed. */
bool output_close(Output *output, bool is_complete);

#endif
