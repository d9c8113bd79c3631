/* Keeps as text a function, or another op of a module, that holds custom syntax that is not known.
 *
 * The text becomes an unknown op, whose attributes list the symbols that it names. A function also
 * gets a declaration, which is not printed, so that calls of it are still checked. Where the op
 * ends is told from its brackets and lines alone. */
#include "syntax/older.h"

bool is_of_closed_dialect(Text name) {
    static const char *const dialects[] = {"builtin.", "func.",  "arith.",  "math.",   "memref.",
                                           "scf.",     "cf.",    "affine.", "linalg.", "tensor.",
                                           "vector.",  "index.", "complex."};
    for (size_t i = 0; i < COUNT_OF(dialects); i++)
        if (text_starts_with(name, dialects[i]))
            return true;
    return false;
}

/* Past the string or comment that starts at `at`, or else past one character. */
static const char *step_over(const Lexer *lex, const char *at) {
    if (*at == '"')
        return skip_string(lex, at);
    if (at[0] == '/' && at[1] == '/' && at[-1] != ':') /* a dialect's text may hold a URL */
        return at + strcspn(at, "\r\n");
    return at + 1;
}

static Text word_at(const char *at) {
    Lexer there = {.at = at};
    return peek_word(&there);
}

/* Whether a line that starts so begins something new, rather than going on with an op. */
static bool starts_op(const Lexer *lex, const char *at) {
    Text word = word_at(at);
    if (*at == '#' || *at == '!')
        return *skip_gap(lex, at + 1 + suffix_after(at).length) == '=';
    return at == lex->end || *at == '%' || *at == '"' || *at == '}' || strncmp(at, "{-#", 3) == 0 ||
           text_is(word, "module") || text_is(word, "func") || memchr(word.chars, '.', word.length);
}

static const char *end_of_op(const Lexer *lex, const char *start) {
    size_t depth = 0, angles = 0;
    const char *end = start, *open = start;
    for (const char *at = start; at < lex->end;) {
        if (depth == 0 && *at == '}')
            break;
        if (depth == 0 && angles == 0 && *at == '\n' && !strchr(",:=", end[-1]) &&
            starts_op(lex, skip_gap(lex, at)))
            break;
        if (*at == '(' || *at == '[' || *at == '{')
            open = depth++ ? open : at;
        else if (depth > 0 && (*at == ')' || *at == ']' || *at == '}'))
            depth--;
        else if (depth == 0 && *at == '<' && char_is(at[-1], CHAR_WORD))
            angles++;
        else if (depth == 0 && angles > 0 && *at == '>' && at[-1] != '-')
            angles--;
        const char *next = step_over(lex, at);
        end = char_is(*at, CHAR_GAP) ? end : next;
        at = next;
    }
    if (depth > 0)
        fail_at(lex, open, "this '%c' is never closed", *open);
    return end;
}

/* The same file with CRLF line ends gives the same output. */
const Attr *verbatim_text(Parser *p, Text text) {
    p->bytes.length = 0;
    for (const char *at = text.chars; at < text.chars + text.length; at++) {
        if (*at == '\0')
            fail_at(&p->lex, at, "expected text, found binary data (byte 0x00)");
        while (*at == '\n' && p->bytes.length && p->bytes.chars[p->bytes.length - 1] == '\r')
            p->bytes.length--;
        buffer_add_char(&p->bytes, *at);
    }
    return attr_string(p->cx, buffer_text(&p->bytes));
}

typedef struct {
    VEC(const Attr *) symbols, repeats;
} Mentions;

/* At the `(` after a symbol. Notes the places of the values that the call passes more than once. */
static void note_repeats(Parser *p, Mentions *mentions, const Attr *callee) {
    Map passed = {.arena = &p->scratch};
    const char *at = p->lex.at;
    for (int64_t position = 0; *at == (position ? ',' : '('); position++) {
        const char *start = skip_gap(&p->lex, at + 1);
        if (*start != '%')
            return;
        at = start + strcspn(start, " \t\r\n,)");
        void **slot = map_slot(&passed, context_name(p->cx, (Text){start, (size_t)(at - start)}));
        const Attr *repeat[] = {callee, attr_i64(p->cx, position)};
        if (*slot)
            VEC_PUSH(&p->scratch, &mentions->repeats, attr_array(p->cx, repeat, COUNT_OF(repeat)));
        *slot = mentions;
        at = skip_gap(&p->lex, at);
    }
}

