#include "analysis/lanes.h"

#include "analysis/cost.h"
#include "analysis/reduction.h"
#include "analysis/stride.h"

/* What OpenMP's reduction clause has, on the types that C does not promote. */
static bool has_openmp_form(Reduction reduction) {
    const Type *type = reduction.type;
    return reduction.combiner != OP_UNKNOWN && reduction.combiner != OP_ARITH_MAXUI &&
           reduction.combiner != OP_ARITH_MINUI && type_is_scalar(type) &&
           (type->width == 32 || type->width == 64) && type->signedness == SIGNLESS;
}

LanesReason results_may_be_split(const Op *loop, bool fast_math) {
    LanesReason reason = LANES_OK;
    for (size_t i = 0; i < loop->result_count; i++) {
        Reduction reduction = reduction_of_result(loop, i);
        if (!has_openmp_form(reduction) || !reduction_may_reorder(reduction, true))
            return LANES_CARRIED;
        if (!reduction_may_reorder(reduction, fast_math))
            reason = LANES_FLOAT_ORDER;
    }
    return reason;
}

static LanesReason vector_form_of(const Op *op, bool fast_math) {
    if (cost_lanes(op) > 1)
        return LANES_EXPLICIT;
    switch (op_kind(op)) {
    case OP_MATH_EXP:
    case OP_MATH_LOG:
    case OP_MATH_TANH:
    case OP_MATH_ERF:
    case OP_MATH_ERFC:
    case OP_MATH_EXPM1:
    case OP_MATH_LOG1P:
    case OP_MATH_SIN:
    case OP_MATH_COS:
    case OP_MATH_SINCOS:
    case OP_MATH_POWF:
    case OP_MATH_SQRT:
    case OP_MATH_RSQRT:
        return fast_math ? LANES_OK : LANES_EXACT_MATH;
    case OP_MATH_ABSF:
    case OP_MATH_ABSI:
    case OP_MATH_COPYSIGN:
    case OP_MATH_FMA:
    case OP_SCF_REDUCE:
    case OP_SCF_IF:
        return LANES_OK;
    case OP_ARITH_REMF:
        return LANES_SCALAR_OP;
    default:
        return !text_starts_with(op->info->name, "math.") &&
                       (op_has(op, PURE) || op_is_load(op) || op_is_store(op))
                   ? LANES_OK
                   : LANES_SCALAR_OP;
    }
}

static LanesVerdict check_body(Analysis *analysis, const Op *loop, const Value *iv,
                               bool fast_math) {
    LanesVerdict verdict = {.reason = LANES_OK};
    for (const Op *op = walk_next(loop, loop); op; op = walk_next(loop, op)) {
        LanesReason reason = vector_form_of(op, fast_math);
        if (reason == LANES_OK && (op_is_load(op) || op_is_store(op))) {
            Access access = access_of(analysis, op);
            int64_t stride = access_element_stride(analysis, &access, iv);
            if (stride != 1 && (stride != 0 || op_is_store(op)))
                reason = LANES_STRIDE;
        }
        if (reason > verdict.reason)
            verdict = (LanesVerdict){.reason = reason, .op = op};
    }
    return verdict;
}

/* Where there are several reasons, it gives one that -fast-math would not remove. */
LanesVerdict lanes_check(Analysis *analysis, const Op *op, bool fast_math) {
    Linears *linears = &analysis->linears;
    Loop loop = loop_view(analysis->arena, op);
    size_t count = loop.dim_count;
    while (count && linear_is(span_trip_count(linears, linear_span(linears, &loop, count - 1)), 1))
        count--;
    if (count == 0)
        return (LanesVerdict){.reason = LANES_TOO_SHORT};
    Value *iv = loop.dims[count - 1].iv;
    LanesVerdict verdict = check_body(analysis, op, iv, fast_math);
    if (verdict.reason == LANES_EXPLICIT)
        return verdict;
    Span span = linear_span(linears, &loop, count - 1);
    if (loop.is_unsigned || !linear_is(span.step, 1))
        return (LanesVerdict){.reason = LANES_STEP};
    /* The C compiler unrolls a loop that is too short to keep the core busy, and does better. */
    if (linear_interval(span_trip_count(linears, span)).max < analysis->machine->ops_in_flight)
        return (LanesVerdict){.reason = LANES_TOO_SHORT};
    LanesReason of_results = results_may_be_split(op, fast_math);
    if (of_results > verdict.reason)
        verdict = (LanesVerdict){.reason = of_results};
    if (verdict.reason > LANES_EXACT_MATH || loop.dims[count - 1].is_parallel)
        return verdict;
    Footprint footprint = footprint_of(analysis, op);
    Dependence dependence = dependence_across(analysis, &footprint, op, iv);
    return dependence.source ? (LanesVerdict){LANES_DEPENDENCE, NULL, dependence} : verdict;
}

const char *lanes_describe(Analysis *analysis, const LanesVerdict *verdict) {
    Arena *arena = analysis->arena;
    const Op *op = verdict->op;
    switch (verdict->reason) {
    case LANES_OK:
        break;
    case LANES_TOO_SHORT:
        return "it is short enough to unroll";
    case LANES_STEP:
        return "it does not count in signed steps of 1";
    case LANES_FLOAT_ORDER:
        return "it reduces floats, whose order only -fast-math may change";
    case LANES_CARRIED:
        return "each iteration needs a value from the one before";
    case LANES_EXACT_MATH:
        return text_format(arena, "%s at %s has a vector form only under -fast-math",
                           op->info->name.chars, op_place_describe(analysis, op));
    case LANES_SCALAR_OP:
        return text_format(arena, "%s at %s has no vector form", op->info->name.chars,
                           op_place_describe(analysis, op));
    case LANES_STRIDE: {
        Access access = access_of(analysis, op);
        return text_format(arena, "%s is not contiguous", access_describe(analysis, &access));
    }
    case LANES_DEPENDENCE:
        return text_format(arena, "%s meets %s in another iteration (%s)",
                           access_describe(analysis, verdict->dependence.source),
                           access_describe(analysis, verdict->dependence.sink),
                           distance_describe(analysis, verdict->dependence.distance));
    case LANES_EXPLICIT:
        return "it works on vectors already";
    }
    return "";
}
