/* The hand-written forms of StableHLO and CHLO. */
#include "ir/hlo.h"
#include "syntax/format.h"

/* Types */

/* Reads a function type and returns NULL, or else returns the one type that stands there. */
static const Type *parse_signature_or_type(Parser *p, Draft *d) {
    if (!looking_at(&p->lex, '('))
        return parse_type(p);
    parse_signature(p, d);
    return NULL;
}

static void finish_types(Parser *p, Draft *d, size_t first, const Type *type, const Type *result) {
    require_types(p, d, operands_since(d, first), type);
    draft_add_result(p, d, result);
}

static bool operands_have_type(const Op *op, size_t first, const Type *type) {
    for (size_t i = first; i < op->operand_count; i++)
        if (op_operand(op, i)->type != type)
            return false;
    return true;
}

static void print_type_or_signature(Printer *pr, const Op *op, bool is_short) {
    put_char(pr, ' ');
    if (is_short)
        print_result_types(pr, op);
    else
        print_function_type(pr, op);
}

static void parse_shared_type(Parser *p, Draft *d, const Step *step) {
    (void)step;
    const Type *type = parse_signature_or_type(p, d);
    if (type)
        finish_types(p, d, 0, type, type);
}

static void print_shared_type(Printer *pr, const Op *op, const Step *step) {
    (void)step;
    print_type_or_signature(pr, op, operands_have_type(op, 0, op_result(op, 0)->type));
}

static void parse_predicate_and_type(Parser *p, Draft *d, const Step *step) {
    (void)step;
    const Type *predicate = parse_signature_or_type(p, d);
    if (!predicate)
        return;
    require_types(p, d, d->groups[0], predicate);
    expect(&p->lex, ',');
    const Type *type = parse_type(p);
    finish_types(p, d, 1, type, type);
}

static void print_predicate_and_type(Printer *pr, const Op *op, const Step *step) {
    (void)step;
    bool is_short = operands_have_type(op, 1, op_result(op, 0)->type);
    if (is_short) {
        put_char(pr, ' ');
        print_type(pr, op_operand(op, 0)->type);
        put_char(pr, ',');
    }
    print_type_or_signature(pr, op, is_short);
}

/* The type of the real parts of a tensor of complex numbers. NULL for any other type. */
static const Type *real_type(Context *cx, const Type *type) {
    if (type->kind != TYPE_TENSOR || type->element->kind != TYPE_COMPLEX)
        return NULL;
    Type real = *type;
    real.element = type->element->element;
    return type_get(cx, &real);
}

static void parse_complex_type(Parser *p, Draft *d, const Step *step) {
    (void)step;
    const char *at = p->lex.at;
    const Type *type = parse_signature_or_type(p, d);
    if (type && !real_type(p->cx, type))
        fail_at(&p->lex, at, "expected a tensor of complex numbers");
    if (type)
        finish_types(p, d, 0, real_type(p->cx, type), type);
}

static void print_complex_type(Printer *pr, const Op *op, const Step *step) {
    (void)step;
    const Type *real = real_type(pr->cx, op_result(op, 0)->type);
    print_type_or_signature(pr, op, operands_have_type(op, 0, real));
}

static void parse_tuple_type(Parser *p, Draft *d, const Step *step) {
    (void)step;
    const char *at = p->lex.at;
    const Type *type = parse_signature_or_type(p, d);
    if (!type)
        return;
    if (type->kind != TYPE_TUPLE)
        fail_at(&p->lex, at, "expected a tuple type");
    match_types(p, d, d->groups[0], type->inputs, at);
    draft_add_result(p, d, type);
}

static void print_tuple_type(Printer *pr, const Op *op, const Step *step) {
    (void)step;
    const Type *type = op_result(op, 0)->type;
    bool is_short = type->kind == TYPE_TUPLE && type->inputs.count == op->operand_count;
    for (size_t i = 0; is_short && i < op->operand_count; i++)
        is_short = op_operand(op, i)->type == type->inputs.items[i];
    print_type_or_signature(pr, op, is_short);
}

