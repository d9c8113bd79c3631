/* Runs blocks, branches, conditionals and calls. */
#include "interp/formula.h"
#include "interp/program.h"
#include "interp/workspace.h"

/* Regions and calls within one another. Each takes a few frames of the C stack. */
enum { MAX_DEPTH = 1500 };

void run_unsupported(Interpreter *m, const Instruction *in) {
    (void)in;
    interp_fault_unsupported(m);
}

bool pass_on_undefined(Interpreter *m, const Instruction *in) {
    for (size_t i = 0; i < in->op->operand_count; i++) {
        Slot slot = operand_slot(m, in, i);
        if (!slot_is_undefined(slot))
            continue;
        for (size_t r = 0; r < in->op->result_count; r++)
            set_result(m, in, r, slot);
        return true;
    }
    return false;
}

void read_mixed(Interpreter *m, const Instruction *in, const int64_t *fixed, size_t count,
                size_t *next, int64_t *values) {
    if (count > MAX_RANK)
        interp_fault_unsupported(m);
    for (size_t i = 0; i < count; i++) {
        if (fixed[i] == DYNAMIC && *next >= in->op->operand_count)
            interp_fault_unsupported(m);
        values[i] =
            fixed[i] == DYNAMIC ? operand_integer(m, in, (*next)++, "a size or offset") : fixed[i];
    }
}

void assign_slots(Interpreter *m, uint32_t first, const uint32_t *sources, size_t count) {
    if (count <= 1) {
        if (count)
            slot_assign(m, &m->slots[first], m->slots[sources[0]]);
        return;
    }
    ArenaMark mark = arena_mark(&m->stack);
    Slot *values = arena_alloc_uninitialized(&m->stack, count * sizeof(Slot));
    for (size_t i = 0; i < count; i++)
        slot_retain(values[i] = m->slots[sources[i]]);
    for (size_t i = 0; i < count; i++) {
        slot_release(m, m->slots[first + i]);
        m->slots[first + i] = values[i];
    }
    arena_release(&m->stack, mark);
}

/* The number of the case that the flag picks, or the number of cases. */
static size_t find_case(const Attr *cases, int64_t flag) {
    size_t count = cases ? attr_list_length(cases) : 0, i = 0;
    while (i < count && attr_list_integer(cases, i) != flag)
        i++;
    return i;
}

static size_t choose_successor(Interpreter *m, const Instruction *in) {
    m->op = in->op;
    int64_t flag = operand_integer(m, in, 0, "a branch");
    if (op_is(in->op, OP_CF_COND_BR))
        return flag ? 0 : 1;
    return (find_case(in->attrs[0], flag) + 1) % in->op->extras->successor_count;
}

/* The operands for all successors follow the flag, in order. */
static const Code *take_branch(Interpreter *m, const Instruction *in) {
    bool has_flag = !op_is(in->op, OP_CF_BR);
    size_t chosen = has_flag ? choose_successor(m, in) : 0, first = has_flag;
    for (size_t i = 0; i < chosen; i++)
        first += in->successors[i]->argument_count;
    const Code *target = in->successors[chosen];
    assign_slots(m, target->first_argument, in->operands + first, target->argument_count);
    return target;
}

const Instruction *run_region(Interpreter *m, const Code *code) {
    const Op *owner = m->op;
    if (++m->depth > MAX_DEPTH)
        interp_fault(m, FAULT_BUDGET, "calls and regions nest more than %d deep", MAX_DEPTH);
    for (;;) {
        interp_spend(m, code->count + 1);
        const Instruction *in = code->instructions, *past = in + code->count;
        for (; in != past; in++) {
            m->op = in->op;
            in->run(m, in);
        }
        if (!code->end || !code->end->successors)
            break;
        code = take_branch(m, code->end);
    }
    m->depth--;
    m->op = owner;
    return code->end;
}

/* Runs a region, if it is not empty, whose terminator gives the op's results. */
static void run_for_results(Interpreter *m, const Instruction *in, size_t region) {
    if (region >= in->op->region_count || !in->regions[region])
        return;
    const Instruction *end = run_region(m, in->regions[region]);
    if (in->op->result_count == 0)
        return;
    if (!end || end->op->operand_count != in->op->result_count)
        interp_fault_unsupported(m);
    assign_slots(m, in->first_result, end->operands, in->op->result_count);
}

static void run_scope(Interpreter *m, const Instruction *in) { run_for_results(m, in, 0); }

static void run_if(Interpreter *m, const Instruction *in) {
    run_for_results(m, in, operand_integer(m, in, 0, "a condition") ? 0 : 1);
}

static void run_affine_if(Interpreter *m, const Instruction *in) {
    run_for_results(m, in, formulas_hold(m, in->data) ? 0 : 1);
}

static void prepare_affine_if(Program *program, Instruction *in) {
    in->data = formulas_of(program->arena, in->attrs[0]->map, in->operands);
}

/* The default region is the first. */
static void run_index_switch(Interpreter *m, const Instruction *in) {
    size_t found = find_case(in->attrs[0], operand_integer(m, in, 0, "a switch"));
    run_for_results(m, in, (found + 1) % in->op->region_count);
}

