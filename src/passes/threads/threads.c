/* The threads pass: gives threads to the outermost parallel loops that have enough work. Where a
 * loop around them comes back to them again and again, the threads start once, as a team.
 *
 *   for t in 0..T                  for t in 0..T {ploopt.team}
 *     b[0] = t                       b[0] = t {ploopt.single}
 *     parallel i in 1..N     ->      parallel i in 1..N {ploopt.threads = 1}
 *       b[i] = f(a, i)                 b[i] = f(a, i)
 */
#include "passes/threads/shares.h"

#include "analysis/effects.h"
#include "passes/pass.h"

#include <inttypes.h>

typedef struct {
    PassRun *run;
    ThreadPolicy policy;
    Map shares;  /* parallel loop -> Shares */
    Map is_host; /* the ops that hold a loop that would pay in a team */
} Threader;

/* Goes down to the loops that would take threads in either way. */
static void find_shares(Threader *t, Op *function) {
    for (Op *op = function; op;) {
        Shares shares = {0};
        if (loop_is_parallel(op)) {
            shares = shares_of(&t->policy, op);
            map_put(&t->shares, op, arena_copy(t->run->arena, &shares, sizeof shares));
        }
        for (Op *host = op_parent(op);
             shares.pays_in_team && host != function && !map_get(&t->is_host, host);
             host = op_parent(host))
            map_put(&t->is_host, host, host);
        bool is_last = shares.pays_alone || shares.pays_in_team || !op_has_known_effects(op) ||
                       op_has(op, STRUCTURED);
        op = is_last && op != function ? walk_past(function, op) : walk_next(function, op);
    }
}

typedef struct {
    OpVec shared, single;
    OpVec repeated; /* what every thread does */
    double shared_work;
} Team;

static bool holds_threads(const Threader *t, const Op *root) {
    for (const Op *op = root; op; op = walk_next(root, op)) {
        const Shares *shares = map_get(&t->shares, op);
        if (shares && shares->pays_alone)
            return true;
    }
    return false;
}

/* False if something in it can neither be repeated by each thread nor left to one. */
static bool divide_labour(Threader *t, Op *root, Team *team) {
    Analysis *analysis = t->policy.analysis;
    Arena *arena = t->run->arena;
    for (Op *op = root; op;) {
        const Shares *shares = map_get(&t->shares, op);
        if (map_get(&t->is_host, op)) {
            op = walk_next(root, op);
            continue;
        }
        if (shares && shares->pays_in_team) {
            VEC_PUSH(arena, &team->shared, op);
            team->shared_work +=
                work_total(cost_work(analysis, op)) * cost_runs(analysis, op, root->block).value;
        } else if (op_is_pure(op) || op_is_load(op) ||
                   (op_has(op, TERMINATOR) && !op->region_count)) {
            VEC_PUSH(arena, &team->repeated, op);
        } else if (op->result_count || op_has(op, TERMINATOR) || holds_threads(t, op) ||
                   footprint_of(analysis, op).unknown) {
            return false;
        } else {
            VEC_PUSH(arena, &team->single, op);
        }
        op = walk_past(root, op);
    }
    return true;
}

/* One thread could write an element before another has come to load it. */
static bool repeats_load_of_written(Threader *t, const Op *root, const Team *team) {
    Analysis *analysis = t->policy.analysis;
    AccessVec accesses = footprint_of(analysis, root).accesses;
    Map is_written = {.arena = t->run->arena};
    bool writes_anything = false;
    for (const Access *a = accesses.items; a && a < accesses.items + accesses.count; a++) {
        if (access_writes(a) && a->storage)
            map_put(&is_written, a->storage, a->storage);
        writes_anything |= access_writes(a) && !a->storage;
    }
    for (size_t i = 0; i < team->repeated.count; i++) {
        if (!op_is_load(team->repeated.items[i]))
            continue;
        Storage *storage = aliases_storage(analysis->aliases, op_memref(team->repeated.items[i]));
        if (!storage || writes_anything || map_get(&is_written, storage))
            return true;
    }
    return false;
}

static void give_threads(Threader *t, Op *loop, Execution execution) {
    execution.is_simd = execution_of(loop).is_simd;
    execution_set(t->run->cx, loop, execution);
    t->run->changes++;
    const char *manner = execution.is_cyclic    ? ", which take its uneven iterations in turn"
                         : execution.is_dynamic ? ", which take its iterations as they come"
                                                : "";
    if (execution.min_trips)
        pass_explain(t->run, loop, "given threads%s, when it has %" PRId64 " iterations or more",
                     manner, execution.min_trips);
    else
        pass_explain(t->run, loop, "given threads%s", manner);
}

static bool form_team(Threader *t, Op *loop) {
    Team team = {0};
    if (loop->result_count || !divide_labour(t, loop, &team) ||
        team.shared_work < t->policy.start_work || repeats_load_of_written(t, loop, &team))
        return false;
    execution_set(t->run->cx, loop, (Execution){.is_team = true});
    pass_explain(t->run, loop, "its threads start once, for all its iterations");
    for (size_t i = 0; i < team.shared.count; i++) {
        Execution execution = ((Shares *)map_get(&t->shares, team.shared.items[i]))->execution;
        execution.min_trips = 0;
        give_threads(t, team.shared.items[i], execution);
    }
    for (size_t i = 0; i < team.single.count; i++) {
        Op *op = team.single.items[i];
        execution_set(t->run->cx, op,
                      (Execution){.is_single = true, .is_simd = execution_of(op).is_simd});
    }
    return true;
}

static void forget_threads(PassRun *run, Op *function) {
    for (Op *op = function; op; op = walk_next(function, op))
        if (op->attrs)
            execution_set(run->cx, op, (Execution){.is_simd = execution_of(op).is_simd});
}

static void thread_function(PassRun *run, Op *function) {
    forget_threads(run, function);
    if (run->machine->threads == 1)
        return;
    double work = (double)run->machine->thread_work;
    Map callees = {.arena = run->arena};
    Threader t = {run,
                  {analysis_create(run->cx, run->arena, run->facts, function),
                   run->settings.fast_math, work, work / (double)run->machine->barriers_per_start,
                   &callees},
                  {.arena = run->arena},
                  {.arena = run->arena}};
    find_shares(&t, function);
    for (Op *op = function; op;) {
        const Shares *shares = map_get(&t.shares, op);
        bool has_threads = shares && shares->pays_alone;
        if (has_threads)
            give_threads(&t, op, shares->execution);
        else if (shares)
            pass_explain(run, op, "not given threads: %s",
                         shares->refusal ? shares->refusal : "its work is too small");
        has_threads |= op_is_loop(op) && map_get(&t.is_host, op) && form_team(&t, op);
        op = has_threads ? walk_past(function, op) : walk_next(function, op);
    }
}

const PassInfo threads_pass = {.name = "threads",
                               .summary = "Gives threads to the parallel loops with enough work.",
                               .change_noun = "loops given threads",
                               .keeps_execution = true,
                               .is_for_cpus = true,
                               .run = thread_function};
