#include "emit/c/vectors.h"

#include "emit/c/runtime.h"
#include "ir/lanes.h"
#include "ir/scalar.h"

static bool is_vector(const Value *value) { return value->type->kind == TYPE_VECTOR; }

static const CTerm *keep(Emitter *e, CTerm term) {
    return arena_copy(e->arena, &term, sizeof term);
}

static Memref lanes_at(Emitter *e, const Type *type, CTerm pointer) {
    if (type->kind == TYPE_VECTOR)
        return memref_of_type(e, type, pointer);
    return (Memref){.element = type, .pointer = pointer, .offset = number(e, 0)};
}

Memref declare_lanes(Emitter *e, const Value *value) {
    Variable *array = declare_for(e, value, "_lanes");
    OWNED_LINE(e, array, "$ $[$];", term_word(pointer_type(e, value->type).name),
               term_variable(array), number(e, lane_count(value->type)));
    Memref lanes = lanes_at(e, value->type, term_variable(array));
    lanes.array = array;
    return lanes;
}

Memref spill_lanes(Emitter *e, const Value *value) {
    Memref lanes = declare_lanes(e, value);
    const CTerm *splat = meaning_of(e, value)->splat;
    if (splat)
        lanes.splat = *splat;
    if (is_vector(value))
        OWNED_LINE(e, lanes.array, "$;",
                   HELPER_CALL(e, "store", value->type, lanes.pointer, term_for(e, value)));
    else
        store_element(e, &lanes, NULL, term_for(e, value));
    return lanes;
}

void define_from_lanes(Emitter *e, const Value *value, const Memref *lanes) {
    define(e, value,
           is_vector(value) ? HELPER_CALL(e, "load", value->type, lanes->pointer)
                            : subscript(e, lanes->pointer, number(e, 0)));
}

static void define_splat(Emitter *e, const Value *value, CTerm scalar, bool is_number) {
    define(e, value, HELPER_CALL(e, "splat", value->type, scalar));
    meaning_of(e, value)->splat = keep(e, scalar);
    meaning_of(e, value)->is_number = is_number;
}

static void define_by_lanes(Emitter *e, const Value *value, CTermVec lanes) {
    define(e, value,
           is_vector(value)
               ? PATTERN(e, "($){{$}}", term_word(c_type(e, value->type)), join(e, lanes, ", "))
               : lanes.items[0]);
}

static CTerm lane_term(Emitter *e, const Value *value, CTerm lane) {
    const Meaning *meaning = meaning_of(e, value);
    if (!is_vector(value))
        return meaning->term;
    return meaning->splat ? *meaning->splat
                          : HELPER_CALL(e, "lane", value->type, meaning->term, lane);
}

/* Constants and masks */

static void emit_constant(Emitter *e, const Op *op) {
    const Value *result = op_result(op, 0);
    const Type *element = result->type->element;
    const Attr *dense = op_is(op, OP_ARITH_CONSTANT) ? op_attr(op, "value") : NULL;
    (void)c_type(e, result->type);
    if (dense && dense->kind != ATTR_DENSE)
        emit_fail(e, "this constant has no C form");
    if (dense ? dense->count == 1 : !op_is(op, OP_VECTOR_STEP)) {
        uint64_t bits = dense ? attr_dense_bits(dense, 0) : 0;
        define_splat(e, result, literal(e, element, bits), bits_are_number(element, bits));
        return;
    }
    CTermVec lanes = {0};
    for (size_t i = 0; i < (size_t)lane_count(result->type); i++)
        VEC_PUSH(e->arena, &lanes, literal(e, element, dense ? attr_dense_bits(dense, i) : i));
    define_by_lanes(e, result, lanes);
}

static void emit_mask(Emitter *e, const Op *op) {
    const Value *mask = op_result(op, 0);
    size_t rank = (size_t)mask->type->rank, next = 0;
    const CTerm *limits = op_is(op, OP_VECTOR_CONSTANT_MASK)
                              ? mixed_list(e, op, "mask_dim_sizes", &next)
                              : part_terms(e, operands_from(e, op, 0)).items;
    if (rank <= 1) {
        define(e, mask, HELPER_CALL(e, "first_lanes", mask->type, limits[0]));
        meaning_of(e, mask)->lanes_on = keep(e, limits[0]);
        return;
    }
    Memref lanes = declare_lanes(e, mask);
    BoxLoops loops = open_box(e, lanes.sizes, rank);
    CTerm is_on = infix(e, loops.indices[0], "<", limits[0]);
    for (size_t d = 1; d < rank; d++)
        is_on = infix(e, is_on, "&&", infix(e, loops.indices[d], "<", limits[d]));
    store_element(e, &lanes, loops.indices, is_on);
    close_box(e, &loops);
    define_from_lanes(e, mask, &lanes);
}

