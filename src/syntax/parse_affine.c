/* Reads affine expressions, over named inputs in a map or set and over values in an op. */
#include "syntax/parser.h"

typedef struct {
    Parser *p;
    bool is_over_values;
    size_t dim_count; /* of `p->input_names`, which the symbols follow */
    unsigned depth;
} AffineReader;

static _Noreturn void fail_too_deep(Parser *p, const char *at) {
    fail_at(&p->lex, at, "this affine expression nests more than %d deep", MAX_AFFINE_DEPTH);
}

static void check_input_count(Parser *p, const char *at, size_t count) {
    if (count == MAX_AFFINE_INPUTS)
        fail_at(&p->lex, at, "an affine map has at most %d inputs", MAX_AFFINE_INPUTS);
}

static size_t find_input(const Parser *p, Text name) {
    size_t position = 0;
    while (position < p->input_names.count && !text_equal(p->input_names.items[position], name))
        position++;
    return position;
}

static const AffineExpr *parse_named_input(AffineReader *r) {
    Parser *p = r->p;
    Text name = take_word(&p->lex, "an affine expression");
    size_t position = find_input(p, name);
    if (position == p->input_names.count)
        fail_at(&p->lex, name.chars, "'%.*s' is not a dimension or symbol of this map",
                TEXT_ARGS(name));
    return position < r->dim_count ? affine_dim(p->cx, position)
                                   : affine_symbol(p->cx, position - r->dim_count);
}

/* Each use of a value that is not defined yet has its own stand-in, so compare names too. */
static bool is_same_value(const Value *a, const Value *b) {
    return a == b || (a->name == b->name && a->index == b->index);
}

/* `%value` or `symbol(%value)`. A value keeps the position of its first mention. */
static const AffineExpr *parse_value_input(Parser *p) {
    bool is_symbol = !looking_at(&p->lex, '%');
    if (is_symbol && !accept_token(&p->lex, "symbol"))
        fail_expected(&p->lex, "an affine expression");
    if (is_symbol)
        expect(&p->lex, '(');
    Operand operand = parse_use(p);
    require_type(p, operand, type_index(p->cx));
    if (is_symbol)
        expect(&p->lex, ')');

    OperandVec *inputs = is_symbol ? &p->symbols : &p->dims;
    size_t position = 0;
    while (position < inputs->count && !is_same_value(inputs->items[position].value, operand.value))
        position++;
    if (position == inputs->count) {
        check_input_count(p, operand.at, p->dims.count + p->symbols.count);
        VEC_PUSH(&p->scratch, inputs, operand);
    }
    return is_symbol ? affine_symbol(p->cx, position) : affine_dim(p->cx, position);
}

static const AffineExpr *combine(Parser *p, const char *at, AffineKind kind, const AffineExpr *left,
                                 const AffineExpr *right) {
    if (kind == AFFINE_MUL && left->has_dims && right->has_dims)
        fail_at(&p->lex, at, "not affine: one side of '*' must be a constant or a symbol");
    if (kind != AFFINE_ADD && kind != AFFINE_MUL && right->has_dims)
        fail_at(&p->lex, at, "not affine: a divisor must be a constant or a symbol");
    const AffineExpr *expr = affine_binary(p->cx, kind, left, right);
    if (expr->depth > MAX_AFFINE_DEPTH)
        fail_too_deep(p, at);
    return expr;
}

static const AffineExpr *negate(Parser *p, const char *at, const AffineExpr *expr) {
    return combine(p, at, AFFINE_MUL, expr, affine_constant(p->cx, -1));
}

static const AffineExpr *parse_sum(AffineReader *r);

/* factor ::= input | integer | `-` factor | `(` sum `)` */
static const AffineExpr *parse_factor(AffineReader *r) {
    Parser *p = r->p;
    const char *at = p->lex.at;
    if (char_is(*at, CHAR_DIGIT))
        return affine_constant(p->cx, take_integer(&p->lex));
    if (!accept(&p->lex, '-') && !accept(&p->lex, '('))
        return r->is_over_values ? parse_value_input(p) : parse_named_input(r);
    if (++r->depth > MAX_AFFINE_DEPTH)
        fail_too_deep(p, at);
    const AffineExpr *expr = *at == '-' ? negate(p, at, parse_factor(r)) : parse_sum(r);
    if (*at == '(')
        expect(&p->lex, ')');
    r->depth--;
    return expr;
}

/* term ::= factor ((`*` | `mod` | `floordiv` | `ceildiv`) factor)* */
static const AffineExpr *parse_term(AffineReader *r) {
    Lexer *lex = &r->p->lex;
    const AffineExpr *term = parse_factor(r);
    for (;;) {
        const char *at = lex->at;
        AffineKind kind;
        if (accept(lex, '*'))
            kind = AFFINE_MUL;
        else if (accept_token(lex, "mod"))
            kind = AFFINE_MOD;
        else if (accept_token(lex, "floordiv"))
            kind = AFFINE_FLOORDIV;
        else if (accept_token(lex, "ceildiv"))
            kind = AFFINE_CEILDIV;
        else
            return term;
        term = combine(r->p, at, kind, term, parse_factor(r));
    }
}

