/* The values of -input. */
#ifndef PLOOPT_COMMAND_INPUTS_H
#define PLOOPT_COMMAND_INPUTS_H

#include <ploopt/ploopt.h>

/* Adds `VALUE` or `NAME=VALUE` to the context's inputs. Says what is wrong, if anything is. */
ploopt_status input_add(ploopt_context *context, const char *item);

#endif