/* A name that follows `%name =`, or that opens a line and has an operand, is surely an op's. */
static void check_spelling(Parser *p, const char *line) {
    const char *at = line;
    if (*at == '%') {
        at += strcspn(at, "=\n(\"");
        if (*at != '=')
            return;
        at = skip_gap(&p->lex, at + 1);
    }
    Text name = word_at(at);
    bool is_op = at != line || strncmp(at + name.length, " %", 2) == 0;
    if (is_op && is_of_closed_dialect(name) && older_custom_op(p, name)->kind == OP_UNKNOWN)
        fail_misspelt_op(p, name);
}

static Mentions find_mentions(Parser *p, Text text) {
    Mentions mentions = {0};
    for (const char *at = text.chars; at < text.chars + text.length; at = step_over(&p->lex, at)) {
        if (*at == '#' || *at == '!') {
            keep_alias(p, at);
        } else if (*at == '\n') {
            check_spelling(p, at + 1 + strspn(at + 1, " \t"));
        } else if (*at == '@' && at[-1] != ':' && (char_is(at[1], CHAR_LETTER) || at[1] == '"')) {
            p->lex.at = at;
            const Attr *symbol = parse_attr(p);
            VEC_PUSH(&p->scratch, &mentions.symbols, symbol);
            note_repeats(p, &mentions, symbol);
        }
    }
    return mentions;
}

static Text with_indentation(const Lexer *lex, Text text) {
    while (text.chars > lex->start && (text.chars[-1] == ' ' || text.chars[-1] == '\t'))
        text = (Text){text.chars - 1, text.length + 1};
    return text;
}

static Op *append_verbatim(Parser *p, Block *block, OpSpec spec, const Attr *text) {
    Op *op = op_create(p->cx, &spec);
    op_extras(p->cx, op)->verbatim = text;
    op_move(op, block, NULL);
    return op;
}

/* From the part of the function that was read before its body. */
static const Attr *declaration_attrs(Parser *p, const Draft *d) {
    static const char *const names[] = {"sym_name", "function_type", "sym_visibility"};
    const Attr *header = d->properties
                             ? d->properties
                             : checked_dictionary(p, d->at, d->attrs.items, d->attrs.count);
    const Attr *attrs = NULL;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        attrs = dictionary_with(p->cx, attrs, names[i], dictionary_get(header, names[i]));
    return dictionary_get(attrs, "sym_name") && dictionary_get(attrs, "function_type") ? attrs
                                                                                       : NULL;
}

void keep_as_text(Parser *p, const Draft *d, const char *start, Text unknown_op) {
    Context *cx = p->cx;
    SourceOffset offset = offset_of(&p->lex, start);
    const Attr *declared =
        d->info && d->info->kind == OP_FUNC_FUNC ? declaration_attrs(p, d) : NULL;
    Text text = {start, (size_t)(end_of_op(&p->lex, start) - start)};
    if (text.length == 0)
        fail_at(&p->lex, start, "this '}' closes nothing");
    Mentions mentions = find_mentions(p, text);
    advance_to(&p->lex, start + text.length);

    const char *what = declared ? text_format(&p->scratch, "@%s is",
                                              dictionary_get(declared, "sym_name")->text.chars)
                       : unknown_op.chars == d->at ? "it is"
                                                   : "the op that holds it is";
    if (unknown_op.length)
        context_report(cx, SEVERITY_WARNING, offset_of(&p->lex, unknown_op.chars),
                       "the custom syntax of '%.*s' is not known, so %s kept as written",
                       TEXT_ARGS(unknown_op), what);

    const Attr *attrs = dictionary_with(
        cx, NULL, "symbols", attr_array(cx, mentions.symbols.items, mentions.symbols.count));
    attrs = dictionary_with(cx, attrs, "repeats",
                            attr_array(cx, mentions.repeats.items, mentions.repeats.count));
    OpSpec spec = {op_info_unknown(cx, text_of("text")), offset, .attrs = attrs};
    append_verbatim(p, d->block, spec, verbatim_text(p, with_indentation(&p->lex, text)));
    spec = (OpSpec){op_info(OP_FUNC_FUNC), offset, .attrs = declared, .region_count = 1};
    if (declared)
        append_verbatim(p, d->block, spec, attr_string(cx, text_of("")));
}
