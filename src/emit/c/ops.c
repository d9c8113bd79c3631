/* Sends each op to its writer, and writes the few that belong to none. */
#include "emit/c/emitter.h"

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

static const char *string_literal(Emitter *e, Text text) {
    enum { LONGEST = 4095 }; /* that C promises to compile */
    size_t length = text.length < LONGEST ? text.length : LONGEST;
    char *literal = arena_alloc(e->arena, 4 * length + 3), *at = literal;
    *at++ = '"';
    for (size_t i = 0; i < length; i++) {
        unsigned char c = (unsigned char)text.chars[i];
        if (c >= ' ' && c <= '~' && !strchr("\"\\?", c)) {
            *at++ = (char)c;
            continue;
        }
        *at++ = '\\';
        for (int shift = 6; shift >= 0; shift -= 3)
            *at++ = (char)('0' + (c >> shift & 7));
    }
    *at = '"';
    return literal;
}

static void emit_assert(Emitter *e, const Op *op) {
    CTerm holds = operand_term(e, op, 0);
    if (term_is(holds, 1))
        return;
    LINE(e, "if (!%s)", holds.text);
    LINE(e, "    ploopt_fail(%s);", string_literal(e, op_attr(op, "msg")->text));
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
        define(e, op_result(op, 0), wrap_to(e, to, operand_term(e, op, 0).text));
    else
        return false;
    return true;
}

static bool emit_single(Emitter *e, const Op *op) {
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
        bind_term(e, op_result(op, 0), term_of(referenced_name(e, op, op_attr(op, "value"))));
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

static bool has_tensor(const Op *op) {
    for (size_t i = 0; i < op->result_count; i++)
        if (op_result(op, i)->type->kind == TYPE_TENSOR)
            return true;
    return false;
}

void emit_ops(Emitter *e, const Block *block) {
    for (const Op *op = block->first; op != block->last; op = op->next) {
        e->op = op;
        if (has_tensor(op))
            emit_fail(e,
                      "'%s' on tensors has no C form; mlir-opt --one-shot-bufferize turns "
                      "them into memrefs",
                      op->info->name.chars);
        if (!emit_single(e, op) && !emit_access(e, op) && !emit_view(e, op) &&
            !emit_buffer_op(e, op) && !emit_branching(e, op))
            emit_fail(e, "'%s' has no C form", op->info->name.chars);
    }
    e->op = block->last;
}
