/* The hand-written forms of the linalg dialect. */
#include "ir/linalg.h"
#include "syntax/format.h"

static OperandRange parse_labelled_operands(Parser *p, Draft *d, const char *keyword) {
    if (!accept_token(&p->lex, keyword))
        return operands_since(d, d->operands.count);
    expect(&p->lex, '(');
    OperandRange range = parse_typed_operands(p, d);
    expect(&p->lex, ')');
    return range;
}

/* (`<` properties `>`)? dictionary? ins? outs dictionary?
 * The ops without segment sizes are also those that leave their result types unsaid. */
static void parse_ins_outs(Parser *p, Draft *d, const Step *step) {
    (void)step;
    bool is_generic = d->info->kind == OP_LINALG_GENERIC;
    if (accept(&p->lex, '<')) {
        draft_add_attrs(p, d, parse_dictionary(p));
        expect(&p->lex, '>');
    }
    if (!is_generic)
        parse_attrs(p, d);
    d->groups[0] = parse_labelled_operands(p, d, "ins");
    if (!is_generic && !looking_at_token(&p->lex, "outs"))
        fail_expected(&p->lex, d->groups[0].count ? "'outs'" : "'ins'");
    d->groups[1] = parse_labelled_operands(p, d, "outs");
    if (!is_generic)
        parse_attrs(p, d);
    if (!d->format->signature->segments)
        draft_add_tensor_results(p, d, d->groups[1]);
}

static void print_ins_outs(Printer *pr, const Op *op, const Step *step) {
    (void)step;
    size_t input_count = op->operand_count - linalg_output_count(op);
    OperandRange ranges[] = {{0, input_count}, op_operands_from(op, input_count)};
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        if (ranges[i].count) {
            put(pr, i ? " outs(" : " ins(");
            print_typed_operands(pr, op, ranges[i]);
            put_char(pr, ')');
        }
    }
}

const Attr *iterators_as_enums(Parser *p, const Attr *iterators) {
    const Attr *known = map_get(&p->iterator_lists, iterators);
    if (known || iterators->kind != ATTR_ARRAY)
        return known ? known : iterators;
    const Attr **items = ARENA_ARRAY(&p->scratch, const Attr *, iterators->count);
    for (size_t i = 0; i < iterators->count; i++) {
        items[i] = iterators->items[i];
        if (items[i]->kind == ATTR_STRING)
            items[i] = attr_enum(p->cx, "linalg.iterator_type", items[i]->text);
    }
    const Attr *enums = attr_array(p->cx, items, iterators->count);
    map_put(&p->iterator_lists, iterators, (void *)enums);
    return enums;
}

/* dictionary ins? outs? (`attrs =` dictionary)? */
static void parse_generic_header(Parser *p, Draft *d, const Step *step) {
    draft_add_attrs(p, d, parse_dictionary(p));
    for (size_t i = 0; i < d->attrs.count; i++)
        if (text_is(d->attrs.items[i].name->text, "iterator_types"))
            d->attrs.items[i].value = iterators_as_enums(p, d->attrs.items[i].value);
    parse_ins_outs(p, d, step);
    if (accept_token(&p->lex, "attrs")) {
        expect(&p->lex, '=');
        draft_add_attrs(p, d, parse_dictionary(p));
    }
}

static void print_generic_header(Printer *pr, const Op *op, const Step *step) {
    const Attr *doc = op_attr(op, "doc"), *call = op_attr(op, "library_call");
    const Attr *iterators = op_attr(op, "iterator_types");
    put(pr, " {");
    if (doc) {
        put(pr, "doc = ");
        print_attr(pr, doc);
        put(pr, ", ");
    }
    put(pr, "indexing_maps = ");
    print_attr(pr, op_attr(op, "indexing_maps"));
    put(pr, ", iterator_types = [");
    for (size_t i = 0; i < iterators->count; i++) {
        put_comma(pr, i);
        spell_string(pr->out, attr_enum_value(iterators->items[i]));
    }
    put_char(pr, ']');
    if (call) {
        put(pr, ", library_call = ");
        print_attr(pr, call);
    }
    put_char(pr, '}');
    print_ins_outs(pr, op, step);
    print_attrs(pr, op, " attrs = ");
}

/* A body of one op on the arguments can be written as that op's name. It takes the inputs of a
 * linalg.map, and the accumulator and then the input of a linalg.reduce. */
static size_t payload_operand_count(bool is_reduce, size_t argument_count) {
    return is_reduce ? argument_count : argument_count - 1;
}

