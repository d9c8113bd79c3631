/* The earlier custom forms of ops. Each looks ahead, and leaves today's form to the op's format. */
#include "syntax/older.h"

static const Attr *draft_take_attr(Draft *d, const char *name) {
    for (size_t i = 0; i < d->attrs.count; i++) {
        const Attr *value = d->attrs.items[i].value;
        if (text_is(d->attrs.items[i].name->text, name)) {
            d->attrs.items[i] = VEC_LAST(&d->attrs);
            d->attrs.count--;
            return value;
        }
    }
    return NULL;
}

/* A lexer at the next `:` that stands outside brackets. */
static Lexer ahead_at_colon(const Parser *p) {
    Lexer ahead = p->lex;
    const char *at = ahead.at + strcspn(ahead.at, ":([{");
    while (*at && *at != ':') {
        at = skip_brackets(&ahead, at);
        at += strcspn(at, ":([{");
    }
    advance_to(&ahead, at);
    return ahead;
}

/* `: type` */
static const Type *parse_trailing_type(Parser *p, Draft *d) {
    parse_attrs(p, d);
    expect(&p->lex, ':');
    return parse_type(p);
}

/* Today `constant @f : type` is the func.constant of a function's body. */
static bool parse_function_constant(Parser *p, Draft *d) {
    Lexer ahead = p->lex;
    if (looking_at(&ahead, '{'))
        advance_to(&ahead, skip_brackets(&ahead, ahead.at));
    if (!looking_at(&ahead, '@'))
        return false;
    d->info = op_info(OP_FUNC_CONSTANT);
    parse_attrs(p, d);
    draft_add_attr(p, d, "value", attr_symbol(p->cx, parse_symbol_name(p)));
    const Type *type = parse_trailing_type(p, d);
    draft_add_result(p, d, type);
    return true;
}

/* `dim %m, 0 : type`. It also took tensors. */
static bool parse_dim(Parser *p, Draft *d) {
    d->groups[0] = parse_operand(p, d);
    expect(&p->lex, ',');
    const Type *index = type_index(p->cx);
    if (looking_at(&p->lex, '%')) {
        parse_operand(p, d);
    } else {
        const char *at = p->lex.at;
        const Attr *value = attr_integer(p->cx, index, take_integer(&p->lex));
        OpSpec spec = {.info = op_info(OP_ARITH_CONSTANT),
                       .results = {&index, 1},
                       .attrs = dictionary_with(p->cx, NULL, "value", value)};
        Operand position = {op_result(append_implied_op(p, d, d->block, spec), 0), at};
        VEC_PUSH(&p->scratch, &d->operands, position);
    }
    const Type *type = parse_trailing_type(p, d);
    require_types(p, d, d->groups[0], type);
    if (type->kind == TYPE_TENSOR)
        d->info = op_info(OP_TENSOR_DIM);
    return true;
}

/* `linalg.init_tensor [%n, 4] : type` */
static bool parse_init_tensor(Parser *p, Draft *d) {
    expect(&p->lex, '[');
    parse_mixed_list(p, d);
    expect(&p->lex, ']');
    const Type *type = parse_trailing_type(p, d);
    draft_add_result(p, d, type);
    return true;
}

/* Without `output_shape`. */
static bool parse_expand_shape(Parser *p, Draft *d) {
    Lexer ahead = p->lex;
    advance_to(&ahead, ahead.at + strcspn(ahead.at, "[:"));
    if (!looking_at(&ahead, '['))
        return false;
    advance_to(&ahead, skip_brackets(&ahead, ahead.at));
    if (!looking_at(&ahead, ':'))
        return false;
    d->groups[0] = parse_operand(p, d);
    draft_add_attr(p, d, "reassociation", parse_attr(p));
    require_types(p, d, d->groups[0], parse_trailing_type(p, d));
    expect_token(&p->lex, "into");
    const Type *type = parse_type(p);
    if (!type_is_shaped(type) || type_element_count(type) == DYNAMIC)
        fail_at(&p->lex, ahead.at,
                "expected 'output_shape', since the result's shape is not static");
    draft_add_attr(p, d, "static_output_shape",
                   attr_dense_array(p->cx, 64, type->shape, (size_t)type->rank));
    draft_add_result(p, d, type);
    return true;
}

