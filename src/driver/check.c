#include "driver/check.h"

#include "interp/outcome.h"
#include "ir/placement.h"

#define DEFAULT_STEPS UINT64_C(500000000)
#define DEFAULT_BYTES (UINT64_C(1) << 30)

/* The second version of a function may cost this many times what the first may. */
enum { BUDGET_SLACK = 4 };

/* When a plan is tried. */
typedef enum {
    ALWAYS,
    WITH_ARGUMENTS,
    WITH_SIZES,     /* the function takes an integer or a dynamic size */
    WITH_ALIASING,  /* under -args-may-alias */
    AFTER_OVERRUNS, /* no plan with sizes above 1 has run, and one was out of bounds */
} Occasion;

static const struct {
    Occasion occasion;
    InputPlan plan;
} plans[] = {
    {ALWAYS, {.size = 5, .least = 5, .most = 5, .is_signed = true}},
    {WITH_ARGUMENTS, {.size = 7, .least = 1, .most = 7}},
    {WITH_SIZES, {.size = 0, .least = 0, .most = 0, .is_signed = true}},
    {WITH_SIZES, {.size = 1, .least = 1, .most = 1, .is_signed = true}},
    {WITH_SIZES, {.size = 3, .least = -3, .most = 3, .is_signed = true, .is_ragged = true}},
    {WITH_SIZES, {.size = 13, .least = 0, .most = 4, .is_signed = true}},
    {WITH_SIZES, {.size = 12, .least = 9, .most = 11, .is_signed = true}},
    {WITH_ALIASING, {.size = 6, .least = 6, .most = 6, .is_signed = true, .overlaps = true}},
    {WITH_ALIASING, {.size = 8, .least = 1, .most = 5, .overlaps = true}},
    {AFTER_OVERRUNS, {.size = 40, .least = 11, .most = 11, .is_signed = true}},
    {AFTER_OVERRUNS, {.size = 130, .least = 11, .most = 11, .is_signed = true}},
    {AFTER_OVERRUNS, {.size = 520, .least = 11, .most = 11, .is_signed = true}},
};

/* The number of the plan that has the user's own arguments. */
enum { USER_PLAN = COUNT_OF(plans) };

typedef struct {
    Context *cx;
    const CheckOptions *options;
    const Op *modules[2];
    const char *pass;
    CheckCounts *counts;
    Text name;
    Buffer *out;

    Arena arena;
    InputPlan user_plan;
    Program *programs[2];
    Outcome outcomes[2];
    Buffer input, difference;
    Status status;
} Checker;

enum { BEFORE, AFTER };

static uint64_t scaled_limit(uint64_t given, uint64_t otherwise, uint64_t factor) {
    uint64_t limit = given ? given : otherwise;
    return limit > UINT64_MAX / factor ? UINT64_MAX : limit * factor;
}

static const InputPlan *plan_at(const Checker *c, unsigned number) {
    return number == USER_PLAN ? &c->user_plan : &plans[number].plan;
}

static bool has_user_plan(const Checker *c, const Op *function) {
    const CallArguments *arguments = c->options->arguments;
    return arguments && text_equal(arguments->function, symbol_name(function)) &&
           arguments->type == function_type(function);
}

static InputPlan user_plan(const CallArguments *arguments) {
    InputPlan plan = plans[0].plan;
    plan.given = arguments->values;
    if (arguments->size != DYNAMIC)
        plan.size = plan.least = plan.most = arguments->size;
    return plan;
}

static bool run_plan(Checker *c, int side, const Op *function, unsigned number) {
    RunSetup trial = {
        .budget = {scaled_limit(c->options->max_steps, DEFAULT_STEPS,
                                side == AFTER ? BUDGET_SLACK : 1),
                   scaled_limit(c->options->max_memory, DEFAULT_BYTES, 1)},
        .seed = c->options->seed,
        .plan = plan_at(c, number),
        .number = number,
    };
    return outcome_run(&c->outcomes[side], c->programs[side], function, &trial);
}

/* The call that was tried last, as in "@f(memref<5xf32>, 3)". */
static const char *describe_call(Checker *c) {
    const Outcome *outcome = &c->outcomes[BEFORE];
    c->input.length = 0;
    buffer_add_format(&c->input, "@%s", symbol_name(outcome->function).chars);
    outcome_print_arguments(outcome, &c->input);
    if (outcome->plan->overlaps)
        buffer_add(&c->input, " with overlapping buffers");
    return buffer_text(&c->input).chars;
}

static void report_fault(Checker *c, Severity severity, const Fault *fault) {
    context_report(c->cx, severity, fault->offset, "%s", fault->message);
    if (fault->note)
        context_report(c->cx, SEVERITY_NOTE, fault->note_offset, "%s", fault->note);
}

