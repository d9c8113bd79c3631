/* Products and convolutions, each as one linalg.generic that adds into zeros. Its parallel loops
 * are the result's dimensions in order, and the sums follow them.
 *
 * A convolution of a dilated input, such as the gradient of a strided one, mostly multiplies the
 * zeros between its elements. Where leaving those out is exact, it is split into phases: outputs
 * that are a dilation apart meet elements under the same taps of the kernel.
 *
 *   y[o] = sum over k of dilated(x)[o + k] * w[k]    ->    y[2j]     = sum of x[j + t] * w[2t]
 *                                                          y[2j + 1] = sum of x[j + t + 1] * w[2t +
 * 1]
 */
#include "passes/legalize/legalize.h"
#include "support/checked.h"

#include <math.h>

/* Each phase is a nest of its own. This many are a stride of 4 in three dimensions. */
enum { MAX_PHASES = 64 };

/* Two tensors that hold elements of the op's two operands. */
typedef struct {
    Value *tensors[2];
    LoopSubscripts at[2];
} Factors;

static Value *zeros_to_sum_in(Legalizer *l, const Op *op, const DimList *shape) {
    return filled_tensor(l, build_number(&l->b, hlo_accumulator_type(l->cx, op), 0), shape);
}

static Value *close_contraction(Generic *g, const Op *op, const Factors *factors, Value *zeros) {
    Builder *b = &g->l->b;
    const Type *type = hlo_accumulator_type(b->cx, op);
    Value *elements[2];
    for (size_t i = 0; i < 2; i++)
        elements[i] = build_hlo_conversion(b, generic_read(g, factors->tensors[i], &factors->at[i]),
                                           element_type(op_operand(op, i)), type);
    LoopSubscripts each = generic_identity(g);
    Value *total = generic_update(g, zeros, &each);
    Value *product = build_hlo_binary(b, OP_HLO_MULTIPLY, type, elements[0], elements[1]);
    return generic_close(g, VALUES(build_hlo_binary(b, OP_HLO_ADD, type, total, product))).items[0];
}

static void replace_by_sums(Legalizer *l, Op *op, Value *sums) {
    const Type *element = type_without_sign(l->cx, element_type(op_result(op, 0)));
    replace_result(l, op, 0, converted_tensor(l, sums, element));
}

void legalize_dot(Legalizer *l, Op *op) {
    HloDot dot = hlo_dot(op);
    DimList shape = dim_list_of_shape(op_result(op, 0)->type);
    Value *zeros = zeros_to_sum_in(l, op, &shape);
    Generic g = generic_open(l, &shape);
    Factors factors = {.tensors = {op_operand(op, 0), op_operand(op, 1)}};
    for (int i = 0; i < dot.contracting[0].count; i++) {
        int64_t left = dot.contracting[0].items[i], right = dot.contracting[1].items[i];
        factors.at[0].at[left] = factors.at[1].at[right] =
            generic_add_loop(&g, factors.tensors[0]->type->shape[left], true);
    }
    size_t loop = (size_t)dot.batching[0].count;
    for (int side = 0; side < 2; side++) {
        for (int d = 0; d < factors.tensors[side]->type->rank; d++) {
            int batch = dim_list_find(&dot.batching[side], d);
            if (!factors.at[side].at[d])
                factors.at[side].at[d] = affine_dim(l->cx, batch >= 0 ? (size_t)batch : loop++);
        }
    }
    replace_by_sums(l, op, close_contraction(&g, op, &factors, zeros));
}

/* Convolutions */

typedef struct {
    const Op *op;
    HloConvolution c;
    Value *input, *kernel;
    DimList shape; /* of the result */
} Convolution;

/* The shape with one dimension split into `groups` and the rest. */
static DimList with_groups(DimList shape, int64_t dimension, int64_t groups) {
    for (int64_t d = shape.count++; d > dimension; d--)
        shape.items[d] = shape.items[d - 1];
    shape.items[dimension] = groups;
    shape.items[dimension + 1] /= groups;
    return shape;
}

static const AffineExpr *scaled_sum(Context *cx, const AffineExpr *x, int64_t x_factor,
                                    const AffineExpr *y, int64_t y_factor) {
    return affine_add(cx, affine_scale(cx, x, x_factor), affine_scale(cx, y, y_factor));
}

/* The sums go through the kernel in the order of its dimensions. With several output features to
 * a group, the result has a dimension for the groups until it is complete. */
static Value *convolve(Legalizer *l, const Convolution *conv) {
    Context *cx = l->cx;
    const HloConvolution *c = &conv->c;
    const Type *kernel = conv->kernel->type;
    if (type_element_count(kernel) == 0)
        return zeros_to_sum_in(l, conv->op, &conv->shape);
    int64_t groups = c->feature_groups * c->batch_groups, outputs = kernel->shape[c->kernel.batch];
    bool is_split = groups > 1 && outputs > groups;
    DimList shape = is_split ? with_groups(conv->shape, c->output.feature, groups) : conv->shape;
    TensorPadding padding = padding_for(&c->window, &c->input.spatial);
    Value *zero = build_number(&l->b, element_type(conv->input), 0);
    Factors factors = {.tensors = {padded_tensor(l, conv->input, zero, &padding), conv->kernel}};
    Value *zeros = zeros_to_sum_in(l, conv->op, &shape);

    Generic g = generic_open(l, &shape);
    LoopSubscripts loops = generic_identity(&g), out = {0};
    const AffineExpr **input = factors.at[0].at, **tap = factors.at[1].at;
    for (int d = 0; d < kernel->rank; d++) {
        out.at[d] = loops.at[d + (is_split && d >= c->output.feature)];
        if (d != c->kernel.batch)
            tap[d] = kernel->shape[d] == 1 ? affine_constant(cx, 0)
                                           : generic_add_loop(&g, kernel->shape[d], true);
    }
    const AffineExpr *group = loops.at[c->output.feature], *feature = out.at[c->output.feature];
    tap[c->kernel.batch] = is_split ? scaled_sum(cx, group, outputs / groups, feature, 1) : feature;
    int64_t group_features = c->feature_groups > 1 ? kernel->shape[c->kernel.feature] : 0;
    int64_t group_batch = c->batch_groups > 1 ? conv->shape.items[c->output.batch] : 0;
    input[c->input.feature] = scaled_sum(cx, group, group_features, tap[c->kernel.feature], 1);
    input[c->input.batch] = scaled_sum(cx, group, group_batch, out.at[c->output.batch], 1);
    for (int i = 0; i < c->input.spatial.count; i++)
        input[c->input.spatial.items[i]] =
            scaled_sum(cx, out.at[c->output.spatial.items[i]], c->window.stride.items[i],
                       tap[c->kernel.spatial.items[i]], c->window.dilation.items[i]);
    return reshaped_tensor(l, close_contraction(&g, conv->op, &factors, zeros), &conv->shape);
}

