/* Reads modules, regions and ops. */
#include "syntax/format.h"
#include "syntax/older.h"

/* What a bare op name stands for. */
typedef struct {
    Text spelling;
    const OpInfo *info;
    const Format *format;
    const Attr *segments; /* those of the last such op, which the next is likely to share */
    OlderForm older;      /* may be NULL */
} OpSpelling;

static bool is_spelt(const void *spelling, const void *word) {
    return text_equal(((const OpSpelling *)spelling)->spelling, *(const Text *)word);
}

_Noreturn void fail_misspelt_op(Parser *p, Text name) {
    fail_at(&p->lex, name.chars, "expected an op, found the unknown name '%.*s'", TEXT_ARGS(name));
}

/* Raises without a report: parse_op_of_module goes on from there. */
static _Noreturn void give_up_at(Parser *p, Text name) {
    p->unknown_op = name;
    trap_raise(&p->cx->trap, STATUS_BAD_INPUT);
}

static _Noreturn void fail_custom_syntax(Parser *p, Text name, const OpInfo *info) {
    if (info->kind != OP_UNKNOWN && !(info->traits & ADOPTED))
        fail_at(&p->lex, name.chars, "'%.*s' has only the generic form: \"%s\"(...) : (...) -> ()",
                TEXT_ARGS(name), info->name.chars);
    if (!memchr(name.chars, '.', name.length) || is_of_closed_dialect(name))
        fail_misspelt_op(p, name);
    give_up_at(p, name);
}

static OpSpelling *parse_op_spelling(Parser *p) {
    Text word = peek_word(&p->lex);
    if (!word.length)
        fail_expected_here(&p->lex, "an op");
    advance_to(&p->lex, word.chars + word.length);
    uint64_t hash = hash_bytes(0, word.chars, word.length);
    OpSpelling *known = hash_set_find(&p->op_spellings, hash, is_spelt, &word);
    if (known)
        return known;
    const OpInfo *info = older_custom_op(p, word);
    if (!info->syntax)
        fail_custom_syntax(p, word, info);
    OpSpelling spelling = {word, info, format_compile(p->cx, &p->scratch, info), NULL,
                           older_form(word, info)};
    known = arena_copy(&p->scratch, &spelling, sizeof spelling);
    hash_set_add(&p->op_spellings, hash, known);
    return known;
}

const OpInfo *parse_op_name(Parser *p) {
    Text name = take_word(&p->lex, "an op");
    return older_custom_op(p, name);
}

static void infer_results(Parser *p, Draft *d, const TypePatterns *results) {
    for (size_t i = 0; i < results->count && results->items[i].arity == ARITY_ONE; i++) {
        const TypePattern *pattern = &results->items[i];
        const Type *type = pattern->rule == RULE_I1 ? type_bool(p->cx) : type_index(p->cx);
        if (pattern->rule >= RULE_SAME)
            type = derived_type(p->cx, pattern->rule,
                                draft_operand_type(d, d->groups[pattern->source].start));
        draft_add_result(p, d, type);
    }
}

/* A form may spell the groups in another order than the op holds them. */
static void order_groups(Parser *p, Draft *d, size_t count) {
    size_t next = 0, group = 0;
    while (group < count && (!d->groups[group].count || d->groups[group].start == next))
        next += d->groups[group++].count;
    if (group == count)
        return;
    const Operand *spelt =
        arena_copy(&p->scratch, d->operands.items, d->operands.count * sizeof *spelt);
    for (; group < count; group++)
        for (size_t i = 0; i < d->groups[group].count; i++)
            d->operands.items[next++] = spelt[d->groups[group].start + i];
}

static void add_segments(Parser *p, Draft *d, const Signature *signature, const Attr **recent) {
    int64_t sizes[MAX_GROUPS];
    size_t count = signature->operands.count;
    for (size_t i = 0; i < count; i++)
        sizes[i] = (int64_t)d->groups[i].count;
    if (!*recent || memcmp(sizes, (*recent)->numbers, count * sizeof *sizes) != 0)
        *recent = attr_dense_array(p->cx, 32, sizes, count);
    VEC_PUSH(&p->scratch, &d->attrs, (NamedAttr){signature->segments, *recent});
}

static void parse_custom_form(Parser *p, Draft *d) {
    OpSpelling *spelling = parse_op_spelling(p);
    d->info = spelling->info;
    d->format = spelling->format;
    memset(d->groups, 0, sizeof d->groups);
    if (!spelling->older || !spelling->older(p, d))
        parse_format(p, d);
    const Signature *signature = signature_of(p->cx, d->info->kind);
    if (d->results.count == 0)
        infer_results(p, d, &signature->results);
    if (signature->operands.count > 2)
        order_groups(p, d, signature->operands.count);
    if (signature->segments)
        add_segments(p, d, signature, &spelling->segments);
    assert(signature->region_count <= MAX_REGION_PATTERNS);
    while (d->regions.count < signature->region_count &&
           signature->regions[d->regions.count].arity != ARITY_ANY)
        VEC_PUSH(&p->scratch, &d->regions, (Region){0});
}

