#include "ir/signature.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const AttrRule attr_rules[] = {
    {"any", "an attribute", .shape = SHAPE_ANY},
    {"unit", "without a value", SHAPE_PLAIN, .kind = ATTR_UNIT},
    {"string", "a string", SHAPE_PLAIN, .kind = ATTR_STRING},
    {"name", "a string", SHAPE_NAME, .kind = ATTR_STRING},
    {"symbol", "a symbol", SHAPE_PLAIN, .kind = ATTR_SYMBOL},
    {"type", "a type", SHAPE_PLAIN, .kind = ATTR_TYPE},
    {"function", "a function type", SHAPE_FUNCTION, .kind = ATTR_TYPE},
    {"map", "an affine map", SHAPE_PLAIN, .kind = ATTR_AFFINE_MAP},
    {"set", "an integer set", SHAPE_PLAIN, .kind = ATTR_INTEGER_SET},
    {"array", "an array", SHAPE_PLAIN, .kind = ATTR_ARRAY},
    {"maps", "an array of affine maps", SHAPE_ARRAY, .kind = ATTR_AFFINE_MAP},
    {"dictionaries", "an array of dictionaries", SHAPE_ARRAY, .kind = ATTR_DICTIONARY},
    {"groups", "an array of arrays of integers", .shape = SHAPE_GROUPS},
    {"integers", "a list of integers", .shape = SHAPE_INTEGERS},
    {"list", "an array<i64>", SHAPE_LIST, .width = 64},
    {"list32", "an array<i32>", SHAPE_LIST, .width = 32},
    {"index", "an integer of type index", SHAPE_INTEGER, .width = 0},
    {"i32", "an integer of type i32", SHAPE_INTEGER, .width = 32},
    {"i64", "an integer of type i64", SHAPE_INTEGER, .width = 64},
    {"power32", "a power of two of type i32", SHAPE_POWER, .width = 32},
    {"power64", "a power of two of type i64", SHAPE_POWER, .width = 64},
    {"access", "read or write", SHAPE_ENUM, .width = 1, .words = WORDS("read", "write")},
    {"cache", "instr or data", SHAPE_ENUM, .width = 1, .words = WORDS("instr", "data")},
    {"cmpi", "a predicate such as slt", SHAPE_ENUM, .width = 64,
     .words = WORDS("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")},
    {"cmpf", "a predicate such as olt", SHAPE_ENUM, .width = 64,
     .words = WORDS("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge",
                    "ult", "ule", "une", "uno", "true")},
    {"atomic", "a kind of reduction such as addf", SHAPE_ENUM, .width = 64,
     .words = WORDS("addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxs", "maxu",
                    "minimumf", "minnumf", "mins", "minu", "mulf", "muli", "ori", "xori")},
    {"rounding", "a rounding mode", SHAPE_ENUM, .width = 32,
     .words = WORDS("to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away")},
    {"winograd", "F_2_3, F_4_3 or F_2_5", SHAPE_ENUM, .width = 32,
     .words = WORDS("F_2_3", "F_4_3", "F_2_5")},
    {"fastmath", "fastmath flags such as nnan", SHAPE_FLAGS, .family = "arith.fastmath",
     .words = WORDS("none", "fast", "reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn")},
    {"overflow", "overflow flags: nsw or nuw", SHAPE_FLAGS, .family = "arith.overflow",
     .words = WORDS("none", "nsw", "nuw")},
    {"punctuation", "punctuation such as comma", SHAPE_CHOICE, .family = "vector.punctuation",
     .words = WORDS("no_punctuation", "newline", "comma", "open", "close")},
    {"combining", "a kind of reduction such as add", SHAPE_CHOICE, .family = "vector.kind",
     .words = WORDS("add", "mul", "minnumf", "maxnumf", "minimumf", "maximumf", "minui", "minsi",
                    "maxui", "maxsi", "and", "or", "xor")},
};

const AttrRule *attr_rule_named(Text name) {
    for (size_t i = 0; i < COUNT_OF(attr_rules); i++)
        if (text_is(name, attr_rules[i].name))
            return &attr_rules[i];
    return NULL;
}

int attr_rule_find_word(const AttrRule *rule, Text word) {
    for (int i = 0; rule->words[i]; i++)
        if (text_is(word, rule->words[i]))
            return i;
    return -1;
}

