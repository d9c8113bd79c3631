/* Reads what ploopt carries without understanding it: the types and attributes of other dialects,
 * locations and resources. Aliases are here too, since that text may mention them.
 *
 * Aliases in such text are written out, with one exception. The location of an op keeps the names
 * of location aliases, whose definitions the module carries: they may come after their uses, and
 * written out they would be many times the size of the program. */
#include "ir/bulk.h"
#include "ir/spelling.h"
#include "syntax/older.h"
#include "syntax/parser.h"

typedef enum { EXPAND_ALL, KEEP_LOCATION_ALIASES } Expansion;

static bool is_location(const Attr *attr) {
    return attr->kind == ATTR_OPAQUE && text_starts_with(attr->text, "loc(");
}

/* A name with a dot or a body belongs to a dialect. */
static bool is_alias_name(Text name) {
    return name.length > 0 && !memchr(name.chars, '.', name.length) &&
           name.chars[name.length] != '<';
}

static const void *find_alias(Parser *p, char sigil, Text name) {
    return map_get(sigil == '#' ? &p->attr_aliases : &p->type_aliases, context_name(p->cx, name));
}

/* All expansions count against one budget, which bounds their time and memory. */
static void charge(Parser *p, size_t length, unsigned depth) {
    Bulk total = {p->expanded_length, 0};
    bulk_add_part(&total, (Bulk){length, depth});
    bulk_check(p->cx, total);
    p->expanded_length = total.length;
}

static void expand(Parser *p, Text text, Expansion expansion, unsigned depth);

/* Inside a location, another one goes without its `loc(` and `)`. */
static void expand_location(Parser *p, const Attr *location, unsigned depth) {
    Text text = location->text;
    bool is_nested = depth > 0;
    charge(p, text.length, depth);
    size_t cut = is_nested ? strlen("loc(") : 0;
    expand(p, (Text){text.chars + cut, text.length - cut - is_nested}, EXPAND_ALL, depth + 1);
}

/* Adds what the alias at `at` stands for to `p->bytes`. False if its name is to stay. */
static bool expand_alias(Parser *p, const char *at, Expansion expansion, unsigned depth) {
    Text name = suffix_after(at);
    if (!is_alias_name(name))
        return false;
    const void *meaning = find_alias(p, *at, name);
    if (!meaning && *at == '#' && expansion == KEEP_LOCATION_ALIASES)
        VEC_PUSH(&p->scratch, &p->early_location_uses, name);
    if (!meaning)
        return false;
    Speller speller = {.out = &p->bytes};
    if (*at == '!') {
        charge(p, ((const Type *)meaning)->bulk.length, 0);
        spell_type(&speller, meaning);
    } else if (!is_location(meaning)) {
        charge(p, ((const Attr *)meaning)->bulk.length, 0);
        spell_attr(&speller, meaning);
    } else if (expansion == EXPAND_ALL) {
        expand_location(p, meaning, depth);
    } else {
        return false;
    }
    return true;
}

/* Adds `text`, which stands in `depth` locations, to `p->bytes`. */
static void expand(Parser *p, Text text, Expansion expansion, unsigned depth) {
    const char *copied = text.chars, *end = text.chars + text.length;
    for (const char *at = copied; at < end; at++) {
        if (*at == '"') {
            for (at++; at < end && *at != '"'; at++)
                at += *at == '\\';
        } else if (*at == '#' || *at == '!') {
            buffer_add_text(&p->bytes, (Text){copied, (size_t)(at - copied)});
            copied = at;
            if (expand_alias(p, at, expansion, depth))
                copied += 1 + suffix_after(at).length;
        }
    }
    buffer_add_text(&p->bytes, (Text){copied, (size_t)(end - copied)});
}

