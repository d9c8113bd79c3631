#include "transform/temporaries.h"

#include "analysis/extremes.h"
#include "ir/limits.h"
#include "transform/indices.h"

Value *build_temporary(Builder *b, Analysis *analysis, const Type *element,
                       const Linear *const *sizes, size_t rank, Op *last) {
    int64_t shape[MAX_RANK];
    double bytes = (double)type_byte_size(element);
    for (size_t d = 0; d < rank; d++) {
        int64_t most = linear_greatest(&analysis->linears, sizes[d]);
        shape[d] = most > 1 ? most : 1;
        bytes *= (double)shape[d];
    }
    ValueVec dynamic = {0};
    for (size_t d = 0; bytes > (double)machine_near_bytes(analysis->machine) && d < rank; d++) {
        if (sizes[d]->count == 0)
            continue;
        Value *size = build_linear(b, analysis->arena, sizes[d]);
        VEC_PUSH(analysis->arena, &dynamic, size);
        shape[d] = DYNAMIC;
    }
    Value *buffer = build_alloc(b, type_memref(b->cx, element, (int)rank, shape), LIST_OF(dynamic));
    Builder after = builder_after(b->cx, last);
    build_op(&after, OP_MEMREF_DEALLOC, VALUES(buffer));
    return buffer;
}
