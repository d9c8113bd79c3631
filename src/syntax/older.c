/* The earlier names of ops, and the earlier spellings of types and attributes. */
#include "syntax/older.h"

static const struct {
    const char *name;
    OpKind kind;
} renamed[] = {
    {"constant", OP_ARITH_CONSTANT},
    {"builtin.func", OP_FUNC_FUNC},
    {"divi_signed", OP_ARITH_DIVSI},
    {"divi_unsigned", OP_ARITH_DIVUI},
    {"remi_signed", OP_ARITH_REMSI},
    {"remi_unsigned", OP_ARITH_REMUI},
    {"ceildivi_signed", OP_ARITH_CEILDIVSI},
    {"floordivi_signed", OP_ARITH_FLOORDIVSI},
    {"and", OP_ARITH_ANDI},
    {"or", OP_ARITH_ORI},
    {"xor", OP_ARITH_XORI},
    {"shift_left", OP_ARITH_SHLI},
    {"shift_right_signed", OP_ARITH_SHRSI},
    {"shift_right_unsigned", OP_ARITH_SHRUI},
    {"sexti", OP_ARITH_EXTSI},
    {"zexti", OP_ARITH_EXTUI},
    {"fpext", OP_ARITH_EXTF},
    {"fptrunc", OP_ARITH_TRUNCF},
    {"maxf", OP_ARITH_MAXIMUMF},
    {"minf", OP_ARITH_MINIMUMF},
    {"arith.maxf", OP_ARITH_MAXIMUMF},
    {"arith.minf", OP_ARITH_MINIMUMF},
    {"math.abs", OP_MATH_ABSF},
    {"ceilf", OP_MATH_CEIL},
    {"floorf", OP_MATH_FLOOR},
    {"fmaf", OP_MATH_FMA},
    {"memref_cast", OP_MEMREF_CAST},
    {"memref_reinterpret_cast", OP_MEMREF_REINTERPRET_CAST},
    {"global_memref", OP_MEMREF_GLOBAL},
    {"get_global_memref", OP_MEMREF_GET_GLOBAL},
    {"tensor_cast", OP_TENSOR_CAST},
    {"extract_element", OP_TENSOR_EXTRACT},
    {"subtensor", OP_TENSOR_EXTRACT_SLICE},
    {"subtensor_insert", OP_TENSOR_INSERT_SLICE},
    {"linalg.init_tensor", OP_TENSOR_EMPTY},
    {"linalg.tiled_loop", OP_GML_ST_LOOP},
    {"linalg.matmul_transpose_a", OP_LINALG_MATMUL},
    {"linalg.matmul_transpose_b", OP_LINALG_MATMUL},
    {"linalg.batch_matmul_transpose_a", OP_LINALG_BATCH_MATMUL},
    {"linalg.batch_matmul_transpose_b", OP_LINALG_BATCH_MATMUL},
    {"tensor.pack", OP_LINALG_PACK},
    {"tensor.unpack", OP_LINALG_UNPACK},
    {"loop.terminator", OP_SCF_YIELD},
    {"affine.terminator", OP_AFFINE_YIELD},
    {"bufferization.to_memref", OP_BUFFERIZATION_TO_BUFFER},
};

static const OpInfo *find_renamed(Text name) {
    for (size_t i = 0; i < COUNT_OF(renamed); i++)
        if (text_is(name, renamed[i].name))
            return op_info(renamed[i].kind);
    return NULL;
}

static Text without_prefix(Text name, const char *prefix) {
    size_t length = text_starts_with(name, prefix) ? strlen(prefix) : 0;
    return (Text){name.chars + length, name.length - length};
}

/* The known op `prefix` + `name`, or NULL. */
static const OpInfo *find_with_prefix(Parser *p, const char *prefix, Text name) {
    p->bytes.length = 0;
    buffer_add(&p->bytes, prefix);
    buffer_add_text(&p->bytes, name);
    const OpInfo *info = op_info_named(p->cx, context_name(p->cx, buffer_text(&p->bytes)));
    return info->kind == OP_UNKNOWN ? NULL : info;
}

/* The standard dialect was split among these. */
static const OpInfo *find_standard(Parser *p, Text name) {
    static const char *const dialects[] = {"builtin.", "func.", "arith.",
                                           "memref.",  "math.", "cf."};
    const OpInfo *info = find_renamed(name);
    for (size_t i = 0; !info && i < COUNT_OF(dialects); i++)
        info = find_with_prefix(p, dialects[i], name);
    return info;
}

static const OpInfo *find_in_renamed_dialect(Parser *p, Text name) {
    if (text_starts_with(name, "std."))
        return find_standard(p, without_prefix(name, "std."));
    if (text_starts_with(name, "loop."))
        return text_is(name, "loop.terminator")
                   ? find_renamed(name)
                   : find_with_prefix(p, "scf.", without_prefix(name, "loop."));
    if (text_starts_with(name, "xla_lhlo."))
        return find_with_prefix(p, "lmhlo.", without_prefix(name, "xla_lhlo."));
    return NULL;
}