/* Operands */

static void add_results_like_operands(Parser *p, Draft *d) {
    for (size_t i = 0; i < d->operands.count; i++)
        draft_add_result(p, d, draft_operand_type(d, i));
}

/* `%a, %b : t, u` or `()`, with a result like each operand. */
static void parse_passed_on(Parser *p, Draft *d, const Step *step) {
    (void)step;
    if (accept(&p->lex, '('))
        expect(&p->lex, ')');
    else
        parse_typed_operands(p, d);
    add_results_like_operands(p, d);
}

static void print_passed_on(Printer *pr, const Op *op, const Step *step) {
    (void)step;
    put(pr, op->operand_count ? " " : "()");
    if (op->operand_count)
        print_typed_operands(pr, op, op_operands_from(op, 0));
}

static void parse_operands_and_comma(Parser *p, Draft *d, const Step *step) {
    (void)step;
    do {
        parse_operand(p, d);
        expect(&p->lex, ',');
    } while (looking_at(&p->lex, '%'));
}

static void print_operands_and_comma(Printer *pr, const Op *op, const Step *step) {
    (void)step;
    put_char(pr, ' ');
    print_operands(pr, op, op_operands_from(op, 0));
    put_char(pr, ',');
}

/* Attributes. Those of the dialect are held as the text that the generic form has. */

PRINTF_LIKE(2, 3) static const Attr *dialect_attr(Parser *p, const char *format, ...) {
    va_list args;
    va_start(args, format);
    p->bytes.length = 0;
    buffer_add_vformat(&p->bytes, format, args);
    va_end(args);
    return attr_get(p->cx, &(Attr){.kind = ATTR_OPAQUE, .text = buffer_text(&p->bytes)});
}

static const Attr *parse_word(Parser *p, const char *family) {
    Text word = take_word(&p->lex, "a word in capitals");
    return dialect_attr(p, "#stablehlo<%s %.*s>", family, TEXT_ARGS(word));
}

static void parse_keyword(Parser *p, Draft *d, const Step *step) {
    draft_add_spelt_attr(p, d, step, parse_word(p, step->attr->name->text.chars));
}

static void print_keyword(Printer *pr, const Op *op, const Step *step) {
    put_char(pr, ' ');
    buffer_add_text(pr->out, attr_enum_value(op_spelt_attr(op, step)));
}

static void parse_compare_type(Parser *p, Draft *d, const Step *step) {
    if (accept(&p->lex, ','))
        draft_add_spelt_attr(p, d, step, parse_word(p, "comparison_type"));
}

static void print_compare_type(Printer *pr, const Op *op, const Step *step) {
    if (op_spelt_attr(op, step)) {
        put_char(pr, ',');
        print_keyword(pr, op, step);
    }
}

static const Attr *parse_bracketed_integers(Parser *p) {
    parse_integer_list(p);
    return attr_dense_array(p->cx, 64, p->numbers.items, p->numbers.count);
}

static void print_bracketed_integers(Printer *pr, const Attr *list) {
    put(pr, " [");
    print_integer_list(pr, list);
    put_char(pr, ']');
}

static void parse_integers(Parser *p, Draft *d, const Step *step) {
    draft_add_spelt_attr(p, d, step, parse_bracketed_integers(p));
}

static void print_integers(Printer *pr, const Op *op, const Step *step) {
    print_bracketed_integers(pr, op_spelt_attr(op, step));
}

/* `e5m10` */
static void parse_float_format(Parser *p, Draft *d, const Step *step) {
    (void)step;
    static const char *const names[] = {"exponent_bits", "mantissa_bits"};
    const char *at = p->lex.at;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        uint64_t bits;
        if (*at++ != "em"[i] || !char_is(*at, CHAR_DIGIT) || !scan_unsigned(&at, &bits) ||
            bits > INT32_MAX)
            fail_expected(&p->lex, "a format such as e5m10");
        draft_add_attr(p, d, names[i], attr_integer(p->cx, type_integer(p->cx, 32), (int64_t)bits));
    }
    advance_to(&p->lex, at);
}

