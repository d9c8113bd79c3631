/* The arguments and the calls of a benchmark. It calls the functions as a user would, by the
 * signatures that docs/c-output.md promises. */
#include "emit/bench/parts.h"

#include "ir/limits.h"
#include "ir/scalar.h"
#include "ir/symbols.h"
#include "support/checked.h"

#include <inttypes.h>

enum {
    ROW_BYTES = 64, /* of the user's data, on one line */
    /* A guessed size gives the largest argument about this many elements, which outgrows the
     * second cache, and lets a cubic nest on a matrix end within seconds. */
    GUESSED_ELEMENTS = 1000 * 1000,
    SUBSCRIPT_LIMIT = 4, /* seeded indices are below this, so that most are in bounds */
    INTEGER_LIMIT = 100,
};

/* One function's table of arrays, and the function that calls it. */
typedef struct {
    Context *cx;
    Arena *arena;
    const BenchCall *call;
    size_t number;
    int64_t size; /* of each integer and dynamic size that the user left out */
    Buffer *out;
    Buffer table, locals, actuals, afterwards, title;
    size_t array_count;
} CaseWriter;

static _Noreturn void refuse_type(const CaseWriter *w, const char *what, const Type *type) {
    context_fail(w->cx, w->call->function->offset, "the benchmark of @%s cannot %s of type %s",
                 symbol_name(w->call->function).chars, what, type->text.chars);
}

static size_t stored_size(const Type *scalar) {
    size_t size = 1;
    while (8 * size < scalar->width)
        size *= 2;
    return size;
}

static char kind_letter(const Type *scalar) {
    static const char floats[] = {
        [FLOAT_F16] = 'h', [FLOAT_BF16] = 'b', [FLOAT_F32] = 'f', [FLOAT_F64] = 'd'};
    if (scalar->kind == TYPE_FLOAT)
        return floats[scalar->format];
    return scalar->signedness == UNSIGNED || scalar->width == 1 ? 'u' : 'i';
}

static const char *stored_type(const CaseWriter *w, const Type *scalar) {
    char kind = kind_letter(scalar);
    if (kind == 'f' || kind == 'd' || scalar->width == 1)
        return kind == 'f' ? "float" : kind == 'd' ? "double" : "bool";
    return text_format(w->arena, "%sint%zu_t", kind == 'i' ? "" : "u", 8 * stored_size(scalar));
}

static void add_escaped(Buffer *out, unsigned char c) {
    bool is_plain = c >= ' ' && c <= '~' && !strchr("\"\\?", c);
    if (!is_plain)
        buffer_add_text(
            out, (Text){(char[]){'\\', (char)('0' + (c >> 6)), (char)('0' + (c >> 3 & 7))}, 3});
    buffer_add_char(out, (char)(is_plain ? c : '0' + (c & 7)));
}

static void add_quoted(Buffer *out, Text text) {
    buffer_add_char(out, '"');
    for (size_t i = 0; i < text.length; i++)
        add_escaped(out, (unsigned char)text.chars[i]);
    buffer_add_char(out, '"');
}

/* Opens a row of the table, and returns the array's C expression. */
static const char *begin_array(CaseWriter *w, const char *name, const Type *scalar, int64_t count) {
    buffer_add(&w->table, "    {.name = ");
    add_quoted(&w->table, text_of(name));
    buffer_add_format(&w->table, ", .kind = '%c', .size = %zu, .count = {%" PRId64 ", %" PRId64 "}",
                      kind_letter(scalar), stored_size(scalar), count, count);
    return text_format(w->arena, "a[%zu]", w->array_count++);
}

PRINTF_LIKE(2, 3) static void add_actual(CaseWriter *w, const char *format, ...) {
    buffer_add(&w->actuals, w->actuals.length ? ", " : "");
    va_list args;
    va_start(args, format);
    buffer_add_vformat(&w->actuals, format, args);
    va_end(args);
}

/* Where the elements of an argument lie. What its type leaves open is as in a dense array. */
typedef struct {
    int rank;
    int64_t sizes[MAX_RANK], strides[MAX_RANK], offset;
    int64_t count, span; /* of elements, and of the buffer that holds them */
} ArgumentLayout;

