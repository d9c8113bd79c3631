#include "ir/bulk.h"

#include "ir/limits.h"

enum {
    FREE_LENGTH = 16 << 20,
    LENGTH_PER_INPUT_BYTE = 16,
    IMPLIED_DEPTH = 4, /* levels that are not written, such as a function's type and attributes */
};

void bulk_check(Context *cx, Bulk bulk) {
    if (bulk.depth > MAX_NESTING + IMPLIED_DEPTH)
        context_fail(cx, cx->reading_at, "types and attributes nest more than %d deep",
                     MAX_NESTING);
    const Source *source = cx->diagnostics.newest;
    uint64_t input_size = source ? source->base + source->text.length : 0;
    if (bulk.length > FREE_LENGTH + LENGTH_PER_INPUT_BYTE * input_size)
        context_fail(cx, cx->reading_at,
                     "types or attributes are too long once their aliases are written out");
}
