#include "emit/report/profile.h"

#include "emit/origins.h"
#include "ir/execution.h"
#include "ir/symbols.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* With up to seven lines for each, the report fills two screens. */
enum { MAX_LISTED = 10, MAX_LINE_RANGES = 4 };

typedef struct {
    Context *cx;
    Arena *arena;
    ReportOptions options;
    Buffer *out;
    Origins origins; /* -> the nest of the input */
    Map holder_at;   /* offset -> the op of the input with regions, such as a time loop */
    VEC(NestProfile) profiles;
} Report;

/* Calls */

typedef struct CalleeCost {
    const Op *function;
    Analysis *analysis;
    VEC(struct Call) calls; /* of this function */
    Estimate runs;
    bool is_counted;
} CalleeCost;

typedef struct Call {
    CalleeCost *caller;
    Estimate runs; /* in one run of the caller */
} Call;

/* A function that nothing calls runs once, and so does one at the end of a long chain of calls. */
static Estimate runs_of(CalleeCost *callee, size_t depth) {
    enum { MAX_CALL_DEPTH = 64 };
    if (callee->is_counted)
        return callee->runs;
    callee->is_counted = true;
    callee->runs = (Estimate){.value = 1};
    if (callee->calls.count == 0 || depth == MAX_CALL_DEPTH)
        return callee->runs;
    Estimate sum = {0};
    for (const Call *call = callee->calls.items; call < callee->calls.items + callee->calls.count;
         call++)
        sum = estimate_add(sum, estimate_mul(call->runs, runs_of(call->caller, depth + 1)));
    return callee->runs = sum;
}

static Estimate runs_in(Analysis *analysis, const Op *op, const Op *function) {
    const Op *outermost = op;
    while (op_parent(outermost) != function)
        outermost = op_parent(outermost);
    return cost_runs_taken(analysis, op, outermost->block);
}

static CalleeCost *find_calls(Report *r, Op *module, OpVec functions) {
    ModuleFacts *facts = module_facts_compute(r->cx, r->arena, module, r->options.args_may_alias);
    CalleeCost *callees = ARENA_ARRAY(r->arena, CalleeCost, functions.count);
    Map callee_of = {.arena = r->arena};
    Symbols symbols = {.tables.arena = r->arena};
    for (size_t i = 0; i < functions.count; i++) {
        callees[i].function = functions.items[i];
        callees[i].analysis = analysis_create(r->cx, r->arena, facts, functions.items[i]);
        map_put(&callee_of, functions.items[i], &callees[i]);
    }
    for (CalleeCost *caller = callees; caller < callees + functions.count; caller++)
        for (const Op *op = caller->function; op; op = walk_next(caller->function, op)) {
            const Op *target =
                op_is(op, OP_FUNC_CALL) ? symbols_find(&symbols, op, op_attr(op, "callee")) : NULL;
            CalleeCost *callee = target ? map_get(&callee_of, target) : NULL;
            if (callee)
                VEC_PUSH(r->arena, &callee->calls,
                         (Call){caller, runs_in(caller->analysis, op, caller->function)});
        }
    return callees;
}

/* Ranking */

static int by_time(const void *a, const void *b) {
    const NestProfile *x = a, *y = b;
    if (x->cycles != y->cycles)
        return x->cycles < y->cycles ? 1 : -1;
    return (x->op->id > y->op->id) - (x->op->id < y->op->id);
}

static void rank_nests(Report *r, Op *module) {
    OpVec functions = functions_with_bodies(r->arena, module);
    CalleeCost *callees = find_calls(r, module, functions);
    for (CalleeCost *f = callees; f < callees + functions.count; f++) {
        NestCosts nests = nests_of_function(f->analysis, f->function);
        for (size_t i = 0; i < nests.count; i++) {
            const Op *nest = nests.items[i].op;
            Estimate runs = estimate_mul(runs_of(f, 0), runs_in(f->analysis, nest, f->function));
            NestProfile profile = profile_nest(f->analysis, f->function, nest, runs, r->options);
            VEC_PUSH(r->arena, &r->profiles, profile);
        }
    }
    if (r->profiles.count)
        qsort(r->profiles.items, r->profiles.count, sizeof(NestProfile), by_time);
}

/* Words */

static unsigned line_of(const Report *r, const Op *op) {
    return diagnostics_place(&r->cx->diagnostics, op->offset).line;
}

