/* Takes out the temporaries that only move data, before loops are fused. */
#include "passes/forward/pieces.h"

#include "analysis/cost.h"

/* Each load gets a test and a formula for each piece. A pad of three dimensions has seven. */
enum { MAX_PIECES = 8 };

static bool only_moves(const Analysis *analysis, const Producer *p) {
    for (size_t i = 0; i < p->formula.count; i++) {
        const Op *root = p->formula.items[i];
        for (const Op *op = root; op; op = walk_next(root, op)) {
            bool picks = op_is(op, OP_SCF_IF) || op_is(op, OP_ARITH_CMPI) ||
                         (op->result_count && op_result(op, 0)->type->width == 1);
            if (!picks && cost_arithmetic(analysis->machine, op) > 0)
                return false;
        }
    }
    return !p->has_loop;
}

static bool find_extent(Linears *linears, size_t d, Piece *piece) {
    const Producer *p = piece->producer;
    const Linear *written = p->store.subscripts[d];
    if (linear_is_invariant(written, p->nest)) {
        piece->box.start[d] = written;
        piece->box.end[d] = linear_offset(linears, written, 1);
        return piece->box.end[d] != NULL;
    }
    size_t v = producer_variable_in(linears, p, written);
    if (v == p->ivs.count)
        return false;
    piece->iv[d] = p->ivs.items[v];
    const Linear *iv = linear_of(linears, piece->iv[d]);
    Span span = iv->terms->atom->span;
    piece->offset[d] = linear_sub(linears, written, iv);
    piece->box.start[d] = linear_add(linears, span.lower, piece->offset[d]);
    piece->box.end[d] = linear_add(linears, span.upper, piece->offset[d]);
    return linear_is(span.step, 1) && linear_is_invariant(piece->box.start[d], p->nest) &&
           linear_is_invariant(piece->box.end[d], p->nest);
}

/* Each loop that repeats runs along one dimension. */
static bool find_piece(Forwarder *f, Producer *p, size_t rank, Piece *piece) {
    Linears *linears = &f->analysis->linears;
    piece->producer = p;
    for (size_t d = 0; d < rank; d++)
        if (!find_extent(linears, d, piece))
            return false;
    for (size_t v = 0; v < p->ivs.count; v++) {
        size_t uses = 0;
        for (size_t d = 0; d < rank; d++)
            uses += piece->iv[d] == p->ivs.items[v];
        if (uses != !linear_is_invariant(linear_of(linears, p->ivs.items[v]), p->nest))
            return false;
    }
    piece->is_move = producer_find_formula(f, p) && only_moves(f->analysis, p);
    return true;
}

static bool assembly_find(Forwarder *f, Value *buffer, Assembly *assembly) {
    Temporary *t = &assembly->temporary;
    if (!temporary_find(f, buffer, MAX_PIECES, t) || t->producers.count < 2)
        return false;
    assembly->rank = (size_t)buffer->type->rank;
    assembly->pieces = ARENA_ARRAY(f->run->arena, Piece, t->producers.count);
    for (size_t i = 0; i < t->producers.count; i++)
        if (!find_piece(f, &t->producers.items[i], assembly->rank, &assembly->pieces[i]))
            return false;
    return true;
}

static Forwarder forwarder_create(PassRun *run, Analysis *analysis, Op *function) {
    return (Forwarder){run, analysis, timeline_create(analysis, function)};
}

static void inline_assemblies(Forwarder f, Op *function, bool may_test_each_element) {
    ValueVec buffers = stored_buffers(f.run->arena, function);
    for (size_t i = 0; i < buffers.count; i++) {
        Assembly assembly;
        if (assembly_find(&f, buffers.items[i], &assembly))
            f.run->changes += assembly_inline(&f, &assembly, may_test_each_element);
    }
}

void inline_pieces(PassRun *run, Analysis *analysis, Op *function) {
    inline_assemblies(forwarder_create(run, analysis, function), function, false);
}

void inline_pieces_into_products(PassRun *run, Analysis *analysis, Op *function) {
    inline_assemblies(forwarder_create(run, analysis, function), function, true);
}

void adopt_pieces(PassRun *run, Analysis *analysis, Op *function) {
    Forwarder f = forwarder_create(run, analysis, function);
    ValueVec buffers = stored_buffers(run->arena, function);
    for (size_t i = 0; i < buffers.count; i++) {
        Assembly assembly;
        if (assembly_find(&f, buffers.items[i], &assembly))
            for (size_t k = assembly.temporary.producers.count; k-- > 0;)
                run->changes += assembly_adopt(&f, &assembly, k);
    }
}
