/* The walk, and the comparisons that the rules of many ops use. */
#include "ir/verifier.h"

#include "ir/hlo.h"
#include "ir/verify/verify.h"

_Noreturn void reject(const Verifier *v, const char *format, ...) {
    Buffer message = {.heap = &v->cx->heap};
    va_list args;
    va_start(args, format);
    buffer_add_vformat(&message, format, args);
    va_end(args);
    if (v->on_trial) {
        v->on_trial->refusal = text_format(&v->cx->arena, "'%s' %s", v->op->info->name.chars,
                                           buffer_text(&message).chars);
        buffer_free(&message);
        trap_raise(&v->cx->trap, STATUS_BAD_INPUT);
    }
    context_fail(v->cx, v->op->offset, "'%s' %s", v->op->info->name.chars,
                 buffer_text(&message).chars);
}

void require_type(const Verifier *v, const char *what, const Type *type, const Type *wanted) {
    if (type != wanted)
        reject(v, "needs %s of type %s, but has %s", what, wanted->text.chars, type->text.chars);
}

TypeRun operand_run(const char *what, const Op *op, OperandRange range) {
    return (TypeRun){what, .uses = op->operands + range.start, .count = range.count};
}

TypeRun result_run(const Op *op) {
    return (TypeRun){"results", .results = op->result_count ? op_result(op, 0) : NULL,
                     .count = op->result_count};
}

TypeRun argument_run(const Block *block, size_t start) {
    size_t count = block->arg_count - start;
    return (TypeRun){"block arguments", .arguments = count ? block->args + start : NULL,
                     .count = count};
}

TypeRun type_run(const char *what, TypeList types) {
    return (TypeRun){what, .types = types.items, .count = types.count};
}

static const Type *type_in_run(const TypeRun *run, size_t position) {
    if (run->uses)
        return run->uses[position].value->type;
    if (run->arguments)
        return run->arguments[position]->type;
    if (run->results)
        return run->results[position].type;
    assert(run->types);
    return run->types[position];
}

void require_same_types(const Verifier *v, TypeRun found, TypeRun wanted) {
    if (found.count != wanted.count)
        reject(v, "needs as many %s as there are %s: expected %zu, found %zu", found.what,
               wanted.what, wanted.count, found.count);
    for (size_t i = 0; i < found.count; i++)
        if (type_in_run(&found, i) != type_in_run(&wanted, i))
            reject(v, "needs its %s to have the types of the %s: expected %s, found %s", found.what,
                   wanted.what, type_in_run(&wanted, i)->text.chars,
                   type_in_run(&found, i)->text.chars);
}

void require_yield(Verifier *v, const Region *region, TypeRun wanted) {
    const Op *owner = v->op;
    v->op = region->last->last;
    require_same_types(v, operand_run("operands", v->op, op_operands_from(v->op, 0)), wanted);
    v->op = owner;
}

void require_index_arguments(const Verifier *v, const Block *block, size_t count) {
    if (block->arg_count < count)
        require_count(v, "block arguments", block->arg_count, count);
    for (size_t i = 0; i < count; i++)
        require_type(v, "block arguments", block->args[i]->type, type_index(v->cx));
}

void require_tensor_results(const Verifier *v, OperandRange outputs) {
    const Op *op = v->op;
    size_t count = 0;
    for (size_t i = outputs.start; i < outputs.start + outputs.count; i++) {
        const Type *type = operand_type(op, i);
        if (type->kind == TYPE_TENSOR && count++ < op->result_count)
            require_type(v, "a result", result_type(op, count - 1), type);
    }
    require_count(v, "results, one for each tensor among its outputs", op->result_count, count);
}

void require_mixed_list(const Verifier *v, const char *name, size_t group) {
    const Attr *list = op_attr(v->op, name);
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++)
        count += list->numbers[i] == DYNAMIC;
    if (count != v->groups[group].count)
        reject(v, "needs an operand for each dynamic entry of '%s': expected %zu, found %zu", name,
               count, v->groups[group].count);
}

