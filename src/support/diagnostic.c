#include "support/diagnostic.h"

/* How much of a long line is shown on either side of the caret. */
enum { EXCERPT_REACH = 120 };

const Source *diagnostics_add_source(Diagnostics *diagnostics, const char *path, Text text) {
    Source *older = diagnostics->newest;
    uint64_t base = older ? (uint64_t)older->base + older->text.length + 1 : NO_OFFSET + 1;
    if (base + text.length >= UINT32_MAX)
        return NULL;
    Source *source = ARENA_NEW(diagnostics->arena, Source);
    source->path = text_copy(diagnostics->arena, text_of(path)).chars;
    source->text = text;
    source->base = (SourceOffset)base;
    source->older = older;
    diagnostics->newest = source;
    return source;
}

static void find_line_starts(Arena *arena, Source *source) {
    Source found = *source; /* so that running out of memory leaves no partial table */
    VEC_PUSH(arena, &found.line_starts, 0);
    for (size_t at = 0; at < source->text.length; at++)
        if (source->text.chars[at] == '\n')
            VEC_PUSH(arena, &found.line_starts, (uint32_t)at + 1);
    *source = found;
}

Place diagnostics_place(Diagnostics *diagnostics, SourceOffset offset) {
    Source *source = diagnostics->newest;
    while (source && source->base > offset)
        source = source->older;
    if (!source)
        return (Place){0};
    if (source->line_starts.count == 0)
        find_line_starts(diagnostics->arena, source);

    const uint32_t *starts = source->line_starts.items;
    uint32_t at = offset - source->base;
    size_t line = 0;
    for (size_t beyond = source->line_starts.count; beyond - line > 1;) {
        size_t middle = line + (beyond - line) / 2;
        *(starts[middle] <= at ? &line : &beyond) = middle;
    }
    size_t end = line + 1 < source->line_starts.count ? starts[line + 1] - 1 : source->text.length;
    if (end > starts[line] && source->text.chars[end - 1] == '\r')
        end--;
    return (Place){source->path, (uint32_t)line + 1, at - starts[line] + 1,
                   (Text){source->text.chars + starts[line], end - starts[line]}};
}

void diagnostics_report(Diagnostics *diagnostics, Severity severity, SourceOffset offset,
                        const char *format, va_list args) {
    if (!diagnostics->handler)
        return;
    diagnostics->message.length = 0;
    buffer_add_vformat(&diagnostics->message, format, args);
    Diagnostic diagnostic = {severity, diagnostics_place(diagnostics, offset),
                             buffer_text(&diagnostics->message)};
    diagnostics->handler(diagnostics->handler_data, &diagnostic);
}

const char *severity_name(Severity severity) {
    static const char *const names[] = {[SEVERITY_ERROR] = "error",
                                        [SEVERITY_WARNING] = "warning",
                                        [SEVERITY_REMARK] = "remark",
                                        [SEVERITY_NOTE] = "note"};
    return names[severity];
}

static bool continues_utf8(char c) { return ((unsigned char)c & 0xC0) == 0x80; }

static void render_excerpt(Buffer *out, Text line, size_t caret) {
    if (caret > line.length)
        caret = line.length;
    size_t start = caret > EXCERPT_REACH ? caret - EXCERPT_REACH : 0;
    size_t end = line.length - caret > EXCERPT_REACH ? caret + EXCERPT_REACH : line.length;
    buffer_add(out, start ? "..." : "");
    for (size_t at = start; at < end; at++) {
        char c = line.chars[at];
        if ((unsigned char)c < ' ' && c != '\t')
            c = '?';
        buffer_add_char(out, c);
    }
    buffer_add(out, end < line.length ? "...\n" : "\n");
    buffer_add(out, start ? "   " : "");
    for (size_t at = start; at < caret; at++)
        if (!continues_utf8(line.chars[at]))
            buffer_add(out, line.chars[at] == '\t' ? "\t" : " ");
    buffer_add(out, "^\n");
}

void diagnostic_render(Buffer *out, const Diagnostic *diagnostic) {
    const Place *place = &diagnostic->place;
    if (place->path)
        buffer_add_format(out, "%s:%lu:%lu: ", place->path, (unsigned long)place->line,
                          (unsigned long)place->column);
    buffer_add_format(out, "%s: %s\n", severity_name(diagnostic->severity),
                      diagnostic->message.chars);
    if (place->path && diagnostic->severity == SEVERITY_ERROR)
        render_excerpt(out, place->line_text, place->column - 1);
}
