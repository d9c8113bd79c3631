#include "common.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

bool complain(const char *format, ...) {
    va_list args;
    va_start(args, format);
    fputs("ploopt: error: ", stderr);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    va_end(args);
    return false;
}

void *resize(void *memory, size_t count, size_t size) {
    void *resized = count < SIZE_MAX / size ? realloc(memory, count ? count * size : 1) : NULL;
    if (!resized) {
        complain("out of memory");
        exit(EXIT_FAILED);
    }
    return resized;
}

char *format_string(const char *format, ...) {
    va_list args;
    va_start(args, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *string = resize(NULL, size, 1);
    va_start(args, format);
    vsnprintf(string, size, format, args);
    va_end(args);
    return string;
}
