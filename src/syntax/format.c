/* Compiles the syntax column of ops.def. A malformed string is a bug, and asserts. */
#include "syntax/format.h"

typedef struct {
    Arena *arena;
    Format *format;
    const char *at;
} Compiler;

static Text take_name(Compiler *c) {
    Text name = {c->at, (size_t)(skip_class(c->at, CHAR_LETTER) - c->at)};
    c->at += name.length;
    return name;
}

static size_t take_digit(Compiler *c) {
    assert(char_is(*c->at, CHAR_DIGIT));
    return (size_t)(*c->at++ - '0');
}

static const AttrPattern *take_attr(Compiler *c) {
    Format *format = c->format;
    Text name = take_name(c);
    if (*c->at == '.') {
        c->at++;
        name.length += 1 + take_name(c).length;
    }
    const AttrPattern *attr = format->signature->attrs;
    const AttrPattern *end = attr + format->signature->attr_count;
    while (attr < end && !text_equal(attr->name->text, name))
        attr++;
    assert(attr < end && format->spelt_count < COUNT_OF(format->spelt));
    format->spelt[format->spelt_count++] = attr->name;
    return attr;
}

static const Form *form_named(Text name) {
    const Form *const tables[] = {basic_forms,  control_forms, affine_forms, memref_forms,
                                  linalg_forms, vector_forms,  gpu_forms,    hlo_forms};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const Form *form = tables[i]; form->name; form++)
            if (text_is(name, form->name))
                return form;
    return NULL;
}

static Step take_form(Compiler *c) {
    Step step = {.kind = STEP_FORM, .form = form_named(take_name(c))};
    assert(step.form);
    while (*c->at++ == ' ') {
        const AttrPattern *attr = take_attr(c);
        step.attr = step.attr ? step.attr : attr;
    }
    return step;
}

static Step take_attr_step(Compiler *c) {
    const AttrPattern *attr = take_attr(c);
    if (*c->at != '$')
        return (Step){.kind = STEP_ATTR, .attr = attr};
    c->at++;
    return (Step){.kind = STEP_FILLED_ATTR, .attr = attr, .index = take_digit(c)};
}

static Step take_literal(Compiler *c) {
    const char *start = c->at - 1;
    if (char_is(*start, CHAR_LETTER))
        take_name(c);
    else if (*start == '-')
        c->at++;
    Text text = text_copy(c->arena, (Text){start, (size_t)(c->at - start)});
    return (Step){.kind = STEP_LITERAL, .text = text};
}

static Step take_step(Compiler *c) {
    switch (*c->at++) {
    case '$':
        return (Step){.kind = STEP_OPERANDS, .index = take_digit(c)};
    case 'T':
        return (Step){.kind = STEP_TYPES, .index = take_digit(c)};
    case '^':
        return (Step){.kind = STEP_SUCCESSOR, .index = take_digit(c)};
    case 'G':
        return (Step){.kind = STEP_REGION, .index = take_digit(c)};
    case 'B':
        return (Step){.kind = STEP_BODY, .index = take_digit(c)};
    case 'R':
        return (Step){.kind = STEP_RESULT_TYPES};
    case 'S':
        return (Step){.kind = STEP_FUNCTION_TYPE};
    case 'A':
        return (Step){.kind = STEP_DICTIONARY};
    case '{':
        return (Step){.kind = STEP_OPTIONAL};
    case '@':
        return take_attr_step(c);
    case '<':
        return *c->at == '@' ? take_literal(c) : take_form(c);
    default:
        return take_literal(c);
    }
}

const Format *format_compile(Context *cx, Arena *arena, const OpInfo *info) {
    Format *format = ARENA_NEW(arena, Format);
    format->name = text_copy(arena, info->name);
    format->signature = signature_of(cx, info->kind);
    if (format->signature->segments)
        format->spelt[format->spelt_count++] = format->signature->segments;
    Compiler c = {arena, format, info->syntax};
    VEC(Step) steps = {0};
    size_t optional = 0;
    bool is_spaced = c.at[c.at[0] == '{'] != '(';
    while (*c.at) {
        if (*c.at == ' ') {
            is_spaced = true;
            c.at++;
        } else if (*c.at == '}') {
            assert(steps.items && steps.items[optional].kind == STEP_OPTIONAL);
            steps.items[optional].index = steps.count - optional - 1;
            c.at++;
        } else {
            Step step = take_step(&c);
            step.is_spaced = is_spaced;
            if (step.kind == STEP_LITERAL)
                step.printed =
                    is_spaced ? text_of(text_format(arena, " %s", step.text.chars)) : step.text;
            is_spaced &= step.kind == STEP_OPTIONAL;
            optional = step.kind == STEP_OPTIONAL ? steps.count : optional;
            VEC_PUSH(arena, &steps, step);
        }
    }
    VEC_PUSH(arena, &steps, (Step){.kind = STEP_END});
    format->steps = steps.items;
    return format;
}
