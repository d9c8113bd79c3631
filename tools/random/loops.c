/* Iteration domains, and nests of every kind of loop over them. */
#include "generator.h"

#include <inttypes.h>

/* One dimension of a loop: from the greatest of `lows` to the least of `highs`. */
typedef struct {
    LinearSum lows[2], highs[2], step;
    size_t low_count, high_count;
    SumRange span;                  /* contains the counter */
    const char *far_low, *far_high; /* if set, the loop runs between these instead */
} Bounds;

NestDomain domain_of_shape(SymbolicShape shape) {
    NestDomain domain = {.rank = shape.rank};
    for (size_t d = 0; d < shape.rank; d++) {
        domain.spans[d].high = shape.sizes[d];
        domain.steps[d] = sum_constant(1);
    }
    return domain;
}

NestDomain domain_of_array(const NamedArray *array) {
    NestDomain domain = domain_of_shape(array->shape);
    memcpy(domain.spans, array->valid, sizeof domain.spans);
    return domain;
}

static LinearSum any_step(Generator *g) {
    return chance(g, 25) ? sum_symbol(g, STEP_SYMBOL) : sum_constant(between(g, 2, 4));
}

static void perturb(Generator *g, NestDomain *domain) {
    size_t d = below(g, domain->rank);
    SumRange *span = &domain->spans[d], first = domain->spans[0];
    int64_t shift = between(g, -3, 2);
    switch (below(g, 9)) {
    case 0:
        span->low.constant++;
        break;
    case 1:
        span->high.constant--;
        break;
    case 2:
        *span = (SumRange){sum_plus(span->low, shift), sum_plus(span->high, shift)};
        break;
    case 3: /* negative, empty or a single trip */
        span->high = sum_plus(span->low, shift < -1 ? shift : shift > 0);
        break;
    case 4:
        domain->spans[0] = *span;
        *span = first;
        break;
    case 5:
        domain->is_ragged = true;
        break;
    case 6:
        span->low = sum_symbol(g, STEP_SYMBOL);
        break;
    default:
        domain->steps[d] = any_step(g);
    }
}

static void leave_margin(NestDomain *domain, size_t d, int64_t margin) {
    domain->spans[d].low.constant += margin;
    domain->spans[d].high.constant -= margin;
}

static NestDomain themed_domain(Generator *g) {
    SymbolicShape shape = {.rank = oddly(g) ? 1 + below(g, MAX_RANK) : g->theme->rank};
    for (size_t d = 0; d < shape.rank; d++)
        shape.sizes[d] = sum_symbol(g, d);
    NestDomain domain = domain_of_shape(shape);
    for (size_t d = 0; d < shape.rank; d++)
        leave_margin(&domain, d, g->theme->margin);
    return domain;
}

NestDomain pick_domain(Generator *g, size_t most_rank) {
    NestDomain domain = g->domain;
    const NamedArray *array = pick_array(g);
    if (array->shape.rank && chance(g, 15 + g->theme->shifts / 2)) {
        domain = domain_of_array(array);
        if (chance(g, g->theme->shifts))
            leave_margin(&domain, below(g, domain.rank), 1);
    } else if (!domain.rank || chance(g, 25)) {
        domain = themed_domain(g);
    }
    if (oddly(g))
        perturb(g, &domain);
    g->domain = domain;
    for (; domain.rank > most_rank; domain.rank--) {
        memmove(domain.spans, domain.spans + 1, (MAX_RANK - 1) * sizeof *domain.spans);
        memmove(domain.steps, domain.steps + 1, (MAX_RANK - 1) * sizeof *domain.steps);
    }
    return domain;
}

bool domain_is_dense(const NestDomain *domain) {
    for (size_t d = 0; d < domain->rank; d++)
        if (!sum_equal(domain->steps[d], sum_constant(1)))
            return false;
    return !domain->is_ragged;
}

