/* The dependence graph against its definition: seeded random nests, imperfect and with bounds that
 * depend on outer loops, are run access by access, and every pair of runs is looked at. */
#include "analysis/dependence_graph.h"
#include "support/random.h"
#include "syntax/syntax.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { NESTS = 400, DEPTH = 3, RANK = 2, MAX_NODES = 32, MAX_RUNS = 4096 };

/* A constant, and a factor for each loop around it. */
typedef struct {
    int constant, factors[DEPTH];
} Formula;

typedef struct {
    bool is_loop, is_store;
    size_t depth;  /* the loops around it */
    size_t end;    /* of a loop: the first node past its body */
    size_t number; /* of an access, in the order of the text */
    Formula lower, upper, subscripts[RANK];
    int step;
} Node;

typedef struct {
    const Node *node;
    int ivs[DEPTH], cell[RANK];
} AccessRun;

typedef struct {
    Random random;
    Buffer text;
    Node nodes[MAX_NODES];
    size_t node_count, access_count;
    AccessRun runs[MAX_RUNS];
    size_t run_count;
} Model;

static int between(Model *model, int least, int most) {
    return least + (int)random_below(&model->random, (uint64_t)(most - least) + 1);
}

static Formula random_formula(Model *model, size_t depth, int least, int most,
                              int greatest_factor) {
    Formula formula = {.constant = between(model, least, most)};
    for (size_t d = 0; d < depth; d++)
        if (between(model, 0, 2) == 0)
            formula.factors[d] = between(model, -1, greatest_factor);
    return formula;
}

static void write_formula(Model *model, Formula formula, size_t depth, const char *variable) {
    buffer_add_format(&model->text, "%d", formula.constant);
    for (size_t d = 0; d < depth; d++)
        buffer_add_format(&model->text, " + %s%zu * %d", variable, d, formula.factors[d]);
}

static void write_variables(Model *model, size_t depth, const char *variable) {
    for (size_t d = 0; d < depth; d++)
        buffer_add_format(&model->text, "%s%s%zu", d ? ", " : "", variable, d);
}

static void write_bound(Model *model, Formula formula, size_t depth) {
    buffer_add_format(&model->text, "affine_map<(");
    write_variables(model, depth, "d");
    buffer_add_format(&model->text, ") -> (");
    write_formula(model, formula, depth, "d");
    buffer_add_format(&model->text, ")>(");
    write_variables(model, depth, "%i");
    buffer_add_format(&model->text, ")");
}

static void add_access(Model *model, size_t depth) {
    Node *node = &model->nodes[model->node_count++];
    *node =
        (Node){.is_store = between(model, 0, 1), .depth = depth, .number = model->access_count++};
    if (node->is_store)
        buffer_add_format(&model->text, "affine.store %%x, %%a[");
    else
        buffer_add_format(&model->text, "%%v%zu = affine.load %%a[", node->number);
    for (size_t d = 0; d < RANK; d++) {
        node->subscripts[d] = random_formula(model, depth, 30, 32, 2);
        write_formula(model, node->subscripts[d], depth, "%i");
        buffer_add_format(&model->text, d + 1 < RANK ? ", " : "] : memref<99x99xf32>\n");
    }
}

static void add_loop(Model *model, size_t depth) {
    Node *node = &model->nodes[model->node_count++];
    *node = (Node){.is_loop = true, .depth = depth, .step = between(model, 0, 4) ? 1 : 2};
    node->lower = random_formula(model, depth, 0, 1, 1);
    node->upper = random_formula(model, depth, 2, 4, 1);
    buffer_add_format(&model->text, "affine.for %%i%zu = ", depth);
    write_bound(model, node->lower, depth);
    buffer_add_format(&model->text, " to ");
    write_bound(model, node->upper, depth);
    buffer_add_format(&model->text, " step %d {\n", node->step);
    for (int i = 0; i < 2; i++) {
        if (depth + 1 < DEPTH && between(model, 0, 1))
            add_loop(model, depth + 1);
        else
            add_access(model, depth + 1);
    }
    buffer_add_format(&model->text, "}\n");
    node->end = model->node_count;
}

static int evaluate(Formula formula, const int *ivs) {
    for (size_t d = 0; d < DEPTH; d++)
        formula.constant += formula.factors[d] * ivs[d];
    return formula.constant;
}

static void run_nodes(Model *model, size_t start, size_t end, AccessRun at) {
    for (size_t i = start; i < end; i = model->nodes[i].is_loop ? model->nodes[i].end : i + 1) {
        const Node *node = at.node = &model->nodes[i];
        if (!node->is_loop) {
            for (size_t d = 0; d < RANK; d++)
                at.cell[d] = evaluate(node->subscripts[d], at.ivs);
            assert(model->run_count < MAX_RUNS);
            model->runs[model->run_count++] = at;
            continue;
        }
        int lower = evaluate(node->lower, at.ivs), upper = evaluate(node->upper, at.ivs);
        for (at.ivs[node->depth] = lower; at.ivs[node->depth] < upper;
             at.ivs[node->depth] += node->step)
            run_nodes(model, i + 1, node->end, at);
    }
}

