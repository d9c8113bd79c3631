/* The passes of -O. */
#ifndef PLOOPT_DRIVER_STANDARD_PIPELINE_H
#define PLOOPT_DRIVER_STANDARD_PIPELINE_H

/* As -pass= would spell it. */
const char *standard_pipeline(void);

#endif
