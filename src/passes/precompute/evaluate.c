#include "passes/precompute/evaluate.h"

#include "ir/linalg.h"
#include "ir/resource.h"
#include "ir/scalar.h"

static bool has_known_size(const Type *type) {
    return type->kind == TYPE_TENSOR && !type->layout && type_element_count(type) > 0 &&
           scalar_type_is_supported(type->element);
}

bool is_readable_constant(const Op *module, const Value *value) {
    const Attr *attr = value_constant(value);
    if (!attr || !type_is_shaped(value->type))
        return attr && scalar_type_is_supported(value->type) && attr->kind != ATTR_OPAQUE;
    if (!has_known_size(value->type) || attr->kind != ATTR_RESOURCE)
        return has_known_size(value->type) && attr->kind == ATTR_DENSE;
    return resource_digits(module, attr).length / (2 * type_byte_size(value->type->element)) ==
           (uint64_t)type_element_count(value->type);
}

static bool is_evaluable_scalar(const Op *op, const Op *owner) {
    ScalarOp scalar;
    for (size_t i = 0; i < op->operand_count; i++) {
        const Value *operand = op_operand(op, i);
        if (type_is_shaped(operand->type) ||
            (!value_is_inside(operand, owner) && !is_readable_constant(NULL, operand)))
            return false;
    }
    if (op_is(op, OP_LINALG_INDEX) || op_is(op, OP_LINALG_YIELD))
        return true;
    if (op->result_count != 1 || type_is_shaped(op_result(op, 0)->type))
        return false;
    return is_readable_constant(NULL, op_result(op, 0)) ||
           (scalar_describe(op, 0, &scalar) && !op_has(op, APPROXIMATE) && !op_is(op, OP_MATH_FMA));
}

bool is_read_operand(const Op *op, size_t operand) {
    if (!op_has(op, STRUCTURED))
        return true;
    return op_body(op)->args[operand]->uses != NULL;
}

/* An output whose old elements are not read must get a new value for each one. */
static bool covers_output(const AffineMap *map) {
    uint64_t seen = 0;
    for (size_t d = 0; d < map->result_count; d++) {
        if (map->results[d]->kind != AFFINE_DIM || seen >> map->results[d]->value & 1)
            return false;
        seen |= UINT64_C(1) << map->results[d]->value;
    }
    return true;
}

bool is_evaluable(Context *cx, const Op *op) {
    bool is_structured = op_has(op, STRUCTURED);
    if (op->result_count == 0 ||
        (!is_structured && !op_is(op, OP_TENSOR_COLLAPSE_SHAPE) && !op_is(op, OP_TENSOR_CONCAT) &&
         !op_is(op, OP_TENSOR_EXPAND_SHAPE) && !op_is(op, OP_TENSOR_EXTRACT_SLICE)))
        return false;
    for (size_t i = 0; i < op->operand_count; i++) {
        const Value *operand = op_operand(op, i);
        if (!has_known_size(operand->type) && !(is_structured && !type_is_shaped(operand->type)))
            return false;
    }
    if (!is_structured)
        return has_known_size(op_result(op, 0)->type);
    Structured form = linalg_describe(cx, op);
    for (size_t i = form.input_count; i < op->operand_count; i++)
        if (!covers_output(form.maps[i]))
            return false;
    for (const Op *inner = form.body->first; inner; inner = inner->next)
        if (!is_evaluable_scalar(inner, op))
            return false;
    return true;
}

/* Elements */

static bool spend(Evaluator *e, int64_t count, uint64_t steps_each) {
    if (count == DYNAMIC || (uint64_t)count > e->steps_left / steps_each)
        return false;
    e->steps_left -= (uint64_t)count * steps_each;
    return true;
}

static unsigned char *new_elements(Evaluator *e, const Value *tensor) {
    int64_t count = type_element_count(tensor->type);
    if (!spend(e, count, 1))
        return NULL;
    unsigned char *bytes =
        arena_alloc_array(e->arena, (size_t)count, type_byte_size(tensor->type->element));
    value_map_put(&e->elements, tensor, bytes);
    return bytes;
}

static uint64_t load(const unsigned char *bytes, size_t size, int64_t position) {
    uint64_t bits = 0;
    for (size_t i = 0; i < size; i++)
        bits |= (uint64_t)bytes[(size_t)position * size + i] << 8 * i;
    return bits;
}

static void store(unsigned char *bytes, size_t size, int64_t position, uint64_t bits) {
    for (size_t i = 0; i < size; i++)
        bytes[(size_t)position * size + i] = (unsigned char)(bits >> 8 * i);
}

