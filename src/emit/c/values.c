/* Lines, C types, variables and what the IR's values mean in C. */
#include "emit/c/emitter.h"

#include "ir/scalar.h"
#include "support/checked.h"

_Noreturn void emit_fail(Emitter *e, const char *format, ...) {
    va_list args;
    va_start(args, format);
    diagnostics_report(&e->cx->diagnostics, SEVERITY_ERROR, e->op->offset, format, args);
    va_end(args);
    trap_raise(&e->cx->trap, STATUS_BAD_INPUT);
}

size_t enter_scope(Emitter *e) {
    e->listing.depth++;
    return e->listing.scope.count;
}

void leave_scope(Emitter *e, size_t scope, const char *closing) {
    listing_end_scope(&e->listing, scope);
    e->listing.depth--;
    if (closing)
        listing_add_plain(&e->listing, NULL, closing);
}

unsigned held_width(const Type *type) {
    unsigned width = type->width == 1 ? 1 : 8;
    while (width < type->width)
        width *= 2;
    return width;
}

size_t c_size(const Type *type) { return (held_width(type) + 7) / 8; }

static bool is_unsigned_in_c(const Type *type) {
    return type->kind == TYPE_FLOAT
               ? type->width == 16
               : type->signedness == UNSIGNED && type->width > 1 && type->width == held_width(type);
}

const char *c_type(Emitter *e, const Type *type) {
    static const char *const integers[2][9] = {
        {[1] = "int8_t", [2] = "int16_t", [4] = "int32_t", [8] = "int64_t"},
        {[1] = "uint8_t", [2] = "uint16_t", [4] = "uint32_t", [8] = "uint64_t"}};
    if (type->kind == TYPE_FUNCTION)
        return function_pointer_type(e, type);
    if (!scalar_type_is_supported(type))
        emit_fail(e, "type '%s' has no C form", type->text.chars);
    if (type->kind == TYPE_FLOAT && type->width > 16)
        return type->width == 32 ? "float" : "double";
    return type->width == 1 ? "bool" : integers[is_unsigned_in_c(type)][c_size(type)];
}

const char *helper_suffix(Emitter *e, const Type *type) {
    const char *letter = is_unsigned_in_c(type) ? "u" : (type->kind == TYPE_FLOAT ? "f" : "i");
    return FORMAT(e, "%s%u", letter, held_width(type));
}

const char *declaration(Emitter *e, const char *type, const char *name) {
    return FORMAT(e, "%s%s%s", type, type[strlen(type) - 1] == '*' ? "" : " ", name);
}

const char *join(Emitter *e, CTermVec terms, const char *separator) {
    Buffer text = {.heap = e->arena->heap};
    for (size_t i = 0; i < terms.count; i++) {
        buffer_add(&text, i ? separator : "");
        buffer_add(&text, terms.items[i].text);
    }
    Text copy = text_copy(e->arena, buffer_text(&text));
    buffer_free(&text);
    return copy.chars;
}

Variable *declare_named(Emitter *e, const char *wish) {
    return listing_declare(&e->listing, name_make_safe(&e->names, text_of(wish), NAME_IN_HEADER));
}

Variable *declare_for(Emitter *e, const Value *value, const char *suffix) {
    const char *stem = value->name ? value->name->text.chars : (value->is_argument ? "arg" : "t");
    return declare_named(e, *suffix ? FORMAT(e, "%s%s", stem, suffix) : stem);
}

Meaning *meaning_of(Emitter *e, const Value *value) {
    void **slot = map_slot(&e->meanings, value);
    if (!*slot)
        *slot = ARENA_NEW(e->arena, Meaning);
    return *slot;
}

CTerm term_for(Emitter *e, const Value *value) {
    CTerm term = meaning_of(e, value)->term;
    assert(term.text);
    return term;
}

CTerm operand_term(Emitter *e, const Op *op, size_t index) {
    return term_for(e, op_operand(op, index));
}

const Memref *operand_memref(Emitter *e, const Op *op, size_t index) {
    const Memref *memref = &meaning_of(e, op_operand(op, index))->memref;
    assert(memref->pointer);
    return memref;
}

CTerm literal(Emitter *e, const Type *type, uint64_t bits) {
    (void)c_type(e, type);
    if (type->kind == TYPE_FLOAT)
        return term_float(e->arena, type->format, bits);
    if (type->width == 1)
        return bits & 1 ? (CTerm){"true", BINDS_TIGHTLY, 1, 1}
                        : (CTerm){"false", BINDS_TIGHTLY, 0, 0};
    if (is_unsigned_in_c(type))
        return term_of(FORMAT(e, "%lluu", (unsigned long long)zero_extend(bits, type->width)));
    return term_integer(e->arena, sign_extend(bits, type->width));
}

