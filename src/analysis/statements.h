/* A loop nest as statements. A statement is an op that writes memory, with all the ops in the nest
 * that its operands and its place depend on. Statements may share such ops, loads included. */
#ifndef PLOOPT_ANALYSIS_STATEMENTS_H
#define PLOOPT_ANALYSIS_STATEMENTS_H

#include "analysis/access.h"
#include "analysis/nest.h"
#include "analysis/reduction.h"

/* Bit i stands for statement i, in the order of the text. */
typedef uint64_t StatementSet;

/* A set has room for 64. With MAX_NEST_DEPTH, the limits keep the work on a nest constant. */
enum { MAX_STATEMENTS = 64, MAX_REFERENCES = 192 };

/* An access, with its place in the nest. */
typedef struct {
    Access access;
    ValueList loops; /* the variables of the nest's loops around it, outermost first */
    StatementSet statements;
    /* If its buffer is allocated in the nest, the loops in which each iteration has its own. */
    size_t private_depth;
    Update update; /* the reduction that it is part of, if any; the dependence graph sets it */
} Reference;

typedef struct {
    Op *root;
    /* Why the nest can't be described, as a clause. Then nothing else here may be used. */
    const char *obstacle;
    OpVec writers;             /* one for each statement */
    VEC(Reference) references; /* in the order of the text */
    Map owners;                /* Op -> the StatementSet that needs it */
} Statements;

/* The root is a loop. */
Statements statements_of(Analysis *analysis, Op *root);

StatementSet statements_owning(const Statements *statements, const Op *op);

static inline StatementSet statement_bit(size_t index) { return UINT64_C(1) << index; }

#endif
