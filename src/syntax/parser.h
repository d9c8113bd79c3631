/* The state of reading one module, and the pieces of grammar that custom forms are made of.
 * Each parse_ function starts at the current token and leaves the next one current. */
#ifndef PLOOPT_SYNTAX_PARSER_H
#define PLOOPT_SYNTAX_PARSER_H

#include "ir/limits.h"
#include "ir/op.h"
#include "ir/signature.h"
#include "syntax/lexer.h"

typedef struct Binding Binding;
typedef struct Forward Forward;
typedef struct Label Label;
typedef struct Format Format;

typedef VEC(const Type *) TypeVec;
typedef VEC(int64_t) NumberVec;

/* A value's definition: `%name`, or `%name:count` among results. */
typedef struct {
    const Name *name;
    const char *at;
    const Type *type;     /* of an argument */
    const Attr *location; /* likewise; may be NULL */
    size_t count;
} Definition;

typedef struct {
    Value *value;
    const char *at;
} Operand;

typedef VEC(Operand) OperandVec;

/* An op that is being read. There is one draft for each level of nesting, used over and over. */
typedef struct {
    const OpInfo *info;
    const Format *format; /* NULL for the generic form */
    const char *at;
    Block *block; /* where the op will go */
    bool has_written_attrs;
    const Attr *properties;
    VEC(Definition) names;
    VEC(Definition) arguments; /* of the next region's entry block */
    OperandVec operands;
    OperandRange groups[MAX_GROUPS]; /* of a custom form, numbered as in the signature */
    TypeVec results;
    VEC(NamedAttr) attrs;
    VEC(Region) regions;
    VEC(Block *) successors;
} Draft;

/* A type and where the input spelt it, so that the same spelling need not be parsed again. */
typedef struct {
    Text spelling;
    const Type *type;
} RecentType;

/* A short name, with its characters packed into a number. */
typedef struct {
    uint64_t packed;
    const Name *name;
} RecentName;

/* A few attributes in the order that they were read, and their dictionary. */
typedef struct {
    NamedAttr entries[4];
    const Attr *dictionary;
} RecentDictionary;

/* Where the input defines an alias. */
typedef struct {
    Text name, definition; /* both start at the sigil */
} AliasSource;

enum { RECENT_TYPE_COUNT = 256, RECENT_NAME_BITS = 9, RECENT_DICTIONARY_COUNT = 64 };

typedef struct {
    Lexer lex;
    Context *cx;
    Arena scratch;
    HashSet op_spellings;
    RecentType recent_types[RECENT_TYPE_COUNT];

    Draft *drafts[MAX_NESTING + 2];
    unsigned region_depth, attr_depth;

    /* Lists that nest. Each user pushes its items, and pops them when it is done. */
    TypeVec types;
    VEC(const Attr *) items;
    VEC(NamedAttr) entries;

    /* Lists that do not nest. */
    NumberVec numbers;
    ValueVec values;
    OperandVec dims, symbols;
    VEC(Text) input_names;
    VEC(const AffineExpr *) exprs;
    VEC(bool) equalities;
    Buffer bytes;

    RecentDictionary recent_dictionaries[RECENT_DICTIONARY_COUNT];

    /* scope.c */
    RecentName recent_names[1 << RECENT_NAME_BITS];
    Binding *bindings; /* by the id of a name */
    size_t binding_count;
    VEC(const Name *) defined;
    VEC(Forward *) forwards;
    Map labels_by_name;
    VEC(Label *) labels;

    /* foreign.c */
    Map attr_aliases, type_aliases;
    VEC(const Attr *) location_aliases;
    VEC(Text) early_location_uses;
    size_t expanded_length;
    Locations locations;
    VEC(AliasSource) alias_sources;
    Map kept_aliases; /* a set of names, with their sigils */

    /* verbatim.c */
    Text unknown_op;         /* the name that stopped the reading of an op, if one did */
    const Block *text_block; /* a module in which text has defined values */

    /* forms_linalg.c */
    Map iterator_lists; /* an array of strings -> the same as enums */
} Parser;

/* Types: parse_type.c */

const Type *parse_type(Parser *p);

/* The same, but quicker if it is spelt as `likely` is, which may be NULL. */
const Type *parse_likely_type(Parser *p, const Type *likely);

