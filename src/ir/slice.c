/* Only dimensions of size 1 are dropped. Where several are candidates, they hold the same elements
 * and differ in their strides alone, so the strides in the result's type choose. */
#include "ir/slice.h"

#include "ir/limits.h"

typedef struct {
    int64_t source[MAX_RANK], part[MAX_RANK];
} Strides;

/* Matches from the last dimension back, so that of equal candidates the first is dropped, as in
 * MLIR. `strides` may be NULL. Returns whether each dimension of the part found its own. */
static bool match_dimensions(int rank, const Type *part, const int64_t *sizes,
                             const Strides *strides, bool *is_dropped) {
    int left = part->rank;
    for (int d = rank - 1; d >= 0; d--) {
        bool is_needed = sizes[d] != 1 || left == d + 1;
        bool matches = left > 0 && part->shape[left - 1] == 1 &&
                       (!strides || strides->source[d] == strides->part[left - 1]);
        if (strides && is_needed && sizes[d] == 1 && !matches)
            return false;
        is_dropped[d] = left == 0 || !(is_needed || matches);
        if (strides && sizes[d] != 1 && (left == 0 || part->shape[left - 1] != sizes[d]))
            return false;
        left -= !is_dropped[d];
    }
    return left == 0;
}

void slice_find_dropped(const Type *source, const Type *part, const int64_t *sizes,
                        const int64_t *steps, bool *is_dropped) {
    Strides strides;
    int64_t offset;
    bool has_unit = false;
    for (int d = 0; d < part->rank; d++)
        has_unit |= part->shape[d] == 1;
    if (has_unit && part->rank < source->rank && type_is_memref(source) &&
        type_strides(source, strides.source, &offset) &&
        type_strides(part, strides.part, &offset)) {
        for (int d = 0; d < source->rank; d++)
            strides.source[d] = dynamic_mul(strides.source[d], steps[d]);
        if (match_dimensions(source->rank, part, sizes, &strides, is_dropped))
            return;
    }
    match_dimensions(source->rank, part, sizes, NULL, is_dropped);
}
