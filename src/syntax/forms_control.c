/* The hand-written forms of scf, cf and gml_st. */
#include "syntax/format.h"

/* `%i = %lower to %upper step %step` iter_args? (`:` type)? */
static void parse_for_header(Parser *p, Draft *d, const Step *step) {
    (void)step;
    parse_induction_variable(p, d);
    expect(&p->lex, '=');
    parse_operand(p, d);
    expect_token(&p->lex, "to");
    parse_operand(p, d);
    expect_token(&p->lex, "step");
    parse_operand(p, d);
    parse_carried_values(p, d, "iter_args");
    if (accept(&p->lex, ':'))
        d->arguments.items[0].type = parse_type(p);
    require_types(p, d, (OperandRange){0, 3}, d->arguments.items[0].type);
}

static void print_for_header(Printer *pr, const Op *op, const Step *step) {
    (void)step;
    static const char *const before[] = {" = ", " to ", " step "};
    const Value *variable = op_body(op)->args[0];
    put_char(pr, ' ');
    print_value(pr, variable);
    for (size_t i = 0; i < COUNT_OF(before); i++) {
        put(pr, before[i]);
        print_value(pr, op_operand(op, i));
    }
    print_carried_values(pr, op, "iter_args");
    if (variable->type->kind != TYPE_INDEX) {
        put(pr, "  : ");
        print_type(pr, variable->type);
    }
}

static const char *const bound_keywords[] = {"=", "to", "step"};

static void print_bound_keyword(Printer *pr, size_t position) {
    put_char(pr, ' ');
    put(pr, bound_keywords[position]);
    put_char(pr, ' ');
}

/* `(%i, %j) = (...) to (...) step (...)` */
static void parse_parallel_header(Parser *p, Draft *d, const Step *step) {
    (void)step;
    size_t rank = parse_induction_variables(p, d);
    for (size_t i = 0; i < COUNT_OF(bound_keywords); i++) {
        expect_token(&p->lex, bound_keywords[i]);
        const char *at = p->lex.at;
        d->groups[i] = parse_indices(p, d, '(');
        if (d->groups[i].count != rank)
            fail_at(&p->lex, at, "expected a value for each induction variable: %zu, not %zu", rank,
                    d->groups[i].count);
    }
}

static void print_parallel_header(Printer *pr, const Op *op, const Step *step) {
    (void)step;
    size_t rank = op_segment(op, 0).count;
    print_induction_variables(pr, op, rank);
    for (size_t i = 0; i < COUNT_OF(bound_keywords); i++) {
        print_bound_keyword(pr, i);
        print_operands_in(pr, '(', op, (OperandRange){i * rank, rank});
    }
}

static const char *const forall_lists[] = {"staticLowerBound", "staticUpperBound", "staticStep"};

static void parse_forall_list(Parser *p, Draft *d, size_t group) {
    size_t start = d->operands.count;
    expect(&p->lex, '(');
    draft_add_attr(p, d, forall_lists[group], parse_mixed_list(p, d));
    expect(&p->lex, ')');
    d->groups[group] = operands_since(d, start);
}

static const Attr *repeated(Context *cx, int64_t number, size_t count) {
    int64_t numbers[MAX_RANK];
    for (size_t i = 0; i < count; i++)
        numbers[i] = number;
    return attr_dense_array(cx, 64, numbers, count);
}

/* `(%i, %j)` (`in (...)` | `= (...) to (...) step (...)`) shared_outs? */
static void parse_forall_header(Parser *p, Draft *d, const Step *step) {
    (void)step;
    size_t rank = parse_induction_variables(p, d);
    if (accept_token(&p->lex, "in")) {
        draft_add_attr(p, d, forall_lists[0], repeated(p->cx, 0, rank));
        parse_forall_list(p, d, 1);
        draft_add_attr(p, d, forall_lists[2], repeated(p->cx, 1, rank));
    } else {
        for (size_t i = 0; i < COUNT_OF(bound_keywords); i++) {
            expect_token(&p->lex, bound_keywords[i]);
            parse_forall_list(p, d, i);
        }
    }
    d->groups[3] = parse_carried_values(p, d, "shared_outs");
}

