/* The hand-written forms of the affine dialect. */
#include "syntax/format.h"

/* map `(` dimensions `)` (`[` symbols `]`)? */
static const Attr *parse_map_application(Parser *p, Draft *d, AttrKind kind) {
    const char *at = p->lex.at;
    const Attr *attr = parse_attr(p);
    if (attr->kind != kind)
        fail_at(&p->lex, at, "expected %s",
                kind == ATTR_AFFINE_MAP ? "an affine map" : "an integer set");
    at = p->lex.at;
    size_t dim_count = parse_indices(p, d, '(').count;
    size_t symbol_count = looking_at(&p->lex, '[') ? parse_indices(p, d, '[').count : 0;
    /* MLIR does not mind where these two ops divide their operands. */
    if ((d->info->kind == OP_AFFINE_MIN || d->info->kind == OP_AFFINE_MAX) &&
        dim_count + symbol_count == affine_map_input_count(attr->map))
        return attr;
    if (dim_count != attr->map->dim_count || symbol_count != attr->map->symbol_count)
        fail_at(&p->lex, at, "expected %zu dimension(s) and %zu symbol(s), found %zu and %zu",
                attr->map->dim_count, attr->map->symbol_count, dim_count, symbol_count);
    return attr;
}

static void print_map_application(Printer *pr, const Op *op, const Attr *attr, size_t start) {
    const AffineMap *map = attr->map;
    print_attr(pr, attr);
    print_operands_in(pr, '(', op, (OperandRange){start, map->dim_count});
    if (map->symbol_count)
        print_operands_in(pr, '[', op, (OperandRange){start + map->dim_count, map->symbol_count});
}

static void parse_applied_map(Parser *p, Draft *d, const Step *step) {
    draft_add_spelt_attr(p, d, step, parse_map_application(p, d, step->attr->rule->kind));
}

static void print_applied_map(Printer *pr, const Op *op, const Step *step) {
    put_char(pr, ' ');
    print_map_application(pr, op, op_spelt_attr(op, step), 0);
}

/* integer | value | keyword? map-application */
static const Attr *parse_bound(Parser *p, Draft *d, const char *keyword) {
    Lexer *lex = &p->lex;
    bool has_keyword = accept_token(lex, keyword), is_value = looking_at(lex, '%');
    if (is_value || looking_at(lex, '-') || char_is(*lex->at, CHAR_DIGIT)) {
        if (is_value)
            require_types(p, d, parse_operand(p, d), type_index(p->cx));
        const AffineExpr *bound =
            is_value ? affine_symbol(p->cx, 0) : affine_constant(p->cx, take_integer(lex));
        return attr_affine_map(
            p->cx, (AffineMap){.symbol_count = is_value, .result_count = 1, .results = &bound});
    }
    const char *at = lex->at;
    const Attr *map = parse_map_application(p, d, ATTR_AFFINE_MAP);
    if (map->map->result_count > 1 && !has_keyword)
        fail_at(lex, at, "expected '%s' before a bound with several results", keyword);
    return map;
}

static void print_bound(Printer *pr, const Op *op, const Attr *map, size_t start,
                        const char *keyword) {
    if (!is_simple_bound(map->map)) {
        put(pr, map->map->result_count > 1 ? keyword : "");
        print_map_application(pr, op, map, start);
    } else if (map->map->symbol_count) {
        print_value(pr, op_operand(op, start));
    } else {
        buffer_add_signed(pr->out, map->map->results[0]->value);
    }
}

/* `%i =` bound `to` bound (`step` integer)? iter_args? */
static void parse_for_header(Parser *p, Draft *d, const Step *step) {
    const AttrPattern *attrs = step->attr;
    parse_induction_variable(p, d);
    for (size_t i = 0; i < 2; i++) {
        size_t start = d->operands.count;
        expect_token(&p->lex, i ? "to" : "=");
        NamedAttr bound = {attrs[i].name, parse_bound(p, d, i ? "min" : "max")};
        VEC_PUSH(&p->scratch, &d->attrs, bound);
        d->groups[i] = operands_since(d, start);
    }
    int64_t stride = accept_token(&p->lex, "step") ? take_integer(&p->lex) : 1;
    NamedAttr entry = {attrs[2].name, attr_integer(p->cx, type_index(p->cx), stride)};
    VEC_PUSH(&p->scratch, &d->attrs, entry);
    d->groups[2] = parse_carried_values(p, d, "iter_args");
}

static void print_for_header(Printer *pr, const Op *op, const Step *step) {
    const AttrPattern *attrs = step->attr;
    const Attr *lower = op_attr_named(op, attrs[0].name);
    put_char(pr, ' ');
    print_value(pr, op_body(op)->args[0]);
    put(pr, " = ");
    print_bound(pr, op, lower, 0, "max ");
    put(pr, " to ");
    print_bound(pr, op, op_attr_named(op, attrs[1].name), affine_map_input_count(lower->map),
                "min ");
    int64_t stride = op_attr_named(op, attrs[2].name)->integer;
    if (stride != 1) {
        put(pr, " step ");
        buffer_add_signed(pr->out, stride);
    }
    print_carried_values(pr, op, "iter_args");
}