static void run_while(Interpreter *m, const Instruction *in) {
    const Code *before = in->regions[0], *after = in->regions[1];
    for (const Instruction *source = in;; source = run_region(m, after)) {
        assign_slots(m, before->first_argument, source->operands, before->argument_count);
        const Instruction *condition = run_region(m, before);
        bool goes_on = operand_integer(m, condition, 0, "a condition") != 0;
        assign_slots(m, goes_on ? after->first_argument : in->first_result, condition->operands + 1,
                     in->op->result_count);
        if (!goes_on)
            return;
    }
}

static void run_assert(Interpreter *m, const Instruction *in) {
    if (!operand_integer(m, in, 0, "an assertion"))
        interp_fault(m, FAULT_UNDEFINED, "the assertion fails");
}

/* A stack buffer does not outlive the function that made it. */
static void end_lifetime(Interpreter *m, Slot slot) {
    Allocation *storage = slot.kind == SLOT_ARRAY ? slot.array->storage : NULL;
    if (storage && storage->kind == STORAGE_STACK && storage->depth > m->depth)
        storage_free(m, storage);
}

void run_function(Interpreter *m, const Op *function, const Slot *arguments, Slot *results) {
    const Routine *routine = program_routine(m->program, function);
    size_t result_count = function_type(function)->results.count;
    interp_spend(m, routine->slot_count / 8);
    Slot *caller = m->slots;
    Slot *slots = m->slots = interp_allocate(m, routine->slot_count + 1, sizeof(Slot));
    memset(slots, 0, routine->slot_count * sizeof(Slot));
    for (size_t i = 0; i < routine->entry->argument_count; i++)
        slot_assign(m, &slots[routine->entry->first_argument + i], arguments[i]);

    const Instruction *end = run_region(m, routine->entry);
    if (!end || end->op->operand_count != result_count)
        interp_fault_unsupported(m);
    m->op = end->op;
    for (size_t i = 0; i < result_count; i++)
        slot_retain(results[i] = operand_slot(m, end, i));
    for (size_t i = 0; i < routine->slot_count; i++) {
        end_lifetime(m, slots[i]);
        slot_release(m, slots[i]);
    }
    interp_release(m, slots, routine->slot_count + 1, sizeof(Slot));
    m->slots = caller;
}

static void call(Interpreter *m, const Instruction *in, const Op *callee, size_t first_operand) {
    if (!op_is(callee, OP_FUNC_FUNC))
        interp_fault_unsupported(m);
    if (!op_body(callee))
        interp_fault(m, FAULT_UNSUPPORTED, "@%s has no body to run", symbol_name(callee).chars);
    size_t count = in->op->operand_count - first_operand;
    ArenaMark mark = arena_mark(&m->stack);
    Slot *values = ARENA_ARRAY(&m->stack, Slot, count + in->op->result_count);
    for (size_t i = 0; i < count; i++)
        values[i] = operand_slot(m, in, first_operand + i);
    run_function(m, callee, values, values + count);
    for (size_t i = 0; i < in->op->result_count; i++) {
        set_result(m, in, i, values[count + i]);
        slot_release(m, values[count + i]);
    }
    arena_release(&m->stack, mark);
}

static void run_call(Interpreter *m, const Instruction *in) {
    workspace_lend(m, in->op, in->data);
    call(m, in, in->data, 0);
}

static void run_call_indirect(Interpreter *m, const Instruction *in) {
    operand_integer(m, in, 0, "a callee");
    call(m, in, operand_slot(m, in, 0).function, 1);
}

static void run_function_constant(Interpreter *m, const Instruction *in) {
    m->slots[in->first_result] = (Slot){.function = in->data};
}

void prepare_symbol(Program *program, Instruction *in) {
    in->data = symbols_find(&program->symbols, in->op, in->attrs[0]);
}

const Rule control_rules[] = {
    {OP_SCF_IF, run_if, NULL, {0}},
    {OP_AFFINE_IF, run_affine_if, prepare_affine_if, {"condition"}},
    {OP_SCF_INDEX_SWITCH, run_index_switch, NULL, {"cases"}},
    {OP_SCF_WHILE, run_while, NULL, {0}},
    {OP_SCF_EXECUTE_REGION, run_scope, NULL, {0}},
    {OP_MEMREF_ALLOCA_SCOPE, run_scope, NULL, {0}},
    {OP_LMHLO_FUSION, run_scope, NULL, {0}},
    {OP_CF_SWITCH, run_unsupported, NULL, {"case_values"}}, /* run_region takes the branch */
    {OP_CF_ASSERT, run_assert, NULL, {0}},
    {OP_FUNC_CALL, run_call, prepare_symbol, {"callee"}},
    {OP_HLO_COMPOSITE, run_call, prepare_symbol, {"decomposition"}},
    {OP_FUNC_CALL_INDIRECT, run_call_indirect, NULL, {0}},
    {OP_FUNC_CONSTANT, run_function_constant, prepare_symbol, {"value"}},
    {0},
};
