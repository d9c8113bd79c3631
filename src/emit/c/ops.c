/* Sends each op to its writer, and writes the few that belong to none. */
#include "emit/c/entry.h"
#include "emit/c/memory.h"
#include "emit/c/text.h"
#include "emit/c/vectors.h"
#include "ir/execution.h"

static void emit_constant(Emitter *e, const Op *op) {
    const Attr *value = op_attr(op, "value");
    (void)c_type(e, op_result(op, 0)->type);
    if (value->kind != ATTR_INTEGER && value->kind != ATTR_FLOAT)
        emit_fail(e, "this constant has no C form");
    bind_known(e, op_result(op, 0), value->bits);
}

static void emit_affine_value(Emitter *e, const Op *op) {
    const AffineMap *map = op_attr(op, "map")->map;
    define(e, op_result(op, 0),
           affine_extreme(e, map, operands_from(e, op, 0), op_is(op, OP_AFFINE_MAX)));
}

/* The sizes of `count` digits. The first, which nothing depends on, may be missing in the op. */
static const CTerm *digit_sizes(Emitter *e, const Op *op, size_t count, size_t first_operand) {
    size_t given = op_attr(op, "static_basis")->count;
    const CTerm *basis = mixed_list(e, op, "static_basis", &first_operand);
    CTerm *sizes = ARENA_ARRAY(e->arena, CTerm, count);
    for (size_t i = 1; i < count; i++)
        sizes[i] = basis[i - (count - given)];
    return sizes;
}

static void emit_delinearize(Emitter *e, const Op *op) {
    const CTerm *sizes = digit_sizes(e, op, op->result_count, 1);
    CTerm rest = operand_term(e, op, 0);
    for (size_t i = op->result_count; i-- > 1;) {
        CTerm size = sizes[i].high > 0 ? sizes[i] : term_integer(e->arena, 1); /* else undefined */
        size.low = size.low > 0 || size.high == 1 ? size.low : 1;
        define(e, op_result(op, i), term_mod(e->arena, rest, size, 64));
        rest = term_floor_div(e->arena, rest, size, 64);
        if (i > 1)
            rest = name_index(e, op_result(op, i), "_rest", rest);
    }
    if (op->result_count)
        define(e, op_result(op, 0), rest);
}

static void emit_linearize(Emitter *e, const Op *op) {
    size_t count = op_segment(op, 0).count;
    const CTerm *sizes = digit_sizes(e, op, count, count);
    CTerm sum = count ? operand_term(e, op, 0) : term_integer(e->arena, 0);
    for (size_t i = 1; i < count; i++) {
        sum = name_index(e, op_result(op, 0), "_part", sum);
        sum = term_wrapping(e->arena, term_wrapping(e->arena, sum, '*', sizes[i], 64), '+',
                            operand_term(e, op, i), 64);
    }
    define(e, op_result(op, 0), sum);
}

static void emit_assert(Emitter *e, const Op *op) {
    CTerm holds = operand_term(e, op, 0);
    if (term_is(holds, 1))
        return;
    LINE(e, "if ($)", prefix(e, "!", holds));
    LINE(e, "    $;", CALL(e, "ploopt_fail", string_literal(e->arena, op_attr(op, "msg")->text)));
}

/* Only a cast that keeps the bits of an integer has a meaning. */
static bool emit_unrealized_cast(Emitter *e, const Op *op) {
    if (op->operand_count != 1 || op->result_count != 1)
        return false;
    const Type *from = op_operand(op, 0)->type, *to = op_result(op, 0)->type;
    if (from == to)
        bind_same(e, op_result(op, 0), op_operand(op, 0));
    else if (type_is_integer_or_index(from) && type_is_integer_or_index(to) &&
             from->width == to->width)
        define(e, op_result(op, 0), wrap_to(e, to, operand_term(e, op, 0)));
    else
        return false;
    return true;
}

