/* The families of StableHLO and CHLO ops, and their attributes decoded. Any attribute may be asked
 * for: one that is malformed gives a value that the verifier refuses. */
#ifndef PLOOPT_IR_HLO_H
#define PLOOPT_IR_HLO_H

#include "ir/limits.h"
#include "ir/op.h"

static inline bool op_is_hlo(const Op *op) {
    return op_kind(op) >= OP_HLO_ABS && op_kind(op) <= OP_CHLO_ZETA;
}

static inline bool hlo_is_elementwise(OpKind kind) {
    return kind >= OP_HLO_ABS && kind < OP_HLO_CONSTANT;
}

/* Whether ploopt knows what ops of this kind compute. */
static inline bool hlo_is_computed(OpKind kind) {
    return kind >= OP_HLO_ABS && kind < OP_HLO_RETURN;
}

/* The kind of op that computes the same. That is its own, but for a hint about sharding, which is
 * a barrier, and for the custom calls that XLA writes in the place of a CHLO op. */
OpKind hlo_meaning(const Op *op);

/* A tensor of static shape, of booleans, of integers of up to 64 bits, or of f16, bf16, f32 or f64.
 * Only ops on these are verified in full, run and legalized. */
bool hlo_is_plain_type(const Type *type);

/* The first type among the op's operands, results and block arguments that is not plain, or NULL.
 */
const Type *hlo_find_other_type(const Op *op);

/* An `i1` is a boolean, and any other integer is signed unless it is a `ui`. */
typedef enum { HLO_BOOLEAN = 1, HLO_SIGNED = 2, HLO_UNSIGNED = 4, HLO_FLOAT = 8 } HloElementClass;

HloElementClass hlo_element_class(const Type *element);

/* Whether an elementwise op gives booleans, whatever it takes. */
static inline bool hlo_is_test(OpKind kind) {
    return kind == OP_HLO_COMPARE || kind == OP_HLO_IS_FINITE ||
           (kind >= OP_CHLO_IS_INF && kind <= OP_CHLO_IS_POS_INF);
}

/* The classes that an elementwise op computes on. */
unsigned hlo_element_classes(OpKind kind);

enum { HLO_MAX_INPUTS = 3 };

typedef enum { HLO_EQ, HLO_NE, HLO_LT, HLO_LE, HLO_GT, HLO_GE, HLO_NO_DIRECTION } HloDirection;

/* What an elementwise op does to its elements. */
typedef struct {
    OpKind kind;                  /* OP_UNKNOWN if there is none */
    const Type *operand, *result; /* of elements; for a select, `operand` is not the predicate's */
    HloDirection direction;       /* of a comparison */
    bool is_total_order;          /* likewise */
    int64_t exponent_bits, mantissa_bits; /* of reduce_precision */
} HloFunction;

/* For an op whose meaning is elementwise. Also for an lmhlo op, which computes what its namesake
 * does. */
HloFunction hlo_function(const Op *op);

/* Why an elementwise lmhlo op has no meaning for its element types, or NULL. The verifier leaves
 * that open. */
const char *lmhlo_function_fault(const Op *op);

/* A number for each of some dimensions. */
typedef struct {
    int count; /* -1 if the attribute is malformed or too long */
    int64_t items[MAX_RANK];
} DimList;

/* The position of `wanted` in the list, or -1. */
int dim_list_find(const DimList *list, int64_t wanted);

/* The dimensions below `rank` that are in neither list, in order. `second` may be NULL. */
DimList dim_list_others(int rank, const DimList *first, const DimList *second);

DimList dim_list_of_shape(const Type *shaped);

/* An attribute that holds integers. If it is absent: `count` times `otherwise`. */
DimList hlo_list_or(const Op *op, const char *name, int count, int64_t otherwise);
static inline DimList hlo_list(const Op *op, const char *name) {
    return hlo_list_or(op, name, 0, 0);
}

/* Indexed by the operand. The result has the batching dimensions, then the free ones of each. */
typedef struct {
    DimList batching[2], contracting[2];
} HloDot;

/* For dot and dot_general. */
HloDot hlo_dot(const Op *op);

/* What a product or a convolution converts its operands' elements to, and sums in: the result's
 * element type or, among floats, the widest of the three and at least f32. */
const Type *hlo_accumulator_type(Context *cx, const Op *op);

/* A window that slides over an operand, which is first dilated by `base_dilation` and padded. */
typedef struct {
    DimList size, stride, low, high, base_dilation, dilation;
} HloWindow;

/* For select_and_scatter and either dialect's reduce_window, with an entry for each dimension of
 * operand 0. */
HloWindow hlo_window(const Op *op);

/* A running reduction, such as a cumulative sum: each window reaches from its element to one end
 * of a dimension, and into the padding. */
typedef struct {
    int dimension;    /* -1 for any other window */
    bool is_from_end; /* the windows are suffixes, which are folded from the right */
} HloScan;

HloScan hlo_scan(const HloWindow *window, const Type *operand);

/* The size of a dimension with `interior` between its elements and the edges added, or DYNAMIC. */
int64_t hlo_padded_size(int64_t size, int64_t low, int64_t high, int64_t interior);

/* In a kernel, `batch` is the output feature and `feature` the input feature. */
typedef struct {
    int64_t batch, feature;
    DimList spatial;
} HloLayout;

typedef struct {
    HloLayout input, kernel, output;
    HloWindow window; /* an entry for each spatial dimension */
    DimList reversal;
    int64_t feature_groups, batch_groups;
} HloConvolution;

/* Reads `[b, 0, f]x[0, i, o]->[b, 0, f]`. False if that is not what the text is. */
bool hlo_read_layouts(Text text, HloConvolution *convolution);

/* The window's `size` is known only if the kernel is ranked and its layout fits it. */
HloConvolution hlo_convolution(const Op *op);

/* How a gather's result, or a scatter's updates, map to the operand. Their dimensions are those of
 * the `window`, and the others, which go through the indices. */
typedef struct {
    DimList window;           /* offset_dims or update_window_dims */
    DimList collapsed;        /* dimensions of the operand that the window lacks */
    DimList operand_batching; /* likewise, and they run with these of the indices: */
    DimList indices_batching;
    DimList index_map;        /* the operand's dimension for each entry of an index vector */
    int64_t index_vector_dim; /* of the indices; their rank if a vector is one element */
} HloIndexing;

/* Also for lmhlo's gathers. */
HloIndexing hlo_indexing(const Op *op);

/* What a sort sorts along, counted from the front. */
int64_t hlo_sort_dimension(const Op *op);

#endif
