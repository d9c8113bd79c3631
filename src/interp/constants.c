#include "interp/constants.h"

#include "interp/inputs.h"
#include "interp/program.h"
#include "ir/scalar.h"

/* A blob is "0x", four bytes of alignment, and then the elements. */
enum { BLOB_HEADER = 10 };

static const Attr *entry_of(const Attr *dictionary, const char *name) {
    return dictionary && dictionary->kind == ATTR_DICTIONARY ? dictionary_get(dictionary, name)
                                                             : NULL;
}

static const Attr *find_blob(const Op *module, Text name) {
    const Attr *resources = module->extras ? module->extras->resources : NULL;
    return entry_of(entry_of(entry_of(resources, "dialect_resources"), "builtin"), name.chars);
}

static uint64_t blob_bits(Text blob, size_t byte_size, size_t position) {
    const char *digits = blob.chars + BLOB_HEADER + 2 * byte_size * position;
    uint64_t bits = 0;
    for (size_t i = 0; i < 2 * byte_size; i++) {
        unsigned digit = (unsigned char)digits[i];
        bits |= (uint64_t)((digit + (digit > '9' ? 9 : 0)) & 0xf) << 4 * (i ^ 1);
    }
    return bits;
}

/* Small, so that a deep network whose weights are left out stays finite. */
static void write_seeded(Machine *m, Text name, const Array *array) {
    Random random = {hash_bytes(m->seed, name.chars, name.length)};
    inputs_fill(m, &random, array, (ElementRange){.is_signed = true, .integer = 4, .real = 0.125});
}

void constant_write(Machine *m, const Attr *value, const Array *array) {
    const Attr *blob = NULL;
    size_t byte_size = type_byte_size(array->element);
    uint64_t count = array_count(array), position = 0;
    if (value && value->kind == ATTR_RESOURCE) {
        blob = find_blob(m->program->module, value->text);
        if (!blob) {
            write_seeded(m, value->text, array);
            return;
        }
        if (blob->text.length < BLOB_HEADER ||
            (blob->text.length - BLOB_HEADER) / (2 * byte_size) < count)
            machine_fault(m, FAULT_UNSUPPORTED, "the resource is shorter than its type");
    } else if (!value || value->kind != ATTR_DENSE ||
               (value->count != 1 && value->count != count) ||
               value->type->element != array->element) {
        machine_fault(m, FAULT_UNSUPPORTED, "the interpreter cannot read this constant");
    }
    for (Cursor c = cursor_over(m, array); c.left; cursor_next(&c), position++) {
        uint64_t bits = blob ? blob_bits(blob->text, byte_size, (size_t)position)
                             : attr_dense_bits(value, (size_t)position);
        array_write(m, array, c.at, slot_of_bits(scalar_from_bits(array->element, bits)));
    }
}

Array *global_array(Machine *m, const Op *global) {
    Array *array = map_get(&m->globals, global);
    if (array)
        return array;
    /* Its contents were there from the start, so no iteration races with writing them. */
    Section *section = m->section;
    m->section = NULL;
    const Type *type = op_attr(global, "type")->type;
    const Attr *value = op_attr(global, "initial_value");
    array = array_create_typed(m, STORAGE_GLOBAL, type, type->shape, 0);
    if (!value)
        write_seeded(m, symbol_name(global), array);
    else if (value->kind != ATTR_UNIT)
        constant_write(m, value, array);
    if (op_attr(global, "constant"))
        array->storage->kind = STORAGE_CONSTANT;
    m->section = section;
    array->references++;
    map_put(&m->globals, global, array);
    VEC_PUSH(&m->arena, &m->used_globals, (Op *)global);
    return array;
}
