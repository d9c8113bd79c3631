/* Input past one of these is refused, so code may recurse and size arrays by them. */
#ifndef PLOOPT_IR_LIMITS_H
#define PLOOPT_IR_LIMITS_H

enum {
    MAX_NESTING = 256,        /* regions in regions; types and attributes in one another */
    MAX_AFFINE_DEPTH = 512,   /* the height of one affine expression */
    MAX_AFFINE_INPUTS = 1024, /* the dimensions and symbols of one map */
    MAX_RANK = 32,            /* dimensions of a shaped type, a loop or a linalg op */
    MAX_LANES = 1 << 16,      /* of a vector that is taken apart, run or given a C form */
};

#endif
