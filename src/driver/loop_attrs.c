#include "driver/loop_attrs.h"

#include "analysis/loop.h"
#include "ir/signature.h"

/* A rebuilt loop has the place of its source, and the name of its variable. */
struct AnnotatedLoop {
    SourceOffset offset;
    const Name *variable;
    size_t dim_count;
    const Attr *attrs;
    /* What the latest pass left */
    Op *heir;
    size_t heir_count;
    bool survives;
};

static bool is_users(Context *cx, const Op *loop, const Name *name) {
    const Signature *signature = signature_of(cx, op_kind(loop));
    for (size_t i = 0; i < signature->attr_count; i++)
        if (signature->attrs[i].name == name)
            return false;
    return name != signature->segments && !text_starts_with(name->text, "ploopt.");
}

static const Name *variable_of(const Op *loop) {
    return op_body(loop)->arg_count ? op_body(loop)->args[0]->name : NULL;
}

AnnotatedLoops annotated_loops_in(Context *cx, Arena *arena, const Op *module) {
    AnnotatedLoops loops = {0};
    for (const Op *op = module; op && cx->has_loop_attrs; op = walk_next(module, op)) {
        VEC(NamedAttr) own = {0};
        for (size_t i = 0; op_is_loop(op) && op->attrs && i < op->attrs->count; i++)
            if (is_users(cx, op, op->attrs->entries[i].name))
                VEC_PUSH(arena, &own, op->attrs->entries[i]);
        if (own.count == 0)
            continue;
        AnnotatedLoop loop = {op->offset, variable_of(op), loop_dim_count(op),
                              .attrs = dictionary_of(cx, own.items, own.count)};
        VEC_PUSH(arena, &loops, (AnnotatedLoop *)arena_copy(arena, &loop, sizeof loop));
    }
    return loops;
}

static bool has_all(const Op *op, const Attr *attrs) {
    for (size_t i = 0; i < attrs->count; i++)
        if (op_attr_named(op, attrs->entries[i].name) != attrs->entries[i].value)
            return false;
    return true;
}

static void find_heirs(Arena *scratch, const AnnotatedLoops *loops, Op *module) {
    Map by_offset = {.arena = scratch};
    for (size_t i = 0; i < loops->count; i++) {
        loops->items[i]->heir_count = 0;
        loops->items[i]->survives = false;
        map_put(&by_offset, offset_key(loops->items[i]->offset), loops->items[i]);
    }
    for (Op *op = module; op; op = walk_next(module, op)) {
        AnnotatedLoop *loop = op_is_loop(op) ? map_get(&by_offset, offset_key(op->offset)) : NULL;
        if (!loop)
            continue;
        loop->survives |= has_all(op, loop->attrs);
        if (variable_of(op) == loop->variable) {
            loop->heir = op;
            loop->heir_count++;
        }
    }
}

static void report_loss(Context *cx, Arena *scratch, const AnnotatedLoop *loop, const char *pass) {
    const char *names = "";
    for (size_t i = 0; i < loop->attrs->count; i++)
        names = text_format(scratch, "%s%s'%s'", names, i ? ", " : "",
                            loop->attrs->entries[i].name->text.chars);
    context_report(cx, SEVERITY_REMARK, loop->offset,
                   "%s dropped this loop's attribute%s %s; ploopt.keep on the loop prevents that",
                   pass, loop->attrs->count == 1 ? "" : "s", names);
}

/* An attribute of a loop of several dimensions may speak of their order, so it is not put back. */
void annotated_loops_follow(Context *cx, Arena *scratch, AnnotatedLoops *loops, Op *module,
                            const char *pass) {
    if (loops->count == 0)
        return;
    find_heirs(scratch, loops, module);
    size_t kept = 0;
    for (size_t i = 0; i < loops->count; i++) {
        AnnotatedLoop *loop = loops->items[i];
        bool is_whole =
            loop->heir_count == 1 && loop->dim_count == 1 && loop_dim_count(loop->heir) == 1;
        for (size_t k = 0; !loop->survives && is_whole && k < loop->attrs->count; k++)
            op_set_attr(cx, loop->heir, loop->attrs->entries[k].name->text.chars,
                        loop->attrs->entries[k].value);
        if (loop->survives || is_whole)
            loops->items[kept++] = loop;
        else
            report_loss(cx, scratch, loop, pass);
    }
    loops->count = kept;
}
