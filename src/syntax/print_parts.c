/* Prints the parts that many ops share. */
#include "syntax/format.h"

void print_operands(Printer *pr, const Op *op, OperandRange range) {
    for (size_t i = 0; i < range.count; i++) {
        put_comma(pr, i);
        print_value(pr, op_operand(op, range.start + i));
    }
}

void print_operand_types(Printer *pr, const Op *op, OperandRange range) {
    for (size_t i = 0; i < range.count; i++) {
        put_comma(pr, i);
        print_type(pr, op_operand(op, range.start + i)->type);
    }
}

void print_result_types(Printer *pr, const Op *op) {
    for (size_t i = 0; i < op->result_count; i++) {
        put_comma(pr, i);
        print_type(pr, op_result(op, i)->type);
    }
}

void print_operands_in(Printer *pr, char open, const Op *op, OperandRange range) {
    put_char(pr, open);
    print_operands(pr, op, range);
    put_char(pr, open == '(' ? ')' : ']');
}

void print_typed_operands(Printer *pr, const Op *op, OperandRange range) {
    print_operands(pr, op, range);
    put(pr, " : ");
    print_operand_types(pr, op, range);
}

static void print_results_after_arrow(Printer *pr, const Op *op, bool in_parens) {
    in_parens |= op->result_count != 1 || op_result(op, 0)->type->kind == TYPE_FUNCTION;
    put(pr, in_parens ? " -> (" : " -> ");
    print_result_types(pr, op);
    if (in_parens)
        put_char(pr, ')');
}

void print_function_type(Printer *pr, const Op *op) {
    put_char(pr, '(');
    print_operand_types(pr, op, op_operands_from(op, 0));
    put_char(pr, ')');
    print_results_after_arrow(pr, op, false);
}

void print_arrow(Printer *pr, const Op *op, bool in_parens) {
    if (op->result_count)
        print_results_after_arrow(pr, op, in_parens);
}

void print_mixed_list(Printer *pr, const Op *op, const Attr *list, size_t start) {
    for (size_t i = 0; i < list->count; i++) {
        put_comma(pr, i);
        if (list->numbers[i] == DYNAMIC)
            print_value(pr, op_operand(op, start++));
        else
            buffer_add_signed(pr->out, list->numbers[i]);
    }
}

void print_integer_list(Printer *pr, const Attr *list) {
    for (size_t i = 0; i < attr_list_length(list); i++) {
        put_comma(pr, i);
        buffer_add_signed(pr->out, attr_list_integer(list, i));
    }
}

void print_attrs(Printer *pr, const Op *op, const char *keyword) {
    const Format *format = printer_format(pr, op);
    size_t count = 0;
    for (size_t i = 0; op->attrs && i < op->attrs->count; i++) {
        if (format_spells(format, op->attrs->entries[i].name))
            continue;
        if (count == 0)
            put(pr, keyword);
        put(pr, count++ ? ", " : " {");
        spell_named_attr(&pr->speller, op->attrs->entries[i]);
    }
    if (count)
        put_char(pr, '}');
}

void print_argument(Printer *pr, const Value *argument) {
    print_value(pr, argument);
    put(pr, ": ");
    print_type(pr, argument->type);
}

void print_induction_variables(Printer *pr, const Op *op, size_t count) {
    put(pr, " (");
    for (size_t i = 0; i < count; i++) {
        put_comma(pr, i);
        print_value(pr, op_body(op)->args[i]);
    }
    put_char(pr, ')');
}

void print_assignments(Printer *pr, const Op *op, OperandRange range, size_t first_argument) {
    put_char(pr, '(');
    for (size_t i = 0; i < range.count; i++) {
        put_comma(pr, i);
        print_value(pr, op_body(op)->args[first_argument + i]);
        put(pr, " = ");
        print_value(pr, op_operand(op, range.start + i));
    }
    put_char(pr, ')');
}

void print_carried_values(Printer *pr, const Op *op, const char *keyword) {
    size_t count = op->result_count;
    if (count == 0)
        return;
    put_char(pr, ' ');
    put(pr, keyword);
    print_assignments(pr, op, op_operands_from(op, op->operand_count - count),
                      op_body(op)->arg_count - count);
    print_arrow(pr, op, true);
}