size_t loop_depth(const Generator *g) {
    size_t depth = 0;
    for (size_t c = 0; c < g->counter_count; c++)
        depth += !g->counters[c].is_tile;
    return depth;
}

static bool is_affine_form(LoopForm form) { return form == AFFINE_FOR || form == AFFINE_PARALLEL; }
static bool is_parallel_form(LoopForm form) { return form != SCF_FOR && form != AFFINE_FOR; }

static bool has_affine_bounds(const Generator *g, const Bounds *bounds) {
    return sum_is_constant(bounds->step) && sum_is_affine(g, bounds->lows[0]) &&
           sum_is_affine(g, bounds->lows[1]) && sum_is_affine(g, bounds->highs[0]) &&
           sum_is_affine(g, bounds->highs[1]);
}

static const char *carry_clause(Generator *g, OpenLoop *level) {
    if (!level->init)
        return "";
    level->carried = fresh_name(g, "%acc");
    return FORMAT(g, " iter_args(%s = %s) -> (%s)", level->carried, level->init, element(g));
}

static const char *affine_bound(Generator *g, const char *keyword, const LinearSum *sums,
                                size_t count) {
    if (count == 1 && sum_is_constant(sums[0]))
        return sum_inline(g, sums[0]);
    return FORMAT(g, "%s%s", count > 1 ? keyword : "", sums_as_map(g, sums, count));
}

static const char *affine_for_header(Generator *g, OpenLoop *level, const char *name,
                                     const Bounds *b) {
    return FORMAT(g, "affine.for %s = %s to %s step %" PRId64 "%s", name,
                  affine_bound(g, "max ", b->lows, b->low_count),
                  affine_bound(g, "min ", b->highs, b->high_count), b->step.constant,
                  carry_clause(g, level));
}

static const char *inline_bound(Generator *g, const char *keyword, const LinearSum *sums,
                                size_t count) {
    if (count == 1)
        return sum_inline(g, sums[0]);
    return FORMAT(g, "%s(%s, %s)", keyword, sum_inline(g, sums[0]), sum_inline(g, sums[1]));
}

static const char *scf_bound(Generator *g, const char *keyword, const LinearSum *sums, size_t count,
                             const char *type) {
    if (count == 1 && sum_is_constant(sums[0]))
        return integer_constant(g, sums[0].constant, type);
    const char *value = sums_extreme(g, keyword, sums, count);
    return strcmp(type, "index") ? let(g, "arith.index_cast %s : index to %s", value, type) : value;
}

/* ` = lows to highs step steps`, each list in parentheses unless the loop is an scf.for. */
static const char *range_clause(Generator *g, LoopForm form, const Bounds *bounds, size_t count,
                                const char *type) {
    const char *lows = "", *highs = "", *steps = "";
    for (const Bounds *b = bounds; b < bounds + count; b++) {
        if (form == AFFINE_PARALLEL) {
            lows = joined(g, lows, inline_bound(g, "max", b->lows, b->low_count));
            highs = joined(g, highs, inline_bound(g, "min", b->highs, b->high_count));
            steps = joined(g, steps, sum_inline(g, b->step));
        } else {
            lows =
                joined(g, lows,
                       b->far_low ? b->far_low : scf_bound(g, "max", b->lows, b->low_count, type));
            highs = joined(g, highs,
                           b->far_low ? b->far_high
                                      : scf_bound(g, "min", b->highs, b->high_count, type));
            steps = joined(g, steps, scf_bound(g, "", &b->step, 1, type));
        }
    }
    return FORMAT(g, form == SCF_FOR ? " = %s to %s step %s" : " = (%s) to (%s) step (%s)", lows,
                  highs, steps);
}

/* The alias is declared in the enclosing scope, and the loop's scope is then widened over it. */
static const char *gml_operand_clause(Generator *g) {
    NamedArray *source = pick_array(g);
    NamedArray *alias = array_alias(g, source, fresh_name(g, "%operand"));
    alias->is_read_only |= chance(g, 50);
    return FORMAT(g, " %s (%s = %s: %s)", alias->is_read_only ? "ins" : "outs", alias->name,
                  source->name, source->type);
}

