#include "driver/nearest.h"

enum { LONGEST_NAME = 63 };

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

/* The fewest insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`.
 * Row i holds the distances from a's first i characters to each prefix of b. */
static size_t edit_distance(Text a, Text b) {
    size_t rows[3][LONGEST_NAME + 1] = {{0}};
    for (size_t i = 0; i <= a.length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b.length; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            row[j] = smaller(smaller(above[j], row[j - 1]) + 1,
                             above[j - 1] + (a.chars[i - 1] != b.chars[j - 1]));
            if (i > 1 && j > 1 && a.chars[i - 1] == b.chars[j - 2] &&
                a.chars[i - 2] == b.chars[j - 1])
                row[j] = smaller(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a.length % 3][b.length];
}

/* A third of a word may be wrong, or the rest of the name may be missing. */
static bool is_near(Text word, Text name, size_t distance) {
    bool is_abbreviation = word.length >= 3 && word.length < name.length &&
                           memcmp(word.chars, name.chars, word.length) == 0;
    return is_abbreviation || (distance < word.length && distance <= word.length / 3 + 1);
}

const char *nearest_name(Text word, NameAt name_at, const void *data) {
    const char *best = NULL;
    size_t least = SIZE_MAX;
    for (size_t i = 0; word.length <= LONGEST_NAME && name_at(data, i); i++) {
        Text name = text_of(name_at(data, i));
        if (name.length > LONGEST_NAME)
            continue;
        size_t distance = edit_distance(word, name);
        if (distance < least && is_near(word, name, distance)) {
            least = distance;
            best = name.chars;
        }
    }
    return best;
}
