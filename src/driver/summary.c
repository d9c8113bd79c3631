#include "driver/summary.h"

#include "ir/symbols.h"

Summary *summaries_take(Context *cx, Arena *arena, ModuleFacts *facts, OpVec functions) {
    Summary *summaries = ARENA_ARRAY(arena, Summary, functions.count);
    Arena scratch = {.heap = &cx->heap};
    for (size_t i = 0; i < functions.count; i++) {
        const Op *function = functions.items[i];
        if (!function->block)
            continue;
        FunctionCost cost =
            cost_of_function(analysis_create(cx, &scratch, facts, function), function);
        summaries[i] = (Summary){cost.nests, cost.temporaries, cost.traffic};
        arena_release(&scratch, (ArenaMark){0});
    }
    arena_free(&scratch);
    return summaries;
}

void summaries_report(Context *cx, Arena *arena, OpVec functions, const Summary *before,
                      const Summary *after) {
    for (size_t i = 0; i < functions.count; i++)
        if (functions.items[i]->block) /* otherwise it was inlined */
            context_report(cx, SEVERITY_REMARK, functions.items[i]->offset,
                           "@%s: nests %zu -> %zu; temporaries %s -> %s; memory traffic %s -> %s",
                           symbol_name(functions.items[i]).chars, before[i].nests, after[i].nests,
                           bytes_describe(arena, before[i].temporaries),
                           bytes_describe(arena, after[i].temporaries),
                           bytes_describe(arena, before[i].traffic),
                           bytes_describe(arena, after[i].traffic));
}
