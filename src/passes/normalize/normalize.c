/* The normalize pass: one form for one computation, however it was spelt, so that the passes after
 * it need to know that form alone. */
#include "passes/normalize/normalize.h"

static void normalize_nest(PassRun *run, Analysis *analysis, const Op *function, Op *nest) {
    (void)function;
    Value *iv = op_body(nest)->args[0];
    convert_conditionals(run, analysis, nest);
    privatize_scratch(run, analysis, nest);
    expose_contractions(run, analysis, value_loop(iv));
}

static void normalize_function(PassRun *run, Op *function) {
    pass_for_each_nest(run, function, normalize_nest);
}

const PassInfo normalize_pass = {
    .name = "normalize",
    .summary = "Makes scratch cells private, conditionals selects, and products perfect nests.",
    .change_noun = "forms normalized",
    .run = normalize_function};
