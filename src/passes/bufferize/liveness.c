/* Which tensors are still to be read, and so which memory may be overwritten. */
#include "ir/linalg.h"
#include "passes/bufferize/bufferize.h"
#include "transform/dead_code.h"

/* A query looks at no more reads of one tensor, and no more tensors, than this, which keeps the
 * pass linear. Past it the answer is a copy. */
enum { MAX_LOOKS = 64 };

TensorInfo *tensor_info(Bufferizer *z, const Value *tensor) {
    void **slot = value_map_slot(&z->tensors, tensor);
    if (!*slot)
        *slot = ARENA_NEW(z->arena, TensorInfo);
    return *slot;
}

size_t position_of(const Bufferizer *z, const Op *op) {
    return *(const size_t *)map_get(&z->positions, op);
}

bool output_is_read(Context *cx, const Op *op, size_t operand) {
    Structured form = linalg_describe(cx, op);
    return (operand < form.body->arg_count && form.body->args[operand]->uses) ||
           !affine_map_is_permutation(form.maps[operand]);
}

static bool reads_elements(Context *cx, const Op *op, size_t operand) {
    if (op_is(op, OP_TENSOR_DIM) || op_is(op, OP_TENSOR_RANK))
        return false;
    return !op_has(op, STRUCTURED) || operand < op->operand_count - linalg_output_count(op) ||
           output_is_read(cx, op, operand);
}

typedef enum { USER_STAYS, USER_IS_LOWERED } UserFate;

static void record_uses(Bufferizer *z, const Op *op, UserFate fate) {
    size_t position = ++z->position;
    map_put(&z->positions, op, arena_copy(z->arena, &position, sizeof position));
    for (size_t i = 0; i < op->operand_count; i++) {
        if (!is_tensor(op_operand(op, i)))
            continue;
        TensorInfo *info = tensor_info(z, op_operand(op, i));
        info->is_returned |= op_is(op, OP_FUNC_RETURN);
        info->needs_buffer |= (fate == USER_IS_LOWERED && !op_is(op, OP_FUNC_RETURN)) ||
                              passes_constant(&op->operands[i]);
        if (fate == USER_STAYS || reads_elements(z->cx, op, i))
            VEC_PUSH(z->arena, &info->reads, (TensorRead){position, &op->operands[i]});
    }
}

static bool record_regions(Bufferizer *z, const Op *parent, UserFate parent_fate) {
    bool has_work = false;
    for (size_t r = 0; r < parent->region_count; r++)
        for (const Block *block = op_region(parent, r)->first; block; block = block->next)
            for (const Op *op = block->first; op; op = op->next) {
                Rewrite *rewrite = parent_fate == USER_IS_LOWERED ? rewrite_for(op) : NULL;
                bool goes_with_parent =
                    op_has(op, TERMINATOR) || op_is(op, OP_TENSOR_PARALLEL_INSERT_SLICE);
                UserFate fate = rewrite || goes_with_parent ? parent_fate : USER_STAYS;
                has_work |= rewrite && rewrite != bufferize_regions;
                record_uses(z, op, fate);
                if (!op_has(op, ISOLATED))
                    has_work |= record_regions(z, op, fate);
            }
    return has_work;
}

bool liveness_compute(Bufferizer *z, Op *function) {
    return record_regions(z, function, USER_IS_LOWERED);
}

/* Slices */

static bool indices_are_equal(MixedIndex a, MixedIndex b) {
    if (a.value && value_as_integer(a.value, &a.constant))
        a.value = NULL;
    if (b.value && value_as_integer(b.value, &b.constant))
        b.value = NULL;
    return a.value == b.value && (a.value || a.constant == b.constant);
}

static bool slice_has_lists(const Op *op, const MixedIndex *lists, size_t rank) {
    Slice slice = slice_describe(op);
    for (size_t d = 0; d < rank; d++)
        if (!indices_are_equal(slice.offsets[d], lists[d]) ||
            !indices_are_equal(slice.sizes[d], lists[rank + d]) ||
            !indices_are_equal(slice.strides[d], lists[2 * rank + d]))
            return false;
    return true;
}

