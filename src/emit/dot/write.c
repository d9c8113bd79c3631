/* The text of the picture. */
#include "emit/dot.h"

#include "emit/dot/graph.h"
#include "ir/symbols.h"

typedef struct {
    Context *cx;
    Arena *arena;
    Buffer *out;
    size_t function; /* its number, which starts the names of its nodes */
    Analysis *before, *after;
    Graph graph;
} Writer;

/* Graphviz reads backslashes and entities in a label, and refuses bytes that are not UTF-8. */
static void write_label(Writer *w, const char *text) {
    enum { LINE = 44, LONGEST = 400 };
    buffer_add(w->out, "label=\"");
    for (size_t i = 0, column = 0; text[i] && i < LONGEST; i++, column++) {
        char c = text[i];
        if (c == '\n' || (c == ' ' && column > LINE - 12)) {
            buffer_add(w->out, "\\n");
            column = 0;
        } else if (c == '&') {
            buffer_add(w->out, "&amp;");
        } else {
            buffer_add(w->out, c == '"' || c == '\\' ? "\\" : "");
            buffer_add_char(w->out, (char)(c >= ' ' && c <= '~' ? c : '?'));
        }
    }
    buffer_add_char(w->out, '"');
}

static const char *nest_id(const Writer *w, const NestNode *nest) {
    return text_format(w->arena, "f%zu_nest%td", w->function, nest - w->graph.nests);
}

static const char *buffer_id(const Writer *w, const BufferNode *buffer) {
    return text_format(w->arena, "f%zu_buffer%zu", w->function, buffer->number);
}

static void write_node(Writer *w, const char *id, const char *label, const char *style) {
    buffer_add_format(w->out, "    %s [", id);
    write_label(w, label);
    buffer_add_format(w->out, ", %s];\n", style);
}

static void write_nest(Writer *w, const NestNode *nest) {
    const Op *op = nest->cost->op;
    unsigned line = diagnostics_place(&w->cx->diagnostics, op->offset).line;
    write_node(w, nest_id(w, nest),
               text_format(w->arena, "%s\nline %u%s", op->info->name.chars, line,
                           nest->box ? "" : ", removed"),
               nest->box ? "shape=box, fillcolor=\"#cfe2f3\""
                         : "shape=box, style=dashed, fontcolor=gray40");
}

static const char *buffer_name(const Writer *w, const Value *root) {
    if (op_is(value_op(root), OP_MEMREF_GET_GLOBAL))
        return text_format(w->arena, "@%s", op_attr(value_op(root), "name")->text.chars);
    return root->name ? text_format(w->arena, "%%%s", root->name->text.chars) : "buffer";
}

static void write_buffer(Writer *w, const BufferNode *buffer) {
    Estimate bytes = cost_bytes(w->before, buffer->root);
    const char *size = bytes_describe(w->arena, bytes);
    const char *style = buffer->is_temporary ? "fillcolor=\"#fff2cc\"" : "fillcolor=\"#eeeeee\"";
    if (bytes.certainty == SIZES_ASSUMED)
        size = "dynamic size";
    if (buffer->is_temporary && !buffer->remains) {
        size = text_format(w->arena, "%s, removed", size);
        style = "style=dashed, fontcolor=gray40";
    } else if (buffer->is_temporary && buffer->remains->type != buffer->root->type) {
        Estimate left = cost_bytes(w->after, buffer->remains);
        size =
            text_format(w->arena, "%s -> %s", size,
                        left.certainty == SIZES_ASSUMED ? "less" : bytes_describe(w->arena, left));
    }
    write_node(w, buffer_id(w, buffer),
               text_format(w->arena, "%s\n%s", buffer_name(w, buffer->root), size), style);
}

