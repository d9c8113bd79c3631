/* The verifier's dominators against their definition, on seeded random graphs of blocks. */
#include "ploopt/ploopt.h"
#include "support/random.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

enum { BLOCKS = 10, GRAPHS = 150, NO_BLOCK = BLOCKS };

typedef struct {
    size_t successors[BLOCKS][2];
} Graph;

/* A bit for each block that the entry reaches without passing through `avoided`. */
static unsigned reached_avoiding(const Graph *graph, size_t avoided) {
    unsigned reached = avoided != 0;
    for (size_t round = 0; round < BLOCKS; round++)
        for (size_t block = 0; block < BLOCKS; block++)
            for (size_t i = 0; i < 2 && reached >> block & 1; i++)
                if (graph->successors[block][i] != avoided)
                    reached |= 1U << graph->successors[block][i];
    return reached;
}

static bool accepts_use(const Graph *graph, size_t definer, size_t user) {
    char text[128 * BLOCKS];
    int length = snprintf(text, sizeof text, "\"demo.graph\"() ({\n");
    for (size_t block = 0; block < BLOCKS; block++)
        length += snprintf(text + length, sizeof text - (size_t)length,
                           "^b%zu: %s %s \"demo.branch\"()[^b%zu, ^b%zu] : () -> ()\n%s", block,
                           block == definer ? "%v = arith.constant true" : "",
                           block == user ? "cf.assert %v, \"\"" : "", graph->successors[block][0],
                           graph->successors[block][1], block == BLOCKS - 1 ? "}) : () -> ()" : "");
    ploopt_context *context = ploopt_context_create();
    ploopt_module *module;
    ploopt_status status = ploopt_parse(context, "graph.ir", text, (size_t)length, &module);
    ploopt_context_destroy(context);
    return status == PLOOPT_OK;
}

static void a_use_needs_every_path_to_pass_its_definition(void **state) {
    (void)state;
    Random random = {1};
    for (int i = 0; i < GRAPHS; i++) {
        Graph graph;
        for (size_t block = 0; block < BLOCKS; block++)
            for (size_t j = 0; j < 2; j++)
                graph.successors[block][j] = 1 + random_below(&random, BLOCKS - 1);
        unsigned reachable = reached_avoiding(&graph, NO_BLOCK);
        for (size_t definer = 0; definer < BLOCKS; definer++) {
            unsigned bypassed = reached_avoiding(&graph, definer);
            for (size_t user = 0; user < BLOCKS; user++)
                if (reachable >> user & 1)
                    assert_int_equal(accepts_use(&graph, definer, user), !(bypassed >> user & 1));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_use_needs_every_path_to_pass_its_definition),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
