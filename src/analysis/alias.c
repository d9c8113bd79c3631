/* Classes are joined wherever a buffer may flow, whatever the direction (as Steensgaard does), so
 * one walk finds them all. */
#include "analysis/alias.h"

#include "analysis/byte_range.h"
#include "analysis/effects.h"
#include "analysis/storage.h"
#include "analysis/view.h"
#include "ir/gpu.h"
#include "support/checked.h"

/* A view at the end of a longer chain counts as a root that its source flows into. */
enum { MAX_VIEW_CHAIN = 64 };

Value *memref_root(Value *memref) {
    Value *root = memref;
    for (size_t i = 0; i < MAX_VIEW_CHAIN; i++) {
        if (!view_source(root))
            return root;
        root = view_source(root);
    }
    return memref;
}

static Storage *representative(Storage *storage) {
    while (storage->merged_into) {
        if (storage->merged_into->merged_into)
            storage->merged_into = storage->merged_into->merged_into;
        storage = storage->merged_into;
    }
    return storage;
}

static Storage *join(Storage *a, Storage *b) {
    b = representative(b);
    a = a ? representative(a) : b;
    if (a != b) {
        b->merged_into = a;
        a->is_exposed |= b->is_exposed;
        a->is_visible |= b->is_visible;
        a->has_argument |= b->has_argument;
        a->has_global |= b->has_global;
    }
    return a;
}

static Storage *storage_create(Aliases *aliases, Storage initial) {
    Storage *storage = arena_copy(aliases->arena, &initial, sizeof initial);
    VEC_PUSH(aliases->arena, &aliases->all, storage);
    return storage;
}

static Storage *storage_at(Aliases *aliases, void **slot) {
    if (!*slot)
        *slot = storage_create(aliases, (Storage){0});
    return representative(*slot);
}

static Storage *class_of(Aliases *aliases, Value *memref) {
    return storage_at(aliases, value_map_slot(&aliases->of_root, memref_root(memref)));
}

/* Joins the value to `flow`, which may be NULL, if it is a memref. */
static Storage *join_value(Aliases *aliases, Storage *flow, Value *value) {
    return type_is_memref(value->type) ? join(flow, class_of(aliases, value)) : flow;
}

static Storage *join_operands(Aliases *aliases, Storage *flow, const Op *op) {
    for (size_t i = 0; i < op->operand_count; i++)
        flow = join_value(aliases, flow, op_operand(op, i));
    return flow;
}

static Storage *join_results(Aliases *aliases, Storage *flow, const Op *op) {
    for (size_t i = 0; i < op->result_count; i++)
        flow = join_value(aliases, flow, op_result(op, i));
    return flow;
}

static Storage *join_arguments(Aliases *aliases, Storage *flow, const Block *block) {
    for (size_t i = 0; i < block->arg_count; i++)
        flow = join_value(aliases, flow, block->args[i]);
    return flow;
}

static Storage *join_regions(Aliases *aliases, Storage *flow, const Op *op) {
    for (size_t r = 0; r < op->region_count; r++)
        for (const Block *block = op_region(op, r)->first; block; block = block->next) {
            flow = join_arguments(aliases, flow, block);
            if (block->last && op_has(block->last, TERMINATOR))
                flow =
                    join_regions(aliases, join_operands(aliases, flow, block->last), block->last);
        }
    return flow;
}

static void expose(Aliases *aliases, Value *value) {
    if (!type_is_memref(value->type))
        return;
    Storage *storage = class_of(aliases, value);
    storage->is_exposed = storage->is_visible = true;
    aliases->reaches_outside = true;
}

static void mark_unknown(Aliases *aliases, Storage *storage) {
    if (!storage)
        return;
    aliases->unknown = join(aliases->unknown, storage);
    aliases->unknown->is_exposed = aliases->unknown->is_visible = true;
    aliases->unknown->has_global = aliases->reaches_outside = true;
}

static void follow_unknown_op(Aliases *aliases, const Op *op) {
    for (size_t i = 0; i < op->operand_count; i++)
        expose(aliases, op_operand(op, i));
    mark_unknown(aliases, join_regions(aliases, join_results(aliases, NULL, op), op));
    for (size_t i = 0; op->extras && i < op->extras->successor_count; i++)
        mark_unknown(aliases, join_arguments(aliases, NULL, op->extras->successors[i]));
}

/* The threads of a launch share whatever it uses, and each barrier in it must order that. */
static void expose_to_threads(Aliases *aliases, const Op *launch) {
    for (const Op *op = launch; op; op = walk_next(launch, op))
        for (size_t i = 0; i < op->operand_count; i++)
            if (type_is_memref(op_operand(op, i)->type) &&
                !value_is_inside(op_operand(op, i), launch))
                expose(aliases, op_operand(op, i));
}