static bool emit_simple(Emitter *e, const Op *op) {
    static void (*const writers[OP_KIND_COUNT])(Emitter *, const Op *) = {
        [OP_ARITH_CONSTANT] = emit_constant,
        [OP_AFFINE_APPLY] = emit_affine_value,
        [OP_AFFINE_MIN] = emit_affine_value,
        [OP_AFFINE_MAX] = emit_affine_value,
        [OP_AFFINE_DELINEARIZE_INDEX] = emit_delinearize,
        [OP_AFFINE_LINEARIZE_INDEX] = emit_linearize,
        [OP_CF_ASSERT] = emit_assert,
        [OP_FUNC_CALL] = emit_call,
        [OP_FUNC_CALL_INDIRECT] = emit_call,
        [OP_MEMREF_GET_GLOBAL] = emit_get_global,
        [OP_SCF_FOR] = emit_loop,
        [OP_SCF_PARALLEL] = emit_loop,
        [OP_SCF_FORALL] = emit_loop,
        [OP_AFFINE_FOR] = emit_loop,
        [OP_AFFINE_PARALLEL] = emit_loop};
    OpKind kind = op_kind(op);
    if (writers[kind])
        writers[kind](e, op);
    else if (kind == OP_FUNC_CONSTANT)
        bind_term(e, op_result(op, 0), function_address(e, op));
    else if (kind == OP_INDEX_SIZEOF)
        bind_known(e, op_result(op, 0), op_result(op, 0)->type->width);
    else if ((kind == OP_LLVM_MLIR_UNDEF || kind == OP_UB_POISON) &&
             type_is_scalar(op_result(op, 0)->type))
        bind_known(e, op_result(op, 0), 0);
    else if (op_has(op, ELEMENTWISE) && op_has(op, PURE))
        emit_elementwise(e, op);
    else
        return kind == OP_BUILTIN_UNREALIZED_CONVERSION_CAST && emit_unrealized_cast(e, op);
    return true;
}

/* Tensors cross the boundaries of functions, and are buffers in between. */
static void refuse_tensors(Emitter *e, const Op *op) {
    if (op_is(op, OP_BUFFERIZATION_TO_TENSOR) || op_is(op, OP_BUFFERIZATION_TO_BUFFER) ||
        op_is(op, OP_BUFFERIZATION_DEALLOC_TENSOR) || op_is(op, OP_FUNC_CALL) ||
        op_is(op, OP_FUNC_CALL_INDIRECT))
        return;
    for (size_t i = 0; i < op->operand_count + op->result_count; i++) {
        const Value *value =
            i < op->operand_count ? op_operand(op, i) : op_result(op, i - op->operand_count);
        if (value->type->kind == TYPE_TENSOR)
            emit_fail(e, "'%s' on tensors has no C form", op->info->name.chars);
    }
}

/* Returns the last op that it wrote, since ops on vectors may share a loop. */
static const Op *emit_op(Emitter *e, const Op *op) {
    refuse_tensors(e, op);
    const Op *last = emit_vector_ops(e, op);
    if (last)
        return last;
    if (!emit_simple(e, op) && !emit_access(e, op) && !emit_view(e, op) && !emit_buffer_op(e, op) &&
        !emit_branching(e, op))
        emit_fail(e, "'%s' has no C form", op->info->name.chars);
    return op;
}

/* An op that a whole team of threads runs, or one thread of a team. */
static void emit_construct(Emitter *e, const Op *op, bool is_team) {
    bool was_in_team = e->in_team;
    e->uses_openmp = e->in_team = true;
    plain_line(e, is_team ? "#pragma omp parallel" : "#pragma omp single");
    plain_line(e, "{");
    size_t scope = enter_scope(e);
    unsigned depth = e->loop_depth;
    e->loop_depth = 0; /* so that each thread gets scratch memory of its own */
    emit_op(e, op);
    e->loop_depth = depth;
    leave_scope(e, scope, "}");
    e->in_team = was_in_team;
}

void emit_ops(Emitter *e, const Block *block) {
    for (const Op *op = block->first; op != block->last; op = op->next) {
        e->op = op;
        Execution execution = execution_of(op);
        if (execution.is_team || execution.is_single)
            emit_construct(e, op, execution.is_team);
        else
            op = emit_op(e, op);
    }
    e->op = block->last;
}
