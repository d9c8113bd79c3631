#include "driver/standard_pipeline.h"

const char *standard_pipeline(void) { return "fuse"; }
