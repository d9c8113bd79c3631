#include "driver/standard_pipeline.h"

const char *standard_pipeline(void) {
    return /* From tensors to buffers. */
        "inline{tensors},legalize,precompute,bufferize{for-fusion},"
        /* Plain loops in one form, and their rectangular blocks apart from the rest. */
        "lower{warn},simplify{plain},forward{moves},linearize{reshapes},normalize,simplify,"
        "partition,"
        /* Each is marked parallel if it can be, and ordered as memory is. */
        "parallelize,layout,interchange{sums-inside},"
        /* Loops in step. A producer that is inlined may have kept two nests apart. */
        "fuse{for-speed},forward{keep-sums},simplify,linearize{reshapes},fuse{for-speed},forward{"
        "keep-sums},simplify,"
        /* Stencils, and sums across the rows that another loop goes through. */
        "swap,time-tile,fuse{for-speed shift tiles},forward{keep-sums},simplify,parallelize{sums},"
        /* What is left of the temporaries goes into registers and the cache. */
        "shrink,cache-tile,interleave,forward,simplify,linearize,simplify,block,simplify,"
        "forward,licm,simplify,"
        /* How the final loops run. */
        "threads,simd";
}