/* NULL if the steps run out. */
static const unsigned char *elements_of(Evaluator *e, const Value *tensor) {
    const unsigned char *known = value_map_get(&e->elements, tensor);
    const Attr *attr = value_constant(tensor);
    int64_t count = type_element_count(tensor->type);
    if (known || (attr->kind == ATTR_DENSE && attr->count == (uint64_t)count))
        return known ? known : attr->bytes;
    unsigned char *bytes = new_elements(e, tensor);
    size_t size = type_byte_size(tensor->type->element);
    Text digits = attr->kind == ATTR_RESOURCE ? resource_digits(e->module, attr) : (Text){0};
    for (int64_t i = 0; bytes && i < count; i++)
        store(bytes, size, i,
              digits.chars ? resource_bits(digits, size, (size_t)i) : attr_dense_bits(attr, 0));
    return bytes;
}

/* Steps through a box in row-major order. False after its last point. */
static bool advance(int64_t *at, const int64_t *sizes, size_t rank) {
    for (size_t d = rank; d-- > 0; at[d] = 0)
        if (++at[d] < sizes[d])
            return true;
    return false;
}

/* Moving elements */

static bool evaluate_slice(Evaluator *e, const Op *op, const unsigned char *from) {
    const Type *source = op_operand(op, 0)->type;
    const int64_t *offsets = op_attr(op, "static_offsets")->numbers;
    const int64_t *sizes = op_attr(op, "static_sizes")->numbers;
    const int64_t *strides = op_attr(op, "static_strides")->numbers;
    unsigned char *to = new_elements(e, op_result(op, 0));
    size_t size = type_byte_size(source->element);
    int64_t at[MAX_RANK] = {0}, done = 0;
    for (bool more = to != NULL; more; more = advance(at, sizes, (size_t)source->rank)) {
        int64_t position = 0;
        for (int d = 0; d < source->rank; d++) {
            int64_t subscript = dynamic_add(offsets[d], dynamic_mul(at[d], strides[d]));
            if (subscript < 0 || subscript >= source->shape[d])
                return false;
            position = position * source->shape[d] + subscript;
        }
        store(to, size, done++, load(from, size, position));
    }
    return to != NULL;
}

static bool evaluate_concat(Evaluator *e, const Op *op) {
    const Type *whole = op_result(op, 0)->type;
    unsigned char *to = new_elements(e, op_result(op, 0));
    size_t rows = 1, size = type_byte_size(whole->element), offset = 0;
    for (int64_t d = 0; d < op_attr(op, "dim")->integer; d++)
        rows *= (size_t)whole->shape[d];
    size_t pitch = (size_t)type_element_count(whole) / rows * size;
    for (size_t i = 0; i < op->operand_count; i++) {
        const unsigned char *from = elements_of(e, op_operand(op, i));
        size_t length = (size_t)type_element_count(op_operand(op, i)->type) / rows * size;
        if (!from || !to)
            return false;
        for (size_t row = 0; row < rows; row++)
            memcpy(to + row * pitch + offset, from + row * length, length);
        offset += length;
    }
    return true;
}

/* Structured ops */

typedef struct {
    ScalarOp scalar;
    const uint64_t *operands[SCALAR_MAX_OPERANDS];
    uint64_t *result;
} ScalarStep;

typedef struct {
    const Type *type;
    size_t size; /* of an element */
    const AffineMap *map;
    const unsigned char *read; /* NULL if it is not */
    unsigned char *written;    /* likewise */
    uint64_t *argument;
    const uint64_t *yielded;
} TensorAccess;

typedef struct {
    Evaluator *e;
    ValueMap registers; /* a scalar -> its bits */
    int64_t at[MAX_RANK];
    VEC(ScalarStep) steps;
    VEC(TensorAccess) accesses;
} LoopBody;

static uint64_t *register_of(LoopBody *body, const Value *scalar) {
    const Op *op = value_op(scalar);
    if (op_is(op, OP_LINALG_INDEX))
        return (uint64_t *)&body->at[op_attr(op, "dim")->integer];
    void **slot = value_map_slot(&body->registers, scalar);
    if (!*slot) {
        uint64_t bits = value_constant(scalar) ? value_constant(scalar)->bits : 0;
        *slot = arena_copy(body->e->arena, &bits, sizeof bits);
    }
    return *slot;
}

