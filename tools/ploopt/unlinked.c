/* Lets the command link while a part of the library is missing. The real definition overrides
 * each of these. */
#include <stdio.h>
#include <stdlib.h>

#define UNLINKED(name)                                                                             \
    void name(void);                                                                               \
    __attribute__((weak)) void name(void) {                                                        \
        fputs("ploopt: " #name " is not in this build\n", stderr);                                 \
        exit(3);                                                                                   \
    }


void verify_module(void);
__attribute__((weak)) void verify_module(void) {}

void *module_facts_compute(void);
__attribute__((weak)) void *module_facts_compute(void) { return NULL; }