static bool is_array_of(const Attr *attr, AttrKind kind) {
    for (size_t i = 0; attr->kind == ATTR_ARRAY && i < attr->count; i++)
        if (attr->items[i]->kind != kind)
            return false;
    return attr->kind == ATTR_ARRAY;
}

static bool has_width(const Type *type, unsigned width) {
    return width ? type->kind == TYPE_INTEGER && type->width == width : type->kind == TYPE_INDEX;
}

static bool is_integer_list(const Attr *attr) {
    if (attr->kind == ATTR_DENSE || attr->kind == ATTR_DENSE_ARRAY)
        return type_is_integer_or_index(type_element_or_self(attr->type));
    return is_array_of(attr, ATTR_INTEGER);
}

static bool is_grouping(const Attr *attr) {
    for (size_t i = 0; attr->kind == ATTR_ARRAY && i < attr->count; i++)
        if (!is_array_of(attr->items[i], ATTR_INTEGER))
            return false;
    return attr->kind == ATTR_ARRAY;
}

static bool is_enum_case(const Attr *attr, const AttrRule *rule) {
    size_t count = 0;
    while (rule->words[count])
        count++;
    return attr->kind == ATTR_INTEGER && has_width(attr->type, rule->width) &&
           enum_position(attr) < count;
}

static bool are_flags(const Attr *attr, const AttrRule *rule) {
    if (attr->kind != ATTR_OPAQUE || attr->type || attr->text.chars[0] != '#')
        return false;
    const char *at = attr->text.chars + 1;
    size_t length = strlen(rule->family);
    if (strncmp(at, rule->family, length) != 0 || at[length] != '<')
        return false;
    for (at += length; *at == '<' || *at == ','; at += strspn(at, " ")) {
        at += 1 + strspn(at + 1, " ");
        Text word = {at, strcspn(at, " ,>")};
        if (attr_rule_find_word(rule, word) < 0)
            return false;
        at += word.length;
    }
    return *at == '>';
}

bool attr_fits_rule(const Attr *attr, const AttrRule *rule) {
    switch (rule->shape) {
    case SHAPE_PLAIN:
    case SHAPE_NAME:
        return attr->kind == rule->kind && (attr->kind != ATTR_STRING || !attr->type);
    case SHAPE_FUNCTION:
        return attr->kind == ATTR_TYPE && attr->type->kind == TYPE_FUNCTION;
    case SHAPE_INTEGER:
        return attr->kind == ATTR_INTEGER && has_width(attr->type, rule->width);
    case SHAPE_POWER:
        return attr->kind == ATTR_INTEGER && has_width(attr->type, rule->width) &&
               attr->integer > 0 && (attr->integer & (attr->integer - 1)) == 0;
    case SHAPE_ENUM:
        return is_enum_case(attr, rule);
    case SHAPE_FLAGS:
        return are_flags(attr, rule);
    case SHAPE_CHOICE:
        return are_flags(attr, rule) && attr_rule_find_word(rule, attr_enum_value(attr)) >= 0;
    case SHAPE_LIST:
        return attr->kind == ATTR_DENSE_ARRAY && has_width(attr->type, rule->width);
    case SHAPE_ARRAY:
        return is_array_of(attr, rule->kind);
    case SHAPE_GROUPS:
        return is_grouping(attr);
    case SHAPE_INTEGERS:
        return is_integer_list(attr);
    default:
        return true;
    }
}

const Type *derived_type(Context *cx, TypeRule rule, const Type *source) {
    if (rule == RULE_SAME)
        return source;
    if (rule == RULE_ELEMENT)
        return source->element ? source->element : source;
    if (!type_is_shaped(source))
        return type_bool(cx);
    Type bools = *source;
    bools.element = type_bool(cx);
    return type_get(cx, &bools);
}

void signature_groups(const Signature *signature, const Op *op, OperandRange *groups) {
    if (!signature->segments) {
        divide_among(&signature->operands, op->operand_count, groups);
        return;
    }
    const int64_t *sizes = op_attr_named(op, signature->segments)->numbers;
    for (size_t i = 0, start = 0; i < signature->operands.count; start += groups[i++].count)
        groups[i] = (OperandRange){start, (size_t)sizes[i]};
}

/* Reading the words of a signature */