void require_compatible_shapes(const Verifier *v, const Type *a, const Type *b) {
    bool is_ranked = a->rank != UNRANKED && b->rank != UNRANKED;
    bool may_match = a->element == b->element && (!is_ranked || a->rank == b->rank);
    for (int i = 0; may_match && is_ranked && i < a->rank; i++)
        may_match = sizes_may_match(a->shape[i], b->shape[i]);
    if (!may_match)
        reject(v, "needs the same shape and element type, but has %s and %s", a->text.chars,
               b->text.chars);
}

static void verify_known_op(Verifier *v) {
    verify_signature(v);
    OpKind kind = op_kind(v->op);
    if (op_has(v->op, SAME_TYPE) && v->op->info->row == kind)
        return;
    /* The rows of a dialect stand together, in this order. */
    if (kind < OP_ARITH_CONSTANT)
        verify_symbol_op(v);
    else if (kind < OP_MEMREF_ALLOC || (kind >= OP_INDEX_SIZEOF && kind < OP_GPU_MODULE))
        verify_scalar_op(v);
    else if (kind < OP_SCF_FOR || (kind >= OP_TENSOR_EMPTY && kind < OP_LINALG_YIELD))
        verify_shaped_op(v);
    else if (kind >= OP_VECTOR_LOAD && kind <= OP_VECTOR_PRINT)
        verify_vector_op(v);
    else if (kind >= OP_GPU_MODULE && kind <= OP_GPU_PRINTF)
        verify_gpu_op(v);
    else if (kind >= OP_BUFFERIZATION_TO_TENSOR && kind <= OP_ML_PROGRAM_GLOBAL_STORE)
        verify_bufferization_op(v);
    else if (op_is_hlo(v->op))
        verify_hlo_op(v);
    else if (kind < OP_AFFINE_FOR || kind >= OP_LMHLO_ABS)
        verify_control_op(v);
    else if (kind < OP_TENSOR_EMPTY)
        verify_affine_op(v);
    else
        verify_linalg_op(v);
}

static void verify_on_trial(void *verifier) { verify_known_op(verifier); }

/* An adopted op can't do without its terminator, so it goes with that. */
static void make_unknown(Context *cx, Op *op) {
    Op *parent = op_parent(op);
    if (op_has(op, TERMINATOR) && op_has(parent, ADOPTED) && parent->extras &&
        parent->extras->generic_form)
        make_unknown(cx, parent);
    op->info = op_info_unknown(cx, op->info->name);
    op->attrs = op->extras->generic_form->attrs;
    op->extras->properties = op->extras->generic_form->properties;
    cx->has_function_users = true;
}

/* The one place where verifying changes an op: see ADOPTED. */
static void verify_adopted_op(Verifier *v, Op *op) {
    GenericForm *form = v->on_trial = op->extras->generic_form;
    Status status = trap_protect(&v->cx->trap, verify_on_trial, v);
    v->on_trial = NULL;
    form->is_verified = true;
    if (status == STATUS_OK)
        return;
    if (!form->refusal)
        trap_raise(&v->cx->trap, status);
    v->cx->trap.status = STATUS_OK;
    make_unknown(v->cx, op);
}

void verify_part(Context *cx, const Op *root, Symbols *symbols) {
    Verifier v = {.cx = cx, .arena = {.heap = &cx->heap}, .symbols = symbols};
    v.affine_roles.arena = v.dominance.arena = &v.arena;
    for (const Op *op = root; op; op = walk_next(root, op)) {
        v.op = op;
        verify_dominance(&v);
        if (op->extras && op->extras->generic_form && !op->extras->generic_form->is_verified)
            verify_adopted_op(&v, (Op *)op);
        else if (!op_is(op, OP_UNKNOWN))
            verify_known_op(&v);
    }
    arena_free(&v.arena);
}

void verify_module(Context *cx, const Op *module) {
    Arena arena = {.heap = &cx->heap};
    verify_part(cx, module, &(Symbols){.tables.arena = &arena});
    arena_free(&arena);
}
