/* What the parts of bufferize share.
 *
 * One walk goes through a function in the order of its text and gives each tensor a Placement. An
 * op that makes a tensor from a destination writes into the destination's memory if no tensor that
 * lives there is read later. Memory from outside a loop is never written inside it, except that the
 * loop takes over the memory of what it carries; so "later" is simply further on in the text. */
#ifndef PLOOPT_PASSES_BUFFERIZE_BUFFERIZE_H
#define PLOOPT_PASSES_BUFFERIZE_BUFFERIZE_H

#include "analysis/view.h"
#include "ir/tensor_builder.h"
#include "ir/value_map.h"
#include "passes/bufferize/globals.h"
#include "passes/pass.h"

/* A buffer, and the tensors that live in it. */
typedef struct {
    Value *memref;
    const Block *scope; /* the body of the loop or function that may write it; NULL for none */
    bool is_owned;      /* it is ours to free, in the block that defines it */
    bool is_constant;   /* nobody writes it, ever */
    ValueVec tensors;   /* all that may still be read, and some that won't */
    size_t claimed_at;  /* the position of the last op that took it for a result */
    size_t yield_count; /* of the tensors in it that the terminator at hand passes on */
} Backing;

/* A step from a memref to a slice of it. */
typedef struct SliceStep {
    const struct SliceStep *outer;
    size_t depth;
    const Value *whole;
    const MixedIndex *lists; /* the offsets, the sizes, then the strides */
} SliceStep;

/* Where a tensor is. One whose elements are all `fill`, or undefined, is nowhere: it has no
 * backing, and each user that needs memory makes its own. */
typedef struct {
    Backing *backing;
    Value *memref;
    const SliceStep *slice; /* what `memref` covers, in row-major order; NULL for all the backing */
    Value *fill;
    const Type *element;
    int rank;
    const MixedIndex *sizes; /* a value exactly where the type has a `?` */
} Placement;

typedef struct {
    size_t position;
    const Use *use;
} TensorRead;

typedef struct {
    VEC(TensorRead) reads; /* in the order of the text */
    bool needs_buffer;     /* an op that is lowered uses it */
    bool is_returned;
    bool is_kept;  /* its definition stays, so ops that stay can go on using it */
    bool has_copy; /* which is what a return takes, though it is kept */
    Placement placement;
    Block *block; /* where the placement is valid */
} TensorInfo;

typedef struct {
    size_t first, last;
} PositionRange;

typedef struct {
    PassRun *run;
    Context *cx;
    Arena *arena;
    Globals *globals;
    bool prefers_new_buffers; /* to a temporary whose elements the op does not read */
    ValueMap tensors;         /* -> TensorInfo */
    Map positions;            /* an op -> its place in the text */
    VEC(Backing *) backings;
    /* Where the walk is */
    Builder b;
    size_t position;
    const Block *scope;
    VEC(PositionRange) other_branches; /* that can't run once the walk's own branch has */
} Bufferizer;

static inline bool is_tensor(const Value *value) { return value->type->kind == TYPE_TENSOR; }

/* bufferize.c */

/* Rewrites all the block's ops but its terminator, and stops before that. */
void bufferize_block(Bufferizer *z, Block *block);

/* The same for the regions of an op that may run them any number of times. */
void bufferize_regions(Bufferizer *z, Op *op);

/* liveness.c */

/* Finds the uses of each tensor. False if no op is to be lowered. */
bool liveness_compute(Bufferizer *z, Op *function);
TensorInfo *tensor_info(Bufferizer *z, const Value *tensor);
size_t position_of(const Bufferizer *z, const Op *op);

/* Whether a structured op's result depends on the elements of this output. */
bool output_is_read(Context *cx, const Op *op, size_t operand);

/* The step to the slice that an extract_slice takes, or that an insertion fills. */
const SliceStep *slice_step(Bufferizer *z, const Op *op, const Placement *whole);
bool slice_is_of(const SliceStep *step, const Op *op, const Value *whole);
bool slices_are_equal(const Op *a, const Op *b);

/* Whether the op at hand may overwrite `written` of the placement. If `may_evict`, it moves small
 * slices that are in the way to buffers of their own. */
bool may_overwrite(Bufferizer *z, const Placement *target, const SliceStep *written,
                   bool may_evict);

/* placement.c */

Placement placement_of(Bufferizer *z, const Value *tensor);
void place_tensor(Bufferizer *z, Value *tensor, Placement placement);

/* Of a memref that is all of a new backing. */
Placement placement_in(Bufferizer *z, Value *memref, Backing backing);
Placement placement_uniform(Bufferizer *z, const Type *type, const MixedIndex *sizes, Value *fill);
const MixedIndex *sizes_copy(Bufferizer *z, const MixedIndex *sizes, int rank);

/* A new buffer of the same shape: without elements, and with them. */
Placement allocate_like(Bufferizer *z, const Placement *shape);
Placement copy_of(Bufferizer *z, const Placement *source);
void copy_into(Bufferizer *z, const Placement *source, Value *memref);

/* The tensor in memory, to be read: with any layout, and with the identity. */
Placement readable(Bufferizer *z, const Value *tensor);
Placement contiguous(Bufferizer *z, const Value *tensor);

/* Memory in which the op at hand may make a result from the tensor. */
Placement writable(Bufferizer *z, const Value *tensor, bool needs_elements);

/* A buffer with the elements, which a terminator hands on and someone else frees. */
Value *hand_over(Bufferizer *z, const Placement *source);

/* Frees each owned buffer after its last use. */
void free_buffers(Bufferizer *z);

/* ops.c, control.c and boundary.c. A rewrite replaces its op. */

typedef void Rewrite(Bufferizer *z, Op *op);

/* NULL for an op that stays as it is. */
Rewrite *rewrite_for(const Op *op);

Rewrite bufferize_loop, bufferize_branches, bufferize_forall;
Rewrite bufferize_constant, bufferize_to_buffer, bufferize_materialize, bufferize_return;

/* Keeps loops from holding memory for tensors that they only read. */
void prepare_loops(Context *cx, Arena *arena, Op *function);

/* Writes `part` to the slice of `whole` that the insertion names. */
void insert_part(Bufferizer *z, const Op *insertion, const Placement *part, Value *whole);

/* Whether the part is in that slice already. */
bool part_is_in_place(const Op *insertion, const Placement *part, const Placement *whole);

/* Gives a buffer to a tensor whose definition stays. */
void import_tensor(Bufferizer *z, Value *tensor, bool needs_copy);

/* Gives an op that stays the tensors that it uses, and takes in those that it makes. */
void bufferize_around(Bufferizer *z, Op *op);

/* Whether a call takes a constant. Unlike other ops that stay, it wants that in memory. */
bool passes_constant(const Use *use);

bool to_buffer_is_lowered(const Op *op);

#endif