/* `a, b` */
void parse_types(Parser *p, TypeVec *types);

/* `a` or `(a, b)`, as after an arrow. */
void parse_result_types(Parser *p, TypeVec *types);

const Type *parse_function_type(Parser *p);

/* Whether the word alone is a type. */
bool is_scalar_type_name(Parser *p, Text word);

/* A size, stride or offset: a number or `?`. */
int64_t parse_extent(Parser *p);

/* Brackets the reading of a type or attribute that holds others. */
void enter_nested(Parser *p);
static inline void leave_nested(Parser *p) { p->attr_depth--; }

/* Attributes: parse_attr.c and parse_number.c */

const Attr *parse_attr(Parser *p);

/* `{...}` or an alias of one. NULL if it is empty. */
const Attr *parse_dictionary(Parser *p);

/* Fails at `at` if two entries share a name. NULL if there are none. */
const Attr *checked_dictionary(Parser *p, const char *at, const NamedAttr *entries, size_t count);

/* `@name`. The text is valid until the next string is read. */
Text parse_symbol_name(Parser *p);

/* `[1, 2]`, into `p->numbers`. */
void parse_integer_list(Parser *p);

/* A number with an optional `: type`. */
const Attr *parse_number_attr(Parser *p);

/* The bits of a number or boolean whose type is known. */
uint64_t parse_element(Parser *p, const Type *type);

/* dense<...>, dense_resource<...> or sparse<...>, with `: type` after it unless one is given. */
const Attr *parse_elements(Parser *p, const Type *type);

/* What follows the word `array`. */
const Attr *parse_dense_array(Parser *p);

/* Affine maps: parse_affine.c */

/* `(d0)[s0] -> (...)` or `(d0)[s0] : (...)` */
const Attr *parse_bare_map(Parser *p);
const Attr *parse_bare_set(Parser *p);

/* A map over values, as in `%i + symbol(%n)`: begin, read each result, and finish, which adds the
 * values to the operands. */
void begin_value_map(Parser *p);
void parse_value_map_result(Parser *p);
const Attr *finish_value_map(Parser *p, Draft *d);

/* All three, for a list that `]` ends. */
const Attr *parse_subscripts(Parser *p, Draft *d);

/* Aliases, locations, resources and other dialects' text: foreign.c */

void parse_alias_definition(Parser *p);

/* At `!` and at `#`. */
const Type *parse_named_type(Parser *p);
const Attr *parse_named_attr(Parser *p);

/* Keeps the text from `start` to the bracket that closes the current one. */
Text parse_bracketed_text(Parser *p, const char *start);

/* The `loc(...)` that may follow an op or an argument, or NULL. */
const Attr *parse_optional_location(Parser *p);
void check_location_aliases(Parser *p);

/* Notes that verbatim text has the `#` or `!` at `at`, and gives the definitions that it needs. */
void keep_alias(Parser *p, const char *at);
const Attr *kept_aliases(Parser *p);

/* `{-# ... #-}`, merged into `earlier`. */
const Attr *parse_resources(Parser *p, const Attr *earlier);

/* Values and blocks: scope.c */

/* A value that is not defined yet gets a stand-in, which takes the first type asked of it. */
Operand parse_use(Parser *p);
void settle_type(Parser *p, Operand operand, const Type *type);

static inline void require_type(Parser *p, Operand operand, const Type *type) {
    if (operand.value->type != type)
        settle_type(p, operand, type);
}

Definition parse_definition(Parser *p);
void define_values(Parser *p, const Definition *definition, Value *first);

/* Puts definitions in the place of the stand-ins made since there were `count`. */
void resolve_forwards(Parser *p, size_t count);

Block *parse_successor(Parser *p);

/* The `^name` that starts a block. */
Block *parse_label(Parser *p);

typedef struct {
    size_t defined, labels;
} Scope;

static inline Scope open_scope(const Parser *p) {
    return (Scope){p->defined.count, p->labels.count};
}

void close_scope(Parser *p, Scope scope);

/* The same for a scope that was not read to its end, so that a block may be missing. */
void abandon_scope(Parser *p, Scope scope);

/* Text that is not understood: verbatim.c */

/* Whether all the ops of the name's dialect are known. */
bool is_of_closed_dialect(Text name);
const Attr *verbatim_text(Parser *p, Text text);

