#include "ir/arguments.h"

#include "ir/scalar.h"
#include "ir/symbols.h"
#include "support/checked.h"

#include <errno.h>
#include <stdlib.h>

enum { MAX_LISTED_FUNCTIONS = 10 };

const char *parameter_label(Arena *arena, const Op *function, size_t index) {
    const Name *name = op_body(function)->args[index]->name;
    return name ? text_format(arena, "%%%s", name->text.chars)
                : text_format(arena, "argument %zu", index);
}

/* The number of parameters if it has no such one. The printer calls a nameless one argN. */
static size_t parameter_named(Arena *arena, const Op *function, const char *wanted) {
    const Block *entry = op_body(function);
    size_t index = 0;
    for (; index < entry->arg_count; index++) {
        const Name *name = entry->args[index]->name;
        if (strcmp(name ? name->text.chars : text_format(arena, "arg%zu", index), wanted) == 0)
            break;
    }
    return index;
}

static bool has_parameters_for(Arena *arena, const Op *function, UserInputVec inputs) {
    for (size_t i = 0, at = 0; i < inputs.count; i++, at++) {
        if (inputs.items[i].parameter)
            at = parameter_named(arena, function, inputs.items[i].parameter);
        if (at >= op_body(function)->arg_count)
            return false;
    }
    return true;
}

Op *arguments_find_function(Context *cx, Op *module, const char *name, UserInputVec inputs) {
    OpVec all = functions_with_bodies(&cx->arena, module), public = {0}, fitting = {0};
    for (size_t i = 0; i < all.count; i++) {
        Op *function = all.items[i];
        if (name && text_is(symbol_name(function), name))
            return function;
        if (symbol_is_private(function))
            continue;
        VEC_PUSH(&cx->arena, &public, function);
        if (has_parameters_for(&cx->arena, function, inputs))
            VEC_PUSH(&cx->arena, &fitting, function);
    }
    if (name)
        context_fail(cx, NO_OFFSET, "there is no function @%s with a body to run", name);
    OpVec candidates = fitting.count ? fitting : public;
    if (candidates.count == 1)
        return candidates.items[0];
    context_report(cx, SEVERITY_ERROR, NO_OFFSET, "%s; name one with -function=NAME",
                   fitting.count ? "the inputs may be meant for several functions"
                                 : "no public function takes these inputs");
    for (size_t i = 0; i < candidates.count && i < MAX_LISTED_FUNCTIONS; i++)
        context_report(cx, SEVERITY_NOTE, candidates.items[i]->offset, "@%s has the type %s",
                       symbol_name(candidates.items[i]).chars,
                       function_type(candidates.items[i])->text.chars);
    trap_raise(&cx->trap, STATUS_BAD_INPUT);
}

/* An integer of an odd width comes in the smallest type of NumPy's that holds it. */
static bool element_fits(const NpyArray *array, const Type *type) {
    size_t width = 8 * array->element_size;
    if (type->kind == TYPE_FLOAT)
        return type->format != FLOAT_OTHER && type->width == width &&
               array->kind == (type->format == FLOAT_BF16 ? 'V' : 'f');
    if (!type_is_integer_or_index(type) || type->width == 1)
        return type->kind == TYPE_INTEGER && array->kind == 'b';
    bool has_sign = (array->kind == 'i' && type->signedness != UNSIGNED) ||
                    (array->kind == 'u' && type->signedness != SIGNED);
    return has_sign && type->width <= width && (width == 8 || 2 * (size_t)type->width > width);
}

static bool shape_fits(const NpyArray *array, const Type *type) {
    if (!type_is_shaped(type))
        return array->rank == 0;
    for (int d = 0; d < type->rank && d < array->rank; d++)
        if (type->shape[d] != DYNAMIC && type->shape[d] != array->shape[d])
            return false;
    return type->rank == UNRANKED || type->rank == array->rank;
}

static bool read_shape(const char *text, NpyArray *array) {
    for (char *end; *text >= '0' && *text <= '9' && array->rank < NPY_MAX_RANK; text = end + 1) {
        errno = 0;
        array->shape[array->rank++] = strtoll(text, &end, 10);
        if (errno || *end != 'x')
            return !errno && !*end;
    }
    return false;
}

