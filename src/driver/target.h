/* The text of -target: a machine's name, then fields to override, as in "avx2,l2=512K". */
#ifndef PLOOPT_DRIVER_TARGET_H
#define PLOOPT_DRIVER_TARGET_H

#include "analysis/machine.h"

/* Reports what is wrong and raises STATUS_BAD_USAGE, if anything is. */
Machine target_parse(Context *cx, const char *text);

#endif
