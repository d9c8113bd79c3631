/* Lines, names, constants and scopes of the function that is being written. */
#include "generator.h"

#include <inttypes.h>

Generator function_begin(Module *module) {
    Heap *heap = module->arena->heap;
    return (Generator){.module = module,
                       .theme = &module->theme,
                       .arena = module->arena,
                       .entry = {.heap = heap},
                       .body = {.heap = heap},
                       .indent = 1,
                       .call_count = 1};
}

void function_end(Generator *g, const char *signature) {
    Buffer *text = &g->module->text;
    buffer_add_format(text, "func.func %s {\n", signature);
    buffer_add_text(text, buffer_text(&g->entry));
    buffer_add_text(text, buffer_text(&g->body));
    buffer_add(text, "}\n");
    buffer_free(&g->entry);
    buffer_free(&g->body);
}

const char *fresh_name(Generator *g, const char *stem) {
    return FORMAT(g, "%s%u", stem, g->module->name_count++);
}

PRINTF_LIKE(3, 0)
static void write_line(Generator *g, const char *result, const char *format, va_list args) {
    for (unsigned i = 0; i < g->indent; i++)
        buffer_add(&g->body, "  ");
    if (result)
        buffer_add_format(&g->body, "%s = ", result);
    buffer_add_vformat(&g->body, format, args);
    buffer_add_char(&g->body, '\n');
}

void line(Generator *g, const char *format, ...) {
    va_list args;
    va_start(args, format);
    write_line(g, NULL, format, args);
    va_end(args);
}

const char *let(Generator *g, const char *format, ...) {
    const char *name = fresh_name(g, "%v");
    va_list args;
    va_start(args, format);
    write_line(g, name, format, args);
    va_end(args);
    return name;
}

/* Most constants are shared, but some stand where they are used, as equal values that differ. */
static const char *constant(Generator *g, int64_t value, const char *literal, const char *type) {
    if (oddly(g) && chance(g, 30))
        return let(g, "arith.constant %s : %s", literal, type);
    const char *name = strcmp(type, "index") == 0 ? FORMAT(g, "%%c%" PRId64, value)
                                                  : FORMAT(g, "%%c%" PRId64 "_%s", value, type);
    for (size_t i = 0; i < g->constants.count; i++)
        if (strcmp(g->constants.items[i], name) == 0)
            return name;
    VEC_PUSH(g->arena, &g->constants, name);
    buffer_add_format(&g->entry, "  %s = arith.constant %s : %s\n", name, literal, type);
    return name;
}

const char *integer_constant(Generator *g, int64_t value, const char *type) {
    return constant(g, value, FORMAT(g, "%" PRId64, value), type);
}

/* A float is a tenth of the value, so that most operations round and their order shows. */
const char *element_constant(Generator *g, int64_t value) {
    if (!g->theme->element.is_float)
        return integer_constant(g, value, element(g));
    return constant(g, value, FORMAT(g, "%" PRId64 ".0e-01", value), element(g));
}

const char *joined(Generator *g, const char *list, const char *item) {
    return *list ? FORMAT(g, "%s, %s", list, item) : item;
}

ScopeMark scope_open(Generator *g) {
    ScopeMark scope = {.array_count = g->arrays.count,
                       .tensor_count = g->tensors.count,
                       .scalar_count = g->scalars.count,
                       .counter_count = g->counter_count,
                       .latest = g->latest};
    memcpy(scope.symbols, g->symbols, sizeof scope.symbols);
    g->indent++;
    return scope;
}

void scope_close(Generator *g, const ScopeMark *scope) {
    for (size_t i = scope->array_count; i < g->arrays.count; i++) {
        if (g->arrays.items[i]->is_on_heap)
            array_free(g, g->arrays.items[i]);
        if (g->arrays.items[i] == g->latest)
            g->latest = scope->latest;
    }
    g->arrays.count = scope->array_count;
    g->tensors.count = scope->tensor_count;
    g->scalars.count = scope->scalar_count;
    g->counter_count = scope->counter_count;
    memcpy(g->symbols, scope->symbols, sizeof g->symbols);
}

void end_region(Generator *g, const char *closing) {
    g->indent--;
    line(g, "%s", closing);
}

double execution_count(const Generator *g) {
    double count = g->call_count;
    for (size_t c = 0; c < g->counter_count; c++) {
        int64_t end = sum_estimate(g, g->counters[c].span.high);
        count *= g->counters[c].is_tile || end < 1 ? 1 : (double)end;
    }
    return count;
}

void note_work(Generator *g, double iterations) {
    double work = execution_count(g) * iterations;
    if (work > g->module->work)
        g->module->work = work;
}
