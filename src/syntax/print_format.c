/* Prints an op by the steps of its format. */
#include "syntax/format.h"

static void print_by_rule(Printer *pr, const Attr *attr, const AttrRule *rule) {
    switch (rule->shape) {
    case SHAPE_INTEGER:
    case SHAPE_POWER:
        buffer_add_signed(pr->out, attr->integer);
        break;
    case SHAPE_ENUM:
        put(pr, rule->words[enum_position(attr)]);
        break;
    case SHAPE_FLAGS:
    case SHAPE_CHOICE:
        buffer_add_text(pr->out, attr_enum_value(attr));
        break;
    case SHAPE_NAME:
        put_char(pr, '@');
        spell_name(pr->out, attr->text);
        break;
    case SHAPE_LIST:
        print_integer_list(pr, attr);
        break;
    default:
        if (attr->kind != ATTR_UNIT || rule->shape == SHAPE_ANY)
            print_attr(pr, attr);
    }
}

/* The first step of an optional part that is not a literal decides whether it is there. */
static bool is_present(const Op *op, const OperandRange *groups, const Step *step) {
    while (step->kind == STEP_LITERAL)
        step++;
    switch (step->kind) {
    case STEP_ATTR:
        return op_spelt_attr(op, step) != NULL;
    case STEP_RESULT_TYPES:
        return op->result_count > 0;
    case STEP_BODY:
        return op_region(op, step->index)->first != NULL;
    default:
        return groups[step->index].count > 0;
    }
}

static void print_filled_attr(Printer *pr, const Op *op, const Attr *attr, size_t start) {
    if (attr->kind == ATTR_AFFINE_MAP)
        print_subscripts(pr, op, attr->map, start);
    else
        print_mixed_list(pr, op, attr, start);
}

static void print_step(Printer *pr, const Op *op, const OperandRange *groups, const Step *step) {
    if (step->is_spaced && (step->kind != STEP_OPERANDS || groups[step->index].count))
        put_char(pr, ' ');
    switch (step->kind) {
    case STEP_OPERANDS:
        print_operands(pr, op, groups[step->index]);
        break;
    case STEP_TYPES:
        print_operand_types(pr, op, groups[step->index]);
        break;
    case STEP_RESULT_TYPES:
        print_result_types(pr, op);
        break;
    case STEP_FUNCTION_TYPE:
        print_function_type(pr, op);
        break;
    case STEP_ATTR:
        print_by_rule(pr, op_spelt_attr(op, step), step->attr->rule);
        break;
    case STEP_FILLED_ATTR:
        print_filled_attr(pr, op, op_spelt_attr(op, step), groups[step->index].start);
        break;
    case STEP_SUCCESSOR:
        print_successor(pr, op->extras->successors[step->index]);
        break;
    case STEP_REGION:
        print_region(pr, op_region(op, step->index));
        break;
    default:
        print_body(pr, op_region(op, step->index));
    }
}

void print_format(Printer *pr, const Op *op, const Format *format) {
    OperandRange groups[MAX_GROUPS] = {0};
    signature_groups(format->signature, op, groups);
    for (const Step *step = format->steps; step->kind != STEP_END; step++) {
        if (step->kind == STEP_LITERAL)
            put_padded(pr, step->printed);
        else if (step->kind == STEP_OPTIONAL)
            step += is_present(op, groups, step + 1) ? 0 : step->index;
        else if (step->kind == STEP_FORM)
            step->form->print(pr, op, step);
        else if (step->kind != STEP_DICTIONARY)
            print_step(pr, op, groups, step);
        else if (op->attrs)
            print_attrs(pr, op, "");
    }
}
