/* The hand-written forms of the vector dialect. */
#include "syntax/format.h"

static const Type *vector_operand_type(Parser *p, const Draft *d, size_t index) {
    const Type *type = draft_operand_type(d, index);
    if (type->kind != TYPE_VECTOR)
        fail_at(&p->lex, d->at, "'%s' needs operand %zu to be a vector, but it is %s",
                d->info->name.chars, index + 1, type->text.chars);
    return type;
}

static const Type *shuffled_type(Parser *p, const Draft *d) {
    Type type = *vector_operand_type(p, d, 0);
    int64_t shape[MAX_RANK] = {(int64_t)d->attrs.items[0].value->count};
    if (shape[0] == 0)
        fail_at(&p->lex, d->at, "'vector.shuffle' needs at least one entry in its mask");
    for (int i = 1; i < type.rank; i++)
        shape[i] = type.shape[i];
    type.rank += type.rank == 0;
    type.shape = shape;
    return type_get(p->cx, &type);
}

static const Type *outer_product_type(Parser *p, const Draft *d) {
    const Type *left = vector_operand_type(p, d, 0), *right = draft_operand_type(d, 1);
    if (right->kind != TYPE_VECTOR || left->rank != 1 || right->rank != 1)
        return left;
    Type type = *left;
    type.rank = 2;
    type.shape = (int64_t[]){left->shape[0], right->shape[0]};
    type.scalable |= right->scalable << 1;
    return type_get(p->cx, &type);
}

/* Each result is a value, so a short text could otherwise ask for any amount of memory. */
static void add_element_results(Parser *p, Draft *d) {
    const Type *vector = vector_operand_type(p, d, 0);
    int64_t count = type_element_count(vector);
    if (count == DYNAMIC || count > MAX_LANES)
        fail_at(&p->lex, d->at, "'vector.to_elements' takes at most %d lanes", MAX_LANES);
    for (int64_t i = 0; i < count; i++)
        draft_add_result(p, d, vector->element);
}

/* The results that are not spelt and that the signature does not give. */
static void infer_vector_results(Parser *p, Draft *d, const Step *step) {
    (void)step;
    if (d->info->kind == OP_VECTOR_TRANSFER_WRITE)
        draft_add_tensor_results(p, d, d->groups[1]);
    else if (d->info->kind == OP_VECTOR_TO_ELEMENTS)
        add_element_results(p, d);
    else if (d->info->kind == OP_VECTOR_SHUFFLE)
        draft_add_result(p, d, shuffled_type(p, d));
    else
        draft_add_result(p, d, outer_product_type(p, d));
}

static void parse_twin_results(Parser *p, Draft *d, const Step *step) {
    (void)step;
    const Type *type = parse_type(p);
    draft_add_result(p, d, type);
    draft_add_result(p, d, type);
}

static void print_twin_results(Printer *pr, const Op *op, const Step *step) {
    (void)step;
    put_char(pr, ' ');
    print_type(pr, op_result(op, 0)->type);
}

static void parse_product_attrs(Parser *p, Draft *d, const Step *step) {
    (void)step;
    parse_attrs(p, d);
}

/* With an accumulator, the kind is spelt even at its default. */
static void print_product_attrs(Printer *pr, const Op *op, const Step *step) {
    (void)step;
    if (op->operand_count == 3 && !op->attrs)
        put(pr, " {kind = #vector.kind<add>}");
    else
        print_attrs(pr, op, "");
}

/* A dictionary or its alias, which has strings for the iterator types. */
static void parse_contraction_attrs(Parser *p, Draft *d, const Step *step) {
    (void)step;
    const Attr *attrs = parse_dictionary(p), *strings = dictionary_get(attrs, "iterator_types");
    if (strings && strings->kind == ATTR_ARRAY) {
        const Attr **enums = ARENA_ARRAY(&p->scratch, const Attr *, strings->count);
        for (size_t i = 0; i < strings->count; i++)
            enums[i] = strings->items[i]->kind == ATTR_STRING
                           ? attr_enum(p->cx, "vector.iterator_type", strings->items[i]->text)
                           : strings->items[i];
        attrs = dictionary_with(p->cx, attrs, "iterator_types",
                                attr_array(p->cx, enums, strings->count));
    }
    draft_add_attrs(p, d, attrs);
}

static void print_contraction_attrs(Printer *pr, const Op *op, const Step *step) {
    const Attr *iterators = op_attr(op, "iterator_types"), *kind = op_attr(op, "kind");
    put(pr, " {indexing_maps = ");
    print_attr(pr, op_spelt_attr(op, step));
    put(pr, ", iterator_types = [");
    for (size_t i = 0; i < iterators->count; i++) {
        put_comma(pr, i);
        spell_string(pr->out, attr_enum_value(iterators->items[i]));
    }
    put(pr, "], kind = ");
    put(pr, kind ? kind->text.chars : "#vector.kind<add>");
    put_char(pr, '}');
}

/* `{ op }`, whose results are yielded without saying so. */
static void parse_masked_op(Parser *p, Draft *d, const Step *step) {
    (void)step;
    parse_body(p, d);
    Block *body = VEC_LAST(&d->regions).first;
    Op *masked = body->first, *yield = body->last;
    if (masked == yield || yield->offset != offset_of(&p->lex, d->at))
        return;
    p->values.count = 0;
    for (size_t i = 0; i < masked->result_count; i++)
        VEC_PUSH(&p->scratch, &p->values, op_result(masked, i));
    op_set_operands(p->cx, yield, LIST_OF(p->values));
}

static void print_masked_op(Printer *pr, const Op *op, const Step *step) {
    (void)step;
    put(pr, " { ");
    print_after_results(pr, op_body(op)->first);
    put(pr, " }");
}

const Form vector_forms[] = {
    {"vector_results", infer_vector_results, print_nothing},
    {"twin_results", parse_twin_results, print_twin_results},
    {"product_attrs", parse_product_attrs, print_product_attrs},
    {"contraction_attrs", parse_contraction_attrs, print_contraction_attrs},
    {"masked_op", parse_masked_op, print_masked_op},
    {0},
};
