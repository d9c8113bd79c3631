/* The `_mlir_ciface_` convention, as MLIR's lowering to LLVM has it: a memref is a pointer to a
 * descriptor, and a memref result or several results are stored through a first parameter. */
#include "emit/c/entry.h"
#include "emit/c/memory.h"

/* A header defines the same types, so each has a guard. */
static void define_struct(Emitter *e, Variable *name, CTerm fields) {
    CTerm guard = WORD(e, "PLOOPT_HAS_%s", name->name);
    listing_add(&e->listing, SECTION_TYPES, name,
                PATTERN(e, "#ifndef $\n#define $\ntypedef struct {\n$} $;\n#endif", guard, guard,
                        fields, term_variable(name)));
}

static const char *descriptor_type(Emitter *e, const Type *type) {
    (void)parts_of(e, type);
    if (type->rank == UNRANKED)
        return "ploopt_unranked";
    const char *name =
        FORMAT(e, "ploopt_memref_%s_%dd", helper_suffix(e, type->element), type->rank);
    const char *shape =
        type->rank ? FORMAT(e, ", sizes[%d], strides[%d]", type->rank, type->rank) : "";
    if (!listing_find(&e->listing, name))
        define_struct(e, listing_declare_for_good(&e->listing, name),
                      WORD(e, "    %s *allocated, *aligned;\n    int64_t offset%s;\n",
                           pointer_type(e, type->element).name, shape));
    return name;
}

static const char *field_type(Emitter *e, const Type *type) {
    return type_is_buffer(type) ? descriptor_type(e, type) : c_type(e, type);
}

/* The type that the results are stored in; missing where they are returned. */
static CTerm results_type(Emitter *e, const char *wrapper, TypeList results) {
    if (results.count < 2)
        return results.count && type_is_buffer(results.items[0])
                   ? term_word(descriptor_type(e, results.items[0]))
                   : (CTerm){0};
    CTermVec fields = {0};
    for (size_t i = 0; i < results.count; i++)
        VEC_PUSH(e->arena, &fields,
                 PATTERN(e, "    $ result$;\n", term_word(field_type(e, results.items[i])),
                         number(e, (int64_t)i)));
    Variable *name = listing_declare_for_good(&e->listing, FORMAT(e, "%s_results", wrapper));
    define_struct(e, name, join(e, fields, ""));
    return term_variable(name);
}

/* MLIR passes a float of 16 bits in a floating-point register. */
static bool is_half(const Type *type) { return type->kind == TYPE_FLOAT && type->width == 16; }

static CType passed_type(Emitter *e, const Type *type) {
    return (CType){is_half(type) ? "ploopt_half" : field_type(e, type),
                   .stars = type_is_buffer(type)};
}

/* MLIR leaves the bits above a narrow integer unspecified, where C compilers assume that they
 * extend it. A trip through memory drops them. */
static void bind_passed(Emitter *e, const Value *value, CTerm passed) {
    const Type *type = value->type;
    if (is_half(type))
        passed = CALL(e, "ploopt_half_bits", passed);
    else if (type->kind == TYPE_INTEGER && type->width == 1)
        passed = CALL(e, "ploopt_low_bit", passed);
    else if (type->kind == TYPE_INTEGER && type->width != held_width(type))
        passed = wrap_to(e, type, HELPER_CALL(e, "opaque", type, passed));
    else if (type->kind == TYPE_INTEGER && type->width < 32)
        passed = HELPER_CALL(e, "opaque", type, passed);
    bind_term(e, value, passed);
}

static CTerm as_passed(Emitter *e, const Value *value) {
    CTerm term = term_for(e, value);
    return is_half(value->type) ? CALL(e, "ploopt_half_of", term) : term;
}

