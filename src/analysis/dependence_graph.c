#include "analysis/dependence_graph.h"

#include "analysis/reduction.h"

static const Interval no_distance = {0, 0}, no_meeting = {1, 0};

static size_t common_depth(const Reference *a, const Reference *b) {
    size_t depth = 0;
    while (depth < a->loops.count && depth < b->loops.count &&
           a->loops.items[depth] == b->loops.items[depth])
        depth++;
    return depth;
}

/* The variable of each loop around a reference, as both ends of a dependence see it. */
static void list_positions(Analysis *analysis, const Reference *reference, size_t count,
                           LinearPair *positions) {
    for (size_t depth = 0; depth < count; depth++) {
        const Linear *iv = linear_of(&analysis->linears, reference->loops.items[depth]);
        positions[depth] = (LinearPair){iv, iv};
    }
}

static DependenceQuery query_within(const DependenceGraph *graph, const LinearPair *positions,
                                    size_t equal_count) {
    const Op *root = graph->statements.root;
    return (DependenceQuery){.first_scope = root,
                             .second_scope = root,
                             .equal = positions,
                             .equal_count = equal_count,
                             .harmless = no_meeting};
}

static Range positive_part(Range range) {
    range.is_empty |= range.has_max && range.max < 1;
    range.min = range.has_min && range.min > 1 ? range.min : 1;
    range.has_min = true;
    return range;
}

static Range negated(Range range) {
    return (Range){.is_empty = range.is_empty,
                   .has_min = range.has_max,
                   .has_max = range.has_min && range.min != INT64_MIN,
                   .min = range.has_max && range.max != INT64_MIN ? -range.max : 0,
                   .max = range.has_min && range.min != INT64_MIN ? -range.min : 0};
}

static void add_edge(DependenceGraph *graph, Edge edge) {
    if (!edge.carried.is_empty)
        VEC_PUSH(graph->analysis->arena, &graph->edges, edge);
}

/* `a` is not after `b` in the text. Each loop is asked about the runs that agree in those outside
 * it. A loop that is declared parallel promises to carry nothing. */
static void add_edges(DependenceGraph *graph, const Reference *a, const Reference *b,
                      bool is_reduction) {
    Analysis *analysis = graph->analysis;
    size_t common = common_depth(a, b);
    LinearPair positions[MAX_NEST_DEPTH];
    list_positions(analysis, a, common, positions);
    for (size_t depth = a->private_depth; depth < common; depth++) {
        if (iv_is_parallel(a->loops.items[depth]))
            continue;
        DependenceQuery query = query_within(graph, positions, depth);
        query.measured = positions[depth];
        query.harmless = no_distance;
        Range range = dependence_distance(analysis, &a->access, &b->access, &query);
        add_edge(graph, (Edge){a, b, common, depth, positive_part(range), is_reduction});
        if (a != b)
            add_edge(graph,
                     (Edge){b, a, common, depth, positive_part(negated(range)), is_reduction});
        if (range_within(range, (Interval){1, INT64_MAX}) ||
            range_within(range, (Interval){INT64_MIN, -1}))
            return;
    }
    if (a->access.op == b->access.op)
        return;
    DependenceQuery query = query_within(graph, positions, common);
    if (access_same_element(&a->access, &b->access) ||
        !dependence_distance(analysis, &a->access, &b->access, &query).is_empty)
        add_edge(graph, (Edge){a, b, common, common, {0}, is_reduction});
}

static bool may_conflict(Analysis *analysis, const Access *a, const Access *b) {
    return (access_writes(a) || access_writes(b)) &&
           (a->base == b->base || aliases_may_overlap(analysis->aliases, a->memref, b->memref));
}

/* A write to the cell between an update's load and its store is lost. Moved elsewhere, it would
 * count, so such an update is no reduction. */
static bool is_interrupted(Analysis *analysis, const Statements *nest, Update update) {
    const Reference *load = nest->references.items;
    while (load->access.op != update.load)
        load++;
    for (const Reference *other = load + 1; other->access.op != update.store; other++)
        if (may_conflict(analysis, &load->access, &other->access) &&
            accesses_may_overlap(analysis, &load->access, &other->access, NULL))
            return true;
    return false;
}

