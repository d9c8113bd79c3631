/* The bufferize pass: gives each tensor memory, and keeps the types of functions.
 *
 *   func @f(%x: tensor) -> tensor {          func @f(%x: tensor) -> tensor {
 *     %e = tensor.empty()                      %m = to_buffer %x read_only
 *     %a = linalg.exp ins(%x) outs(%e)   ->    %b = memref.alloc()
 *     %r = linalg.abs ins(%a) outs(%a)         linalg.exp ins(%m) outs(%b)
 *     return %r                                linalg.abs ins(%b) outs(%b)
 *                                              return (to_tensor %b restrict writable)
 */
#include "passes/bufferize/bufferize.h"

#include "transform/dead_code.h"
#include "transform/decompose.h"

enum { OPTION_FOR_FUSION };

/* Moves the walk, and its builder, to just before the op. */
static void bufferizer_move_to(Bufferizer *z, Op *op) {
    z->b = builder_before(z->cx, op);
    z->position = position_of(z, op);
}

void bufferize_block(Bufferizer *z, Block *block) {
    Op *op = block->first;
    while (op && !map_get(&z->positions, op)) /* made for the block's arguments */
        op = op->next;
    for (Op *next; op && !op_has(op, TERMINATOR); op = next) {
        next = op->next;
        Rewrite *rewrite = rewrite_for(op);
        z->run->changes += rewrite && rewrite != bufferize_regions;
        bufferizer_move_to(z, op);
        (rewrite ? rewrite : bufferize_around)(z, op);
    }
    if (op)
        bufferizer_move_to(z, op);
}

void bufferize_regions(Bufferizer *z, Op *op) {
    const Block *scope = z->scope;
    for (size_t r = 0; r < op->region_count; r++) {
        Block *block = op_region(op, r)->first;
        if (!block)
            continue;
        z->scope = block;
        z->b = (Builder){z->cx, block, block->first, op->offset};
        for (size_t i = 0; i < block->arg_count; i++)
            if (is_tensor(block->args[i]))
                import_tensor(z, block->args[i], false);
        bufferize_block(z, block);
        if (op_is(block->last, OP_FUNC_RETURN))
            bufferize_return(z, block->last);
        else if (block->last && op_has(block->last, TERMINATOR))
            bufferize_around(z, block->last);
    }
    z->scope = scope;
}

static void bufferize_function(PassRun *run, Globals *globals, Op *function) {
    if (!function_has_tensor_work(function) || op_body(function)->next)
        return;
    run->changes += decompose_ops(run->cx, run->arena, function);
    prepare_loops(run->cx, run->arena, function);
    Bufferizer z = {.run = run,
                    .cx = run->cx,
                    .arena = run->arena,
                    .globals = globals,
                    .prefers_new_buffers = run->options[OPTION_FOR_FUSION].is_set,
                    .tensors.arena = run->arena,
                    .positions.arena = run->arena};
    if (!liveness_compute(&z, function))
        return;
    bufferize_regions(&z, function);
    free_buffers(&z);
    erase_dead_ops(run->arena, function);
}

static void bufferize_module(PassRun *run, Op *module) {
    Arena lasting = {.heap = &run->cx->heap};
    Globals globals = {.symbols.tables.arena = &lasting, .tables.arena = &lasting};
    run->changes += convert_program_globals(run->cx, run->arena, module);
    OpVec functions = functions_with_bodies(&lasting, module);
    for (size_t i = 0; i < functions.count; i++) {
        bufferize_function(run, &globals, functions.items[i]);
        arena_release(run->arena, (ArenaMark){0});
    }
    arena_free(&lasting);
}

static const OptionInfo options[] = {
    [OPTION_FOR_FUSION] = {"for-fusion", OPTION_FLAG,
                           "does not reuse a temporary that is only overwritten", 0},
};

const PassInfo bufferize_pass = {.name = "bufferize",
                                 .summary = "Turns ops on tensors into ops on buffers.",
                                 .change_noun = "ops bufferized",
                                 .options = options,
                                 .option_count = COUNT_OF(options),
                                 .run_module = bufferize_module};
