#include "syntax/generic.h"

#include "ir/limits.h"
#include "ir/signature.h"
#include "ir/vector.h"

bool op_stays_generic(const Op *op) {
    const GenericForm *form = op->extras ? op->extras->generic_form : NULL;
    return form && (op_has(op, STAYS_GENERIC) || !op->info->syntax) && form->merged == op->attrs;
}

static const Attr *with_transfer_defaults(Context *cx, const Op *op, const Attr *properties) {
    VectorAccess access = vector_access_of(op);
    size_t rank = (size_t)vector_access_rank(&access);
    const Attr *unknown[MAX_RANK];
    for (size_t i = 0; i < rank; i++)
        unknown[i] = attr_integer(cx, type_bool(cx), 0);
    if (!op_attr(op, "in_bounds"))
        properties = dictionary_with(cx, properties, "in_bounds", attr_array(cx, unknown, rank));
    if (!op_attr(op, "permutation_map"))
        properties =
            dictionary_with(cx, properties, "permutation_map",
                            attr_minor_identity_map(cx, (size_t)access.base->type->rank, rank));
    return properties;
}

static const Attr *index_predicate(Context *cx, const Op *op) {
    const char *word = attr_rule_named(text_of("cmpi"))->words[op_attr(op, "predicate")->integer];
    const char *value = text_format(&cx->arena, "cmp_predicate %s", word);
    return dictionary_with(cx, NULL, "pred", attr_enum(cx, "index", text_of(value)));
}

/* MLIR would drop these without a word if they stood among the properties. */
static bool is_plain_attr(const Op *op, Text name) {
    return op_is(op, OP_AFFINE_DMA_START) || op_is(op, OP_AFFINE_DMA_WAIT) ||
           text_is(name, "workgroup_attributions") || text_is(name, "gpu.kernel") ||
           (op_is(op, OP_GPU_FUNC) && text_is(name, "sym_name"));
}

static void make_property(Context *cx, GenericAttrs *generic, const Op *op, const Name *name) {
    const Attr *value = name ? op_attr_named(op, name) : NULL;
    if (!value || is_plain_attr(op, name->text))
        return;
    generic->properties = dictionary_with(cx, generic->properties, name->text.chars, value);
    generic->attrs = dictionary_with(cx, generic->attrs, name->text.chars, NULL);
}

GenericAttrs generic_attrs_of(Context *cx, const Op *op) {
    if (op_stays_generic(op))
        return (GenericAttrs){op->extras->generic_form->properties,
                              op->extras->generic_form->attrs};
    GenericAttrs generic = {op->extras ? op->extras->properties : NULL, op->attrs};
    if (!op->info->syntax)
        return generic;
    const Signature *signature = signature_of(cx, op_kind(op));
    make_property(cx, &generic, op, signature->segments);
    for (size_t i = 0; i < signature->attr_count; i++)
        make_property(cx, &generic, op, signature->attrs[i].name);
    if (op_is_transfer(op))
        generic.properties = with_transfer_defaults(cx, op, generic.properties);
    if (op->info->row == OP_INDEX_CMP)
        generic.properties = index_predicate(cx, op);
    return generic;
}
