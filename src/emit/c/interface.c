/* The `_mlir_ciface_` convention, as MLIR's lowering to LLVM has it: a memref is a pointer to a
 * descriptor, and a memref result or several results are stored through a first parameter. */
#include "emit/c/emitter.h"

static const char *descriptor_type(Emitter *e, const Type *type) {
    (void)parts_of(e, type);
    const char *name =
        FORMAT(e, "ploopt_memref_%s_%dd", helper_suffix(e, type->element), type->rank);
    if (listing_find(&e->listing, name))
        return name;
    const char *shape =
        type->rank ? FORMAT(e, ", sizes[%d], strides[%d]", type->rank, type->rank) : "";
    listing_add(
        &e->listing, SECTION_TYPES, listing_declare_for_good(&e->listing, name),
        FORMAT(e, "typedef struct {\n    %s *allocated, *aligned;\n    int64_t offset%s;\n} %s;",
               c_type(e, type->element), shape, name));
    return name;
}

static const char *field_type(Emitter *e, const Type *type) {
    return type_is_memref(type) ? descriptor_type(e, type) : c_type(e, type);
}

/* The type that the results are stored in, or NULL where they are returned. */
static const char *results_type(Emitter *e, const char *wrapper, TypeList results) {
    if (results.count < 2)
        return results.count && type_is_memref(results.items[0])
                   ? descriptor_type(e, results.items[0])
                   : NULL;
    CTermVec fields = {0};
    for (size_t i = 0; i < results.count; i++)
        VEC_PUSH(e->arena, &fields,
                 term_of(FORMAT(e, "    %s result%zu;\n", field_type(e, results.items[i]), i)));
    Variable *name = listing_declare(&e->listing, FORMAT(e, "%s_results", wrapper));
    listing_add(&e->listing, SECTION_TYPES, name,
                FORMAT(e, "typedef struct {\n%s} %s;", join(e, fields, ""), name->name));
    return name->name;
}

/* Binds the value to the scalar or the descriptor at `place`. */
static void unpack(Emitter *e, const Value *value, const char *place) {
    PartVec parts = parts_of(e, value->type);
    CTerm *terms = ARENA_ARRAY(e->arena, CTerm, parts.count);
    for (size_t i = 0; i < parts.count; i++) {
        static const char *const fields[] = {[PART_SCALAR] = "",
                                             [PART_POINTER] = ".aligned",
                                             [PART_SIZE] = ".sizes",
                                             [PART_OFFSET] = ".offset",
                                             [PART_STRIDE] = ".strides"};
        Part part = parts.items[i];
        bool is_list = part.kind == PART_SIZE || part.kind == PART_STRIDE;
        terms[i] = term_of(FORMAT(e, "%s%s%s", place, fields[part.kind],
                                  is_list ? FORMAT(e, "[%zu]", part.dimension) : ""));
    }
    bind_parts(e, value, terms);
}

/* The value as a scalar or a descriptor. */
static const char *packed(Emitter *e, const Value *value) {
    if (!type_is_memref(value->type))
        return term_for(e, value).text;
    const Memref *memref = &meaning_of(e, value)->memref;
    const char *shape = "";
    if (memref->rank)
        shape = FORMAT(e, ", {%s}, {%s}",
                       join(e, (CTermVec){.items = memref->sizes, .count = memref->rank}, ", "),
                       join(e, (CTermVec){.items = memref->strides, .count = memref->rank}, ", "));
    return FORMAT(e, "(%s){%s, %s, %s%s}", descriptor_type(e, value->type), memref->pointer,
                  memref->pointer, memref->offset.text, shape);
}

typedef struct {
    const Op *function;
    Variable *wrapper;
    const char *stored_type; /* of the results; NULL where they are returned */
    ValueList arguments, results;
} Interface;

static const char *result_place(Emitter *e, const Interface *to, const char *whole, size_t index) {
    return to->results.count > 1 ? FORMAT(e, "%s.result%zu", whole, index) : whole;
}

