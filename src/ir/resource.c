#include "ir/resource.h"

/* A blob is "0x", four bytes of alignment, and then the elements. */
enum { BLOB_HEADER = 10 };

Text resource_digits(const Op *module, const Attr *resource) {
    const char *const path[] = {"dialect_resources", "builtin", resource->text.chars};
    const Attr *blob = module->extras ? module->extras->resources : NULL;
    for (size_t i = 0; i < COUNT_OF(path); i++)
        blob = blob && blob->kind == ATTR_DICTIONARY ? dictionary_get(blob, path[i]) : NULL;
    if (!blob || blob->text.length < BLOB_HEADER)
        return (Text){blob ? "" : NULL, 0};
    return (Text){blob->text.chars + BLOB_HEADER, blob->text.length - BLOB_HEADER};
}

/* Letters have bit 6 set, and their low bits count from 1. */
static unsigned digit_value(char digit) { return (unsigned)(digit + 9 * (digit >> 6 & 1)) & 0xf; }

void resource_bytes(Text digits, size_t start, size_t count, unsigned char *bytes) {
    const char *at = digits.chars + 2 * start;
    for (size_t i = 0; i < count; i++)
        bytes[i] = (unsigned char)(digit_value(at[2 * i]) << 4 | digit_value(at[2 * i + 1]));
}

uint64_t resource_bits(Text digits, size_t byte_size, size_t position) {
    uint64_t bits = 0;
    for (size_t i = 0; i < 2 * byte_size; i++)
        bits |= (uint64_t)digit_value(digits.chars[2 * byte_size * position + i]) << 4 * (i ^ 1);
    return bits;
}