/* An allocation in a workgroup's memory gives all its threads one buffer. What the other spaces of
 * a device mean is up to the target, so only the private one is trusted. */
static bool is_shared_by_threads(const Op *allocation) {
    const Attr *space = op_result(allocation, 0)->type->memory_space;
    if (!space)
        return false;
    Text name = space->kind == ATTR_OPAQUE ? space->text : (Text){"", 0};
    return text_is(name, "#gpu.address_space<workgroup>") ||
           (!text_is(name, "#gpu.address_space<private>") && op_is_on_gpu(allocation));
}

static const Op *global_of(const Aliases *aliases, const Op *get_global) {
    return facts_find_symbol(aliases->facts, get_global, op_attr(get_global, "name"));
}

/* Nothing may write a constant, so it matters to no one what else points into it. */
static void follow_global(Aliases *aliases, const Op *op) {
    const Op *global = global_of(aliases, op);
    Storage *storage =
        join_results(aliases, storage_at(aliases, map_slot(&aliases->of_global, global)), op);
    storage->is_visible = true;
    if (!op_attr(global, "constant"))
        storage->is_exposed = storage->has_global = aliases->reaches_outside = true;
    if (facts_global_is_shared(aliases->facts, global))
        aliases->shared_globals = join(aliases->shared_globals, storage);
}

/* A tensor that is returned at once is the caller's copy of the buffer, or the buffer itself. */
static void follow_tensor_boundary(Aliases *aliases, const Op *op) {
    Value *memref = op_is(op, OP_BUFFERIZATION_TO_BUFFER) ? op_result(op, 0) : op_operand(op, 0);
    class_of(aliases, memref)->is_visible = true;
}

static void follow_call(Aliases *aliases, const Op *call) {
    if (!facts_call_effects(aliases->facts, call)) {
        aliases->reaches_outside = true;
        follow_unknown_op(aliases, call);
        return;
    }
    Storage *results = join_results(aliases, NULL, call);
    if (results && facts_call_may_return_argument(aliases->facts, call))
        join_operands(aliases, results, call);
}

static void follow_branch(Aliases *aliases, const Op *branch) {
    Storage *flow = join_operands(aliases, NULL, branch);
    for (size_t i = 0; flow && i < branch->extras->successor_count; i++)
        flow = join_arguments(aliases, flow, branch->extras->successors[i]);
}

/* Most ops are such, and no buffer flows through them. */
static bool is_on_scalars(const Op *op) {
    if (op_is(op, OP_MEMREF_STORE) || op_is(op, OP_AFFINE_STORE))
        return !type_is_memref(op_operand(op, 0)->type);
    return (op_has(op, SAME_TYPE) || op_is(op, OP_MEMREF_LOAD) || op_is(op, OP_AFFINE_LOAD)) &&
           !type_is_memref(op_result(op, 0)->type);
}

static void follow_op(Aliases *aliases, const Op *op) {
    if (op_is(op, OP_FUNC_CALL)) {
        follow_call(aliases, op);
    } else if (!op_has_known_effects(op)) {
        aliases->reaches_outside = true;
        follow_unknown_op(aliases, op);
        if (op_is(op, OP_GPU_LAUNCH))
            expose_to_threads(aliases, op);
    } else if (op_is(op, OP_MEMREF_GET_GLOBAL)) {
        follow_global(aliases, op);
    } else if (op_is(op, OP_BUFFERIZATION_TO_BUFFER) || op_is(op, OP_BUFFERIZATION_TO_TENSOR)) {
        follow_tensor_boundary(aliases, op);
    } else if (op_is(op, OP_FUNC_RETURN) || op_is(op, OP_GPU_RETURN)) {
        for (size_t i = 0; i < op->operand_count; i++)
            if (type_is_memref(op_operand(op, i)->type))
                class_of(aliases, op_operand(op, i))->is_visible = true;
    } else if (op_has(op, ALLOCATES)) {
        class_of(aliases, op_result(op, 0));
        if (is_shared_by_threads(op))
            expose(aliases, op_result(op, 0));
    } else if (op_has(op, VIEW)) {
        join_results(aliases, class_of(aliases, op_operand(op, 0)), op);
    } else if (op_is(op, OP_GML_ST_LOOP)) {
        for (size_t i = 0; i < op_body(op)->arg_count; i++) {
            Value *argument = op_body(op)->args[i];
            if (type_is_memref(argument->type))
                join_value(aliases, class_of(aliases, argument), view_source(argument));
        }
    } else if (op_has(op, TERMINATOR)) {
        if (op->extras && op->extras->successor_count)
            follow_branch(aliases, op);
    } else if (op_has(op, NESTED_EFFECTS) || (op_has(op, PURE) && op_has(op, ELEMENTWISE))) {
        join_regions(aliases, join_results(aliases, join_operands(aliases, NULL, op), op), op);
    } else if (op_has(op, STORES)) {
        if (op_stores_memref(op))
            expose(aliases, op_operand(op, 0));
    } else if (op_is(op, OP_BUILTIN_UNREALIZED_CONVERSION_CAST) ||
               op_is(op, OP_MEMREF_EXTRACT_ALIGNED_POINTER_AS_INDEX)) {
        follow_unknown_op(aliases, op);
    } else if (op_has(op, COPIES)) {
        join_regions(aliases, NULL, op);
    } else {
        /* A memref that any other op gives may come from memory, or from one of its operands. */
        Storage *results = join_results(aliases, NULL, op);
        if (results && !op_has(op, LOADS))
            results = join_operands(aliases, results, op);
        mark_unknown(aliases, join_regions(aliases, results, op));
    }
}

