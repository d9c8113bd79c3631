/* The passes and their options come from the pass table, so a new pass needs nothing here. */
#include "pipelines.h"

#include "driver/pass_table.h"
#include "ploopt/ploopt.h"

#include <inttypes.h>

enum { LONGEST_PIPELINE = 5, LONGEST_LIST = 3, INTEGER_CHOICES = 5 };

/* NULL for an option whose words are not known here. */
static const char *random_word(Random *random, const char *option) {
    static const char *const ops[] = {"linalg.matmul", "linalg.generic", "linalg.fill"};
    if (strcmp(option, "op") == 0)
        return ops[random_below(random, COUNT_OF(ops))];
    if (strcmp(option, "from") == 0)
        return random_chance(random, 50) ? "none" : "mark";
    return strcmp(option, "to") == 0 ? "mark" : NULL;
}

static void add_permutation(Buffer *out, Random *random) {
    static const char *const orders[] = {"1,0", "1,0", "0,2,1", "1,2,0", "2,0,1", "2,1,0"};
    buffer_add(out, orders[random_below(random, COUNT_OF(orders))]);
}

static void add_option(Buffer *out, Random *random, const OptionInfo *option) {
    static const unsigned percentages[] = {
        [OPTION_FLAG] = 50, [OPTION_INTEGER] = 30, [OPTION_INTEGERS] = 75, [OPTION_WORD] = 15};
    const char *word = option->kind == OPTION_WORD ? random_word(random, option->name) : "";
    if (!word || !random_chance(random, percentages[option->kind]))
        return;
    buffer_add_format(out, "%s%s%s%s", out->length ? " " : "", option->name,
                      option->kind == OPTION_FLAG ? "" : "=", word);
    if (strcmp(option->name, "order") == 0) {
        add_permutation(out, random);
        return;
    }
    int64_t count = option->kind == OPTION_INTEGERS ? random_between(random, 1, LONGEST_LIST)
                                                    : option->kind == OPTION_INTEGER;
    for (int64_t i = 0; i < count; i++)
        buffer_add_format(out, "%s%" PRId64, i ? "," : "",
                          option->least + random_between(random, 0, INTEGER_CHOICES - 1));
}

static const char *random_pass(Arena *arena, Random *random) {
    size_t count = 1;
    while (pass_at(count))
        count++;
    const PassInfo *pass = pass_at((size_t)random_below(random, count));
    Buffer options = {.heap = arena->heap};
    for (size_t i = 0; i < pass->option_count; i++)
        add_option(&options, random, &pass->options[i]);
    const char *text = options.length
                           ? text_format(arena, "%s{%s}", pass->name, buffer_text(&options).chars)
                           : pass->name;
    buffer_free(&options);
    return text;
}

/* The first passes of -O. */
static const char *standard_prefix(Arena *arena, Random *random) {
    const char *text = ploopt_standard_pipeline();
    size_t end = (size_t)random_below(random, strlen(text));
    while (text[end] && (text[end] != ',' || text[end + strcspn(text + end, "{}")] == '}'))
        end++;
    return text_copy(arena, (Text){text, end}).chars;
}

/* Chance alone would seldom put passes in the order in which the later ones find work. */
static const char *random_start(Arena *arena, Random *random, bool is_on_tensors) {
    static const char *const on_tensors[] = {
        "legalize,bufferize",
        "legalize,bufferize,lower",
        "inline,legalize,bufferize",
        "legalize,precompute,bufferize,lower,simplify{plain}",
        "legalize,bufferize,lower,forward{moves},linearize,swap",
        "legalize,simplify"};
    static const char *const on_buffers[] = {"group,lower", "lower,simplify{plain},parallelize"};
    if (random_chance(random, 12))
        return standard_prefix(arena, random);
    if (is_on_tensors && random_chance(random, 85))
        return on_tensors[random_below(random, COUNT_OF(on_tensors))];
    if (random_chance(random, 20))
        return on_buffers[random_below(random, COUNT_OF(on_buffers))];
    return random_pass(arena, random);
}

const char *random_pipeline(Arena *arena, Random *random, bool is_on_tensors) {
    if (random_chance(random, 15))
        return ploopt_standard_pipeline();
    const char *text = random_start(arena, random, is_on_tensors);
    for (int64_t length = random_between(random, 1, LONGEST_PIPELINE); length > 1; length--)
        text = text_format(arena, "%s,%s", text, random_pass(arena, random));
    return text;
}
