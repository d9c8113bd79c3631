/* The frame of the picture, and its text. */
#include "emit/dot/writer.h"

#include "ir/symbols.h"

/* With more nests, the picture of the input no longer fits a page. */
enum { MAX_TRACED_NESTS = 16 };

/* Of the UTF-8 character beyond ASCII that starts the text, or 0 if none does. */
static size_t multibyte_length(const char *text) {
    static const uint32_t least[] = {[2] = 0xA0, [3] = 0x800, [4] = 0x10000};
    unsigned char lead = (unsigned char)text[0];
    if (lead < 0xC0 || lead >= 0xF8)
        return 0;
    size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    uint32_t code = lead & (0x7Fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3F);
    }
    bool is_surrogate = code >= 0xD800 && code < 0xE000;
    return code >= least[length] && code <= 0x10FFFF && !is_surrogate ? length : 0;
}

/* Graphviz reads backslashes and entities in a label, and refuses bytes that are not UTF-8. */
void dot_label(DotWriter *w, const char *text) {
    enum { LINE = 44, LONGEST = 400 };
    buffer_add(w->out, "label=\"");
    for (size_t i = 0, column = 0; text[i] && i < LONGEST; i++, column++) {
        char c = text[i];
        if (c == '\n' || (c == ' ' && column > LINE - 12)) {
            buffer_add(w->out, "\\n");
            column = 0;
        } else if (c == '&') {
            buffer_add(w->out, "&amp;");
        } else if (multibyte_length(text + i)) {
            size_t length = multibyte_length(text + i);
            buffer_add_format(w->out, "%.*s", (int)length, text + i);
            i += length - 1;
        } else {
            buffer_add(w->out, c == '"' || c == '\\' ? "\\" : "");
            buffer_add_char(w->out, (char)(c >= ' ' && c <= '~' ? c : '?'));
        }
    }
    buffer_add_char(w->out, '"');
}

void dot_node(DotWriter *w, const char *id, const char *label, const char *style) {
    buffer_add_format(w->out, "    %s [", id);
    dot_label(w, label);
    buffer_add_format(w->out, ", %s];\n", style);
}

void dot_obstacle(DotWriter *w, const char *from, const char *to, const Obstacle *obstacle) {
    buffer_add_format(w->out, "    %s -> %s [", from, to);
    dot_label(w, obstacle->separation->reason);
    buffer_add(w->out, ", color=\"#cc0000\", fontcolor=\"#cc0000\", style=bold, arrowhead=tee];\n");
}

unsigned dot_line(DotWriter *w, const Op *op) {
    return diagnostics_place(&w->cx->diagnostics, op->offset).line;
}

void dot_frame_time_loop(DotWriter *w, size_t position) {
    const Op *last = position > 0 ? w->new_nests.items[position - 1].time_loop : NULL;
    const Op *next = position < w->new_nests.count ? w->new_nests.items[position].time_loop : NULL;
    if (last && last != next)
        buffer_add(w->out, "   }\n");
    if (next && last != next)
        buffer_add_format(w->out,
                          "   subgraph cluster_f%zu_time%zu {\n    label=\"repeated by the loop at "
                          "line %u\"; style=\"rounded,dashed\"; color=gray40;\n",
                          w->number, position, dot_line(w, next));
}

const char *dot_buffer_name(DotWriter *w, const Value *root) {
    const Op *maker = value_op(root);
    if (maker && maker->operand_count == 1 && op_operand(maker, 0)->type->kind == TYPE_TENSOR)
        root = op_operand(maker, 0);
    if (op_is(value_op(root), OP_MEMREF_GET_GLOBAL))
        return text_format(w->arena, "@%s", op_attr(value_op(root), "name")->text.chars);
    return root->name ? text_format(w->arena, "%%%s", root->name->text.chars) : "buffer";
}

/* A loop keeps the place that remarks name it by. Of the parts of one loop, the first counts. */
static void find_obstacles(DotWriter *w, const Separations *separations) {
    Origins nest_at = origins_create(w->arena);
    for (size_t i = w->new_nests.count; i-- > 0;)
        origins_add(&nest_at, w->new_nests.items[i].op, &w->new_nests.items[i]);
    for (size_t i = 0; i < separations->count; i++) {
        const Separation *separation = &separations->items[i];
        const NestCost *first = origins_at(&nest_at, separation->first);
        const NestCost *second = origins_at(&nest_at, separation->second);
        if (first && second && first != second)
            VEC_PUSH(w->arena, &w->obstacles,
                     (Obstacle){(size_t)(first - w->new_nests.items),
                                (size_t)(second - w->new_nests.items), separation});
    }
}

static void draw_function(DotWriter *w, const Op *input) {
    buffer_add_format(w->out, "  subgraph cluster_f%zu {\n    ", w->number);
    dot_label(w, text_format(w->arena, "@%s: nests %zu -> %zu", symbol_name(input).chars,
                             w->old_nests.count, w->new_nests.count));
    buffer_add(w->out, "; color=gray70;\n");
    bool has_buffers = w->old_nests.count > 0;
    for (size_t i = 0; i < w->old_nests.count; i++)
        has_buffers &= w->old_nests.items[i].uses.count > 0 || op_is_loop(w->old_nests.items[i].op);
    if (has_buffers && w->old_nests.count <= MAX_TRACED_NESTS)
        dot_draw_input(w);
    else
        dot_draw_result(w);
    buffer_add(w->out, "  }\n");
}

void emit_dot(Context *cx, Arena *arena, const Picture *picture, Buffer *out) {
    ModuleFacts *old_facts =
        module_facts_compute(cx, arena, picture->input, picture->args_may_alias);
    ModuleFacts *new_facts =
        module_facts_compute(cx, arena, picture->result, picture->args_may_alias);
    OpVec old = functions_with_bodies(arena, picture->input);
    OpVec new = functions_with_bodies(arena, picture->result);
    Origins input_nests = origins_of_nests(cx, arena, old_facts, old);
    buffer_add(out, "digraph ploopt {\n"
                    "  graph [fontname=Helvetica, fontsize=12, labeljust=l, ranksep=0.3];\n"
                    "  node [fontname=Helvetica, fontsize=10, style=filled, color=gray30];\n"
                    "  edge [fontname=Helvetica, fontsize=9, color=gray40, arrowsize=0.7];\n");
    /* Passes drop functions, but keep the order and the places of the others. */
    for (size_t i = 0, k = 0; i < old.count && k < new.count; i++) {
        if (old.items[i]->offset != new.items[k]->offset)
            continue;
        DotWriter w = {cx,
                       arena,
                       out,
                       i,
                       analysis_create(cx, arena, old_facts, old.items[i]),
                       analysis_create(cx, arena, new_facts, new.items[k]),
                       new.items[k],
                       .input_nests = &input_nests};
        w.old_nests = nests_of_function(w.before, old.items[i]);
        w.new_nests = nests_of_function(w.after, new.items[k++]);
        if (w.old_nests.count == 0 && w.new_nests.count == 0)
            continue;
        find_obstacles(&w, &picture->separations);
        draw_function(&w, old.items[i]);
    }
    buffer_add(out, "}\n");
}
