#include "emit/c/term.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

CTerm term_node(Arena *arena, TermKind kind, const char *text, CTermVec operands) {
    CTerm term = term_word(text);
    term.kind = kind;
    term.count = operands.count;
    if (operands.count)
        term.operands = arena_copy(arena, operands.items, operands.count * sizeof(CTerm));
    for (size_t i = 0; i < operands.count; i++)
        term.length += operands.items[i].length + 1;
    return term;
}

CTerm term_integer(Arena *arena, int64_t value) {
    const char *text = value == INT64_MIN ? "INT64_MIN" : text_format(arena, "%" PRId64, value);
    return term_within(term_word(text), value, value);
}

/* Few digits that read back as the same number, with a point whatever the locale. */
static const char *decimal(Arena *arena, double value, bool is_float) {
    char digits[48];
    for (int precision = 6; precision <= 17; precision++) {
        (void)snprintf(digits, sizeof digits, "%.*g", precision, value);
        if (is_float ? strtof(digits, NULL) == (float)value : strtod(digits, NULL) == value)
            break;
    }
    size_t whole = strspn(digits, "-0123456789");
    const char *rest = digits + whole + strcspn(digits + whole, "0123456789e");
    const char *point = *rest == 'e' ? "" : *rest ? "." : ".0";
    return text_format(arena, "%.*s%s%s%s", (int)whole, digits, point, rest, is_float ? "f" : "");
}

CTerm term_float(Arena *arena, FloatFormat format, uint64_t bits) {
    unsigned width = float_width(format);
    double value = float_decode(format, bits);
    if (width == 16)
        return term_word(text_format(arena, "0x%04" PRIx64, bits));
    if (isnan(value))
        return term_node(arena, TERM_CALL, "",
                         TERMS(term_word(text_format(arena, "PLOOPT_NAN_f%u", width)),
                               term_word(text_format(arena, "0x%" PRIx64, bits))));
    CTerm size = term_word(isinf(value) ? text_format(arena, "PLOOPT_INFINITY_f%u", width)
                                        : decimal(arena, fabs(value), width == 32));
    return signbit(value) ? term_node(arena, TERM_PREFIX, "-", TERMS(size)) : size;
}

bool term_equal(CTerm a, CTerm b) {
    if (a.kind != b.kind || a.count != b.count || a.variable != b.variable ||
        strcmp(a.text, b.text) != 0)
        return false;
    for (size_t i = 0; i < a.count; i++)
        if (!term_equal(a.operands[i], b.operands[i]))
            return false;
    return true;
}

bool term_mentions_any(CTerm term, const Map *variables) {
    for (size_t i = 0; i < term.count; i++)
        if (term_mentions_any(term.operands[i], variables))
            return true;
    return term.variable && map_get(variables, term.variable);
}

/* Coarser than C's own levels: compilers warn of a mix of the bitwise or the logical operators
 * without parentheses, so each of those groups is one level. */
typedef enum {
    PRECEDENCE_CONDITIONAL,
    PRECEDENCE_LOGICAL,
    PRECEDENCE_BITWISE,
    PRECEDENCE_COMPARISON,
    PRECEDENCE_SUM,
    PRECEDENCE_PRODUCT,
    PRECEDENCE_PREFIX,
    PRECEDENCE_POSTFIX,
} Precedence;

static Precedence infix_precedence(const char *sign) {
    bool is_doubled = sign[0] == sign[1];
    switch (*sign) {
    case '*':
    case '/':
    case '%':
        return PRECEDENCE_PRODUCT;
    case '+':
    case '-':
        return PRECEDENCE_SUM;
    case '<':
    case '>':
        return is_doubled ? PRECEDENCE_BITWISE : PRECEDENCE_COMPARISON;
    case '=':
    case '!':
        return PRECEDENCE_COMPARISON;
    default:
        return is_doubled ? PRECEDENCE_LOGICAL : PRECEDENCE_BITWISE;
    }
}

static Precedence precedence(CTerm term) {
    if (term.kind == TERM_INFIX)
        return infix_precedence(term.text);
    if (term.kind == TERM_CONDITIONAL)
        return PRECEDENCE_CONDITIONAL;
    return term.kind == TERM_PREFIX || term.kind == TERM_CAST ? PRECEDENCE_PREFIX
                                                              : PRECEDENCE_POSTFIX;
}

static void print_between(const char *open, CTerm term, const char *close, Buffer *out) {
    buffer_add(out, open);
    term_print(term, out);
    buffer_add(out, close);
}

static void print_operand(CTerm term, Precedence needed, Buffer *out) {
    if (precedence(term) < needed)
        print_between("(", term, ")", out);
    else
        term_print(term, out);
}

static void print_infix(CTerm term, Buffer *out) {
    Precedence own = precedence(term);
    Precedence right = own == PRECEDENCE_BITWISE   ? PRECEDENCE_PREFIX
                       : own == PRECEDENCE_LOGICAL ? PRECEDENCE_COMPARISON
                                                   : own + 1;
    CTerm left = term.operands[0];
    bool chains =
        own >= PRECEDENCE_SUM ||
        (own != PRECEDENCE_COMPARISON && left.kind == TERM_INFIX && !strcmp(left.text, term.text));
    print_operand(left, chains ? own : right, out);
    buffer_add_char(out, ' ');
    buffer_add(out, term.text);
    buffer_add_char(out, ' ');
    print_operand(term.operands[1], right, out);
}

static void print_pattern(CTerm term, Buffer *out) {
    const char *rest = term.text;
    for (size_t i = 0; i < term.count; i++) {
        const char *hole = strchr(rest, '$');
        buffer_add_text(out, (Text){rest, (size_t)(hole - rest)});
        term_print(term.operands[i], out);
        rest = hole + 1;
    }
    buffer_add(out, rest);
}

void term_print(CTerm term, Buffer *out) {
    const CTerm *operands = term.operands;
    switch (term.kind) {
    case TERM_PREFIX:
        buffer_add(out, term.text);
        if (operands[0].kind == TERM_PREFIX || (term_is_constant(*operands) && operands->low < 0))
            print_between("(", operands[0], ")", out);
        else
            print_operand(operands[0], PRECEDENCE_PREFIX, out);
        break;
    case TERM_CAST:
        print_between("(", operands[0], ")", out);
        print_operand(operands[1], PRECEDENCE_PREFIX, out);
        break;
    case TERM_INFIX:
        print_infix(term, out);
        break;
    case TERM_CONDITIONAL:
        print_operand(operands[0], PRECEDENCE_COMPARISON, out);
        buffer_add(out, " ? ");
        print_operand(operands[1], PRECEDENCE_LOGICAL, out);
        print_between(" : ", operands[2], "", out);
        break;
    case TERM_CALL:
    case TERM_SUBSCRIPT:
        print_operand(operands[0], PRECEDENCE_POSTFIX, out);
        print_between(term.kind == TERM_CALL ? "(" : "[", operands[1],
                      term.kind == TERM_CALL ? ")" : "]", out);
        break;
    case TERM_MEMBER:
        print_operand(operands[0], PRECEDENCE_POSTFIX, out);
        buffer_add_char(out, '.');
        buffer_add(out, term.text);
        break;
    case TERM_LIST:
        for (size_t i = 0; i < term.count; i++)
            print_between(i ? term.text : "", operands[i], "", out);
        break;
    case TERM_PATTERN:
        print_pattern(term, out);
        break;
    default:
        buffer_add(out, term.text);
    }
}
