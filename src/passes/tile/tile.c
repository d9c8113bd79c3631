/* The tile and tile-fuse passes: which ops are tiled, and in which loops.
 *
 *   fill(0) -> c                  for ii in 0..n step 8
 *   matmul(a, b) -> c      ->       fill(0) -> c[ii..ii+8]
 *                                   matmul(a[ii..ii+8], b) -> c[ii..ii+8]
 */
#include "passes/tile/nests.h"
#include "passes/tile/producers.h"

static const char mark_name[] = "tile_mark";

static bool is_picked(const PassRun *run, const Op *op) {
    const OptionValue *name = &run->options[OPTION_OP], *from = &run->options[OPTION_FROM];
    const Attr *mark = op_attr(op, mark_name);
    if (!op_has(op, STRUCTURED) || (name->is_set && !text_equal(name->word, op->info->name)))
        return false;
    return !from->is_set || text_equal(from->word, mark ? mark->text : text_of("none"));
}

/* Tiles run in the op's own order as long as each loop before the one that is cut, among those that
 * are not parallel, has a single iteration in a tile. */
static void choose_levels(PassRun *run, Tiled *tiled, int64_t *sizes) {
    const Space *space = &tiled->space;
    bool is_reorderable = space_is_reorderable(space, run->settings.fast_math), keeps_order = true;
    for (size_t loop = 0; loop < space->form.loop_count; loop++) {
        int64_t size = tile_size_at(run, loop);
        int64_t extent = space->extents[loop];
        bool is_cut = size > 0 && (extent == DYNAMIC || size < extent);
        const char *refusal = is_cut ? tile_loop_refusal(space, loop) : NULL;
        if (is_cut && !space->is_parallel[loop] && !keeps_order && !is_reorderable)
            refusal = space->obstacle ? space->obstacle : "cutting it would reorder a reduction";
        if (refusal)
            pass_explain(run, space->op, "loop %zu stays whole: %s", loop, refusal);
        is_cut &= !refusal;
        keeps_order &= space->is_parallel[loop] || (is_cut ? size : extent) == 1;
        tiled->levels[loop] = is_cut ? (int)tiled->depth : NOT_TILED;
        if (is_cut)
            sizes[tiled->depth++] = size;
    }
}

static void set_mark(const PassRun *run, Op *op) {
    const OptionValue *to = &run->options[OPTION_TO];
    op_set_attr(run->cx, op, mark_name, to->is_set ? attr_string(run->cx, to->word) : NULL);
}

/* `search` is NULL if producers are not wanted. */
static const char *tile_op(PassRun *run, Analysis *analysis, Op *op, ProducerSearch *search) {
    const char *refusal = space_refusal(op);
    if (refusal)
        return refusal;
    Tiled tiled = {.space = space_of(analysis, op)};
    refusal = tile_refusal(&tiled.space);
    if (refusal)
        return refusal;
    int64_t sizes[MAX_RANK];
    choose_levels(run, &tiled, sizes);
    if (tiled.depth == 0) {
        /* It is its own tile, which the next level must find. */
        if (!search)
            set_mark(run, op);
        return "no loop is cut";
    }
    if (search && !tiled.space.has_pure_body)
        return "its body touches memory";
    size_t count = 1;
    const Tiled *members = search ? find_producers(search, &tiled, &count) : &tiled;
    if (search && count == 1)
        return "it has no producer to take in";
    pass_explain(run, op, "tiled in %zu loop%s", tiled.depth, tiled.depth == 1 ? "" : "s");
    tiles_build(run->cx, run->arena, members, count, sizes);
    for (size_t i = 0; i < count; i++)
        set_mark(run, members[i].space.op);
    run->changes += count;
    return NULL;
}

typedef struct {
    Op *op;
    const Block *block; /* an op that has left it was taken in as a producer */
} Candidate;

/* Consumers come before their producers, so that a chain ends up in one nest. */
static void tile_ops(PassRun *run, Op *function, bool fuses) {
    VEC(Candidate) candidates = {0};
    for (Op *op = walk_next(function, function); op;
         op = op_has(op, ISOLATED) ? walk_past(function, op) : walk_next(function, op))
        if (is_picked(run, op))
            VEC_PUSH(run->arena, &candidates, (Candidate){op, op->block});
    if (candidates.count == 0)
        return;
    Analysis *analysis = analysis_create(run->cx, run->arena, run->facts, function);
    ProducerSearch *search = fuses ? producer_search_create(run, analysis) : NULL;
    for (size_t i = 0; i < candidates.count; i++) {
        Candidate next = candidates.items[fuses ? candidates.count - 1 - i : i];
        const char *refusal =
            next.op->block == next.block ? tile_op(run, analysis, next.op, search) : NULL;
        if (refusal)
            pass_explain(run, next.op, "not tiled: %s", refusal);
    }
}

static void tile_function(PassRun *run, Op *function) {
    tile_nests(run, function);
    if (!run->options[OPTION_LOOPS].is_set)
        tile_ops(run, function, false);
}

static void tile_and_fuse_function(PassRun *run, Op *function) { tile_ops(run, function, true); }

static const OptionInfo options[] = {
    [OPTION_SIZES] = {"sizes", OPTION_INTEGERS, "the tile size of each loop; 0 leaves it whole", 0},
    [OPTION_OP] = {"op", OPTION_WORD, "tiles only the ops of this name", 0},
    [OPTION_FROM] = {"from", OPTION_WORD, "tiles only the ops with this mark, or with 'none'", 0},
    [OPTION_TO] = {"to", OPTION_WORD, "gives the tiled ops this mark", 0},
    [OPTION_SIZE] = {"size", OPTION_INTEGER, "the tile size of the loops that sizes leaves out", 0},
    [OPTION_LOOPS] = {"loops", OPTION_FLAG, "tiles plain loops alone, whatever they hold", 0},
    [OPTION_CACHE_SIZE] = {"cache-size", OPTION_INTEGER,
                           "in the place of size, one for which a nest's tiles fit in N KiB", 1},
};

const PassInfo tile_pass = {.name = "tile",
                            .summary = "Tiles perfect loop nests, and linalg ops on buffers.",
                            .change_noun = "ops tiled",
                            .options = options,
                            .option_count = COUNT_OF(options),
                            .run = tile_function};

const PassInfo tile_fuse_pass = {.name = "tile-fuse",
                                 .summary =
                                     "Tiles linalg ops and pulls their producers into the tiles.",
                                 .change_noun = "ops tiled",
                                 .options = options,
                                 .option_count = OPTION_LOOPS,
                                 .run = tile_and_fuse_function};