static void print_float_format(Printer *pr, const Op *op, const Step *step) {
    buffer_add_format(pr->out, " e%dm%d", (int)op_spelt_attr(op, step)->integer,
                      (int)op_attr(op, "mantissa_bits")->integer);
}

static const char *const range_lists[] = {"start_indices", "limit_indices", "strides"};

/* `[` (start `:` limit (`:` stride)?),* `]` */
static void parse_ranges(Parser *p, Draft *d, const Step *step) {
    (void)step;
    Lexer *lex = &p->lex;
    int64_t lists[COUNT_OF(range_lists)][MAX_RANK];
    size_t rank = 0;
    expect(lex, '[');
    for (; list_continues(lex, rank, ']'); rank++) {
        if (rank == MAX_RANK)
            fail_at(lex, lex->at, "a slice has at most %d dimensions", MAX_RANK);
        lists[0][rank] = take_integer(lex);
        expect(lex, ':');
        lists[1][rank] = take_integer(lex);
        lists[2][rank] = accept(lex, ':') ? take_integer(lex) : 1;
    }
    for (size_t i = 0; i < COUNT_OF(range_lists); i++)
        draft_add_attr(p, d, range_lists[i], attr_dense_array(p->cx, 64, lists[i], rank));
}

static void print_ranges(Printer *pr, const Op *op, const Step *step) {
    put(pr, " [");
    for (size_t d = 0; d < attr_list_length(op_spelt_attr(op, step)); d++) {
        put_comma(pr, d);
        for (size_t i = 0; i < COUNT_OF(range_lists); i++) {
            int64_t number = attr_list_integer(op_attr(op, range_lists[i]), d);
            if (i < 2 || number != 1)
                buffer_add_format(pr->out, "%s%lld", i ? ":" : "", (long long)number);
        }
    }
    put_char(pr, ']');
}

/* Products */

/* `, name =`, if that is next. */
static bool accept_field(Parser *p, const char *name) {
    Lexer *lex = &p->lex;
    const char *previous_end = lex->previous_end;
    if (accept(lex, ',') && accept_token(lex, name)) {
        expect(lex, '=');
        return true;
    }
    advance_to(lex, previous_end);
    return false;
}

/* Adds `[1] x [2]` to `p->bytes`, as two fields of #stablehlo.dot. */
static void parse_paired_dimensions(Parser *p, const char *role) {
    expect(&p->lex, '=');
    for (int side = 0; side < 2; side++) {
        if (side)
            expect(&p->lex, 'x');
        parse_integer_list(p);
        if (p->numbers.count == 0)
            continue;
        buffer_add_format(&p->bytes, "%s%s_%s_dimensions = [",
                          p->bytes.chars[p->bytes.length - 1] == '<' ? "" : ", ",
                          side ? "rhs" : "lhs", role);
        for (size_t i = 0; i < p->numbers.count; i++)
            buffer_add_format(&p->bytes, "%s%lld", i ? ", " : "", (long long)p->numbers.items[i]);
        buffer_add_char(&p->bytes, ']');
    }
}

static void parse_dot_dimensions(Parser *p, Draft *d, const Step *step) {
    p->bytes.length = 0;
    buffer_add(&p->bytes, "#stablehlo.dot<");
    if (accept_token(&p->lex, "batching_dims")) {
        parse_paired_dimensions(p, "batching");
        expect(&p->lex, ',');
    }
    expect_token(&p->lex, "contracting_dims");
    parse_paired_dimensions(p, "contracting");
    buffer_add_char(&p->bytes, '>');
    Attr key = {.kind = ATTR_OPAQUE, .text = buffer_text(&p->bytes)};
    draft_add_spelt_attr(p, d, step, attr_get(p->cx, &key));
}