const OpInfo *older_custom_op(Parser *p, Text name) {
    const OpInfo *info = op_info_named(p->cx, context_name(p->cx, name));
    if (info->kind != OP_UNKNOWN)
        return info;
    const OpInfo *older = find_in_renamed_dialect(p, name);
    if (!older)
        older = memchr(name.chars, '.', name.length) ? find_renamed(name) : find_standard(p, name);
    return older ? older : info;
}

/* Any other quoted name is somebody's own op, whatever it once meant. */
const OpInfo *older_generic_op(Parser *p, Text name) {
    const OpInfo *info = op_info_named(p->cx, context_name(p->cx, name));
    if (info->kind != OP_UNKNOWN)
        return info;
    if (text_is(name, "affine.terminator"))
        return find_renamed(name);
    const OpInfo *older = find_in_renamed_dialect(p, name);
    bool is_in_function =
        p->region_depth > 0 && p->drafts[p->region_depth - 1]->info->kind == OP_FUNC_FUNC;
    if (older == op_info(OP_LMHLO_TERMINATOR) && is_in_function)
        return op_info(OP_FUNC_RETURN);
    return older ? older : info;
}

NamedAttr older_attr(Parser *p, NamedAttr entry) {
    if (!text_is(entry.name->text, "operand_segment_sizes"))
        return entry;
    const Attr *sizes = entry.value;
    if (sizes->kind == ATTR_DENSE && attr_list_length(sizes) <= MAX_GROUPS) {
        int64_t numbers[MAX_GROUPS];
        for (size_t i = 0; i < attr_list_length(sizes); i++)
            numbers[i] = (int32_t)attr_list_integer(sizes, i);
        sizes = attr_dense_array(p->cx, 32, numbers, attr_list_length(sizes));
    }
    return (NamedAttr){context_name(p->cx, text_of("operandSegmentSizes")), sizes};
}

void older_end_parallel_loop(Parser *p, const Draft *d, Op *loop) {
    Block *body = op_body(loop);
    if (!body || !body->last)
        return;
    Op *last = body->last;
    bool is_bare = !last->operand_count && !last->result_count && !last->region_count;
    bool ends_in_yield = is_bare && op_is(last, OP_SCF_YIELD);
    if (!ends_in_yield && (loop->result_count == 0 || last->operand_count == loop->result_count))
        return;
    OpVec parts = {0};
    p->values.count = 0;
    for (Op *op = body->first; op; op = op->next) {
        if (op_is(op, OP_SCF_REDUCE) && op->operand_count == 1 && op->region_count == 1 &&
            !op->result_count) {
            VEC_PUSH(&p->scratch, &parts, op);
            VEC_PUSH(&p->scratch, &p->values, op_operand(op, 0));
        }
    }
    if (is_bare && (ends_in_yield || op_is(last, OP_SCF_REDUCE)))
        op_erase(last);
    OpSpec spec = {.info = op_info(OP_SCF_REDUCE),
                   .operands = LIST_OF(p->values),
                   .region_count = parts.count};
    Op *reduce = append_implied_op(p, d, body, spec);
    for (size_t i = 0; i < parts.count; i++) {
        region_take(op_region(reduce, i), op_region(parts.items[i], 0));
        op_erase(parts.items[i]);
    }
}

void older_end_declaration(Parser *p, const Draft *d, Op *function) {
    if (d->format && d->at[strlen("func")] != '.' && !op_attr(function, "sym_visibility"))
        op_set_attr(p->cx, function, "sym_visibility", attr_string(p->cx, text_of("private")));
}

const Attr *older_parse_layout(Parser *p) {
    Lexer *lex = &p->lex;
    if (!accept_token(lex, "offset"))
        return NULL;
    expect(lex, ':');
    int64_t offset = parse_extent(p);
    expect(lex, ',');
    expect_token(lex, "strides");
    expect(lex, ':');
    expect(lex, '[');
    p->numbers.count = 0;
    for (size_t i = 0; list_continues(lex, i, ']'); i++)
        VEC_PUSH(&p->scratch, &p->numbers, parse_extent(p));
    return attr_strided(p->cx, p->numbers.items, p->numbers.count, offset);
}

/* Past `(names)[names]`. */
static Lexer after_inputs(const Parser *p) {
    Lexer ahead = p->lex;
    advance_to(&ahead, skip_brackets(&ahead, ahead.at));
    if (looking_at(&ahead, '['))
        advance_to(&ahead, skip_brackets(&ahead, ahead.at));
    return ahead;
}

/* A function type starts the same way, but the first thing in it is a type. */
bool older_is_bare_map(Parser *p) {
    Lexer ahead = p->lex;
    expect(&ahead, '(');
    if (accept(&ahead, ')')) {
        if (looking_at(&ahead, '['))
            return true;
        return accept_token(&ahead, "->") && accept(&ahead, '(') &&
               (looking_at(&ahead, '-') || char_is(*ahead.at, CHAR_DIGIT));
    }
    Text word = peek_word(&ahead);
    advance_to(&ahead, word.chars + word.length);
    return word.length > 0 && !looking_at(&ahead, '<') && !is_scalar_type_name(p, word);
}

const Attr *older_parse_bare_map(Parser *p) {
    Lexer ahead = after_inputs(p);
    return looking_at(&ahead, ':') ? parse_bare_set(p) : parse_bare_map(p);
}