Aliases *aliases_of_function_alone(ModuleFacts *facts, Arena *arena, const Op *function) {
    Aliases *aliases = ARENA_NEW(arena, Aliases);
    *aliases = (Aliases){.facts = facts,
                         .arena = arena,
                         .function = function,
                         .of_root.arena = arena,
                         .of_global.arena = arena,
                         .first_get.arena = arena};
    const Block *entry = op_body(function);
    for (size_t i = 0; i < entry->arg_count; i++)
        if (type_is_memref(entry->args[i]->type))
            *class_of(aliases, entry->args[i]) =
                (Storage){.is_exposed = true, .is_visible = true, .has_argument = true};
    for (const Op *op = walk_next(function, function); op; op = walk_next(function, op))
        if (!is_on_scalars(op))
            follow_op(aliases, op);
    for (size_t i = 0; aliases->shared_globals && i < entry->arg_count; i++)
        join_value(aliases, aliases->shared_globals, entry->args[i]);
    for (size_t i = 0; aliases->unknown && i < aliases->all.count; i++)
        if (representative(aliases->all.items[i])->is_exposed)
            aliases->unknown = join(aliases->unknown, aliases->all.items[i]);
    return aliases;
}

Aliases *aliases_compute(ModuleFacts *facts, Arena *arena, const Op *function) {
    /* Under -loop a pass is given a part of the function. */
    while (!op_is_function(function))
        function = op_parent(function);
    Aliases *aliases = aliases_of_function_alone(facts, arena, function);
    aliases->arguments_overlap = facts_arguments_may_overlap(facts, function);
    Storage *outside = NULL;
    for (size_t i = 0; aliases->arguments_overlap && i < aliases->all.count; i++) {
        Storage *storage = representative(aliases->all.items[i]);
        if (storage->has_argument || storage->has_global)
            outside = join(outside, storage);
    }
    return aliases;
}

Storage *aliases_storage(Aliases *aliases, Value *memref) {
    Value *root = memref_root(memref);
    Storage *storage = value_map_get(&aliases->of_root, root);
    if (!storage && op_is(value_op(root), OP_MEMREF_GET_GLOBAL))
        storage = map_get(&aliases->of_global, global_of(aliases, value_op(root)));
    if (!storage && allocation_is_local(root, aliases->arena, NULL))
        storage = class_of(aliases, root);
    return storage ? representative(storage) : NULL;
}

static bool is_argument(const Aliases *aliases, const Value *root) {
    return root->is_argument && root->owner.block == op_body(aliases->function);
}

static bool is_allocation(const Value *root) {
    return value_op(root) && op_has(value_op(root), ALLOCATES);
}

static bool is_global(const Value *root) { return op_is(value_op(root), OP_MEMREF_GET_GLOBAL); }

static bool is_tensor_buffer(const Value *root) {
    return op_is(value_op(root), OP_BUFFERIZATION_TO_BUFFER) &&
           op_has_known_effects(value_op(root));
}

static bool is_identified(const Aliases *aliases, const Value *root) {
    return is_allocation(root) || is_global(root) || is_argument(aliases, root) ||
           is_tensor_buffer(root);
}

/* For different roots that are both identified. Nothing writes the buffer of a tensor. */
static bool identified_roots_may_overlap(Aliases *aliases, const Value *a, const Value *b) {
    if (is_allocation(a) || is_allocation(b) || is_tensor_buffer(a) || is_tensor_buffer(b))
        return false;
    if (is_global(a) && is_global(b))
        return global_of(aliases, value_op(a)) == global_of(aliases, value_op(b));
    const Value *global = is_global(a) ? a : is_global(b) ? b : NULL;
    return aliases->arguments_overlap ||
           (global && facts_global_is_shared(aliases->facts, global_of(aliases, value_op(global))));
}

Value *aliases_representative(Aliases *aliases, Value *memref) {
    if (!is_global(memref))
        return memref;
    void **slot = map_slot(&aliases->first_get, global_of(aliases, value_op(memref)));
    if (!*slot || !value_op(*slot)->block)
        *slot = memref;
    return *slot;
}