static void parse_properties(Parser *p, Draft *d) {
    if (d->info->kind == OP_UNKNOWN || d->info->traits & ADOPTED)
        d->properties = parse_attr(p);
    else
        draft_add_attrs(p, d, parse_dictionary(p));
    expect(&p->lex, '>');
}

/* string `(` uses `)` (`[` blocks `]`)? (`<` properties `>`)? (`(` regions `)`)? dictionary?
 * `:` function-type */
static void parse_generic_form(Parser *p, Draft *d) {
    Lexer *lex = &p->lex;
    Text name = take_string(lex);
    if (!name.length || memchr(name.chars, '\0', name.length))
        fail_at(lex, d->at, "the name of an op cannot be empty or hold a NUL");
    d->info = older_generic_op(p, name);
    d->format = NULL;
    expect(lex, '(');
    parse_operands(p, d);
    expect(lex, ')');
    if (accept(lex, '['))
        for (size_t i = 0; list_continues(lex, i, ']'); i++)
            VEC_PUSH(&p->scratch, &d->successors, parse_successor(p));
    if (accept(lex, '<'))
        parse_properties(p, d);
    if (accept(lex, '('))
        for (size_t i = 0; list_continues(lex, i, ')'); i++)
            parse_region(p, d);
    parse_attrs(p, d);
    expect(lex, ':');
    parse_signature(p, d);
}

/* (`%name` (`:` count)?),+ `=` */
static void parse_result_names(Parser *p, Draft *d) {
    do {
        VEC_PUSH(&p->scratch, &d->names, parse_definition(p));
        if (accept(&p->lex, ':')) {
            const char *at = p->lex.at;
            int64_t count = take_integer(&p->lex);
            if (count < 1 || count > INT32_MAX)
                fail_at(&p->lex, at, "expected a positive number of results");
            VEC_LAST(&d->names).count = (size_t)count;
        }
    } while (accept(&p->lex, ','));
    expect(&p->lex, '=');
}

static void define_results(Parser *p, const Draft *d, Op *op) {
    uint64_t count = 0;
    for (size_t i = 0; i < d->names.count; i++)
        count += d->names.items[i].count;
    if (count != op->result_count)
        fail_at(&p->lex, d->names.items[0].at, "'%s' has %zu result%s, but %zu %s named",
                op->info->name.chars, (size_t)op->result_count, op->result_count == 1 ? "" : "s",
                (size_t)count, count == 1 ? "is" : "are");
    for (size_t i = 0, next = 0; i < d->names.count; next += d->names.items[i++].count)
        define_values(p, &d->names.items[i], op_result(op, next));
}

/* Makes attributes of an ADOPTED op's properties, and returns what the verifier needs to undo that.
 * Properties that can't be attributes make it an unknown op at once. */
static GenericForm *adopt(Parser *p, Draft *d) {
    GenericForm form = {.properties = d->properties,
                        .attrs = checked_dictionary(p, d->at, d->attrs.items, d->attrs.count)};
    bool merges = !form.properties || form.properties->kind == ATTR_DICTIONARY;
    for (size_t i = 0; merges && form.properties && i < form.properties->count; i++)
        merges = !dictionary_get(form.attrs, form.properties->entries[i].name->text.chars);
    if (!merges) {
        d->info = op_info_unknown(p->cx, d->info->name);
        return NULL;
    }
    draft_add_attrs(p, d, d->properties);
    d->properties = NULL;
    return arena_copy(&p->cx->arena, &form, sizeof form);
}

static Op *create_op(Parser *p, Draft *d) {
    GenericForm *generic_form = !d->format && d->info->traits & ADOPTED ? adopt(p, d) : NULL;
    if (d->attrs.count)
        normalize_attrs(p, d);
    p->values.count = 0;
    for (size_t i = 0; i < d->operands.count; i++)
        VEC_PUSH(&p->scratch, &p->values, d->operands.items[i].value);
    OpSpec spec = {
        .info = d->info,
        .offset = offset_of(&p->lex, d->at),
        .operands = LIST_OF(p->values),
        .results = draft_results(d),
        .attrs =
            d->attrs.count ? checked_dictionary(p, d->at, d->attrs.items, d->attrs.count) : NULL,
        .region_count = d->regions.count,
    };
    Op *op = op_create(p->cx, &spec);
    for (size_t i = 0; i < d->regions.count; i++)
        region_take(op_region(op, i), &d->regions.items[i]);
    if (d->properties)
        op_extras(p->cx, op)->properties = d->properties;
    if (generic_form) {
        generic_form->merged = op->attrs;
        op_extras(p->cx, op)->generic_form = generic_form;
    }
    if (d->successors.count) {
        OpExtras *extras = op_extras(p->cx, op);
        extras->successor_count = d->successors.count;
        extras->successors =
            arena_copy(&p->cx->arena, d->successors.items, d->successors.count * sizeof(Block *));
    }
    op_move(op, d->block, NULL);
    return op;
}

