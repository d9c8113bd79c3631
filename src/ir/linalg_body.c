/* The bodies that named linalg ops imply, op for op as MLIR builds them. */
#include "ir/builder.h"
#include "ir/linalg.h"
#include "ir/linalg_named.h"

/* The op that computes a function on each class of type; OP_UNKNOWN or NULL where none does. */
typedef struct {
    const char *name;
    size_t arity;
    OpKind on_floats, on_integers, on_bools;
    const char *on_complex;
} Function;

static const Function functions[] = {
    {"add", 2, OP_ARITH_ADDF, OP_ARITH_ADDI, OP_ARITH_ORI, "complex.add"},
    {"mul", 2, OP_ARITH_MULF, OP_ARITH_MULI, OP_ARITH_ANDI, "complex.mul"},
    {"sub", 2, OP_ARITH_SUBF, OP_ARITH_SUBI, OP_UNKNOWN, "complex.sub"},
    {"div", 2, OP_ARITH_DIVF, OP_ARITH_DIVSI, OP_UNKNOWN, "complex.div"},
    {"div_unsigned", 2, OP_UNKNOWN, OP_ARITH_DIVUI, OP_UNKNOWN, NULL},
    {"max_signed", 2, OP_ARITH_MAXIMUMF, OP_ARITH_MAXSI, OP_ARITH_MAXSI, NULL},
    {"min_signed", 2, OP_ARITH_MINIMUMF, OP_ARITH_MINSI, OP_ARITH_MINSI, NULL},
    {"max_unsigned", 2, OP_UNKNOWN, OP_ARITH_MAXUI, OP_UNKNOWN, NULL},
    {"min_unsigned", 2, OP_UNKNOWN, OP_ARITH_MINUI, OP_UNKNOWN, NULL},
    {"powf", 2, .on_floats = OP_MATH_POWF},
    {"abs", 1, .on_floats = OP_MATH_ABSF},
    {"ceil", 1, .on_floats = OP_MATH_CEIL},
    {"erf", 1, .on_floats = OP_MATH_ERF},
    {"exp", 1, .on_floats = OP_MATH_EXP},
    {"floor", 1, .on_floats = OP_MATH_FLOOR},
    {"log", 1, .on_floats = OP_MATH_LOG},
    {"negf", 1, .on_floats = OP_ARITH_NEGF},
    {"reciprocal", 1, .on_floats = OP_ARITH_DIVF},
    {"round", 1, .on_floats = OP_MATH_ROUND},
    {"rsqrt", 1, .on_floats = OP_MATH_RSQRT},
    {"sqrt", 1, .on_floats = OP_MATH_SQRT},
    {"square", 1, .on_floats = OP_ARITH_MULF},
    {"tanh", 1, .on_floats = OP_MATH_TANH},
    {"select", 3, .on_floats = OP_ARITH_SELECT},
};

typedef struct {
    Builder builder;
    const Op *op;
    bool is_unsigned; /* how casts treat integers */
} Body;

static const Function *function_named(Text name) {
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (text_is(name, functions[i].name))
            return &functions[i];
    return NULL;
}

static const Function *function_of(const Op *op) {
    const char *name = linalg_named(op_kind(op))->function;
    const Attr *kind = op_attr(op, "kind");
    if (name)
        return function_named(text_of(name));
    return kind && kind->kind == ATTR_OPAQUE ? function_named(attr_enum_value(kind)) : NULL;
}

size_t linalg_implied_operand_count(const Op *op) {
    switch (linalg_named(op_kind(op))->formula) {
    case FORMULA_FUNCTION:
        return function_of(op) ? function_of(op)->arity + 1 : 0;
    case FORMULA_PRODUCT:
    case FORMULA_POOL:
        return 3;
    case FORMULA_QUANTIZED:
        return 5;
    case FORMULA_RANDOM:
        return 4;
    default:
        return 2;
    }
}

static Value *build_named(Body *body, const char *name, ValueList operands, const Type *type) {
    Context *cx = body->builder.cx;
    const OpInfo *info = op_info_named(cx, context_name(cx, text_of(name)));
    OpSpec spec = {.info = info, .operands = operands, .results = {&type, 1}};
    return op_result(build(&body->builder, spec), 0);
}

