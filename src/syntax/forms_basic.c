/* The hand-written forms of builtin, func, arith and index, and those that several dialects share.
 */
#include "syntax/carried.h"
#include "syntax/format.h"

static void parse_attributes(Parser *p, Draft *d, const Step *step) {
    (void)step;
    parse_attrs_after(p, d, "attributes");
}

static void print_attributes(Printer *pr, const Op *op, const Step *step) {
    (void)step;
    print_attrs(pr, op, " attributes");
}

static void parse_arrow(Parser *p, Draft *d, const Step *step) {
    (void)step;
    parse_optional_results(p, d);
}

static void print_plain_arrow(Printer *pr, const Op *op, const Step *step) {
    (void)step;
    print_arrow(pr, op, false);
}

static void print_arrow_in_parens(Printer *pr, const Op *op, const Step *step) {
    (void)step;
    print_arrow(pr, op, true);
}

static void parse_visibility(Parser *p, Draft *d, const Step *step) {
    Text word = peek_word(&p->lex);
    if (accept_token(&p->lex, "private") || accept_token(&p->lex, "public") ||
        accept_token(&p->lex, "nested"))
        draft_add_spelt_attr(p, d, step, attr_string(p->cx, word));
}

static void print_visibility(Printer *pr, const Op *op, const Step *step) {
    const Attr *visibility = op_spelt_attr(op, step);
    if (visibility || op_is(op, OP_ML_PROGRAM_GLOBAL)) {
        put_char(pr, ' ');
        put(pr, visibility ? visibility->text.chars : "public");
    }
}

/* The types and attributes of a function's arguments or results gather on the parser's stacks. */
static void parse_parameter_attrs(Parser *p) {
    const Attr *attrs = looking_at(&p->lex, '{') ? parse_dictionary(p) : NULL;
    VEC_PUSH(&p->scratch, &p->items, attrs);
}

static void pop_parameter_attrs(Parser *p, Draft *d, const char *name, size_t start) {
    size_t count = p->items.count - start, given = 0;
    p->items.count = start;
    for (size_t i = start; i < start + count; i++)
        given += p->items.items[i] != NULL;
    if (given == 0)
        return;
    for (size_t i = start; i < start + count; i++)
        if (!p->items.items[i])
            p->items.items[i] = attr_get(p->cx, &(Attr){.kind = ATTR_DICTIONARY});
    draft_add_attr(p, d, name, attr_array(p->cx, p->items.items + start, count));
}

void parse_parameters(Parser *p, Draft *d, const char *attrs_name, bool may_have_names) {
    size_t start = p->items.count;
    expect(&p->lex, '(');
    bool has_names = may_have_names && looking_at(&p->lex, '%');
    for (size_t i = 0; list_continues(&p->lex, i, ')'); i++) {
        if (has_names)
            parse_argument(p, d);
        const Type *type = has_names ? VEC_LAST(&d->arguments).type : parse_type(p);
        draft_add_result(p, d, type);
        parse_parameter_attrs(p);
        const Attr *location = parse_optional_location(p);
        if (has_names)
            VEC_LAST(&d->arguments).location = location;
    }
    pop_parameter_attrs(p, d, attrs_name, start);
}

/* A function has no results, so the draft's list of them holds the types meanwhile. */
static void parse_function_signature(Parser *p, Draft *d, const Step *step) {
    parse_parameters(p, d, "arg_attrs", true);
    size_t input_count = d->results.count;
    if (accept_token(&p->lex, "->")) {
        if (looking_at(&p->lex, '('))
            parse_parameters(p, d, "res_attrs", false);
        else
            parse_result_types(p, &d->results);
    }
    size_t result_count = d->results.count - input_count;
    TypeList inputs = {d->results.items, input_count};
    TypeList results = {result_count ? d->results.items + input_count : NULL, result_count};
    draft_add_spelt_attr(p, d, step, attr_type(p->cx, type_function(p->cx, inputs, results)));
    d->results.count = 0;
}

