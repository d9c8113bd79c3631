/* Finds the name that a misspelt word was meant to be. */
#ifndef PLOOPT_DRIVER_NEAREST_H
#define PLOOPT_DRIVER_NEAREST_H

#include "support/text.h"

/* Gives NULL once `index` is past the last name. */
typedef const char *(*NameAt)(const void *data, size_t index);

/* NULL if no name is near. The first of equally near names wins. */
const char *nearest_name(Text word, NameAt name_at, const void *data);

#endif