static const char *loop_header(Generator *g, const OpenNest *nest, OpenLoop *level,
                               const char *names, const Bounds *bounds, size_t count,
                               const char *type) {
    if (level->form == AFFINE_FOR)
        return affine_for_header(g, level, names, bounds);
    const char *range = range_clause(g, level->form, bounds, count, type), *tail = "";
    switch (level->form) {
    case SCF_PARALLEL:
        if (level->init)
            tail = FORMAT(g, " init (%s) -> %s", level->init, element(g));
        return FORMAT(g, "scf.parallel (%s)%s%s", names, range, tail);
    case AFFINE_PARALLEL:
        if (level->init)
            tail =
                FORMAT(g, " reduce (\"%s\") -> (%s)", combiner_name(g, nest->combiner), element(g));
        return FORMAT(g, "affine.parallel (%s)%s%s", names, range, tail);
    case SCF_FORALL:
        return FORMAT(g, "scf.forall (%s)%s", names, range);
    case GML_LOOP:
        return FORMAT(g, "gml_st.loop (%s)%s%s", names, range, gml_operand_clause(g));
    default:
        if (strcmp(type, "index") != 0)
            tail = FORMAT(g, " : %s", type);
        return FORMAT(g, "scf.for %s%s%s%s", names, range, carry_clause(g, level), tail);
    }
}

static const char *next_init(Generator *g, const OpenNest *nest) {
    if (!nest->init || !nest->level_count)
        return nest->init;
    const char *carried = nest->levels[nest->level_count - 1].carried;
    return carried ? carried : element_constant(g, 0);
}

/* Whether the range can be moved to an end of its type, where a bound that is one too large wraps.
 */
static bool can_move_far(const Generator *g, const Bounds *bounds, size_t count) {
    for (const Bounds *b = bounds; b < bounds + count; b++)
        if (b->low_count > 1 || b->high_count > 1 || !sum_is_constant(b->step) ||
            !surely_ordered(g, b->lows[0], b->highs[0]))
            return false;
    return true;
}

/* The counter never passes the end, even by the step after the last iteration. */
static void move_far(Generator *g, Bounds *b, Element type) {
    int64_t largest = INT64_MAX >> (64 - type.width);
    bool is_at_top = chance(g, 75);
    int64_t end = is_at_top ? largest - (b->step.constant - 1) : -largest - 1;
    LinearSum length = sum_add(b->highs[0], -1, b->lows[0]);
    const char *near = integer_constant(g, end, type.name), *far;
    if (sum_is_constant(length))
        far = integer_constant(g, is_at_top ? end - length.constant : end + length.constant,
                               type.name);
    else
        far = let(g, "arith.%s %s, %s : %s", is_at_top ? "subi" : "addi", near,
                  scf_bound(g, "", &length, 1, type.name), type.name);
    b->far_low = is_at_top ? far : near;
    b->far_high = is_at_top ? near : far;
}

/* The index that a loop's own variable stands for. */
static const char *counter_value(Generator *g, const char *name, const Bounds *b,
                                 const char *type) {
    if (b->far_low)
        name = let(g, "arith.subi %s, %s : %s", name, b->far_low, type);
    if (strcmp(type, "index") != 0)
        name = let(g, "arith.index_cast %s : %s to index", name, type);
    if (b->far_low && !sum_equal(b->lows[0], sum_constant(0)))
        name = let(g, "arith.addi %s, %s : index", name, sum_value(g, b->lows[0]));
    return name;
}

static Element counter_type(Generator *g, LoopForm form) {
    static const Element types[] = {
        {"i64", 64, false, 0}, {"i32", 32, false, 0}, {"i16", 16, false, 0}};
    if (form != SCF_FOR || !oddly(g))
        return (Element){"index", 64, false, 0};
    return types[below(g, COUNT_OF(types) - (g->module->scale > 0))];
}