bool aliases_may_overlap(Aliases *aliases, Value *a, Value *b) {
    Value *root_a = memref_root(a), *root_b = memref_root(b);
    /* A root that may be another buffer each time may also be another part of one. */
    if (root_a == root_b)
        return !is_identified(aliases, root_a) || !views_are_apart(a, b, root_a);
    if (is_identified(aliases, root_a) && is_identified(aliases, root_b))
        return identified_roots_may_overlap(aliases, root_a, root_b);
    Storage *first = aliases_storage(aliases, a), *second = aliases_storage(aliases, b);
    return !first || !second || first == second;
}

/* Each dimension must step over all that the dimensions of smaller stride can reach. */
static bool strides_are_injective(const Type *type, const int64_t *strides) {
    for (int d = 0; d < type->rank; d++) {
        int64_t reach = 0;
        if (type->shape[d] == 1)
            continue;
        for (int other = 0; other < type->rank; other++) {
            if (other == d || type->shape[other] == 1 ||
                magnitude(strides[other]) > magnitude(strides[d]))
                continue;
            int64_t last = dynamic_add(type->shape[other], -1);
            reach = dynamic_add(reach, dynamic_mul(last, (int64_t)magnitude(strides[other])));
        }
        if (reach == DYNAMIC || (int64_t)magnitude(strides[d]) <= reach)
            return false;
    }
    return true;
}

static bool view_keeps_elements_apart(const Value *view) {
    const Op *op = value_op(view);
    if (!op_is(op, OP_MEMREF_SUBVIEW))
        return !op_is(op, OP_MEMREF_REINTERPRET_CAST);
    Slice slice = slice_describe(op);
    for (int d = 0; d < op_operand(op, 0)->type->rank; d++) {
        int64_t stride = slice.strides[d].constant;
        if (slice.strides[d].value && !value_as_integer(slice.strides[d].value, &stride))
            return false;
        if (stride == 0)
            return false;
    }
    return true;
}

bool aliases_is_injective(const Aliases *aliases, Value *memref) {
    for (size_t i = 0; i < MAX_VIEW_CHAIN; i++) {
        const Type *type = memref->type;
        int64_t strides[MAX_RANK], offset;
        if (type->rank != UNRANKED && !type->layout)
            return true;
        if (type->rank != UNRANKED && !type_strides(type, strides, &offset))
            return false;
        bool is_static = type->rank != UNRANKED, has_zero = false;
        for (int d = 0; d < type->rank; d++) {
            is_static &= strides[d] != DYNAMIC;
            has_zero |= strides[d] == 0;
        }
        if (is_static && strides_are_injective(type, strides))
            return true;
        /* What the type leaves open, the caller is trusted with. */
        if (is_argument(aliases, memref))
            return !aliases->arguments_overlap && !has_zero &&
                   (!is_static || type_dynamic_size_count(type) > 0);
        if (!view_source(memref) || !view_keeps_elements_apart(memref))
            return false;
        memref = view_source(memref);
    }
    return false;
}

static bool is_local_use(const Use *use) {
    const Op *user = use->user;
    if (op_is(user, OP_BUFFERIZATION_TO_TENSOR))
        return false;
    return op_is(user, OP_MEMREF_DIM) || op_is(user, OP_MEMREF_RANK) ||
           op_is(user, OP_SHAPE_SHAPE_OF) || op_has(user, VIEW) ||
           op_operand_effects(user, (size_t)(use - user->operands)) != 0;
}

static bool uses_are_local(const Value *memref, Arena *arena, OpVec *users, size_t depth);

static bool use_is_local_at(const Use *use, Arena *arena, OpVec *users, size_t depth) {
    if (!is_local_use(use))
        return false;
    if (users)
        VEC_PUSH(arena, users, use->user);
    bool is_viewed = op_has(use->user, VIEW) && use == use->user->operands;
    return !is_viewed || (depth + 2 < MAX_VIEW_CHAIN &&
                          uses_are_local(op_result(use->user, 0), arena, users, depth + 1));
}

static bool uses_are_local(const Value *memref, Arena *arena, OpVec *users, size_t depth) {
    for (const Use *use = memref->uses; use; use = use->next)
        if (!use_is_local_at(use, arena, users, depth))
            return false;
    return true;
}

bool use_is_local(const Use *use, Arena *arena, OpVec *users) {
    return use_is_local_at(use, arena, users, 0);
}

bool memref_stays_local(const Value *memref, Arena *arena, OpVec *users) {
    return uses_are_local(memref, arena, users, 0);
}

bool allocation_is_local(Value *memref, Arena *arena, OpVec *users) {
    return is_allocation(memref) && !is_shared_by_threads(value_op(memref)) &&
           memref_stays_local(memref, arena, users);
}
