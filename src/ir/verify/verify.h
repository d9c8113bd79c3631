/* What the parts of the verifier share. Ops are checked in preorder, each first against its
 * signature and then by the rules of its kind. So a rule may rely on the signature of its op and on
 * all the rules of the ops around it, but on nothing about the ops inside or the ops it uses. */
#ifndef PLOOPT_IR_VERIFY_VERIFY_H
#define PLOOPT_IR_VERIFY_VERIFY_H

#include "ir/limits.h"
#include "ir/signature.h"
#include "ir/symbols.h"

enum { RECENT_OP_COUNT = 61 };

typedef struct {
    Context *cx;
    Arena arena;
    const Op *op; /* the one being checked */
    OperandRange groups[MAX_GROUPS];
    const Op *recent[RECENT_OP_COUNT]; /* by a hash of the kind: ops that fit their signatures */
    Symbols *symbols;
    Map dominance;         /* Block -> its place in the dominator tree, in regions of many blocks */
    Map affine_roles;      /* Value -> AffineRole */
    GenericForm *on_trial; /* that of the op, if a broken rule is to make it unknown */
} Verifier;

/* The message follows the name of the op. */
PRINTF_LIKE(2, 3) _Noreturn void reject(const Verifier *v, const char *format, ...);

static inline void require(const Verifier *v, bool holds, const char *need) {
    if (!holds)
        reject(v, "needs %s", need);
}

/* `what` is a plural noun. */
static inline void require_count(const Verifier *v, const char *what, size_t count, size_t wanted) {
    if (count != wanted)
        reject(v, "has the wrong number of %s: expected %zu, found %zu", what, wanted, count);
}

static inline const Type *operand_type(const Op *op, size_t index) {
    return op_operand(op, index)->type;
}

static inline const Type *result_type(const Op *op, size_t index) {
    return op_result(op, index)->type;
}

/* No layout, or strided<[1]>, which MLIR takes for the same. */
static inline bool has_identity_layout(const Type *memref) {
    const Attr *layout = memref->layout;
    return !layout || (layout->kind == ATTR_STRIDED && layout->integer == 0 &&
                       (layout->count == 0 || (layout->count == 1 && layout->numbers[0] == 1)));
}

static inline bool sizes_may_match(int64_t a, int64_t b) {
    return a == b || a == DYNAMIC || b == DYNAMIC;
}

void require_type(const Verifier *v, const char *what, const Type *type, const Type *wanted);

/* A run of values, or of types, to compare with another. */
typedef struct {
    const char *what; /* a plural noun */
    const Use *uses;
    Value *const *arguments;
    const Value *results;
    const Type *const *types;
    size_t count;
} TypeRun;

TypeRun operand_run(const char *what, const Op *op, OperandRange range);
TypeRun result_run(const Op *op);
TypeRun argument_run(const Block *block, size_t start);
TypeRun type_run(const char *what, TypeList types);
void require_same_types(const Verifier *v, TypeRun found, TypeRun wanted);

/* The terminator of the region must pass on what `wanted` holds. The fault is the terminator's. */
void require_yield(Verifier *v, const Region *region, TypeRun wanted);

/* The block's first `count` arguments are of type index. */
void require_index_arguments(const Verifier *v, const Block *block, size_t count);

/* The results are those of the operands in `outputs` that are tensors. */
void require_tensor_results(const Verifier *v, OperandRange outputs);

/* The list has as many dynamic entries as the group has operands. */
void require_mixed_list(const Verifier *v, const char *name, size_t group);

/* Equal element types, and sizes and ranks that may turn out equal. */
void require_compatible_shapes(const Verifier *v, const Type *a, const Type *b);

/* The group has a subscript for each dimension of the operand just before it. */
void require_subscripts(const Verifier *v, size_t group);

/* The result has as many dynamic sizes as the group has operands. */
void require_dynamic_sizes(const Verifier *v, size_t group);

/* The body's arguments after its induction variables, `inits`, the yield and the results agree. */
void require_carried_values(Verifier *v, size_t variable_count, OperandRange inits);

/* Each region takes no arguments and yields the results. */
void require_branches(Verifier *v);

/* The attribute lists different dimensions, each below `rank`. */
void require_dimension_list(const Verifier *v, const char *name, size_t rank);

void require_loop_rank(const Verifier *v, size_t rank);
void require_iterators(const Verifier *v, const Attr *iterators, size_t loop_count);
void require_reduction_type(const Verifier *v, const Attr *kind, const Type *type);
void require_visibility(const Verifier *v);
void require_distinct_symbols(Verifier *v);
void require_parameter_attrs(const Verifier *v);

/* The op of this kind that the attribute names. */
const Op *require_symbol(Verifier *v, const char *attr_name, OpKind kind);

/* For memref.dma_start and affine.dma_start. */
void require_transfer(const Verifier *v);

void verify_signature(Verifier *v);
void verify_dominance(Verifier *v);

/* Each knows the ops of some dialects, and passes over the rest. */
void verify_scalar_op(Verifier *v);
void verify_shaped_op(Verifier *v);
void verify_view_op(Verifier *v);
void verify_control_op(Verifier *v);
void verify_symbol_op(Verifier *v);
void verify_affine_op(Verifier *v);
void verify_linalg_op(Verifier *v);
void verify_hlo_op(Verifier *v);
void verify_bufferization_op(Verifier *v);
void verify_gpu_op(Verifier *v);
void verify_vector_op(Verifier *v);
void verify_vector_memory_op(const Verifier *v);

#endif