/* Opens one loop op, which has several dimensions only in a parallel form. */
static void open_level(Generator *g, OpenNest *nest, LoopForm form, Bounds *bounds, size_t count) {
    Element counter = counter_type(g, form);
    const char *type = counter.name;
    bool is_far =
        !is_affine_form(form) && chance(g, g->theme->far_bounds) && can_move_far(g, bounds, count);
    for (size_t d = 0; d < count; d++) {
        bounds[d].far_low = NULL;
        if (is_far)
            move_far(g, &bounds[d], counter);
    }
    const char *names[MAX_RANK], *list = "";
    for (size_t d = 0; d < count; d++) {
        names[d] = fresh_name(g, "%i");
        list = joined(g, list, names[d]);
    }
    OpenLoop level = {.form = form, .init = next_init(g, nest)};
    size_t array_count = g->arrays.count;
    const char *header = loop_header(g, nest, &level, list, bounds, count, type);
    if (level.init)
        level.result = let(g, "%s {", header);
    else
        line(g, "%s {", header);
    level.scope = scope_open(g);
    level.scope.array_count = array_count;
    nest->levels[nest->level_count++] = level;
    for (size_t d = 0; d < count; d++) {
        names[d] = counter_value(g, names[d], &bounds[d], type);
        assume_not_empty(g, bounds[d].span);
        g->counters[g->counter_count++] = (Counter){.name = names[d],
                                                    .span = bounds[d].span,
                                                    .is_affine = is_affine_form(form),
                                                    .is_parallel = is_parallel_form(form),
                                                    .first_access = g->log.count};
    }
    note_work(g, 1);
}

static LoopForm pick_form(Generator *g, const OpenNest *nest, const Bounds *bounds, bool in_order) {
    LoopForm form = oddly(g) ? (LoopForm)below(g, FORM_COUNT) : g->theme->form;
    if ((form == GML_LOOP && (nest->init || g->module->options.upstream)) ||
        (form == SCF_FORALL && nest->init))
        form = SCF_PARALLEL;
    /* MLIR has no maximum of signless integers for affine.parallel. */
    if (form == AFFINE_PARALLEL && nest->combiner >= COMBINE_MAX && !g->theme->element.is_float)
        form = SCF_PARALLEL;
    if (is_affine_form(form) && !has_affine_bounds(g, bounds))
        form = form == AFFINE_FOR ? SCF_FOR : SCF_PARALLEL;
    if (in_order)
        form = is_affine_form(form) ? AFFINE_FOR : SCF_FOR;
    return form;
}

static void open_levels(Generator *g, OpenNest *nest, Bounds *bounds, size_t rank) {
    for (size_t d = 0, count; d < rank; d += count) {
        LoopForm form = pick_form(g, nest, &bounds[d], nest->sequential >> d & 1);
        for (count = 1; d + count < rank && is_parallel_form(form); count++)
            if (nest->sequential >> (d + count) & 1 || oddly(g) ||
                (is_affine_form(form) && !has_affine_bounds(g, &bounds[d + count])))
                break;
        open_level(g, nest, form, &bounds[d], count);
    }
}

/* Cuts the range by a symbol or an outer counter. */
static void clip(Generator *g, Bounds *bounds) {
    LinearSum limit = g->counter_count ? sum_counter(below(g, g->counter_count))
                                       : sum_symbol(g, below(g, SYMBOL_COUNT));
    if (bounds->high_count == 1 && chance(g, 50))
        bounds->highs[bounds->high_count++] = sum_plus(limit, 1);
    else
        bounds->lows[bounds->low_count++] = sum_plus(limit, -1);
}

