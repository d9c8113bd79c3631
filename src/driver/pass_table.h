/* The passes by name: ploopt's own, from passes.def, and mlir-opt's names for them. */
#ifndef PLOOPT_DRIVER_PASS_TABLE_H
#define PLOOPT_DRIVER_PASS_TABLE_H

#include "passes/pass.h"

typedef struct {
    const char *name;
    const char *pass;
    const char *options; /* what the name implies; the user's options override them */
} PassAlias;

/* Each is NULL for an unknown name. */
const PassInfo *pass_named(Text name);
const PassAlias *pass_alias_named(Text name);

/* ploopt's name for an option that mlir-opt calls so. Any other name stands for itself. */
Text pass_option_named(Text name);

/* Each is NULL once `index` is past the last. The names are the passes', then the aliases'. */
const PassInfo *pass_at(size_t index);
const char *pass_name_at(size_t index);

/* The text of -list-passes. */
void pass_table_describe(Buffer *out);

#endif
