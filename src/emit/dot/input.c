/* The picture of a small function: it traces each nest and buffer of the input into the result. */
#include "emit/dot/writer.h"

typedef struct DotBox DotBox;

/* A nest of the input. */
typedef struct {
    const NestCost *cost;
    DotBox *box; /* NULL if nothing is left of it */
} NestNode;

typedef struct {
    Value *root;
    size_t number;
    bool is_temporary;
    Value *remains; /* of a temporary: its allocation in the result, or NULL */
    DotBox *box;    /* of a temporary that one box alone uses */
} BufferNode;

/* A nest of the result. */
struct DotBox {
    VEC(NestNode *) nests;
    VEC(BufferNode *) buffers;
    size_t origin_count;
    NestNode *origin; /* one that it holds a part of, though that may belong to another box */
};

typedef struct {
    DotWriter *w;
    NestNode *nests;
    DotBox *boxes;
    Origins nest_at;
    VEC(BufferNode *) buffers;
    Map buffer_of; /* root -> BufferNode */
} Trace;

/* A nest that was peeled or recomputed is in several boxes, and is drawn in the fullest. */
static void trace_nests(Trace *t) {
    DotWriter *w = t->w;
    for (size_t i = 0; i < w->old_nests.count; i++) {
        t->nests[i].cost = &w->old_nests.items[i];
        origins_add(&t->nest_at, t->nests[i].cost->op, &t->nests[i]);
    }
    for (size_t i = 0; i < w->new_nests.count; i++) {
        DotBox *box = &t->boxes[i];
        OriginVec origins = origins_in(&t->nest_at, w->new_nests.items[i].op);
        box->origin_count = origins.count;
        for (size_t k = 0; k < origins.count; k++) {
            NestNode *nest = box->origin = origins.items[k];
            if (!nest->box || nest->box->origin_count < origins.count)
                nest->box = box;
        }
    }
    for (NestNode *nest = t->nests; nest < t->nests + w->old_nests.count; nest++)
        if (nest->box)
            VEC_PUSH(w->arena, &nest->box->nests, nest->box->origin = nest);
}

static BufferNode *add_buffer(Trace *t, Value *root, Origins *allocations) {
    BufferNode *buffer = ARENA_NEW(t->w->arena, BufferNode);
    *buffer = (BufferNode){.root = root, .number = t->buffers.count};
    const Storage *storage = aliases_storage(t->w->before->aliases, root);
    if (value_op(root) && op_has(value_op(root), ALLOCATES) && storage && !storage->is_visible) {
        buffer->is_temporary = true;
        buffer->remains = origins_at(allocations, value_op(root)->offset);
    }
    map_put(&t->buffer_of, root, buffer);
    VEC_PUSH(t->w->arena, &t->buffers, buffer);
    return buffer;
}

/* A pass that replaces an allocation keeps its place. */
static void trace_buffers(Trace *t) {
    DotWriter *w = t->w;
    Origins allocations = origins_create(w->arena);
    for (const Op *op = w->result; op; op = walk_next(w->result, op))
        if (op_has(op, ALLOCATES))
            origins_add(&allocations, op, op_result(op, 0));
    for (const NestNode *nest = t->nests; nest < t->nests + w->old_nests.count; nest++)
        for (size_t i = 0; i < nest->cost->uses.count; i++) {
            Value *root = nest->cost->uses.items[i].root;
            BufferNode *buffer = map_get(&t->buffer_of, root);
            if (!buffer)
                (buffer = add_buffer(t, root, &allocations))->box = nest->box;
            if (!buffer->is_temporary || buffer->box != nest->box)
                buffer->box = NULL;
        }
    for (size_t i = 0; i < t->buffers.count; i++)
        if (t->buffers.items[i]->box)
            VEC_PUSH(w->arena, &t->buffers.items[i]->box->buffers, t->buffers.items[i]);
}

static const char *nest_id(const Trace *t, const NestNode *nest) {
    return text_format(t->w->arena, "f%zu_nest%td", t->w->number, nest - t->nests);
}

static const char *buffer_id(const Trace *t, const BufferNode *buffer) {
    return text_format(t->w->arena, "f%zu_buffer%zu", t->w->number, buffer->number);
}

static void draw_nest(Trace *t, const NestNode *nest) {
    const Op *op = nest->cost->op;
    dot_node(t->w, nest_id(t, nest),
             text_format(t->w->arena, "%s\nline %u%s", op->info->name.chars, dot_line(t->w, op),
                         nest->box ? "" : ", removed"),
             nest->box ? "shape=box, fillcolor=\"#cfe2f3\""
                       : "shape=box, style=dashed, fontcolor=gray40");
}