/* Loops over tiles, and in them loops over points, which count from the tile's start or from 0. */
static void open_tiled(Generator *g, OpenNest *nest, Bounds *bounds, const NestDomain *domain) {
    size_t first = g->counter_count, rank = domain->rank;
    for (size_t d = 0; d < rank; d++)
        bounds[d].step = any_step(g);
    open_levels(g, nest, bounds, rank);
    bool from_zero = chance(g, 50), is_parallel = false;
    for (size_t d = 0; d < rank; d++) {
        Bounds *b = &bounds[d];
        LinearSum tile = sum_counter(first + d), origin = from_zero ? tile : sum_constant(0);
        b->lows[0] = sum_add(tile, -1, origin);
        b->highs[0] = sum_add(b->lows[0], 1, b->step);
        b->highs[b->high_count++] = sum_add(sum_plus(b->span.high, -domain->is_ragged), -1, origin);
        b->step = domain->steps[d];
        is_parallel |= g->counters[first + d].is_parallel;
        g->counters[first + d].is_parallel = false;
        g->counters[first + d].is_tile = true;
    }
    open_levels(g, nest, bounds, rank);
    for (size_t d = 0; d < rank; d++) {
        Counter *point = &g->counters[first + rank + d];
        LinearSum position = sum_add(sum_counter(first + d), 1, sum_counter(first + rank + d));
        point->is_parallel |= is_parallel;
        if (from_zero) {
            point->is_affine &= g->counters[first + d].is_affine;
            point->name = point->is_affine ? let(g, "affine.apply %s", sums_as_map(g, &position, 1))
                                           : sum_value(g, position);
        }
    }
}

void nest_open(Generator *g, OpenNest *nest, const NestDomain *domain) {
    Bounds bounds[MAX_RANK] = {0};
    size_t rank = domain->rank;
    for (size_t d = 0; d < rank; d++) {
        SumRange span = domain->spans[d];
        bounds[d] = (Bounds){{span.low}, {span.high}, domain->steps[d], 1, 1, span, NULL, NULL};
    }
    if (!nest->sequential && rank < MAX_RANK && chance(g, g->theme->tiles)) {
        open_tiled(g, nest, bounds, domain);
    } else if (domain->is_ragged && rank) {
        open_levels(g, nest, bounds, rank - 1);
        clip(g, &bounds[rank - 1]);
        LoopForm form = pick_form(g, nest, &bounds[rank - 1], nest->sequential >> (rank - 1) & 1);
        open_level(g, nest, form, &bounds[rank - 1], 1);
    } else {
        open_levels(g, nest, bounds, rank);
    }
    for (size_t d = 0; d < rank; d++)
        nest->counters[d] = g->counter_count - rank + d;
}

static void write_scf_reduce(Generator *g, Combiner combiner, const char *term) {
    const char *left = fresh_name(g, "%left"), *right = fresh_name(g, "%right"), *type = element(g);
    line(g, "scf.reduce(%s : %s) {", term, type);
    line(g, "^bb0(%s: %s, %s: %s):", left, type, right, type);
    g->indent++;
    line(g, "scf.reduce.return %s : %s", combined(g, combiner, left, right), type);
    end_region(g, "}");
}

const char *nest_close(Generator *g, OpenNest *nest, const char *term) {
    for (size_t i = nest->level_count; i-- > 0;) {
        const OpenLoop *level = &nest->levels[i];
        scope_close(g, &level->scope);
        if (level->carried && i + 1 == nest->level_count)
            term = combined(g, nest->combiner, level->carried, term);
        if (level->form == GML_LOOP)
            line(g, "gml_st.yield");
        else if (term && level->form == SCF_PARALLEL)
            write_scf_reduce(g, nest->combiner, term);
        else if (term)
            line(g, "%s.yield %s : %s", level->form == SCF_FOR ? "scf" : "affine", term,
                 element(g));
        end_region(g, "}");
        term = level->result;
        if (term && level->form == AFFINE_PARALLEL)
            term = combined(g, nest->combiner, level->init, term);
    }
    return term;
}
