/* Interned text: two names of one table are equal exactly when their addresses are. */
#ifndef PLOOPT_SUPPORT_NAME_H
#define PLOOPT_SUPPORT_NAME_H

#include "support/hash.h"
#include "support/text.h"

#include <stdint.h>

typedef struct {
    Text text;   /* NUL-terminated */
    uint32_t id; /* dense, for arrays indexed by name */
} Name;

const Name *name_intern(HashSet *names, Text text);

#endif