/* `names` has one for the results, then one for each argument. */
static const char *wrapper_signature(Emitter *e, const Interface *to, const char *const *names) {
    CTermVec parameters = {0};
    if (to->stored_type)
        VEC_PUSH(e->arena, &parameters, term_of(FORMAT(e, "%s *%s", to->stored_type, names[0])));
    for (size_t i = 0; i < to->arguments.count; i++) {
        const Type *type = to->arguments.items[i]->type;
        VEC_PUSH(e->arena, &parameters,
                 term_of(FORMAT(e, "%s %s%s", field_type(e, type), type_is_memref(type) ? "*" : "",
                                names[1 + i])));
    }
    bool returns = to->results.count && !to->stored_type;
    return FORMAT(e, "%s %s(%s)", returns ? c_type(e, to->results.items[0]->type) : "void",
                  to->wrapper->name, parameters.count ? join(e, parameters, ", ") : "void");
}

/* Also declares the wrapper. */
static const char **name_parameters(Emitter *e, const Interface *to) {
    const char **names = ARENA_ARRAY(e->arena, const char *, 1 + to->arguments.count);
    names[0] = declare_named(e, "results")->name;
    for (size_t i = 0; i < to->arguments.count; i++)
        names[1 + i] = declare_for(e, to->arguments.items[i], "")->name;
    listing_add(&e->listing, SECTION_PROTOTYPES, to->wrapper,
                FORMAT(e, "%s;", wrapper_signature(e, to, names)));
    return names;
}

static void define_wrapper(Emitter *e, const Interface *to) {
    size_t scope = e->listing.scope.count;
    const char **names = name_parameters(e, to);
    listing_export(&e->listing, e->listing.function = to->wrapper);
    LINE(e, "\n%s {", wrapper_signature(e, to, names));
    enter_scope(e);
    for (size_t i = 0; i < to->arguments.count; i++) {
        const Value *argument = to->arguments.items[i];
        unpack(e, argument,
               type_is_memref(argument->type) ? FORMAT(e, "(*%s)", names[1 + i]) : names[1 + i]);
    }
    const Variable *callee = map_get(&e->symbol_names, to->function);
    write_call(e, callee->name, to->arguments, to->results);
    for (size_t i = 0; i < to->results.count; i++) {
        const char *value = packed(e, to->results.items[i]);
        if (to->stored_type)
            LINE(e, "%s = %s;", result_place(e, to, FORMAT(e, "(*%s)", names[0]), i), value);
        else
            LINE(e, "return %s;", value);
    }
    leave_scope(e, scope, "}");
}

static void define_caller(Emitter *e, const Interface *to) {
    size_t scope = e->listing.scope.count;
    name_parameters(e, to);
    listing_end_scope(&e->listing, scope);
    scope = begin_function(e, to->function, to->arguments);
    CTermVec terms = {0};
    const char *whole = declare_named(e, "results")->name;
    if (to->stored_type) {
        LINE(e, "%s %s;", to->stored_type, whole);
        VEC_PUSH(e->arena, &terms, term_of(FORMAT(e, "&%s", whole)));
    }
    for (size_t i = 0; i < to->arguments.count; i++) {
        const Value *argument = to->arguments.items[i];
        VEC_PUSH(e->arena, &terms,
                 term_of(FORMAT(e, "%s%s", type_is_memref(argument->type) ? "&" : "",
                                packed(e, argument))));
    }
    LINE(e, "%s%s(%s);", to->results.count && !to->stored_type ? "return " : "", to->wrapper->name,
         join(e, terms, ", "));
    for (size_t i = 0; to->stored_type && i < to->results.count; i++)
        unpack(e, to->results.items[i], result_place(e, to, whole, i));
    if (to->stored_type)
        write_return(e, to->results);
    leave_scope(e, scope, "}");
}

void emit_c_interface(Emitter *e, const Op *function) {
    const Type *type = function_type(function);
    const char *name = FORMAT(e, "_mlir_ciface_%s", symbol_name(function).chars);
    if (!name_can_be_linked(&e->names, text_of(name)) || listing_find(&e->listing, name))
        emit_fail(e, "the wrapper '%s' has no C form", name);
    Interface interface = {.function = function,
                           .wrapper = listing_declare(&e->listing, name),
                           .stored_type = results_type(e, name, type->results),
                           .arguments = stand_ins(e, type->inputs, "arg"),
                           .results = stand_ins(e, type->results, "result")};
    (op_body(function) ? define_wrapper : define_caller)(e, &interface);
}