static void print_forall_header(Printer *pr, const Op *op, const Step *step) {
    (void)step;
    size_t rank = op_attr(op, forall_lists[0])->count;
    bool is_normal = op_attr(op, forall_lists[0]) == repeated(pr->cx, 0, rank) &&
                     op_attr(op, forall_lists[2]) == repeated(pr->cx, 1, rank);
    print_induction_variables(pr, op, rank);
    for (size_t i = is_normal; i < COUNT_OF(forall_lists) - is_normal; i++) {
        if (is_normal)
            put(pr, " in ");
        else
            print_bound_keyword(pr, i);
        put_char(pr, '(');
        print_mixed_list(pr, op, op_attr(op, forall_lists[i]), op_segment(op, i).start);
        put_char(pr, ')');
    }
    print_carried_values(pr, op, "shared_outs");
}

/* `(%a = %x)`? `:` function-type */
static void parse_while_header(Parser *p, Draft *d, const Step *step) {
    (void)step;
    if (looking_at(&p->lex, '('))
        parse_assignments(p, d);
    expect(&p->lex, ':');
    parse_signature(p, d);
    for (size_t i = 0; i < d->arguments.count; i++)
        d->arguments.items[i].type = draft_operand_type(d, i);
}

static void print_while_header(Printer *pr, const Op *op, const Step *step) {
    (void)step;
    if (op->operand_count) {
        put_char(pr, ' ');
        print_assignments(pr, op, op_operands_from(op, 0), 0);
    }
    put(pr, " : ");
    print_function_type(pr, op);
}

static void parse_reductions(Parser *p, Draft *d, const Step *step) {
    (void)step;
    for (bool more = d->operands.count > 0; more; more = accept(&p->lex, ','))
        parse_region(p, d);
}

static void print_reductions(Printer *pr, const Op *op, const Step *step) {
    (void)step;
    for (size_t i = 0; i < op->region_count; i++) {
        put(pr, i ? ", " : " ");
        print_region(pr, op_region(op, i));
    }
}

/* (`case` integer region)* `default` region. The op holds the default first. */
static void parse_switch_regions(Parser *p, Draft *d, const Step *step) {
    NumberVec cases = {0};
    while (accept_token(&p->lex, "case")) {
        VEC_PUSH(&p->scratch, &cases, take_integer(&p->lex));
        parse_body(p, d);
    }
    draft_add_spelt_attr(p, d, step, attr_dense_array(p->cx, 64, cases.items, cases.count));
    expect_token(&p->lex, "default");
    parse_body(p, d);
    Region last = VEC_LAST(&d->regions);
    memmove(d->regions.items + 1, d->regions.items, cases.count * sizeof last);
    d->regions.items[0] = last;
}

static void print_switch_regions(Printer *pr, const Op *op, const Step *step) {
    const Attr *cases = op_spelt_attr(op, step);
    for (size_t i = 0; i < cases->count; i++) {
        print_newline(pr);
        put(pr, "case ");
        buffer_add_signed(pr->out, cases->numbers[i]);
        put_char(pr, ' ');
        print_region(pr, op_region(op, i + 1));
    }
    print_newline(pr);
    put(pr, "default ");
    print_body(pr, op_region(op, 0));
}

/* `:` `^block` (`(` typed operands `)`)? */
static size_t parse_switch_target(Parser *p, Draft *d) {
    expect(&p->lex, ':');
    VEC_PUSH(&p->scratch, &d->successors, parse_successor(p));
    if (!accept(&p->lex, '('))
        return 0;
    size_t count = parse_typed_operands(p, d).count;
    expect(&p->lex, ')');
    return count;
}

static const Attr *case_values(Parser *p, const Draft *d, const NumberVec *values) {
    const Type *flag = draft_operand_type(d, 0);
    if (flag->kind != TYPE_INTEGER || flag->width == 0 || flag->width > 64)
        fail_at(&p->lex, d->at, "'cf.switch' needs an integer of at most 64 bits");
    Attr key = *attr_dense_integers(p->cx, flag->width, values->items, values->count);
    key.type = type_get(
        p->cx, &(Type){.kind = TYPE_VECTOR, .element = flag, .rank = 1, .shape = key.type->shape});
    return attr_get(p->cx, &key);
}

