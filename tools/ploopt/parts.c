#include "parts.h"

#include <string.h>

const char *find_between(const char *text, const char *end, const char *needle) {
    size_t length = strlen(needle);
    for (; (text = memchr(text, *needle, (size_t)(end - text))); text++)
        if ((size_t)(end - text) >= length && memcmp(text, needle, length) == 0)
            return text;
    return NULL;
}

/* A marker ends its line, or a new comment follows it, as in the output of -print-after-all. */
static const char *find_marker(const char *text, const char *end, const char *marker) {
    for (; (text = find_between(text, end, marker)); text++) {
        const char *rest = text + strlen(marker);
        rest += strspn(rest, " \t\r");
        if (rest == end || *rest == '\n' || strncmp(rest, "//", 2) == 0)
            return text;
    }
    return NULL;
}

bool parts_next(Parts *parts) {
    size_t size;
    const char *whole = ploopt_source_text(parts->source, &size);
    if (parts->count && parts->start + parts->length == size)
        return false;
    if (parts->count++)
        parts->start += parts->length + strlen(parts->marker);
    parts->text = whole + parts->start;
    const char *end = parts->marker ? find_marker(parts->text, whole + size, parts->marker) : NULL;
    parts->length = (size_t)((end ? end : whole + size) - parts->text);
    return true;
}
