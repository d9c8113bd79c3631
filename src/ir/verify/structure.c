/* Holds a known op to its signature. */
#include "ir/verify/verify.h"

static bool is_plain_integer(const Type *type) {
    return type_is_integer_or_index(type) && type->signedness == SIGNLESS;
}

static const Type *elementwise_type(const Type *type) {
    return type->kind == TYPE_VECTOR || type->kind == TYPE_TENSOR ? type->element : type;
}

static inline bool fits_rule(const Type *type, TypeRule rule) {
    switch (rule) {
    case RULE_INDEX:
        return type->kind == TYPE_INDEX;
    case RULE_I1:
        return is_plain_integer(type) && type->width == 1;
    case RULE_INTEGER:
        return is_plain_integer(type);
    case RULE_INTEGERS:
        return is_plain_integer(elementwise_type(type));
    case RULE_FLOATS:
        return elementwise_type(type)->kind == TYPE_FLOAT;
    case RULE_MEMREF:
    case RULE_ANY_MEMREF:
        return type->kind == TYPE_MEMREF && (type->rank != UNRANKED || rule == RULE_ANY_MEMREF);
    case RULE_TENSOR:
    case RULE_ANY_TENSOR:
        return type->kind == TYPE_TENSOR && (type->rank != UNRANKED || rule == RULE_ANY_TENSOR);
    case RULE_VECTOR:
        return type->kind == TYPE_VECTOR;
    case RULE_SHAPED:
        return type_is_shaped(type) && type->rank != UNRANKED;
    case RULE_COMPLEX:
        return type->kind == TYPE_COMPLEX && type->element->kind == TYPE_FLOAT;
    case RULE_FUNCTION:
        return type->kind == TYPE_FUNCTION;
    default:
        return true;
    }
}

static const char *describe_rule(TypeRule rule) {
    static const char *const descriptions[] = {
        [RULE_INDEX] = "index",
        [RULE_I1] = "i1",
        [RULE_INTEGER] = "a signless integer or index",
        [RULE_INTEGERS] = "a signless integer or index, or a vector or tensor of those",
        [RULE_FLOATS] = "a float, or a vector or tensor of floats",
        [RULE_MEMREF] = "a ranked memref",
        [RULE_ANY_MEMREF] = "a memref",
        [RULE_TENSOR] = "a ranked tensor",
        [RULE_ANY_TENSOR] = "a tensor",
        [RULE_VECTOR] = "a vector",
        [RULE_SHAPED] = "a ranked memref or tensor",
        [RULE_FUNCTION] = "a function",
        [RULE_COMPLEX] = "a complex number of floats",
    };
    return descriptions[rule];
}

static inline void check_types(const Verifier *v, const TypePatterns *patterns,
                               const OperandRange *groups, bool are_results) {
    const Op *op = v->op;
    for (size_t g = 0; g < patterns->count; g++) {
        const TypePattern *pattern = &patterns->items[g];
        const Type *wanted = NULL;
        if (pattern->rule >= RULE_SAME) {
            wanted = pattern->source == FROM_RESULT
                         ? result_type(op, 0)
                         : operand_type(op, v->groups[pattern->source].start);
            wanted =
                pattern->rule == RULE_SAME ? wanted : derived_type(v->cx, pattern->rule, wanted);
        }
        for (size_t i = groups[g].start; i < groups[g].start + groups[g].count; i++) {
            const Type *type = are_results ? result_type(op, i) : operand_type(op, i);
            if (wanted ? type != wanted : !fits_rule(type, pattern->rule))
                reject(v, "needs %s %zu to be %s, but it is %s", are_results ? "result" : "operand",
                       i + 1, wanted ? wanted->text.chars : describe_rule(pattern->rule),
                       type->text.chars);
        }
    }
}

static inline void check_count(const Verifier *v, const char *what, const TypePatterns *patterns,
                               size_t count) {
    if (patterns->fixed_count == patterns->most_count)
        require_count(v, what, count, patterns->fixed_count);
    else if (count < patterns->fixed_count || count > patterns->most_count)
        reject(v, "has too %s %s: %zu", count < patterns->fixed_count ? "few" : "many", what,
               count);
}

static void check_segments(const Verifier *v, const Signature *signature) {
    const Attr *sizes = op_attr_named(v->op, signature->segments);
    const TypePatterns *patterns = &signature->operands;
    if (!sizes || sizes->kind != ATTR_DENSE_ARRAY || sizes->type->kind != TYPE_INTEGER ||
        sizes->type->width != 32 || sizes->count != patterns->count)
        reject(v, "needs 'operandSegmentSizes' to be an array<i32> of %zu sizes", patterns->count);
    int64_t total = 0;
    for (size_t i = 0; i < sizes->count; i++) {
        Arity arity = patterns->items[i].arity;
        int64_t size = sizes->numbers[i];
        if (size < (arity == ARITY_ONE) || (size > 1 && arity != ARITY_ANY))
            reject(v, "cannot have %d operands in segment %zu", (int)size, i + 1);
        total += size;
    }
    require_count(v, "operands for its 'operandSegmentSizes'", v->op->operand_count, (size_t)total);
}