static void print_parameters(Printer *pr, TypeList types, const Attr *attrs, const Block *body) {
    put_char(pr, '(');
    for (size_t i = 0; i < types.count; i++) {
        put_comma(pr, i);
        if (body)
            print_argument(pr, body->args[i]);
        else
            print_type(pr, types.items[i]);
        if (attrs && attrs->items[i]->count) {
            put_char(pr, ' ');
            print_attr(pr, attrs->items[i]);
        }
        if (body)
            print_argument_location(pr, body->args[i]);
    }
    put_char(pr, ')');
}

static void print_function_signature(Printer *pr, const Op *op, const Step *step) {
    const Type *type = op_spelt_attr(op, step)->type;
    print_parameters(pr, type->inputs, op_attr(op, "arg_attrs"), op_body(op));
    if (type->results.count == 0)
        return;
    const Attr *attrs = op_attr(op, "res_attrs");
    put(pr, " -> ");
    if (type->results.count > 1 || type->results.items[0]->kind == TYPE_FUNCTION ||
        (attrs && attrs->items[0]->count))
        print_parameters(pr, type->results, attrs, NULL);
    else
        print_type(pr, type->results.items[0]);
}

static void parse_callee_type(Parser *p, Draft *d, const Step *step) {
    (void)step;
    const char *at = p->lex.at;
    const Type *type = parse_function_type(p);
    require_types(p, d, d->groups[0], type);
    match_types(p, d, d->groups[1], type->inputs, at);
    for (size_t i = 0; i < type->results.count; i++)
        draft_add_result(p, d, type->results.items[i]);
}

static void print_callee_type(Printer *pr, const Op *op, const Step *step) {
    (void)step;
    put_char(pr, ' ');
    print_type(pr, op_operand(op, 0)->type);
}

static void parse_constant(Parser *p, Draft *d, const Step *step) {
    const char *at = p->lex.at;
    const Attr *value = parse_attr(p);
    if (!value->type || value->kind == ATTR_TYPE || value->kind == ATTR_DENSE_ARRAY)
        fail_at(&p->lex, at, "expected a constant with a type, such as 0 : index");
    draft_add_spelt_attr(p, d, step, value);
    draft_add_result(p, d, value->type);
}

static void print_constant(Printer *pr, const Op *op, const Step *step) {
    put_char(pr, ' ');
    print_attr(pr, op_spelt_attr(op, step));
}

static void parse_index_value(Parser *p, Draft *d, const Step *step) {
    const Type *type = type_index(p->cx);
    draft_add_spelt_attr(p, d, step, attr_integer(p->cx, type, (int64_t)parse_element(p, type)));
    draft_add_result(p, d, type);
}

static void print_index_value(Printer *pr, const Op *op, const Step *step) {
    put_char(pr, ' ');
    buffer_add_signed(pr->out, op_spelt_attr(op, step)->integer);
}

static void require_indices(Parser *p, Draft *d, const Step *step) {
    (void)step;
    require_types(p, d, operands_since(d, 0), type_index(p->cx));
}

/* (condition-type `,`)? type */
static void parse_select_types(Parser *p, Draft *d, const Step *step) {
    (void)step;
    const Type *condition = type_bool(p->cx), *type = parse_type(p);
    if (accept(&p->lex, ',')) {
        condition = type;
        type = parse_type(p);
    }
    require_types(p, d, d->groups[0], condition);
    require_types(p, d, operands_since(d, 1), type);
}

static void print_select_types(Printer *pr, const Op *op, const Step *step) {
    (void)step;
    bool is_shaped = type_is_shaped(op_operand(op, 0)->type);
    put_char(pr, ' ');
    print_operand_types(pr, op, is_shaped ? (OperandRange){0, 2} : (OperandRange){1, 1});
}

const Form basic_forms[] = {
    {"attributes", parse_attributes, print_attributes},
    {"arrow", parse_arrow, print_plain_arrow},
    {"arrow_in_parens", parse_arrow, print_arrow_in_parens},
    {"visibility", parse_visibility, print_visibility},
    {"signature", parse_function_signature, print_function_signature},
    {"callee_type", parse_callee_type, print_callee_type},
    {"constant", parse_constant, print_constant},
    {"index_value", parse_index_value, print_index_value},
    {"on_indices", require_indices, print_nothing},
    {"select_types", parse_select_types, print_select_types},
    {0},
};
