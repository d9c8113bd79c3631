#include "emit/c/listing.h"

#include "emit/c/names.h"
#include "emit/c/runtime.h"

struct Line {
    CTerm term;
    LineWriter writer; /* in the place of the term */
    const void *data;
    const Variable *owner, *unless;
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
    *variable =
        (Variable){.name = key->text.chars, .key = key, .serial = listing->variable_count++};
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

static void append(Listing *listing, Section section, Line line) {
    line.depth = section == SECTION_FUNCTIONS ? listing->depth : 0;
    VEC_PUSH(listing->arena, &listing->sections[section],
             arena_copy(listing->arena, &line, sizeof line));
}

/* One of our own names. A helper is brought in, after those that it needs, when first asked for. */
static Variable *own_name(Listing *listing, Text name) {
    const Name *key = name_intern(&listing->keys, name);
    Variable *helper = map_get(&listing->visible, key);
    RuntimeDefinition definition;
    if (helper || !runtime_definition(listing->arena, name, &definition))
        return helper;
    helper = make_visible(listing, key);
    for (size_t i = 0; i < definition.needs.count; i++) {
        Variable *needed = own_name(listing, definition.needs.items[i]);
        if (needed)
            VEC_PUSH(listing->arena, &helper->needs, needed);
    }
    append(listing, SECTION_HELPERS, (Line){.term = term_word(definition.text), .owner = helper});
    return helper;
}

static void note_mentions(Listing *listing, Variable *owner, CTerm term) {
    Variable *mentioned = term.variable;
    if (term.kind == TERM_WORD && name_is_ours(text_of(term.text)))
        mentioned = own_name(listing, text_of(term.text));
    if (mentioned)
        VEC_PUSH(listing->arena, &owner->needs, mentioned);
    for (size_t i = 0; i < term.count; i++)
        note_mentions(listing, owner, term.operands[i]);
}

void listing_add(Listing *listing, Section section, Variable *owner, CTerm line) {
    note_mentions(listing, owner, line);
    append(listing, section, (Line){.term = line, .owner = owner});
}

void listing_add_writer(Listing *listing, Section section, Variable *owner, LineWriter writer,
                        const void *data) {
    append(listing, section, (Line){.writer = writer, .data = data, .owner = owner});
}

void listing_add_unless(Listing *listing, const Variable *unless, CTerm line) {
    listing_add(listing, SECTION_FUNCTIONS, listing->function, line);
    VEC_LAST(&listing->sections[SECTION_FUNCTIONS])->unless = unless;
}

void listing_add_declaration(Listing *listing, const Variable *unless, CTerm line) {
    append(listing, SECTION_FUNCTIONS,
           (Line){.term = line, .owner = listing->function, .unless = unless});
}

void listing_move_to_regions(Listing *listing, size_t first_line) {
    LineVec *lines = &listing->sections[SECTION_FUNCTIONS];
    for (size_t i = first_line; i < lines->count; i++)
        VEC_PUSH(listing->arena, &listing->sections[SECTION_REGIONS], lines->items[i]);
    lines->count = first_line;
}

static void mark_live(Listing *listing) {
    VariableVec *pending = &listing->roots;
    while (pending->count) {
        Variable *variable = pending->items[--pending->count];
        for (size_t i = 0; !variable->is_live && i < variable->needs.count; i++)
            VEC_PUSH(listing->arena, pending, variable->needs.items[i]);
        variable->is_live = true;
    }
}

static void print_line(const Line *line, const Output *output) {
    for (unsigned level = 0; level < line->depth; level++)
        buffer_add(output->buffer, "    ");
    if (line->writer)
        line->writer(line->data, output);
    else
        term_print(line->term, output->buffer);
    buffer_add_char(output->buffer, '\n');
}

void listing_print(Listing *listing, const Output *output) {
    mark_live(listing);
    for (Section section = 0; section < SECTION_COUNT; section++) {
        bool is_first = section < SECTION_REGIONS; /* each function opens with a blank line */
        for (size_t i = 0; i < listing->sections[section].count; i++) {
            const Line *line = listing->sections[section].items[i];
            if (!line->owner->is_live || (line->unless && line->unless->is_live))
                continue;
            if (section == SECTION_HELPERS || is_first)
                buffer_add_char(output->buffer, '\n');
            is_first = false;
            print_line(line, output);
        }
    }
}
