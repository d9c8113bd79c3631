/* Runs several rows of a nest through one inner loop, where register tiles do not apply. */
#ifndef PLOOPT_PASSES_BLOCK_ROWS_H
#define PLOOPT_PASSES_BLOCK_ROWS_H

#include "analysis/nest.h"
#include "passes/pass.h"

/* `rows` is how many, or 0 to have that chosen. Returns whether it changed the nest. */
bool block_rows(PassRun *run, Analysis *analysis, Nest *nest, int64_t rows);

#endif