static bool conflict(const AccessRun *a, const AccessRun *b) {
    return (a->node->is_store || b->node->is_store) && a->cell[0] == b->cell[0] &&
           a->cell[1] == b->cell[1];
}

static bool edge_joins(const DependenceGraph *graph, const Edge *edge, const AccessRun *source,
                       const AccessRun *sink) {
    const Reference *all = graph->statements.references.items;
    size_t carrier = 0;
    while (carrier < edge->common && source->ivs[carrier] == sink->ivs[carrier])
        carrier++;
    return edge->source == &all[source->node->number] && edge->sink == &all[sink->node->number] &&
           edge->carrier == carrier;
}

typedef struct {
    size_t edges, real_edges, distances, exact_distances;
} Tally;

/* What the runs say of one edge. */
typedef struct {
    bool is_real;
    Interval distances[DEPTH];
} Truth;

static void note_pair(const DependenceGraph *graph, const AccessRun *source, const AccessRun *sink,
                      Truth *truths) {
    size_t at = 0;
    while (at < graph->edges.count && !edge_joins(graph, &graph->edges.items[at], source, sink))
        at++;
    assert_true(at < graph->edges.count);
    for (size_t d = 0; d < DEPTH; d++) {
        int64_t distance = sink->ivs[d] - source->ivs[d];
        Interval *seen = &truths[at].distances[d];
        seen->min = truths[at].is_real && seen->min < distance ? seen->min : distance;
        seen->max = truths[at].is_real && seen->max > distance ? seen->max : distance;
    }
    truths[at].is_real = true;
}

static void compare(const Model *model, const DependenceGraph *graph, Tally *tally) {
    Truth *truths = ARENA_ARRAY(graph->analysis->arena, Truth, graph->edges.count);
    for (size_t i = 0; i < model->run_count; i++)
        for (size_t k = i + 1; k < model->run_count; k++)
            if (conflict(&model->runs[i], &model->runs[k]))
                note_pair(graph, &model->runs[i], &model->runs[k], truths);
    tally->edges += graph->edges.count;
    for (size_t i = 0; i < graph->edges.count; i++) {
        tally->real_edges += truths[i].is_real;
        for (size_t d = 0; truths[i].is_real && d < graph->edges.items[i].common; d++) {
            Range range = edge_distance(graph, &graph->edges.items[i], d);
            Interval seen = truths[i].distances[d];
            assert_false(range.is_empty);
            assert_true(!range.has_min || range.min <= seen.min);
            assert_true(!range.has_max || range.max >= seen.max);
            tally->distances++;
            tally->exact_distances += range_within(range, seen);
        }
    }
}

static void check_nest(uint64_t seed, Tally *tally) {
    static Model model;
    Context cx;
    context_init(&cx);
    model = (Model){.random = {seed}, .text.heap = &cx.heap};
    buffer_add_format(&model.text, "func.func @f(%%a: memref<99x99xf32>, %%x: f32) {\n");
    add_loop(&model, 0);
    buffer_add_format(&model.text, "return\n}\n");
    run_nodes(&model, 0, model.node_count, (AccessRun){0});

    const Source *source =
        diagnostics_add_source(&cx.diagnostics, "nest.ir", buffer_text(&model.text));
    Op *module = parse_module(&cx, source, source->text);
    Op *function = op_body(module)->first;
    ModuleFacts *facts = module_facts_compute(&cx, &cx.arena, module, false);
    Analysis *analysis = analysis_create(&cx, &cx.arena, facts, function);
    const DependenceGraph *graph = dependence_graph_of(analysis, op_body(function)->first, false);
    assert_null(graph->statements.obstacle);
    compare(&model, graph, tally);
    context_free(&cx);
}

/* A graph with every possible edge would be sound too, so its precision is held as well. */
static void the_graph_has_every_dependence_and_few_others(void **state) {
    (void)state;
    Tally tally = {0};
    for (uint64_t seed = 1; seed <= NESTS; seed++)
        check_nest(seed, &tally);
    print_message("%zu of %zu edges are real, and %zu of %zu distances exact\n", tally.real_edges,
                  tally.edges, tally.exact_distances, tally.distances);
    assert_true(tally.real_edges >= NESTS);
    assert_true(tally.real_edges * 100 >= tally.edges * 90);
    assert_true(tally.exact_distances * 100 >= tally.distances * 90);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_graph_has_every_dependence_and_few_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
