#include "interp/show.h"

#include "ir/scalar.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void show_float(Buffer *out, FloatFormat format, uint64_t bits) {
    double value = float_decode(format, bits);
    char text[32] = "nan";
    for (int digits = 1; !isnan(value) && digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        bool is_needless_exponent = strchr(text, '+') && fabs(value) < 1e15;
        if (!is_needless_exponent && float_encode(format, strtod(text, NULL)) == bits)
            break;
    }
    buffer_add(out, text);
}

void show_scalar(Buffer *out, const Type *type, Slot value) {
    if (slot_is_undefined(value))
        buffer_add(out, value.kind == SLOT_POISON ? "poison" : "uninitialised");
    else if (type->kind == TYPE_FLOAT)
        show_float(out, type->format, value.bits);
    else if (type->width == 1)
        buffer_add(out, value.bits ? "true" : "false");
    else if (type->signedness == UNSIGNED)
        buffer_add_unsigned(out, zero_extend(value.bits, type->width));
    else
        buffer_add_signed(out, value.integer);
}

void show_shape(Buffer *out, const Array *array) {
    for (int d = 0; d < array->rank; d++) {
        buffer_add_signed(out, array->dims[d].size);
        buffer_add_char(out, 'x');
    }
    buffer_add_text(out, array->element->text);
}

static void show_from(Interpreter *m, Buffer *out, const Array *array, int dim, uint64_t position) {
    if (dim == array->rank) {
        show_scalar(out, array->element, array_load(m, array, position));
        return;
    }
    buffer_add_char(out, '[');
    for (int64_t i = 0; i < array->dims[dim].size; i++) {
        buffer_add(out, i ? ", " : "");
        show_from(m, out, array, dim + 1, array_step(m, array, position, dim, i));
    }
    buffer_add_char(out, ']');
}

void show_elements(Interpreter *m, Buffer *out, const Array *array) {
    if (array_count(array) == 0)
        buffer_add(out, "[]");
    else
        show_from(m, out, array, 0, (uint64_t)array->offset);
}
