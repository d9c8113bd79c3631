/* Numbers for linear forms, as the cost model needs them. No proof may rest on one.
 *
 * A form may depend on induction variables and on symbols, which are values and sizes that only a
 * run would tell. A sample picks one iteration of every loop, and the samples spread evenly over
 * any nest, so a mean over them is right for triangles, wavefronts and partial tiles alike. */
#ifndef PLOOPT_ANALYSIS_ESTIMATE_H
#define PLOOPT_ANALYSIS_ESTIMATE_H

#include "analysis/access.h"

/* From best to worst. */
typedef enum {
    SIZES_KNOWN,
    SIZES_BOUNDED, /* a symbol was taken to be as large as the buffers that it indexes allow */
    SIZES_ASSUMED, /* a symbol was taken to be the machine's assumed_size */
} Certainty;

static inline Certainty certainty_worse(Certainty a, Certainty b) { return a > b ? a : b; }

typedef struct {
    double value; /* finite, and not negative */
    Certainty certainty;
} Estimate;

Estimate estimate_add(Estimate a, Estimate b);
Estimate estimate_mul(Estimate a, Estimate b);

/* Sample 0 is the middle of every loop. A prime count keeps samples apart in each dimension. */
enum { SAMPLE_COUNT = 31 };

/* The longest chain of loops whose bounds depend on each other that a sample follows. */
enum { MAX_SAMPLED_DEPTH = 12 };

typedef struct {
    const Atom *iv;
    double value;
} SampledVariable;

/* Starts as `(Sample){.analysis = analysis, .number = number}`. */
typedef struct {
    Analysis *analysis;
    unsigned number;
    const Op *pinned; /* NULL, or a loop that is this far through its iterations, from 0 to 1 */
    double pinned_progress;
    Certainty certainty; /* of all that it was asked so far */
    bool has_varied;     /* whether another sample might have answered differently */
    const Atom *zero;    /* a symbol that is taken to be 0 for the moment */
    SampledVariable known[2 * MAX_SAMPLED_DEPTH]; /* the latest variables that it worked out */
    size_t known_count, next_place, depth, forms_followed;
} Sample;

/* What an atom of kind ATOM_VALUE is if its op's operands are not negative, as they are in bounds.
 * NULL if that does not tell. */
const Linear *symbol_likely_form(Linears *linears, const Atom *symbol);

/* NULL gives the assumed size. */
double sample_value(Sample *sample, const Linear *form);
double sample_atom(Sample *sample, const Atom *atom);

/* The region that an scf.if takes. NULL for any other op, and where only a run would tell. */
const Region *sample_branch(Sample *sample, const Op *choice);

/* Of one run of a loop's dimension. Not negative. */
double sample_trips(Sample *sample, Span span);

#endif
