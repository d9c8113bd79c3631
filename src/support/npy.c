/* A file is a magic string, a version, the length of the header, the header and the elements. The
 * header is a Python dictionary: {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), } */
#include "support/npy.h"

#include "support/checked.h"

#include <inttypes.h>

static const char magic[] = "\x93NUMPY";

typedef struct {
    Text rest; /* of the header */
    Text descr;
    bool has_order, is_column_major, has_shape, is_big_endian;
} NpyHeader;

static void skip(NpyHeader *header, size_t count) {
    header->rest.chars += count;
    header->rest.length -= count;
}

static bool accept(NpyHeader *header, const char *word) {
    while (text_starts_with(header->rest, " "))
        skip(header, 1);
    bool is_there = text_starts_with(header->rest, word);
    skip(header, is_there ? strlen(word) : 0);
    return is_there;
}

static bool read_string(NpyHeader *header, Text *string) {
    int quote = accept(header, "'") ? '\'' : accept(header, "\"") ? '"' : 0;
    const char *end = quote ? memchr(header->rest.chars, quote, header->rest.length) : NULL;
    if (!end)
        return false;
    *string = (Text){header->rest.chars, (size_t)(end - header->rest.chars)};
    skip(header, string->length + 1);
    return true;
}

/* Python 2 wrote an L behind a size. */
static bool read_size(NpyHeader *header, int64_t *size) {
    size_t length = 0;
    for (*size = 0; length < header->rest.length; length++) {
        int digit = header->rest.chars[length] - '0';
        if (digit < 0 || digit > 9)
            break;
        if (!checked_mul(*size, 10, size) || !checked_add(*size, digit, size))
            return false;
    }
    skip(header, length);
    accept(header, "L");
    return length > 0;
}

static bool read_shape(NpyHeader *header, NpyArray *array) {
    if (!accept(header, "("))
        return false;
    for (array->rank = 0; !accept(header, ")"); accept(header, ","))
        if (array->rank == NPY_MAX_RANK || !read_size(header, &array->shape[array->rank++]))
            return false;
    return true;
}

static bool read_entry(NpyHeader *header, NpyArray *array) {
    Text key;
    if (!read_string(header, &key) || !accept(header, ":"))
        return false;
    if (text_is(key, "descr"))
        return read_string(header, &header->descr);
    if (text_is(key, "shape"))
        return header->has_shape = read_shape(header, array);
    header->is_column_major = accept(header, "True");
    header->has_order = header->is_column_major || accept(header, "False");
    return header->has_order && text_is(key, "fortran_order");
}

static bool read_dictionary(NpyHeader *header, NpyArray *array) {
    if (!accept(header, "{"))
        return false;
    for (; !accept(header, "}"); accept(header, ","))
        if (!read_entry(header, array))
            return false;
    return header->descr.length && header->has_order && header->has_shape;
}

static bool read_element_type(NpyHeader *header, NpyArray *array) {
    static const char known[][3] = {"b1", "i1", "i2", "i4", "i8", "u1", "u2",
                                    "u4", "u8", "f2", "f4", "f8", "V2"};
    Text descr = header->descr;
    header->is_big_endian = descr.chars[0] == '>';
    if (descr.length != 3 || !descr.chars[0] || !strchr("<>|", descr.chars[0]))
        return false;
    array->kind = descr.chars[1];
    array->element_size = (size_t)(descr.chars[2] - '0');
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (memcmp(known[i], descr.chars + 1, 2) == 0)
            return true;
    return false;
}

static size_t column_major_position(const NpyArray *array, size_t row_major) {
    size_t position = 0;
    for (int d = array->rank; d-- > 0; row_major /= (size_t)array->shape[d])
        position = position * (size_t)array->shape[d] + row_major % (size_t)array->shape[d];
    return position;
}

static void copy_elements(Arena *arena, const NpyHeader *header, const char *from,
                          NpyArray *array) {
    size_t size = array->element_size;
    unsigned char *to = ARENA_ARRAY(arena, unsigned char, array->count *size + 1);
    for (size_t i = 0; i < array->count; i++) {
        const char *element =
            from + size * (header->is_column_major ? column_major_position(array, i) : i);
        for (size_t b = 0; b < size; b++)
            to[i * size + b] = (unsigned char)element[header->is_big_endian ? size - 1 - b : b];
    }
    array->bytes = to;
}

static uint64_t little_endian(const unsigned char *bytes, size_t count) {
    uint64_t number = 0;
    while (count-- > 0)
        number = number << 8 | bytes[count];
    return number;
}

/* Leaves the elements in `file`. */
static const char *find_header(Text *file, Text *header) {
    const size_t version_at = sizeof magic - 1, length_at = version_at + 2;
    if (text_starts_with(*file, "PK"))
        return "is an archive, as numpy.savez writes; save each array with numpy.save";
    if (!text_starts_with(*file, magic) || file->length < length_at)
        return "is not a .npy file";
    const unsigned char *bytes = (const unsigned char *)file->chars;
    if (bytes[version_at] < 1 || bytes[version_at] > 3)
        return "has a version of the .npy format other than 1, 2 or 3";
    size_t start = length_at + (bytes[version_at] == 1 ? 2 : 4);
    if (file->length < start ||
        little_endian(bytes + length_at, start - length_at) > file->length - start)
        return "ends within its header";
    *header =
        (Text){file->chars + start, (size_t)little_endian(bytes + length_at, start - length_at)};
    *file = (Text){header->chars + header->length, file->length - start - header->length};
    return NULL;
}

const char *npy_read(Arena *arena, Text file, NpyArray *array) {
    NpyHeader header = {0};
    *array = (NpyArray){0};
    const char *fault = find_header(&file, &header.rest);
    if (fault)
        return fault;
    if (!read_dictionary(&header, array))
        return "has a damaged header, or holds records";
    if (!read_element_type(&header, array))
        return text_format(arena,
                           "holds '%.*s', which is no boolean, integer or float of up to 64 bits",
                           TEXT_ARGS(header.descr));
    int64_t length = (int64_t)array->element_size;
    for (int d = 0; d < array->rank; d++)
        if (!checked_mul(length, array->shape[d], &length))
            return "has a shape that is too large";
    if ((uint64_t)length != file.length)
        return text_format(arena, "has %zu bytes of elements, but %s takes %" PRId64, file.length,
                           npy_describe(arena, array), length);
    array->count = file.length / array->element_size;
    copy_elements(arena, &header, file.chars, array);
    return NULL;
}

uint64_t npy_bits(const NpyArray *array, size_t position) {
    return little_endian(array->bytes + position * array->element_size, array->element_size);
}

const char *npy_describe(Arena *arena, const NpyArray *array) {
    const char *sizes = "";
    for (int d = 0; d < array->rank; d++)
        sizes = text_format(arena, "%s%s%" PRId64, sizes, d ? ", " : "", array->shape[d]);
    const char *kind = array->kind == 'i'   ? "int"
                       : array->kind == 'u' ? "uint"
                       : array->kind == 'f' ? "float"
                                            : "bfloat";
    const char *type =
        array->kind == 'b' ? "bool" : text_format(arena, "%s%zu", kind, 8 * array->element_size);
    return text_format(arena, "%s of shape (%s%s)", type, sizes, array->rank == 1 ? "," : "");
}