/* Moving lanes */

static void emit_static_move(Emitter *e, const Op *op) {
    const Attr *position = op_attr(op, "static_position");
    for (size_t r = 0; r < op->result_count; r++) {
        const Value *result = op_result(op, r);
        (void)c_type(e, result->type);
        CTermVec lanes = {0};
        for (int64_t i = 0; i < lane_count(result->type); i++) {
            LaneSource source = lane_source(op, r, i, position ? position->numbers : NULL);
            VEC_PUSH(e->arena, &lanes,
                     source.lane == POISON_LANE
                         ? number(e, 0)
                         : lane_term(e, op_operand(op, source.operand), number(e, source.lane)));
        }
        define_by_lanes(e, result, lanes);
    }
}

/* gcc would load again, one by one, the lanes of a vector that was just loaded. */
static bool emit_shuffle(Emitter *e, const Op *op) {
    const Type *type = op_result(op, 0)->type;
    if (op_operand(op, 0)->type != type || op_operand(op, 1)->type != type ||
        lane_count(type) > MOST_SHUFFLED_LANES)
        return false;
    CTermVec arguments = part_terms(e, operands_from(e, op, 0));
    for (int64_t i = 0; i < lane_count(type); i++) {
        LaneSource source = lane_source(op, 0, i, NULL);
        VEC_PUSH(e->arena, &arguments,
                 number(e, source.lane == POISON_LANE
                               ? 0
                               : (int64_t)source.operand * lane_count(type) + source.lane));
    }
    define(e, op_result(op, 0),
           call_of(e, WORD(e, "PLOOPT_SHUFFLE_%s", helper_suffix(e, type)), arguments));
    return true;
}

/* vector.extract or vector.insert. A position out of range gives poison, so any lanes will do. */
static void emit_dynamic_move(Emitter *e, const Op *op) {
    bool inserts = op_is(op, OP_VECTOR_INSERT);
    size_t next = 1 + inserts;
    const CTerm *position = mixed_list(e, op, "static_position", &next);
    const Value *result = op_result(op, 0);
    const Type *part = inserts ? op_operand(op, 0)->type : result->type;
    Memref whole = spill_lanes(e, op_operand(op, inserts));
    CTerm *indices = ARENA_ARRAY(e->arena, CTerm, whole.rank);
    for (size_t d = 0; d < whole.rank; d++)
        indices[d] = d >= op_attr(op, "static_position")->count
                         ? number(e, 0)
                         : term_min(e->arena, term_max(e->arena, position[d], number(e, 0), 64),
                                    number(e, whole.sizes[d].low - 1), 64);
    CTerm place = element_address(e, &whole, whole.pointer, indices);
    if (!inserts) {
        define(e, result, HELPER_CALL(e, "load", part, place));
        return;
    }
    OWNED_LINE(e, whole.array, "$;", HELPER_CALL(e, "store", part, place, operand_term(e, op, 0)));
    define_from_lanes(e, result, &whole);
}

static void emit_move(Emitter *e, const Op *op) {
    const Value *source = op_operand(op, 0), *result = op_result(op, 0);
    bool has_position = op_is(op, OP_VECTOR_EXTRACT) || op_is(op, OP_VECTOR_INSERT);
    if (op_is(op, OP_VECTOR_BROADCAST) && lane_count(source->type) == 1)
        define_splat(e, result, lane_term(e, source, number(e, 0)),
                     meaning_of(e, source)->is_number);
    else if (op_is(op, OP_VECTOR_SHAPE_CAST))
        bind_term(e, result, term_for(e, source));
    else if (has_position && op->operand_count > 1u + op_is(op, OP_VECTOR_INSERT))
        emit_dynamic_move(e, op);
    else if (!op_is(op, OP_VECTOR_SHUFFLE) || !emit_shuffle(e, op))
        emit_static_move(e, op);
}