static Draft *start_draft(Parser *p, Block *block) {
    Draft **slot = &p->drafts[p->region_depth];
    if (!*slot)
        *slot = ARENA_NEW(&p->scratch, Draft);
    Draft *d = *slot;
    d->block = block;
    d->info = NULL;
    d->properties = NULL;
    d->has_written_attrs = false;
    d->names.count = d->arguments.count = d->operands.count = d->results.count = 0;
    d->attrs.count = d->regions.count = d->successors.count = 0;
    return d;
}

static void parse_op(Parser *p, Block *block) {
    Draft *d = start_draft(p, block);
    size_t forward_count = p->forwards.count;
    if (looking_at(&p->lex, '%'))
        parse_result_names(p, d);
    d->at = p->lex.at;
    if (looking_at(&p->lex, '"'))
        parse_generic_form(p, d);
    else
        parse_custom_form(p, d);
    Op *op = create_op(p, d);
    if (op->region_count || op_has(op, ADOPTED)) {
        normalize_op(p, d, op);
        p->cx->has_loop_attrs |= op_has(op, LOOP) && d->has_written_attrs;
        p->cx->has_launches |= op_is(op, OP_GPU_LAUNCH);
    }
    if (op_has(op, ISOLATED))
        resolve_forwards(p, forward_count);
    if (d->names.count)
        define_results(p, d, op);
    const Attr *location = looking_at(&p->lex, 'l') ? parse_optional_location(p) : NULL;
    if (location)
        map_put(&p->locations.of_offset, offset_key(op->offset), (void *)location);
}

typedef struct {
    Parser *p;
    Block *block;
} OpReading;

static void try_op(void *data) {
    OpReading *reading = data;
    Parser *p = reading->p;
    /* The values that text defines are not known, so whatever may use them is text as well. */
    if (p->text_block == reading->block && !looking_at_token(&p->lex, "func.func")) {
        start_draft(p, reading->block)->at = p->lex.at;
        give_up_at(p, (Text){p->lex.at, 0});
    }
    parse_op(p, reading->block);
}

/* An op that holds custom syntax that is not known is kept as text. */
static void parse_op_of_module(Parser *p, Block *block) {
    const char *start = p->lex.at;
    Scope scope = open_scope(p);
    size_t forward_count = p->forwards.count;
    unsigned depth = p->region_depth;
    Status status = trap_protect(&p->cx->trap, try_op, &(OpReading){p, block});
    if (status == STATUS_OK)
        return;
    if (!p->unknown_op.chars || status != STATUS_BAD_INPUT)
        trap_raise(&p->cx->trap, status);
    Text name = p->unknown_op;
    p->unknown_op = (Text){0};
    abandon_scope(p, scope);
    p->forwards.count = forward_count;
    p->region_depth = depth;
    if (*start == '%')
        p->text_block = block;
    keep_as_text(p, p->drafts[depth], start, name);
}

Op *append_implied_op(Parser *p, const Draft *d, Block *block, OpSpec spec) {
    spec.offset = offset_of(&p->lex, d->at);
    Op *op = op_create(p->cx, &spec);
    op_move(op, block, NULL);
    return op;
}

static void define_arguments(Parser *p, Draft *d, Block *block) {
    for (size_t i = 0; i < d->arguments.count; i++) {
        const Definition *argument = &d->arguments.items[i];
        Value *value = block_add_argument(p->cx, block, argument->type);
        define_values(p, argument, value);
        if (argument->location)
            map_put(&p->locations.of_argument, value, (void *)argument->location);
    }
    d->arguments.count = 0;
}

