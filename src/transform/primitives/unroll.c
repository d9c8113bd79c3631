#include "transform/primitives/unroll.h"

#include "analysis/dependence_graph.h"
#include "ir/clone.h"
#include "transform/indices.h"
#include "transform/loops.h"

/* Keeps a pipeline of unrollings from taking all memory. */
enum { MAX_UNROLLED_OPS = 1 << 16 };

typedef struct {
    Arena *arena;
    const Op *loop;
    Map *copies; /* for each copy, the values of the loop -> its own */
    size_t factor;
} Unroller;

bool loop_is_shareable(const Op *inner, const Op *outer) {
    if (!op_is_loop(inner) || op_is(inner, OP_GML_ST_LOOP) || loop_dim_count(inner) == 0 ||
        op_attr(inner, "unsignedCmp") || op_attr(inner, "mapping"))
        return false;
    if (inner->result_count && iv_is_parallel(op_body(inner)->args[0]))
        return false;
    for (size_t i = 0; i < inner->operand_count - inner->result_count; i++)
        if (value_is_inside(op_operand(inner, i), outer))
            return false;
    return true;
}

Refusal unroll_check(Analysis *analysis, Value *iv, int64_t factor) {
    Refusal refusal = split_check(analysis, iv, factor);
    if (!refusal.reason && (int64_t)op_size(value_loop(iv)) * factor > MAX_UNROLLED_OPS)
        return refuse("the unrolled body would be too large");
    return refusal;
}

/* Whether one of the ops from `first` to `last`, in one block, is a loop that the copies share. */
static bool has_shared_loop(const Op *first, const Op *last, const Op *loop) {
    for (const Op *op = first; op != last->next; op = op->next)
        if (loop_is_shareable(op, loop))
            return true;
    return false;
}

/* Around a shared loop, all the copies of an update would load before the first one stores. */
static bool stays_reduction(const Edge *edge, const Op *loop) {
    Update source = edge->source->update, sink = edge->sink->update;
    return edge->is_reduction && !has_shared_loop(source.load, source.store, loop) &&
           !has_shared_loop(sink.load, sink.store, loop);
}

/* The copies of a run of ops between shared loops follow each other. So of two runs that meet in
 * one iteration of all the shared loops, the source must not stand past a shared loop from the
 * sink. */
static bool survives_jamming(const DependenceGraph *graph, const Edge *edge) {
    const Op *loop = graph->statements.root, *shared = loop;
    for (size_t depth = 1; depth < edge->common; depth++) {
        Value *inner = edge->source->loops.items[depth];
        const Op *next = value_loop(inner);
        assert(next && shared);
        if (next != shared && (op_parent(next) != shared || !loop_is_shareable(next, loop)))
            break;
        shared = next;
        Range distance = edge_distance(graph, edge, depth);
        int64_t most = iv_is_parallel(inner) ? 0 : INT64_MAX;
        if (range_within(distance, (Interval){1, most}))
            return true;
        if (!range_within(distance, (Interval){0, most}))
            return stays_reduction(edge, loop) && !iv_is_parallel(inner);
    }
    const Op *source = op_ancestor_in(edge->source->access.op, op_body(shared));
    const Op *sink = op_ancestor_in(edge->sink->access.op, op_body(shared));
    return stays_reduction(edge, loop) || source == sink || op_is_before(source, sink) ||
           !has_shared_loop(sink, source, loop);
}

Refusal jam_check(Analysis *analysis, Value *iv, int64_t factor, bool fast_math) {
    Refusal refusal = unroll_check(analysis, iv, factor);
    Op *loop = value_loop(iv);
    if (refusal.reason || iv_is_parallel(iv))
        return refusal;
    if (loop->result_count)
        return refuse("it carries values");
    const DependenceGraph *graph = dependence_graph_of(analysis, loop, fast_math);
    for (size_t i = 0; i < graph->edges.count; i++) {
        const Edge *edge = &graph->edges.items[i];
        if (edge->carrier == 0 && !survives_jamming(graph, edge))
            return (Refusal){"it would reverse a dependence", edge_evidence(graph, edge, 0)};
    }
    return refuse(graph->statements.obstacle);
}

static void jam_block(Unroller *u, Builder *b, const Block *block);

static ValueList copies_of_operands(Unroller *u, const Op *op, size_t start) {
    ValueVec values = {0};
    for (size_t c = 0; c < u->factor; c++)
        for (size_t i = start; i < op->operand_count; i++)
            VEC_PUSH(u->arena, &values, value_mapped(&u->copies[c], op_operand(op, i)));
    return LIST_OF(values);
}

