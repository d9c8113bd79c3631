/* Finds the first difference between two runs. Where the first leaves an element undefined, the
 * second may hold anything. */
#include "interp/constants.h"
#include "interp/outcome.h"
#include "interp/show.h"

#include <math.h>

typedef struct {
    Outcome *before, *after;
    bool is_tolerant;
    Buffer *out;
} Comparison;

/* `scale` is the largest magnitude around, since a sum's error is relative to its terms. */
static bool scalars_agree(const Comparison *c, const Type *type, Slot before, Slot after,
                          double scale) {
    static const double tolerances[] = {
        [FLOAT_F16] = 1e-2, [FLOAT_BF16] = 1e-1, [FLOAT_F32] = 1e-4, [FLOAT_F64] = 1e-9};
    if (before.kind != SLOT_DEFINED || after.kind != SLOT_DEFINED)
        return before.kind != SLOT_DEFINED;
    if (before.bits == after.bits || type->kind != TYPE_FLOAT)
        return before.bits == after.bits;
    double a = float_decode(type->format, before.bits), b = float_decode(type->format, after.bits);
    if (!c->is_tolerant)
        return isnan(a) && isnan(b);
    return !isfinite(a) || fabs(a - b) <= tolerances[type->format] * fmax(scale, fabs(a));
}

static void describe_values(const Comparison *c, const Type *type, Slot before, Slot after) {
    buffer_add(c->out, " is ");
    show_scalar(c->out, type, after);
    buffer_add(c->out, ", not ");
    show_scalar(c->out, type, before);
}

static double largest_magnitude(Interpreter *m, const Array *array) {
    double largest = 1;
    for (Cursor c = cursor_over(m, array); c.left; cursor_next(&c)) {
        Slot element = array_read(m, array, c.at);
        double value = fabs(float_decode(array->element->format, element.bits));
        if (element.kind == SLOT_DEFINED && isfinite(value) && value > largest)
            largest = value;
    }
    return largest;
}

static bool shapes_agree(const Comparison *c, const Array *before, const Array *after) {
    bool is_same = before->rank == after->rank && before->element == after->element;
    for (int d = 0; is_same && d < before->rank; d++)
        is_same = before->dims[d].size == after->dims[d].size;
    if (!is_same) {
        buffer_add(c->out, " has the shape ");
        show_shape(c->out, after);
        buffer_add(c->out, ", not ");
        show_shape(c->out, before);
    }
    return is_same;
}

/* Each of these appends the rest of a sentence if it finds a difference. */
static bool arrays_agree(const Comparison *c, const Array *before, const Array *after) {
    Interpreter *first = &c->before->interpreter, *second = &c->after->interpreter;
    if (before->storage->is_freed != after->storage->is_freed) {
        buffer_add(c->out, after->storage->is_freed ? " is freed" : " is not freed");
        return false;
    }
    if (before->storage->is_freed)
        return true;
    if (!shapes_agree(c, before, after))
        return false;
    bool needs_scale = c->is_tolerant && before->element->kind == TYPE_FLOAT;
    double scale = needs_scale ? largest_magnitude(first, before) : 1;
    for (Cursor point = cursor_over(first, before); point.left; cursor_next(&point)) {
        Slot a = array_read(first, before, point.at), b = array_read(second, after, point.at);
        if (scalars_agree(c, before->element, a, b, scale))
            continue;
        buffer_add(c->out, " at [");
        for (int d = 0; d < point.rank; d++) {
            buffer_add(c->out, d ? ", " : "");
            buffer_add_signed(c->out, point.at[d]);
        }
        buffer_add_char(c->out, ']');
        describe_values(c, before->element, a, b);
        return false;
    }
    return true;
}

static bool values_agree(const Comparison *c, const Type *type, Slot before, Slot after) {
    if (before.kind == SLOT_ARRAY)
        return arrays_agree(c, before.array, after.array);
    if (scalars_agree(c, type, before, after, 1))
        return true;
    describe_values(c, type, before, after);
    return false;
}

static bool lists_agree(const Comparison *c, const char *noun, TypeList types, const Slot *before,
                        const Slot *after) {
    for (size_t i = 0; i < types.count; i++) {
        buffer_add_format(c->out, "%s %zu", noun, i);
        if (!values_agree(c, types.items[i], before[i], after[i]))
            return false;
        c->out->length = 0;
    }
    return true;
}

/* The global of this name that the outcome's function would see, or NULL. */
static const Op *find_global(Outcome *outcome, Text name) {
    Program *program = outcome->interpreter.program;
    const Op *global =
        symbols_find(&program->symbols, outcome->function, attr_symbol(program->cx, name));
    return global_is_mutable(global) ? global : NULL;
}

/* Covers the globals that `user` used and both modules have. */
static bool globals_agree(const Comparison *c, const Interpreter *user) {
    for (size_t i = 0; i < user->used_globals.count; i++) {
        Text name = symbol_name(user->used_globals.items[i]);
        const Op *before = find_global(c->before, name), *after = find_global(c->after, name);
        if (!before || !after)
            continue;
        buffer_add_format(c->out, "the global @%s", name.chars);
        if (!arrays_agree(c, global_array(&c->before->interpreter, before),
                          global_array(&c->after->interpreter, after)))
            return false;
        c->out->length = 0;
    }
    return true;
}

static void compare(void *data) {
    const Comparison *c = data;
    const Outcome *before = c->before, *after = c->after;
    if (lists_agree(c, "result", before->type->results, before->results, after->results) &&
        lists_agree(c, "argument", before->type->inputs, before->arguments, after->arguments) &&
        globals_agree(c, &before->interpreter))
        globals_agree(c, &after->interpreter);
}

static void compare_protected(void *data) {
    const Comparison *c = data;
    interp_protect(&c->after->interpreter, compare, data);
}

bool outcome_compare(Outcome *before, Outcome *after, bool is_tolerant, Buffer *difference) {
    Comparison comparison = {before, after, is_tolerant, difference};
    difference->length = 0;
    return interp_protect(&before->interpreter, compare_protected, &comparison) &&
           after->interpreter.fault.kind == FAULT_NONE;
}