static OpKind cast_kind(const Type *from, const Type *to, bool is_unsigned) {
    bool widens = from->width < to->width;
    if (from->kind == TYPE_INDEX && to->kind == TYPE_INTEGER)
        return OP_ARITH_INDEX_CAST;
    if (from->kind == TYPE_FLOAT && to->kind == TYPE_INTEGER)
        return is_unsigned ? OP_ARITH_FPTOUI : OP_ARITH_FPTOSI;
    if (from->kind == TYPE_INTEGER && to->kind == TYPE_FLOAT)
        return is_unsigned ? OP_ARITH_UITOFP : OP_ARITH_SITOFP;
    if (from->kind != to->kind || from->width == to->width)
        return OP_UNKNOWN;
    if (from->kind == TYPE_FLOAT)
        return widens ? OP_ARITH_EXTF : OP_ARITH_TRUNCF;
    if (from->kind != TYPE_INTEGER)
        return OP_UNKNOWN;
    if (!widens)
        return OP_ARITH_TRUNCI;
    return is_unsigned ? OP_ARITH_EXTUI : OP_ARITH_EXTSI;
}

static Value *cast_scalar(Body *body, Value *value, const Type *type) {
    if (value->type == type)
        return value;
    OpKind kind = cast_kind(value->type, type, body->is_unsigned);
    if (kind == OP_UNKNOWN)
        context_fail(body->builder.cx, body->op->offset, "'%s' cannot convert '%s' to '%s'",
                     body->op->info->name.chars, value->type->text.chars, type->text.chars);
    return build_value(&body->builder, kind, VALUES(value), type);
}

static Value *cast(Body *body, Value *value, const Type *type) {
    if (type->kind != TYPE_COMPLEX || value->type == type)
        return cast_scalar(body, value, type);
    Value *real, *imaginary;
    if (value->type->kind == TYPE_COMPLEX) {
        real = build_named(body, "complex.re", VALUES(value), value->type->element);
        imaginary = build_named(body, "complex.im", VALUES(value), value->type->element);
    } else {
        real = value;
        imaginary = build_float(&body->builder, type_float(body->builder.cx, FLOAT_F32), 0);
    }
    real = cast_scalar(body, real, type->element);
    imaginary = cast_scalar(body, imaginary, type->element);
    return build_named(body, "complex.create", VALUES(real, imaginary), type);
}

static Value *build_one(Builder *b, const Type *type) {
    if (type->format != FLOAT_OTHER)
        return build_float(b, type, 1);
    Attr one = {.kind = ATTR_OPAQUE, .text = text_of("1.000000e+00"), .type = type};
    return build_constant(b, attr_get(b->cx, &one));
}

static Value *apply(Body *body, const Function *function, Value *const *args) {
    Builder *b = &body->builder;
    const Type *type = args[0]->type;
    ValueList operands = {args, function->arity};
    if (function->on_floats == OP_ARITH_SELECT)
        return build_select(b, args[0], args[1], args[2]);
    if (type->kind == TYPE_COMPLEX && function->on_complex)
        return build_named(body, function->on_complex, operands, type);
    OpKind kind = type->kind == TYPE_FLOAT ? function->on_floats : OP_UNKNOWN;
    if (type->kind == TYPE_INTEGER)
        kind = type->width == 1 ? function->on_bools : function->on_integers;
    if (kind == OP_UNKNOWN)
        context_fail(b->cx, b->offset, "'%s' cannot compute '%s' on elements of type '%s'",
                     body->op->info->name.chars, function->name, type->text.chars);
    if (function->arity == 1 && kind == OP_ARITH_DIVF)
        return build_binary(b, kind, build_one(b, type), args[0]);
    if (function->arity == 1 && kind == OP_ARITH_MULF)
        return build_binary(b, kind, args[0], args[0]);
    return build_value(b, kind, operands, type);
}

static Value *combine(Body *body, const char *function, Value *left, Value *right) {
    return apply(body, function_named(text_of(function)), (Value *[]){left, right});
}

static Value *build_centered(Body *body, Value *value, Value *zero_point, const Type *type) {
    value = cast(body, value, type);
    return combine(body, "sub", value, cast(body, zero_point, type));
}

static Value *build_cast_integer(Body *body, int64_t number, const Type *type) {
    return cast(body, build_constant(&body->builder, attr_i64(body->builder.cx, number)), type);
}