static void jam_loop(Unroller *u, Builder *b, const Op *op) {
    Loop view = loop_view(u->arena, op);
    size_t carried = op->result_count;
    for (size_t d = 0; d < view.dim_count; d++)
        view.dims[d].iv = NULL;
    Op *shared = build_loop(b, u->arena, loop_kind_like(op, view.dims->is_parallel), view.dims,
                            view.dim_count);
    loop_inherit(b->cx, shared, op);
    if (carried)
        shared =
            loop_add_carried(b->cx, u->arena, shared, copies_of_operands(u, op, view.inits.start));
    for (size_t c = 0; c < u->factor; c++)
        for (size_t i = 0; i < view.body->arg_count; i++) {
            Value *argument = op_body(shared)->args[i < view.dim_count ? i : i + c * carried];
            argument->name = view.body->args[i]->name;
            map_put(&u->copies[c], view.body->args[i], argument);
        }
    Builder body = builder_at_end(b->cx, shared);
    jam_block(u, &body, view.body);
    op_set_operands(b->cx, op_body(shared)->last, copies_of_operands(u, view.body->last, 0));
    for (size_t c = 0; c < u->factor; c++)
        for (size_t i = 0; i < carried; i++)
            map_put(&u->copies[c], op_result(op, i), op_result(shared, c * carried + i));
}

static void jam_block(Unroller *u, Builder *b, const Block *block) {
    for (const Op *start = block->first, *end; start; start = end->next) {
        for (end = start; end != block->last && !loop_is_shareable(end, u->loop);)
            end = end->next;
        for (size_t c = 0; c < u->factor; c++)
            for (const Op *op = start; op != end; op = op->next)
                build_clone(b, op, &u->copies[c]);
        if (end != block->last)
            jam_loop(u, b, end);
    }
}

/* Each copy takes the carried values of the one before. */
static void repeat_block(Unroller *u, Builder *b, const Block *block) {
    Op *yield = b->block->last;
    for (size_t c = 0; c < u->factor; c++) {
        for (size_t i = 0; i < yield->operand_count; i++)
            map_put(&u->copies[c], block->args[1 + i], op_operand(yield, i));
        for (const Op *op = block->first; op != block->last; op = op->next)
            build_clone(b, op, &u->copies[c]);
        for (size_t i = 0; i < yield->operand_count; i++)
            use_set(&yield->operands[i], value_mapped(&u->copies[c], op_operand(block->last, i)));
    }
}

static Cut unroll(Analysis *analysis, Value *iv, int64_t factor,
                  void (*fill)(Unroller *, Builder *, const Block *)) {
    Linears *linears = &analysis->linears;
    Arena *arena = analysis->arena;
    int64_t step = loop_span(analysis, iv).step->constant;
    Cut cut = loop_cut_rest(analysis, iv, factor);
    Op *loop = loop_isolate(analysis, iv);
    Loop view = loop_view(arena, loop);
    Builder b = builder_before(analysis->cx, loop);
    view.dims->iv = NULL;
    view.dims->step = (MixedIndex){.constant = step * factor};
    Op *heir = build_loop(&b, arena, op_kind(loop), view.dims, 1);
    loop_inherit(b.cx, heir, loop);
    if (loop->result_count)
        heir = loop_add_carried(b.cx, arena, heir, op_operand_list(arena, loop, view.inits));
    for (size_t i = 0; i < view.body->arg_count; i++)
        op_body(heir)->args[i]->name = view.body->args[i]->name;
    cut.before = op_body(heir)->args[0];
    Unroller u = {arena, loop, ARENA_ARRAY(arena, Map, (size_t)factor), (size_t)factor};
    const Linear *first = linear_of(linears, cut.before);
    b = builder_at_end(b.cx, heir);
    for (int64_t c = 0; c < factor; c++) {
        const Linear *value = linear_offset(linears, first, c * step);
        u.copies[c] = (Map){.arena = arena};
        map_put(&u.copies[c], iv,
                value ? build_linear(&b, arena, value)
                      : build_binary(&b, OP_ARITH_ADDI, cut.before, build_index(&b, c * step)));
    }
    fill(&u, &b, view.body);
    for (size_t i = 0; i < loop->result_count; i++) {
        op_result(heir, i)->name = op_result(loop, i)->name;
        value_replace_uses(op_result(loop, i), op_result(heir, i));
    }
    op_erase(loop);
    return cut;
}

Cut loop_unroll(Analysis *analysis, Value *iv, int64_t factor) {
    primitive_count(analysis, PRIMITIVE_UNROLL);
    return unroll(analysis, iv, factor, repeat_block);
}

Cut loop_unroll_and_jam(Analysis *analysis, Value *iv, int64_t factor) {
    primitive_count(analysis, PRIMITIVE_JAM);
    return unroll(analysis, iv, factor, jam_block);
}
