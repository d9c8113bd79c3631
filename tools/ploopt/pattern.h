/* The patterns of `expected-error-re`: plain text, with extended regular expressions in {{ }}. */
#ifndef PLOOPT_COMMAND_PATTERN_H
#define PLOOPT_COMMAND_PATTERN_H

typedef enum { PATTERN_FOUND, PATTERN_ABSENT, PATTERN_INVALID } PatternResult;

/* Whether it matches any part of the text. One that is nested too deeply is invalid. */
PatternResult pattern_search(const char *pattern, const char *text);

#endif
