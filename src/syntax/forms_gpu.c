/* The hand-written forms of the gpu dialect. */
#include "ir/gpu.h"
#include "syntax/format.h"

/* A word that stands for `#gpu<FAMILY word>`. The verifier knows which words there are. */
static void parse_word(Parser *p, Draft *d, const Step *step, const char *family) {
    Text word = take_word(&p->lex, "a word");
    const char *value = text_format(&p->scratch, "%s %.*s", family, TEXT_ARGS(word));
    draft_add_spelt_attr(p, d, step, attr_enum(p->cx, "gpu", text_of(value)));
}

static void parse_dimension(Parser *p, Draft *d, const Step *step) {
    parse_word(p, d, step, "dim");
}

static void parse_shuffle_mode(Parser *p, Draft *d, const Step *step) {
    parse_word(p, d, step, "shuffle_mode");
}

static void print_word(Printer *pr, const Op *op, const Step *step) {
    put_char(pr, ' ');
    buffer_add_text(pr->out, attr_enum_value(op_spelt_attr(op, step)));
}

/* `async`? (`[` tokens `]`)? */
static void parse_async(Parser *p, Draft *d, const Step *step) {
    (void)step;
    const Type *token =
        type_get(p->cx, &(Type){.kind = TYPE_OPAQUE, .text = text_of("!gpu.async.token")});
    if (accept_token(&p->lex, "async"))
        draft_add_result(p, d, token);
    if (!accept(&p->lex, '['))
        return;
    d->groups[0] = parse_operands(p, d);
    require_types(p, d, d->groups[0], token);
    expect(&p->lex, ']');
}

static void print_async(Printer *pr, const Op *op, const Step *step) {
    (void)step;
    OperandRange groups[MAX_GROUPS] = {0};
    signature_groups(printer_format(pr, op)->signature, op, groups);
    OperandRange tokens = op_attr(op, "operandSegmentSizes") ? op_segment(op, 0) : groups[0];
    if (op->result_count && !type_is_memref(op_result(op, op->result_count - 1)->type))
        put(pr, " async");
    if (tokens.count) {
        put_char(pr, ' ');
        print_operands_in(pr, '[', op, tokens);
    }
}

/* The buffer is the first result, although the token is spelt before it. */
static void parse_allocated_type(Parser *p, Draft *d, const Step *step) {
    (void)step;
    const Type *type = parse_type(p);
    draft_add_result(p, d, d->results.count ? d->results.items[0] : type);
    d->results.items[0] = type;
}

static void print_allocated_type(Printer *pr, const Op *op, const Step *step) {
    (void)step;
    put_char(pr, ' ');
    print_type(pr, op_result(op, 0)->type);
}

/* (keyword `(` (`%name` `:` type dictionary?),* `)`)?. Returns how many there are. */
static size_t parse_attribution_list(Parser *p, Draft *d, const char *keyword,
                                     const char *attrs_name) {
    size_t start = d->arguments.count;
    if (accept_token(&p->lex, keyword))
        parse_parameters(p, d, attrs_name, true);
    return d->arguments.count - start;
}

static void parse_attributions(Parser *p, Draft *d, const Step *step) {
    size_t result_count = d->results.count;
    size_t count = parse_attribution_list(p, d, "workgroup", "workgroup_attrib_attrs");
    parse_attribution_list(p, d, "private", "private_attrib_attrs");
    d->results.count = result_count;
    draft_add_spelt_attr(p, d, step, attr_i64(p->cx, (int64_t)count));
}

static void print_attribution_list(Printer *pr, const Op *op, const char *keyword,
                                   const char *attrs_name, OperandRange range) {
    const Attr *attrs = op_is(op, OP_GPU_FUNC) ? op_attr(op, attrs_name) : NULL;
    for (size_t i = 0; i < range.count; i++) {
        put(pr, i ? ", " : keyword);
        print_value(pr, op_body(op)->args[range.start + i]);
        put(pr, " : ");
        print_type(pr, op_body(op)->args[range.start + i]->type);
        if (attrs && i < attrs->count && attrs->items[i]->count) {
            put_char(pr, ' ');
            print_attr(pr, attrs->items[i]);
        }
    }
    put(pr, range.count ? ")" : "");
}

