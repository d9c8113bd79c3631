/* The public API: the functions of a module, and the user's own arguments for one. */
#include "driver/api.h"

#include "ir/symbols.h"

typedef struct {
    ploopt_context *context;
    const char *name, *text;
    const Text *file;
} InputRequest;

static const char *kept(ploopt_context *context, const char *string) {
    return string ? text_copy(&context->cx.arena, text_of(string)).chars : NULL;
}

static void add_input(void *data) {
    const InputRequest *request = data;
    ploopt_context *context = request->context;
    Arena *arena = &context->cx.arena;
    NpyArray *array = request->file ? ARENA_NEW(arena, NpyArray) : NULL;
    const char *fault = array ? npy_read(arena, *request->file, array) : NULL;
    if (fault)
        api_fail(context, STATUS_BAD_INPUT, "'%s' %s", request->text, fault);
    UserInput input = {kept(context, request->name), kept(context, request->text), array};
    VEC_PUSH(arena, &context->inputs, input);
}

ploopt_status ploopt_add_input(ploopt_context *context, const char *argument, const char *text) {
    return api_call(context, add_input, &(InputRequest){context, argument, text, NULL});
}

ploopt_status ploopt_add_npy_input(ploopt_context *context, const char *argument, const char *path,
                                   const void *bytes, size_t length) {
    return api_call(context, add_input,
                    &(InputRequest){context, argument, path, &(Text){bytes, length}});
}

void ploopt_clear_inputs(ploopt_context *context) { context->inputs.count = 0; }

static void set_entry(void *data) {
    const InputRequest *request = data;
    request->context->entry = kept(request->context, request->name);
}

ploopt_status ploopt_set_entry(ploopt_context *context, const char *function) {
    return api_call(context, set_entry, &(InputRequest){.context = context, .name = function});
}

const CallArguments *api_arguments(ploopt_context *context, Op *module, const char *function) {
    if (!context->inputs.count)
        return NULL;
    Context *cx = &context->cx;
    function = function ? function : context->entry;
    return arguments_bind(cx, arguments_find_function(cx, module, function, context->inputs),
                          context->inputs);
}

typedef struct {
    const ploopt_module *module;
    VEC(ploopt_function) functions;
} FunctionListing;

static const char **type_texts(Arena *arena, TypeList types) {
    const char **texts = ARENA_ARRAY(arena, const char *, types.count);
    for (size_t i = 0; i < types.count; i++)
        texts[i] = types.items[i]->text.chars;
    return texts;
}

static ploopt_function describe_function(Arena *arena, const Op *function) {
    const Type *type = function_type(function);
    const Block *entry = op_body(function);
    const char **names = ARENA_ARRAY(arena, const char *, type->inputs.count);
    for (size_t i = 0; i < type->inputs.count; i++)
        names[i] = entry && entry->args[i]->name ? entry->args[i]->name->text.chars
                                                 : text_format(arena, "arg%zu", i);
    return (ploopt_function){.name = symbol_name(function).chars,
                             .signature = type->text.chars,
                             .is_public = !symbol_is_private(function),
                             .has_body = entry != NULL,
                             .argument_count = type->inputs.count,
                             .result_count = type->results.count,
                             .argument_names = names,
                             .argument_types = type_texts(arena, type->inputs),
                             .result_types = type_texts(arena, type->results)};
}

static void list_functions(void *data) {
    FunctionListing *listing = data;
    ploopt_context *context = listing->module->context;
    Arena *arena = &context->cx.arena;
    const Op *module = api_module_op(context, listing->module);
    for (const Op *op = module; op;
         op = op_is_function(op) ? walk_past(module, op) : walk_next(module, op))
        if (op_is_function(op))
            VEC_PUSH(arena, &listing->functions, describe_function(arena, op));
}

ploopt_status ploopt_list_functions(const ploopt_module *module, const ploopt_function **functions,
                                    size_t *count) {
    FunctionListing listing = {.module = module};
    ploopt_status status = api_call(module->context, list_functions, &listing);
    *functions = status == PLOOPT_OK ? listing.functions.items : NULL;
    *count = status == PLOOPT_OK ? listing.functions.count : 0;
    return status;
}
