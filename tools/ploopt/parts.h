/* Cuts a source into the parts of -split-input-file. */
#ifndef PLOOPT_COMMAND_PARTS_H
#define PLOOPT_COMMAND_PARTS_H

#include <ploopt/ploopt.h>

/* Starts as `(Parts){.source = source, .marker = marker}`. */
typedef struct {
    ploopt_source *source;
    const char *marker; /* NULL for one part */
    size_t count;       /* of the parts so far */
    /* The current part. */
    const char *text;
    size_t start, length;
} Parts;

/* Moves to the next part, if there is one. */
bool parts_next(Parts *parts);

/* The first `needle` that lies wholly between `text` and `end`, or NULL. NULs don't end the text.
 */
const char *find_between(const char *text, const char *end, const char *needle);

#endif