static bool has_sizes(const Op *function) {
    TypeList inputs = function_type(function)->inputs;
    for (size_t i = 0; i < inputs.count; i++) {
        const Type *type = inputs.items[i];
        if (type_is_shaped(type) ? type_element_count(type) == DYNAMIC || type->layout
                                 : type_is_integer_or_index(type))
            return true;
    }
    return false;
}

/* What the inputs of one function have shown so far. */
typedef struct {
    bool has_run, has_overrun, must_stop;
    Fault fault; /* the one to report if nothing runs */
    const char *call;
} Progress;

static bool is_due(const Checker *c, const Op *function, Occasion occasion,
                   const Progress *progress) {
    size_t argument_count = function_type(function)->inputs.count;
    switch (occasion) {
    case ALWAYS:
        return true;
    case WITH_ARGUMENTS:
        return argument_count > 0;
    case WITH_SIZES:
        return has_sizes(function);
    case WITH_ALIASING:
        return c->options->args_may_alias && argument_count > 1;
    default:
        return !progress->has_run && progress->has_overrun && has_sizes(function);
    }
}

/* An overrun may be the input's doing, so any other fault says more. */
static void record_fault(Checker *c, Progress *progress, const Fault *fault) {
    progress->has_overrun |= fault->kind == FAULT_BOUNDS;
    progress->must_stop = fault->kind == FAULT_BUDGET || fault->kind == FAULT_UNSUPPORTED;
    progress->has_run &= fault->kind != FAULT_UNSUPPORTED;
    bool says_more = progress->fault.kind == FAULT_BOUNDS && fault->kind == FAULT_UNDEFINED &&
                     c->outcomes[BEFORE].plan->size > 1;
    if (progress->fault.kind == FAULT_NONE || fault->kind == FAULT_UNSUPPORTED || says_more) {
        progress->fault = *fault;
        progress->call = text_format(&c->arena, "%s", describe_call(c));
    }
}

/* -run */

static void run_named(void *data) {
    Checker *c = data;
    const Op *module = c->modules[BEFORE], *function = module;
    while (function && !(op_is(function, OP_FUNC_FUNC) && op_body(function) &&
                         text_equal(symbol_name(function), c->name)))
        function = walk_next(module, function);
    c->status = STATUS_BAD_INPUT;
    if (!function) {
        context_report(c->cx, SEVERITY_ERROR, NO_OFFSET,
                       "there is no function @%.*s with a body to run", TEXT_ARGS(c->name));
        return;
    }
    c->programs[BEFORE] = program_create(c->cx, &c->arena, module);
    Progress progress = {0};
    unsigned first = has_user_plan(c, function) ? USER_PLAN : 0;
    for (unsigned i = first; (i == first || i < COUNT_OF(plans)) && !progress.must_stop; i++) {
        if (i != first && (plans[i].occasion != AFTER_OVERRUNS ||
                           !is_due(c, function, AFTER_OVERRUNS, &progress)))
            continue;
        if (run_plan(c, BEFORE, function, i) &&
            outcome_print_results(&c->outcomes[BEFORE], c->out)) {
            c->status = STATUS_OK;
            return;
        }
        record_fault(c, &progress, &c->outcomes[BEFORE].interpreter.fault);
    }
    report_fault(c, SEVERITY_ERROR, &progress.fault);
    if (function_type(function)->inputs.count)
        context_report(c->cx, SEVERITY_NOTE, function->offset, "in the call %s", progress.call);
}

/* -check and -compare */

static void report_difference(Checker *c, const Op *function, const char *call, const char *what) {
    if (c->pass)
        context_report(c->cx, SEVERITY_ERROR, function->offset, "pass '%s' changed %s: %s", c->pass,
                       call, what);
    else
        context_report(c->cx, SEVERITY_ERROR, function->offset, "%s differs in the other file: %s",
                       call, what);
    c->status = STATUS_CHECK_FAILED;
}

static void report_not_checked(Checker *c, const Op *function, const Fault *fault) {
    bool is_strict = c->options->is_strict;
    context_report(c->cx, is_strict ? SEVERITY_ERROR : SEVERITY_WARNING, fault->offset,
                   "@%s not checked: %s", symbol_name(function).chars, fault->message);
    if (fault->note)
        context_report(c->cx, SEVERITY_NOTE, fault->note_offset, "%s", fault->note);
    c->counts->not_checked++;
    if (is_strict)
        c->status = STATUS_CHECK_FAILED;
}

