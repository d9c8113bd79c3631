/* The lower pass: turns the ops that stand for loops into loops. */
#include "passes/lower/lower.h"

#include "analysis/lmhlo.h"
#include "transform/decompose.h"
#include "transform/scf_to_affine.h"

enum { OPTION_SEQUENTIAL, OPTION_WARN, OPTION_AFFINE };

typedef struct {
    Map values; /* an integer attribute -> Value */
    Op *last;
} BlockConstants;

Value *lowering_index(Lowering *lowering, Block *block, int64_t number) {
    Context *cx = lowering->run->cx;
    void **slot = map_slot(&lowering->constants, block);
    if (!*slot) {
        BlockConstants none = {.values.arena = lowering->run->arena};
        *slot = arena_copy(lowering->run->arena, &none, sizeof none);
    }
    BlockConstants *constants = *slot;
    const Attr *attr = attr_integer(cx, type_index(cx), number);
    Value *value = map_get(&constants->values, attr);
    if (value)
        return value;
    Builder b =
        constants->last ? builder_after(cx, constants->last) : builder_before(cx, block->first);
    value = build_constant(&b, attr);
    constants->last = value_op(value);
    map_put(&constants->values, attr, value);
    return value;
}

Builder lowering_build_nest(const Lowering *lowering, Builder b, NestLevel *levels, size_t count) {
    for (size_t start = 0, end = 1; start < count; start = end++) {
        bool is_parallel = levels[start].is_parallel && !lowering->is_sequential;
        while (is_parallel && end < count && levels[end].is_parallel)
            end++;
        Value *lowers[MAX_RANK], *uppers[MAX_RANK], *steps[MAX_RANK];
        size_t rank = end - start;
        for (size_t i = 0; i < rank; i++) {
            lowers[i] = levels[start + i].lower;
            uppers[i] = levels[start + i].upper;
            steps[i] = levels[start + i].step;
        }
        const NestLevel *first = &levels[start];
        Op *loop = is_parallel
                       ? build_parallel(&b, (ValueList){lowers, rank}, (ValueList){uppers, rank},
                                        (ValueList){steps, rank})
                       : build_for(&b, first->lower, first->upper, first->step, (ValueList){0});
        for (size_t i = 0; i < rank; i++)
            levels[start + i].iv = op_body(loop)->args[i];
        b = builder_at_end(b.cx, loop);
    }
    return b;
}

typedef const char *(*LowerOp)(Lowering *lowering, Op *op);

static LowerOp lowering_for(const Op *op) {
    if (op_is(op, OP_GML_ST_LOOP))
        return lower_tiled_loop;
    if (op_is(op, OP_LMHLO_FUSION))
        return lower_fusion;
    if (op_is_lmhlo(op))
        return lower_lmhlo;
    bool is_linalg = op_kind(op) >= OP_LINALG_SOFTMAX && op_kind(op) < OP_LINALG_GENERIC;
    return is_linalg || op_has(op, STRUCTURED) || op_is(op, OP_MEMREF_COPY) ? lower_structured
                                                                            : NULL;
}

static bool is_closed(const Op *op) { return op_has(op, ISOLATED) || lmhlo_is_reduction(op); }

static bool goes_with_fusion(const Op *op) {
    return op_is_lmhlo(op) && op_is(op_parent(op), OP_LMHLO_FUSION);
}

static Op *next_open(const Op *function, const Op *op) {
    return op != function && is_closed(op) ? walk_past(function, op) : walk_next(function, op);
}

static void decompose_softmaxes(PassRun *run, Op *function) {
    for (Op *op = function, *next; op; op = next) {
        next = next_open(function, op);
        if (op_is(op, OP_LINALG_SOFTMAX) && op->result_count == 0)
            run->changes += decompose_softmax(run->cx, op);
    }
}

static void lower_ops(PassRun *run, Op *function) {
    OpVec ops = {0};
    bool has_lmhlo = false;
    for (Op *op = function; op; op = next_open(function, op)) {
        has_lmhlo |= op_is_lmhlo(op);
        if (lowering_for(op) && !goes_with_fusion(op))
            VEC_PUSH(run->arena, &ops, op);
    }
    if (ops.count == 0)
        return;
    Lowering lowering = {.run = run,
                         .analysis = analysis_create(run->cx, run->arena, run->facts, function),
                         .is_sequential = run->options[OPTION_SEQUENTIAL].is_set ||
                                          run->options[OPTION_AFFINE].is_set,
                         .constants.arena = run->arena,
                         .shapes.arena = run->arena,
                         .content_uses.arena = run->arena};
    lowering.extents = extents_create(lowering.analysis, function);
    if (has_lmhlo)
        lmhlo_prepare(&lowering, function);
    for (size_t i = 0; i < ops.count; i++) {
        Op *op = ops.items[i];
        const char *refusal = op->block ? lowering_for(op)(&lowering, op) : NULL;
        if (refusal)
            pass_explain(run, op, "not lowered: %s", refusal);
        else
            run->changes++;
    }
    lmhlo_finish(&lowering);
}

static bool stands_for_loops(const Op *op) {
    bool is_call = op_is(op, OP_FUNC_CALL) || op_is(op, OP_FUNC_CALL_INDIRECT);
    return (lowering_for(op) && !op_is(op, OP_MEMREF_COPY)) ||
           (op_works_on_tensors(op) && !is_call && !op_is(op, OP_ARITH_CONSTANT));
}

/* Once for each kind of op in a function, since a model may have thousands. */
static void warn_of_the_rest(PassRun *run, const Op *function) {
    Map seen = {.arena = run->arena};
    for (const Op *op = function; op;
         op = stands_for_loops(op) ? walk_past(function, op) : next_open(function, op)) {
        if (!stands_for_loops(op) || map_get(&seen, op->info))
            continue;
        map_put(&seen, op->info, &seen);
        const GenericForm *form = op->extras ? op->extras->generic_form : NULL;
        context_report(run->cx, SEVERITY_WARNING, op->offset, "'%s' is left as it is: %s",
                       op->info->name.chars,
                       form && form->refusal ? form->refusal
                                             : "ploopt can't lower it to loops here");
    }
}

static void lower_function(PassRun *run, Op *function) {
    uint32_t first_new_op = run->cx->op_count;
    decompose_softmaxes(run, function);
    lower_ops(run, function);
    if (run->options[OPTION_AFFINE].is_set && run->cx->op_count > first_new_op)
        scf_to_affine(analysis_create(run->cx, run->arena, run->facts, function), function,
                      first_new_op);
    if (run->options[OPTION_WARN].is_set)
        warn_of_the_rest(run, function);
}

static const OptionInfo options[] = {
    [OPTION_SEQUENTIAL] = {"sequential", OPTION_FLAG, "makes scf.for alone, in the op's own order",
                           0},
    [OPTION_WARN] = {"warn", OPTION_FLAG, "warns of the ops on arrays that are left", 0},
    [OPTION_AFFINE] = {"affine", OPTION_FLAG, "as sequential, but makes affine loops and accesses",
                       0},
};

const PassInfo lower_pass = {.name = "lower",
                             .summary =
                                 "Turns linalg and lmhlo ops, copies and gml_st.loop into loops.",
                             .change_noun = "ops lowered",
                             .options = options,
                             .option_count = COUNT_OF(options),
                             .run = lower_function};
