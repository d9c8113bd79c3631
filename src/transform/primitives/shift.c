#include "transform/primitives/shift.h"

#include "analysis/extremes.h"
#include "transform/indices.h"

/* An upper bound far below the lower one might overflow where the lower one does not. */
static Span shifted_span(Analysis *analysis, Value *iv, const Linear *offset) {
    Linears *linears = &analysis->linears;
    Span span = loop_span(analysis, iv);
    const Linear *upper = linear_add(linears, span.upper, offset);
    if (!linear_fits(linears, upper, &span, 1))
        upper = linear_add(linears, linear_max(linears, span.upper, span.lower), offset);
    return (Span){linear_add(linears, span.lower, offset), upper, span.step};
}

/* What the variable was, in terms of what it becomes. */
static const Linear *old_value(Linears *linears, Value *iv, Span shifted, const Linear *offset) {
    Atom variable = {.kind = ATOM_IV, .value = iv, .span = shifted};
    return linear_sub(linears, linear_of_atom(linears, variable), offset);
}

Refusal shift_check(Analysis *analysis, Value *iv, const Linear *offset) {
    Linears *linears = &analysis->linears;
    Refusal refusal = loop_check_plain(analysis, iv);
    if (refusal.reason)
        return refusal;
    Span span = loop_span(analysis, iv), shifted = shifted_span(analysis, iv, offset);
    if (!linear_fits(linears, shifted.lower, &span, 1) ||
        !linear_fits(linears, shifted.upper, &span, 1) ||
        !linear_fits(linears, linear_add(linears, shifted.upper, span.step), &span, 1) ||
        !old_value(linears, iv, shifted, offset))
        return refuse("its new bounds may overflow");
    return (Refusal){0};
}

void loop_shift(Analysis *analysis, Value *iv, const Linear *offset) {
    bool is_skew = false;
    for (size_t i = 0; i < offset->count; i++)
        is_skew |= offset->terms[i].atom->kind == ATOM_IV;
    primitive_count(analysis, is_skew ? PRIMITIVE_SKEW : PRIMITIVE_SHIFT);
    Span shifted = shifted_span(analysis, iv, offset);
    Builder b = builder_at_start(analysis->cx, loop_isolate(analysis, iv));
    VEC(Use *) uses = {0};
    for (Use *use = iv->uses; use; use = use->next)
        VEC_PUSH(analysis->arena, &uses, use);
    Value *old =
        build_linear(&b, analysis->arena, old_value(&analysis->linears, iv, shifted, offset));
    for (size_t i = 0; i < uses.count; i++)
        use_set(uses.items[i], old);
    loop_set_span(analysis, iv, shifted.lower, shifted.upper);
}