static ArgumentLayout lay_out(CaseWriter *w, const Type *type, const NpyArray *given) {
    ArgumentLayout layout = {.rank = type_is_shaped(type) ? type->rank : 0, .count = 1, .span = 1};
    bool is_strided = type_is_memref(type) && type->layout;
    if (layout.rank == UNRANKED ||
        (is_strided && !type_strides(type, layout.strides, &layout.offset)))
        refuse_type(w, "make an argument", type);
    layout.offset = layout.offset == DYNAMIC ? 0 : layout.offset;
    for (int d = layout.rank; d-- > 0;) {
        int64_t size = type->shape[d] != DYNAMIC ? type->shape[d]
                       : given                   ? given->shape[d]
                                                 : w->size;
        layout.sizes[d] = size;
        if (!is_strided || layout.strides[d] == DYNAMIC)
            layout.strides[d] = layout.span;
        layout.count = dynamic_mul(layout.count, size);
        layout.span = dynamic_add(layout.span, dynamic_mul(size ? size - 1 : 0, layout.strides[d]));
        if (layout.strides[d] < 0)
            refuse_type(w, "make an argument", type);
    }
    layout.span = layout.count ? dynamic_add(layout.span, layout.offset) : 0;
    if (layout.offset < 0 || layout.count < 0 || dynamic_mul(layout.span, sizeof(int64_t)) < 0)
        refuse_type(w, "make so large an argument", type);
    return layout;
}

static void add_bytes(CaseWriter *w, const Type *scalar, const ArgumentLayout *layout,
                      const NpyArray *given) {
    size_t size = stored_size(scalar), length = (size_t)layout->span * size;
    ArenaMark mark = arena_mark(w->arena);
    char *bytes = ARENA_ARRAY(w->arena, char, length);
    for (size_t i = 0; i < given->count; i++) {
        size_t at = (size_t)layout->offset, rest = i;
        for (int d = layout->rank; d-- > 0; rest /= (size_t)layout->sizes[d])
            at += rest % (size_t)layout->sizes[d] * (size_t)layout->strides[d];
        uint64_t bits = npy_bits(given, i);
        if (kind_letter(scalar) == 'i')
            bits = scalar_from_bits(scalar, bits);
        for (size_t b = 0; b < size; b++)
            bytes[at * size + b] = (char)(scalar->width == 1 ? bits != 0 : bits >> 8 * b);
    }
    buffer_add_format(w->out,
                      "\nstatic const unsigned char bench_bytes_%zu_%zu[][BENCH_ROW + 1] = {\n",
                      w->number, w->array_count);
    for (size_t at = 0; at < length; at += ROW_BYTES) {
        buffer_add(w->out, "    ");
        add_quoted(w->out, (Text){bytes + at, length - at < ROW_BYTES ? length - at : ROW_BYTES});
        buffer_add(w->out, ",\n");
    }
    buffer_add(w->out, "};\n");
    buffer_add_format(&w->table, ", .bytes = bench_bytes_%zu_%zu", w->number, w->array_count);
    arena_release(w->arena, mark);
}

static void add_dynamic_parts(CaseWriter *w, const Type *type, const ArgumentLayout *layout) {
    int64_t strides[MAX_RANK], offset = 0;
    bool is_strided = type_is_memref(type) && type->layout && type_strides(type, strides, &offset);
    if (offset == DYNAMIC)
        add_actual(w, "%" PRId64, layout->offset);
    for (int d = 0; d < layout->rank; d++)
        if (type->shape[d] == DYNAMIC)
            add_actual(w, "bench_opaque(%" PRId64 ")", layout->sizes[d]);
    for (int d = 0; is_strided && d < layout->rank; d++)
        if (strides[d] == DYNAMIC)
            add_actual(w, "bench_opaque(%" PRId64 ")", layout->strides[d]);
}

static bool is_size(const Type *type) { return type_is_integer_or_index(type) && type->width > 1; }

static void add_to_title(CaseWriter *w, const Type *type, const ArgumentLayout *layout,
                         const NpyArray *given) {
    for (int d = 0; d < layout->rank; d++)
        buffer_add_format(&w->title, "%" PRId64 "x", layout->sizes[d]);
    if (is_size(type))
        buffer_add_signed(&w->title, sign_extend(npy_bits(given, 0), type->width));
    else
        buffer_add_text(&w->title, type_element_or_self(type)->text);
}

static const NpyArray *integer_value(Arena *arena, int64_t integer) {
    unsigned char *bytes = ARENA_ARRAY(arena, unsigned char, sizeof integer);
    for (size_t b = 0; b < sizeof integer; b++)
        bytes[b] = (unsigned char)((uint64_t)integer >> 8 * b);
    return arena_copy(arena,
                      &(NpyArray){.element_size = sizeof integer, .count = 1, .bytes = bytes},
                      sizeof(NpyArray));
}

