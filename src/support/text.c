#include "support/text.h"

#include <stdio.h>

int text_compare(Text a, Text b) {
    size_t shared = a.length < b.length ? a.length : b.length;
    int order = shared ? memcmp(a.chars, b.chars, shared) : 0;
    return order ? order : (a.length > b.length) - (a.length < b.length);
}

Text text_copy(Arena *arena, Text text) {
    char *chars = arena_alloc_uninitialized(arena, text.length + 1);
    if (text.length)
        memcpy(chars, text.chars, text.length);
    chars[text.length] = '\0';
    return (Text){chars, text.length};
}

const char *text_format(Arena *arena, const char *format, ...) {
    Buffer buffer = {.heap = arena->heap};
    va_list args;
    va_start(args, format);
    buffer_add_vformat(&buffer, format, args);
    va_end(args);
    Text text = text_copy(arena, buffer_text(&buffer));
    buffer_free(&buffer);
    return text.chars;
}

void buffer_grow(Buffer *buffer, size_t extra) {
    if (extra > SIZE_MAX / 4)
        trap_raise(buffer->heap->trap, STATUS_NO_MEMORY);
    size_t capacity = 2 * buffer->capacity + extra + 64;
    buffer->chars = heap_resize(buffer->heap, buffer->chars, capacity);
    buffer->capacity = capacity;
}

void buffer_add_unsigned(Buffer *buffer, uint64_t number) {
    char digits[20];
    size_t start = sizeof digits;
    do {
        digits[--start] = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    buffer_add_text(buffer, (Text){digits + start, sizeof digits - start});
}

void buffer_add_signed(Buffer *buffer, int64_t number) {
    if (number < 0)
        buffer_add_char(buffer, '-');
    buffer_add_unsigned(buffer, number < 0 ? 0 - (uint64_t)number : (uint64_t)number);
}

void buffer_add_vformat(Buffer *buffer, const char *format, va_list args) {
    va_list measuring;
    va_copy(measuring, args);
    int length = vsnprintf(NULL, 0, format, measuring);
    va_end(measuring);
    if (length > 0)
        buffer->length += (size_t)vsnprintf(buffer_reserve(buffer, (size_t)length),
                                            (size_t)length + 1, format, args);
}

void buffer_add_format(Buffer *buffer, const char *format, ...) {
    va_list args;
    va_start(args, format);
    buffer_add_vformat(buffer, format, args);
    va_end(args);
}

Text buffer_text(Buffer *buffer) {
    *buffer_reserve(buffer, 0) = '\0';
    return (Text){buffer->chars, buffer->length};
}

void buffer_free(Buffer *buffer) {
    heap_free(buffer->heap, buffer->chars);
    *buffer = (Buffer){.heap = buffer->heap};
}