static bool fills_its_bytes(const Type *element) {
    return element->width > 1 && element->width == held_width(element);
}

static void emit_bitcast(Emitter *e, const Op *op) {
    const Value *source = op_operand(op, 0), *result = op_result(op, 0);
    if (!fills_its_bytes(source->type->element) || !fills_its_bytes(result->type->element))
        emit_fail(e, "a 'vector.bitcast' of lanes that do not fill whole bytes has no C form");
    Memref from = spill_lanes(e, source), to = declare_lanes(e, result);
    OWNED_LINE(e, to.array, "memcpy($, $, sizeof $);", to.pointer, from.pointer, to.pointer);
    define_from_lanes(e, result, &to);
}

/* Elementwise ops */

static bool is_elementwise(const Op *op) {
    return op->result_count && is_vector(op_result(op, 0)) &&
           (op_is(op, OP_VECTOR_FMA) || (op_has(op, ELEMENTWISE) && op_has(op, PURE)));
}

/* The helper that does the op on whole vectors, or NULL. C would widen narrow integers to a signed
 * type, in which their product may overflow. */
static const char *vector_helper(const Op *op) {
    static const char *const helpers[OP_KIND_COUNT] = {
        [OP_ARITH_ADDF] = "add", [OP_ARITH_SUBF] = "sub", [OP_ARITH_MULF] = "mul",
        [OP_ARITH_DIVF] = "div", [OP_ARITH_NEGF] = "neg", [OP_MATH_FMA] = "fma",
        [OP_VECTOR_FMA] = "fma", [OP_ARITH_ADDI] = "add", [OP_ARITH_SUBI] = "sub",
        [OP_ARITH_MULI] = "mul", [OP_ARITH_ANDI] = "and", [OP_ARITH_ORI] = "or",
        [OP_ARITH_XORI] = "xor"};
    const Type *element = op_result(op, 0)->type->element;
    bool is_bitwise =
        op_is(op, OP_ARITH_ANDI) || op_is(op, OP_ARITH_ORI) || op_is(op, OP_ARITH_XORI);
    unsigned narrowest = element->kind == TYPE_FLOAT || op_is(op, OP_ARITH_MULI) ? 32 : 8;
    return is_bitwise || (fills_its_bytes(element) && element->width >= narrowest)
               ? helpers[op_kind(op)]
               : NULL;
}

static bool is_used_after(const Value *value, const Map *run) {
    for (const Use *use = value->uses; use; use = use->next)
        if (!map_get(run, use->user))
            return true;
    return false;
}

typedef struct {
    Memref array; /* without a pointer for a value that lives only in the loop */
    CTerm lane;
} Lanes;

static Lanes *add_lanes(Emitter *e, Map *all, const Value *value, Memref array) {
    Lanes *lanes = ARENA_NEW(e->arena, Lanes);
    lanes->array = array;
    map_put(all, value, lanes);
    return lanes;
}

static void declare_run_arrays(Emitter *e, const Op *op, const Map *run, Map *all) {
    for (size_t i = 0; i < op->operand_count; i++) {
        const Value *operand = op_operand(op, i);
        const CTerm *splat =
            is_vector(operand) ? meaning_of(e, operand)->splat : &meaning_of(e, operand)->term;
        if (map_get(all, operand))
            continue;
        if (splat)
            add_lanes(e, all, operand, (Memref){0})->lane = *splat;
        else
            add_lanes(e, all, operand, spill_lanes(e, operand));
    }
    for (size_t i = 0; i < op->result_count; i++) {
        const Value *result = op_result(op, i);
        add_lanes(e, all, result,
                  is_used_after(result, run) ? declare_lanes(e, result) : (Memref){0});
    }
}

static CTerm flat_lane(Emitter *e, Memref array, CTerm lane) {
    array.rank = 0;
    array.offset = lane;
    return load_element(e, &array, NULL);
}