static Text take_brackets(Parser *p, const char *start, Expansion expansion) {
    Text head = {start, (size_t)(p->lex.previous_end - start)};
    const char *open = p->lex.at, *end = skip_brackets(&p->lex, open);
    p->cx->reading_at = offset_of(&p->lex, start);
    advance_to(&p->lex, end);
    p->bytes.length = 0;
    buffer_add_text(&p->bytes, head);
    expand(p, (Text){open, (size_t)(end - open)}, expansion, text_is(head, "loc"));
    return buffer_text(&p->bytes);
}

Text parse_bracketed_text(Parser *p, const char *start) {
    return take_brackets(p, start, EXPAND_ALL);
}

/* The meaning of an alias; or NULL, with the text of a dialect's type or attribute. */
static const void *parse_named(Parser *p, char sigil, Text *text) {
    const char *start = p->lex.at;
    Text name = take_suffix(&p->lex, sigil, sigil == '#' ? "an attribute" : "a type");
    if (is_alias_name(name)) {
        const void *meaning = find_alias(p, sigil, name);
        if (!meaning)
            fail_at(&p->lex, start, "the alias '%c%.*s' is not defined", sigil, TEXT_ARGS(name));
        return meaning;
    }
    bool has_body = name.chars[name.length] == '<';
    *text = has_body ? parse_bracketed_text(p, start) : (Text){start, name.length + 1};
    return NULL;
}

const Type *parse_named_type(Parser *p) {
    Type key = {.kind = TYPE_OPAQUE};
    const Type *type = parse_named(p, '!', &key.text);
    return type ? type : type_get(p->cx, &key);
}

const Attr *parse_named_attr(Parser *p) {
    Attr key = {.kind = ATTR_OPAQUE};
    const Attr *attr = parse_named(p, '#', &key.text);
    if (attr && is_location(attr)) {
        p->bytes.length = 0;
        expand_location(p, attr, 0);
        key.text = buffer_text(&p->bytes);
        return attr_get(p->cx, &key);
    }
    if (attr)
        return attr;
    attr = attr_get(p->cx, &key);
    if (!accept(&p->lex, ':'))
        return attr;
    return attr_get(p->cx, &(Attr){.kind = ATTR_OPAQUE, .text = attr->text, .type = parse_type(p)});
}

const Attr *parse_optional_location(Parser *p) {
    const char *start = p->lex.at;
    if (!accept_token(&p->lex, "loc"))
        return NULL;
    if (!looking_at(&p->lex, '('))
        fail_expected(&p->lex, "'(' after 'loc'");
    Text text = take_brackets(p, start, KEEP_LOCATION_ALIASES);
    return attr_get(p->cx, &(Attr){.kind = ATTR_OPAQUE, .text = text});
}

void check_location_aliases(Parser *p) {
    for (size_t i = 0; i < p->early_location_uses.count; i++) {
        Text name = p->early_location_uses.items[i];
        const Attr *attr = find_alias(p, '#', name);
        if (!attr || !is_location(attr))
            fail_at(&p->lex, name.chars - 1, "the location '#%.*s' is not defined",
                    TEXT_ARGS(name));
    }
}

/* A definition can name only earlier ones, which rules out cycles. */
static const Attr *parse_location_alias(Parser *p, Text name) {
    size_t early_count = p->early_location_uses.count;
    const Attr *location = parse_optional_location(p);
    if (p->early_location_uses.count > early_count) {
        Text missing = p->early_location_uses.items[early_count];
        fail_at(&p->lex, missing.chars - 1, "the alias '#%.*s' is not defined", TEXT_ARGS(missing));
    }
    VEC_PUSH(&p->scratch, &p->location_aliases, attr_string(p->cx, name));
    VEC_PUSH(&p->scratch, &p->location_aliases, location);
    return location;
}