static void print_paired_dimensions(Printer *pr, const char *name, const DimList *pair) {
    for (int side = 0; side < 2; side++) {
        buffer_add_format(pr->out, " %s [", side ? "x" : name);
        for (int i = 0; i < pair[side].count; i++)
            buffer_add_format(pr->out, "%s%lld", i ? ", " : "", (long long)pair[side].items[i]);
        put_char(pr, ']');
    }
}

static void print_dot_dimensions(Printer *pr, const Op *op, const Step *step) {
    (void)step;
    HloDot dot = hlo_dot(op);
    if (dot.batching[0].count || dot.batching[1].count) {
        print_paired_dimensions(pr, "batching_dims =", dot.batching);
        put_char(pr, ',');
    }
    print_paired_dimensions(pr, "contracting_dims =", dot.contracting);
}

static void parse_precision(Parser *p, Draft *d, const Step *step) {
    if (!accept_field(p, "precision"))
        return;
    VEC(const Attr *) words = {0};
    expect(&p->lex, '[');
    while (list_continues(&p->lex, words.count, ']'))
        VEC_PUSH(&p->scratch, &words, parse_word(p, "precision"));
    draft_add_spelt_attr(p, d, step, attr_array(p->cx, words.items, words.count));
}

static void print_precision(Printer *pr, const Op *op, const Step *step) {
    const Attr *words = op_spelt_attr(op, step);
    if (!words)
        return;
    put(pr, ", precision = [");
    for (size_t i = 0; i < words->count; i++) {
        put_comma(pr, i);
        buffer_add_text(pr->out, attr_enum_value(words->items[i]));
    }
    put_char(pr, ']');
}

/* `<...>`, which is an attribute without its name. */
static void parse_attr_body(Parser *p, Draft *d, const Step *step, const char *prefix) {
    if (!looking_at(&p->lex, '<'))
        fail_expected(&p->lex, "'<'");
    const char *open = p->lex.at;
    advance_to(&p->lex, skip_brackets(&p->lex, open));
    int length = (int)(p->lex.previous_end - open);
    draft_add_spelt_attr(
        p, d, step,
        dialect_attr(p, "#%s%s%.*s", prefix, step->attr->name->text.chars, length, open));
}

static void parse_sdy_attr(Parser *p, Draft *d, const Step *step) {
    parse_attr_body(p, d, step, "sdy.");
}

static void print_attr_body(Printer *pr, const Op *op, const Step *step) {
    buffer_add_format(pr->out, " <%.*s>", TEXT_ARGS(attr_enum_value(op_spelt_attr(op, step))));
}

static void parse_algorithm(Parser *p, Draft *d, const Step *step) {
    if (accept_field(p, "algorithm"))
        parse_attr_body(p, d, step, "stablehlo.dot_");
}

static void print_algorithm(Printer *pr, const Op *op, const Step *step) {
    if (op_spelt_attr(op, step)) {
        put(pr, ", algorithm =");
        print_attr_body(pr, op, step);
    }
}

/* Convolutions */

/* `[b, 0, f]x[0, i, o]->[b, 0, f]` */
static void parse_layouts(Parser *p, Draft *d, const Step *step) {
    Lexer *lex = &p->lex;
    const char *start = lex->at;
    for (int i = 0; i < 3 && looking_at(lex, '['); i++) {
        advance_to(lex, skip_brackets(lex, lex->at));
        if (i == 0)
            expect(lex, 'x');
        if (i == 1)
            expect_token(lex, "->");
    }
    if (lex->at == start ||
        !hlo_read_layouts((Text){start, (size_t)(lex->previous_end - start)}, &(HloConvolution){0}))
        fail_at(lex, start, "expected layouts such as [b, 0, f]x[0, i, o]->[b, 0, f]");
    int length = (int)(lex->previous_end - start);
    draft_add_spelt_attr(p, d, step, dialect_attr(p, "#stablehlo.conv<%.*s>", length, start));
}