/* bufferization.to_tensor and to_memref gave only the type of the memref. */
static bool parse_buffer_cast(Parser *p, Draft *d) {
    Lexer start = p->lex;
    p->lex = ahead_at_colon(p);
    const Type *memref = accept(&p->lex, ':') ? parse_type(p) : NULL;
    bool is_older = memref && type_is_memref(memref) && !looking_at_token(&p->lex, "to");
    start.string = p->lex.string;
    p->lex = start;
    if (!is_older)
        return false;
    d->groups[0] = parse_operand(p, d);
    while (char_is(*p->lex.at, CHAR_LETTER))
        draft_add_attr(p, d, text_copy(&p->scratch, take_word(&p->lex, "a flag")).chars,
                       attr_unit(p->cx));
    parse_trailing_type(p, d);
    const Type *tensor = type_tensor(p->cx, memref->element, memref->rank, memref->shape);
    bool makes_tensor = d->info->kind == OP_BUFFERIZATION_TO_TENSOR;
    require_types(p, d, d->groups[0], makes_tensor ? memref : tensor);
    draft_add_result(p, d, makes_tensor ? tensor : memref);
    return true;
}

/* `scf.reduce(%a) : type {...}`, one for each value. */
static bool parse_single_reduce(Parser *p, Draft *d) {
    Lexer ahead = p->lex;
    if (!looking_at(&ahead, '('))
        return false;
    advance_to(&ahead, skip_brackets(&ahead, ahead.at));
    if (looking_at(&ahead, '{'))
        return false;
    expect(&p->lex, '(');
    d->groups[0] = parse_operand(p, d);
    expect(&p->lex, ')');
    if (accept(&p->lex, ':'))
        parse_operand_types(p, d, d->groups[0]);
    parse_region(p, d);
    return true;
}

static void split_operands(Draft *d, size_t input_count) {
    d->groups[0] = (OperandRange){0, input_count};
    d->groups[1] = operands_since(d, input_count);
}

/* `linalg.matmul(%A, %B, %C) : types`. linalg.fill has had its value on either side. */
static bool parse_positional_linalg(Parser *p, Draft *d) {
    Lexer *lex = &p->lex;
    if (!accept(lex, '('))
        return false;
    if (!looking_at(lex, '%'))
        fail_expected(lex, "a value such as %name");
    OperandRange all = parse_operands(p, d);
    expect(lex, ')');
    parse_attrs(p, d);
    expect(lex, ':');
    bool in_parens = accept(lex, '(');
    parse_operand_types(p, d, all);
    if (in_parens)
        expect(lex, ')');
    parse_optional_results(p, d);
    Operand *operands = d->operands.items;
    if (d->info->kind == OP_LINALG_FILL && all.count == 2 &&
        !type_is_shaped(operands[1].value->type)) {
        Operand output = operands[0];
        operands[0] = operands[1];
        operands[1] = output;
    }
    split_operands(d, all.count - 1);
    return true;
}

static bool is_short_list(const Attr *attr, size_t count) {
    return attr && attr->kind == ATTR_ARRAY && attr->count == count &&
           attr_fits_rule(attr, attr_rule_named(text_of("integers")));
}

/* `n_loop_types` counts the parallel, the reduction and the window loops. */
static const Attr *counted_iterators(Parser *p, const Draft *d, const Attr *counts) {
    const Attr *iterators[MAX_RANK];
    size_t count = 0;
    if (!is_short_list(counts, 3))
        fail_at(&p->lex, d->at, "expected 'iterator_types' or three 'n_loop_types'");
    for (size_t kind = 0; kind < 3; kind++) {
        for (int64_t i = 0; i < attr_list_integer(counts, kind); i++) {
            if (count == MAX_RANK)
                fail_at(&p->lex, d->at, "a linalg op has at most %d loops", MAX_RANK);
            iterators[count++] = attr_string(p->cx, text_of(kind ? "reduction" : "parallel"));
        }
    }
    return attr_array(p->cx, iterators, count);
}