void bind_known(Emitter *e, const Value *value, uint64_t bits) {
    CTerm term = literal(e, value->type, bits);
    *meaning_of(e, value) =
        (Meaning){.term = term, .is_known = true, .bits = scalar_from_bits(value->type, bits)};
}

void bind_term(Emitter *e, const Value *value, CTerm term) {
    const Type *type = value->type;
    if (!type_is_integer_or_index(type) || is_unsigned_in_c(type)) {
        term = term_of(term.text);
    } else if (term_is_constant(term)) {
        bind_known(e, value, (uint64_t)term.low);
        return;
    } else if (type->width == 1 || !term_fits(term, type->width)) {
        term.high = type->width == 1 ? 1 : largest_signed(type->width);
        term.low = type->width == 1 ? 0 : -term.high - 1;
    }
    *meaning_of(e, value) = (Meaning){.term = term};
}

void bind_same(Emitter *e, const Value *value, const Value *source) {
    Meaning meaning = *meaning_of(e, source);
    *meaning_of(e, value) = meaning;
}

static CTerm define_variable(Emitter *e, Variable *variable, const char *type, CTerm term) {
    OWNED_LINE(e, variable, "%s %s = %s;", type, variable->name, unparenthesized(e, term.text));
    return (CTerm){variable->name, BINDS_TIGHTLY, term.low, term.high};
}

void define(Emitter *e, const Value *value, CTerm term) {
    const char *type = c_type(e, value->type);
    if (is_written_in_place(value, term))
        term = parenthesized(e, term);
    else if (!term_is_constant(term) || !type_is_integer_or_index(value->type) ||
             is_unsigned_in_c(value->type))
        term = define_variable(e, declare_for(e, value, ""), type, term);
    bind_term(e, value, term);
}

CTerm name_index(Emitter *e, const Value *value, const char *suffix, CTerm term) {
    if (term_is_constant(term) || !strpbrk(term.text, " ("))
        return term;
    return define_variable(e, declare_for(e, value, suffix), "int64_t", term);
}

static CTerm expression_term(Emitter *e, const AffineExpr *expr, size_t dim_count,
                             ValueList operands) {
    if (expr->kind == AFFINE_CONSTANT)
        return term_integer(e->arena, expr->value);
    if (expr->kind == AFFINE_DIM || expr->kind == AFFINE_SYMBOL)
        return term_for(
            e, operands.items[(size_t)expr->value + (expr->kind == AFFINE_DIM ? 0 : dim_count)]);
    const AffineExpr *right = expr->right;
    bool subtracts = expr->kind == AFFINE_ADD && right->kind == AFFINE_MUL &&
                     right->right->kind == AFFINE_CONSTANT && right->right->value == -1;
    CTerm a = expression_term(e, expr->left, dim_count, operands);
    CTerm b = expression_term(e, subtracts ? right->left : right, dim_count, operands);
    if (expr->kind == AFFINE_ADD)
        return term_wrapping(e->arena, a, subtracts ? '-' : '+', b, 64);
    if (expr->kind == AFFINE_MUL)
        return term_wrapping(e->arena, a, '*', b, 64);
    if (b.high <= 0) /* undefined if it runs */
        return a;
    b.low = b.low > 0 || b.high == 1 ? b.low : 1;
    if (expr->kind == AFFINE_MOD)
        return term_mod(e->arena, a, b, 64);
    return (expr->kind == AFFINE_FLOORDIV ? term_floor_div : term_ceil_div)(e->arena, a, b, 64);
}

CTerm affine_term(Emitter *e, const AffineMap *map, size_t result, ValueList operands) {
    return expression_term(e, map->results[result], map->dim_count, operands);
}

/* By halves, so that the calls nest shallowly. */
CTerm affine_extreme(Emitter *e, const AffineMap *map, ValueList operands, bool is_greatest) {
    if (map->result_count == 0)
        emit_fail(e, "a bound with no expression has no C form");
    if (map->result_count == 1)
        return affine_term(e, map, 0, operands);
    AffineMap first = *map, second = *map;
    first.result_count /= 2;
    second.results += first.result_count;
    second.result_count -= first.result_count;
    CTerm a = affine_extreme(e, &first, operands, is_greatest);
    CTerm b = affine_extreme(e, &second, operands, is_greatest);
    return (is_greatest ? term_max : term_min)(e->arena, a, b, 64);
}