static void emit_lane(Emitter *e, const Op *op, const Map *all, CTerm lane) {
    CTerm terms[SCALAR_MAX_OPERANDS];
    e->op = op;
    for (size_t i = 0; i < op->operand_count; i++) {
        const Lanes *lanes = map_get(all, op_operand(op, i));
        terms[i] = bounded_by_type(type_element_or_self(op_operand(op, i)->type),
                                   is_missing(lanes->lane) ? flat_lane(e, lanes->array, lane)
                                                           : lanes->lane);
    }
    for (size_t i = 0; i < op->result_count; i++) {
        const Value *result = op_result(op, i);
        Lanes *lanes = map_get(all, result);
        CTerm value = elementwise_result(e, op, i, terms);
        lanes->lane = initialize(e, declare_for(e, result, ""),
                                 (CType){.name = c_type(e, result->type->element)}, value);
        if (lanes->array.array)
            OWNED_LINE(e, lanes->array.array, "$[$] = $;", lanes->array.pointer, lane, lanes->lane);
    }
}

/* The elementwise ops from `first` on share one loop, so what passes between them is never stored.
 */
static const Op *emit_lane_loop(Emitter *e, const Op *first) {
    int64_t count = lane_count(op_result(first, 0)->type);
    Map run = {.arena = e->arena}, all = {.arena = e->arena}; /* of ops; Value -> Lanes */
    const Op *end = first;
    for (; is_elementwise(end) && lane_count(op_result(end, 0)->type) == count; end = end->next)
        map_put(&run, end, &run);
    for (const Op *op = first; op != end; op = op->next)
        declare_run_arrays(e, op, &run, &all);

    size_t scope = e->listing.scope.count;
    CTerm lane = term_variable(declare_named(e, "lane"));
    e->uses_openmp = true;
    plain_line(e, "#pragma omp simd");
    LINE(e, "for (int $ = 0; $ < $; $++) {", lane, lane, number(e, count), lane);
    enter_scope(e);
    for (const Op *op = first; op != end; op = op->next)
        emit_lane(e, op, &all, lane);
    leave_scope(e, scope, "}");

    for (const Op *op = first; op != end; op = op->next) {
        for (size_t i = 0; i < op->result_count; i++) {
            const Lanes *lanes = map_get(&all, op_result(op, i));
            if (lanes->array.array)
                define_from_lanes(e, op_result(op, i), &lanes->array);
        }
    }
    return end->prev;
}

static const Op *emit_vector_arithmetic(Emitter *e, const Op *op) {
    const Value *result = op_result(op, 0);
    const char *helper = vector_helper(op);
    (void)c_type(e, result->type);
    if (op_is(op, OP_ARITH_SELECT) && !is_vector(op_operand(op, 0))) {
        emit_elementwise(e, op);
        return op;
    }
    if (!helper)
        return emit_lane_loop(e, op);
    if (e->fast_math && !strcmp(helper, "fma"))
        helper = "fast_fma";
    define(e, result,
           call_of(e, WORD(e, "ploopt_%s_%s", helper, helper_suffix(e, result->type)),
                   part_terms(e, operands_from(e, op, 0))));
    return op;
}

static void emit_masked(Emitter *e, const Op *op) {
    const Block *body = op_body(op);
    const Op *masked = body->first;
    if (op->operand_count > 1 ||
        !(op_is_transfer(masked) || op_is(masked, OP_VECTOR_REDUCTION) ||
          op_is(masked, OP_VECTOR_MULTI_REDUCTION) || op_is(masked, OP_VECTOR_CONTRACT)))
        emit_fail(e, "this 'vector.mask' has no C form");
    emit_ops(e, body);
    for (size_t i = 0; i < op->result_count; i++)
        bind_same(e, op_result(op, i), op_operand(body->last, i));
}

const Op *emit_vector_ops(Emitter *e, const Op *op) {
    OpKind kind = op_kind(op);
    bool is_constant = kind == OP_ARITH_CONSTANT || kind == OP_VECTOR_STEP ||
                       kind == OP_UB_POISON || kind == OP_LLVM_MLIR_UNDEF;
    if (is_constant && is_vector(op_result(op, 0)))
        emit_constant(e, op);
    else if (is_elementwise(op))
        return emit_vector_arithmetic(e, op);
    else if (kind == OP_VECTOR_CREATE_MASK || kind == OP_VECTOR_CONSTANT_MASK)
        emit_mask(e, op);
    else if (kind == OP_VECTOR_BITCAST)
        emit_bitcast(e, op);
    else if (kind == OP_VECTOR_MASK)
        emit_masked(e, op);
    else if (op_moves_lanes(op))
        emit_move(e, op);
    else if (!emit_vector_access(e, op) && !emit_vector_reduction(e, op))
        return NULL;
    return op;
}