static void write_box(Writer *w, const Box *box) {
    bool is_fused = box->nests.count > 1;
    if (is_fused)
        buffer_add_format(w->out,
                          "   subgraph cluster_f%zu_box%td {\n    label=\"%zu nests fused\"; "
                          "style=\"rounded,filled\"; color=\"#38761d\"; fillcolor=\"#eef7ea\";\n",
                          w->function, box - w->graph.boxes, box->nests.count);
    for (size_t i = 0; i < box->nests.count; i++)
        write_nest(w, box->nests.items[i]);
    for (size_t i = 0; i < box->buffers.count; i++)
        write_buffer(w, box->buffers.items[i]);
    buffer_add(w->out, is_fused ? "   }\n" : "");
}

static void write_edges(Writer *w, const NestNode *nest) {
    for (size_t i = 0; i < nest->cost->uses.count; i++) {
        const BufferUse *use = &nest->cost->uses.items[i];
        const char *buffer = buffer_id(w, map_get(&w->graph.buffer_of, use->root));
        if (use->writes)
            buffer_add_format(w->out, "    %s -> %s%s;\n", nest_id(w, nest), buffer,
                              use->reads ? " [dir=both]" : "");
        else if (use->reads)
            buffer_add_format(w->out, "    %s -> %s;\n", buffer, nest_id(w, nest));
    }
}

static void write_obstacle(Writer *w, const Obstacle *obstacle) {
    buffer_add_format(w->out, "    %s -> %s [", nest_id(w, obstacle->from),
                      nest_id(w, obstacle->to));
    write_label(w, obstacle->reason);
    buffer_add(w->out, ", color=\"#cc0000\", fontcolor=\"#cc0000\", style=bold, arrowhead=tee];\n");
}

static void write_function(Writer *w, const Op *function) {
    const Graph *graph = &w->graph;
    buffer_add_format(w->out, "  subgraph cluster_f%zu {\n    ", w->function);
    write_label(w, text_format(w->arena, "@%s: nests %zu -> %zu", symbol_name(function).chars,
                               graph->nest_count, graph->box_count));
    buffer_add(w->out, "; color=gray70;\n");
    for (size_t i = 0; i < graph->box_count; i++)
        write_box(w, &graph->boxes[i]);
    for (size_t i = 0; i < graph->nest_count; i++)
        if (!graph->nests[i].box)
            write_nest(w, &graph->nests[i]);
    for (size_t i = 0; i < graph->buffers.count; i++)
        if (!graph->buffers.items[i]->box)
            write_buffer(w, graph->buffers.items[i]);
    for (size_t i = 0; i < graph->nest_count; i++)
        write_edges(w, &graph->nests[i]);
    for (size_t i = 0; i < graph->obstacles.count; i++)
        write_obstacle(w, &graph->obstacles.items[i]);
    buffer_add(w->out, "  }\n");
}

void emit_dot(Context *cx, Arena *arena, Op *input, Op *result, bool args_may_alias, Buffer *out) {
    ModuleFacts *old_facts = module_facts_compute(cx, arena, input, args_may_alias);
    ModuleFacts *new_facts = module_facts_compute(cx, arena, result, args_may_alias);
    OpVec old = functions_with_bodies(arena, input), new = functions_with_bodies(arena, result);
    assert(old.count == new.count);
    buffer_add(out, "digraph ploopt {\n"
                    "  graph [fontname=Helvetica, fontsize=12, labeljust=l, ranksep=0.3];\n"
                    "  node [fontname=Helvetica, fontsize=10, style=filled, color=gray30];\n"
                    "  edge [fontname=Helvetica, fontsize=9, color=gray40, arrowsize=0.7];\n");
    for (size_t i = 0; i < old.count; i++) {
        Analysis *before = analysis_create(cx, arena, old_facts, old.items[i]);
        Analysis *after = analysis_create(cx, arena, new_facts, new.items[i]);
        Writer writer = {cx,
                         arena,
                         out,
                         i,
                         before,
                         after,
                         graph_build(before, old.items[i], after, new.items[i])};
        if (writer.graph.nest_count)
            write_function(&writer, old.items[i]);
    }
    buffer_add(out, "}\n");
}
