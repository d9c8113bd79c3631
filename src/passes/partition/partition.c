/* The partition pass: cuts an iteration space so that most of its work falls into parts that are
 * rectangular and free of dependences, which the later passes make fast. */
#include "passes/partition/partition.h"

static void partition_function(PassRun *run, Op *function) {
    pass_for_each_nest(run, function, partition_at_pivots);
    pass_for_each_nest(run, function, partition_triangles);
}

const PassInfo partition_pass = {
    .name = "partition",
    .summary = "Cuts triangular nests into rectangular blocks, and loops at their pivots.",
    .change_noun = "loops partitioned",
    .is_for_cpus = true,
    .run = partition_function};
