/* The layout pass: moves the channels of the temporaries between convolutions to the last
 * dimension.
 *
 *   t: memref<64x14x14>                 t: memref<14x14x64>
 *   t[o, h, w] += x[c, h, w] * ...  ->  t[h, w, o] += x[c, h, w] * ...
 *
 * A product gets vectors along one loop. The pixels of an image are several short loops, and its
 * channels one long one, but results are stored well only along their last dimension. Temporaries
 * that are used side by side, as by an activation or a residual sum, all move or all stay. */
#include "analysis/contraction.h"
#include "ir/limits.h"
#include "passes/pass.h"

/* A longer row fills the widest register tile by itself. */
enum { MOST_ROW_VECTORS = 8 };

typedef struct {
    Value *buffer;
    size_t channels; /* the dimension */
} Image;

typedef struct {
    Analysis *analysis;
    Map is_seen; /* buffers, and the variables of loops over channels */
    VEC(Image) images;
    bool is_pinned; /* one of them can't move */
    bool is_summed; /* a product sums over the channels of one */
} ImageGroup;

static bool can_move(const Value *buffer) {
    const Type *type = buffer->type;
    const Op *allocation = value_op(buffer);
    if (!allocation || !op_has(allocation, ALLOCATES) || allocation->operand_count || type->layout)
        return false;
    for (const Use *use = buffer->uses; use; use = use->next) {
        bool is_access = (op_is_load(use->user) || op_is_store(use->user)) &&
                         use == &use->user->operands[op_is_store(use->user)];
        if (!is_access && !op_has(use->user, FREES))
            return false;
    }
    return true;
}

/* The variable that is all of the subscript but for a constant, or NULL. */
static Value *subscript_variable(Analysis *analysis, const Op *access, size_t dimension) {
    const Linear *form = op_subscript(&analysis->linears, access, dimension);
    return form && form->count == 1 && form->terms[0].atom->kind == ATOM_IV
               ? form->terms[0].atom->value
               : NULL;
}

static bool share_last_variable(Analysis *analysis, const Op *a, const Op *b) {
    const Linear *left = op_subscript(&analysis->linears, a, (size_t)op_memref(a)->type->rank - 1);
    const Linear *right = op_subscript(&analysis->linears, b, (size_t)op_memref(b)->type->rank - 1);
    for (size_t i = 0; left && right && i < left->count; i++) {
        const Atom *atom = left->terms[i].atom;
        if (atom->kind == ATOM_IV && iv_is_parallel(atom->value) &&
            linear_mentions(right, atom->value))
            return true;
    }
    return false;
}

static void add_image(ImageGroup *group, Value *buffer, size_t channels) {
    if (map_get(&group->is_seen, buffer))
        return;
    map_put(&group->is_seen, buffer, buffer);
    group->is_pinned |= !can_move(buffer);
    VEC_PUSH(group->analysis->arena, &group->images, (Image){buffer, channels});
}

/* Adds the buffers that the access's loop over channels goes through in step with it. */
static void add_neighbours(ImageGroup *group, const Op *access, size_t channels) {
    Analysis *analysis = group->analysis;
    Value *iv = subscript_variable(analysis, access, channels);
    if (!iv || map_get(&group->is_seen, iv))
        return;
    map_put(&group->is_seen, iv, iv);
    if (!iv_is_parallel(iv)) {
        group->is_summed |= op_is_load(access);
        return;
    }
    const Op *loop = value_loop(iv);
    for (const Op *op = loop; op; op = walk_next(loop, op)) {
        if (!op_is_load(op) && !op_is_store(op))
            continue;
        for (size_t d = 0; d + 1 < (size_t)op_memref(op)->type->rank; d++)
            if (subscript_variable(analysis, op, d) == iv &&
                share_last_variable(analysis, access, op))
                add_image(group, op_memref(op), d);
    }
}

static void move_channels_last(Analysis *analysis, Image image) {
    Type type = *image.buffer->type;
    size_t rank = (size_t)type.rank, sources[MAX_RANK];
    int64_t shape[MAX_RANK];
    for (size_t d = 0; d < rank; d++) {
        sources[d] = d + 1 == rank ? image.channels : d + (d >= image.channels);
        shape[d] = type.shape[sources[d]];
    }
    OpVec accesses = {0};
    for (const Use *use = image.buffer->uses; use; use = use->next)
        if (!op_has(use->user, FREES))
            VEC_PUSH(analysis->arena, &accesses, use->user);
    type.shape = shape;
    image.buffer->type = type_get(analysis->cx, &type);
    for (size_t i = 0; i < accesses.count; i++) {
        Op *op = accesses.items[i];
        op_set_attr(analysis->cx, op, "alignment", NULL); /* a promise about the old address */
        const Attr *map = op_attr(op, "map");
        Use *subscripts = op->operands + op_is_store(op) + 1;
        const AffineExpr *results[MAX_RANK];
        Value *values[MAX_RANK];
        for (size_t d = 0; d < rank; d++)
            if (map)
                results[d] = map->map->results[sources[d]];
            else
                values[d] = subscripts[sources[d]].value;
        for (size_t d = 0; !map && d < rank; d++)
            use_set(&subscripts[d], values[d]);
        if (!map)
            continue;
        AffineMap permuted = *map->map;
        permuted.results = results;
        op_set_attr(analysis->cx, op, "map", attr_affine_map(analysis->cx, permuted));
    }
}