static void check_attrs(const Verifier *v, const Signature *signature) {
    for (size_t i = 0; i < signature->attr_count; i++) {
        const AttrPattern *pattern = &signature->attrs[i];
        const Attr *attr = op_attr_named(v->op, pattern->name);
        if (!attr && !pattern->is_optional)
            reject(v, "needs the attribute '%s': %s", pattern->name->text.chars,
                   pattern->rule->description);
        if (attr && !attr_fits_rule(attr, pattern->rule))
            reject(v, "needs the attribute '%s' to be %s", pattern->name->text.chars,
                   pattern->rule->description);
    }
}

static bool may_end_block(const Op *owner, const RegionPattern *pattern, const Op *last) {
    if (pattern->terminator == OP_UNKNOWN)
        return !last || !op_has(last, TERMINATOR);
    if (!last || op_is(last, pattern->terminator))
        return last != NULL;
    return pattern->may_branch &&
           (op_is(last, OP_UNKNOWN) || op_is(last, OP_CF_BR) || op_is(last, OP_CF_COND_BR) ||
            op_is(last, OP_CF_SWITCH) || op_is(last, OP_HLO_RETURN) ||
            (op_is(last, OP_LMHLO_TERMINATOR) && op_is(owner, OP_FUNC_FUNC)));
}

static void check_region(Verifier *v, const Region *region, const RegionPattern *pattern) {
    const Op *owner = v->op;
    require(v, region->first || pattern->arity == ARITY_OPTIONAL, "a block in each region");
    require(v, region->first == region->last || pattern->may_branch, "regions of a single block");
    for (const Block *block = region->first; block; block = block->next) {
        if (may_end_block(owner, pattern, block->last))
            continue;
        if (!block->last)
            reject(v, "needs each block to end in '%s'", op_info(pattern->terminator)->name.chars);
        v->op = block->last;
        if (pattern->terminator == OP_UNKNOWN)
            reject(v, "cannot stand directly in '%s'", owner->info->name.chars);
        reject(v, "cannot end a block of '%s': expected '%s'", owner->info->name.chars,
               op_info(pattern->terminator)->name.chars);
    }
}

static void check_regions(Verifier *v, const Signature *signature) {
    size_t count = v->op->region_count, wanted = signature->region_count;
    bool repeats = wanted > 0 && signature->regions[wanted - 1].arity == ARITY_ANY;
    if (!repeats || count < wanted - 1)
        require_count(v, "regions", count, wanted - repeats);
    for (size_t i = 0; i < count; i++)
        check_region(v, op_region(v->op, i), region_pattern(signature, i));
}

static void check_values_and_attrs(Verifier *v, const Signature *signature) {
    const Op *op = v->op;
    if (signature->segments)
        check_segments(v, signature);
    else
        check_count(v, "operands", &signature->operands, op->operand_count);
    check_count(v, "results", &signature->results, op->result_count);
    signature_groups(signature, op, v->groups);
    check_types(v, &signature->operands, v->groups, false);
    OperandRange results[MAX_GROUPS];
    divide_among(&signature->results, op->result_count, results);
    check_types(v, &signature->results, results, true);
    check_attrs(v, signature);
}

static bool has_same_types_and_attrs(const Op *a, const Op *b) {
    if (a->info != b->info || a->attrs != b->attrs || a->operand_count != b->operand_count ||
        a->result_count != b->result_count)
        return false;
    for (size_t i = 0; i < a->operand_count; i++)
        if (operand_type(a, i) != operand_type(b, i))
            return false;
    for (size_t i = 0; i < a->result_count; i++)
        if (result_type(a, i) != result_type(b, i))
            return false;
    return true;
}

void verify_signature(Verifier *v) {
    const Op *op = v->op, **recent = &v->recent[op_kind(op) % RECENT_OP_COUNT];
    const Signature *signature = signature_of(v->cx, op_kind(op));
    if (*recent && has_same_types_and_attrs(op, *recent))
        signature_groups(signature, op, v->groups);
    else
        check_values_and_attrs(v, signature);
    *recent = op;
    if (op->region_count || signature->region_count)
        check_regions(v, signature);
    size_t successor_count = op->extras ? op->extras->successor_count : 0;
    if (!signature->has_any_successors || successor_count < signature->successor_count)
        require_count(v, "successors", successor_count, signature->successor_count);
    if (op_has(op, TERMINATOR) && op->next)
        reject(v, "must be the last op of its block");
}
