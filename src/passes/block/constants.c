#include "passes/block/constants.h"

#include "analysis/stride.h"
#include "analysis/view.h"
#include "ir/limits.h"
#include "ir/resource.h"
#include "support/checked.h"
#include "transform/dead_code.h"

/* Where the operand's elements lie among those of its global. */
typedef struct {
    Op *global;
    Value *memref; /* the result of memref.get_global */
    int64_t offset, strides[MAX_PRODUCT_LOOPS];
} ConstantSource;

static bool has_one_use(const Value *value) { return value->uses && !value->uses->next; }

static Text digits_of(const Op *global) {
    const Op *module = global;
    while (op_parent(module))
        module = op_parent(module);
    return resource_digits(module, op_attr(global, "initial_value"));
}

static bool has_elements(const Op *global, const Type *type) {
    const Attr *value = op_attr(global, "initial_value");
    if (!value || type->layout || type->element->width % 8 != 0)
        return false;
    size_t count = (size_t)type_element_count(type);
    return value->kind == ATTR_RESOURCE
               ? digits_of(global).length / (2 * type_byte_size(type->element)) == count
               : value->kind == ATTR_DENSE && value->count == count;
}

/* Of the element that the first iteration loads, if that is a constant. */
static bool find_offset(const Product *product, const Access *access, int64_t *offset) {
    Linears *linears = &product->analysis->linears;
    Value *ivs[MAX_PRODUCT_LOOPS];
    const Linear *lowers[MAX_PRODUCT_LOOPS], *address = linear_constant(linears, 0);
    for (int i = 0; i < product->loop_count; i++) {
        ivs[i] = product->loops[i].iv;
        lowers[i] = linear_of(linears, product->loops[i].lower);
    }
    for (size_t d = 0; d < access_rank(access); d++)
        address = linear_add(linears, linear_scale(linears, address, access->base->type->shape[d]),
                             access->subscripts[d]);
    ValueList from = {ivs, (size_t)product->loop_count};
    return linear_as_constant(linear_substitute(linears, address, from, lowers), offset);
}

/* Also checks that every element is within the constant, since the nest need not ever run. */
static bool find_strides(const Product *product, const TileOperand *operand, const Access *access,
                         ConstantSource *source) {
    int64_t ends[2] = {source->offset, source->offset},
            count = type_element_count(access->base->type);
    for (int i = 0; i < product->loop_count; i++) {
        if (!loop_set_has(operand->loops, i))
            continue;
        int64_t stride = access_element_stride(product->analysis, access, product->loops[i].iv),
                reach;
        if (stride == DYNAMIC || !product_loop_is_static(&product->loops[i]) ||
            !checked_mul(stride, product->loops[i].trips - 1, &reach) ||
            !checked_add(ends[reach > 0], reach, &ends[reach > 0]))
            return false;
        source->strides[i] = stride;
    }
    return ends[0] >= 0 && ends[1] < count &&
           product_trips(product, operand->loops) <= (double)count;
}

static bool find_source(const Product *product, const TileOperand *operand,
                        ConstantSource *source) {
    const Op *load = value_op(operand->value);
    /* Outside its sum, the load might also feed what is copied as it stands. */
    if (!op_is_load(load) || !has_one_use(operand->value) ||
        !op_contains(product->sums[operand->sum].op, load))
        return false;
    Value *memref = op_memref(load);
    while (has_one_use(memref) && view_source(memref))
        memref = view_source(memref);
    /* In a loop it may have been copied since the module's facts were taken. */
    const Op *get = value_op(memref);
    if (!has_one_use(memref) || !op_is(get, OP_MEMREF_GET_GLOBAL) || op_enclosing_loop(get))
        return false;
    *source = (ConstantSource){
        .global = facts_unshared_constant(product->analysis->cx, product->analysis->facts, get),
        .memref = memref};
    Access access = access_of(product->analysis, load);
    return source->global && has_elements(source->global, memref->type) && access.subscripts &&
           access.base == memref && find_offset(product, &access, &source->offset) &&
           find_strides(product, operand, &access, source);
}

bool constant_can_pack(const Product *product, const TileOperand *operand) {
    ConstantSource source;
    return find_source(product, operand, &source);
}

/* Of the `number`th iteration of these loops, from the first. */
static int64_t offset_of(const Product *product, const ConstantSource *source, LoopSet loops,
                         int64_t number) {
    int64_t offset = 0;
    for (int i = product->loop_count; i-- > 0;) {
        if (!loop_set_has(loops, i))
            continue;
        offset += number % product->loops[i].trips * source->strides[i];
        number /= product->loops[i].trips;
    }
    return offset;
}

static void replace_elements(Context *cx, const ConstantSource *source, const int64_t *shape,
                             const unsigned char *bytes) {
    Type type = *source->memref->type;
    type.rank = 3;
    type.shape = shape;
    Attr elements = {.kind = ATTR_DENSE,
                     .type = type_tensor(cx, type.element, type.rank, shape),
                     .bytes = bytes,
                     .count = (size_t)type_element_count(&type)};
    source->memref->type = type_get(cx, &type);
    op_set_attr(cx, source->global, "type", attr_type(cx, source->memref->type));
    op_set_attr(cx, source->global, "initial_value", attr_get(cx, &elements));
    op_set_attr(cx, source->global, "alignment", attr_i64(cx, machine_of(cx)->line_bytes));
}

Value *constant_pack(const Product *product, const TilePlan *plan, const TileOperand *operand) {
    Arena *arena = product->analysis->arena;
    ConstantSource source = {0};
    bool is_found = find_source(product, operand, &source);
    assert(is_found);
    int column = plan->kernel.axes.column;
    LoopSet steps = operand->loops & product->sums[operand->sum].loops;
    LoopSet levels = operand->loops & ~steps & ~loop_set_of(column);
    int64_t width = plan->columns.tile, columns = product->loops[column].trips;
    int64_t tiles = ceil_div(columns, width);
    int64_t last_start = plan_overlaps_tiles(product, plan) ? columns - width : columns;
    const int64_t shape[] = {(int64_t)product_trips(product, levels) * tiles,
                             (int64_t)product_trips(product, steps), width};
    size_t size = type_byte_size(operand->value->type);
    const Attr *value = op_attr(source.global, "initial_value");
    Text digits = value->kind == ATTR_RESOURCE ? digits_of(source.global) : (Text){0};

    ArenaMark mark = arena_mark(arena);
    unsigned char *bytes = arena_alloc_array(arena, (size_t)(shape[0] * shape[1] * width), size);
    unsigned char *next = bytes;
    for (int64_t panel = 0; panel < shape[0]; panel++) {
        int64_t start = panel % tiles * width < last_start ? panel % tiles * width : last_start;
        int64_t base = source.offset + offset_of(product, &source, levels, panel / tiles);
        for (int64_t step = 0; step < shape[1]; step++) {
            int64_t row = base + offset_of(product, &source, steps, step);
            for (int64_t at = start; at < start + width; at++, next += size) {
                size_t from = (size_t)(row + (at < columns ? at : start) * source.strides[column]);
                if (digits.chars)
                    resource_bytes(digits, from * size, size, next);
                else
                    memcpy(next, value->bytes + from * size, size);
            }
        }
    }
    replace_elements(product->analysis->cx, &source, shape, bytes);
    arena_release(arena, mark);
    /* The views between the constant and the load no longer fit it. */
    Op *load = value_op(operand->value);
    Value *view = op_memref(load);
    use_set(&load->operands[0], source.memref);
    erase_if_dead(arena, value_op(view));
    return source.memref;
}