/* `#name` `=` attribute | `!name` `=` type */
void parse_alias_definition(Parser *p) {
    const char *start = p->lex.at;
    char sigil = *start;
    Text name = take_suffix(&p->lex, sigil, "the name of an alias");
    if (!is_alias_name(name))
        fail_at(&p->lex, start, "the name of an alias cannot have a '.' or a '<'");
    if (find_alias(p, sigil, name))
        fail_at(&p->lex, start, "the alias '%c%.*s' is already defined", sigil, TEXT_ARGS(name));
    expect(&p->lex, '=');
    const void *meaning;
    if (sigil == '!') {
        older_skip_type_keyword(p);
        meaning = parse_type(p);
    } else {
        meaning = looking_at_token(&p->lex, "loc") ? parse_location_alias(p, name) : parse_attr(p);
    }
    map_put(sigil == '#' ? &p->attr_aliases : &p->type_aliases, context_name(p->cx, name),
            (void *)meaning);
    AliasSource source = {{start, name.length + 1}, {start, (size_t)(p->lex.previous_end - start)}};
    VEC_PUSH(&p->scratch, &p->alias_sources, source);
}

void keep_alias(Parser *p, const char *at) {
    Text name = suffix_after(at);
    if (is_alias_name(name))
        map_put(&p->kept_aliases, context_name(p->cx, (Text){at, name.length + 1}), p);
}

/* A definition names only earlier ones, so one scan backwards finds all that are needed. */
const Attr *kept_aliases(Parser *p) {
    if (p->kept_aliases.count == 0)
        return NULL;
    size_t end = 2 * p->alias_sources.count, first = end;
    const Attr **items = ARENA_ARRAY(&p->scratch, const Attr *, end);
    for (size_t i = p->alias_sources.count; i-- > 0;) {
        AliasSource source = p->alias_sources.items[i];
        if (!map_get(&p->kept_aliases, context_name(p->cx, source.name)))
            continue;
        items[--first] = verbatim_text(p, source.definition);
        items[--first] = attr_string(p->cx, source.name);
        for (size_t k = 1; k < source.definition.length; k++)
            if (source.definition.chars[k] == '#' || source.definition.chars[k] == '!')
                keep_alias(p, source.definition.chars + k);
    }
    return first < end ? attr_array(p->cx, items + first, end - first) : NULL;
}

static const Attr *parse_resource(Parser *p, unsigned depth);

/* (name `:` resource),* */
static const Attr *parse_resource_entries(Parser *p, const Attr *earlier, unsigned depth) {
    Lexer *lex = &p->lex;
    const char *at = lex->at;
    size_t start = p->entries.count;
    for (size_t i = 0; earlier && i < earlier->count; i++)
        VEC_PUSH(&p->scratch, &p->entries, earlier->entries[i]);
    for (bool more = *at != '}' && *at != '#'; more; more = accept(lex, ',')) {
        if (depth == 0 && !looking_at_token(lex, "dialect_resources") &&
            !looking_at_token(lex, "external_resources"))
            fail_expected_here(lex, "'dialect_resources' or 'external_resources'");
        NamedAttr entry = {context_name(p->cx, take_word_or_string(lex, "a resource's name")),
                           NULL};
        expect(lex, ':');
        entry.value = parse_resource(p, depth + 1);
        VEC_PUSH(&p->scratch, &p->entries, entry);
    }
    size_t count = p->entries.count - start;
    p->entries.count = start;
    return count ? checked_dictionary(p, at, p->entries.items + start, count)
                 : attr_get(p->cx, &(Attr){.kind = ATTR_DICTIONARY});
}

/* Sections hold owners, which hold strings and booleans. */
static const Attr *parse_resource(Parser *p, unsigned depth) {
    enum { VALUE_DEPTH = 3 };
    if (depth < VALUE_DEPTH) {
        expect(&p->lex, '{');
        const Attr *entries = parse_resource_entries(p, NULL, depth);
        expect(&p->lex, '}');
        return entries;
    }
    if (looking_at_token(&p->lex, "true") || looking_at_token(&p->lex, "false"))
        return parse_attr(p);
    return attr_string(p->cx, take_string(&p->lex));
}

const Attr *parse_resources(Parser *p, const Attr *earlier) {
    expect_token(&p->lex, "{-#");
    const Attr *resources = parse_resource_entries(p, earlier, 0);
    expect_token(&p->lex, "#-}");
    return resources;
}
