/* Source files and located messages. The files of a context share one range of offsets, so a
 * place is 32 bits; lines and columns are worked out only when something is reported. */
#ifndef PLOOPT_SUPPORT_DIAGNOSTIC_H
#define PLOOPT_SUPPORT_DIAGNOSTIC_H

#include "support/arena.h"
#include "support/text.h"
#include "support/vec.h"

#include <stdarg.h>
#include <stdint.h>

typedef uint32_t SourceOffset;
enum { NO_OFFSET = 0 };

typedef struct Source {
    const char *path;
    Text text;         /* a NUL follows it */
    SourceOffset base; /* the offset of its first character */
    VEC(uint32_t) line_starts;
    struct Source *older;
} Source;

typedef struct {
    const char *path;      /* NULL where there is no place */
    uint32_t line, column; /* from 1; a column counts bytes */
    Text line_text;
} Place;

typedef enum { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_REMARK, SEVERITY_NOTE } Severity;

typedef struct {
    Severity severity;
    Place place;
    Text message; /* NUL-terminated */
} Diagnostic;

typedef struct {
    Arena *arena;
    Source *newest;
    Buffer message;
    void (*handler)(void *data, const Diagnostic *diagnostic); /* may be NULL */
    void *handler_data;
} Diagnostics;

/* Keeps `text`, which a NUL must follow, without copying it. NULL if the offsets are used up. */
const Source *diagnostics_add_source(Diagnostics *diagnostics, const char *path, Text text);

Place diagnostics_place(Diagnostics *diagnostics, SourceOffset offset);

PRINTF_LIKE(4, 0)
void diagnostics_report(Diagnostics *diagnostics, Severity severity, SourceOffset offset,
                        const char *format, va_list args);

/* `file:line:col: severity: message`, then for an error the source line and a caret. */
void diagnostic_render(Buffer *out, const Diagnostic *diagnostic);

const char *severity_name(Severity severity);

#endif
