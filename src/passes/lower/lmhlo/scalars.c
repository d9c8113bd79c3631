#include "passes/lower/lmhlo/scalars.h"

#include "analysis/lmhlo.h"
#include "ir/scalar.h"

typedef enum { OF_FLOATS, OF_SIGNED, OF_UNSIGNED, FAMILY_COUNT } Family;

/* The op that does the work, or most of it. OP_UNKNOWN where the family has none. */
static const OpKind scalar_kinds[OP_KIND_COUNT][FAMILY_COUNT] = {
    [OP_LMHLO_ABS] = {OP_MATH_ABSF, OP_MATH_ABSI, OP_MATH_ABSI},
    [OP_LMHLO_ADD] = {OP_ARITH_ADDF, OP_ARITH_ADDI, OP_ARITH_ADDI},
    [OP_LMHLO_AND] = {OP_UNKNOWN, OP_ARITH_ANDI, OP_ARITH_ANDI},
    [OP_LMHLO_CEIL] = {OP_MATH_CEIL},
    [OP_LMHLO_COMPARE] = {OP_ARITH_CMPF, OP_ARITH_CMPI, OP_ARITH_CMPI},
    [OP_LMHLO_COSINE] = {OP_MATH_COS},
    [OP_LMHLO_DIVIDE] = {OP_ARITH_DIVF, OP_ARITH_DIVSI, OP_ARITH_DIVUI},
    [OP_LMHLO_EXPONENTIAL] = {OP_MATH_EXP},
    [OP_LMHLO_FLOOR] = {OP_MATH_FLOOR},
    [OP_LMHLO_IS_FINITE] = {OP_MATH_ISFINITE},
    [OP_LMHLO_LOG] = {OP_MATH_LOG},
    [OP_LMHLO_MAXIMUM] = {OP_ARITH_MAXIMUMF, OP_ARITH_MAXSI, OP_ARITH_MAXUI},
    [OP_LMHLO_MINIMUM] = {OP_ARITH_MINIMUMF, OP_ARITH_MINSI, OP_ARITH_MINUI},
    [OP_LMHLO_MULTIPLY] = {OP_ARITH_MULF, OP_ARITH_MULI, OP_ARITH_MULI},
    [OP_LMHLO_NEGATE] = {OP_ARITH_NEGF, OP_ARITH_SUBI, OP_ARITH_SUBI},
    [OP_LMHLO_NOT] = {OP_UNKNOWN, OP_ARITH_XORI, OP_ARITH_XORI},
    [OP_LMHLO_OR] = {OP_UNKNOWN, OP_ARITH_ORI, OP_ARITH_ORI},
    [OP_LMHLO_POWER] = {OP_MATH_POWF, OP_MATH_IPOWI},
    [OP_LMHLO_REMAINDER] = {OP_ARITH_REMF, OP_ARITH_REMSI, OP_ARITH_REMUI},
    [OP_LMHLO_RSQRT] = {OP_MATH_RSQRT},
    [OP_LMHLO_SIGN] = {OP_MATH_COPYSIGN, OP_ARITH_MINSI, OP_ARITH_MINUI},
    [OP_LMHLO_SQRT] = {OP_MATH_SQRT},
    [OP_LMHLO_SUBTRACT] = {OP_ARITH_SUBF, OP_ARITH_SUBI, OP_ARITH_SUBI},
    [OP_LMHLO_TANH] = {OP_MATH_TANH},
};

typedef struct {
    const char *name;
    FloatPredicate of_floats;
    IntegerPredicate of_signed, of_unsigned;
} Comparison;

static const Comparison comparisons[] = {
    {"EQ", CMPF_OEQ, CMPI_EQ, CMPI_EQ},   {"NE", CMPF_UNE, CMPI_NE, CMPI_NE},
    {"LT", CMPF_OLT, CMPI_SLT, CMPI_ULT}, {"LE", CMPF_OLE, CMPI_SLE, CMPI_ULE},
    {"GT", CMPF_OGT, CMPI_SGT, CMPI_UGT}, {"GE", CMPF_OGE, CMPI_SGE, CMPI_UGE},
};

static Family family_of(const Type *type) {
    if (type->kind == TYPE_FLOAT)
        return OF_FLOATS;
    return type->signedness == UNSIGNED || type->width == 1 ? OF_UNSIGNED : OF_SIGNED;
}