static CTerm descriptor_field(Emitter *e, const Type *type, CTerm place, Part part) {
    CTerm dimension = number(e, (int64_t)part.dimension);
    if (type->rank == UNRANKED)
        return part.kind == PART_LAYOUT ? CALL(e, "ploopt_unpack_layout", place)
                                        : cast(e, FORMAT(e, "%s *", part.type.name),
                                               CALL(e, "ploopt_unpack_pointer", place,
                                                    number(e, part.kind == PART_POINTER)));
    if (part.kind == PART_SIZE || part.kind == PART_STRIDE)
        return subscript(e, member(e, place, part.kind == PART_SIZE ? "sizes" : "strides"),
                         dimension);
    return member(e, place,
                  part.kind == PART_OFFSET    ? "offset"
                  : part.kind == PART_POINTER ? "aligned"
                                              : "allocated");
}

/* Binds the value to the scalar or the descriptor that is stored at `place`. */
static void unpack(Emitter *e, const Value *value, CTerm place) {
    const Type *type = value->type;
    if (!type_is_buffer(type)) {
        bind_term(e, value,
                  type->kind == TYPE_INTEGER && type->width != held_width(type)
                      ? wrap_to(e, type, place)
                      : place);
        return;
    }
    PartVec parts = parts_of(e, type);
    CTerm *terms = ARENA_ARRAY(e->arena, CTerm, parts.count);
    for (size_t i = 0; i < parts.count; i++) {
        terms[i] = descriptor_field(e, type, place, parts.items[i]);
        if (type->rank == UNRANKED) /* its descriptor may be freed next */
            terms[i] = term_variable(declare_part(e, value, parts.items[i], terms[i]));
    }
    bind_parts(e, value, parts, terms);
}

/* The value as a scalar or a descriptor. An unranked result points to a descriptor on the heap. */
static CTerm packed(Emitter *e, const Value *value, bool is_result) {
    if (!type_is_buffer(value->type))
        return term_for(e, value);
    const Memref *memref = memref_for(e, value);
    CTerm type = term_word(descriptor_type(e, value->type));
    if (value->type->rank == UNRANKED)
        return PATTERN(e, "($){$.rank, $}", type, memref->layout,
                       descriptor_of(e, memref, is_result));
    CTerm allocated = allocated_pointer(e, memref), aligned = writable_pointer(e, memref);
    CTerm shape = term_word("");
    if (memref->rank)
        shape = PATTERN(e, ", {$}, {$}", join(e, (CTermVec){memref->sizes, memref->rank, 0}, ", "),
                        join(e, (CTermVec){memref->strides, memref->rank, 0}, ", "));
    return PATTERN(e, "($){$, $, $$}", type, allocated, aligned, memref->offset, shape);
}

typedef struct {
    const CFunction *function;
    Variable *wrapper;
    CTerm stored_type; /* of the results; missing where they are returned */
    ValueList arguments, results;
    CTerm signature, results_pointer, *parameters;
} Interface;

static bool returns_value(const Interface *to) {
    return to->results.count && is_missing(to->stored_type);
}

static CTerm result_place(Emitter *e, const Interface *to, CTerm whole, size_t index) {
    return to->results.count > 1 ? member(e, whole, FORMAT(e, "result%zu", index)) : whole;
}

static void declare_wrapper_parameters(Emitter *e, Interface *to) {
    CTermVec declarations = {0};
    to->results_pointer = term_variable(declare_named(e, "results"));
    if (!is_missing(to->stored_type))
        VEC_PUSH(e->arena, &declarations, PATTERN(e, "$ *$", to->stored_type, to->results_pointer));
    to->parameters = ARENA_ARRAY(e->arena, CTerm, to->arguments.count);
    for (size_t i = 0; i < to->arguments.count; i++) {
        const Value *argument = to->arguments.items[i];
        to->parameters[i] = term_variable(declare_for(e, argument, ""));
        VEC_PUSH(e->arena, &declarations,
                 declaration(e, passed_type(e, argument->type), to->parameters[i]));
    }
    CType type =
        returns_value(to) ? passed_type(e, to->results.items[0]->type) : (CType){.name = "void"};
    to->signature = PATTERN(e, "$($)", declaration(e, type, term_variable(to->wrapper)),
                            declarations.count ? join(e, declarations, ", ") : term_word("void"));
}

