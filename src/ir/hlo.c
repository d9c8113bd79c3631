#include "ir/hlo.h"

#include "ir/scalar.h"

#include <stdlib.h>

/* A custom call has passed no rules, so this holds it to those of chlo.top_k. */
static bool is_top_k(const Op *call) {
    const Type *source = op_operand(call, 0)->type, *values = op_result(call, 0)->type;
    const Type *indices = op_result(call, 1)->type;
    const Attr *options = op_attr(call, "mhlo.attributes");
    if (!options || options->kind != ATTR_DICTIONARY || source->rank < 1 ||
        values->rank != source->rank || indices->rank != source->rank)
        return false;
    const Attr *k = dictionary_get(options, "k"), *largest = dictionary_get(options, "largest");
    int last = source->rank - 1;
    bool fits = k && k->kind == ATTR_INTEGER && k->integer <= source->shape[last] &&
                (!largest || (largest->kind == ATTR_INTEGER && largest->integer != 0));
    for (int d = 0; fits && d <= last; d++)
        fits = values->shape[d] == (d == last ? k->integer : source->shape[d]) &&
               indices->shape[d] == values->shape[d];
    return fits && values->element == source->element && indices->element->width == 32 &&
           hlo_element_class(indices->element) == HLO_SIGNED;
}

OpKind hlo_meaning(const Op *op) {
    if (op_is(op, OP_SDY_SHARDING_CONSTRAINT))
        return OP_HLO_OPTIMIZATION_BARRIER;
    if (!op_is(op, OP_HLO_CUSTOM_CALL) || op->operand_count != 1 || hlo_find_other_type(op))
        return op_kind(op);
    Text target = op_attr(op, "call_target_name")->text;
    const Type *type = op_operand(op, 0)->type;
    bool keeps_type = op->result_count == 1 && op_result(op, 0)->type == type;
    if (keeps_type && text_is(target, "Sharding"))
        return OP_HLO_OPTIMIZATION_BARRIER;
    if (keeps_type && type->element->kind == TYPE_FLOAT && text_is(target, "mhlo.erf"))
        return OP_CHLO_ERF;
    if (keeps_type && type->element->kind == TYPE_FLOAT && text_is(target, "mhlo.tan"))
        return OP_CHLO_TAN;
    if (op->result_count == 2 && text_is(target, "mhlo.topk") && is_top_k(op))
        return OP_CHLO_TOP_K;
    return op_kind(op);
}

bool hlo_is_plain_type(const Type *type) {
    return type->kind == TYPE_TENSOR && !type->layout && type_element_count(type) != DYNAMIC &&
           type->element->kind != TYPE_INDEX && scalar_type_is_supported(type->element);
}

const Type *hlo_find_other_type(const Op *op) {
    for (size_t i = 0; i < op->operand_count; i++)
        if (!hlo_is_plain_type(op_operand(op, i)->type))
            return op_operand(op, i)->type;
    for (size_t i = 0; i < op->result_count; i++)
        if (!hlo_is_plain_type(op_result(op, i)->type))
            return op_result(op, i)->type;
    for (size_t r = 0; r < op->region_count; r++) {
        const Block *block = op_region(op, r)->first;
        for (size_t i = 0; block && i < block->arg_count; i++)
            if (!hlo_is_plain_type(block->args[i]->type))
                return block->args[i]->type;
    }
    return NULL;
}

/* Elementwise ops */

HloElementClass hlo_element_class(const Type *element) {
    if (element->kind == TYPE_FLOAT)
        return HLO_FLOAT;
    if (element->width == 1)
        return HLO_BOOLEAN;
    return element->signedness == UNSIGNED ? HLO_UNSIGNED : HLO_SIGNED;
}