/* `[` `default` target (`,` integer target)* `]` */
static void parse_switch_targets(Parser *p, Draft *d, const Step *step) {
    NumberVec values = {0}, sizes = {0};
    expect(&p->lex, '[');
    expect_token(&p->lex, "default");
    d->groups[1] = (OperandRange){1, parse_switch_target(p, d)};
    while (list_continues(&p->lex, 1, ']')) {
        VEC_PUSH(&p->scratch, &values, take_integer(&p->lex));
        VEC_PUSH(&p->scratch, &sizes, (int64_t)parse_switch_target(p, d));
    }
    d->groups[2] = operands_since(d, 1 + d->groups[1].count);
    if (values.count)
        draft_add_spelt_attr(p, d, step, case_values(p, d, &values));
    draft_add_attr(p, d, "case_operand_segments",
                   attr_dense_array(p->cx, 32, sizes.items, sizes.count));
}

static void print_switch_targets(Printer *pr, const Op *op, const Step *step) {
    const Attr *sizes = op_attr(op, "case_operand_segments");
    OperandRange range = op_segment(op, 1);
    put(pr, " [");
    for (size_t i = 0; i <= sizes->count; i++) {
        put(pr, i ? "," : "");
        print_newline(pr);
        put(pr, i ? "  " : "  default");
        if (i > 0) {
            buffer_add_signed(pr->out, attr_list_integer(op_spelt_attr(op, step), i - 1));
            range = (OperandRange){range.start + range.count, (size_t)sizes->numbers[i - 1]};
        }
        put(pr, ": ");
        print_successor(pr, op->extras->successors[i]);
        if (range.count) {
            put_char(pr, '(');
            print_typed_operands(pr, op, range);
            put_char(pr, ')');
        }
    }
    print_newline(pr);
    put_char(pr, ']');
}

/* `keyword (%a = %x: type, ...)` */
static OperandRange parse_loop_arguments(Parser *p, Draft *d, const char *keyword) {
    size_t start = d->operands.count;
    if (!accept_token(&p->lex, keyword))
        return operands_since(d, start);
    expect(&p->lex, '(');
    for (size_t i = 0; list_continues(&p->lex, i, ')'); i++) {
        Definition argument = parse_definition(p);
        expect(&p->lex, '=');
        OperandRange operand = parse_operand(p, d);
        expect(&p->lex, ':');
        argument.type = parse_type(p);
        require_types(p, d, operand, argument.type);
        VEC_PUSH(&p->scratch, &d->arguments, argument);
    }
    return operands_since(d, start);
}

static void parse_loop_operands(Parser *p, Draft *d, const Step *step) {
    d->groups[3] = parse_loop_arguments(p, d, "ins");
    d->groups[4] = parse_loop_arguments(p, d, "outs");
    draft_add_tensor_results(p, d, d->groups[4]);
    if (accept_token(&p->lex, "iterators"))
        draft_add_spelt_attr(p, d, step, parse_attr(p));
    if (accept_token(&p->lex, "distribution"))
        draft_add_attr(p, d, "distribution_types", parse_attr(p));
}

static void print_loop_arguments(Printer *pr, const Op *op, const char *opening, size_t segment) {
    OperandRange range = op_segment(op, segment);
    size_t first_argument = range.start - 2 * op_segment(op, 0).count;
    for (size_t i = 0; i < range.count; i++) {
        put(pr, i ? ", " : opening);
        print_value(pr, op_body(op)->args[first_argument + i]);
        put(pr, " = ");
        print_argument(pr, op_operand(op, range.start + i));
    }
    put(pr, range.count ? ")" : "");
}

static void print_loop_operands(Printer *pr, const Op *op, const Step *step) {
    print_loop_arguments(pr, op, " ins (", 3);
    print_loop_arguments(pr, op, " outs (", 4);
    const Attr *lists[] = {op_spelt_attr(op, step), op_attr(op, "distribution_types")};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (lists[i]) {
            put(pr, i ? " distribution" : " iterators");
            print_attr(pr, lists[i]);
        }
    }
}

const Form control_forms[] = {
    {"for_header", parse_for_header, print_for_header},
    {"parallel_header", parse_parallel_header, print_parallel_header},
    {"forall_header", parse_forall_header, print_forall_header},
    {"while_header", parse_while_header, print_while_header},
    {"reductions", parse_reductions, print_reductions},
    {"switch_regions", parse_switch_regions, print_switch_regions},
    {"switch_targets", parse_switch_targets, print_switch_targets},
    {"loop_operands", parse_loop_operands, print_loop_operands},
    {0},
};
