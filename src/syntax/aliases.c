/* Gives affine maps and sets the aliases that mlir-opt gives them: #map, #map1, ..., #set, in the
 * order of their first mention. */
#include "syntax/carried.h"
#include "syntax/format.h"
#include "syntax/generic.h"

typedef struct {
    Printer *pr;
    Buffer discarded;
    Speller speller; /* finds the maps in a type or attribute by spelling it */
    Map seen;
    VEC(const Attr *) found[2]; /* maps, then sets */
    size_t next_number[2];
} Collector;

static void collect_alias(void *data, const Attr *attr) {
    Collector *c = data;
    void **alias = map_slot(&c->pr->aliases, attr);
    if (*alias)
        return;
    bool is_set = attr->kind == ATTR_INTEGER_SET;
    const char *stem = is_set ? "#set" : "#map";
    do {
        size_t number = c->next_number[is_set]++;
        *alias = (void *)(number ? text_format(&c->pr->scratch, "%s%zu", stem, number) : stem);
    } while (is_alias_kept(c->pr, *alias));
    VEC_PUSH(&c->pr->scratch, &c->found[is_set], attr);
}

static bool is_new(Collector *c, const void *type_or_attr) {
    void **seen = map_slot(&c->seen, type_or_attr);
    bool was_unseen = !*seen;
    *seen = c;
    c->discarded.length = 0;
    return was_unseen;
}

static void collect_in_type(Collector *c, const Type *type) {
    if (type->holds_map && is_new(c, type))
        spell_type(&c->speller, type);
}

static void collect_in_attr(Collector *c, const Attr *attr) {
    if (attr && attr->holds_map && is_new(c, attr))
        spell_attr(&c->speller, attr);
}

bool is_simple_bound(const AffineMap *map) {
    if (map->result_count != 1 || map->dim_count > 0)
        return false;
    AffineKind kind = map->results[0]->kind;
    return map->symbol_count == 0 ? kind == AFFINE_CONSTANT
                                  : map->symbol_count == 1 && kind == AFFINE_SYMBOL;
}

/* Whether the op's custom form writes this attribute out over its operands. */
static bool is_spelt_in_place(Printer *pr, const Op *op, NamedAttr entry) {
    if (entry.value->kind != ATTR_AFFINE_MAP ||
        !format_spells(printer_format(pr, op), entry.name) || op_is(op, OP_AFFINE_APPLY) ||
        op_is(op, OP_AFFINE_MIN) || op_is(op, OP_AFFINE_MAX))
        return false;
    const Signature *signature = signature_of(pr->cx, op_kind(op));
    for (size_t i = 0; i < signature->attr_count; i++)
        if (signature->attrs[i].name == entry.name && signature->attrs[i].rule->shape != SHAPE_ANY)
            return !op_is(op, OP_AFFINE_FOR) || is_simple_bound(entry.value->map);
    return false;
}

static void collect_in_op(Collector *c, const Op *op) {
    if (c->pr->options->generic || op->extras)
        collect_in_attr(c, printer_format(c->pr, op) ? NULL
                                                     : generic_attrs_of(c->pr->cx, op).properties);
    for (size_t i = 0; op->attrs && op->attrs->holds_map && i < op->attrs->count; i++)
        if (!is_spelt_in_place(c->pr, op, op->attrs->entries[i]))
            collect_in_attr(c, op->attrs->entries[i].value);
    for (size_t i = 0; i < op->result_count; i++)
        collect_in_type(c, op_result(op, i)->type);
    for (size_t r = 0; r < op->region_count; r++)
        for (const Block *block = op_region(op, r)->first; block; block = block->next)
            for (size_t i = 0; i < block->arg_count; i++)
                collect_in_type(c, block->args[i]->type);
}

static void write_alias(void *data, const Attr *attr) {
    Printer *pr = data;
    put(pr, map_get(&pr->aliases, attr));
}

void print_aliases(Printer *pr, const Op *module) {
    Collector c = {.pr = pr, .discarded = {.heap = &pr->cx->heap}, .seen = {.arena = &pr->scratch}};
    c.speller = (Speller){.out = &c.discarded, .write_alias = collect_alias, .data = &c};
    for (const Op *op = module; op; op = walk_next(module, op))
        if (!op_is_verbatim(op))
            collect_in_op(&c, op);
    buffer_free(&c.discarded);
    for (size_t kind = 0; kind < COUNT_OF(c.found); kind++) {
        for (size_t i = 0; i < c.found[kind].count; i++) {
            write_alias(pr, c.found[kind].items[i]);
            put(pr, " = ");
            print_attr(pr, c.found[kind].items[i]);
            put_char(pr, '\n');
        }
    }
    pr->speller.write_alias = write_alias;
    pr->speller.data = pr;
}