unsigned hlo_element_classes(OpKind kind) {
    enum { INTEGERS = HLO_SIGNED | HLO_UNSIGNED };
    switch (kind) {
    case OP_HLO_ADD:
    case OP_HLO_CLAMP:
    case OP_HLO_COMPARE:
    case OP_HLO_CONVERT:
    case OP_HLO_MAXIMUM:
    case OP_HLO_MINIMUM:
    case OP_HLO_MULTIPLY:
    case OP_HLO_SELECT:
        return HLO_BOOLEAN | INTEGERS | HLO_FLOAT;
    case OP_HLO_ABS:
    case OP_HLO_DIVIDE:
    case OP_HLO_NEGATE:
    case OP_HLO_POWER:
    case OP_HLO_REMAINDER:
    case OP_HLO_SIGN:
    case OP_HLO_SUBTRACT:
    case OP_CHLO_SQUARE:
        return INTEGERS | HLO_FLOAT;
    case OP_HLO_AND:
    case OP_HLO_NOT:
    case OP_HLO_OR:
    case OP_HLO_XOR:
        return HLO_BOOLEAN | INTEGERS;
    case OP_HLO_COUNT_LEADING_ZEROS:
    case OP_HLO_POPCNT:
    case OP_HLO_SHIFT_LEFT:
    case OP_HLO_SHIFT_RIGHT_ARITHMETIC:
    case OP_HLO_SHIFT_RIGHT_LOGICAL:
    case OP_CHLO_MULHI:
        return INTEGERS;
    default:
        return HLO_FLOAT;
    }
}

static const OpKind lmhlo_namesakes[OP_KIND_COUNT] = {
#define NAMESAKE(kind) [OP_LMHLO_##kind] = OP_HLO_##kind
    NAMESAKE(ABS),      NAMESAKE(ADD),       NAMESAKE(AND),
    NAMESAKE(CEIL),     NAMESAKE(COMPARE),   NAMESAKE(CONVERT),
    NAMESAKE(COSINE),   NAMESAKE(DIVIDE),    NAMESAKE(EXPONENTIAL),
    NAMESAKE(FLOOR),    NAMESAKE(IS_FINITE), NAMESAKE(LOG),
    NAMESAKE(MAXIMUM),  NAMESAKE(MINIMUM),   NAMESAKE(MULTIPLY),
    NAMESAKE(NEGATE),   NAMESAKE(NOT),       NAMESAKE(OR),
    NAMESAKE(POWER),    NAMESAKE(REMAINDER), NAMESAKE(RSQRT),
    NAMESAKE(SELECT),   NAMESAKE(SIGN),      NAMESAKE(SQRT),
    NAMESAKE(SUBTRACT), NAMESAKE(TANH),      [OP_LMHLO_COPY] = OP_HLO_CONVERT,
#undef NAMESAKE
};