static const struct {
    const char *spelling, *name;
} window_fields[] = {{"stride", "window_strides"},
                     {"pad", "padding"},
                     {"lhs_dilate", "lhs_dilation"},
                     {"rhs_dilate", "rhs_dilation"},
                     {"reverse", "window_reversal"}};

enum { PAD_FIELD = 1, REVERSE_FIELD = 4 };

/* `[[1, 2], [3, 4]]` */
static const Attr *parse_padding(Parser *p) {
    int64_t shape[] = {0, 2};
    p->bytes.length = 0;
    expect(&p->lex, '[');
    for (; list_continues(&p->lex, (size_t)shape[0], ']'); shape[0]++) {
        const char *at = p->lex.at;
        parse_integer_list(p);
        if (p->numbers.count != 2)
            fail_at(&p->lex, at, "expected a low and a high padding");
        for (size_t byte = 0; byte < 2 * sizeof(int64_t); byte++)
            buffer_add_char(&p->bytes,
                            (char)((uint64_t)p->numbers.items[byte / 8] >> byte % 8 * 8));
    }
    return attr_get(p->cx, &(Attr){.kind = ATTR_DENSE,
                                   .type = type_tensor(p->cx, type_integer(p->cx, 64), 2, shape),
                                   .bytes = (const unsigned char *)p->bytes.chars,
                                   .count = (size_t)(2 * shape[0])});
}

static const Attr *parse_booleans(Parser *p) {
    p->numbers.count = 0;
    expect(&p->lex, '[');
    while (list_continues(&p->lex, p->numbers.count, ']'))
        VEC_PUSH(&p->scratch, &p->numbers, (int64_t)parse_element(p, type_bool(p->cx)));
    return attr_dense_array(p->cx, 1, p->numbers.items, p->numbers.count);
}

static void parse_window(Parser *p, Draft *d, const Step *step) {
    (void)step;
    expect(&p->lex, '{');
    for (size_t i = 0; list_continues(&p->lex, i, '}'); i++) {
        size_t field = 0;
        while (!accept_token(&p->lex, window_fields[field].spelling))
            if (++field == COUNT_OF(window_fields))
                fail_expected(&p->lex, "stride, pad, lhs_dilate, rhs_dilate or reverse");
        expect(&p->lex, '=');
        draft_add_attr(p, d, window_fields[field].name,
                       field == PAD_FIELD       ? parse_padding(p)
                       : field == REVERSE_FIELD ? parse_booleans(p)
                                                : parse_bracketed_integers(p));
    }
}

static void print_window_field(Printer *pr, size_t field, const Attr *list) {
    buffer_add_format(pr->out, "%s = [", window_fields[field].spelling);
    for (size_t i = 0; i < attr_list_length(list); i++) {
        long long number = attr_list_integer(list, i);
        put_comma(pr, i);
        if (field == REVERSE_FIELD)
            put(pr, number ? "true" : "false");
        else if (field == PAD_FIELD)
            buffer_add_format(pr->out, "%s%lld%s", i % 2 ? "" : "[", number, i % 2 ? "]" : "");
        else
            buffer_add_signed(pr->out, number);
    }
    put_char(pr, ']');
}

static void print_window(Printer *pr, const Op *op, const Step *step) {
    (void)step;
    put(pr, " {");
    for (size_t field = 0, count = 0; field < COUNT_OF(window_fields); field++) {
        const Attr *list = op_attr(op, window_fields[field].name);
        if (list) {
            put_comma(pr, count++);
            print_window_field(pr, field, list);
        }
    }
    put_char(pr, '}');
}

/* Regions */