static size_t take_input_count(Parser *p, Draft *d) {
    const Attr *views = draft_take_attr(d, "n_views"), *count = draft_take_attr(d, "args_in");
    draft_take_attr(d, "args_out");
    if (is_short_list(views, 2))
        count = views->items[0];
    if (!count || count->kind != ATTR_INTEGER || (uint64_t)count->integer > d->operands.count)
        fail_at(&p->lex, d->at, "expected 'n_views' or 'args_in' to say how many inputs there are");
    return (size_t)count->integer;
}

/* `linalg.generic #trait %in, %out {...} : types` */
static bool parse_positional_generic(Parser *p, Draft *d) {
    Lexer ahead = p->lex;
    if (looking_at(&ahead, '{'))
        advance_to(&ahead, skip_brackets(&ahead, ahead.at));
    else if (looking_at(&ahead, '#'))
        take_suffix(&ahead, '#', "an alias");
    if (!looking_at(&ahead, '%'))
        return false;
    draft_add_attrs(p, d, parse_dictionary(p));
    OperandRange all = parse_operands(p, d);
    split_operands(d, take_input_count(p, d));
    const Attr *iterators = draft_take_attr(d, "iterator_types");
    const Attr *counts = draft_take_attr(d, "n_loop_types");
    iterators = iterators ? iterators : counted_iterators(p, d, counts);
    draft_add_attr(p, d, "iterator_types", iterators_as_enums(p, iterators));
    parse_region(p, d);
    expect(&p->lex, ':');
    parse_operand_types(p, d, all);
    return true;
}

/* matmul_transpose_a and its kin are today's products with other maps. */
static void add_transposed_maps(Parser *p, Draft *d, size_t transposed) {
    size_t batch = d->info->kind == OP_LINALG_BATCH_MATMUL;
    static const size_t loops[][2] = {{0, 2}, {2, 1}, {0, 1}};
    const Attr *maps[COUNT_OF(loops)];
    for (size_t i = 0; i < COUNT_OF(loops); i++) {
        const AffineExpr *subscripts[3] = {affine_dim(p->cx, 0)};
        for (size_t k = 0; k < 2; k++)
            subscripts[batch + k] = affine_dim(p->cx, batch + loops[i][k ^ (i == transposed)]);
        maps[i] = attr_affine_map(
            p->cx,
            (AffineMap){.dim_count = batch + 3, .result_count = batch + 2, .results = subscripts});
    }
    draft_add_attr(p, d, "indexing_maps", attr_array(p->cx, maps, COUNT_OF(maps)));
}

static bool parse_transposed_left(Parser *p, Draft *d) {
    add_transposed_maps(p, d, 0);
    return false;
}

static bool parse_transposed_right(Parser *p, Draft *d) {
    add_transposed_maps(p, d, 1);
    return false;
}

OlderForm older_form(Text name, const OpInfo *info) {
    if (text_starts_with(name, "linalg.matmul_transpose_") ||
        text_starts_with(name, "linalg.batch_matmul_transpose_"))
        return name.chars[name.length - 1] == 'a' ? parse_transposed_left : parse_transposed_right;
    switch (info->kind) {
    case OP_ARITH_CONSTANT:
        return text_is(name, "arith.constant") ? NULL : parse_function_constant;
    case OP_MEMREF_DIM:
        return text_is(name, "memref.dim") ? NULL : parse_dim;
    case OP_TENSOR_EMPTY:
        return text_is(name, "tensor.empty") ? NULL : parse_init_tensor;
    case OP_MEMREF_EXPAND_SHAPE:
    case OP_TENSOR_EXPAND_SHAPE:
        return parse_expand_shape;
    case OP_BUFFERIZATION_TO_TENSOR:
    case OP_BUFFERIZATION_TO_BUFFER:
        return parse_buffer_cast;
    case OP_SCF_REDUCE:
        return parse_single_reduce;
    case OP_LINALG_GENERIC:
        return parse_positional_generic;
    case OP_LINALG_COPY:
    case OP_LINALG_FILL:
    case OP_LINALG_DOT:
    case OP_LINALG_MATVEC:
    case OP_LINALG_MATMUL:
    case OP_LINALG_BATCH_MATMUL:
        return parse_positional_linalg;
    default:
        return NULL;
    }
}
