/* Reads attributes, except numbers, maps and those of other dialects. */
#include "syntax/older.h"
#include "syntax/parser.h"

static const Attr *sorted_dictionary(Parser *p, const char *at, const NamedAttr *entries,
                                     size_t count) {
    const Attr *dictionary = dictionary_of(p->cx, entries, count);
    for (size_t i = 1; i < count; i++)
        if (dictionary->entries[i].name == dictionary->entries[i - 1].name)
            fail_at(&p->lex, at, "the attribute '%s' is given twice",
                    dictionary->entries[i].name->text.chars);
    return dictionary;
}

const Attr *checked_dictionary(Parser *p, const char *at, const NamedAttr *entries, size_t count) {
    if (count == 0 || count > COUNT_OF(p->recent_dictionaries->entries))
        return sorted_dictionary(p, at, entries, count);
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = hash_mix(hash, (uintptr_t)entries[i].value);
    RecentDictionary *recent = &p->recent_dictionaries[hash % RECENT_DICTIONARY_COUNT];
    bool is_known = recent->dictionary && recent->dictionary->count == count;
    for (size_t i = 0; is_known && i < count; i++)
        is_known = recent->entries[i].name == entries[i].name &&
                   recent->entries[i].value == entries[i].value;
    if (!is_known) {
        recent->dictionary = sorted_dictionary(p, at, entries, count);
        memcpy(recent->entries, entries, count * sizeof *entries);
    }
    return recent->dictionary;
}

/* `{` (name (`=` attribute)?),* `}` */
static const Attr *parse_entries(Parser *p) {
    Lexer *lex = &p->lex;
    const char *at = lex->at;
    size_t start = p->entries.count;
    expect(lex, '{');
    for (size_t i = 0; list_continues(lex, i, '}'); i++) {
        const char *name_at = lex->at;
        NamedAttr entry = {context_name(p->cx, take_word_or_string(lex, "an attribute's name")),
                           NULL};
        if (!entry.name->text.length)
            fail_at(lex, name_at, "an attribute's name cannot be empty");
        entry.value = accept(lex, '=') ? parse_attr(p) : attr_unit(p->cx);
        VEC_PUSH(&p->scratch, &p->entries, entry);
    }
    size_t count = p->entries.count - start;
    p->entries.count = start;
    return count ? checked_dictionary(p, at, p->entries.items + start, count)
                 : attr_get(p->cx, &(Attr){.kind = ATTR_DICTIONARY});
}

const Attr *parse_dictionary(Parser *p) {
    Lexer before = p->lex;
    const Attr *attr = looking_at(&p->lex, '#') ? parse_named_attr(p) : parse_entries(p);
    if (attr->kind != ATTR_DICTIONARY)
        fail_expected(&before, "a dictionary of attributes");
    return attr->count ? attr : NULL;
}

/* Pops the items from `start` on into an attribute. */
static const Attr *pop_items(Parser *p, Attr key, size_t start) {
    key.count = p->items.count - start;
    key.items = key.count ? p->items.items + start : NULL;
    p->items.count = start;
    return attr_get(p->cx, &key);
}

static const Attr *parse_array(Parser *p) {
    size_t start = p->items.count;
    expect(&p->lex, '[');
    for (size_t i = 0; list_continues(&p->lex, i, ']'); i++) {
        const Attr *item = parse_attr(p);
        VEC_PUSH(&p->scratch, &p->items, item);
    }
    return pop_items(p, (Attr){.kind = ATTR_ARRAY}, start);
}

Text parse_symbol_name(Parser *p) {
    Lexer *lex = &p->lex;
    if (!looking_at(lex, '@') || (lex->at[1] != '"' && !char_is(lex->at[1], CHAR_LETTER)))
        fail_expected(lex, "a symbol such as @name");
    advance_to(lex, lex->at + 1);
    return take_word_or_string(lex, "a name");
}

/* `@name` (`::` `@name`)* */
static const Attr *parse_symbol(Parser *p) {
    const Attr *root = attr_symbol(p->cx, parse_symbol_name(p));
    size_t start = p->items.count;
    while (accept_token(&p->lex, "::")) {
        const Attr *nested = attr_symbol(p->cx, parse_symbol_name(p));
        VEC_PUSH(&p->scratch, &p->items, nested);
    }
    return pop_items(p, (Attr){.kind = ATTR_SYMBOL, .text = root->text}, start);
}

