#include "interp/constants.h"

#include "interp/inputs.h"
#include "interp/program.h"
#include "ir/resource.h"
#include "ir/scalar.h"

/* Small, so that a deep network whose weights are left out stays finite. */
static void write_seeded(Interpreter *m, Text name, const Array *array) {
    Random random = {hash_bytes(m->seed, name.chars, name.length)};
    inputs_fill(m, &random, array, (ElementRange){.is_signed = true, .integer = 4, .real = 0.125});
}

void constant_write(Interpreter *m, const Attr *value, const Array *array) {
    Text blob = {0};
    size_t byte_size = type_byte_size(array->element);
    uint64_t count = array_count(array), position = 0;
    if (value && value->kind == ATTR_RESOURCE) {
        blob = resource_digits(m->program->module, value);
        if (!blob.chars) {
            write_seeded(m, value->text, array);
            return;
        }
        if (blob.length / (2 * byte_size) < count)
            interp_fault(m, FAULT_UNSUPPORTED, "the resource is shorter than its type");
    } else if (!value || value->kind != ATTR_DENSE ||
               (value->count != 1 && value->count != count) ||
               value->type->element != array->element) {
        interp_fault(m, FAULT_UNSUPPORTED, "the interpreter cannot read this constant");
    }
    for (Cursor c = cursor_over(m, array); c.left; cursor_next(&c), position++) {
        uint64_t bits = blob.chars ? resource_bits(blob, byte_size, (size_t)position)
                                   : attr_dense_bits(value, (size_t)position);
        array_write(m, array, c.at, slot_of_bits(scalar_from_bits(array->element, bits)));
    }
}

bool global_is_mutable(const Op *global) {
    return op_is(global, OP_MEMREF_GLOBAL)
               ? !op_attr(global, "constant")
               : op_is(global, OP_ML_PROGRAM_GLOBAL) && op_attr(global, "is_mutable");
}

/* As memref.global has it: NULL if it is defined elsewhere, and a unit if it is uninitialized. */
static const Attr *initial_value(Context *cx, const Op *global) {
    if (op_is(global, OP_MEMREF_GLOBAL))
        return op_attr(global, "initial_value");
    const Attr *value = op_attr(global, "value");
    if (value && value->kind == ATTR_OPAQUE && text_starts_with(value->text, "#ml_program.extern"))
        return NULL;
    return value ? value : attr_unit(cx);
}

Array *global_array(Interpreter *m, const Op *global) {
    Array *array = map_get(&m->globals, global);
    if (array)
        return array;
    /* Its contents were there from the start, so no iteration races with writing them. */
    ParallelSection *section = m->section;
    m->section = NULL;
    const Type *type = op_attr(global, "type")->type;
    const Attr *value = initial_value(m->program->cx, global);
    array = array_create_typed(m, STORAGE_GLOBAL, type, type->shape, 0);
    if (!value)
        write_seeded(m, symbol_name(global), array);
    else if (value->kind != ATTR_UNIT)
        constant_write(m, value, array);
    if (!global_is_mutable(global))
        array->storage->kind = STORAGE_CONSTANT;
    m->section = section;
    array->references++;
    map_put(&m->globals, global, array);
    VEC_PUSH(&m->arena, &m->used_globals, (Op *)global);
    return array;
}