static void add_type_pattern(TypePatterns *patterns, Text word, Arity arity) {
    static const char *const names[] = {[RULE_ANY] = "any",
                                        [RULE_INDEX] = "index",
                                        [RULE_I1] = "i1",
                                        [RULE_INTEGER] = "integer",
                                        [RULE_INTEGERS] = "integers",
                                        [RULE_FLOATS] = "floats",
                                        [RULE_MEMREF] = "memref",
                                        [RULE_ANY_MEMREF] = "anymemref",
                                        [RULE_TENSOR] = "tensor",
                                        [RULE_ANY_TENSOR] = "anytensor",
                                        [RULE_VECTOR] = "vector",
                                        [RULE_SHAPED] = "shaped",
                                        [RULE_FUNCTION] = "function",
                                        [RULE_COMPLEX] = "complex",
                                        [RULE_SAME] = "=",
                                        [RULE_ELEMENT] = "element(",
                                        [RULE_BOOLS] = "bools("};
    size_t rule = 0;
    while (rule < COUNT_OF(names) &&
           !(rule < RULE_SAME ? text_is(word, names[rule]) : text_starts_with(word, names[rule])))
        rule++;
    assert(rule < COUNT_OF(names) && patterns->count < MAX_GROUPS);
    int source = rule < RULE_SAME ? '0' : (unsigned char)word.chars[strlen(names[rule])];
    patterns->items[patterns->count++] =
        (TypePattern){(TypeRule)rule, arity, source == 'r' ? FROM_RESULT : source - '0'};
    patterns->fixed_count += arity == ARITY_ONE;
    bool is_unbounded = arity == ARITY_ANY || patterns->most_count == SIZE_MAX;
    patterns->most_count = is_unbounded ? SIZE_MAX : patterns->most_count + 1;
}

static void add_region_pattern(Context *cx, Signature *signature, Text word, Arity arity) {
    bool may_branch = word.chars[word.length - 2] == '+';
    Text name = {word.chars + 1, word.length - 2 - may_branch};
    OpKind terminator = name.length ? op_info_named(cx, context_name(cx, name))->kind : OP_UNKNOWN;
    assert(signature->region_count < MAX_REGION_PATTERNS);
    signature->regions[signature->region_count++] = (RegionPattern){terminator, arity, may_branch};
}

static void add_attr_pattern(Context *cx, Signature *signature, Text word, Arity arity) {
    size_t length = strcspn(word.chars, ":");
    const AttrRule *rule =
        attr_rule_named((Text){word.chars + length + 1, word.length - length - 1});
    assert(rule && signature->attr_count < MAX_ATTR_PATTERNS);
    signature->attrs[signature->attr_count++] =
        (AttrPattern){context_name(cx, (Text){word.chars, length}), rule, arity == ARITY_OPTIONAL};
}

static Arity take_arity(Text *word) {
    char last = word->chars[word->length - 1];
    if (last != '*' && last != '?')
        return ARITY_ONE;
    word->length--;
    return last == '*' ? ARITY_ANY : ARITY_OPTIONAL;
}

const Signature *signature_compile(Context *cx, OpKind kind) {
    Signature *signature = ARENA_NEW(&cx->arena, Signature);
    TypePatterns *types = &signature->operands;
    for (const char *at = op_info(kind)->signature; *at; at += strspn(at, " ")) {
        Text word = {at, strcspn(at, " ")};
        at += word.length;
        Arity arity = take_arity(&word);
        if (text_is(word, "->")) {
            types = &signature->results;
        } else if (text_is(word, "^")) {
            signature->successor_count += arity == ARITY_ONE;
            signature->has_any_successors = arity == ARITY_ANY;
        } else if (word.chars[0] == '{') {
            add_region_pattern(cx, signature, word, arity);
        } else if (memchr(word.chars, ':', word.length)) {
            add_attr_pattern(cx, signature, word, arity);
        } else {
            add_type_pattern(types, word, arity);
        }
    }
    if (signature->operands.count - signature->operands.fixed_count > 1)
        signature->segments = context_name(cx, text_of("operandSegmentSizes"));
    if (!cx->signatures)
        cx->signatures = ARENA_ARRAY(&cx->arena, const Signature *, OP_KIND_COUNT);
    cx->signatures[kind] = signature;
    return signature;
}
