/* Seeded random numbers (SplitMix64): the same seed gives the same sequence on every machine.
 * A generator starts as `(Random){seed}`. */
#ifndef PLOOPT_SUPPORT_RANDOM_H
#define PLOOPT_SUPPORT_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} Random;

static inline uint64_t random_bits(Random *random) {
    uint64_t bits = random->state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

/* From 0 to `count` - 1. The count is positive. */
static inline uint64_t random_below(Random *random, uint64_t count) {
    return random_bits(random) % count;
}

/* Both ends are included, and their difference fits in an int64_t. */
static inline int64_t random_between(Random *random, int64_t least, int64_t most) {
    return least + (int64_t)random_below(random, (uint64_t)(most - least) + 1);
}

static inline bool random_chance(Random *random, unsigned percent) {
    return random_below(random, 100) < percent;
}

#endif
