/* The elements that a dense_resource attribute names. */
#ifndef PLOOPT_IR_RESOURCE_H
#define PLOOPT_IR_RESOURCE_H

#include "ir/op.h"

/* Their hex digits in the outermost module's resources, or no `chars` if they were left out. */
Text resource_digits(const Op *module, const Attr *resource);

/* The bits of an element that lies within the digits. */
uint64_t resource_bits(Text digits, size_t byte_size, size_t position);

/* Decodes `count` bytes, from byte `start` on. */
void resource_bytes(Text digits, size_t start, size_t count, unsigned char *bytes);

#endif
