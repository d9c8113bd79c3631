#include "interp/inputs.h"

#include "ir/scalar.h"

enum { UNRANKED_RANK = 2, LARGEST_ELEMENT = 99, LARGEST_SUBSCRIPT = 3 };

/* Floats use all their digits, so that any reassociation shows. */
static Slot random_scalar(Random *random, const Type *type, ElementRange range) {
    if (type->kind != TYPE_FLOAT) {
        int64_t least = range.is_signed ? -range.integer : 0;
        return slot_of_bits(
            scalar_from_bits(type, (uint64_t)random_between(random, least, range.integer)));
    }
    double unit = (double)(random_bits(random) >> 11) * 0x1p-53;
    return slot_of_bits(
        float_encode(type->format, range.real * (range.is_signed ? 2 * unit - 1 : unit)));
}

void inputs_fill(Interpreter *m, Random *random, const Array *array, ElementRange range) {
    for (Cursor c = cursor_over(m, array); c.left; cursor_next(&c))
        array_write(m, array, c.at, random_scalar(random, array->element, range));
}

/* Indices, and all integers where there are no signs, are small enough to be subscripts. */
static ElementRange element_range(const InputPlan *plan, const Type *element) {
    if (plan->is_signed && element->kind != TYPE_INDEX)
        return (ElementRange){true, LARGEST_ELEMENT, 2};
    int64_t last = plan->size > 0 ? plan->size - 1 : 0;
    return (ElementRange){false, last < LARGEST_SUBSCRIPT ? last : LARGEST_SUBSCRIPT, 2};
}

static Array *make_array(Interpreter *m, const Type *type, const InputPlan *plan,
                         const NpyArray *given) {
    static_assert((int)NPY_MAX_RANK <= (int)MAX_RANK, "a file's shape fits");
    int64_t sizes[MAX_RANK];
    int rank = given ? given->rank : type->rank == UNRANKED ? UNRANKED_RANK : type->rank;
    for (int d = 0; d < rank; d++) {
        bool is_dynamic = type->rank == UNRANKED || type->shape[d] == DYNAMIC;
        sizes[d] = given        ? given->shape[d]
                   : is_dynamic ? plan->size + (plan->is_ragged ? rank - 1 - d : 0)
                                : type->shape[d];
    }
    AllocationKind kind = type_is_memref(type) ? STORAGE_HEAP : STORAGE_VALUE;
    if (type->rank == UNRANKED)
        return array_create(m, kind, type->element, rank, sizes);
    return array_create_typed(m, kind, type, sizes, plan->is_ragged);
}

/* Moves the array into the storage of an earlier buffer, up to two elements from its start. */
static Array *overlap(Interpreter *m, Random *random, Array *array, Array **host) {
    Allocation *own = array->storage;
    if (!*host) {
        int64_t size = (int64_t)own->count + 2;
        *host = array_create(m, STORAGE_HEAP, array->element, 1, &size);
        inputs_fill(m, random, *host, (ElementRange){false, LARGEST_SUBSCRIPT, 2});
    }
    if ((*host)->element != array->element || (*host)->storage->count < own->count + 2)
        return array;
    Array *moved = array_view(m, *host, array->rank);
    moved->base = array->base + random_below(random, 3);
    moved->offset = array->offset;
    memcpy(moved->dims, array->dims, (size_t)array->rank * sizeof(ArrayDim));
    array_discard(m, array);
    return moved;
}

static Slot given_element(const NpyArray *given, const Type *type, size_t position) {
    uint64_t bits = npy_bits(given, position);
    return slot_of_bits(type->kind == TYPE_FLOAT
                            ? bits
                            : scalar_from_bits(type, given->kind == 'b' ? bits != 0 : bits));
}

static void fill_as_given(Interpreter *m, const Array *array, const NpyArray *given) {
    size_t position = 0;
    for (Cursor c = cursor_over(m, array); c.left; cursor_next(&c))
        array_write(m, array, c.at, given_element(given, array->element, position++));
}

void inputs_make(Interpreter *m, TypeList types, const InputPlan *plan, uint64_t seed,
                 Slot *arguments) {
    Random random = {seed};
    Map hosts = {.arena = &m->arena}; /* by element type */
    for (size_t i = 0; i < types.count; i++) {
        const Type *type = types.items[i], *element = type_element_or_self(type);
        if (!scalar_type_is_supported(element) || type->scalable)
            interp_fault(m, FAULT_UNSUPPORTED, "the interpreter has no values of type %s",
                         type->text.chars);
        const NpyArray *given = plan->given ? plan->given[i] : NULL;
        if (type_is_shaped(type)) {
            Array *array = make_array(m, type, plan, given);
            if (plan->overlaps && type_is_memref(type)) {
                Array *host = map_get(&hosts, element);
                array = overlap(m, &random, array, &host);
                map_put(&hosts, element, host);
            }
            if (given && given->bytes)
                fill_as_given(m, array, given);
            else
                inputs_fill(m, &random, array, element_range(plan, element));
            slot_retain(arguments[i] = slot_of_array(array));
        } else if (given) {
            arguments[i] = given_element(given, type, 0);
        } else if (type->kind == TYPE_FLOAT) {
            arguments[i] = random_scalar(&random, type, element_range(plan, type));
        } else {
            uint64_t bits = type->width == 1
                                ? random_bits(&random)
                                : (uint64_t)random_between(&random, plan->least, plan->most);
            arguments[i] = slot_of_bits(scalar_from_bits(type, bits));
        }
    }
}
