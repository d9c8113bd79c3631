/* Changes whole tokens and lines. Text that is changed byte by byte seldom gets past the parser. */
#include "support/random.h"
#include "support/text.h"
#include "support/vec.h"

#include <ctype.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

enum { LONGEST_PIECE = 512, TRIES = 64 };

typedef struct {
    char *chars;
    size_t length, capacity;
    Random random;
} Input;

static bool is_in_token(char c) { return isalnum((unsigned char)c) || (c && strchr("%^#@!_.", c)); }

static bool is_in_number(char c) { return isdigit((unsigned char)c) || c == '?'; }

static bool is_in_line(char c) { return c != '\n'; }

/* A run of characters that belong. It is empty if none is found soon. */
static Text pick(Input *input, bool (*belongs)(char)) {
    size_t start = random_below(&input->random, input->length);
    for (int i = 0; i < TRIES && !belongs(input->chars[start]); i++)
        start = random_below(&input->random, input->length);
    size_t end = start;
    while (start > 0 && belongs(input->chars[start - 1]))
        start--;
    while (end < input->length && belongs(input->chars[end]))
        end++;
    return (Text){input->chars + start, end - start};
}

static bool are_alike(Text a, Text b) {
    if (!a.length || !b.length || text_equal(a, b))
        return false;
    if (!isalpha((unsigned char)a.chars[0]) || !isalpha((unsigned char)b.chars[0]))
        return a.chars[0] == b.chars[0];
    return !memchr(a.chars, '.', a.length) == !memchr(b.chars, '.', b.length);
}

static void replace(Input *input, Text old, Text piece) {
    char copy[LONGEST_PIECE];
    if (piece.length > sizeof copy || input->length - old.length + piece.length > input->capacity)
        return;
    size_t start = (size_t)(old.chars - input->chars), end = start + old.length;
    memcpy(copy, piece.chars, piece.length);
    memmove(input->chars + start + piece.length, old.chars + old.length, input->length - end);
    memcpy(input->chars + start, copy, piece.length);
    input->length = input->length - old.length + piece.length;
}

static void replace_token(Input *input) {
    Text old = pick(input, is_in_token), piece = pick(input, is_in_token);
    for (int i = 0; i < TRIES && !are_alike(old, piece); i++)
        piece = pick(input, is_in_token);
    replace(input, old, piece);
}

static void replace_number(Input *input) {
    static const char *const numbers[] = {"0",
                                          "1",
                                          "2",
                                          "3",
                                          "-1",
                                          "?",
                                          "64",
                                          "2147483648",
                                          "4611686018427387904",
                                          "9223372036854775807",
                                          "-9223372036854775807"};
    Text old = pick(input, is_in_number);
    replace(input, old, text_of(numbers[random_below(&input->random, COUNT_OF(numbers))]));
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    Input input = {(char *)data, size, capacity, {seed}};
    size_t choice = random_below(&input.random, 8);
    if (size == 0 || size > capacity || choice < 2)
        return LLVMFuzzerMutate(data, size, capacity);
    Text line = pick(&input, is_in_line);
    if (choice == 2)
        replace(&input, line, text_of(""));
    else if (choice == 3)
        replace(&input, (Text){line.chars, 0}, pick(&input, is_in_line));
    else if (choice < 6)
        replace_number(&input);
    else
        replace_token(&input);
    return input.length;
}