static void prepare_steps(LoopBody *body, const Block *block) {
    for (const Op *op = block->first; op != block->last; op = op->next) {
        if (op->operand_count == 0)
            continue;
        ScalarStep step = {.result = register_of(body, op_result(op, 0))};
        scalar_describe(op, 0, &step.scalar);
        for (size_t i = 0; i < SCALAR_MAX_OPERANDS; i++)
            step.operands[i] = register_of(body, op_operand(op, i < op->operand_count ? i : 0));
        VEC_PUSH(body->e->arena, &body->steps, step);
    }
}

static bool prepare_access(LoopBody *body, const Op *op, const Structured *form, size_t index) {
    const Value *operand = op_operand(op, index);
    bool is_read = is_read_operand(op, index), is_output = index >= form->input_count;
    TensorAccess access = {.type = operand->type,
                           .map = form->maps[index],
                           .argument = register_of(body, form->body->args[index])};
    if (!is_read && !is_output)
        return true;
    if (!type_is_shaped(operand->type)) {
        *access.argument = value_constant(operand)->bits;
        return true;
    }
    access.size = type_byte_size(operand->type->element);
    access.read = is_read ? elements_of(body->e, operand) : NULL;
    if (is_read && !access.read)
        return false;
    if (is_output) {
        access.written = new_elements(body->e, op_result(op, index - form->input_count));
        access.yielded = register_of(body, op_operand(form->body->last, index - form->input_count));
        if (!access.written)
            return false;
        if (is_read)
            access.read = memcpy(access.written, access.read,
                                 (size_t)type_element_count(operand->type) * access.size);
    }
    VEC_PUSH(body->e->arena, &body->accesses, access);
    return true;
}

/* Negative if a subscript is out of bounds. */
static int64_t accessed_position(const TensorAccess *access, const int64_t *at) {
    int64_t position = 0;
    for (int d = 0; d < access->type->rank; d++) {
        const AffineExpr *expr = access->map->results[d];
        int64_t subscript = expr->kind == AFFINE_DIM ? at[expr->value] : -1;
        if ((subscript < 0 && !affine_evaluate(expr, at, NULL, &subscript)) || subscript < 0 ||
            subscript >= access->type->shape[d])
            return -1;
        position = position * access->type->shape[d] + subscript;
    }
    return position;
}

static bool run_iteration(LoopBody *body) {
    const TensorAccess *first = body->accesses.items, *end = first + body->accesses.count;
    for (const TensorAccess *access = first; access < end; access++) {
        int64_t position = access->read ? accessed_position(access, body->at) : 0;
        if (position < 0)
            return false;
        if (access->read)
            *access->argument =
                scalar_from_bits(access->type->element, load(access->read, access->size, position));
    }
    for (size_t i = 0; i < body->steps.count; i++) {
        const ScalarStep *step = &body->steps.items[i];
        uint64_t operands[] = {*step->operands[0], *step->operands[1], *step->operands[2]};
        if (scalar_evaluate(&step->scalar, operands, step->result) != SCALAR_OK)
            return false;
    }
    for (const TensorAccess *access = first; access < end; access++) {
        int64_t position = access->written ? accessed_position(access, body->at) : 0;
        if (position < 0)
            return false;
        if (access->written)
            store(access->written, access->size, position,
                  zero_extend(*access->yielded, access->type->element->width));
    }
    return true;
}

static bool evaluate_structured(Evaluator *e, const Op *op) {
    Structured form = linalg_describe(e->cx, op);
    LoopBody body = {.e = e, .registers.arena = e->arena};
    int64_t extents[MAX_RANK], count = 1;
    for (size_t loop = 0; loop < form.loop_count; loop++) {
        OperandDim source = linalg_loop_extent(op, &form, loop);
        extents[loop] = op_operand(op, source.operand)->type->shape[source.dimension];
        count = dynamic_mul(count, extents[loop]);
    }
    prepare_steps(&body, form.body);
    if (!spend(e, count, 1 + body.steps.count))
        return false;
    for (size_t i = 0; i < op->operand_count; i++)
        if (!prepare_access(&body, op, &form, i))
            return false;
    do {
        if (!run_iteration(&body))
            return false;
    } while (advance(body.at, extents, form.loop_count));
    return true;
}

bool evaluate_op(Evaluator *e, const Op *op) {
    if (op_has(op, STRUCTURED))
        return evaluate_structured(e, op);
    if (op_is(op, OP_TENSOR_CONCAT))
        return evaluate_concat(e, op);
    const unsigned char *source = elements_of(e, op_operand(op, 0));
    if (!source || op_is(op, OP_TENSOR_EXTRACT_SLICE))
        return source && evaluate_slice(e, op, source);
    value_map_put(&e->elements, op_result(op, 0), (void *)source);
    return true;
}