static Value *payload_operand(bool is_reduce, const Block *body, size_t position) {
    return body->args[is_reduce ? (position + body->arg_count - 1) % body->arg_count : position];
}

static void add_payload_body(Parser *p, Draft *d, OpSpec payload) {
    if (d->operands.count == 0)
        fail_at(&p->lex, d->at, "'%s' needs an output", d->info->name.chars);
    bool is_reduce = d->info->kind == OP_LINALG_REDUCE;
    Block *body = block_create(p->cx);
    VEC_PUSH(&p->scratch, &d->regions, (Region){0});
    region_append(&VEC_LAST(&d->regions), body);
    for (size_t i = 0; i < d->operands.count; i++)
        block_add_argument(p->cx, body, linalg_element_type(draft_operand_type(d, i)));
    p->values.count = 0;
    for (size_t i = 0; i < payload_operand_count(is_reduce, body->arg_count); i++)
        VEC_PUSH(&p->scratch, &p->values, payload_operand(is_reduce, body, i));
    payload.operands = LIST_OF(p->values);
    payload.results = (TypeList){&body->args[body->arg_count - 1]->type, 1};
    Value *result = op_result(append_implied_op(p, d, body, payload), 0);
    append_implied_op(p, d, body,
                      (OpSpec){.info = op_info(OP_LINALG_YIELD), .operands = VALUES(result)});
}

static const Op *find_payload(const Op *op) {
    const Block *body = op_body(op);
    const Op *payload = body->first, *yield = body->last;
    bool is_reduce = op_is(op, OP_LINALG_REDUCE);
    if (payload->next != yield || payload->result_count != 1 || payload->region_count ||
        !payload->info->syntax || yield->operand_count != 1 || yield->attrs ||
        op_operand(yield, 0) != op_result(payload, 0) || payload->operand_count == 0 ||
        payload->operand_count != payload_operand_count(is_reduce, body->arg_count))
        return NULL;
    for (size_t i = 0; i < payload->operand_count; i++)
        if (op_operand(payload, i) != payload_operand(is_reduce, body, i))
            return NULL;
    return payload;
}

/* (`{` op-name dictionary? `}`)? ins outs dimensions? dictionary? (arguments region)? */
static void parse_with_payload(Parser *p, Draft *d, const Step *step) {
    Lexer *lex = &p->lex;
    OpSpec payload = {0};
    if (accept(lex, '{')) {
        payload.info = parse_op_name(p);
        Draft attrs = {.info = payload.info, .at = d->at};
        parse_attrs(p, &attrs);
        normalize_attrs(p, &attrs);
        payload.attrs = dictionary_of(p->cx, attrs.attrs.items, attrs.attrs.count);
        expect(lex, '}');
    }
    parse_ins_outs(p, d, step);
    if (step->attr) {
        expect_token(lex, "dimensions");
        expect(lex, '=');
        expect(lex, '[');
        draft_add_spelt_attr(p, d, step, parse_static_list(p, 64));
        expect(lex, ']');
    }
    parse_attrs(p, d);
    if (payload.info) {
        add_payload_body(p, d, payload);
    } else {
        parse_arguments(p, d);
        parse_body(p, d);
    }
}

static void print_with_payload(Printer *pr, const Op *op, const Step *step) {
    const Op *payload = find_payload(op);
    if (payload) {
        put(pr, " { ");
        buffer_add_text(pr->out, payload->info->name);
        if (payload->attrs) {
            put_char(pr, ' ');
            print_attr(pr, payload->attrs);
        }
        put(pr, " }");
    }
    print_ins_outs(pr, op, step);
    if (step->attr) {
        put(pr, " dimensions = [");
        print_integer_list(pr, op_spelt_attr(op, step));
        put_char(pr, ']');
    }
    print_attrs(pr, op, "");
    if (payload)
        return;
    pr->indent += 2;
    print_newline(pr);
    for (size_t i = 0; i < op_body(op)->arg_count; i++) {
        put(pr, i ? ", " : "(");
        print_argument(pr, op_body(op)->args[i]);
    }
    put(pr, ") ");
    print_body(pr, op_region(op, 0));
    pr->indent -= 2;
}

const Form linalg_forms[] = {
    {"ins_outs", parse_ins_outs, print_ins_outs},
    {"generic_header", parse_generic_header, print_generic_header},
    {"with_payload", parse_with_payload, print_with_payload},
    {0},
};
