#include "transform/trial.h"

#include "ir/clone.h"

Trial trial_begin(Analysis *analysis, Op *nest) {
    Trial trial = {.analysis = analysis,
                   .original = nest,
                   .end = nest->next,
                   .twins.arena = analysis->arena,
                   .applied = analysis->cx->applied};
    Builder b = builder_after(analysis->cx, nest);
    trial.copy = build_clone(&b, nest, &trial.twins);
    return trial;
}

Value *trial_twin(const Trial *trial, Value *value) { return value_mapped(&trial->twins, value); }

void trial_end(Trial *trial, bool keeps_copy) {
    if (keeps_copy) {
        op_erase(trial->original);
        return;
    }
    while (trial->original->next != trial->end)
        op_erase(trial->end ? trial->end->prev : trial->original->block->last);
    trial->analysis->cx->applied = trial->applied;
}