/* Returns false, after an error, if the two differ on this input. */
static bool try_plan(Checker *c, const Op *before, const Op *after, unsigned number,
                     Progress *progress) {
    const Fault *first = &c->outcomes[BEFORE].interpreter.fault;
    const Fault *second = &c->outcomes[AFTER].interpreter.fault;
    bool is_compared = run_plan(c, BEFORE, before, number) && run_plan(c, AFTER, after, number) &&
                       outcome_compare(&c->outcomes[BEFORE], &c->outcomes[AFTER],
                                       c->options->fast_math, &c->difference);
    if (is_compared && c->difference.length) {
        report_difference(c, before, describe_call(c), buffer_text(&c->difference).chars);
        return false;
    }
    if (is_compared) {
        progress->has_run |= number == USER_PLAN || plans[number].plan.size > 1;
    } else if (first->kind != FAULT_NONE) {
        record_fault(c, progress, first);
    } else if (second->kind == FAULT_BUDGET || second->kind == FAULT_UNSUPPORTED) {
        *progress = (Progress){.must_stop = true, .fault = *second};
    } else {
        report_difference(c, before, describe_call(c), "it now faults");
        report_fault(c, SEVERITY_NOTE, second);
        return false;
    }
    return true;
}

static void check_function(Checker *c, const Op *before, const Op *after) {
    if (!op_is(after, OP_FUNC_FUNC) || !op_body(after)) {
        if (symbol_is_private(before))
            return; /* its callers are checked */
        report_difference(c, before, text_format(&c->arena, "@%s", symbol_name(before).chars),
                          "it is missing");
        return;
    }
    if (function_type(before) != function_type(after)) {
        report_difference(
            c, before, text_format(&c->arena, "@%s", symbol_name(before).chars),
            text_format(&c->arena, "its type is %s", function_type(after)->text.chars));
        return;
    }
    Progress progress = {0};
    if (has_user_plan(c, before)) {
        if (!try_plan(c, before, after, USER_PLAN, &progress))
            return;
        progress.must_stop = true;
    }
    for (unsigned i = 0; i < COUNT_OF(plans) && !progress.must_stop; i++)
        if (is_due(c, before, plans[i].occasion, &progress) &&
            !try_plan(c, before, after, i, &progress))
            return;
    if (progress.has_run)
        c->counts->checked++;
    else
        report_not_checked(c, before, &progress.fault);
}

/* Nested modules are paired in order, and functions by name. `other` may be NULL. */
static void check_table(Checker *c, const Op *table, const Op *other) {
    const Op *inside = other && op_body(other) ? op_body(other)->first : NULL, *nested = inside;
    for (const Op *op = op_body(table) ? op_body(table)->first : NULL; op; op = op->next) {
        if (op_is(op, OP_FUNC_FUNC) && op_body(op) && !function_is_outlined(op)) {
            const Attr *name = attr_symbol(c->cx, symbol_name(op));
            check_function(
                c, op, inside ? symbols_find(&c->programs[AFTER]->symbols, inside, name) : NULL);
        } else if (op->region_count == 1 && !op_is(op, OP_FUNC_FUNC)) {
            while (nested && (nested->info != op->info || nested->region_count != 1))
                nested = nested->next;
            check_table(c, op, nested);
            nested = nested ? nested->next : NULL;
        }
    }
}

static void check_all(void *data) {
    Checker *c = data;
    for (int side = BEFORE; side <= AFTER; side++)
        c->programs[side] = program_create(c->cx, &c->arena, c->modules[side]);
    check_table(c, c->modules[BEFORE], c->modules[AFTER]);
}

/* The machines have heaps of their own, which must be freed even if memory runs out. */
static Status run_checker(Checker *c, void (*body)(void *data)) {
    c->arena.heap = c->input.heap = c->difference.heap = &c->cx->heap;
    if (c->options->arguments)
        c->user_plan = user_plan(c->options->arguments);
    Status raised = trap_protect(&c->cx->trap, body, c);
    interp_free(&c->outcomes[BEFORE].interpreter);
    interp_free(&c->outcomes[AFTER].interpreter);
    buffer_free(&c->input);
    buffer_free(&c->difference);
    arena_free(&c->arena);
    if (raised != STATUS_OK)
        trap_raise(&c->cx->trap, raised);
    return c->status;
}

Status check_run(Context *cx, const Op *module, Text name, const CheckOptions *options,
                 Buffer *out) {
    Checker checker = {.cx = cx, .options = options, .modules = {module}, .name = name, .out = out};
    return run_checker(&checker, run_named);
}

Status check_modules(Context *cx, const Op *before, const Op *after, const char *pass,
                     const CheckOptions *options, CheckCounts *counts) {
    Checker checker = {
        .cx = cx, .options = options, .modules = {before, after}, .pass = pass, .counts = counts};
    return run_checker(&checker, check_all);
}
