#include "support/name.h"

static bool is_spelt(const void *name, const void *text) {
    return text_equal(((const Name *)name)->text, *(const Text *)text);
}

const Name *name_intern(HashSet *names, Text text) {
    uint64_t hash = hash_bytes(0, text.chars, text.length);
    Name *name = hash_set_find(names, hash, is_spelt, &text);
    if (!name) {
        name = ARENA_NEW(names->arena, Name);
        *name = (Name){text_copy(names->arena, text), (uint32_t)names->count};
        hash_set_add(names, hash, name);
    }
    return name;
}