/* The body that `applies` stands for: one op on two scalars like the input's elements. */
static void imply_reducer(Parser *p, Draft *d, const OpInfo *info) {
    const Type *input = draft_operand_type(d, 0);
    if (d->operands.count != 2 || input->kind != TYPE_TENSOR)
        fail_at(&p->lex, d->at, "'applies' is for a reduction of one tensor");
    const Type *scalar = type_tensor(p->cx, input->element, 0, NULL);
    Block *body = block_create(p->cx);
    VEC_PUSH(&p->scratch, &d->regions, (Region){0});
    region_append(&VEC_LAST(&d->regions), body);
    block_add_argument(p->cx, body, scalar);
    block_add_argument(p->cx, body, scalar);
    OpSpec spec = {.info = info, .operands = {body->args, 2}, .results = {&scalar, 1}};
    Value *result = op_result(append_implied_op(p, d, body, spec), 0);
    append_implied_op(p, d, body,
                      (OpSpec){.info = op_info(OP_HLO_RETURN), .operands = VALUES(result)});
}

/* What was read as `count` pairs becomes all the first members, then all the second. */
static void unzip(Arena *arena, void *items, size_t count, size_t size) {
    const char *pairs = arena_copy(arena, items, 2 * count * size);
    for (size_t i = 0; i < 2 * count; i++)
        memcpy((char *)items + (i % 2 * count + i / 2) * size, pairs + i * size, size);
}

/* (`(` input `init:` value `)`),+ (`applies` op)? `across dimensions =` list dictionary? `:` type
 * (`reducer` (`(` argument `,` argument `)`)+ region)? */
static void parse_reduce(Parser *p, Draft *d, const Step *step) {
    Lexer *lex = &p->lex;
    do {
        expect(lex, '(');
        parse_operand(p, d);
        expect_token(lex, "init");
        expect(lex, ':');
        parse_operand(p, d);
        expect(lex, ')');
    } while (accept(lex, ','));
    size_t count = d->operands.count / 2;
    unzip(&p->scratch, d->operands.items, count, sizeof(Operand));
    const OpInfo *applied = accept_token(lex, "applies") ? parse_op_name(p) : NULL;
    expect_token(lex, "across");
    expect_token(lex, "dimensions");
    expect(lex, '=');
    parse_integers(p, d, step);
    parse_attrs(p, d);
    expect(lex, ':');
    parse_signature(p, d);
    if (applied) {
        imply_reducer(p, d, applied);
        return;
    }
    expect_token(lex, "reducer");
    for (size_t i = 1; i <= count; i++) {
        const char *at = lex->at;
        parse_arguments(p, d);
        if (d->arguments.count != 2 * i)
            fail_at(lex, at, "expected two arguments for each input");
    }
    unzip(&p->scratch, d->arguments.items, count, sizeof(Definition));
    parse_region(p, d);
}

/* The op of a body that `applies` can stand for, or NULL. */
static const Op *applied_op(const Op *reduce) {
    const Block *body = op_body(reduce);
    const Op *op = body->first, *end = body->last;
    const Type *scalar = body->args[0]->type;
    switch (op_kind(op)) {
    case OP_HLO_ADD:
    case OP_HLO_AND:
    case OP_HLO_MAXIMUM:
    case OP_HLO_MINIMUM:
    case OP_HLO_MULTIPLY:
    case OP_HLO_OR:
    case OP_HLO_XOR:
        break;
    default:
        return NULL;
    }
    bool is_implied = body->arg_count == 2 && op->next == end && !op->attrs && !end->attrs &&
                      op_operand(op, 0) == body->args[0] && op_operand(op, 1) == body->args[1] &&
                      end->operand_count == 1 && op_operand(end, 0) == op_result(op, 0) &&
                      scalar->kind == TYPE_TENSOR && scalar->rank == 0 &&
                      scalar->element == op_operand(reduce, 0)->type->element &&
                      operands_have_type(op, 0, op_result(op, 0)->type);
    return is_implied ? op : NULL;
}

