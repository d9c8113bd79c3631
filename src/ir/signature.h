/* What operands, results, attributes, regions and successors a known op has. The signature column
 * of ops.def is a list of words:
 *
 *   index        a group of operands, or after `->` of results, with a rule for their types
 *   =0           ... of the type of operand group 0; element(0) and bools(0) derive a type from it,
 *                and `r` in the place of the number is the first result
 *   step:index   an attribute and its rule
 *   {scf.yield}  a region of one block with that terminator; {} has none, and {scf.yield+} may have
 *                more blocks, joined by branches
 *   ^            a successor
 *
 * A `*` after a word means any number. A `?` means at most one, or a region that may be empty. */
#ifndef PLOOPT_IR_SIGNATURE_H
#define PLOOPT_IR_SIGNATURE_H

#include "ir/op.h"

enum { MAX_GROUPS = 6, MAX_ATTR_PATTERNS = 8, MAX_REGION_PATTERNS = 2, FROM_RESULT = -1 };

typedef enum { ARITY_ONE, ARITY_OPTIONAL, ARITY_ANY } Arity;

typedef enum {
    RULE_ANY,
    RULE_INDEX,
    RULE_I1,
    RULE_INTEGER,  /* signless, or index */
    RULE_INTEGERS, /* those, or a vector or tensor of them */
    RULE_FLOATS,
    RULE_MEMREF, /* ranked */
    RULE_ANY_MEMREF,
    RULE_TENSOR, /* ranked */
    RULE_ANY_TENSOR,
    RULE_VECTOR,
    RULE_SHAPED,
    RULE_FUNCTION,
    RULE_COMPLEX, /* of floats */
    /* These derive the type from another. */
    RULE_SAME,
    RULE_ELEMENT,
    RULE_BOOLS,
} TypeRule;

typedef struct {
    TypeRule rule;
    Arity arity;
    int source; /* a group of operands, or FROM_RESULT */
} TypePattern;

typedef struct {
    TypePattern items[MAX_GROUPS];
    size_t count;
    size_t fixed_count; /* of the groups that hold exactly one value */
    size_t most_count;  /* of the values in all groups */
} TypePatterns;

typedef enum {
    SHAPE_ANY,
    SHAPE_PLAIN,    /* any attribute of the rule's kind */
    SHAPE_INTEGER,  /* of the rule's width */
    SHAPE_POWER,    /* the same, and a power of two */
    SHAPE_ENUM,     /* an integer that numbers one of the rule's words */
    SHAPE_FLAGS,    /* #family<word, word> */
    SHAPE_CHOICE,   /* #family<word> */
    SHAPE_NAME,     /* a string that is spelt as a symbol */
    SHAPE_FUNCTION, /* a function type */
    SHAPE_LIST,     /* a dense array of the rule's width */
    SHAPE_ARRAY,    /* an array of the rule's kind */
    SHAPE_GROUPS,   /* an array of arrays of integers */
    SHAPE_INTEGERS, /* anything that attr_list_integer reads */
} AttrShape;

typedef struct {
    const char *name, *description;
    AttrShape shape;
    AttrKind kind;
    unsigned width;           /* 0 for index */
    const char *const *words; /* NULL ends them */
    const char *family;
} AttrRule;

typedef struct {
    const Name *name;
    const AttrRule *rule;
    bool is_optional;
} AttrPattern;

typedef struct {
    OpKind terminator; /* OP_UNKNOWN for none */
    Arity arity;
    bool may_branch;
} RegionPattern;

struct Signature {
    TypePatterns operands, results;
    AttrPattern attrs[MAX_ATTR_PATTERNS];
    RegionPattern regions[MAX_REGION_PATTERNS];
    size_t attr_count, region_count, successor_count; /* only the last of them may repeat */
    bool has_any_successors;
    const Name *segments; /* "operandSegmentSizes" if the op needs it, otherwise NULL */
};

const Signature *signature_compile(Context *cx, OpKind kind);

/* For a known kind. */
static inline const Signature *signature_of(Context *cx, OpKind kind) {
    const Signature *known = cx->signatures ? cx->signatures[kind] : NULL;
    return known ? known : signature_compile(cx, kind);
}

const AttrRule *attr_rule_named(Text name);
bool attr_fits_rule(const Attr *attr, const AttrRule *rule);

/* The position of `word` among the rule's words, or -1. */
int attr_rule_find_word(const AttrRule *rule, Text word);

static inline size_t enum_position(const Attr *attr) {
    return attr->type->width == 1 ? attr->integer != 0 : (size_t)attr->integer;
}

static inline const Attr *op_attr_named(const Op *op, const Name *name) {
    for (size_t i = 0; op->attrs && i < op->attrs->count; i++)
        if (op->attrs->entries[i].name == name)
            return op->attrs->entries[i].value;
    return NULL;
}

/* Divides `count` values among groups of which at most one varies in size. */
static inline void divide_among(const TypePatterns *patterns, size_t count, OperandRange *groups) {
    size_t start = 0;
    for (size_t i = 0; i < patterns->count; start += groups[i++].count) {
        bool is_fixed = patterns->items[i].arity == ARITY_ONE;
        groups[i] = (OperandRange){start, is_fixed ? 1 : count - patterns->fixed_count};
    }
}

/* The op's operand count, and its segment sizes if it has any, must suit the signature. */
void signature_groups(const Signature *signature, const Op *op, OperandRange *groups);

/* What a rule from RULE_SAME on makes of a type. */
const Type *derived_type(Context *cx, TypeRule rule, const Type *source);

static inline const RegionPattern *region_pattern(const Signature *signature, size_t region) {
    size_t last = signature->region_count - 1;
    return &signature->regions[region < last ? region : last];
}

#endif