static const Attr *parse_string(Parser *p) {
    const Attr *string = attr_string(p->cx, take_string(&p->lex));
    if (!accept(&p->lex, ':'))
        return string;
    return attr_get(p->cx,
                    &(Attr){.kind = ATTR_STRING, .text = string->text, .type = parse_type(p)});
}

void parse_integer_list(Parser *p) {
    p->numbers.count = 0;
    expect(&p->lex, '[');
    for (size_t i = 0; list_continues(&p->lex, i, ']'); i++)
        VEC_PUSH(&p->scratch, &p->numbers, take_integer(&p->lex));
}

/* `<` `[` extents `]` (`,` `offset` `:` extent)? `>` */
static const Attr *parse_strided(Parser *p) {
    Lexer *lex = &p->lex;
    int64_t offset = 0;
    p->numbers.count = 0;
    expect(lex, '<');
    expect(lex, '[');
    for (size_t i = 0; list_continues(lex, i, ']'); i++)
        VEC_PUSH(&p->scratch, &p->numbers, parse_extent(p));
    if (accept(lex, ',')) {
        expect_token(lex, "offset");
        expect(lex, ':');
        offset = parse_extent(p);
    }
    expect(lex, '>');
    return attr_strided(p->cx, p->numbers.items, p->numbers.count, offset);
}

static const Attr *parse_in_angles(Parser *p, const Attr *(*parse)(Parser *)) {
    expect(&p->lex, '<');
    const Attr *attr = parse(p);
    expect(&p->lex, '>');
    return attr;
}

/* Keeps the text from `start` through the brackets that `open` begins. */
static const Attr *parse_as_text(Parser *p, const char *start, char open) {
    if (!looking_at(&p->lex, open))
        fail_expected_token(&p->lex, (Text){&open, 1});
    return attr_get(p->cx, &(Attr){.kind = ATTR_OPAQUE, .text = parse_bracketed_text(p, start)});
}

static const Attr *parse_keyword_attr(Parser *p) {
    Lexer *lex = &p->lex;
    const char *start = lex->at;
    if (accept_token(lex, "affine_map"))
        return parse_in_angles(p, parse_bare_map);
    if (accept_token(lex, "affine_set"))
        return parse_in_angles(p, parse_bare_set);
    if (accept_token(lex, "array"))
        return parse_dense_array(p);
    if (accept_token(lex, "strided"))
        return parse_strided(p);
    if (accept_token(lex, "true") || accept_token(lex, "false"))
        return attr_integer(p->cx, type_bool(p->cx), *start == 't');
    if (accept_token(lex, "unit"))
        return attr_unit(p->cx);
    if (looking_at_token(lex, "dense") || looking_at_token(lex, "dense_resource") ||
        looking_at_token(lex, "sparse"))
        return parse_elements(p, NULL);
    if (accept_token(lex, "loc"))
        return parse_as_text(p, start, '(');
    if (accept_token(lex, "distinct")) {
        parse_integer_list(p);
        return parse_as_text(p, start, '<');
    }
    return attr_type(p->cx, parse_type(p));
}

static const Attr *parse_any_attr(Parser *p) {
    char first = *p->lex.at;
    switch (first) {
    case '[':
        return parse_array(p);
    case '{':
        return parse_entries(p);
    case '"':
        return parse_string(p);
    case '@':
        return parse_symbol(p);
    case '#':
        return parse_named_attr(p);
    case '(':
        return older_is_bare_map(p) ? older_parse_bare_map(p) : attr_type(p->cx, parse_type(p));
    case '!':
        return attr_type(p->cx, parse_type(p));
    default:
        if (first == '-' || char_is(first, CHAR_DIGIT))
            return parse_number_attr(p);
        if (!char_is(first, CHAR_LETTER))
            fail_expected(&p->lex, "an attribute");
        return parse_keyword_attr(p);
    }
}

const Attr *parse_attr(Parser *p) {
    enter_nested(p);
    const Attr *attr = parse_any_attr(p);
    leave_nested(p);
    return attr;
}
