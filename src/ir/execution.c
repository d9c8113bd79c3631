#include "ir/execution.h"

static int64_t number_of(const Op *op, const char *name) {
    const Attr *attr = op_attr(op, name);
    return attr && attr->kind == ATTR_INTEGER && attr->integer > 0 ? attr->integer : 0;
}

Execution execution_of(const Op *op) {
    if (!op->attrs)
        return (Execution){0};
    return (Execution){.threaded = (size_t)number_of(op, "ploopt.threads"),
                       .min_trips = number_of(op, "ploopt.min_trips"),
                       .is_cyclic = op_attr(op, "ploopt.cyclic") != NULL,
                       .is_dynamic = op_attr(op, "ploopt.dynamic") != NULL,
                       .is_simd = op_attr(op, "ploopt.simd") != NULL,
                       .is_team = op_attr(op, "ploopt.team") != NULL,
                       .is_single = op_attr(op, "ploopt.single") != NULL};
}

static void set_number(Context *cx, Op *op, const char *name, int64_t number) {
    if (number || op_attr(op, name))
        op_set_attr(cx, op, name, number ? attr_i64(cx, number) : NULL);
}

static void set_flag(Context *cx, Op *op, const char *name, bool is_set) {
    if (is_set || op_attr(op, name))
        op_set_attr(cx, op, name, is_set ? attr_unit(cx) : NULL);
}

void execution_set(Context *cx, Op *op, Execution execution) {
    set_number(cx, op, "ploopt.threads", (int64_t)execution.threaded);
    set_number(cx, op, "ploopt.min_trips", execution.min_trips);
    set_flag(cx, op, "ploopt.cyclic", execution.is_cyclic);
    set_flag(cx, op, "ploopt.dynamic", execution.is_dynamic);
    set_flag(cx, op, "ploopt.simd", execution.is_simd);
    set_flag(cx, op, "ploopt.team", execution.is_team);
    set_flag(cx, op, "ploopt.single", execution.is_single);
}

static bool has_own_attribute(const Op *op) {
    for (size_t i = 0; op->attrs && i < op->attrs->count; i++)
        if (text_starts_with(op->attrs->entries[i].name->text, "ploopt."))
            return true;
    return false;
}

void execution_clear(Context *cx, Op *root) {
    for (Op *op = root; op && cx->has_own_attrs; op = walk_next(root, op))
        if (has_own_attribute(op))
            execution_set(cx, op, (Execution){0});
}
