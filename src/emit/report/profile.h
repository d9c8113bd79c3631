/* A roofline estimate of one nest: the longer of the times for its arithmetic and its traffic. */
#ifndef PLOOPT_EMIT_REPORT_PROFILE_H
#define PLOOPT_EMIT_REPORT_PROFILE_H

#include "analysis/function_cost.h"
#include "analysis/lanes.h"
#include "emit/report.h"

typedef enum { BOUND_BY_ARITHMETIC, BOUND_BY_LATENCY, BOUND_BY_MEMORY } Bottleneck;

/* The figures are for one run of the nest. */
typedef struct {
    Analysis *analysis;
    const Op *function, *op;
    Estimate runs; /* in one run of the program */
    Estimate arithmetic;
    Estimate touched, traffic; /* bytes: each once, and as they pass a core's own caches */
    const Op *hottest;         /* the innermost loop that takes longest, or the nest itself */
    const Op *threaded;        /* the loop around that which has threads, or NULL */
    LanesVerdict lanes;        /* of `hottest` */
    const Op *strided; /* an access there that misses the cache in each iteration, or NULL */
    Bottleneck bottleneck;
    double cycles; /* of all its runs */
} NestProfile;

NestProfile profile_nest(Analysis *analysis, const Op *function, const Op *nest, Estimate runs,
                         ReportOptions options);

/* From advice.c: the one thing that would help the nest most, as a clause. */
const char *profile_advice(const NestProfile *profile, ReportOptions options);

#endif