/* A scalar is an array of one element. */
static void add_argument(CaseWriter *w, size_t index) {
    const Type *type = function_type(w->call->function)->inputs.items[index];
    const Type *scalar = type_element_or_self(type);
    if (!scalar_type_is_supported(scalar) || type->kind == TYPE_VECTOR)
        refuse_type(w, "make an argument", type);
    const NpyArray *given = w->call->arguments->values[index];
    if (!given && is_size(type))
        given = integer_value(w->arena, w->size);
    ArgumentLayout layout = lay_out(w, type, given);
    const char *array =
        begin_array(w, parameter_label(w->arena, w->call->function, index), scalar, layout.span);
    if (given && given->bytes && layout.span)
        add_bytes(w, scalar, &layout, given);
    else if (scalar->kind != TYPE_FLOAT)
        buffer_add_format(&w->table, ", .limit = %d",
                          scalar->width < 8            ? 2
                          : scalar->kind == TYPE_INDEX ? SUBSCRIPT_LIMIT
                                                       : INTEGER_LIMIT);
    else if (layout.rank > 1)
        buffer_add_format(&w->table, ", .rows = %" PRId64 ", .columns = %" PRId64,
                          layout.sizes[layout.rank - 2], layout.sizes[layout.rank - 1]);
    buffer_add(&w->table, ", .is_argument = true},\n");
    if (type_is_shaped(type))
        add_actual(w, "%s.data[version]", array);
    else
        add_actual(w, "*(%s *)%s.data[version]", stored_type(w, scalar), array);
    add_dynamic_parts(w, type, &layout);
    buffer_add(&w->title, index ? ", " : "");
    add_to_title(w, type, &layout, given);
}

/* Whether each return gives an allocation that is no other result. */
static bool is_fresh_result(const Op *function, size_t index) {
    for (const Block *block = op_body(function); block; block = block->next) {
        const Op *last = block->last;
        if (!op_is(last, OP_FUNC_RETURN))
            continue;
        if (!op_is(value_op(op_operand(last, index)), OP_MEMREF_ALLOC))
            return false;
        for (size_t i = 0; i < index; i++)
            if (op_operand(last, i) == op_operand(last, index))
                return false;
    }
    return true;
}

/* The callee gives its pointer, and the sizes that the type leaves open. */
static void add_returned_array(CaseWriter *w, const char *array, size_t index, bool is_only_value) {
    const Type *type = function_type(w->call->function)->results.items[index];
    bool is_freed = !type_is_memref(type) || is_fresh_result(w->call->function, index);
    buffer_add_format(&w->table, ", .is_returned = true%s", is_freed ? ", .is_freed = true" : "");
    buffer_add_format(&w->locals, "    %s *result%zu;\n", stored_type(w, type->element), index);
    if (!is_only_value)
        add_actual(w, "&result%zu", index);
    buffer_add_format(&w->afterwards,
                      "    %s.data[version] = result%zu;\n    %s.count[version] = (size_t)1", array,
                      index, array);
    for (int d = 0; d < type->rank; d++) {
        if (type->shape[d] != DYNAMIC) {
            buffer_add_format(&w->afterwards, " * %" PRId64, type->shape[d]);
            continue;
        }
        buffer_add_format(&w->locals, "    int64_t result%zu_size%d;\n", index, d);
        add_actual(w, "&result%zu_size%d", index, d);
        buffer_add_format(&w->afterwards, " * (size_t)result%zu_size%d", index, d);
    }
    buffer_add(&w->afterwards, ";\n");
}

/* Returns the left side of the call's assignment, which is empty unless it returns a value. */
static const char *add_result(CaseWriter *w, size_t index) {
    TypeList results = function_type(w->call->function)->results;
    const Type *type = results.items[index], *scalar = type_element_or_self(type);
    bool is_array = type_is_shaped(type);
    if (!scalar_type_is_supported(scalar) || type->kind == TYPE_VECTOR ||
        (is_array && (type->rank == UNRANKED || type->layout)))
        refuse_type(w, "compare a result", type);
    int64_t count = is_array ? type_element_count(type) : 1;
    bool is_provided = type->kind == TYPE_TENSOR && count != DYNAMIC;
    bool is_only_value = results.count == 1 && count != DYNAMIC && !is_provided;
    const char *array = begin_array(w, text_format(w->arena, "result %zu", index), scalar,
                                    count == DYNAMIC ? 0 : count);
    if (is_array && !is_provided)
        add_returned_array(w, array, index, is_only_value);
    else if (!is_only_value)
        add_actual(w, "%s.data[version]", array);
    buffer_add(&w->table, "},\n");
    if (!is_only_value)
        return "";
    return is_array
               ? "result0 = "
               : text_format(w->arena, "*(%s *)%s.data[version] = ", stored_type(w, scalar), array);
}