/* (`^name` arguments? `:`)? op* */
static void parse_block(Parser *p, Draft *d, Region *region) {
    Lexer *lex = &p->lex;
    bool has_label = looking_at(lex, '^');
    if (has_label && d->arguments.count)
        fail_at(lex, lex->at, "this block has its arguments from '%s', so it takes no label",
                d->info->name.chars);
    Block *block = has_label ? parse_label(p) : block_create(p->cx);
    if (has_label && looking_at(lex, '('))
        parse_arguments(p, d);
    if (has_label)
        expect(lex, ':');
    define_arguments(p, d, block);
    region_append(region, block);
    while (!looking_at(lex, '}') && !looking_at(lex, '^')) {
        if (lex->at == lex->end)
            fail_expected(lex, "'}'");
        if (d->info->kind == OP_BUILTIN_MODULE || d->info->kind == OP_GPU_MODULE)
            parse_op_of_module(p, block);
        else
            parse_op(p, block);
    }
}

void parse_region(Parser *p, Draft *d) {
    Lexer *lex = &p->lex;
    const char *open = lex->at;
    expect(lex, '{');
    /* One level is kept for the module that loose ops are printed in. */
    if (++p->region_depth + (p->drafts[0]->info->kind != OP_BUILTIN_MODULE) > MAX_NESTING)
        fail_at(lex, open, "regions nest more than %d deep", MAX_NESTING);
    Scope scope = open_scope(p);
    VEC_PUSH(&p->scratch, &d->regions, (Region){0});
    while (d->arguments.count || !accept(lex, '}'))
        parse_block(p, d, &VEC_LAST(&d->regions));
    close_scope(p, scope);
    p->region_depth--;
}

void parse_body(Parser *p, Draft *d) {
    parse_region(p, d);
    Region *region = &VEC_LAST(&d->regions);
    const RegionPattern *pattern =
        region_pattern(signature_of(p->cx, d->info->kind), d->regions.count - 1);
    if (!region->first)
        region_append(region, block_create(p->cx));
    const Op *last = region->last->last;
    if (pattern->may_branch || pattern->terminator == OP_UNKNOWN ||
        (last && op_has(last, TERMINATOR)))
        return;
    bool has_region = pattern->terminator == OP_SCF_FORALL_IN_PARALLEL;
    OpSpec spec = {.info = op_info(pattern->terminator), .region_count = has_region};
    Op *terminator = append_implied_op(p, d, region->last, spec);
    if (has_region)
        region_append(op_region(terminator, 0), block_create(p->cx));
}

static Op *module_around(Parser *p, Block *block) {
    Op *only = block->first == block->last ? block->first : NULL;
    if (op_is(only, OP_BUILTIN_MODULE)) {
        only->block = NULL;
        return only;
    }
    OpSpec spec = {.info = op_info(OP_BUILTIN_MODULE), .offset = p->lex.base, .region_count = 1};
    Op *module = op_create(p->cx, &spec);
    region_append(op_region(module, 0), block);
    return module;
}

/* (alias-definition | resources | op)* */
static Op *parse_file(Parser *p) {
    Lexer *lex = &p->lex;
    Block *block = block_create(p->cx);
    const Attr *resources = NULL;
    Scope scope = open_scope(p);
    while (lex->at != lex->end) {
        if (looking_at(lex, '#') || looking_at(lex, '!'))
            parse_alias_definition(p);
        else if (looking_at_token(lex, "{-#"))
            resources = parse_resources(p, resources);
        else
            parse_op_of_module(p, block);
    }
    resolve_forwards(p, 0);
    close_scope(p, scope);
    check_location_aliases(p);
    Op *module = module_around(p, block);
    if (resources)
        op_extras(p->cx, module)->resources = resources;
    if (p->location_aliases.count)
        op_extras(p->cx, module)->location_aliases =
            attr_array(p->cx, p->location_aliases.items, p->location_aliases.count);
    if (p->locations.of_offset.count || p->locations.of_argument.count)
        op_extras(p->cx, module)->locations =
            arena_copy(&p->cx->arena, &p->locations, sizeof p->locations);
    const Attr *kept = kept_aliases(p);
    if (kept)
        op_extras(p->cx, module)->kept_aliases = kept;
    return module;
}

Op *parse_module(Context *cx, const Source *source, Text part) {
    Parser p = {.cx = cx,
                .lex = {.cx = cx, .string = {.heap = &cx->heap}},
                .scratch = {.heap = &cx->heap},
                .bytes = {.heap = &cx->heap}};
    p.op_spellings.arena = p.labels_by_name.arena = p.iterator_lists.arena = &p.scratch;
    p.kept_aliases.arena = p.attr_aliases.arena = p.type_aliases.arena = &p.scratch;
    p.locations.of_offset.arena = p.locations.of_argument.arena = &cx->arena;
    lexer_start(&p.lex, &p.scratch, source, part);
    Op *module = parse_file(&p);
    heap_free(&cx->heap, p.bindings);
    buffer_free(&p.bytes);
    buffer_free(&p.lex.string);
    arena_free(&p.scratch);
    return module;
}