/* sum ::= term ((`+` | `-`) term)* */
static const AffineExpr *parse_sum(AffineReader *r) {
    Lexer *lex = &r->p->lex;
    const AffineExpr *sum = parse_term(r);
    for (const char *at = lex->at; accept(lex, '+') || accept(lex, '-'); at = lex->at) {
        const AffineExpr *term = parse_term(r);
        sum = combine(r->p, at, AFFINE_ADD, sum, *at == '-' ? negate(r->p, at, term) : term);
    }
    return sum;
}

static void parse_input_names(Parser *p, char close) {
    for (size_t i = 0; list_continues(&p->lex, i, close); i++) {
        Text name = take_word(&p->lex, "the name of a dimension or symbol");
        if (find_input(p, name) < p->input_names.count)
            fail_at(&p->lex, name.chars, "'%.*s' is declared twice", TEXT_ARGS(name));
        check_input_count(p, name.chars, p->input_names.count);
        VEC_PUSH(&p->scratch, &p->input_names, name);
    }
}

/* `(` names `)` (`[` names `]`)? separator `(` */
static AffineReader parse_header(Parser *p, const char *separator) {
    p->input_names.count = p->exprs.count = p->equalities.count = 0;
    expect(&p->lex, '(');
    parse_input_names(p, ')');
    AffineReader reader = {.p = p, .dim_count = p->input_names.count};
    if (accept(&p->lex, '['))
        parse_input_names(p, ']');
    expect_token(&p->lex, separator);
    expect(&p->lex, '(');
    return reader;
}

static AffineMap gathered_map(const AffineReader *r) {
    const Parser *p = r->p;
    return (AffineMap){r->dim_count, p->input_names.count - r->dim_count, p->exprs.count,
                       p->exprs.items, NULL};
}

const Attr *parse_bare_map(Parser *p) {
    AffineReader reader = parse_header(p, "->");
    for (size_t i = 0; list_continues(&p->lex, i, ')'); i++)
        VEC_PUSH(&p->scratch, &p->exprs, parse_sum(&reader));
    return attr_affine_map(p->cx, gathered_map(&reader));
}

/* constraint ::= sum (`>=` | `<=` | `==`) sum */
static void parse_constraint(AffineReader *r) {
    Parser *p = r->p;
    const AffineExpr *left = parse_sum(r);
    const char *at = p->lex.at;
    if (!accept(&p->lex, '>') && !accept(&p->lex, '<') && !accept(&p->lex, '='))
        fail_expected(&p->lex, "'>=', '<=' or '=='");
    expect(&p->lex, '=');
    const AffineExpr *right = parse_sum(r);
    const AffineExpr *larger = *at == '<' ? right : left, *smaller = *at == '<' ? left : right;
    VEC_PUSH(&p->scratch, &p->exprs, combine(p, at, AFFINE_ADD, larger, negate(p, at, smaller)));
    VEC_PUSH(&p->scratch, &p->equalities, *at == '=');
}

const Attr *parse_bare_set(Parser *p) {
    AffineReader reader = parse_header(p, ":");
    for (size_t i = 0; list_continues(&p->lex, i, ')'); i++)
        parse_constraint(&reader);
    if (p->exprs.count == 0) {
        VEC_PUSH(&p->scratch, &p->exprs, affine_constant(p->cx, 0));
        VEC_PUSH(&p->scratch, &p->equalities, true);
    }
    AffineMap set = gathered_map(&reader);
    set.is_equality = p->equalities.items;
    return attr_get(p->cx, &(Attr){.kind = ATTR_INTEGER_SET, .map = &set});
}

void begin_value_map(Parser *p) { p->dims.count = p->symbols.count = p->exprs.count = 0; }

void parse_value_map_result(Parser *p) {
    AffineReader reader = {.p = p, .is_over_values = true};
    VEC_PUSH(&p->scratch, &p->exprs, parse_sum(&reader));
}

const Attr *finish_value_map(Parser *p, Draft *d) {
    for (size_t i = 0; i < p->dims.count; i++)
        VEC_PUSH(&p->scratch, &d->operands, p->dims.items[i]);
    for (size_t i = 0; i < p->symbols.count; i++)
        VEC_PUSH(&p->scratch, &d->operands, p->symbols.items[i]);
    return attr_affine_map(
        p->cx, (AffineMap){p->dims.count, p->symbols.count, p->exprs.count, p->exprs.items, NULL});
}

const Attr *parse_subscripts(Parser *p, Draft *d) {
    begin_value_map(p);
    for (bool more = !looking_at(&p->lex, ']'); more; more = accept(&p->lex, ','))
        parse_value_map_result(p);
    return finish_value_map(p, d);
}