/* The dimension of a product's result that holds its one long level of rows, where its columns are
 * several short levels. Otherwise the rank. */
static size_t channels_of(Analysis *analysis, const Band *band, const LoopRole *roles,
                          const Op *store) {
    const Type *type = op_memref(store)->type;
    size_t rank = (size_t)type->rank, channels = rank, rows = 0, columns = 0;
    for (size_t d = 0; d < rank; d++) {
        const Value *iv = subscript_variable(analysis, store, d);
        for (size_t i = 0; i < band->count; i++) {
            if (band->levels[i].dim.iv != iv)
                continue;
            columns += roles[i] == ROLE_COLUMN;
            rows += roles[i] == ROLE_ROW;
            channels = roles[i] == ROLE_ROW ? d : channels;
        }
    }
    if (rows != 1 || columns < 2 || channels + 2 >= rank || !type_is_scalar(type->element))
        return rank;
    int64_t lanes = machine_lanes(analysis->machine, type->element);
    int64_t width = type->shape[rank - 1];
    size_t sums = 0;
    for (size_t i = 0; i < band->count; i++)
        sums += roles[i] == ROLE_SUM;
    /* Rows of whole vectors suit a plain product as they are. A window's would straddle lines. */
    bool is_awkward = width <= MOST_ROW_VECTORS * lanes && (width % lanes != 0 || sums > 1);
    return is_awkward && type->shape[channels] >= lanes ? channels : rank;
}

static void consider_result(PassRun *run, ImageGroup *group, const Op *store, size_t channels) {
    group->images.count = 0;
    group->is_pinned = group->is_summed = false;
    add_image(group, op_memref(store), channels);
    for (size_t i = 0; i < group->images.count; i++) {
        Image image = group->images.items[i];
        for (const Use *use = image.buffer->uses; use; use = use->next)
            if (op_is_load(use->user) || op_is_store(use->user))
                add_neighbours(group, use->user, image.channels);
    }
    if (group->is_pinned || !group->is_summed)
        return;
    pass_explain(run, store,
                 "its result, and the temporaries that go with it, now have their channels last");
    for (size_t i = 0; i < group->images.count; i++)
        move_channels_last(group->analysis, group->images.items[i]);
    run->changes += group->images.count;
}

static void choose_layouts(PassRun *run, Op *function) {
    enum { LEAST_RANK = 3 };
    bool has_images = false;
    for (const Op *op = function; op && !has_images; op = walk_next(function, op))
        has_images = op_has(op, ALLOCATES) && op_result(op, 0)->type->rank >= LEAST_RANK;
    if (!has_images)
        return;
    Analysis *analysis = analysis_create(run->cx, run->arena, run->facts, function);
    ImageGroup group = {analysis, .is_seen.arena = run->arena};
    OpVec bands = bands_in(analysis, function);
    /* The roles are read before any buffer moves. */
    VEC(Access) results = {0};
    VEC(size_t) channels = {0};
    for (size_t i = 0; i < bands.count; i++) {
        Band band = band_of(analysis, bands.items[i]);
        if (band.count <= LEAST_RANK || !op_is_flat(band.inner))
            continue;
        Nest nest = nest_summarise(analysis, bands.items[i]);
        const LoopRole *roles = contraction_of(analysis, &nest, NULL).roles;
        for (size_t k = 0; k < nest.footprint.accesses.count; k++) {
            const Access *access = &nest.footprint.accesses.items[k];
            if (!op_is_store(access->op))
                continue;
            size_t dimension = channels_of(analysis, &band, roles, access->op);
            if (dimension == (size_t)access->memref->type->rank)
                continue;
            VEC_PUSH(run->arena, &results, *access);
            VEC_PUSH(run->arena, &channels, dimension);
        }
    }
    for (size_t i = 0; i < results.count; i++)
        consider_result(run, &group, results.items[i].op, channels.items[i]);
}

const PassInfo layout_pass = {.name = "layout",
                              .summary =
                                  "Puts the channels of the temporaries between convolutions last.",
                              .change_noun = "buffers laid out anew",
                              .is_for_cpus = true,
                              .run = choose_layouts};
