/* The custom syntax of an op: one string in ops.def, compiled to steps that the parser and the
 * printer both replay.
 *
 *   $0        operand group 0 of the signature         T0     its types
 *   R         the result types                         S      (operand types) -> result types
 *   @name     an attribute, spelt as its rule says     A      the attributes not named elsewhere
 *   @name$1   a list or map with group 1 filled in     ^0     a successor
 *   G0        a region, with its block arguments       B0     a region whose arguments came before
 *   {...}     present if what it holds is not empty    <f a>  the hand-written form f, which spells
 *                                                             the attribute a
 *
 * All else is literal. Spaces are printed where they stand, unless what follows is empty, and one
 * is implied at the start, except before `(`. Result types that are not spelt follow from the
 * signature. */
#ifndef PLOOPT_SYNTAX_FORMAT_H
#define PLOOPT_SYNTAX_FORMAT_H

#include "syntax/parser.h"
#include "syntax/printer.h"

typedef struct Step Step;

/* A piece of syntax that no directive covers. It prints its own leading space. */
typedef struct {
    const char *name;
    void (*parse)(Parser *p, Draft *d, const Step *step);
    void (*print)(Printer *pr, const Op *op, const Step *step);
} Form;

/* A row without a name ends each table. */
extern const Form basic_forms[], control_forms[], affine_forms[], memref_forms[], linalg_forms[],
    vector_forms[], gpu_forms[], hlo_forms[];

typedef enum {
    STEP_END,
    STEP_LITERAL,
    STEP_OPERANDS,
    STEP_TYPES,
    STEP_RESULT_TYPES,
    STEP_FUNCTION_TYPE,
    STEP_ATTR,
    STEP_FILLED_ATTR,
    STEP_DICTIONARY,
    STEP_SUCCESSOR,
    STEP_REGION,
    STEP_BODY,
    STEP_OPTIONAL,
    STEP_FORM,
} StepKind;

struct Step {
    StepKind kind;
    bool is_spaced;
    size_t index;            /* of a group, region or successor; the steps that an optional holds */
    Text text;               /* of a literal; NUL-terminated */
    Text printed;            /* the same, after its space if it has one */
    const AttrPattern *attr; /* for a form, the first that it spells, or NULL */
    const Form *form;
};

struct Format {
    const Signature *signature;
    Text name; /* of the op, in the arena */
    const Step *steps;
    const Name *spelt[MAX_ATTR_PATTERNS + 1]; /* the attributes that `A` leaves out */
    size_t spelt_count;
};

/* For an op that has a custom syntax. */
const Format *format_compile(Context *cx, Arena *arena, const OpInfo *info);

/* Whether the attribute has a place of its own in the format, which may be NULL. */
static inline bool format_spells(const Format *format, const Name *name) {
    for (size_t i = 0; format && i < format->spelt_count; i++)
        if (format->spelt[i] == name)
            return true;
    return false;
}

void parse_format(Parser *p, Draft *d);
void print_format(Printer *pr, const Op *op, const Format *format);

/* The first attribute that a form spells. */
static inline void draft_add_spelt_attr(Parser *p, Draft *d, const Step *step, const Attr *value) {
    VEC_PUSH(&p->scratch, &d->attrs, (NamedAttr){step->attr->name, value});
}

static inline const Attr *op_spelt_attr(const Op *op, const Step *step) {
    return op_attr_named(op, step->attr->name);
}

/* For a form that only infers. */
static inline void print_nothing(Printer *pr, const Op *op, const Step *step) {
    (void)pr, (void)op, (void)step;
}

/* `(` ((`%name` `:`)? type dictionary?),* `)`. Adds the types to the draft's results. */
void parse_parameters(Parser *p, Draft *d, const char *attrs_name, bool may_have_names);

/* One of the rule's words, bare or in quotes. */
const Attr *parse_enum(Parser *p, const AttrRule *rule);

/* `1, 2` up to a closing bracket. */
const Attr *parse_static_list(Parser *p, unsigned width);

#endif