/* A product with zero adds nothing to a sum that began at +0, unless the other factor is infinite
 * or NaN. */
static bool may_skip_zeros(const Legalizer *l, const Op *op) {
    Value *kernel = op_operand(op, 1), *source = view_of(l, kernel).source;
    const Type *element = element_type(kernel);
    if (element->kind != TYPE_FLOAT || l->run->settings.fast_math)
        return true;
    const Attr *weights = source ? value_constant(source) : NULL;
    if (weights && weights->kind == ATTR_FLOAT)
        return isfinite(float_decode(element->format, weights->bits));
    for (size_t i = 0; weights && weights->kind == ATTR_DENSE && i < weights->count; i++)
        if (!isfinite(float_decode(element->format, attr_dense_bits(weights, i))))
            return false;
    return weights && weights->kind == ATTR_DENSE;
}

/* Narrows spatial dimension `i` to the outputs from `phase` on, a dilation apart, and to the taps
 * that meet elements there. False if there are none of either. */
static bool select_phase(Convolution *conv, int i, int64_t phase, TensorPart *taps,
                         TensorPart *outputs) {
    HloWindow *w = &conv->c.window;
    int64_t gap = w->base_dilation.items[i], stride = w->stride.items[i];
    int64_t dilation = w->dilation.items[i], origin = phase * stride - w->low.items[i];
    int64_t tap_step = gap / (int64_t)gcd((uint64_t)gap, (uint64_t)dilation), first_tap = 0;
    while (first_tap < tap_step && (origin + first_tap * dilation) % gap != 0)
        first_tap++;
    int64_t k = conv->c.kernel.spatial.items[i], o = conv->c.output.spatial.items[i];
    int64_t tap_count = ceil_div(w->size.items[i] - first_tap, tap_step);
    int64_t count = conv->shape.items[o] = ceil_div(conv->shape.items[o] - phase, gap);
    taps->offsets[k].constant = first_tap;
    taps->sizes[k].constant = tap_count;
    taps->strides[k].constant = tap_step;
    outputs->offsets[o].constant = phase;
    outputs->sizes[o].constant = count;
    outputs->strides[o].constant = gap;
    w->base_dilation.items[i] = 1;
    w->dilation.items[i] = dilation * tap_step / gap;
    w->low.items[i] = -(origin + first_tap * dilation) / gap;
    w->high.items[i] = (count - 1) * stride + (tap_count - 1) * w->dilation.items[i] + 1 -
                       w->low.items[i] - conv->input->type->shape[conv->c.input.spatial.items[i]];
    return first_tap < tap_step && tap_count > 0 && count > 0;
}

static Value *convolve_by_phases(Legalizer *l, const Convolution *whole, int64_t phase_count) {
    const DimList *gaps = &whole->c.window.base_dilation;
    Value *result = zeros_to_sum_in(l, whole->op, &whole->shape);
    for (int64_t phase = 0; phase < phase_count; phase++) {
        Convolution conv = *whole;
        TensorPart taps = whole_part(conv.kernel->type), outputs = whole_part(result->type);
        bool has_work = true;
        int64_t rest = phase;
        for (int i = gaps->count; i-- > 0; rest /= gaps->items[i])
            has_work &= select_phase(&conv, i, rest % gaps->items[i], &taps, &outputs);
        if (has_work) {
            conv.kernel = part_of(l, conv.kernel, &taps);
            result = with_part(l, result, &outputs, convolve(l, &conv));
        }
    }
    return result;
}

void legalize_convolution(Legalizer *l, Op *op) {
    Convolution conv = {.op = op,
                        .c = hlo_convolution(op),
                        .input = op_operand(op, 0),
                        .shape = dim_list_of_shape(op_result(op, 0)->type)};
    DimList reversed = {0};
    int64_t phase_count = 1;
    for (int i = 0; i < conv.c.reversal.count; i++) {
        if (conv.c.reversal.items[i])
            reversed.items[reversed.count++] = conv.c.kernel.spatial.items[i];
        if (phase_count <= MAX_PHASES)
            phase_count *= conv.c.window.base_dilation.items[i];
    }
    conv.kernel = reversed_tensor(l, op_operand(op, 1), &reversed);
    bool has_phases = phase_count > 1 && phase_count <= MAX_PHASES &&
                      type_element_count(conv.kernel->type) > 0 && may_skip_zeros(l, op);
    replace_by_sums(l, op,
                    has_phases ? convolve_by_phases(l, &conv, phase_count) : convolve(l, &conv));
}
