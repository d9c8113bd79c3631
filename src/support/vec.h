/* Growable arrays in an arena. A vector starts as {0}; read `items` and `count` directly. */
#ifndef PLOOPT_SUPPORT_VEC_H
#define PLOOPT_SUPPORT_VEC_H

#include "support/arena.h"

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define VEC(T)                                                                                     \
    struct {                                                                                       \
        T *items;                                                                                  \
        size_t count, capacity;                                                                    \
    }

/* Evaluates `vec` several times. The item must not itself read or change the vector's count. */
#define VEC_PUSH(arena, vec, ...)                                                                  \
    ((void)((vec)->count < (vec)->capacity ||                                                      \
            ((vec)->items =                                                                        \
                 vec_grow(arena, (vec)->items, &(vec)->capacity, sizeof *(vec)->items))),          \
     (void)((vec)->items[(vec)->count++] = (__VA_ARGS__)))

#define VEC_LAST(vec) ((vec)->items[(vec)->count - 1])

void *vec_grow(Arena *arena, const void *items, size_t *capacity, size_t item_size);

#endif
