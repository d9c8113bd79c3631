/* The hand-written forms of the memref dialect. */
#include "syntax/format.h"

/* (`=` (`uninitialized` | elements))?, where the elements go without their type. */
static void parse_initial_value(Parser *p, Draft *d, const Step *step) {
    if (!accept(&p->lex, '='))
        return;
    const Type *type = VEC_LAST(&d->attrs).value->type;
    if (!type_is_memref(type))
        fail_at(&p->lex, d->at, "'memref.global' needs a memref type, but has %s",
                type->text.chars);
    const Type *tensor = type_tensor(p->cx, type->element, type->rank, type->shape);
    bool is_given = !accept_token(&p->lex, "uninitialized");
    draft_add_spelt_attr(p, d, step, is_given ? parse_elements(p, tensor) : attr_unit(p->cx));
}

static void print_initial_value(Printer *pr, const Op *op, const Step *step) {
    const Attr *value = op_spelt_attr(op, step);
    if (value && value->kind == ATTR_UNIT) {
        put(pr, " = uninitialized");
    } else if (value) {
        put(pr, " = ");
        spell_attr(&(Speller){.out = pr->out}, value);
        pr->out->length -= strlen(" : ") + value->type->text.length;
    }
}

static void parse_permutation(Parser *p, Draft *d, const Step *step) {
    draft_add_spelt_attr(p, d, step, parse_bare_map(p));
}

static void print_permutation(Printer *pr, const Op *op, const Step *step) {
    const AffineMap *map = op_spelt_attr(op, step)->map;
    for (size_t side = 0; side < 2; side++) {
        put(pr, side ? " -> (" : " (");
        for (size_t i = 0; i < map->dim_count; i++) {
            put_comma(pr, i);
            spell_affine_expr(&pr->speller, side ? map->results[i] : affine_dim(pr->cx, i));
        }
        put_char(pr, ')');
    }
}

static void parse_same_results(Parser *p, Draft *d, const Step *step) {
    (void)step;
    for (size_t i = 0; i < d->operands.count; i++)
        draft_add_result(p, d, draft_operand_type(d, i));
}

static void parse_flag_for_each_retained(Parser *p, Draft *d, const Step *step) {
    (void)step;
    for (size_t i = 0; i < d->groups[2].count; i++)
        draft_add_result(p, d, type_bool(p->cx));
}

/* A transfer has a source, a destination and a tag, each with subscripts, and further indices.
 * memref.dma_start has its size before the tag, and affine.dma_start after it. */
enum { DMA_BUFFER_COUNT = 3 };

static void parse_dma(Parser *p, Draft *d, const Step *step) {
    Lexer *lex = &p->lex;
    OperandRange buffers[DMA_BUFFER_COUNT];
    for (size_t i = 0; i < DMA_BUFFER_COUNT; i++) {
        if (i > 0)
            expect(lex, ',');
        if (i == DMA_BUFFER_COUNT - 1 && !step->attr) {
            parse_operand(p, d);
            expect(lex, ',');
        }
        buffers[i] = parse_operand(p, d);
        if (step->attr) {
            expect(lex, '[');
            draft_add_spelt_attr(p, d, &(Step){.attr = step->attr + i}, parse_subscripts(p, d));
            expect(lex, ']');
        } else {
            parse_indices(p, d, '[');
        }
    }
    while (accept(lex, ','))
        parse_operand(p, d);
    parse_attrs(p, d);
    for (size_t i = 0; i < DMA_BUFFER_COUNT; i++) {
        expect(lex, i ? ',' : ':');
        parse_operand_types(p, d, buffers[i]);
    }
}

static void print_dma(Printer *pr, const Op *op, const Step *step) {
    const Type *types[DMA_BUFFER_COUNT];
    size_t next = 0;
    for (size_t i = 0; i < DMA_BUFFER_COUNT; i++) {
        size_t count = i == DMA_BUFFER_COUNT - 1 && !step->attr ? 2 : 1;
        put(pr, i ? ", " : " ");
        print_operands(pr, op, (OperandRange){next, count});
        next += count;
        types[i] = op_operand(op, next - 1)->type;
        const AffineMap *map = step->attr ? op_attr_named(op, step->attr[i].name)->map : NULL;
        count = map ? affine_map_input_count(map) : (size_t)types[i]->rank;
        put_char(pr, '[');
        if (map)
            print_subscripts(pr, op, map, next);
        else
            print_operands(pr, op, (OperandRange){next, count});
        put_char(pr, ']');
        next += count;
    }
    put(pr, next < op->operand_count ? ", " : "");
    print_operands(pr, op, op_operands_from(op, next));
    print_attrs(pr, op, "");
    for (size_t i = 0; i < DMA_BUFFER_COUNT; i++) {
        put(pr, i ? ", " : " : ");
        print_type(pr, types[i]);
    }
}

const Form memref_forms[] = {
    {"initial_value", parse_initial_value, print_initial_value},
    {"permutation", parse_permutation, print_permutation},
    {"same_results", parse_same_results, print_nothing},
    {"flag_for_each_retained", parse_flag_for_each_retained, print_nothing},
    {"dma", parse_dma, print_dma},
    {0},
};
