/* ploopt-random: prints a random program, or tests the passes on many. */
#include "campaign.h"
#include "ploopt/ploopt.h"
#include "support/vec.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "usage: ploopt-random [options]\n"
    "\n"
    "Prints the program of one seed. With -check, optimizes programs instead, runs each before\n"
    "and after every pass, and reads the output back.\n"
    "\n"
    "  -seed=N          the first seed (1)\n"
    "  -kind=KIND       only programs of one kind: buffers, numerical, tensors or stablehlo\n"
    "  -real-sizes      sizes for compiled code, of up to millions of elements\n"
    "  -main            add a @main that returns a checksum\n"
    "  -upstream        only ops that mlir-runner computes to the bit\n"
    "  -fast-math       programs that keep rounding errors small, and the same flag for ploopt\n"
    "\n"
    "  -check=COUNT     test COUNT seeds, each with a random pipeline unless one is given\n"
    "  -pass=PIPELINE   the pipeline for every program\n"
    "  -O               the standard pipeline for every program\n"
    "  -target=TARGET   as in ploopt; a random pipeline otherwise has a random target\n"
    "  -args-may-alias  as in ploopt\n"
    "  -ends            run only the input and the output, which is several times as fast\n"
    "  -must-fire       fail if a pass never changes a program\n"
    "  -trace           print each program's command before it runs, to find a crash\n";

typedef struct {
    Arena arena;
    Campaign campaign;
    bool has_passed;
} Job;

static bool read_number(const char *word, const char *prefix, uint64_t *number) {
    if (!text_starts_with(text_of(word), prefix))
        return false;
    const char *digits = word + strlen(prefix);
    char *end;
    errno = 0;
    *number = strtoull(digits, &end, 10);
    return *digits >= '0' && *digits <= '9' && !*end && !errno;
}

static bool read_kind(const char *name, ProgramKind *kind) {
    for (*kind = KIND_BUFFERS; *kind < KIND_COUNT; ++*kind)
        if (strcmp(name, program_kind_names[*kind]) == 0)
            return true;
    return false;
}

static bool read_option(Campaign *campaign, const char *word) {
    const struct {
        const char *name;
        bool *value;
    } switches[] = {
        {"-main", &campaign->program.with_main}, {"-upstream", &campaign->program.upstream},
        {"-fast-math", &campaign->fast_math},    {"-args-may-alias", &campaign->args_may_alias},
        {"-must-fire", &campaign->must_fire},    {"-trace", &campaign->trace},

        {"-ends", &campaign->checks_ends},       {"-real-sizes", &campaign->program.real_sizes}};
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        if (strcmp(word, switches[i].name) == 0) {
            *switches[i].value = true;
            return true;
        }
    }
    if (strcmp(word, "-O") == 0)
        campaign->pipeline = ploopt_standard_pipeline();
    else if (text_starts_with(text_of(word), "-pass="))
        campaign->pipeline = strchr(word, '=') + 1;
    else if (text_starts_with(text_of(word), "-target="))
        campaign->target = strchr(word, '=') + 1;
    else if (text_starts_with(text_of(word), "-kind="))
        return read_kind(strchr(word, '=') + 1, &campaign->program.kind);
    else
        return read_number(word, "-seed=", &campaign->first_seed) ||
               (read_number(word, "-check=", &campaign->count) && campaign->count > 0);
    return true;
}

static void run(void *data) {
    Job *job = data;
    Campaign *campaign = &job->campaign;
    if (campaign->count) {
        job->has_passed = campaign_run(&job->arena, campaign);
        return;
    }
    campaign->program.smooth = campaign->fast_math;
    Text text = random_program(&job->arena, campaign->first_seed, campaign->program).text;
    job->has_passed = fputs(text.chars, stdout) != EOF;
}

int main(int argc, char **argv) {
    Trap trap = {0};
    Heap heap = {.trap = &trap};
    Job job = {.arena = {.heap = &heap}, .campaign = {.first_seed = 1}};
    for (int i = 1; i < argc; i++) {
        const char *word = argv[i] + text_starts_with(text_of(argv[i]), "--");
        if (strcmp(word, "-help") == 0)
            return fputs(usage, stdout) == EOF;
        if (!read_option(&job.campaign, word)) {
            fprintf(stderr, "ploopt-random: bad option '%s'; see -help\n", argv[i]);
            return 2;
        }
    }
    if (job.campaign.pipeline && !job.campaign.count) {
        fputs("ploopt-random: a pipeline needs -check=COUNT\n", stderr);
        return 2;
    }
    if (job.campaign.program.real_sizes && job.campaign.count) {
        fputs("ploopt-random: real sizes are too large to interpret; see tools/real-sizes\n",
              stderr);
        return 2;
    }
    if (trap_protect(&trap, run, &job) != STATUS_OK)
        fputs("ploopt-random: out of memory\n", stderr);
    heap_free_all(&heap);
    return fflush(stdout) != 0 || !job.has_passed;
}
