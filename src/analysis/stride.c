#include "analysis/stride.h"

#include "ir/limits.h"
#include "support/checked.h"

/* The ops that one question may look at, which is far more than a subscript usually takes. */
enum { MAX_VISITS = 256 };

static bool varies_within(const Value *value, const Value *iv, int *visits_left) {
    if (value == iv)
        return true;
    if (!value_is_inside(value, block_parent(value_block(iv))) || value_loop(value))
        return false;
    const Op *op = value_op(value);
    if (!op || op->region_count || !(op_has(op, PURE | ELEMENTWISE) || op_is_load(op)) ||
        --*visits_left < 0)
        return true;
    for (size_t i = 0; i < op->operand_count; i++)
        if (varies_within(op_operand(op, i), iv, visits_left))
            return true;
    return false;
}

bool value_varies_with(const Value *value, const Value *iv) {
    return varies_within(value, iv, &(int){MAX_VISITS});
}

bool atom_varies_with(const Atom *atom, const Value *iv) {
    return (atom->value && value_varies_with(atom->value, iv)) ||
           (atom->left && linear_varies_with(atom->left, iv)) ||
           (atom->right && linear_varies_with(atom->right, iv));
}

bool linear_varies_with(const Linear *form, const Value *iv) {
    for (size_t i = 0; form && i < form->count; i++)
        if (atom_varies_with(form->terms[i].atom, iv))
            return true;
    return !form;
}

/* Adds the subscripts up first, so that the quotient and remainder of a reshape cancel. */
int64_t access_element_stride(Analysis *analysis, const Access *access, const Value *iv) {
    if (!access->subscripts || value_varies_with(access->base, iv))
        return DYNAMIC;
    int64_t strides[MAX_RANK], offset;
    bool is_strided = type_strides(access->base->type, strides, &offset);
    const Linear *address = linear_constant(&analysis->linears, 0);
    for (size_t d = 0; d < access_rank(access); d++) {
        if (!linear_varies_with(access->subscripts[d], iv))
            continue;
        if (!is_strided || strides[d] == DYNAMIC)
            return DYNAMIC;
        address = linear_add_scaled(&analysis->linears, address, access->subscripts[d], strides[d]);
    }
    for (size_t i = 0; address && i < address->count; i++)
        if (address->terms[i].atom->value != iv && atom_varies_with(address->terms[i].atom, iv))
            return DYNAMIC;
    return address ? linear_factor(address, iv) : DYNAMIC;
}

Stride access_stride(const Access *access, const Value *iv) {
    if (!access->subscripts)
        return STRIDE_FAR;
    int64_t strides[MAX_RANK], offset;
    bool is_strided = type_strides(access->base->type, strides, &offset);
    Stride stride = STRIDE_NONE;
    for (size_t d = 0; d < access_rank(access); d++) {
        const Linear *subscript = access->subscripts[d];
        if (!linear_varies_with(subscript, iv))
            continue;
        bool is_last = d + 1 == access_rank(access);
        bool is_dense = is_strided && (strides[d] == 1 || (strides[d] == DYNAMIC && is_last));
        if (!is_dense || !linear_mentions(subscript, iv) ||
            magnitude(linear_factor(subscript, iv)) > 2)
            return STRIDE_FAR;
        stride = STRIDE_UNIT;
    }
    return stride;
}