static void draw_buffer(Trace *t, const BufferNode *buffer) {
    DotWriter *w = t->w;
    Estimate bytes = cost_bytes(w->before, buffer->root);
    const char *size =
        bytes.certainty == SIZES_ASSUMED ? "dynamic size" : bytes_describe(w->arena, bytes);
    const char *style = buffer->is_temporary ? "fillcolor=\"#fff2cc\"" : "fillcolor=\"#eeeeee\"";
    if (buffer->is_temporary && !buffer->remains) {
        size = text_format(w->arena, "%s, removed", size);
        style = "style=dashed, fontcolor=gray40";
    } else if (buffer->is_temporary && buffer->remains->type != buffer->root->type) {
        Estimate left = cost_bytes(w->after, buffer->remains);
        size =
            text_format(w->arena, "%s -> %s", size,
                        left.certainty == SIZES_ASSUMED ? "less" : bytes_describe(w->arena, left));
    }
    dot_node(w, buffer_id(t, buffer),
             text_format(w->arena, "%s\n%s", dot_buffer_name(w, buffer->root), size), style);
}

static void draw_box(Trace *t, const DotBox *box) {
    bool is_fused = box->nests.count > 1;
    if (is_fused)
        buffer_add_format(t->w->out,
                          "   subgraph cluster_f%zu_box%td {\n    label=\"%zu nests fused\"; "
                          "style=\"rounded,filled\"; color=\"#38761d\"; fillcolor=\"#eef7ea\";\n",
                          t->w->number, box - t->boxes, box->nests.count);
    for (size_t i = 0; i < box->nests.count; i++)
        draw_nest(t, box->nests.items[i]);
    for (size_t i = 0; i < box->buffers.count; i++)
        draw_buffer(t, box->buffers.items[i]);
    buffer_add(t->w->out, is_fused ? "   }\n" : "");
}

static void draw_uses(Trace *t, const NestNode *nest) {
    for (size_t i = 0; i < nest->cost->uses.count; i++) {
        const BufferUse *use = &nest->cost->uses.items[i];
        const char *buffer = buffer_id(t, map_get(&t->buffer_of, use->root));
        if (use->writes)
            buffer_add_format(t->w->out, "    %s -> %s%s;\n", nest_id(t, nest), buffer,
                              use->reads ? " [dir=both]" : "");
        else if (use->reads)
            buffer_add_format(t->w->out, "    %s -> %s;\n", buffer, nest_id(t, nest));
    }
}

/* The nest that a remark names, if that is drawn in the box, or else another one there. */
static const NestNode *end_in(Trace *t, const DotBox *box, SourceOffset offset) {
    const NestNode *nest = origins_at(&t->nest_at, offset);
    return nest && nest->box == box ? nest : box->origin;
}

void dot_draw_input(DotWriter *w) {
    Trace t = {w, ARENA_ARRAY(w->arena, NestNode, w->old_nests.count),
               ARENA_ARRAY(w->arena, DotBox, w->new_nests.count), origins_create(w->arena),
               .buffer_of.arena = w->arena};
    trace_nests(&t);
    trace_buffers(&t);
    for (size_t i = 0; i < w->new_nests.count; i++) {
        dot_frame_time_loop(w, i);
        draw_box(&t, &t.boxes[i]);
    }
    dot_frame_time_loop(w, w->new_nests.count);
    for (size_t i = 0; i < w->old_nests.count; i++)
        if (!t.nests[i].box)
            draw_nest(&t, &t.nests[i]);
    for (size_t i = 0; i < t.buffers.count; i++)
        if (!t.buffers.items[i]->box)
            draw_buffer(&t, t.buffers.items[i]);
    for (size_t i = 0; i < w->old_nests.count; i++)
        draw_uses(&t, &t.nests[i]);
    for (size_t i = 0; i < w->obstacles.count; i++) {
        const Obstacle *obstacle = &w->obstacles.items[i];
        const NestNode *from = end_in(&t, &t.boxes[obstacle->first], obstacle->separation->first);
        const NestNode *to = end_in(&t, &t.boxes[obstacle->second], obstacle->separation->second);
        if (from && to && from->box != to->box)
            dot_obstacle(w, nest_id(&t, from), nest_id(&t, to), obstacle);
    }
}
