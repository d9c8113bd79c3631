/* Statements that are written as a function of their own, whose parameters are the variables that
 * they use. OpenMP does the same to a parallel region, but clang then forgets which pointers are
 * `restrict`, and leaves short loops scalar. */
#include "emit/c/entry.h"

#include <stdlib.h>

ThreadFunction begin_thread_function(Emitter *e) {
    Listing *listing = &e->listing;
    ThreadFunction region = {.outer = listing->function,
                             .depth = listing->depth,
                             .first_line = listing->sections[SECTION_FUNCTIONS].count};
    const char *name = FORMAT(e, "ploopt_threads%u_%s", ++e->region_count, region.outer->name);
    listing->function = listing_declare_for_good(listing, name);
    listing->depth = 1;
    return region;
}

static int by_serial(const void *first, const void *second) {
    const Variable *a = *(Variable *const *)first, *b = *(Variable *const *)second;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

/* The local variables from outside that its live lines mention, in the order of declaration. */
static VariableVec captured_variables(Emitter *e, Variable *function) {
    VariableVec captured = {0}, pending = {0};
    Map seen = {.arena = e->arena};
    VEC_PUSH(e->arena, &pending, function);
    while (pending.count) {
        Variable *variable = pending.items[--pending.count];
        if (map_get(&seen, variable))
            continue;
        map_put(&seen, variable, variable);
        if (variable->serial < function->serial && variable->type.name)
            VEC_PUSH(e->arena, &captured, variable);
        for (size_t i = 0; variable->serial >= function->serial && i < variable->needs.count; i++)
            VEC_PUSH(e->arena, &pending, variable->needs.items[i]);
    }
    if (captured.count)
        qsort((void *)captured.items, captured.count, sizeof(Variable *), by_serial);
    return captured;
}

static bool is_buffer_pointer(const Emitter *e, const Variable *variable) {
    return variable->type.stars && variable != e->workspace.variable;
}

CTerm end_thread_function(Emitter *e, ThreadFunction region) {
    Listing *listing = &e->listing;
    Variable *self = listing->function;
    VariableVec captured = captured_variables(e, self);
    bool are_apart = true;
    for (size_t i = 0; i < captured.count; i++) {
        const Variable *variable = captured.items[i];
        are_apart &= !is_buffer_pointer(e, variable) || variable->type.is_restrict ||
                     variable->is_allocation;
    }
    CTermVec parameters = {0}, arguments = {0};
    for (size_t i = 0; i < captured.count; i++) {
        CType type = captured.items[i]->type;
        type.is_restrict = are_apart && is_buffer_pointer(e, captured.items[i]);
        VEC_PUSH(e->arena, &arguments, term_variable(captured.items[i]));
        VEC_PUSH(e->arena, &parameters, declaration(e, type, arguments.items[i]));
    }
    listing->depth = 0;
    plain_line(e, "}");
    listing_add(listing, SECTION_REGIONS, self,
                PATTERN(e, "\n$ static void $($) {", term_word("PLOOPT_NOINLINE"),
                        term_variable(self),
                        parameters.count ? join(e, parameters, ", ") : term_word("void")));
    listing_move_to_regions(listing, region.first_line);
    listing->function = region.outer;
    listing->depth = region.depth;
    return call_of(e, term_variable(self), arguments);
}
