/* Lines, C types, variables and what the IR's values mean in C. */
#include "emit/c/emitter.h"
#include "emit/c/entry.h"

#include "ir/scalar.h"
#include "ir/vector.h"
#include "support/checked.h"

#include <math.h>

/* A vector is a C value, which lives on the stack at worst. */
enum { MOST_LANES = 1 << 14 };

_Noreturn void emit_fail(Emitter *e, const char *format, ...) {
    va_list args;
    va_start(args, format);
    diagnostics_report(&e->cx->diagnostics, SEVERITY_ERROR, e->op->offset, format, args);
    va_end(args);
    trap_raise(&e->cx->trap, STATUS_BAD_INPUT);
}

void plain_line(Emitter *e, const char *text) {
    listing_add(&e->listing, SECTION_FUNCTIONS, e->listing.function, term_word(text));
}

size_t enter_scope(Emitter *e) {
    e->listing.depth++;
    return e->listing.scope.count;
}

void leave_scope(Emitter *e, size_t scope, const char *closing) {
    listing_end_scope(&e->listing, scope);
    e->listing.depth--;
    if (closing)
        plain_line(e, closing);
}

unsigned held_width(const Type *type) {
    unsigned width = type->width == 1 ? 1 : 8;
    while (width < type->width)
        width *= 2;
    return width;
}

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
    if (type->kind == TYPE_VECTOR && !type->scalable && lane_count(type) > 0 &&
        lane_count(type) <= MOST_LANES && scalar_type_is_supported(type->element))
        return FORMAT(e, "ploopt_%s", helper_suffix(e, type));
    if (!scalar_type_is_supported(type))
        emit_fail(e, "type '%s' has no C form", type->text.chars);
    if (type->kind == TYPE_FLOAT && type->width > 16)
        return type->width == 32 ? "float" : "double";
    return type->width == 1 ? "bool" : integers[is_unsigned_in_c(type)][held_width(type) / 8];
}

const char *helper_suffix(Emitter *e, const Type *type) {
    if (type->kind == TYPE_VECTOR)
        return FORMAT(e, "%sx%lld", helper_suffix(e, type->element), (long long)lane_count(type));
    const char *letter = is_unsigned_in_c(type) ? "u" : (type->kind == TYPE_FLOAT ? "f" : "i");
    return FORMAT(e, "%s%u", letter, held_width(type));
}

CTerm declaration(Emitter *e, CType type, CTerm name) {
    bool has_name = !is_missing(name);
    const char *pattern =
        FORMAT(e, "%s$%s%.*s%s%s$", type.is_const ? "const " : "",
               type.stars || has_name ? " " : "", (int)type.stars, "**",
               type.is_restrict ? "restrict" : "", type.is_restrict && has_name ? " " : "");
    return PATTERN(e, pattern, term_word(type.name), has_name ? name : term_word(""));
}

Variable *declare_named(Emitter *e, const char *wish) {
    const char *name = name_make_safe(&e->names, text_of(wish), NAME_IN_HEADER);
    return listing_declare(&e->listing,
                           e->is_header && name_is_of_cpp(name) ? FORMAT(e, "%s_", name) : name);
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
    assert(!is_missing(term));
    return term;
}

CTerm operand_term(Emitter *e, const Op *op, size_t index) {
    return term_for(e, op_operand(op, index));
}

const Memref *memref_for(Emitter *e, const Value *value) {
    const Memref *memref = meaning_of(e, value)->memref;
    assert(memref);
    return memref;
}

const Memref *operand_memref(Emitter *e, const Op *op, size_t index) {
    return memref_for(e, op_operand(op, index));
}

ValueList results_of(Emitter *e, const Op *op) {
    Value **results = ARENA_ARRAY(e->arena, Value *, op->result_count);
    for (size_t i = 0; i < op->result_count; i++)
        results[i] = op_result(op, i);
    return (ValueList){results, op->result_count};
}

CTerm literal(Emitter *e, const Type *type, uint64_t bits) {
    (void)c_type(e, type);
    if (type->kind == TYPE_FLOAT)
        return term_float(e->arena, type->format, bits);
    if (type->width == 1)
        return bits & 1 ? term_within(term_word("true"), 1, 1)
                        : term_within(term_word("false"), 0, 0);
    if (is_unsigned_in_c(type))
        return WORD(e, "%lluu", (unsigned long long)zero_extend(bits, type->width));
    return number(e, sign_extend(bits, type->width));
}

bool bits_are_number(const Type *type, uint64_t bits) {
    return type->kind == TYPE_FLOAT && !isnan(float_decode(type->format, bits));
}

void bind_known(Emitter *e, const Value *value, uint64_t bits) {
    const Type *type = value->type;
    CTerm term = literal(e, type, bits);
    *meaning_of(e, value) = (Meaning){.term = term,
                                      .is_known = true,
                                      .bits = scalar_from_bits(type, bits),
                                      .is_number = bits_are_number(type, bits)};
}

static bool has_interval(const Type *type) {
    return type_is_integer_or_index(type) && !is_unsigned_in_c(type);
}

CTerm bounded_by_type(const Type *type, CTerm term) {
    if (!has_interval(type))
        return term_unbounded(term);
    if (type->width == 1)
        return term_is(term, 0) || term_is(term, 1) ? term : term_within(term, 0, 1);
    int64_t largest = largest_signed(type->width);
    return term_fits(term, type->width) ? term : term_within(term, -largest - 1, largest);
}

void bind_term(Emitter *e, const Value *value, CTerm term) {
    if (has_interval(value->type) && term_is_constant(term))
        bind_known(e, value, (uint64_t)term.low);
    else
        *meaning_of(e, value) = (Meaning){.term = bounded_by_type(value->type, term)};
}

void bind_same(Emitter *e, const Value *value, const Value *source) {
    Meaning meaning = *meaning_of(e, source);
    *meaning_of(e, value) = meaning;
}

CTerm counter_term(Variable *variable, const char *type) {
    variable->type.name = type;
    return term_variable(variable);
}

CTerm initialize(Emitter *e, Variable *variable, CType type, CTerm term) {
    variable->type = type;
    OWNED_LINE(e, variable, "$ = $;", declaration(e, type, term_variable(variable)), term);
    return term_within(term_variable(variable), term.low, term.high);
}

void define(Emitter *e, const Value *value, CTerm term) {
    CType type = {.name = c_type(e, value->type)};
    if (!is_written_in_place(value, term) && !(has_interval(value->type) && term_is_constant(term)))
        term = initialize(e, declare_for(e, value, ""), type, term);
    bind_term(e, value, term);
}

CTerm name_index(Emitter *e, const Value *value, const char *suffix, CTerm term) {
    if (term_is_constant(term) || term.count == 0)
        return term;
    return initialize(e, declare_for(e, value, suffix), (CType){.name = "int64_t"}, term);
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
