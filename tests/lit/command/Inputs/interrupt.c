/* Preloaded: asks the program to end just after it has emptied a file to overwrite it. */
#define _GNU_SOURCE /* NOLINT(*-reserved-identifier,cert-dcl*) */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
FILE *fopen(const char *path, const char *mode) {
    FILE *(*next)(const char *, const char *);
    *(void **)&next = dlsym(RTLD_NEXT, "fopen");
    FILE *file = next(path, mode);
    if (strcmp(mode, "wb") == 0)
        raise(SIGTERM);
    return file;
}
