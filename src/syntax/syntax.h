/* Text to IR and back. */
#ifndef PLOOPT_SYNTAX_SYNTAX_H
#define PLOOPT_SYNTAX_SYNTAX_H

#include "ir/op.h"

/* Reads `part`, a slice of the source's text, as one module, wrapping loose ops in one.
 * Reports the first fault and raises STATUS_BAD_INPUT. The result is not yet verified. */
Op *parse_module(Context *cx, const Source *source, Text part);

typedef struct {
    bool local_scope; /* maps in place, without aliases */
    bool locations;
    bool generic; /* every op in generic form */
    /* If set, is called whenever the buffer has grown large, and empties it. */
    void (*drain)(void *data, Buffer *out);
    void *drain_data;
} PrintOptions;

/* Appends the text of a verified module. */
void print_module(Context *cx, const Op *module, const PrintOptions *options, Buffer *out);

#endif
