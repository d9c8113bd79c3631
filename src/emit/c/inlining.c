/* Which values get no variable, and are written where they are used. They have no name in the
 * program, one use, and a C expression that has their type without being assigned. */
#include "analysis/access.h"
#include "emit/c/emitter.h"

enum { LONGEST_EXPRESSION = 60, FARTHEST_LOAD = 64 };

static bool is_float_or_double(const Type *type) {
    return type->kind == TYPE_FLOAT && type->width > 16;
}

static bool is_float_arithmetic(const Op *op) {
    return op_has(op, SAME_TYPE) && op->result_count == 1 &&
           is_float_or_double(op_result(op, 0)->type);
}

static bool is_index_arithmetic(const Op *op) {
    return (op_is(op, OP_AFFINE_APPLY) || op_is(op, OP_ARITH_ADDI) || op_is(op, OP_ARITH_SUBI) ||
            op_is(op, OP_ARITH_MULI)) &&
           op_result(op, 0)->type->kind == TYPE_INDEX;
}

static const Op *only_user(const Value *value) {
    const Use *use = value->uses;
    return !value_has_name(value) && use && !use->next && use->user->block == value_block(value)
               ? use->user
               : NULL;
}

/* Whether memory stays as it is until the line that the load would end up in. */
static bool load_can_wait(const Op *load, const Op *user) {
    const Op *op = load->next;
    for (size_t i = 0; op && i < FARTHEST_LOAD; i++, op = op->next) {
        if (op == user) {
            if (!is_float_arithmetic(op))
                return op_is_store(op);
            if (!(user = only_user(op_result(op, 0))))
                return true;
        } else if (!op_has(op, PURE) && !op_is_load(op)) {
            return false;
        }
    }
    return false;
}

/* A compiler folds the operands of a comparison, a division or a shift, and warns of what it
 * finds. */
static bool invites_warning(const Op *user) {
    return op_is(user, OP_ARITH_CMPI) || (op_has(user, ON_INTEGERS) && !is_index_arithmetic(user));
}

bool is_written_in_place(const Value *value, CTerm term) {
    const Op *op = value_op(value), *user = only_user(value);
    if (!op || !user || term.length > LONGEST_EXPRESSION)
        return false;
    if (op_is_load(op))
        return is_float_or_double(value->type) && load_can_wait(op, user);
    return is_float_arithmetic(op) || (is_index_arithmetic(op) && !invites_warning(user));
}
