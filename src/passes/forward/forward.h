/* The parts of the forward pass. Each adds what it does to the run's changes. */
#ifndef PLOOPT_PASSES_FORWARD_FORWARD_H
#define PLOOPT_PASSES_FORWARD_FORWARD_H

#include "analysis/dependence.h"
#include "passes/pass.h"

/* Gives a load the value that its cell is known to hold, and drops a store that is overwritten
 * before anything reads it. */
void forward_cells(PassRun *run, Analysis *analysis, Op *function);

/* Makes a cell that a sequential loop updates in each iteration a carried value. */
void carry_accumulators(PassRun *run, Analysis *analysis, Op *function);

/* Computes the elements of a temporary where they are read, if that is cheaper than storing them.
 */
void inline_producers(PassRun *run, Analysis *analysis, Op *function);

/* The same, only for masks and other patterns, and for what is read through a roll or made from
 * one. */
void inline_before_fusion(PassRun *run, Analysis *analysis, Op *function);

/* Computes a temporary over the buffer to which it would be copied at the end of a loop's step. */
void overwrite_states(PassRun *run, Analysis *analysis, Op *function);

/* Makes one temporary of two that are stored the same values. */
void merge_twins(PassRun *run, Analysis *analysis, Op *function);

/* Narrows the loops that fill a temporary to the part of it that is read. */
void trim_producers(PassRun *run, Analysis *analysis, Op *function);

/* For temporaries that are filled piece by piece with copies. The first has their readers choose
 * the piece, where cutting their loops will settle the choice. The second has a copied temporary
 * computed in its place. The third is the first for products, which choose as they pack. */
void inline_pieces(PassRun *run, Analysis *analysis, Op *function);
void adopt_pieces(PassRun *run, Analysis *analysis, Op *function);
void inline_pieces_into_products(PassRun *run, Analysis *analysis, Op *function);

/* Reads the source of a copy in place of a temporary that is nothing but that copy. */
void bypass_copies(PassRun *run, Analysis *analysis, Op *function);

/* What these users assume of a buffer's address need not hold of another's in its place. */
bool has_assumed_alignment(const OpVec *users);

#endif