/* Reads the op at `start` as text. The draft holds what was read before the unknown op, whose
 * name is empty where an earlier warning covers this op too. */
void keep_as_text(Parser *p, const Draft *d, const char *start, Text unknown_op);

/* Parts of ops: draft.c */

static inline OperandRange parse_operand(Parser *p, Draft *d) {
    Operand operand = parse_use(p);
    VEC_PUSH(&p->scratch, &d->operands, operand);
    return (OperandRange){d->operands.count - 1, 1};
}

static inline OperandRange operands_since(const Draft *d, size_t start) {
    return (OperandRange){start, d->operands.count - start};
}

/* `%a, %b`, or nothing. */
OperandRange parse_operands(Parser *p, Draft *d);

/* Operands of type index, between `open` and its closing bracket. */
OperandRange parse_indices(Parser *p, Draft *d, char open);

/* `%a, %b : t, u`, or nothing. */
OperandRange parse_typed_operands(Parser *p, Draft *d);

/* `1, %a` up to a closing bracket. Returns the static list and adds the operands. */
const Attr *parse_mixed_list(Parser *p, Draft *d);

/* `(%a = %x, %b = %y)`. Adds the arguments, still without types, and the operands. */
OperandRange parse_assignments(Parser *p, Draft *d);

/* `%i`, and `(%i, %j)`. They add arguments of type index. */
void parse_induction_variable(Parser *p, Draft *d);
size_t parse_induction_variables(Parser *p, Draft *d);

/* `%a: type`, and a list of them in parentheses. */
void parse_argument(Parser *p, Draft *d);
void parse_arguments(Parser *p, Draft *d);

/* `keyword(%a = %x) -> (type)`, if it is there. */
OperandRange parse_carried_values(Parser *p, Draft *d, const char *keyword);

static inline void require_types(Parser *p, Draft *d, OperandRange range, const Type *type) {
    for (size_t i = 0; i < range.count; i++)
        require_type(p, d->operands.items[range.start + i], type);
}

/* Reads a type for each operand. */
void parse_operand_types(Parser *p, Draft *d, OperandRange range);

/* Gives the operands one type each. `at` is where the types are written. */
void match_types(Parser *p, Draft *d, OperandRange range, TypeList types, const char *at);

/* The same for what parse_assignments read last, and for its arguments. */
void match_assignments(Parser *p, Draft *d, OperandRange range, TypeList types, const char *at);

/* `(a, b) -> c`, for all the operands and results. */
void parse_signature(Parser *p, Draft *d);
void parse_optional_results(Parser *p, Draft *d);

/* `{...}` if it is there, and the same after a keyword. */
void parse_attrs(Parser *p, Draft *d);
void parse_attrs_after(Parser *p, Draft *d, const char *keyword);

static inline void draft_add_result(Parser *p, Draft *d, const Type *type) {
    VEC_PUSH(&p->scratch, &d->results, type);
}

static inline TypeList draft_results(const Draft *d) {
    return (TypeList){d->results.items, d->results.count};
}

static inline const Type *draft_operand_type(const Draft *d, size_t index) {
    return d->operands.items[index].value->type;
}

/* A result for each of these operands that is a tensor. */
void draft_add_tensor_results(Parser *p, Draft *d, OperandRange outputs);

void draft_add_attr(Parser *p, Draft *d, const char *name, const Attr *value);
void draft_add_attrs(Parser *p, Draft *d, const Attr *dictionary);

/* linalg.generic's custom form has strings for its iterator types: forms_linalg.c */
const Attr *iterators_as_enums(Parser *p, const Attr *iterators);

/* Ops and regions: parser.c */

/* `{...}`. Its entry block takes the draft's arguments. */
void parse_region(Parser *p, Draft *d);

/* The same, adding the terminator that a custom form may leave out. */
void parse_body(Parser *p, Draft *d);

_Noreturn void fail_misspelt_op(Parser *p, Text name);

/* An op's name, bare. */
const OpInfo *parse_op_name(Parser *p);

/* Gives an op that was just read the one shape that the IR has for it: normalize.c */
void normalize_attrs(Parser *p, Draft *d);
void normalize_op(Parser *p, const Draft *d, Op *op);

/* Adds an op that the text only implies to the end of `block`. */
Op *append_implied_op(Parser *p, const Draft *d, Block *block, OpSpec spec);

#endif
