/* Translates functions into instructions. */
#include "interp/program.h"

#include "ir/hlo.h"
#include "ir/lanes.h"
#include "ir/linalg.h"

Program *program_create(Context *cx, Arena *arena, const Op *module) {
    const Rule *const tables[] = {control_rules, loop_rules,          index_rules,
                                  memory_rules,  view_rules,          tensor_rules,
                                  vector_rules,  vector_memory_rules, lmhlo_rules,
                                  layout_rules,  bufferization_rules};
    Program *program = ARENA_NEW(arena, Program);
    program->cx = cx;
    program->module = module;
    program->arena = program->symbols.tables.arena = program->routines.arena = arena;
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const Rule *rule = tables[i]; rule->run; rule++)
            program->rules[rule->kind] = rule;
    return program;
}

typedef struct {
    Program *program;
    Map first_slots; /* an op -> the slot of its first result */
    Map codes;       /* a block -> its Code */
    uint32_t slot_count;
} Translator;

/* Slots are given out on first mention, since a block may use what a later one defines. */
static Code *code_of(Translator *t, const Block *block) {
    Code *code = map_get(&t->codes, block);
    if (!code) {
        code = ARENA_NEW(t->program->arena, Code);
        *code = (Code){.first_argument = t->slot_count, .argument_count = block->arg_count};
        t->slot_count += block->arg_count;
        code->first_index = t->slot_count;
        if (op_has(block_parent(block), STRUCTURED))
            t->slot_count +=
                (uint32_t)linalg_describe(t->program->cx, block_parent(block)).loop_count;
        map_put(&t->codes, block, code);
    }
    return code;
}

static uint32_t first_result_of(Translator *t, const Op *op) {
    uint32_t *first = map_get(&t->first_slots, op);
    if (!first) {
        first = ARENA_NEW(t->program->arena, uint32_t);
        *first = t->slot_count;
        t->slot_count += op->result_count;
        map_put(&t->first_slots, op, first);
    }
    return *first;
}

/* The result of linalg.index is the slot that its linalg op counts in. */
static uint32_t slot_of(Translator *t, const Value *value) {
    const Op *op = value_op(value);
    if (op_is(op, OP_LINALG_INDEX) && op_has(op_parent(op), STRUCTURED))
        return code_of(t, op->block)->first_index + (uint32_t)op_attr(op, "dim")->integer;
    return value->index + (value->is_argument ? code_of(t, value->owner.block)->first_argument
                                              : first_result_of(t, value->owner.op));
}

static const Rule *rule_of(const Program *program, const Op *op) {
    if (program->rules[op_kind(op)])
        return program->rules[op_kind(op)];
    if (op_is_hlo(op))
        return &hlo_rule;
    if (op_moves_lanes(op))
        return &lane_moving_rule;
    if (op_has(op, ELEMENTWISE))
        return op_has(op, PURE) ? &elementwise_rule : &lmhlo_elementwise_rule;
    return op_has(op, STRUCTURED) ? &structured_rule : NULL;
}

static const Code *translate_region(Translator *t, const Region *region);

static void translate_op(Translator *t, const Op *op, Instruction *in) {
    Arena *arena = t->program->arena;
    uint32_t *operands = ARENA_ARRAY(arena, uint32_t, op->operand_count);
    for (size_t i = 0; i < op->operand_count; i++)
        operands[i] = slot_of(t, op_operand(op, i));
    *in = (Instruction){.run = run_unsupported, .op = op, .operands = operands};
    if (op->result_count)
        in->first_result = first_result_of(t, op);
    const Rule *rule = rule_of(t->program, op);
    if (!rule && !op_has(op, TERMINATOR))
        return;
    in->regions = ARENA_ARRAY(arena, const Code *, op->region_count);
    for (size_t i = 0; i < op->region_count; i++)
        in->regions[i] = translate_region(t, op_region(op, i));
    if (op->extras && op->extras->successor_count) {
        in->successors = ARENA_ARRAY(arena, const Code *, op->extras->successor_count);
        for (size_t i = 0; i < op->extras->successor_count; i++)
            in->successors[i] = code_of(t, op->extras->successors[i]);
    }
    if (!rule)
        return;
    in->run = rule->run;
    for (size_t i = 0; i < RULE_ATTRS && rule->attrs[i]; i++)
        in->attrs[i] = op_attr(op, rule->attrs[i]);
    if (rule->prepare)
        rule->prepare(t->program, in);
}

static void translate_block(Translator *t, const Block *block) {
    Code *code = code_of(t, block);
    size_t count = 0;
    for (const Op *op = block->first; op; op = op->next)
        count++;
    Instruction *in = ARENA_ARRAY(t->program->arena, Instruction, count);
    code->instructions = in;
    code->count = count;
    for (const Op *op = block->first; op; op = op->next)
        translate_op(t, op, in++);
    if (block->last && op_has(block->last, TERMINATOR))
        code->end = &code->instructions[--code->count];
}

static const Code *translate_region(Translator *t, const Region *region) {
    for (const Block *block = region->first; block; block = block->next)
        translate_block(t, block);
    return region->first ? code_of(t, region->first) : NULL;
}

const Routine *program_routine(Program *program, const Op *function) {
    Routine *routine = map_get(&program->routines, function);
    if (routine)
        return routine;
    Translator translator = {program, {.arena = program->arena}, {.arena = program->arena}, 0};
    routine = ARENA_NEW(program->arena, Routine);
    routine->entry = translate_region(&translator, op_region(function, 0));
    routine->slot_count = translator.slot_count;
    map_put(&program->routines, function, routine);
    return routine;
}
