/* An op can be written in several ways: with its defaults or without, with the body that its name
 * implies or without. The IR has one shape for all of them, which this file makes. */
#include "ir/linalg.h"
#include "ir/linalg_named.h"
#include "ir/vector.h"
#include "syntax/older.h"

static bool is_false(const Attr *attr) {
    return attr->kind == ATTR_INTEGER && attr->type->width == 1 && attr->integer == 0;
}

static bool is_default_of_transfer(Parser *p, const Draft *d, NamedAttr entry) {
    const Attr *value = entry.value;
    if (text_is(entry.name->text, "in_bounds") && value->kind == ATTR_ARRAY) {
        size_t i = 0;
        while (i < value->count && is_false(value->items[i]))
            i++;
        return i == value->count;
    }
    bool reads = d->info->kind == OP_VECTOR_TRANSFER_READ;
    if (!text_is(entry.name->text, "permutation_map") || d->operands.count < 2 ||
        d->results.count < reads)
        return false;
    int base_rank = draft_operand_type(d, !reads)->rank;
    int rank = (reads ? d->results.items[0] : draft_operand_type(d, 0))->rank;
    return rank >= 0 && rank <= base_rank &&
           value == attr_minor_identity_map(p->cx, (size_t)base_rank, (size_t)rank);
}

static bool is_default(Parser *p, const Draft *d, NamedAttr entry) {
    const OpInfo *info = d->info;
    Text name = entry.name->text, value = entry.value->text;
    if (text_is(name, "fastmath")) /* the casts and complex.powi have no default */
        return text_is(value, "#arith.fastmath<none>") && info->kind != OP_COMPLEX_POWI &&
               (info->kind < OP_ARITH_SCALING_EXTF || info->kind > OP_ARITH_TRUNCF);
    if (text_is(name, "overflowFlags"))
        return text_is(value, "#arith.overflow<none>");
    if (text_is(name, "nontemporal") || text_is(name, "disjoint"))
        return is_false(entry.value);
    if (info->kind == OP_VECTOR_TRANSFER_READ || info->kind == OP_VECTOR_TRANSFER_WRITE)
        return is_default_of_transfer(p, d, entry);
    if (info->kind == OP_VECTOR_OUTERPRODUCT || info->kind == OP_VECTOR_CONTRACT)
        return text_is(name, "kind") && text_is(value, "#vector.kind<add>");
    if (info->kind == OP_VECTOR_PRINT)
        return text_is(name, "punctuation") && text_is(value, "#vector.punctuation<newline>");
    if (info->kind == OP_UB_POISON)
        return text_is(name, "value") && text_is(value, "#ub.poison");
    if (info->kind == OP_LINALG_PACK || info->kind == OP_LINALG_UNPACK)
        return text_is(name, "outer_dims_perm") && entry.value->count == 0;
    return text_is(name, "linalg.memoized_indexing_maps");
}

/* index.cmp is held as the arith.cmpi that it stands for. */
static NamedAttr as_arith_predicate(Parser *p, NamedAttr entry) {
    int position =
        attr_rule_find_word(attr_rule_named(text_of("cmpi")), attr_enum_value(entry.value));
    if (!text_is(entry.name->text, "pred") || position < 0)
        return entry;
    return (NamedAttr){context_name(p->cx, text_of("predicate")), attr_i64(p->cx, position)};
}

void normalize_attrs(Parser *p, Draft *d) {
    if (d->info->kind == OP_UNKNOWN ||
        (!d->has_written_attrs && !(d->info->traits & (ELEMENTWISE | ADOPTED))))
        return;
    size_t kept = 0;
    for (size_t i = 0; i < d->attrs.count; i++)
        if (!is_default(p, d, d->attrs.items[i]))
            d->attrs.items[kept++] = older_attr(p, d->attrs.items[i]);
    d->attrs.count = kept;
    for (size_t i = 0; d->info->row == OP_INDEX_CMP && i < kept; i++)
        d->attrs.items[i] = as_arith_predicate(p, d->attrs.items[i]);
}

/* A body that the generic form gives waits for linalg_settle_written_bodies, unless it is of an
 * older version of the op, with other arguments. */
static void imply_body(Parser *p, Op *op) {
    if (linalg_has_usable_body(op)) {
        p->cx->has_written_bodies = true;
    } else {
        for (Block *block = op_body(op); block; block = block->next)
            while (block->last)
                op_erase(block->last);
        op_region(op, 0)->first = op_region(op, 0)->last = NULL;
        linalg_build_body(p->cx, op);
    }
    const Attr *maps = linalg_takes_maps(op_kind(op)) ? op_attr(op, "indexing_maps") : NULL;
    if (maps && maps == linalg_default_maps(p->cx, op))
        op_set_attr(p->cx, op, "indexing_maps", NULL);
}

static bool has_token_first(const Op *op) {
    return op->operand_count && op_operand(op, 0)->type != NULL &&
           op_operand(op, 0)->type->kind == TYPE_OPAQUE;
}

void normalize_op(Parser *p, const Draft *d, Op *op) {
    if (op_is(op, OP_GPU_ALLOC) && (op->result_count > 1 || has_token_first(op)))
        op->info = op_info(OP_GPU_ALLOC_ASYNC);
    if (op_is(op, OP_GPU_DEALLOC) && (op->result_count || op->operand_count > 1))
        op->info = op_info(OP_GPU_DEALLOC_ASYNC);
    if (op->region_count != 1)
        return;
    if (op_has(op, STRUCTURED) && linalg_named(op_kind(op))->formula != FORMULA_NONE)
        imply_body(p, op);
    else if (op_is(op, OP_SCF_PARALLEL))
        older_end_parallel_loop(p, d, op);
    else if (op_is(op, OP_FUNC_FUNC) && !op_body(op))
        older_end_declaration(p, d, op);
}
