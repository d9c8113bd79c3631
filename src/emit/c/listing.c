#include "emit/c/listing.h"

#include "emit/c/names.h"
#include "emit/c/runtime.h"

struct Line {
    const char *text;
    const Variable *owner, *unless;
    VariableVec mentions;
    unsigned depth;
};

void listing_init(Listing *listing, Arena *arena) {
    *listing = (Listing){.arena = arena,
                         .keys = {.arena = arena},
                         .visible = {.arena = arena},
                         .last_suffixes = {.arena = arena}};
}

static Variable *make_visible(Listing *listing, const Name *key) {
    Variable *variable = ARENA_NEW(listing->arena, Variable);
    *variable = (Variable){.name = key->text.chars, .key = key};
    map_put(&listing->visible, key, variable);
    return variable;
}

Variable *listing_find(Listing *listing, const char *name) {
    return map_get(&listing->visible, name_intern(&listing->keys, text_of(name)));
}

Variable *listing_declare(Listing *listing, const char *wish) {
    const Name *stem = name_intern(&listing->keys, text_of(wish)), *key = stem;
    unsigned *suffix = map_get(&listing->last_suffixes, stem);
    if (!suffix)
        map_put(&listing->last_suffixes, stem, suffix = ARENA_NEW(listing->arena, unsigned));
    if (!map_get(&listing->visible, key))
        *suffix = 1;
    while (map_get(&listing->visible, key)) {
        const char *numbered = text_format(listing->arena, "%s_%u", wish, ++*suffix);
        key = name_intern(&listing->keys, text_of(numbered));
    }
    Variable *variable = make_visible(listing, key);
    VEC_PUSH(listing->arena, &listing->scope, variable);
    return variable;
}

Variable *listing_declare_for_good(Listing *listing, const char *name) {
    return make_visible(listing, name_intern(&listing->keys, text_of(name)));
}

void listing_export(Listing *listing, Variable *variable) {
    VEC_PUSH(listing->arena, &listing->roots, variable);
}

void listing_end_scope(Listing *listing, size_t mark) {
    for (; listing->scope.count > mark; listing->scope.count--)
        map_put(&listing->visible, VEC_LAST(&listing->scope)->key, NULL);
}

/* The next identifier outside strings and comments that is no member and no part of a number. */
static Text next_identifier(const char *at) {
    while (*at) {
        if (*at == '"') {
            for (at++; *at != '"'; at++)
                at += *at == '\\';
            at++;
        } else if (at[0] == '/' && at[1] == '*') {
            at = strstr(at, "*/") + 2;
        } else if (*at == '.' || is_identifier_char(*at)) {
            const char *start = at++;
            while (is_identifier_char(*at))
                at++;
            if (*start != '.' && (*start < '0' || *start > '9'))
                return (Text){start, (size_t)(at - start)};
        } else {
            at++;
        }
    }
    return (Text){at, 0};
}

static Line *append(Listing *listing, Section section, Variable *owner, Line contents) {
    Line *line = arena_copy(listing->arena, &contents, sizeof contents);
    line->owner = owner;
    VEC_PUSH(listing->arena, &owner->lines, line);
    VEC_PUSH(listing->arena, &listing->sections[section], line);
    return line;
}

static Variable *bring_in_helper(Listing *listing, const Name *key) {
    const char *text = runtime_text(listing->arena, key->text);
    if (!text)
        return NULL;
    Variable *helper = make_visible(listing, key);
    listing_add(listing, SECTION_HELPERS, helper, text);
    return helper;
}

void listing_add(Listing *listing, Section section, Variable *owner, const char *text) {
    Line line = {.text = text, .depth = section == SECTION_FUNCTIONS ? listing->depth : 0};
    for (Text word = next_identifier(text); word.length;
         word = next_identifier(word.chars + word.length)) {
        bool is_ours = name_is_ours(word);
        if (section == SECTION_HELPERS && !is_ours)
            continue;
        const Name *key = name_intern(&listing->keys, word);
        Variable *variable = map_get(&listing->visible, key);
        if (!variable && is_ours)
            variable = bring_in_helper(listing, key);
        if (variable)
            VEC_PUSH(listing->arena, &line.mentions, variable);
    }
    append(listing, section, owner, line);
}

void listing_add_unless(Listing *listing, const Variable *unless, const char *text) {
    listing_add(listing, SECTION_FUNCTIONS, listing->function, text);
    VEC_LAST(&listing->sections[SECTION_FUNCTIONS])->unless = unless;
}

void listing_add_plain(Listing *listing, const Variable *unless, const char *text) {
    append(listing, SECTION_FUNCTIONS, listing->function,
           (Line){.text = text, .unless = unless, .depth = listing->depth});
}

static void mark_live(Listing *listing) {
    VariableVec *pending = &listing->roots;
    while (pending->count) {
        Variable *variable = pending->items[--pending->count];
        if (variable->is_live)
            continue;
        variable->is_live = true;
        for (size_t i = 0; i < variable->lines.count; i++) {
            const VariableVec *mentions = &variable->lines.items[i]->mentions;
            for (size_t j = 0; j < mentions->count; j++)
                VEC_PUSH(listing->arena, pending, mentions->items[j]);
        }
    }
}

void listing_print(Listing *listing, Buffer *out) {
    mark_live(listing);
    for (Section section = 0; section < SECTION_COUNT; section++) {
        bool is_first = true;
        for (size_t i = 0; i < listing->sections[section].count; i++) {
            const Line *line = listing->sections[section].items[i];
            if (!line->owner->is_live || (line->unless && line->unless->is_live))
                continue;
            if (section == SECTION_HELPERS || (is_first && *line->text))
                buffer_add_char(out, '\n');
            is_first = false;
            for (unsigned level = 0; *line->text && level < line->depth; level++)
                buffer_add(out, "    ");
            buffer_add(out, line->text);
            buffer_add_char(out, '\n');
        }
    }
}