static void print_attributions(Printer *pr, const Op *op, const Step *step) {
    (void)step;
    OperandRange shared = {gpu_first_attribution(op), gpu_workgroup_count(op)};
    size_t next = shared.start + shared.count;
    print_attribution_list(pr, op, " workgroup(", "workgroup_attrib_attrs", shared);
    print_attribution_list(pr, op, " private(", "private_attrib_attrs",
                           (OperandRange){next, op_body(op)->arg_count - next});
}

/* Puts a launch's operands in the order of its segments, and records their sizes. */
static void finish_launch(Parser *p, Draft *d, const Step *step, const OperandRange *segments,
                          size_t count) {
    int64_t sizes[LAUNCH_SEGMENT_COUNT];
    const Operand *spelt =
        arena_copy(&p->scratch, d->operands.items, d->operands.count * sizeof *spelt);
    for (size_t s = 0, next = 0; s < count; s++) {
        sizes[s] = (int64_t)segments[s].count;
        for (size_t i = 0; i < segments[s].count; i++)
            d->operands.items[next++] = spelt[segments[s].start + i];
    }
    draft_add_spelt_attr(p, d, step, attr_dense_array(p->cx, 32, sizes, count));
}

/* `(` (`%name` `=`)? `%size`, three times `)`. `names` is NULL where there are none. */
static void parse_sizes(Parser *p, Draft *d, OperandRange *segments, Definition *names) {
    expect_token(&p->lex, "in");
    for (size_t axis = 0; axis < GPU_AXES; axis++) {
        expect(&p->lex, axis ? ',' : '(');
        if (names) {
            names[axis] = parse_definition(p);
            expect(&p->lex, '=');
        }
        segments[axis] = parse_operand(p, d);
    }
    expect(&p->lex, ')');
}

static void parse_ids_and_sizes(Parser *p, Draft *d, OperandRange *segments, Definition *ids,
                                Definition *sizes) {
    for (size_t axis = 0; axis < GPU_AXES; axis++) {
        expect(&p->lex, axis ? ',' : '(');
        ids[axis] = parse_definition(p);
    }
    expect(&p->lex, ')');
    parse_sizes(p, d, segments, sizes);
}

static void parse_shared_bytes(Parser *p, Draft *d, OperandRange *segments) {
    if (accept_token(&p->lex, "dynamic_shared_memory_size"))
        segments[LAUNCH_SHARED_BYTES] = parse_operand(p, d);
}

static void parse_launch_header(Parser *p, Draft *d, const Step *step) {
    parse_async(p, d, step);
    OperandRange segments[LAUNCH_ARGUMENTS] = {d->groups[0]};
    Definition names[LAUNCH_CLUSTER_SIZES + GPU_AXES];
    bool has_clusters = accept_token(&p->lex, "clusters");
    if (has_clusters)
        parse_ids_and_sizes(p, d, segments + LAUNCH_CLUSTER, names + LAUNCH_CLUSTER_IDS,
                            names + LAUNCH_CLUSTER_SIZES);
    expect_token(&p->lex, "blocks");
    parse_ids_and_sizes(p, d, segments + LAUNCH_GRID, names + LAUNCH_BLOCK_IDS,
                        names + LAUNCH_GRID_SIZES);
    expect_token(&p->lex, "threads");
    parse_ids_and_sizes(p, d, segments + LAUNCH_BLOCK, names + LAUNCH_THREAD_IDS,
                        names + LAUNCH_BLOCK_SIZES);
    parse_shared_bytes(p, d, segments);
    for (size_t i = 0; i < (has_clusters ? COUNT_OF(names) : LAUNCH_CLUSTER_IDS); i++) {
        names[i].type = type_index(p->cx);
        VEC_PUSH(&p->scratch, &d->arguments, names[i]);
    }
    finish_launch(p, d, step, segments, COUNT_OF(segments));
}

static void print_ids_and_sizes(Printer *pr, const Op *op, const char *keyword, size_t segment,
                                size_t ids, size_t sizes) {
    for (size_t axis = 0; axis < GPU_AXES; axis++) {
        put(pr, axis ? ", " : keyword);
        print_value(pr, op_body(op)->args[ids + axis]);
    }
    put(pr, ") in ");
    print_assignments(pr, op, (OperandRange){op_segment(op, segment).start, GPU_AXES}, sizes);
}

static void print_shared_bytes(Printer *pr, const Op *op) {
    OperandRange bytes = op_segment(op, LAUNCH_SHARED_BYTES);
    put(pr, bytes.count ? " dynamic_shared_memory_size " : "");
    print_operands(pr, op, bytes);
}

