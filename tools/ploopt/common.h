/* What all of the command's files use: exit statuses, complaints and memory. */
#ifndef PLOOPT_COMMAND_COMMON_H
#define PLOOPT_COMMAND_COMMON_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __GNUC__
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#else
#define PRINTF_LIKE(format_at, first_at)
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_BAD_USAGE = 2 } ExitStatus;

/* Prints "ploopt: error: ..." on a line. Returns false, for the caller to return. */
PRINTF_LIKE(1, 2) bool complain(const char *format, ...);

/* As realloc, but exits if there is no memory. */
void *resize(void *memory, size_t count, size_t size);

/* A new string, which the caller frees. */
PRINTF_LIKE(1, 2) char *format_string(const char *format, ...);

#endif