/* As in C, a size may bound the static dimensions beside a dynamic one too. */
static int64_t guess_size(const CaseWriter *w) {
    static const int64_t by_dynamic_count[] = {1000, GUESSED_ELEMENTS, 1000, 100, 32};
    TypeList types = function_type(w->call->function)->inputs;
    int64_t size = INT64_MAX, most_dynamic = 0;
    bool takes_size = false, is_needed = false;
    for (size_t i = 0; i < types.count; i++)
        takes_size |= is_size(types.items[i]) && !w->call->arguments->values[i];
    for (size_t i = 0; i < types.count; i++) {
        const Type *type = types.items[i];
        if (!type_is_shaped(type) || type->rank == UNRANKED)
            continue;
        int64_t dynamic = (int64_t)type_dynamic_size_count(type);
        is_needed |= dynamic && !w->call->arguments->values[i];
        most_dynamic = dynamic && type->rank > most_dynamic ? type->rank : most_dynamic;
        for (int d = 0; d < type->rank && takes_size; d++)
            size = type->shape[d] > 1 && type->shape[d] < size ? type->shape[d] : size;
    }
    if (size == INT64_MAX)
        size =
            most_dynamic < (int64_t)COUNT_OF(by_dynamic_count) ? by_dynamic_count[most_dynamic] : 8;
    if (is_needed || takes_size)
        context_report(w->cx, SEVERITY_WARNING, w->call->function->offset,
                       "the benchmark of @%s takes %" PRId64
                       " for each integer and dynamic size; -input gives others",
                       symbol_name(w->call->function).chars, size);
    return size;
}

static void write_case(CaseWriter *w) {
    const Op *function = w->call->function;
    const Type *type = function_type(function);
    w->size = w->call->arguments->size != DYNAMIC ? w->call->arguments->size : guess_size(w);
    buffer_add_format(&w->title, "@%s(", symbol_name(function).chars);
    for (size_t i = 0; i < type->inputs.count; i++)
        add_argument(w, i);
    buffer_add_char(&w->title, ')');
    const char *assignment = "";
    for (size_t i = 0; i < type->results.count; i++)
        assignment = add_result(w, i);
    buffer_add_format(w->out,
                      "\nstatic bench_array bench_arrays_%zu[] = {\n%s    {.name = NULL},\n};\n",
                      w->number, buffer_text(&w->table).chars);
    buffer_add_format(w->out, "\nstatic void bench_call_%zu(bench_array *a, int version) {\n%s%s",
                      w->number, w->array_count ? "" : "    (void)a;\n",
                      buffer_text(&w->locals).chars);
    for (int version = 0; version < VERSION_COUNT; version++)
        buffer_add_format(w->out, "    %s\n        %s%s(%s);\n",
                          version ? "else" : "if (version == 0)", assignment,
                          versioned_name(w->arena, version, symbol_name(function)).chars,
                          buffer_text(&w->actuals).chars);
    buffer_add_format(w->out, "%s}\n\nstatic const bench_case bench_case_%zu = {",
                      buffer_text(&w->afterwards).chars, w->number);
    add_quoted(w->out, buffer_text(&w->title));
    buffer_add_format(w->out, ", bench_arrays_%zu, bench_call_%zu};\n", w->number, w->number);
}

void emit_bench_main(Context *cx, Arena *arena, const BenchOptions *options, Buffer *out) {
    buffer_add_format(out,
                      "\n#define BENCH_ROW %d\n#define BENCH_SEED UINT64_C(%" PRIu64
                      ")\n#define BENCH_FAST_MATH %d\n",
                      ROW_BYTES, options->seed, options->fast_math);
    add_bench_runtime(out);
    buffer_add(out, "\n/* Keeps the compiler from building a dynamic size into the function. */\n"
                    "#define bench_opaque(size) ((volatile int64_t){size})\n");
    for (size_t i = 0; i < options->call_count; i++) {
        CaseWriter w = {
            .cx = cx, .arena = arena, .call = &options->calls[i], .number = i, .out = out};
        Buffer *buffers[] = {&w.table, &w.locals, &w.actuals, &w.afterwards, &w.title};
        for (size_t b = 0; b < COUNT_OF(buffers); b++)
            buffers[b]->heap = arena->heap;
        write_case(&w);
        for (size_t b = 0; b < COUNT_OF(buffers); b++)
            buffer_free(buffers[b]);
    }
    buffer_add(out, "\nint main(void) {\n    bool agrees = true;\n");
    for (size_t i = 0; i < options->call_count; i++)
        buffer_add_format(out, "    agrees &= bench_run(&bench_case_%zu);\n", i);
    buffer_add(out, "    return !agrees;\n}\n");
}