static int by_offset(const void *a, const void *b) {
    const Op *x = *(const Op *const *)a, *y = *(const Op *const *)b;
    return (x->offset > y->offset) - (x->offset < y->offset);
}

/* As in "12-14, 20". */
static void write_lines(Report *r, OriginVec origins) {
    qsort((void *)origins.items, origins.count, sizeof *origins.items, by_offset);
    for (size_t i = 0, ranges = 0; i < origins.count; i++, ranges++) {
        if (ranges == MAX_LINE_RANGES) {
            buffer_add(r->out, ", ...");
            return;
        }
        unsigned first = line_of(r, origins.items[i]), last = first;
        for (; i + 1 < origins.count && line_of(r, origins.items[i + 1]) <= last + 1; i++)
            last = line_of(r, origins.items[i + 1]);
        buffer_add_format(r->out, "%s%u", ranges ? ", " : "", first);
        if (last > first)
            buffer_add_format(r->out, "-%u", last);
    }
}

/* The op of the input that most of the nest's arithmetic and accesses come from. The hottest loop
 * alone would not tell: a product's work may be spread over several, beside one for a neighbour. */
static const Op *chief_origin(Report *r, const NestProfile *p) {
    const Op *nest = p->op;
    assert(nest);
    Map cost_of = {.arena = r->arena};
    const Op *chief = NULL;
    for (const Op *op = p->hottest; op && !chief; op = walk_next(p->hottest, op))
        chief = origins_at(&r->origins, op->offset);
    const Block *counted = NULL;
    double most = 0, runs = 0;
    for (const Op *op = nest; op; op = walk_next(nest, op)) {
        double each = cost_lanes(op) * (double)(cost_arithmetic(p->analysis->machine, op) +
                                                op_has(op, LOADS | STORES));
        const Op *origin = each > 0 ? origins_at(&r->origins, op->offset) : NULL;
        if (!origin)
            continue;
        if (op->block != counted)
            runs = cost_runs_taken(p->analysis, op, nest->block).value;
        counted = op->block;
        void **slot = map_slot(&cost_of, origin);
        double *cost = *slot = *slot ? *slot : ARENA_NEW(r->arena, double);
        *cost += runs * each;
        if (*cost > most) {
            chief = origin;
            most = *cost;
        }
    }
    if (!chief) /* as in the copies of a time loop's state */
        chief = map_get(&r->holder_at, offset_key(nest->offset));
    return chief ? chief : nest;
}

static int percent(double part, double total) {
    return total > 0 ? (int)lround(100 * part / total) : 0;
}

/* As the layers of a network are. Their equal times have put them next to each other. */
static size_t count_alike(Report *r, size_t first) {
    const NestProfile *p = &r->profiles.items[first], *end = r->profiles.items + r->profiles.count;
    const OpInfo *kind = chief_origin(r, p)->info;
    const NestProfile *other = p + 1;
    while (other < end && other->cycles == p->cycles && other->function == p->function &&
           other->arithmetic.value == p->arithmetic.value &&
           other->lanes.reason == p->lanes.reason && chief_origin(r, other)->info == kind)
        other++;
    return (size_t)(other - p);
}

static void write_heading(Report *r, const NestProfile *p, size_t alike, double total) {
    const Op *chief = chief_origin(r, p);
    buffer_add_format(r->out, "\n%3d%%  %s at line %u, in @%s", percent(p->cycles, total),
                      chief->info->name.chars, line_of(r, chief), symbol_name(p->function).chars);
    if (p->runs.certainty == SIZES_ASSUMED)
        buffer_add(r->out, ", run repeatedly");
    else if (p->runs.value > 1)
        buffer_add_format(r->out, ", run %s times", count_describe(r->arena, p->runs));
    if (line_of(r, p->hottest) != line_of(r, chief))
        buffer_add_format(r->out, "; hottest at line %u", line_of(r, p->hottest));
    OriginVec origins = origins_in(&r->origins, p->op), others = {0};
    if (origins.count > 1) {
        buffer_add_format(r->out, "\n      fuses %zu nests, at lines ", origins.count);
        write_lines(r, origins);
    }
    for (size_t i = 1; i < alike; i++)
        VEC_PUSH(r->arena, &others, (void *)chief_origin(r, p + i));
    if (others.count) {
        buffer_add_format(r->out, "\n      %d%% with %zu more like it, at line%s ",
                          percent((double)alike * p->cycles, total), others.count,
                          others.count > 1 ? "s" : "");
        write_lines(r, others);
    }
    buffer_add_char(r->out, '\n');
}