const DependenceGraph *dependence_graph_of(Analysis *analysis, Op *root, bool fast_math) {
    DependenceGraph *graph = ARENA_NEW(analysis->arena, DependenceGraph);
    *graph = (DependenceGraph){.analysis = analysis, .statements = statements_of(analysis, root)};
    Reference *all = graph->statements.references.items;
    size_t count = graph->statements.obstacle ? 0 : graph->statements.references.count;
    for (size_t i = 0; i < count; i++) {
        Update update = update_of(analysis, all[i].access.op, fast_math);
        if (update.store && !is_interrupted(analysis, &graph->statements, update))
            all[i].update = update;
    }
    for (size_t i = 0; i < count; i++)
        for (size_t k = i; k < count; k++) {
            bool is_reduction = all[i].update.store && all[k].update.store &&
                                all[i].update.combiner == all[k].update.combiner &&
                                all[i].access.base == all[k].access.base &&
                                all[i].access.subscripts;
            if (may_conflict(analysis, &all[i].access, &all[k].access))
                add_edges(graph, &all[i], &all[k], is_reduction);
        }
    return graph;
}

Range edge_difference(const DependenceGraph *graph, const Edge *edge, LinearPair quantity) {
    LinearPair positions[MAX_NEST_DEPTH];
    list_positions(graph->analysis, edge->source, edge->common, positions);
    DependenceQuery query = query_within(graph, positions, edge->carrier);
    query.measured = quantity;
    if (edge->carrier < edge->common)
        query.later = positions[edge->carrier];
    return dependence_distance(graph->analysis, &edge->source->access, &edge->sink->access, &query);
}

Range edge_distance(const DependenceGraph *graph, const Edge *edge, size_t depth) {
    assert(depth < edge->common);
    if (depth < edge->carrier)
        return (Range){.has_min = true, .has_max = true};
    if (depth == edge->carrier)
        return edge->carried;
    const Linear *iv = linear_of(&graph->analysis->linears, edge->source->loops.items[depth]);
    return edge_difference(graph, edge, (LinearPair){iv, iv});
}

const Edge *graph_carried_by(const DependenceGraph *graph, const Value *iv) {
    for (size_t i = 0; i < graph->edges.count; i++) {
        const Edge *edge = &graph->edges.items[i];
        if (edge->carrier < edge->common && edge->source->loops.items[edge->carrier] == iv)
            return edge;
    }
    return NULL;
}

Dependence edge_evidence(const DependenceGraph *graph, const Edge *edge, size_t depth) {
    return (Dependence){&edge->source->access, &edge->sink->access,
                        depth < edge->common ? edge_distance(graph, edge, depth) : (Range){0}};
}

static void must_follow(StatementSet *earlier, size_t count, StatementSet sinks,
                        StatementSet sources) {
    for (size_t i = 0; i < count; i++)
        if (sinks & statement_bit(i))
            earlier[i] |= sources;
}

StatementGroups graph_components(const DependenceGraph *graph, StatementGroups tied) {
    size_t count = graph->statements.writers.count;
    StatementSet earlier[MAX_STATEMENTS]; /* all from which a path leads to the statement */
    for (size_t i = 0; i < count; i++)
        earlier[i] = statement_bit(i);
    for (size_t i = 0; i < graph->edges.count; i++) {
        const Edge *edge = &graph->edges.items[i];
        if (!edge->is_reduction)
            must_follow(earlier, count, edge->sink->statements, edge->source->statements);
    }
    for (size_t i = 0; i < tied.count; i++)
        must_follow(earlier, count, tied.items[i], tied.items[i]);
    for (size_t via = 0; via < count; via++)
        for (size_t i = 0; i < count; i++)
            if (earlier[i] & statement_bit(via))
                earlier[i] |= earlier[via];

    StatementGroups groups = {0};
    StatementSet placed = 0;
    for (size_t first = 0; first < count;) {
        StatementSet component = 0;
        for (size_t i = 0; i < count; i++)
            component |= earlier[i] == earlier[first] ? statement_bit(i) : 0;
        bool is_ready = !(placed & component) && !(earlier[first] & ~placed & ~component);
        if (is_ready)
            VEC_PUSH(graph->analysis->arena, &groups, component);
        placed |= is_ready ? component : 0;
        first = is_ready ? 0 : first + 1;
    }
    return groups;
}
