/* What the names of values and blocks stand for while a module is read. A name is known from its
 * definition to the end of its region, and may be used before it is defined. */
#include "syntax/parser.h"

/* A use that comes before its definition. The stand-in's `index` is the number after `#`. */
struct Forward {
    Value stand_in;
    const char *at;
    Forward *older; /* of the same name */
    Value *first;   /* with `count`, the definition once it is read */
    size_t count;
};

struct Binding {
    Value *first; /* the others lie behind it, as an op's results do */
    size_t count;
    Forward *waiting;
};

struct Label {
    const Name *name;
    const char *at;
    Block *block;
    unsigned depth;
    bool is_defined;
    Label *outer; /* of the same name */
};

static void grow_bindings(Parser *p) {
    size_t count = 2 * p->cx->names.count + 64;
    p->bindings = heap_resize(&p->cx->heap, p->bindings, count * sizeof *p->bindings);
    memset(p->bindings + p->binding_count, 0, (count - p->binding_count) * sizeof *p->bindings);
    p->binding_count = count;
}

static Binding *binding_of(Parser *p, const Name *name) {
    if (name->id >= p->binding_count)
        grow_bindings(p);
    return &p->bindings[name->id];
}

static Value *select_value(Parser *p, const char *at, Value *first, size_t count, size_t index) {
    if (index >= count)
        fail_at(&p->lex, at, "'%%%s' names %zu value%s, so it has no #%zu", first->name->text.chars,
                count, count == 1 ? "" : "s", index);
    return first + index;
}

static size_t parse_result_number(Parser *p) {
    const char *start = p->lex.at, *at = start + 1;
    uint64_t number;
    if (!scan_unsigned(&at, &number) || number > INT32_MAX / 2)
        fail_at(&p->lex, start, "this result number is too large");
    advance_to(&p->lex, at);
    return (size_t)number;
}

static Value *stand_in_for(Parser *p, Binding *binding, const Name *name, size_t index,
                           const char *at) {
    Forward *forward = ARENA_NEW(&p->scratch, Forward);
    *forward = (Forward){
        .stand_in = {.name = name, .index = (unsigned)index}, .at = at, .older = binding->waiting};
    binding->waiting = forward;
    VEC_PUSH(&p->scratch, &p->forwards, forward);
    return &forward->stand_in;
}

/* Names of values are most of the tokens, and most fit in a word, which then is their key. */
static inline const Name *parse_value_name(Parser *p) {
    const char *start = p->lex.at + 1, *end = start;
    uint64_t packed = 0;
    if (looking_at(&p->lex, '%'))
        for (unsigned class = char_is(*start, CHAR_DIGIT) ? CHAR_DIGIT : CHAR_SUFFIX;
             char_is(*end, class); end++)
            packed = packed << 8 | (unsigned char)*end;
    if (end == start)
        fail_expected(&p->lex, "a value such as %name");
    advance_to(&p->lex, end);
    Text text = {start, (size_t)(end - start)};
    if (text.length > sizeof packed)
        return context_name(p->cx, text);
    RecentName *recent = &p->recent_names[hash_mix(0, packed) >> (64 - RECENT_NAME_BITS)];
    if (recent->packed != packed)
        *recent = (RecentName){packed, context_name(p->cx, text)};
    return recent->name;
}

/* use ::= `%name` (`#` integer)? */
Operand parse_use(Parser *p) {
    const char *at = p->lex.at;
    const Name *name = parse_value_name(p);
    bool has_number = looking_at(&p->lex, '#') && char_is(p->lex.at[1], CHAR_DIGIT);
    size_t index = has_number ? parse_result_number(p) : 0;
    Binding *binding = binding_of(p, name);
    if (binding->first)
        return (Operand){select_value(p, at, binding->first, binding->count, index), at};

    return (Operand){stand_in_for(p, binding, name, index, at), at};
}

void settle_type(Parser *p, Operand operand, const Type *type) {
    Value *value = operand.value;
    if (value->type)
        fail_at(&p->lex, operand.at, "expected '%%%s' to have the type %s, but it has the type %s",
                value->name->text.chars, type->text.chars, value->type->text.chars);
    value->type = type;
}

Definition parse_definition(Parser *p) {
    const char *at = p->lex.at;
    return (Definition){.name = parse_value_name(p), .at = at, .count = 1};
}

void define_values(Parser *p, const Definition *definition, Value *first) {
    Binding *binding = binding_of(p, definition->name);
    if (binding->first)
        fail_at(&p->lex, definition->at, "'%%%s' is already defined", definition->name->text.chars);
    for (size_t i = 0; i < definition->count; i++) {
        first[i].name = definition->name;
        first[i].is_named_in_source = true;
    }
    for (Forward *forward = binding->waiting; forward; forward = forward->older) {
        forward->first = first;
        forward->count = definition->count;
    }
    *binding = (Binding){first, definition->count, NULL};
    VEC_PUSH(&p->scratch, &p->defined, definition->name);
}

void resolve_forwards(Parser *p, size_t count) {
    for (size_t i = count; i < p->forwards.count; i++) {
        Forward *forward = p->forwards.items[i];
        Value *stand_in = &forward->stand_in;
        if (!forward->first)
            fail_at(&p->lex, forward->at, "'%%%s' is not defined", stand_in->name->text.chars);
        Value *value =
            select_value(p, forward->at, forward->first, forward->count, stand_in->index);
        if (stand_in->type)
            require_type(p, (Operand){value, forward->at}, stand_in->type);
        value_replace_uses(stand_in, value);
    }
    p->forwards.count = count;
}

/* Finds the label in the current region, or starts it there. */
static Label *parse_label_name(Parser *p) {
    const char *at = p->lex.at;
    const Name *name = context_name(p->cx, take_suffix(&p->lex, '^', "a block such as ^name"));
    Label *known = map_get(&p->labels_by_name, name);
    if (known && known->depth == p->region_depth)
        return known;
    Label *label = ARENA_NEW(&p->scratch, Label);
    *label = (Label){.name = name, .at = at, .depth = p->region_depth, .outer = known};
    map_put(&p->labels_by_name, name, label);
    VEC_PUSH(&p->scratch, &p->labels, label);
    return label;
}

static Block *block_of(Parser *p, Label *label) {
    if (!label->block)
        label->block = block_create(p->cx);
    label->block->name = label->name;
    return label->block;
}

Block *parse_successor(Parser *p) { return block_of(p, parse_label_name(p)); }

Block *parse_label(Parser *p) {
    const char *at = p->lex.at;
    Label *label = parse_label_name(p);
    if (label->is_defined)
        fail_at(&p->lex, at, "'^%s' is already defined", label->name->text.chars);
    label->is_defined = true;
    return block_of(p, label);
}

void abandon_scope(Parser *p, Scope scope) {
    for (size_t i = scope.defined; i < p->defined.count; i++)
        p->bindings[p->defined.items[i]->id].first = NULL;
    p->defined.count = scope.defined;
    while (p->labels.count > scope.labels) {
        const Label *label = p->labels.items[--p->labels.count];
        map_put(&p->labels_by_name, label->name, label->outer);
    }
}

void close_scope(Parser *p, Scope scope) {
    for (size_t i = scope.labels; i < p->labels.count; i++) {
        const Label *label = p->labels.items[i];
        if (!label->is_defined)
            fail_at(&p->lex, label->at, "'^%s' is not a block of this region",
                    label->name->text.chars);
    }
    abandon_scope(p, scope);
}
