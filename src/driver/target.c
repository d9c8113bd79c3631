#include "driver/target.h"

#include "driver/nearest.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    const char *name;
    size_t offset; /* of an int64_t in a Machine */
    int64_t least, most;
    bool is_power_of_two;
} Field;

/* The limits on vectors and registers keep the body of a register tile to some thousand ops. */
static const Field fields[] = {
    {"vector", offsetof(Machine, vector_bytes), 8, 256, true},
    {"registers", offsetof(Machine, vector_registers), 4, 128, false},
    {"line", offsetof(Machine, line_bytes), 8, 1024, true},
    {"l1", offsetof(Machine, l1_bytes), 8, MAX_MACHINE_NUMBER, false},
    {"l2", offsetof(Machine, l2_bytes), 8, MAX_MACHINE_NUMBER, false},
    {"l3", offsetof(Machine, l3_bytes), 8, MAX_MACHINE_NUMBER, false},
    {"threads", offsetof(Machine, threads), 1, 4096, false},
    {"thread-work", offsetof(Machine, thread_work), 1, MAX_MACHINE_NUMBER, false},
};

static const char suffixes[] = "KMG";

static const char *field_name_at(const void *data, size_t index) {
    (void)data;
    return index < COUNT_OF(fields) ? fields[index].name : NULL;
}

static const char *target_name_at(const void *data, size_t index) {
    (void)data;
    if (machine_at(index))
        return machine_at(index)->name;
    return machine_at(index - 1) ? "native" : NULL;
}

static _Noreturn void refuse_name(Context *cx, const char *what, Text word, NameAt name_at) {
    const char *nearest = nearest_name(word, name_at, NULL);
    Buffer advice = {.heap = &cx->heap};
    if (nearest)
        buffer_add_format(&advice, "did you mean '%s'?", nearest);
    for (size_t i = 0; !nearest && name_at(NULL, i); i++)
        buffer_add_format(&advice, "%s%s", i ? ", " : "there are ", name_at(NULL, i));
    context_report(cx, SEVERITY_ERROR, NO_OFFSET, "unknown %s '%.*s'; %s", what, TEXT_ARGS(word),
                   buffer_text(&advice).chars);
    buffer_free(&advice);
    trap_raise(&cx->trap, STATUS_BAD_USAGE);
}

/* Digits, then perhaps K, M or G for a power of 1024. 0 for anything else, or above `most`. */
static int64_t parse_size(Text text, int64_t most) {
    if (text.length == 0 || *text.chars < '0' || *text.chars > '9')
        return 0;
    char *end;
    int64_t digits = strtoll(text.chars, &end, 10);
    const char *suffix = *end ? strchr(suffixes, *end) : NULL;
    int shift = suffix ? 10 * (int)(suffix - suffixes + 1) : 0;
    bool is_whole = end + (suffix != NULL) == text.chars + text.length;
    return is_whole && digits <= most >> shift ? digits << shift : 0;
}

static void override_field(Context *cx, Machine *machine, Text name, Text value) {
    const Field *field = fields;
    while (!text_is(name, field->name))
        if (++field == fields + COUNT_OF(fields))
            refuse_name(cx, "target field", name, field_name_at);
    int64_t number = parse_size(value, field->most);
    if (number < field->least || (field->is_power_of_two && (number & (number - 1)))) {
        context_report(cx, SEVERITY_ERROR, NO_OFFSET,
                       "target field '%s' takes a %s from %" PRId64 " to %" PRId64 ", not '%.*s'",
                       field->name, field->is_power_of_two ? "power of two" : "number",
                       field->least, field->most, TEXT_ARGS(value));
        trap_raise(&cx->trap, STATUS_BAD_USAGE);
    }
    memcpy((char *)machine + field->offset, &number, sizeof number);
}

static Machine machine_for(Context *cx, Text name) {
    if (text_is(name, "native"))
        return machine_native();
    const Machine *machine = machine_named(name);
    if (!machine)
        refuse_name(cx, "target", name, target_name_at);
    return *machine;
}

Machine target_parse(Context *cx, const char *text) {
    Machine machine = *machine_at(0);
    for (const char *item = text;; item++) {
        Text name = {item, strcspn(item, ",=")};
        bool is_first = item == text, has_value = item[name.length] == '=';
        item += name.length + has_value;
        Text value = {item, strcspn(item, ",")};
        item += value.length;
        if (is_first && !has_value)
            machine = machine_for(cx, name);
        else
            override_field(cx, &machine, name, value);
        if (!*item)
            return machine;
    }
}