static void print_reduce(Printer *pr, const Op *op, const Step *step) {
    size_t count = op->operand_count / 2;
    for (size_t i = 0; i < count; i++) {
        put(pr, i ? ", (" : "(");
        print_value(pr, op_operand(op, i));
        put(pr, " init: ");
        print_value(pr, op_operand(op, count + i));
        put_char(pr, ')');
    }
    const Op *applied = applied_op(op);
    if (applied)
        buffer_add_format(pr->out, " applies %s", applied->info->name.chars);
    put(pr, " across dimensions =");
    print_integers(pr, op, step);
    print_attrs(pr, op, "");
    put(pr, " : ");
    print_function_type(pr, op);
    if (applied)
        return;
    print_newline(pr);
    put(pr, " reducer");
    for (size_t i = 0; i < count; i++) {
        put_char(pr, '(');
        print_argument(pr, op_body(op)->args[i]);
        put(pr, ", ");
        print_argument(pr, op_body(op)->args[count + i]);
        put(pr, ") ");
    }
    put_char(pr, ' ');
    print_body(pr, op_region(op, 0));
}

/* `(%a = %x)` (`:` types)? (`attributes` dictionary)? `cond` region `do` region */
static void parse_while(Parser *p, Draft *d, const Step *step) {
    (void)step;
    OperandRange inits = parse_assignments(p, d);
    if (inits.count)
        expect(&p->lex, ':');
    parse_operand_types(p, d, inits);
    add_results_like_operands(p, d);
    for (size_t i = 0; i < inits.count; i++)
        d->arguments.items[i].type = draft_operand_type(d, i);
    parse_attrs_after(p, d, "attributes");
    expect_token(&p->lex, "cond");
    parse_region(p, d);
    d->arguments.count = inits.count; /* the body takes the same names */
    expect_token(&p->lex, "do");
    parse_region(p, d);
}

static void print_while(Printer *pr, const Op *op, const Step *step) {
    (void)step;
    print_assignments(pr, op, op_operands_from(op, 0), 0);
    put(pr, op->operand_count ? " : " : "");
    print_result_types(pr, op);
    print_attrs(pr, op, " attributes");
    print_newline(pr);
    put(pr, "cond ");
    print_body(pr, op_region(op, 0));
    put(pr, " do ");
    const Block *condition = op_body(op), *body = op_region(op, 1)->first;
    for (size_t i = 0; i < body->arg_count; i++)
        lend_name(pr, condition->args[i], body->args[i]);
    print_body(pr, op_region(op, 1));
    for (size_t i = 0; i < body->arg_count; i++)
        lend_name(pr, condition->args[i], NULL);
}

const Form hlo_forms[] = {
    {"shared_type", parse_shared_type, print_shared_type},
    {"predicate_and_type", parse_predicate_and_type, print_predicate_and_type},
    {"complex_type", parse_complex_type, print_complex_type},
    {"tuple_type", parse_tuple_type, print_tuple_type},
    {"passed_on", parse_passed_on, print_passed_on},
    {"operands_and_comma", parse_operands_and_comma, print_operands_and_comma},
    {"keyword", parse_keyword, print_keyword},
    {"compare_type", parse_compare_type, print_compare_type},
    {"integers", parse_integers, print_integers},
    {"float_format", parse_float_format, print_float_format},
    {"ranges", parse_ranges, print_ranges},
    {"dot_dimensions", parse_dot_dimensions, print_dot_dimensions},
    {"precision", parse_precision, print_precision},
    {"algorithm", parse_algorithm, print_algorithm},
    {"sdy_attr", parse_sdy_attr, print_attr_body},
    {"layouts", parse_layouts, print_keyword},
    {"window", parse_window, print_window},
    {"reduce", parse_reduce, print_reduce},
    {"hlo_while", parse_while, print_while},
    {0},
};
