/* The state of printing one module, and the pieces that custom forms are printed with. */
#ifndef PLOOPT_SYNTAX_PRINTER_H
#define PLOOPT_SYNTAX_PRINTER_H

#include "ir/signature.h"
#include "ir/spelling.h"
#include "ir/value_map.h"
#include "syntax/syntax.h"

typedef struct Format Format;

typedef struct ValueLabel ValueLabel;

typedef struct {
    const Value *last_denied;     /* the last value that wished for this name in vain */
    const ValueLabel *last_label; /* what it got instead */
    const Value *holder;          /* the value in scope that prints under this name alone */
    uint32_t unit;                /* the last unit whose source has the name */
    bool is_taken;
} NameState;

/* A function, or whatever else has its values named together. */
typedef struct {
    const Op *root;
    uint32_t serial; /* 0 until its names have been surveyed */
    bool has_values;
    uint64_t next_result, next_argument, next_suffix; /* past all numbers that its names have */
} NamingUnit;

typedef struct {
    Context *cx;
    const PrintOptions *options;
    Buffer *out;
    Speller speller;
    Arena scratch;
    const Format *formats[OP_KIND_COUNT];
    size_t indent;
    bool allows_early_uses; /* whether a use may be printed before its definition here */

    /* names.c */
    NameState *names; /* by the id of a name */
    Arena label_arena;
    ValueMap labels; /* Value -> ValueLabel, for those that do not simply print their name */
    NamingUnit unit;
    uint32_t unit_count;

    /* aliases.c */
    Map aliases; /* a map or set -> the text of its alias */
} Printer;

static inline void put(Printer *pr, const char *text) { buffer_add(pr->out, text); }
static inline void put_char(Printer *pr, char c) { buffer_add_char(pr->out, c); }

/* For text that text_copy made, as that of names and types is. An arena pads what it allocates to
 * whole words, and copying those beats a call for text this short. */
static inline void put_padded(Printer *pr, Text text) {
    char *to = buffer_reserve(pr->out, text.length + ARENA_ALIGN);
    pr->out->length += text.length;
    for (size_t i = 0; i < text.length; i += ARENA_ALIGN)
        memcpy(to + i, text.chars + i, ARENA_ALIGN);
}

static inline void put_comma(Printer *pr, size_t position) {
    if (position > 0)
        put(pr, ", ");
}

static inline void print_attr(Printer *pr, const Attr *attr) { spell_attr(&pr->speller, attr); }

static inline void print_type(Printer *pr, const Type *type) {
    if (type->holds_map)
        spell_type(&pr->speller, type);
    else
        put_padded(pr, type->text);
}

/* Values: names.c */

void print_labelled_value(Printer *pr, const Value *value);

/* A use of a value, or the definition of a block argument. */
static inline void print_value(Printer *pr, const Value *value) {
    if (value->name && pr->names[value->name->id].holder == value) {
        put_char(pr, '%');
        put_padded(pr, value->name->text);
    } else {
        print_labelled_value(pr, value);
    }
}

/* `%a, %b:2 = ` */
void print_results(Printer *pr, const Op *op);

/* Frees the names of the op's results, or takes them back. */
void hold_result_names(Printer *pr, const Op *op, bool holds);
void release_region_names(Printer *pr, const Region *region);

/* Makes `borrower` print as `owner` did, which is a block argument that is out of scope by now.
 * A NULL `borrower` gives the name back. */
void lend_name(Printer *pr, const Value *owner, const Value *borrower);

/* Brackets the printing of an isolated op. The first returns what the second needs. */
NamingUnit enter_naming_unit(Printer *pr, const Op *root);
void leave_naming_unit(Printer *pr, NamingUnit outer);

/* Aliases: aliases.c */

/* Chooses the module's aliases and prints their definitions. */
void print_aliases(Printer *pr, const Op *module);

/* Whether affine.for spells this bound as a number or a value. */
bool is_simple_bound(const AffineMap *map);

/* Parts of ops: print_parts.c */

void print_operands(Printer *pr, const Op *op, OperandRange range);
void print_operand_types(Printer *pr, const Op *op, OperandRange range);
void print_result_types(Printer *pr, const Op *op);

/* `(%a, %b)` */
void print_operands_in(Printer *pr, char open, const Op *op, OperandRange range);

/* `%a, %b : t, u` */
void print_typed_operands(Printer *pr, const Op *op, OperandRange range);

/* `(t, u) -> v` */
void print_function_type(Printer *pr, const Op *op);

/* ` -> t` or ` -> (t, u)`, if there are results. */
void print_arrow(Printer *pr, const Op *op, bool in_parens);

/* `1, %a`: the list, with the operands from `start` on in the place of its dynamic entries. */
void print_mixed_list(Printer *pr, const Op *op, const Attr *list, size_t start);
void print_integer_list(Printer *pr, const Attr *list);

/* ` {...}` after `keyword`, if any attribute is left that the op's format does not name. */
void print_attrs(Printer *pr, const Op *op, const char *keyword);

/* `%a: t` */
void print_argument(Printer *pr, const Value *argument);

/* ` (%i, %j)` */
void print_induction_variables(Printer *pr, const Op *op, size_t count);

/* `(%a = %x, %b = %y)`, for the body's arguments from `first_argument` on. */
void print_assignments(Printer *pr, const Op *op, OperandRange range, size_t first_argument);

/* ` keyword(%a = %x) -> (t)`, if the op has results. Its last operands initialize them. */
void print_carried_values(Printer *pr, const Op *op, const char *keyword);

/* Affine maps over values: subscripts.c */

typedef struct {
    Printer *pr;
    AffineMap map;
    const Value **dims, **symbols;
} AppliedMap;

/* The map, with the operands from `start` on in the place of its inputs. */
AppliedMap applied_map_of(Printer *pr, const Op *op, const AffineMap *map, size_t start);

/* `count` of its results. */
void print_value_map(AppliedMap *applied, size_t first, size_t count);

/* Both, for all the results. */
void print_subscripts(Printer *pr, const Op *op, const AffineMap *map, size_t start);

/* Ops and regions: printer.c */

/* NULL for an op that is printed in generic form. */
const Format *printer_format(Printer *pr, const Op *op);
void print_newline(Printer *pr);

/* An op without the `%name =` before it. */
void print_after_results(Printer *pr, const Op *op);
void print_successor(Printer *pr, const Block *block);

/* `{...}`. A body goes without its entry block's label and a terminator that the reader adds. */
void print_region(Printer *pr, const Region *region);
void print_body(Printer *pr, const Region *region);

#endif