static Interface interface_of(Emitter *e, const CFunction *function) {
    const Type *type = function->plain->type;
    const char *name = FORMAT(e, "_mlir_ciface_%s", symbol_name(function->op).chars);
    if (!name_can_be_linked(&e->names, text_of(name)) || listing_find(&e->listing, name))
        emit_fail(e, "the wrapper '%s' has no C form", name);
    Interface interface = {.function = function,
                           .wrapper = listing_declare_for_good(&e->listing, name),
                           .stored_type = results_type(e, name, type->results),
                           .arguments = stand_ins(e, type->inputs, "arg"),
                           .results = stand_ins(e, type->results, "result")};
    declare_wrapper_parameters(e, &interface);
    return interface;
}

CTerm c_interface_signature(Emitter *e, const CFunction *function) {
    return interface_of(e, function).signature;
}

static void define_wrapper(Emitter *e, const Interface *to) {
    listing_export(&e->listing, e->listing.function = to->wrapper);
    LINE(e, "\n$ {", to->signature);
    size_t scope = enter_scope(e);
    for (size_t i = 0; i < to->arguments.count; i++)
        if (type_is_buffer(to->arguments.items[i]->type))
            unpack(e, to->arguments.items[i], prefix(e, "*", to->parameters[i]));
        else
            bind_passed(e, to->arguments.items[i], to->parameters[i]);
    for (size_t i = 0; i < to->results.count; i++)
        if (has_destination(to->results.items[i]->type))
            allocate_shaped_as(e, to->results.items[i], NULL, false);
    const Entry *body = to->function->body;
    write_call(e, body, term_variable(body->name), to->arguments, to->results, (CTerm){0});
    if (returns_value(to))
        LINE(e, "return $;", as_passed(e, to->results.items[0]));
    for (size_t i = 0; !returns_value(to) && i < to->results.count; i++)
        LINE(e, "$ = $;", result_place(e, to, prefix(e, "*", to->results_pointer), i),
             packed(e, to->results.items[i], true));
    leave_scope(e, scope, "}");
}

static void receive_result(Emitter *e, const Value *result, CTerm place) {
    if (result->type->kind == TYPE_TENSOR)
        emit_fail(e, "a tensor that '_mlir_ciface_' returns from another file has no C form");
    unpack(e, result, place);
    if (type_is_buffer(result->type) && result->type->rank == UNRANKED)
        LINE(e, "free($);", member(e, place, "descriptor"));
}

static void define_caller(Emitter *e, const Interface *to) {
    size_t scope = begin_function(e, to->function->body, to->arguments);
    CTermVec terms = {0};
    CTerm whole = term_variable(declare_named(e, "results"));
    if (!is_missing(to->stored_type)) {
        LINE(e, "$ $;", to->stored_type, whole);
        VEC_PUSH(e->arena, &terms, prefix(e, "&", whole));
    }
    for (size_t i = 0; i < to->arguments.count; i++) {
        const Value *argument = to->arguments.items[i];
        VEC_PUSH(e->arena, &terms,
                 type_is_buffer(argument->type) ? prefix(e, "&", packed(e, argument, false))
                                                : as_passed(e, argument));
    }
    CTerm call = call_of(e, term_variable(to->wrapper), terms);
    if (returns_value(to))
        bind_passed(e, to->results.items[0], call);
    else
        LINE(e, "$;", call);
    for (size_t i = 0; !returns_value(to) && i < to->results.count; i++)
        receive_result(e, to->results.items[i], result_place(e, to, whole, i));
    write_results(e, to->results);
    leave_scope(e, scope, "}");
}

void emit_c_interface(Emitter *e, const CFunction *function) {
    size_t scope = e->listing.scope.count;
    Interface interface = interface_of(e, function);
    listing_add(&e->listing, SECTION_PROTOTYPES, interface.wrapper,
                PATTERN(e, "$;", interface.signature));
    if (op_body(function->op))
        define_wrapper(e, &interface);
    listing_end_scope(&e->listing, scope);
    if (!op_body(function->op))
        define_caller(e, &interface);
}
