/* The op graph: ops in blocks in regions, joined by values with use lists.
 *
 * An op is one allocation, with its results, operands and regions behind it. Erasing unlinks it;
 * its memory stays valid until the context goes, so a stale pointer sees `block == NULL`. */
#ifndef PLOOPT_IR_OP_H
#define PLOOPT_IR_OP_H

#include "ir/attr.h"
#include "ir/op_table.h"
#include "ir/type.h"

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Op Op;
typedef struct Block Block;
typedef struct Use Use;

typedef struct {
    const Type *type;
    Use *uses;
    /* Without the %. Only a wish: the printer makes names unique and numbers the nameless.
     * Neighbouring results that share a name print as `%name:2`. */
    const Name *name;
    union {
        Op *op;
        Block *block;
    } owner;
    uint32_t id;         /* dense in the context */
    unsigned index : 30; /* among the results or arguments */
    unsigned is_named_in_source
        : 1; /* its wish then goes before those of values that passes made */
    unsigned is_argument : 1;
} Value;

struct Use {
    Value *value;
    Op *user;
    Use *next, **link; /* `link` is the pointer that points at this use */
};

typedef VEC(Value *) ValueVec;
typedef VEC(Op *) OpVec;

typedef struct {
    Value *const *items;
    size_t count;
} ValueList;

/* VALUES(a, b) lists its arguments; LIST_OF views a vector. */
#define VALUES(...)                                                                                \
    ((ValueList){(Value *[]){__VA_ARGS__}, sizeof((Value *[]){__VA_ARGS__}) / sizeof(Value *)})
#define LIST_OF(vec) ((ValueList){(vec).items, (vec).count})

typedef struct {
    Op *op;
    Block *first, *last;
} Region;

struct Block {
    Region *region;
    Block *next;
    Op *first, *last;
    Value **args;
    const Name *name; /* without the ^; may be NULL */
    uint32_t arg_count;
    bool is_numbered; /* whether its ops' `order` is current */
};

/* An ADOPTED op as its generic form spelt it. */
typedef struct {
    const Attr *properties, *attrs;
    const Attr *merged;  /* what the known op got for the two */
    bool is_verified;    /* from then on, a broken rule is a fault like any other */
    const char *refusal; /* the rule that it broke, if it was made an unknown op */
} GenericForm;

/* The input's loc(...), by the source offset of an op and by a block argument. An op that a pass
 * makes has the offset of its source, and so its location. */
typedef struct {
    Map of_offset, of_argument;
} Locations;

/* An offset as the key of a Map. */
static inline const void *offset_key(SourceOffset offset) {
    return (const void *)(uintptr_t)offset; /* NOLINT(performance-no-int-to-ptr) */
}

/* What few ops have. */
typedef struct {
    const Attr *properties; /* of an unknown op; a known op's are among its attributes */
    GenericForm *generic_form;
    /* A string that is printed in the op's place, which is then an unknown op without operands, or
     * the declaration of a function that such text defines: see syntax/verbatim.c. */
    const Attr *verbatim;
    const Attr *resources; /* on the outermost module: the file's {-# ... #-} section, as nested
                            * dictionaries in which a blob is its hex string */
    const Attr *location_aliases; /* on the outermost module: names and locations, in turn */
    const Locations *locations;   /* likewise */
    const Attr *kept_aliases;     /* likewise: names with their sigils and the text of their
                                   * definitions, for the aliases that verbatim text needs */
    Block **successors;
    size_t successor_count;
} OpExtras;

struct Op {
    const OpInfo *info;
    Block *block;
    Op *prev, *next;
    const Attr *attrs; /* a dictionary; NULL when empty */
    Use *operands;
    OpExtras *extras; /* may be NULL */
    SourceOffset offset;
    uint32_t id; /* dense in the context */
    uint32_t order;
    uint32_t operand_count, result_count, region_count;
};

typedef struct {
    const OpInfo *info;
    SourceOffset offset;
    ValueList operands; /* an item may be NULL, to be set later */
    TypeList results;
    const Attr *attrs;
    size_t region_count; /* they start empty */
} OpSpec;

/* A run of an op's operands. */
typedef struct {
    size_t start, count;
} OperandRange;

/* The op is in no block yet. */
Op *op_create(Context *cx, const OpSpec *spec);
OpExtras *op_extras(Context *cx, Op *op);

static inline OpKind op_kind(const Op *op) { return op->info->kind; }
static inline bool op_is(const Op *op, OpKind kind) { return op && op->info->kind == kind; }

/* Whether it has any of the traits. */
static inline bool op_has(const Op *op, uint32_t traits) {
    return (op->info->traits & traits) != 0;
}

static inline bool op_is_module(const Op *op) {
    return op_is(op, OP_BUILTIN_MODULE) || op_is(op, OP_GPU_MODULE);
}

static inline bool op_is_function(const Op *op) {
    return op_is(op, OP_FUNC_FUNC) || op_is(op, OP_GPU_FUNC);
}

