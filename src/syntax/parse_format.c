/* Reads an op by the steps of its format. */
#include "syntax/format.h"

static int parse_word_of(Parser *p, const AttrRule *rule) {
    Lexer before = p->lex;
    int position = attr_rule_find_word(rule, take_word_or_string(&p->lex, rule->description));
    if (position < 0)
        fail_expected_here(&before, rule->description);
    return position;
}

const Attr *parse_enum(Parser *p, const AttrRule *rule) {
    int position = parse_word_of(p, rule);
    return attr_integer(p->cx, type_integer(p->cx, rule->width), position);
}

static int64_t parse_integer_of_width(Parser *p, unsigned width) {
    const char *at = p->lex.at;
    int64_t number = take_integer(&p->lex);
    if (width == 32 && (number < INT32_MIN || number > INT32_MAX))
        fail_at(&p->lex, at, "this integer does not fit in 32 bits");
    return number;
}

const Attr *parse_static_list(Parser *p, unsigned width) {
    p->numbers.count = 0;
    for (bool more = !looking_at(&p->lex, ']'); more; more = accept(&p->lex, ','))
        VEC_PUSH(&p->scratch, &p->numbers, parse_integer_of_width(p, width));
    return attr_dense_array(p->cx, width, p->numbers.items, p->numbers.count);
}

/* Spelt as mlir-opt spells them: each once, and in the order of the rule's words. */
static const Attr *parse_flags(Parser *p, const AttrRule *rule) {
    enum { NONE = 1, FAST = 2, ALL_OF_FAST = 0x1FC };
    unsigned flags = 0;
    do {
        flags |= 1U << parse_word_of(p, rule);
    } while (accept(&p->lex, ','));
    bool is_fastmath = text_is(text_of(rule->name), "fastmath");
    if (flags != NONE)
        flags &= ~(unsigned)NONE;
    if (is_fastmath && (flags & FAST || flags == ALL_OF_FAST))
        flags = FAST;
    p->bytes.length = 0;
    for (size_t i = 0; rule->words[i]; i++) {
        if (flags >> i & 1 && p->bytes.length)
            buffer_add(&p->bytes, is_fastmath ? "," : ", ");
        if (flags >> i & 1)
            buffer_add(&p->bytes, rule->words[i]);
    }
    return attr_enum(p->cx, rule->family, buffer_text(&p->bytes));
}

static const Attr *parse_by_rule(Parser *p, const AttrRule *rule) {
    switch (rule->shape) {
    case SHAPE_INTEGER:
    case SHAPE_POWER:
        return attr_integer(p->cx,
                            rule->width ? type_integer(p->cx, rule->width) : type_index(p->cx),
                            parse_integer_of_width(p, rule->width));
    case SHAPE_ENUM:
        return parse_enum(p, rule);
    case SHAPE_FLAGS:
        return parse_flags(p, rule);
    case SHAPE_CHOICE:
        return attr_enum(p->cx, rule->family, text_of(rule->words[parse_word_of(p, rule)]));
    case SHAPE_NAME:
        return attr_string(p->cx, parse_symbol_name(p));
    case SHAPE_LIST:
        return parse_static_list(p, rule->width);
    case SHAPE_PLAIN:
        if (rule->kind == ATTR_UNIT)
            return attr_unit(p->cx);
        if (rule->kind == ATTR_SYMBOL)
            return attr_symbol(p->cx, parse_symbol_name(p));
        if (rule->kind == ATTR_TYPE)
            return attr_type(p->cx, parse_type(p));
        return rule->kind == ATTR_STRING ? attr_string(p->cx, take_string(&p->lex)) : parse_attr(p);
    default:
        return parse_attr(p);
    }
}

static void parse_filled_attr(Parser *p, Draft *d, const Step *step) {
    size_t start = d->operands.count;
    bool is_list = step->attr->rule->shape == SHAPE_LIST;
    draft_add_spelt_attr(p, d, step, is_list ? parse_mixed_list(p, d) : parse_subscripts(p, d));
    d->groups[step->index] = operands_since(d, start);
}

static void parse_result_list(Parser *p, Draft *d) {
    const TypePatterns *results = &d->format->signature->results;
    if (results->count == 1 && results->fixed_count == 1) {
        const Type *type = parse_type(p);
        draft_add_result(p, d, type);
    } else {
        parse_types(p, &d->results);
    }
}

/* Whether the optional part that starts with `step` is there. */
static bool is_next(const Parser *p, const Step *step) {
    const Lexer *lex = &p->lex;
    switch (step->kind) {
    case STEP_LITERAL:
        return looking_at_token(lex, step->text.chars);
    case STEP_OPERANDS:
        return looking_at(lex, '%');
    case STEP_ATTR:
        if (step->attr->rule->shape == SHAPE_ENUM)
            return attr_rule_find_word(step->attr->rule, peek_word(lex)) >= 0;
        if (step->attr->rule->kind == ATTR_ARRAY)
            return looking_at(lex, '[');
        return looking_at(lex, step->attr->rule->shape == SHAPE_NAME ? '@' : '"');
    default:
        return looking_at_brace(lex);
    }
}

static void parse_step(Parser *p, Draft *d, const Step *step) {
    switch (step->kind) {
    case STEP_LITERAL:
        if (step->text.length == 1)
            expect(&p->lex, step->text.chars[0]);
        else
            expect_token(&p->lex, step->text.chars);
        break;
    case STEP_OPERANDS:
        d->groups[step->index] =
            d->format->signature->operands.items[step->index].arity == ARITY_ANY
                ? parse_operands(p, d)
                : parse_operand(p, d);
        break;
    case STEP_TYPES:
        parse_operand_types(p, d, d->groups[step->index]);
        break;
    case STEP_RESULT_TYPES:
        parse_result_list(p, d);
        break;
    case STEP_FUNCTION_TYPE:
        parse_signature(p, d);
        break;
    case STEP_ATTR:
        draft_add_spelt_attr(p, d, step, parse_by_rule(p, step->attr->rule));
        break;
    case STEP_FILLED_ATTR:
        parse_filled_attr(p, d, step);
        break;
    case STEP_DICTIONARY:
        parse_attrs(p, d);
        break;
    case STEP_SUCCESSOR:
        VEC_PUSH(&p->scratch, &d->successors, parse_successor(p));
        break;
    case STEP_FORM:
        step->form->parse(p, d, step);
        break;
    default:
        parse_body(p, d);
    }
}

void parse_format(Parser *p, Draft *d) {
    for (const Step *step = d->format->steps; step->kind != STEP_END; step++) {
        if (step->kind != STEP_OPTIONAL)
            parse_step(p, d, step);
        else if (!is_next(p, step + 1))
            step += step->index;
    }
}