/* The steps of the loops around the hottest, outermost first. */
static void write_tiles(Report *r, const NestProfile *p) {
    VEC(int64_t) steps = {0};
    for (const Op *op = p->hottest; op != op_parent(p->op); op = op_parent(op)) {
        Loop loop = op_is_loop(op) ? loop_view(r->arena, op) : (Loop){0};
        for (size_t d = loop.dim_count; d-- > 0;) {
            int64_t step;
            if (linear_as_constant(linear_span(&p->analysis->linears, &loop, d).step, &step) &&
                step > 1)
                VEC_PUSH(r->arena, &steps, step);
        }
    }
    buffer_add(r->out, steps.count ? "tiles of " : "no tiles");
    for (size_t i = steps.count; i-- > 0;)
        buffer_add_format(r->out, "%" PRId64 "%s", steps.items[i], i ? " x " : "");
}

static void write_schedule(Report *r, const NestProfile *p) {
    buffer_add(r->out, "      ");
    write_tiles(r, p);
    if (p->threaded)
        buffer_add_format(r->out, "; threads on the loop at line %u%s", line_of(r, p->threaded),
                          execution_of(p->threaded).min_trips ? ", if it is long" : "");
    else
        buffer_add(r->out, "; one thread");
    if (p->lanes.reason == LANES_EXPLICIT && p->hottest->result_count)
        buffer_add_format(r->out, "; vectors, with %u in registers for its sums\n",
                          p->hottest->result_count);
    else if (p->lanes.reason == LANES_EXPLICIT || p->lanes.reason == LANES_OK)
        buffer_add(r->out, "; vectors\n");
    else
        buffer_add(r->out, "; no vectors\n");
}

static void write_nest(Report *r, const NestProfile *p, size_t alike, double total) {
    static const char *const bottlenecks[] = {[BOUND_BY_ARITHMETIC] = "arithmetic",
                                              [BOUND_BY_LATENCY] = "the latency of its arithmetic",
                                              [BOUND_BY_MEMORY] = "memory"};
    write_heading(r, p, alike, total);
    write_schedule(r, p);
    buffer_add_format(r->out, "      bound by %s", bottlenecks[p->bottleneck]);
    if (p->arithmetic.certainty == SIZES_ASSUMED || p->traffic.certainty == SIZES_ASSUMED)
        buffer_add_format(r->out, ", if its unknown sizes are %" PRId64 "\n",
                          p->analysis->machine->assumed_size);
    else
        buffer_add_format(
            r->out, ": %s ops and %s of traffic%s\n", count_describe(r->arena, p->arithmetic),
            bytes_describe(r->arena, p->traffic), p->runs.value > 1 ? " in a run" : "");
    buffer_add_format(r->out, "      would help: %s\n", profile_advice(p, r->options));
}

void emit_report(Context *cx, Arena *arena, Op *input, Op *result, ReportOptions options,
                 Buffer *out) {
    ModuleFacts *facts = module_facts_compute(cx, arena, input, options.args_may_alias);
    Report r = {cx, arena, options, out,
                .origins = origins_of_nests(cx, arena, facts, functions_with_bodies(arena, input))};
    r.holder_at.arena = arena;
    for (Op *op = walk_next(input, input); op; op = walk_next(input, op))
        if (op->region_count && op_parent(op) != input)
            map_put(&r.holder_at, offset_key(op->offset), op);
    rank_nests(&r, result);
    size_t count = r.profiles.count, listed = 0;
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += r.profiles.items[i].cycles;
    const Machine *machine = machine_of(cx);
    buffer_add_format(out,
                      "%zu nest%s, by estimated share of the time on the target '%s' with %" PRId64
                      " thread%s\n",
                      count, count == 1 ? "" : "s", machine->name, machine->threads,
                      machine->threads == 1 ? "" : "s");
    double rest = total;
    for (size_t i = 0, alike, entries = 0; i < count && entries < MAX_LISTED; i += alike) {
        const NestProfile *p = &r.profiles.items[i];
        alike = count_alike(&r, i);
        if (p->cycles <= 0 || (i > 0 && percent((double)alike * p->cycles, total) == 0))
            continue;
        write_nest(&r, p, alike, total);
        rest -= (double)alike * p->cycles;
        listed += alike;
        entries++;
    }
    if (listed < count)
        buffer_add_format(out, "\n%3d%%  in %zu other nest%s\n", percent(rest, total),
                          count - listed, count - listed == 1 ? "" : "s");
}