static Value *build_loop_index(Body *body, int64_t loop, const Type *type) {
    Context *cx = body->builder.cx;
    Value *index = build_value(&body->builder, OP_LINALG_INDEX, (ValueList){0}, type_index(cx));
    op_set_attr(cx, value_op(index), "dim", attr_i64(cx, loop));
    return cast(body, index, type);
}

/* One step of the linear congruential generator of C's standard. */
static Value *build_random_step(Body *body, Value *index, Value *state) {
    state = combine(body, "add", index, state);
    state = combine(body, "mul", state, build_cast_integer(body, 1103515245, state->type));
    return combine(body, "add", state, build_cast_integer(body, 12345, state->type));
}

/* The arguments are the least value, the greatest, the seed and the output. */
static Value *build_random(Body *body, Value *const *args) {
    Context *cx = body->builder.cx;
    const Type *i32 = type_integer(cx, 32), *f64 = type_float(cx, FLOAT_F64);
    Value *offset = build_cast_integer(body, INT32_MAX, f64);
    Value *column = build_loop_index(body, 1, i32);
    Value *row = build_loop_index(body, 0, i32);
    Value *state = build_random_step(body, column, build_random_step(body, row, args[2]));
    Value *positive = combine(body, "add", offset, cast(body, state, f64));
    Value *range = combine(body, "sub", args[1], args[0]);
    Value *scale = combine(body, "mul", range, build_float(&body->builder, f64, 2.3283064e-10));
    Value *scaled = combine(body, "mul", positive, scale);
    return cast(body, combine(body, "add", scaled, args[0]), args[3]->type);
}

static Value *build_formula(Body *body, Value *const *args, Value *out) {
    Value *left, *right;
    switch (linalg_named(op_kind(body->op))->formula) {
    case FORMULA_CAST:
        return cast(body, args[0], out->type);
    case FORMULA_FUNCTION:
        return apply(body, function_of(body->op), args);
    case FORMULA_PRODUCT:
        left = cast(body, args[0], out->type);
        right = cast(body, args[1], out->type);
        return combine(body, "add", out, combine(body, "mul", left, right));
    case FORMULA_QUANTIZED:
        left = build_centered(body, args[0], args[2], out->type);
        right = build_centered(body, args[1], args[3], out->type);
        return combine(body, "add", out, combine(body, "mul", left, right));
    case FORMULA_POOL:
        right = cast(body, args[0], out->type);
        return apply(body, function_of(body->op), (Value *[]){out, right});
    case FORMULA_RANDOM:
        return build_random(body, args);
    default:
        return args[0];
    }
}

/* linalg.batch_reduce_matmul has a `cast` too, which MLIR ignores. */
static bool casts_unsigned(const Op *op) {
    if (linalg_named(op_kind(op))->formula == FORMULA_POOL)
        return function_of(op)->on_floats == OP_UNKNOWN;
    bool heeds_cast = op_is(op, OP_LINALG_COPY) || op_is(op, OP_LINALG_MATMUL) ||
                      op_is(op, OP_LINALG_BATCH_MATMUL) || op_is(op, OP_LINALG_CONTRACT);
    const Attr *mode = heeds_cast ? op_attr(op, "cast") : NULL;
    return mode && text_is(attr_enum_value(mode), "cast_unsigned");
}

void linalg_build_body(Context *cx, Op *op) {
    assert(linalg_named(op_kind(op))->formula != FORMULA_NONE);
    size_t count = linalg_implied_operand_count(op);
    if (count == 0)
        context_fail(cx, op->offset, "'%s' needs a known 'kind'", op->info->name.chars);
    if (op->operand_count != count)
        context_fail(cx, op->offset, "'%s' needs %zu operands, but has %zu", op->info->name.chars,
                     count, (size_t)op->operand_count);
    Block *block = block_create(cx);
    region_append(op_region(op, 0), block);
    for (size_t i = 0; i < count; i++)
        block_add_argument(cx, block, linalg_element_type(op_operand(op, i)->type));
    Body body = {{cx, block, NULL, op->offset}, op, casts_unsigned(op)};
    Value *result = build_formula(&body, block->args, block->args[count - 1]);
    build_op(&body.builder, OP_LINALG_YIELD, VALUES(result));
}
