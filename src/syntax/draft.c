/* Reads the parts that many ops share into a draft. */
#include "syntax/parser.h"

OperandRange parse_operands(Parser *p, Draft *d) {
    size_t start = d->operands.count;
    for (bool more = looking_at(&p->lex, '%'); more; more = accept(&p->lex, ','))
        parse_operand(p, d);
    return operands_since(d, start);
}

OperandRange parse_indices(Parser *p, Draft *d, char open) {
    size_t start = d->operands.count;
    expect(&p->lex, open);
    for (size_t i = 0; list_continues(&p->lex, i, open == '(' ? ')' : ']'); i++)
        require_types(p, d, parse_operand(p, d), type_index(p->cx));
    return operands_since(d, start);
}

OperandRange parse_typed_operands(Parser *p, Draft *d) {
    OperandRange range = parse_operands(p, d);
    if (range.count)
        expect(&p->lex, ':');
    parse_operand_types(p, d, range);
    return range;
}

const Attr *parse_mixed_list(Parser *p, Draft *d) {
    Lexer *lex = &p->lex;
    p->numbers.count = 0;
    for (bool more = !looking_at(lex, ']') && !looking_at(lex, ')'); more;
         more = accept(lex, ',')) {
        bool is_value = looking_at(lex, '%');
        if (is_value)
            require_types(p, d, parse_operand(p, d), type_index(p->cx));
        else if (!looking_at(lex, '-') && !char_is(*lex->at, CHAR_DIGIT))
            fail_expected(lex, "a value or an integer");
        VEC_PUSH(&p->scratch, &p->numbers, is_value ? DYNAMIC : parse_extent(p));
    }
    return attr_dense_array(p->cx, 64, p->numbers.items, p->numbers.count);
}

OperandRange parse_assignments(Parser *p, Draft *d) {
    size_t start = d->operands.count;
    expect(&p->lex, '(');
    for (size_t i = 0; list_continues(&p->lex, i, ')'); i++) {
        VEC_PUSH(&p->scratch, &d->arguments, parse_definition(p));
        expect(&p->lex, '=');
        parse_operand(p, d);
    }
    return operands_since(d, start);
}

void parse_induction_variable(Parser *p, Draft *d) {
    Definition variable = parse_definition(p);
    variable.type = type_index(p->cx);
    variable.location = parse_optional_location(p);
    VEC_PUSH(&p->scratch, &d->arguments, variable);
}

size_t parse_induction_variables(Parser *p, Draft *d) {
    size_t count = 0;
    expect(&p->lex, '(');
    for (; list_continues(&p->lex, count, ')'); count++) {
        if (count == MAX_RANK)
            fail_at(&p->lex, p->lex.at, "a loop has at most %d dimensions", MAX_RANK);
        parse_induction_variable(p, d);
    }
    return count;
}

void parse_argument(Parser *p, Draft *d) {
    Definition argument = parse_definition(p);
    expect(&p->lex, ':');
    argument.type = parse_type(p);
    VEC_PUSH(&p->scratch, &d->arguments, argument);
}

void parse_arguments(Parser *p, Draft *d) {
    expect(&p->lex, '(');
    for (size_t i = 0; list_continues(&p->lex, i, ')'); i++) {
        parse_argument(p, d);
        VEC_LAST(&d->arguments).location = parse_optional_location(p);
    }
}

void parse_operand_types(Parser *p, Draft *d, OperandRange range) {
    for (size_t i = 0; i < range.count; i++) {
        if (i > 0 && !accept(&p->lex, ','))
            fail_expected(&p->lex, "',' and a type for each operand");
        Operand operand = d->operands.items[range.start + i];
        require_type(p, operand, parse_likely_type(p, operand.value->type));
    }
}

void match_types(Parser *p, Draft *d, OperandRange range, TypeList types, const char *at) {
    if (types.count != range.count)
        fail_at(&p->lex, at, "expected %zu type%s, one for each operand, found %zu", range.count,
                range.count == 1 ? "" : "s", types.count);
    for (size_t i = 0; i < range.count; i++)
        require_type(p, d->operands.items[range.start + i], types.items[i]);
}

void match_assignments(Parser *p, Draft *d, OperandRange range, TypeList types, const char *at) {
    match_types(p, d, range, types, at);
    for (size_t i = 0; i < range.count; i++)
        d->arguments.items[d->arguments.count - range.count + i].type = types.items[i];
}

OperandRange parse_carried_values(Parser *p, Draft *d, const char *keyword) {
    if (!accept_token(&p->lex, keyword))
        return operands_since(d, d->operands.count);
    OperandRange inits = parse_assignments(p, d);
    expect_token(&p->lex, "->");
    const char *at = p->lex.at;
    parse_result_types(p, &d->results);
    match_assignments(p, d, inits, draft_results(d), at);
    return inits;
}

void parse_signature(Parser *p, Draft *d) {
    const char *at = p->lex.at;
    const Type *type = parse_function_type(p);
    match_types(p, d, operands_since(d, 0), type->inputs, at);
    for (size_t i = 0; i < type->results.count; i++)
        draft_add_result(p, d, type->results.items[i]);
}

void parse_optional_results(Parser *p, Draft *d) {
    if (accept_token(&p->lex, "->"))
        parse_result_types(p, &d->results);
}

void parse_attrs(Parser *p, Draft *d) {
    if (looking_at_brace(&p->lex))
        draft_add_attrs(p, d, parse_dictionary(p));
}

void parse_attrs_after(Parser *p, Draft *d, const char *keyword) {
    if (accept_token(&p->lex, keyword))
        draft_add_attrs(p, d, parse_dictionary(p));
}

void draft_add_tensor_results(Parser *p, Draft *d, OperandRange outputs) {
    for (size_t i = outputs.start; i < outputs.start + outputs.count; i++)
        if (draft_operand_type(d, i)->kind == TYPE_TENSOR)
            draft_add_result(p, d, draft_operand_type(d, i));
}

void draft_add_attr(Parser *p, Draft *d, const char *name, const Attr *value) {
    VEC_PUSH(&p->scratch, &d->attrs, (NamedAttr){context_name(p->cx, text_of(name)), value});
}

void draft_add_attrs(Parser *p, Draft *d, const Attr *dictionary) {
    for (size_t i = 0; dictionary && i < dictionary->count; i++)
        VEC_PUSH(&p->scratch, &d->attrs, dictionary->entries[i]);
    d->has_written_attrs |= dictionary != NULL;
}
