#include "expect.h"

#include "common.h"
#include "pattern.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LINE_BELOW SIZE_MAX /* until the next line without an expectation is found */

struct Expectation {
    ploopt_severity severity;
    size_t target; /* the line that it is for; 0 for a diagnostic without a place */
    size_t line, column;
    char *text;
    bool is_pattern, is_met;
};

static const char *const severity_names[] = {[PLOOPT_ERROR] = "error",
                                             [PLOOPT_WARNING] = "warning",
                                             [PLOOPT_REMARK] = "remark",
                                             [PLOOPT_NOTE] = "note"};

typedef struct {
    const char *start, *at, *end;
    size_t number;
    size_t above; /* the last line without an expectation */
} Line;

static bool accept(Line *line, const char *word) {
    size_t length = strlen(word);
    if ((size_t)(line->end - line->at) < length || memcmp(line->at, word, length) != 0)
        return false;
    line->at += length;
    return true;
}

static void skip_spaces(Line *line) {
    while (line->at < line->end && *line->at == ' ')
        line->at++;
}

static bool parse_severity(Line *line, ploopt_severity *severity) {
    for (size_t i = 0; i < COUNT_OF(severity_names); i++) {
        *severity = (ploopt_severity)i;
        if (accept(line, severity_names[i]))
            return true;
    }
    return false;
}

static size_t parse_target(Line *line) {
    if (accept(line, "@above"))
        return line->above;
    if (accept(line, "@below"))
        return LINE_BELOW;
    if (accept(line, "@unknown"))
        return 0;
    bool is_after = accept(line, "@+");
    if (!is_after && !accept(line, "@-"))
        return line->number;
    size_t distance = 0;
    for (; line->at < line->end && *line->at >= '0' && *line->at <= '9'; line->at++)
        distance = 10 * distance + (size_t)(*line->at - '0');
    return is_after ? line->number + distance : line->number - distance;
}

/* Parses from just after "expected-". The text runs to the line's last "}}". */
static bool parse_expectation(Line *line, Expectation *expectation) {
    if (!parse_severity(line, &expectation->severity))
        return false;
    expectation->is_pattern = accept(line, "-re");
    skip_spaces(line);
    expectation->target = parse_target(line);
    skip_spaces(line);
    if (!accept(line, "{{"))
        return false;
    for (const char *end = line->end; end - line->at >= 2; end--) {
        if (end[-1] == '}' && end[-2] == '}') {
            expectation->text = format_string("%.*s", (int)(end - 2 - line->at), line->at);
            return true;
        }
    }
    line->at = line->end;
    return false;
}

static bool scan_line(Expectations *all, Line *line) {
    for (const char *found; (found = find_between(line->at, line->end, "expected-"));) {
        Expectation expectation = {.line = line->number,
                                   .column = (size_t)(found - line->start) + 1};
        line->at = found + strlen("expected-");
        if (!parse_expectation(line, &expectation))
            continue;
        if (all->count == all->capacity) {
            all->capacity = 2 * all->capacity + 8;
            all->items = resize(all->items, all->capacity, sizeof *all->items);
        }
        all->items[all->count++] = expectation;
        return true;
    }
    return false;
}

static int compare_targets(const void *left, const void *right) {
    const Expectation *a = left, *b = right;
    if (a->target != b->target)
        return a->target < b->target ? -1 : 1;
    return (a->line > b->line) - (a->line < b->line);
}

void expectations_begin(Expectations *all, const Parts *part) {
    const char *end = part->text + part->length;
    Line line = {.start = part->text, .number = all->lines_before + 1};
    for (size_t settled = 0;; line.start = line.end + 1, line.number++) {
        const char *newline = memchr(line.start, '\n', (size_t)(end - line.start));
        line.at = line.start;
        line.end = newline ? newline : end;
        if (!scan_line(all, &line)) {
            line.above = line.number;
            for (; settled < all->count; settled++)
                if (all->items[settled].target == LINE_BELOW)
                    all->items[settled].target = line.number;
        }
        if (!newline)
            break;
    }
    all->lines_before = line.number - 1;
    if (all->count)
        qsort(all->items, all->count, sizeof *all->items, compare_targets);
}

static size_t first_for_line(const Expectations *all, size_t line) {
    size_t low = 0;
    for (size_t high = all->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (all->items[middle].target < line)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool text_matches(const Expectation *expectation, const char *message) {
    return expectation->is_pattern ? pattern_search(expectation->text, message) == PATTERN_FOUND
                                   : strstr(message, expectation->text) != NULL;
}

static void begin_error(Expectations *all, const char *path, size_t line, size_t column) {
    if (path)
        fprintf(stderr, "%s:%zu:%zu: error: ", path, line, column);
    else
        fputs("ploopt: error: ", stderr);
    all->has_failed = true;
}

void expectations_match(Expectations *all, const ploopt_diagnostic *diagnostic) {
    ploopt_severity severity = ploopt_diagnostic_severity(diagnostic);
    const char *message = ploopt_diagnostic_message(diagnostic);
    const char *path = ploopt_diagnostic_path(diagnostic);
    size_t line = ploopt_diagnostic_line(diagnostic);
    bool is_ours = !path || strcmp(path, all->path) == 0, is_expected = false;
    const Expectation *near_miss = NULL;
    for (size_t i = first_for_line(all, line);
         is_ours && i < all->count && all->items[i].target == line; i++) {
        Expectation *expectation = &all->items[i];
        if (!text_matches(expectation, message))
            continue;
        if (expectation->severity != severity) {
            near_miss = expectation;
            continue;
        }
        is_expected = true;
        if (!expectation->is_met) {
            expectation->is_met = true;
            break;
        }
    }
    if (is_expected || all->allows_others)
        return;
    if (near_miss) {
        begin_error(all, all->path, near_miss->line, near_miss->column);
        fprintf(stderr, "'%s' diagnostic emitted when expecting a '%s'\n", severity_names[severity],
                severity_names[near_miss->severity]);
    } else {
        begin_error(all, path, line, ploopt_diagnostic_column(diagnostic));
        fprintf(stderr, "unexpected %s: %s\n", severity_names[severity], message);
    }
}

bool expectations_end(Expectations *all) {
    for (size_t i = 0; i < all->count; i++) {
        const Expectation *expectation = &all->items[i];
        if (!expectation->is_met) {
            begin_error(all, all->path, expectation->line, expectation->column);
            bool is_invalid =
                expectation->is_pattern && pattern_search(expectation->text, "") == PATTERN_INVALID;
            fprintf(stderr, "expected %s \"%s\" %s\n", severity_names[expectation->severity],
                    expectation->text, is_invalid ? "is not a valid pattern" : "was not produced");
        }
        free(expectation->text);
    }
    free(all->items);
    bool is_good = !all->has_failed;
    *all = (Expectations){all->path, all->allows_others, .lines_before = all->lines_before};
    return is_good;
}
