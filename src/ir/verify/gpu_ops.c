/* The rules of the gpu dialect. */
#include "ir/gpu.h"
#include "ir/verify/verify.h"

static void require_word(Verifier *v, const char *name, const char *family,
                         const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (op_attr(v->op, name) ==
            attr_enum(v->cx, "gpu", text_of(text_format(&v->arena, "%s %s", family, words[i]))))
            return;
    reject(v, "needs its %s to be a word such as %s", name, words[0]);
}

static void require_tokens(const Verifier *v, OperandRange waits_for, size_t first_result) {
    const Op *op = v->op;
    for (size_t i = 0; i < waits_for.count + op->result_count - first_result; i++) {
        const Type *type = i < waits_for.count
                               ? operand_type(op, i)
                               : result_type(op, first_result + i - waits_for.count);
        require(v, text_is(type->text, "!gpu.async.token"), "tokens of type !gpu.async.token");
    }
}

static void check_attributions(const Verifier *v) {
    const Block *body = op_body(v->op);
    size_t first = gpu_first_attribution(v->op);
    require(v, first <= body->arg_count && gpu_workgroup_count(v->op) <= body->arg_count - first,
            "a block argument for each parameter, id, size and attribution");
    for (size_t i = first; i < body->arg_count; i++)
        require(v, type_is_memref(body->args[i]->type), "attributions that are memrefs");
}

static void check_function(const Verifier *v) {
    const Type *type = function_type(v->op);
    require(v, op_is(op_parent(v->op), OP_GPU_MODULE), "to stand in a 'gpu.module'");
    require(v, !op_attr(v->op, "gpu.kernel") || type->results.count == 0,
            "no results, as it is a kernel");
    require_parameter_attrs(v);
    check_attributions(v);
    TypeRun arguments = argument_run(op_body(v->op), 0);
    arguments.count = type->inputs.count;
    require_same_types(v, arguments, type_run("parameters", type->inputs));
}

static void check_segments(const Verifier *v, size_t count) {
    const Attr *sizes = op_attr(v->op, "operandSegmentSizes");
    require_count(v, "entries in 'operandSegmentSizes'", sizes->count, count);
    int64_t total = 0;
    for (size_t s = 0; s < count; s++) {
        int64_t size = sizes->numbers[s];
        bool fits = s == LAUNCH_TOKENS || s == LAUNCH_ARGUMENTS ? size >= 0
                    : s < LAUNCH_CLUSTER                        ? size == 1
                                                                : size == 0 || size == 1;
        bool is_later_axis = s > LAUNCH_CLUSTER && s < LAUNCH_SHARED_BYTES;
        if (!fits || (is_later_axis && size != sizes->numbers[LAUNCH_CLUSTER]))
            reject(v, "cannot have %d operands in segment %zu", (int)size, s + 1);
        total += size;
    }
    require_count(v, "operands for its 'operandSegmentSizes'", v->op->operand_count, (size_t)total);
}

static void check_launch(const Verifier *v) {
    const Op *op = v->op;
    bool has_body = op_is(op, OP_GPU_LAUNCH);
    check_segments(v, has_body ? LAUNCH_ARGUMENTS : LAUNCH_SEGMENT_COUNT);
    require_tokens(v, op_segment(op, LAUNCH_TOKENS), 0);
    size_t first = op_segment(op, LAUNCH_GRID).start;
    OperandRange bytes = op_segment(op, LAUNCH_SHARED_BYTES);
    const Type *size_type = has_body ? type_index(v->cx) : operand_type(op, first);
    require(v, type_is_integer_or_index(size_type), "sizes that are integers");
    for (size_t i = first; i < bytes.start; i++)
        require_type(v, "sizes", operand_type(op, i), size_type);
    if (bytes.count)
        require_type(v, "a size of shared memory", operand_type(op, bytes.start),
                     type_integer(v->cx, 32));
    if (has_body) {
        require_index_arguments(v, op_body(op), gpu_first_attribution(op));
        check_attributions(v);
    }
}

void verify_gpu_op(Verifier *v) {
    static const char *const axes[] = {"x", "y", "z"}, *const modes[] = {"xor", "up", "down",
                                                                         "idx"};
    const Op *op = v->op;
    OpKind kind = op_kind(op);
    if (kind == OP_GPU_MODULE) {
        require_distinct_symbols(v);
    } else if (kind == OP_GPU_FUNC) {
        check_function(v);
    } else if (kind == OP_GPU_RETURN) {
        require(v, op_is(op_parent(op), OP_GPU_FUNC), "to stand in a 'gpu.func'");
        require_same_types(v, operand_run("operands", op, op_operands_from(op, 0)),
                           type_run("function's results", function_type(op_parent(op))->results));
    } else if (kind == OP_GPU_LAUNCH || kind == OP_GPU_LAUNCH_FUNC) {
        check_launch(v);
    } else if (kind == OP_GPU_ALLOC || kind == OP_GPU_ALLOC_ASYNC) {
        require_tokens(v, v->groups[0], 1);
        require_dynamic_sizes(v, 1);
    } else if (kind >= OP_GPU_DEALLOC && kind <= OP_GPU_WAIT) {
        require_tokens(v, v->groups[0], 0);
    } else if (kind >= OP_GPU_THREAD_ID && kind < OP_GPU_LANE_ID) {
        require_word(v, "dimension", "dim", axes, COUNT_OF(axes));
    } else if (kind == OP_GPU_SHUFFLE) {
        require_word(v, "mode", "shuffle_mode", modes, COUNT_OF(modes));
    }
}