static bool read_integer(const char *text, const Type *type, uint64_t *bits) {
    if (type->width == 1 && (strcmp(text, "true") == 0 || strcmp(text, "false") == 0))
        text = *text == 't' ? "1" : "0";
    bool is_negative = *text == '-';
    const char *digits = text + is_negative;
    char *end;
    errno = 0;
    uint64_t size = strtoull(digits, &end, 10), half = UINT64_C(1) << (type->width - 1);
    uint64_t largest = is_negative                  ? (type->signedness == UNSIGNED ? 0 : half)
                       : type->signedness == SIGNED ? half - 1
                                                    : 2 * half - 1;
    *bits = is_negative ? 0 - size : size;
    return *digits >= '0' && *digits <= '9' && !*end && !errno && size <= largest;
}

static bool read_float(const char *text, const Type *type, uint64_t *bits) {
    char *end;
    *bits = float_encode(type->format,
                         type->format == FLOAT_F32 ? strtof(text, &end) : strtod(text, &end));
    return end != text && !*end;
}

static bool read_number(Arena *arena, const char *text, const Type *type, NpyArray *array) {
    uint64_t bits;
    if (!scalar_type_is_supported(type) ||
        !(type->kind == TYPE_FLOAT ? read_float : read_integer)(text, type, &bits))
        return false;
    unsigned char *bytes = ARENA_ARRAY(arena, unsigned char, sizeof bits);
    for (size_t i = 0; i < sizeof bits; i++)
        bytes[i] = (unsigned char)(bits >> 8 * i);
    *array = (NpyArray){.element_size = sizeof bits, .count = 1, .bytes = bytes};
    return true;
}

static const NpyArray *value_of(Context *cx, const Op *function, size_t index, UserInput input) {
    const Type *type = function_type(function)->inputs.items[index];
    const char *parameter =
        text_format(&cx->arena, "%s of @%s is %s", parameter_label(&cx->arena, function, index),
                    symbol_name(function).chars, type->text.chars);
    if (input.file) {
        if (!element_fits(input.file, type_element_or_self(type)) || !shape_fits(input.file, type))
            context_fail(cx, function->offset, "'%s' holds %s, but %s", input.text,
                         npy_describe(&cx->arena, input.file), parameter);
        return input.file;
    }
    if (strcmp(input.text, "_") == 0)
        return NULL;
    NpyArray *value = ARENA_NEW(&cx->arena, NpyArray);
    if (!type_is_shaped(type) && !read_number(&cx->arena, input.text, type, value))
        context_fail(cx, function->offset, "%s, and the input '%s' is no number of that type",
                     parameter, input.text);
    if (type_is_shaped(type) && !(read_shape(input.text, value) && shape_fits(value, type)))
        context_fail(cx, function->offset,
                     "%s, and the input '%s' is neither such a shape nor a .npy file", parameter,
                     input.text);
    return value;
}

static int64_t largest_size(const NpyArray *value, const Type *type) {
    int64_t largest = DYNAMIC;
    if (type_is_integer_or_index(type) && type->width > 1)
        largest = sign_extend(npy_bits(value, 0), type->width);
    for (int d = 0; d < value->rank; d++)
        if ((type->rank == UNRANKED || type->shape[d] == DYNAMIC) && value->shape[d] > largest)
            largest = value->shape[d];
    return largest < 0 ? DYNAMIC : largest;
}

const CallArguments *arguments_bind(Context *cx, const Op *function, UserInputVec inputs) {
    TypeList types = function_type(function)->inputs;
    CallArguments *call = ARENA_NEW(&cx->arena, CallArguments);
    *call = (CallArguments){symbol_name(function), function_type(function),
                            ARENA_ARRAY(&cx->arena, const NpyArray *, types.count), DYNAMIC};
    for (size_t i = 0, at = 0; i < inputs.count; i++, at++) {
        UserInput input = inputs.items[i];
        at = input.parameter ? parameter_named(&cx->arena, function, input.parameter) : at;
        if (at >= types.count && input.parameter)
            context_fail(cx, function->offset, "@%s has no argument %%%s", call->function.chars,
                         input.parameter);
        if (at >= types.count)
            context_fail(cx, function->offset, "@%s has no argument left for the input '%s'",
                         call->function.chars, input.text);
        if (call->values[at])
            context_fail(cx, function->offset, "%s of @%s has two inputs",
                         parameter_label(&cx->arena, function, at), call->function.chars);
        call->values[at] = value_of(cx, function, at, input);
        if (call->values[at] && largest_size(call->values[at], types.items[at]) > call->size)
            call->size = largest_size(call->values[at], types.items[at]);
    }
    return call;
}
