/* -verify-diagnostics: matches diagnostics with comments in the input, as mlir-opt does.
 *
 *   expected-(error|warning|remark|note)[-re] [@+N|@-N|@above|@below|@unknown] {{text}} */
#ifndef PLOOPT_COMMAND_EXPECT_H
#define PLOOPT_COMMAND_EXPECT_H

#include "parts.h"

typedef struct Expectation Expectation;

/* Starts with its first two fields set and the rest zero. */
typedef struct {
    const char *path;
    bool allows_others; /* whether a diagnostic that nothing expects may pass */
    Expectation *items; /* of the current part, by the line that they are for */
    size_t count, capacity;
    size_t lines_before; /* the current part */
    bool has_failed;
} Expectations;

/* Reads the comments of a part. The parts come in order. */
void expectations_begin(Expectations *all, const Parts *part);

/* Ticks the diagnostic off, or reports it. */
void expectations_match(Expectations *all, const ploopt_diagnostic *diagnostic);

/* Reports what did not come. Returns whether the part went as expected. */
bool expectations_end(Expectations *all);

#endif