static size_t list_slice(const Op *op, MixedIndex *lists) {
    Slice slice = slice_describe(op);
    size_t rank = op_attr(op, "static_sizes")->count;
    for (size_t d = 0; d < rank; d++) {
        lists[d] = slice.offsets[d];
        lists[rank + d] = slice.sizes[d];
        lists[2 * rank + d] = slice.strides[d];
    }
    return rank;
}

const SliceStep *slice_step(Bufferizer *z, const Op *op, const Placement *whole) {
    MixedIndex *lists = ARENA_ARRAY(z->arena, MixedIndex, 3 * (size_t)whole->rank);
    list_slice(op, lists);
    SliceStep step = {whole->slice, whole->slice ? whole->slice->depth + 1 : 1, whole->memref,
                      lists};
    return arena_copy(z->arena, &step, sizeof step);
}

bool slice_is_of(const SliceStep *step, const Op *op, const Value *whole) {
    return step && step->whole == whole &&
           slice_has_lists(op, step->lists, (size_t)whole->type->rank);
}

bool slices_are_equal(const Op *a, const Op *b) {
    MixedIndex lists[3 * MAX_RANK];
    size_t rank = list_slice(a, lists);
    return slice_has_lists(b, lists, rank);
}

/* Queries */

/* An insertion reads all of its destination but the slice that it fills. */
static bool read_misses(const Use *use, const Value *memref, const SliceStep *written) {
    const Op *user = use->user;
    if ((!op_is(user, OP_TENSOR_INSERT_SLICE) && !op_is(user, OP_TENSOR_PARALLEL_INSERT_SLICE)) ||
        use != &user->operands[1])
        return false;
    for (size_t i = 0; written && i < MAX_LOOKS; i++, written = written->outer)
        if (slice_is_of(written, user, memref))
            return true;
    return false;
}

static bool is_in_other_branch(const Bufferizer *z, size_t position) {
    for (size_t i = 0; i < z->other_branches.count; i++)
        if (position >= z->other_branches.items[i].first &&
            position <= z->other_branches.items[i].last)
            return true;
    return false;
}

static bool minds_write(const Bufferizer *z, const TensorInfo *info, const SliceStep *written) {
    for (size_t i = info->reads.count; i-- > 0;) {
        const TensorRead *read = &info->reads.items[i];
        if (read->position <= z->position)
            return false;
        if (info->reads.count - i > MAX_LOOKS ||
            (!is_in_other_branch(z, read->position) &&
             !read_misses(read->use, info->placement.memref, written)))
            return true;
    }
    return false;
}

/* The copy goes where all the later readers can see it. */
static void evict(Bufferizer *z, Value *tensor) {
    TensorInfo *info = tensor_info(z, tensor);
    Builder here = z->b;
    z->b = builder_before(z->cx, op_ancestor_in(here.before, info->block));
    place_tensor(z, tensor, copy_of(z, &info->placement));
    z->b = here;
}

static size_t depth_of(const SliceStep *step) { return step ? step->depth : 0; }

bool may_overwrite(Bufferizer *z, const Placement *target, const SliceStep *written,
                   bool may_evict) {
    Backing *backing = target->backing;
    if (!backing || backing->scope != z->scope || backing->claimed_at == z->position)
        return false;
    Value *in_the_way[MAX_LOOKS];
    size_t count = 0, looks = 0;
    ValueVec *tensors = &backing->tensors;
    for (size_t i = tensors->count; i-- > 0;) {
        const TensorInfo *info = tensor_info(z, tensors->items[i]);
        if (info->placement.backing != backing || info->reads.count == 0 ||
            VEC_LAST(&info->reads).position <= z->position) {
            tensors->items[i] = tensors->items[--tensors->count];
            continue;
        }
        if (++looks > MAX_LOOKS)
            return false;
        if (!minds_write(z, info, written))
            continue;
        if (!may_evict || depth_of(info->placement.slice) <= depth_of(target->slice) ||
            !op_ancestor_in(z->b.before, info->block))
            return false;
        in_the_way[count++] = tensors->items[i];
    }
    for (size_t i = 0; i < count; i++)
        evict(z, in_the_way[i]);
    return true;
}
