/* Slices of text, and a buffer to build text in. */
#ifndef PLOOPT_SUPPORT_TEXT_H
#define PLOOPT_SUPPORT_TEXT_H

#include "support/arena.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __GNUC__
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#else
#define PRINTF_LIKE(format_at, first_at)
#endif

/* Not necessarily NUL-terminated. */
typedef struct {
    const char *chars;
    size_t length;
} Text;

/* The two arguments of a "%.*s". */
#define TEXT_ARGS(text) (int)(text).length, (text).chars

static inline Text text_of(const char *string) { return (Text){string, strlen(string)}; }

static inline bool text_equal(Text a, Text b) {
    return a.length == b.length && (a.length == 0 || memcmp(a.chars, b.chars, a.length) == 0);
}

static inline bool text_is(Text text, const char *string) {
    return text_equal(text, text_of(string));
}

static inline bool text_starts_with(Text text, const char *prefix) {
    size_t length = strlen(prefix);
    return text.length >= length && memcmp(text.chars, prefix, length) == 0;
}

/* Orders by bytes, as strcmp does. */
int text_compare(Text a, Text b);

/* These results are NUL-terminated. */
Text text_copy(Arena *arena, Text text);
PRINTF_LIKE(2, 3) const char *text_format(Arena *arena, const char *format, ...);

/* Starts as `(Buffer){.heap = heap}`. Set `length` to 0 to reuse it. */
typedef struct {
    Heap *heap;
    char *chars;
    size_t length, capacity;
} Buffer;

void buffer_grow(Buffer *buffer, size_t extra);

/* Room for `extra` more characters. The caller adds what it wrote to `length`. */
static inline char *buffer_reserve(Buffer *buffer, size_t extra) {
    if (extra >= buffer->capacity - buffer->length)
        buffer_grow(buffer, extra);
    return buffer->chars + buffer->length;
}

static inline void buffer_add_char(Buffer *buffer, char c) {
    *buffer_reserve(buffer, 1) = c;
    buffer->length++;
}

static inline void buffer_add_text(Buffer *buffer, Text text) {
    if (text.length)
        memcpy(buffer_reserve(buffer, text.length), text.chars, text.length);
    buffer->length += text.length;
}

static inline void buffer_add(Buffer *buffer, const char *string) {
    buffer_add_text(buffer, text_of(string));
}

void buffer_add_signed(Buffer *buffer, int64_t number);
void buffer_add_unsigned(Buffer *buffer, uint64_t number);
PRINTF_LIKE(2, 3) void buffer_add_format(Buffer *buffer, const char *format, ...);
PRINTF_LIKE(2, 0) void buffer_add_vformat(Buffer *buffer, const char *format, va_list args);

/* NUL-terminated, and valid until the buffer changes. */
Text buffer_text(Buffer *buffer);
void buffer_free(Buffer *buffer);

#endif