/* Over the years an enum has been a string and a word in several kinds of attribute. */
static bool attr_mentions(const Attr *attr, const char *word) {
    bool has_text = attr && (attr->kind == ATTR_STRING || attr->kind == ATTR_OPAQUE);
    const char *at = has_text ? strstr(attr->text.chars, word) : NULL;
    return at && strspn(at, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == strlen(word);
}

static int64_t integer_or(const Op *op, const char *name, int64_t otherwise) {
    const Attr *attr = op_attr(op, name);
    return attr && attr->kind == ATTR_INTEGER ? attr->integer : otherwise;
}

HloFunction hlo_function(const Op *op) {
    static const char *const directions[] = {"EQ", "NE", "LT", "LE", "GT", "GE"};
    bool is_on_tensors = op_is_hlo(op);
    assert(op_kind(op) < OP_KIND_COUNT);
    HloFunction function = {.kind = is_on_tensors ? hlo_meaning(op) : lmhlo_namesakes[op_kind(op)]};
    if (function.kind == OP_UNKNOWN)
        return function;
    const Value *result = is_on_tensors ? op_result(op, 0) : op_operand(op, op->operand_count - 1);
    function.operand = op_operand(op, function.kind == OP_HLO_SELECT)->type->element;
    function.result = result->type->element;
    if (function.kind == OP_HLO_COMPARE) {
        const Attr *direction = op_attr(op, "comparison_direction");
        while (function.direction < HLO_NO_DIRECTION &&
               !attr_mentions(direction, directions[function.direction]))
            function.direction++;
        function.is_total_order = attr_mentions(op_attr(op, "compare_type"), "TOTALORDER");
    }
    function.exponent_bits = integer_or(op, "exponent_bits", 0);
    function.mantissa_bits = integer_or(op, "mantissa_bits", 0);
    return function;
}

static bool is_boolean(const Type *type) { return type->kind == TYPE_INTEGER && type->width == 1; }

const char *lmhlo_function_fault(const Op *op) {
    HloFunction f = hlo_function(op);
    assert(f.kind != OP_UNKNOWN && f.operand && f.result);
    bool fits = hlo_is_test(f.kind) ? is_boolean(f.result)
                                    : op_is(op, OP_LMHLO_CONVERT) || f.result == f.operand;
    for (size_t i = 0; i + 1 < op->operand_count; i++) {
        const Type *element = op_operand(op, i)->type->element;
        fits &= f.kind == OP_HLO_SELECT && i == 0 ? is_boolean(element) : element == f.operand;
    }
    if (!fits)
        return "its element types do not fit together";
    if (op_is(op, OP_LMHLO_COPY) || op_is(op, OP_LMHLO_SELECT))
        return NULL;
    /* lmhlo takes an i1 for an unsigned integer too. */
    unsigned classes = hlo_element_class(f.operand) | (is_boolean(f.operand) ? HLO_UNSIGNED : 0);
    if (!scalar_type_is_supported(f.operand) || !scalar_type_is_supported(f.result) ||
        !(hlo_element_classes(f.kind) & classes))
        return "it has no scalar form for its element type";
    return f.direction == HLO_NO_DIRECTION ? "its kind of comparison is not known" : NULL;
}

/* Lists */

static const DimList malformed = {.count = -1};

int dim_list_find(const DimList *list, int64_t wanted) {
    for (int i = 0; i < list->count; i++)
        if (list->items[i] == wanted)
            return i;
    return -1;
}

DimList dim_list_others(int rank, const DimList *first, const DimList *second) {
    DimList others = {0};
    for (int d = 0; d < rank; d++)
        if (dim_list_find(first, d) < 0 && (!second || dim_list_find(second, d) < 0))
            others.items[others.count++] = d;
    return others;
}

DimList dim_list_of_shape(const Type *shaped) {
    DimList shape = {.count = shaped->rank};
    for (int d = 0; d < shape.count; d++)
        shape.items[d] = shaped->shape[d];
    return shape;
}

/* Every `step`th integer of the attribute, from `first` on. */
static DimList strided_list(const Attr *attr, size_t first, size_t step, int count,
                            int64_t otherwise) {
    size_t length = attr ? attr_list_length(attr) : 0;
    if (length % step != 0 || length / step > MAX_RANK)
        return malformed;
    DimList list = {.count = attr ? (int)(length / step) : count};
    for (int i = 0; i < list.count; i++)
        list.items[i] = attr ? attr_list_integer(attr, first + (size_t)i * step) : otherwise;
    return list;
}

DimList hlo_list_or(const Op *op, const char *name, int count, int64_t otherwise) {
    return strided_list(op_attr(op, name), 0, 1, count, otherwise);
}

/* Attributes of the dialect are held as text: #stablehlo.dot<name = [1, 2], other = 3>.
 * Older IR has a dictionary. */

static const char *skip_spaces(const char *at) { return at + strspn(at, " \t\r\n"); }

static bool take_char(const char **at, char c) {
    *at = skip_spaces(*at);
    if (**at != c)
        return false;
    ++*at;
    return true;
}

static bool take_number(const char **at, int64_t *number) {
    char *end;
    *number = strtoll(*at, &end, 10);
    bool is_number = end != *at;
    *at = end;
    return is_number;
}

static bool is_record(const Attr *attr, const char *opening) {
    return attr->kind == ATTR_OPAQUE && text_starts_with(attr->text, opening);
}

/* What follows `name =`, or NULL. */
static const char *find_field(const Attr *record, const char *name) {
    const char *start = record->text.chars;
    for (const char *at = strstr(start, name); at; at = strstr(at + 1, name)) {
        const char *value = at + strlen(name);
        if (at > start && strchr("<, \t\r\n", at[-1]) && take_char(&value, '='))
            return value;
    }
    return NULL;
}

/* A field that is left out is empty, or 0. */
static DimList list_field(const Attr *record, const char *name) {
    if (record->kind == ATTR_DICTIONARY) {
        const Attr *entry = dictionary_get(record, name);
        return !entry || entry->kind == ATTR_DENSE ? strided_list(entry, 0, 1, 0, 0) : malformed;
    }
    const char *at = find_field(record, name);
    DimList list = {0};
    if (at && !take_char(&at, '['))
        return malformed;
    while (at && !take_char(&at, ']'))
        if (list.count == MAX_RANK || (list.count > 0 && !take_char(&at, ',')) ||
            !take_number(&at, &list.items[list.count++]))
            return malformed;
    return list;
}

static int64_t number_field(const Attr *record, const char *name) {
    if (record->kind == ATTR_DICTIONARY) {
        const Attr *entry = dictionary_get(record, name);
        return !entry ? 0 : entry->kind == ATTR_INTEGER ? entry->integer : -1;
    }
    const char *at = find_field(record, name);
    int64_t number = 0;
    return !at || take_number(&at, &number) ? number : -1;
}

HloDot hlo_dot(const Op *op) {
    if (op_is(op, OP_HLO_DOT))
        return (HloDot){.contracting = {{1, {op_operand(op, 0)->type->rank - 1}}, {1, {0}}}};
    const Attr *record = op_attr(op, "dot_dimension_numbers");
    if (!is_record(record, "#stablehlo.dot<"))
        return (HloDot){.batching = {malformed}};
    return (HloDot){{list_field(record, "lhs_batching_dimensions"),
                     list_field(record, "rhs_batching_dimensions")},
                    {list_field(record, "lhs_contracting_dimensions"),
                     list_field(record, "rhs_contracting_dimensions")}};
}

const Type *hlo_accumulator_type(Context *cx, const Op *op) {
    const Type *result = op_result(op, 0)->type->element;
    if (result->kind != TYPE_FLOAT)
        return result;
    const Type *wide = type_float(cx, FLOAT_F64);
    bool is_wide = result == wide || op_operand(op, 0)->type->element == wide ||
                   op_operand(op, 1)->type->element == wide;
    return is_wide ? wide : type_float(cx, FLOAT_F32);
}

static HloWindow window_of(const Op *op, int rank, const Attr *base_dilation,
                           const Attr *dilation) {
    const Attr *padding = op_attr(op, "padding");
    return (HloWindow){.stride = hlo_list_or(op, "window_strides", rank, 1),
                       .low = strided_list(padding, 0, 2, rank, 0),
                       .high = strided_list(padding, 1, 2, rank, 0),
                       .base_dilation = strided_list(base_dilation, 0, 1, rank, 1),
                       .dilation = strided_list(dilation, 0, 1, rank, 1)};
}

HloWindow hlo_window(const Op *op) {
    int rank = op_operand(op, 0)->type->rank;
    HloWindow window =
        !op_is(op, OP_HLO_SELECT_AND_SCATTER)
            ? window_of(op, rank, op_attr(op, "base_dilations"), op_attr(op, "window_dilations"))
            : window_of(op, rank, NULL, NULL);
    window.size = hlo_list_or(op, "window_dimensions", rank, 1);
    return window;
}

HloScan hlo_scan(const HloWindow *w, const Type *operand) {
    const HloScan none = {.dimension = -1};
    HloScan scan = none;
    for (int d = 0; d < operand->rank; d++) {
        int64_t size = w->size.items[d], low = w->low.items[d], high = w->high.items[d];
        if (w->stride.items[d] != 1 || w->dilation.items[d] != 1 ||
            w->base_dilation.items[d] != 1 || (low != 0 && high != 0) || low + high != size - 1)
            return none;
        if (size == 1)
            continue;
        if (size < operand->shape[d] || scan.dimension >= 0)
            return none;
        scan = (HloScan){d, low == 0};
    }
    return scan;
}

int64_t hlo_padded_size(int64_t size, int64_t low, int64_t high, int64_t interior) {
    int64_t gaps = size > 0 ? dynamic_mul(size - 1, interior) : 0;
    return dynamic_add(dynamic_add(dynamic_add(size, gaps), low), high);
}

/* `[b, 0, f]`, where `letters` are those of the batch and the feature. */
static bool take_layout(const char **at, const char *letters, HloLayout *layout) {
    *layout = (HloLayout){.batch = -1, .feature = -1};
    for (int i = 0; i < MAX_RANK; i++)
        layout->spatial.items[i] = -1;
    if (!take_char(at, '['))
        return false;
    for (int position = 0; !take_char(at, ']'); position++) {
        int64_t spatial;
        if (position == MAX_RANK || (position > 0 && !take_char(at, ',')))
            return false;
        if (take_char(at, letters[0])) {
            layout->batch = position;
        } else if (take_char(at, letters[1])) {
            layout->feature = position;
        } else if (take_number(at, &spatial) && spatial >= 0 && spatial < MAX_RANK) {
            layout->spatial.items[spatial] = position;
            layout->spatial.count++;
        } else {
            return false;
        }
    }
    return true;
}

bool hlo_read_layouts(Text text, HloConvolution *convolution) {
    const char *at = text.chars;
    return take_layout(&at, "bf", &convolution->input) && take_char(&at, 'x') &&
           take_layout(&at, "oi", &convolution->kernel) && take_char(&at, '-') &&
           take_char(&at, '>') && take_layout(&at, "bf", &convolution->output) &&
           skip_spaces(at) >= text.chars + text.length;
}

static HloLayout raw_layout(const Attr *record, const char *batch, const char *feature,
                            const char *spatial) {
    return (HloLayout){number_field(record, batch), number_field(record, feature),
                       list_field(record, spatial)};
}

static bool read_dimension_numbers(const Attr *record, HloConvolution *c) {
    if (!is_record(record, "#stablehlo.conv<"))
        return false;
    if (!is_record(record, "#stablehlo.conv<raw"))
        return hlo_read_layouts(attr_enum_value(record), c);
    c->input = raw_layout(record, "input_batch_dimension", "input_feature_dimension",
                          "input_spatial_dimensions");
    c->kernel = raw_layout(record, "kernel_output_feature_dimension",
                           "kernel_input_feature_dimension", "kernel_spatial_dimensions");
    c->output = raw_layout(record, "output_batch_dimension", "output_feature_dimension",
                           "output_spatial_dimensions");
    return true;
}

HloConvolution hlo_convolution(const Op *op) {
    HloConvolution c = {.feature_groups = integer_or(op, "feature_group_count", 0),
                        .batch_groups = integer_or(op, "batch_group_count", 0)};
    if (!read_dimension_numbers(op_attr(op, "dimension_numbers"), &c))
        c.input.spatial = malformed;
    int rank = c.input.spatial.count;
    c.window = window_of(op, rank, op_attr(op, "lhs_dilation"), op_attr(op, "rhs_dilation"));
    c.reversal = hlo_list_or(op, "window_reversal", rank, 0);
    const Type *kernel = op_operand(op, 1)->type;
    c.window.size.count = c.kernel.spatial.count;
    for (int i = 0; i < c.kernel.spatial.count; i++) {
        int64_t d = c.kernel.spatial.items[i];
        c.window.size.items[i] = d >= 0 && d < kernel->rank ? kernel->shape[d] : DYNAMIC;
    }
    return c;
}

HloIndexing hlo_indexing(const Op *op) {
    bool is_gather = !op_is(op, OP_HLO_SCATTER);
    const Attr *record = op_attr(op, is_gather ? "dimension_numbers" : "scatter_dimension_numbers");
    if (!record || (record->kind != ATTR_DICTIONARY && record->kind != ATTR_OPAQUE))
        return (HloIndexing){.window = malformed};
    return (HloIndexing){
        list_field(record, is_gather ? "offset_dims" : "update_window_dims"),
        list_field(record, is_gather ? "collapsed_slice_dims" : "inserted_window_dims"),
        list_field(record, is_gather ? "operand_batching_dims" : "input_batching_dims"),
        list_field(record,
                   is_gather ? "start_indices_batching_dims" : "scatter_indices_batching_dims"),
        list_field(record, is_gather ? "start_index_map" : "scatter_dims_to_operand_dims"),
        number_field(record, "index_vector_dim")};
}

int64_t hlo_sort_dimension(const Op *op) {
    int64_t dimension = integer_or(op, "dimension", -1);
    return dimension < 0 ? dimension + op_operand(op, 0)->type->rank : dimension;
}