/* An enum is a string, or a word in an attribute of the mhlo dialect. */
static bool attr_mentions(const Attr *attr, const char *word) {
    return attr && (attr->kind == ATTR_STRING || attr->kind == ATTR_OPAQUE) &&
           strstr(attr->text.chars, word);
}

static const Comparison *comparison_of(const Op *op) {
    for (size_t i = 0; i < COUNT_OF(comparisons); i++)
        if (attr_mentions(op_attr(op, "comparison_direction"), comparisons[i].name))
            return &comparisons[i];
    return NULL;
}

static const Type *element_of(const Op *op, size_t operand) {
    return op_operand(op, operand)->type->element;
}

static bool is_boolean(const Type *type) { return type->kind == TYPE_INTEGER && type->width == 1; }

static bool elements_fit(const Op *op) {
    const Type *first = element_of(op, 0), *result = lmhlo_result(op)->type->element;
    if (op_is(op, OP_LMHLO_SELECT))
        return is_boolean(first) && element_of(op, 1) == result && element_of(op, 2) == result;
    if (element_of(op, op->operand_count - 2) != first)
        return false;
    if (op_is(op, OP_LMHLO_COMPARE) || op_is(op, OP_LMHLO_IS_FINITE))
        return is_boolean(result);
    return op_is(op, OP_LMHLO_CONVERT) || result == first;
}

const char *pointwise_refusal(const Op *op) {
    const Type *type = element_of(op, 0);
    if (!elements_fit(op))
        return "its element types do not fit together";
    if (op_is(op, OP_LMHLO_COPY) || op_is(op, OP_LMHLO_SELECT))
        return NULL;
    if (!scalar_type_is_supported(type) ||
        !scalar_type_is_supported(lmhlo_result(op)->type->element) ||
        (!op_is(op, OP_LMHLO_CONVERT) && scalar_kinds[op_kind(op)][family_of(type)] == OP_UNKNOWN))
        return "it has no scalar form for its element type";
    if (op_is(op, OP_LMHLO_COMPARE) &&
        (!comparison_of(op) || attr_mentions(op_attr(op, "compare_type"), "TOTALORDER")))
        return "its kind of comparison is not known";
    return NULL;
}

/* arith takes no `si` and `ui` types. */
static const Type *signless(Context *cx, const Type *type) {
    return type->kind == TYPE_INTEGER ? type_integer(cx, type->width) : type;
}

static Value *build_cast(Builder *b, OpKind kind, Value *value, const Type *type) {
    return value->type == type ? value : build_value(b, kind, VALUES(value), type);
}

static Value *retyped(Builder *b, Value *value, const Type *type) {
    return build_cast(b, OP_BUILTIN_UNREALIZED_CONVERSION_CAST, value, type);
}

static Value *without_sign(Builder *b, Value *value) {
    return retyped(b, value, signless(b->cx, value->type));
}

static Value *build_number(Builder *b, const Type *type, int number) {
    return type->kind == TYPE_FLOAT ? build_float(b, type, number) : build_integer(b, type, number);
}

Value *build_element(Builder *b, const Type *type, uint64_t bits) {
    Attr key = {.kind = type->kind == TYPE_FLOAT ? ATTR_FLOAT : ATTR_INTEGER,
                .type = signless(b->cx, type),
                .bits = scalar_from_bits(type, bits)};
    return retyped(b, build_constant(b, attr_get(b->cx, &key)), type);
}

Value *build_entry_as_index(Builder *b, Value *entry) {
    return build_cast(b, OP_ARITH_INDEX_CAST, without_sign(b, entry), type_index(b->cx));
}

/* f16 and bf16 have one width, and both fit in f32. */
static Value *resize_float(Builder *b, Value *value, const Type *type) {
    if (value->type->width == type->width)
        value = build_cast(b, OP_ARITH_EXTF, value, type_float(b->cx, FLOAT_F32));
    return build_cast(b, value->type->width < type->width ? OP_ARITH_EXTF : OP_ARITH_TRUNCF, value,
                      type);
}

static Value *resize_integer(Builder *b, Value *value, bool is_signed, const Type *type) {
    if (value->type->kind == TYPE_INDEX || type->kind == TYPE_INDEX)
        return build_cast(b, is_signed ? OP_ARITH_INDEX_CAST : OP_ARITH_INDEX_CASTUI, value, type);
    OpKind extension = is_signed ? OP_ARITH_EXTSI : OP_ARITH_EXTUI;
    return build_cast(b, value->type->width < type->width ? extension : OP_ARITH_TRUNCI, value,
                      type);
}