typedef struct {
    const char *before, *keyword, *map, *groups;
} ParallelBounds;

static const ParallelBounds parallel_bounds[] = {
    {"=", "max", "lowerBoundsMap", "lowerBoundsGroups"},
    {"to", "min", "upperBoundsMap", "upperBoundsGroups"},
};

/* `(` (expression | keyword `(` expressions `)`),* `)` */
static void parse_parallel_bounds(Parser *p, Draft *d, const ParallelBounds *side) {
    Lexer *lex = &p->lex;
    expect_token(lex, side->before);
    expect(lex, '(');
    begin_value_map(p);
    p->numbers.count = 0;
    for (size_t i = 0; list_continues(lex, i, ')'); i++) {
        size_t start = p->exprs.count;
        if (accept_token(lex, side->keyword)) {
            expect(lex, '(');
            for (size_t j = 0; list_continues(lex, j, ')'); j++)
                parse_value_map_result(p);
        } else {
            parse_value_map_result(p);
        }
        VEC_PUSH(&p->scratch, &p->numbers, (int64_t)(p->exprs.count - start));
    }
    draft_add_attr(p, d, side->groups,
                   attr_dense_integers(p->cx, 32, p->numbers.items, p->numbers.count));
    draft_add_attr(p, d, side->map, finish_value_map(p, d));
}

/* Returns how many operands the bounds take. */
static size_t print_parallel_bounds(Printer *pr, const Op *op, const ParallelBounds *side,
                                    size_t start) {
    const Attr *groups = op_attr(op, side->groups);
    const AffineMap *map = op_attr(op, side->map)->map;
    AppliedMap applied = applied_map_of(pr, op, map, start);
    put_char(pr, ' ');
    put(pr, side->before);
    put(pr, " (");
    for (size_t i = 0, first = 0; i < attr_list_length(groups); i++) {
        size_t count = (size_t)attr_list_integer(groups, i);
        put_comma(pr, i);
        if (count > 1) {
            put(pr, side->keyword);
            put_char(pr, '(');
        }
        print_value_map(&applied, first, count);
        put(pr, count > 1 ? ")" : "");
        first += count;
    }
    put_char(pr, ')');
    return affine_map_input_count(map);
}

/* `keyword (` items `)`, as an array. Without the keyword it holds `default_count` ones. */
static const Attr *parse_parallel_list(Parser *p, const char *keyword, const AttrRule *rule,
                                       size_t default_count) {
    size_t start = p->items.count;
    if (accept_token(&p->lex, keyword)) {
        expect(&p->lex, '(');
        for (size_t i = 0; list_continues(&p->lex, i, ')'); i++)
            VEC_PUSH(&p->scratch, &p->items,
                     rule ? parse_enum(p, rule) : attr_i64(p->cx, take_integer(&p->lex)));
    } else {
        for (size_t i = 0; i < default_count; i++)
            VEC_PUSH(&p->scratch, &p->items, attr_i64(p->cx, 1));
    }
    size_t count = p->items.count - start;
    p->items.count = start;
    return attr_array(p->cx, count ? p->items.items + start : NULL, count);
}

static void parse_parallel_header(Parser *p, Draft *d, const Step *step) {
    (void)step;
    size_t rank = parse_induction_variables(p, d);
    parse_parallel_bounds(p, d, &parallel_bounds[0]);
    parse_parallel_bounds(p, d, &parallel_bounds[1]);
    draft_add_attr(p, d, "steps", parse_parallel_list(p, "step", NULL, rank));
    draft_add_attr(p, d, "reductions",
                   parse_parallel_list(p, "reduce", attr_rule_named(text_of("atomic")), 0));
    parse_optional_results(p, d);
}

static void print_parallel_header(Printer *pr, const Op *op, const Step *step) {
    (void)step;
    size_t rank = op_body(op)->arg_count;
    print_induction_variables(pr, op, rank);
    size_t start = print_parallel_bounds(pr, op, &parallel_bounds[0], 0);
    print_parallel_bounds(pr, op, &parallel_bounds[1], start);
    const Attr *steps = op_attr(op, "steps");
    size_t ones = 0;
    while (ones < rank && attr_list_integer(steps, ones) == 1)
        ones++;
    if (ones < rank) {
        put(pr, " step (");
        print_integer_list(pr, steps);
        put_char(pr, ')');
    }
    for (size_t i = 0; i < op->result_count; i++) {
        int64_t kind = attr_list_integer(op_attr(op, "reductions"), i);
        put(pr, i ? ", " : " reduce (");
        spell_string(pr->out, text_of(attr_rule_named(text_of("atomic"))->words[kind]));
    }
    put(pr, op->result_count ? ")" : "");
    print_arrow(pr, op, true);
}

const Form affine_forms[] = {
    {"applied_map", parse_applied_map, print_applied_map},
    {"affine_for_header", parse_for_header, print_for_header},
    {"affine_parallel_header", parse_parallel_header, print_parallel_header},
    {0},
};