static inline bool op_is_verbatim(const Op *op) { return op->extras && op->extras->verbatim; }

static inline Value *op_operand(const Op *op, size_t index) {
    assert(index < op->operand_count);
    return op->operands[index].value;
}

static inline Value *op_result(const Op *op, size_t index) {
    assert(index < op->result_count);
    return (Value *)(op + 1) + index;
}

static inline Region *op_region(const Op *op, size_t index) {
    assert(index < op->region_count);
    return (Region *)((Value *)(op + 1) + op->result_count) + index;
}

/* The entry block of its first region. */
static inline Block *op_body(const Op *op) { return op_region(op, 0)->first; }

static inline Op *block_parent(const Block *block) {
    return block && block->region ? block->region->op : NULL;
}

static inline Op *op_parent(const Op *op) { return block_parent(op->block); }

static inline const Attr *op_attr(const Op *op, const char *name) {
    return dictionary_get(op->attrs, name);
}

/* NULL removes it. */
void op_set_attr(Context *cx, Op *op, const char *name, const Attr *value);

/* One group of the operands, by the op's `operandSegmentSizes`. */
OperandRange op_segment(const Op *op, size_t segment);
ValueList op_operand_list(Arena *arena, const Op *op, OperandRange range);

static inline OperandRange op_operands_from(const Op *op, size_t start) {
    return (OperandRange){start, op->operand_count - start};
}

void use_set(Use *use, Value *value);
void op_set_operands(Context *cx, Op *op, ValueList operands);

/* Each takes the op out of its block first, if it is in one. A NULL `before` is the block's end. */
void op_move(Op *op, Block *block, Op *before);
static inline void op_move_before(Op *op, Op *anchor) { op_move(op, anchor->block, anchor); }
static inline void op_move_after(Op *op, Op *anchor) { op_move(op, anchor->block, anchor->next); }

/* Unlinks it and drops every use that it and its regions make. */
void op_erase(Op *op);
bool op_has_uses(const Op *op);

/* For two ops of one block. Constant time, but the first call after an insertion in the middle
 * of the block renumbers it. */
bool op_is_before(const Op *a, const Op *b);

/* Whether `inner` is `outer` or stands somewhere in its regions. */
bool op_contains(const Op *outer, const Op *inner);

/* `op` or the ancestor of it that stands directly in `block`, or NULL. */
Op *op_ancestor_in(const Op *op, const Block *block);

/* NULL for a block argument. */
static inline Op *value_op(const Value *value) {
    return value->is_argument ? NULL : value->owner.op;
}

static inline Block *value_block(const Value *value) {
    return value->is_argument ? value->owner.block : value->owner.op->block;
}

/* Whether it is defined in the regions of `op`. */
static inline bool value_is_inside(const Value *value, const Op *op) {
    return op_contains(op, block_parent(value_block(value)));
}

/* The value of an arith.constant, or NULL. */
const Attr *value_constant(const Value *value);
bool value_as_integer(const Value *value, int64_t *integer);
void value_replace_uses(Value *old, Value *replacement);

/* The block is in no region yet. */
Block *block_create(Context *cx);
Value *block_add_argument(Context *cx, Block *block, const Type *type);
void region_append(Region *region, Block *block);

/* Moves all the blocks of `from` to the empty `region`. */
void region_take(Region *region, Region *from);

/* The preorder successor within `root`, so that a walk is
 * `for (Op *op = root; op; op = walk_next(root, op))`. Walks only read: to rewrite, collect
 * the ops first. walk_past leaves out the regions of `op`. */
Op *walk_past(const Op *root, const Op *op);
Op *op_first_child(const Op *op);

/* Ops lie in memory much as they are walked, which a processor can't tell from a list. */
static inline void prefetch_later_ops(const Op *op) {
#ifdef __GNUC__
    enum { LOOKAHEAD = 2048, CACHE_LINE = 64, OP_SPAN = 3 * CACHE_LINE };
    for (uintptr_t offset = 0; offset < OP_SPAN; offset += CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)op + LOOKAHEAD + offset));
#endif
    (void)op;
}

static inline Op *walk_next(const Op *root, const Op *op) {
    prefetch_later_ops(op);
    Op *next = op->region_count ? op_first_child(op) : op == root ? NULL : op->next;
    return next ? next : walk_past(root, op);
}

static inline bool value_is_integer(const Value *value, int64_t wanted) {
    int64_t integer;
    return value_as_integer(value, &integer) && integer == wanted;
}

TypeList types_of_values(Arena *arena, ValueList values);

/* Whether one of the op's own operands is defined inside `scope`. */
bool op_has_operand_from(const Op *op, const Op *scope);

/* The number of ops in its regions, and 1 for itself. */
size_t op_size(const Op *root);

/* Erases an op of one result, whose users take the value instead. */
void op_replace(Op *op, Value *value);

#endif