static Value *convert_signless(Builder *b, Value *value, Family from, Family to, const Type *type) {
    if (type->width == 1) {
        Value *zero = build_number(b, value->type, 0);
        return from == OF_FLOATS ? build_cmpf(b, CMPF_UNE, value, zero)
                                 : build_cmpi(b, CMPI_NE, value, zero);
    }
    if (from == OF_FLOATS && to == OF_FLOATS)
        return resize_float(b, value, type);
    /* An index passes through i64 on its way to or from a float. */
    if (to == OF_FLOATS) {
        value = resize_integer(b, value, true, type_integer(b->cx, value->type->width));
        return build_cast(b, from == OF_SIGNED ? OP_ARITH_SITOFP : OP_ARITH_UITOFP, value, type);
    }
    if (from == OF_FLOATS)
        value = build_cast(b, to == OF_SIGNED ? OP_ARITH_FPTOSI : OP_ARITH_FPTOUI, value,
                           type_integer(b->cx, type->width));
    return resize_integer(b, value, from != OF_UNSIGNED, type);
}

Value *build_conversion(Builder *b, Value *value, const Type *type) {
    if (value->type == type)
        return value;
    Value *converted = convert_signless(b, without_sign(b, value), family_of(value->type),
                                        family_of(type), signless(b->cx, type));
    return retyped(b, converted, type);
}

/* Zeros and NaNs are their own signs. */
static Value *build_sign(Builder *b, OpKind kind, Family family, Value *x) {
    Value *one = build_number(b, x->type, 1);
    if (family == OF_FLOATS) {
        Value *has_sign = build_cmpf(b, CMPF_ONE, x, build_number(b, x->type, 0));
        return build_select(b, has_sign, build_binary(b, kind, one, x), x);
    }
    if (family == OF_SIGNED)
        x = build_binary(b, OP_ARITH_MAXSI, x, build_number(b, x->type, -1));
    return build_binary(b, kind, x, one);
}

static Value *build_comparison(Builder *b, const Comparison *comparison, Family family, Value *x,
                               Value *y) {
    if (family == OF_FLOATS)
        return build_cmpf(b, comparison->of_floats, x, y);
    return build_cmpi(b, family == OF_SIGNED ? comparison->of_signed : comparison->of_unsigned, x,
                      y);
}

static Value *build_arithmetic(Builder *b, const Op *op, Value *const *inputs) {
    Family family = family_of(inputs[0]->type);
    OpKind kind = scalar_kinds[op_kind(op)][family];
    Value *x = without_sign(b, inputs[0]);
    switch (op_kind(op)) {
    case OP_LMHLO_ABS:
        return family == OF_UNSIGNED ? x : build_unary(b, kind, x);
    case OP_LMHLO_NEGATE:
        return family == OF_FLOATS ? build_unary(b, kind, x)
                                   : build_binary(b, kind, build_number(b, x->type, 0), x);
    case OP_LMHLO_NOT:
        return build_binary(b, kind, x, build_number(b, x->type, -1));
    case OP_LMHLO_SIGN:
        return build_sign(b, kind, family, x);
    case OP_LMHLO_IS_FINITE:
        return build_value(b, kind, VALUES(x), type_bool(b->cx));
    case OP_LMHLO_COMPARE:
        return build_comparison(b, comparison_of(op), family, x, without_sign(b, inputs[1]));
    default:
        return lmhlo_first_output(op) == 1 ? build_unary(b, kind, x)
                                           : build_binary(b, kind, x, without_sign(b, inputs[1]));
    }
}

Value *build_pointwise(Builder *b, const Op *op, Value *const *inputs) {
    const Type *type = lmhlo_result(op)->type->element;
    if (op_is(op, OP_LMHLO_SELECT))
        return build_select(b, without_sign(b, inputs[0]), inputs[1], inputs[2]);
    if (op_is(op, OP_LMHLO_CONVERT) || op_is(op, OP_LMHLO_COPY))
        return build_conversion(b, inputs[0], type);
    return retyped(b, build_arithmetic(b, op, inputs), type);
}