static void print_launch_header(Printer *pr, const Op *op, const Step *step) {
    print_async(pr, op, step);
    if (op_segment(op, LAUNCH_CLUSTER).count)
        print_ids_and_sizes(pr, op, " clusters(", LAUNCH_CLUSTER, LAUNCH_CLUSTER_IDS,
                            LAUNCH_CLUSTER_SIZES);
    print_ids_and_sizes(pr, op, " blocks(", LAUNCH_GRID, LAUNCH_BLOCK_IDS, LAUNCH_GRID_SIZES);
    print_ids_and_sizes(pr, op, " threads(", LAUNCH_BLOCK, LAUNCH_THREAD_IDS, LAUNCH_BLOCK_SIZES);
    print_shared_bytes(pr, op);
}

static OperandRange parse_typed_operand(Parser *p, Draft *d) {
    OperandRange operand = parse_operand(p, d);
    expect(&p->lex, ':');
    parse_operand_types(p, d, operand);
    return operand;
}

static void parse_kernel_launch(Parser *p, Draft *d, const Step *step) {
    Lexer *lex = &p->lex;
    parse_async(p, d, step);
    OperandRange segments[LAUNCH_SEGMENT_COUNT] = {d->groups[0]};
    if (accept(lex, '<')) {
        segments[LAUNCH_STREAM] = parse_typed_operand(p, d);
        expect(lex, '>');
    }
    draft_add_attr(p, d, "kernel", parse_attr(p));
    size_t first_size = d->operands.count;
    if (accept_token(lex, "clusters"))
        parse_sizes(p, d, segments + LAUNCH_CLUSTER, NULL);
    expect_token(lex, "blocks");
    parse_sizes(p, d, segments + LAUNCH_GRID, NULL);
    expect_token(lex, "threads");
    parse_sizes(p, d, segments + LAUNCH_BLOCK, NULL);
    require_types(p, d, operands_since(d, first_size),
                  accept(lex, ':') ? parse_type(p) : type_index(p->cx));
    parse_shared_bytes(p, d, segments);
    size_t first_argument = d->operands.count;
    if (accept_token(lex, "args")) {
        expect(lex, '(');
        for (size_t i = 0; list_continues(lex, i, ')'); i++)
            parse_typed_operand(p, d);
    }
    segments[LAUNCH_ARGUMENTS] = operands_since(d, first_argument);
    finish_launch(p, d, step, segments, COUNT_OF(segments));
}

static void print_sizes(Printer *pr, const Op *op, const char *keyword, size_t segment) {
    if (op_segment(op, segment).count == 0)
        return;
    put(pr, keyword);
    print_operands_in(pr, '(', op, (OperandRange){op_segment(op, segment).start, GPU_AXES});
}

static void print_kernel_launch(Printer *pr, const Op *op, const Step *step) {
    print_async(pr, op, step);
    if (op_segment(op, LAUNCH_STREAM).count) {
        put(pr, " <");
        print_typed_operands(pr, op, op_segment(op, LAUNCH_STREAM));
        put_char(pr, '>');
    }
    put_char(pr, ' ');
    print_attr(pr, op_attr(op, "kernel"));
    print_sizes(pr, op, " clusters in ", LAUNCH_CLUSTER);
    print_sizes(pr, op, " blocks in ", LAUNCH_GRID);
    print_sizes(pr, op, " threads in ", LAUNCH_BLOCK);
    const Type *size_type = op_operand(op, op_segment(op, LAUNCH_GRID).start)->type;
    if (size_type->kind != TYPE_INDEX) {
        put(pr, " : ");
        print_type(pr, size_type);
    }
    print_shared_bytes(pr, op);
    OperandRange arguments = op_segment(op, LAUNCH_ARGUMENTS);
    for (size_t i = 0; i < arguments.count; i++) {
        put(pr, i ? ", " : " args(");
        print_typed_operands(pr, op, (OperandRange){arguments.start + i, 1});
    }
    put(pr, arguments.count ? ")" : "");
}

const Form gpu_forms[] = {
    {"gpu_dimension", parse_dimension, print_word},
    {"gpu_shuffle_mode", parse_shuffle_mode, print_word},
    {"async", parse_async, print_async},
    {"allocated_type", parse_allocated_type, print_allocated_type},
    {"attributions", parse_attributions, print_attributions},
    {"launch_header", parse_launch_header, print_launch_header},
    {"kernel_launch", parse_kernel_launch, print_kernel_launch},
    {0},
};
