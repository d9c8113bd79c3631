/* -target=native: what Linux says of the first processor in /proc and /sys. These are the only
 * files that the library opens. Where one is missing, the built-in number stands. */
#include "analysis/machine.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_WORD = 63, MAX_CACHES = 8 };

/* The built-in machine with the widest vectors that the list of features names. */
static const Machine *machine_by_features(void) {
    static const struct {
        const char *feature, *machine;
    } features[] = {{"avx512f", "avx512"}, {"avx2", "avx2"}, {"asimd", "neon"}};
    size_t best = COUNT_OF(features);
    FILE *file = fopen("/proc/cpuinfo", "r");
    if (!file)
        return machine_at(0);
    char word[MAX_WORD + 1];
    while (best > 0 && fscanf(file, "%63s", word) == 1)
        for (size_t i = 0; i < best; i++)
            if (strcmp(word, features[i].feature) == 0)
                best = i;
    fclose(file);
    return best == COUNT_OF(features) ? machine_at(0)
                                      : machine_named(text_of(features[best].machine));
}

/* The first line of a file under the processors' folder, or "". */
static const char *read_line(const char *name, char *line, int capacity) {
    char path[128];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/%s", name);
    FILE *file = fopen(path, "r");
    const char *text = file ? fgets(line, capacity, file) : NULL;
    if (file)
        fclose(file);
    return text ? text : "";
}

static const char *read_cache_field(int cache, const char *field, char line[MAX_WORD + 1]) {
    char name[64];
    snprintf(name, sizeof name, "cpu0/cache/index%d/%s", cache, field);
    return read_line(name, line, MAX_WORD + 1);
}

/* Of "64" or "32K". 0 for anything else. */
static int64_t read_cache_number(int cache, const char *field) {
    char line[MAX_WORD + 1], *end;
    int64_t number = strtoll(read_cache_field(cache, field, line), &end, 10);
    int64_t unit = *end == 'K' ? 1024 : 1;
    return number > 0 && number <= MAX_MACHINE_NUMBER / unit ? number * unit : 0;
}

static void read_caches(Machine *machine) {
    int64_t *sizes[] = {&machine->l1_bytes, &machine->l2_bytes, &machine->l3_bytes};
    for (int cache = 0; cache < MAX_CACHES; cache++) {
        char line[MAX_WORD + 1];
        int64_t level = read_cache_number(cache, "level"), size = read_cache_number(cache, "size");
        if (level < 1 || level > 3 || !size || *read_cache_field(cache, "type", line) == 'I')
            continue;
        *sizes[level - 1] = size;
        int64_t line_bytes = read_cache_number(cache, "coherency_line_size");
        if (level == 1 && line_bytes && (line_bytes & (line_bytes - 1)) == 0)
            machine->line_bytes = line_bytes;
    }
}

/* Counts a list such as "0-3,6". */
static void read_threads(Machine *machine) {
    char line[1024], *end;
    int64_t count = 0;
    for (const char *at = read_line("online", line, sizeof line); *at >= '0' && *at <= '9';
         at = end + (*end == ',')) {
        unsigned long first = strtoul(at, &end, 10);
        unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
        count += (uint16_t)(last - first + 1);
    }
    if (count > 0)
        machine->threads = count;
}

Machine machine_native(void) {
    Machine machine = *machine_by_features();
    machine.name = "native";
    read_caches(&machine);
    read_threads(&machine);
    return machine;
}
