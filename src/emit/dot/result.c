/* The picture of a large function, or of one on tensors. It leaves out what is gone, and names in
 * each nest the ops of the input that it computes. */
#include "emit/dot/writer.h"

/* A longer list would make a node wider than a page. */
enum { MAX_NAMED_OPS = 4 };

/* The nests that wrote what a buffer now holds. */
typedef struct {
    VEC(size_t) writers;
    bool was_read;    /* since the last of them */
    const char *node; /* of a buffer from outside, once it is drawn */
} Contents;

static const char *nest_id(DotWriter *w, size_t position) {
    return text_format(w->arena, "f%zu_nest%zu", w->number, position);
}

static const char *short_name(const Op *op) {
    const char *dot = strchr(op->info->name.chars, '.');
    return dot && !op_is_loop(op) ? dot + 1 : op->info->name.chars;
}

static void draw_nest(DotWriter *w, size_t position) {
    const Op *nest = w->new_nests.items[position].op;
    OriginVec origins = origins_in(w->input_nests, nest);
    const char *label = origins.count ? "" : text_format(w->arena, "line %u", dot_line(w, nest));
    for (size_t i = 0; i < origins.count && i < MAX_NAMED_OPS; i++)
        label = text_format(w->arena, "%s%s%s, line %u", label, i ? "\n" : "",
                            short_name(origins.items[i]), dot_line(w, origins.items[i]));
    if (origins.count > MAX_NAMED_OPS)
        label = text_format(w->arena, "%s\nand %zu more", label, origins.count - MAX_NAMED_OPS);
    dot_node(w, nest_id(w, position), label,
             origins.count > 1 ? "shape=box, fillcolor=\"#d9ead3\""
                               : "shape=box, fillcolor=\"#cfe2f3\"");
}

static const char *size_of(DotWriter *w, Value *root) {
    Estimate bytes = cost_bytes(w->after, root);
    return bytes.certainty == SIZES_ASSUMED ? "dynamic size" : bytes_describe(w->arena, bytes);
}

static const Obstacle *obstacle_between(const DotWriter *w, size_t first, size_t second) {
    for (size_t i = 0; i < w->obstacles.count; i++)
        if (w->obstacles.items[i].first == first && w->obstacles.items[i].second == second)
            return &w->obstacles.items[i];
    return NULL;
}

static void draw_read(DotWriter *w, Contents *contents, Value *root, size_t reader) {
    contents->was_read = true;
    bool is_from_outside = !value_op(root) || !op_has(value_op(root), ALLOCATES);
    if (contents->writers.count == 0 && is_from_outside) {
        if (!contents->node) {
            contents->node = text_format(w->arena, "f%zu_buffer%u", w->number, (unsigned)root->id);
            dot_node(w, contents->node, dot_buffer_name(w, root),
                     "shape=plaintext, style=solid, fontcolor=gray40, height=0.2, width=0.2");
        }
        buffer_add_format(w->out, "    %s -> %s [color=gray70];\n", contents->node,
                          nest_id(w, reader));
    }
    for (size_t i = 0; i < contents->writers.count; i++) {
        size_t writer = contents->writers.items[i];
        const Obstacle *obstacle = obstacle_between(w, writer, reader);
        buffer_add_format(w->out, "    %s -> %s [", nest_id(w, writer), nest_id(w, reader));
        dot_label(w, obstacle ? text_format(w->arena, " %s:\n %s", size_of(w, root),
                                            obstacle->separation->reason)
                              : text_format(w->arena, " %s", size_of(w, root)));
        buffer_add(w->out, obstacle ? ", color=\"#cc0000\", fontcolor=\"#cc0000\"];\n" : "];\n");
    }
}

void dot_draw_result(DotWriter *w) {
    for (size_t i = 0; i < w->new_nests.count; i++) {
        dot_frame_time_loop(w, i);
        draw_nest(w, i);
    }
    dot_frame_time_loop(w, w->new_nests.count);
    Map contents_of = {.arena = w->arena};
    for (size_t i = 0; i < w->new_nests.count; i++)
        for (size_t k = 0; k < w->new_nests.items[i].uses.count; k++) {
            const BufferUse *use = &w->new_nests.items[i].uses.items[k];
            void **slot = map_slot(&contents_of, use->root);
            Contents *contents = *slot = *slot ? *slot : ARENA_NEW(w->arena, Contents);
            if (use->reads)
                draw_read(w, contents, use->root, i);
            if (!use->writes)
                continue;
            contents->writers.count = contents->was_read ? 0 : contents->writers.count;
            contents->was_read = false;
            VEC_PUSH(w->arena, &contents->writers, i);
        }
}
