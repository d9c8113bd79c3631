#include "inputs.h"

#include "common.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_literal(const char *value) {
    char *end;
    (void)strtod(value, &end);
    return !*end || !value[strspn(value, "0123456789x")] || strcmp(value, "_") == 0 ||
           strcmp(value, "true") == 0 || strcmp(value, "false") == 0;
}

static ploopt_status add_file(ploopt_context *context, const char *name, const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) {
        complain("cannot open the input '%s': %s", path, strerror(errno));
        return PLOOPT_IO_FAILED;
    }
    char *bytes = NULL;
    size_t length = 0;
    for (size_t capacity = BUFSIZ; !feof(file) && !ferror(file); capacity *= 2) {
        bytes = resize(bytes, capacity, 1);
        length += fread(bytes + length, 1, capacity - length, file);
    }
    ploopt_status status = PLOOPT_IO_FAILED;
    if (ferror(file))
        complain("cannot read '%s': %s", path, strerror(errno));
    else
        status = ploopt_add_npy_input(context, name, path, bytes, length);
    free(bytes);
    fclose(file);
    return status;
}

/* A `=` behind a `/` is part of a path. */
ploopt_status input_add(ploopt_context *context, const char *item) {
    size_t length = strcspn(item, "=/");
    bool is_named = item[length] == '=';
    int sigil = *item == '%';
    char *name = is_named ? format_string("%.*s", (int)length - sigil, item + sigil) : NULL;
    const char *value = is_named ? item + length + 1 : item;
    ploopt_status status =
        is_literal(value) ? ploopt_add_input(context, name, value) : add_file(context, name, value);
    free(name);
    return status;
}
