#include "driver/pass_table.h"

#define PASS(name) extern const PassInfo name##_pass;
#include "driver/passes.def"
#undef PASS

static const PassInfo *const passes[] = {
#define PASS(name) &name##_pass,
#include "driver/passes.def"
#undef PASS
    NULL};

enum { PASS_COUNT = COUNT_OF(passes) - 1 };

static const PassAlias aliases[] = {
    {"affine-loop-coalescing", "coalesce", ""},
    {"affine-loop-fusion", "fuse", ""},
    {"affine-loop-invariant-code-motion", "licm", ""},
    {"affine-loop-normalize", "renumber", ""},
    {"affine-loop-tile", "tile", "loops size=32"},
    {"affine-loop-unroll", "unroll", ""},
    {"affine-loop-unroll-jam", "unroll-jam", ""},
    {"affine-parallelize", "parallelize", ""},
    {"affine-scalrep", "forward", ""},
    {"affine-simplify-structures", "simplify", ""},
    {"canonicalize", "simplify", ""},
    {"convert-linalg-to-affine-loops", "lower", "affine"},
    {"convert-linalg-to-loops", "lower", "sequential"},
    {"convert-linalg-to-parallel-loops", "lower", ""},
    {"cse", "simplify", ""},
    {"lhlo-fusion", "group", ""},
    {"loop-invariant-code-motion", "licm", ""},
    {"parallel-loop-fusion", "fuse", ""},
    {"sccp", "simplify", ""},
    {"scf-for-loop-canonicalization", "simplify", ""},
    {"scf-for-loop-peeling", "peel", "skip-partial"},
    {"scf-parallel-loop-fusion", "fuse", ""},
    {"scf-parallel-loop-tiling", "tile", "op=scf.parallel size=1"},
    {"test-gml-st-loop-peeling", "peel", ""},
};

const PassInfo *pass_named(Text name) {
    for (const PassInfo *const *pass = passes; *pass; pass++)
        if (text_is(name, (*pass)->name))
            return *pass;
    return NULL;
}

const PassAlias *pass_alias_named(Text name) {
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (text_is(name, aliases[i].name))
            return &aliases[i];
    return NULL;
}

Text pass_option_named(Text name) {
    static const char *const renamed[][2] = {
        {"parallel-loop-tile-sizes", "sizes"},
        {"tile-size", "size"},
        {"parallel-reductions", "sums"},
        {"cleanup-unroll", "rest"},
        {"tile-sizes", "sizes"},
        {"unroll-factor", "factor"},
        {"unroll-full", "full"},
        {"unroll-full-threshold", "max-trips"},
        {"unroll-jam-factor", "factor"},
        {"unroll-num-reps", "depth"},
        {"unroll-up-to-factor", "up-to"},
        {"fusion-maximal", "maximal"},
        {"promote-single-iter", "promote"},
    };
    for (size_t i = 0; i < COUNT_OF(renamed); i++)
        if (text_is(name, renamed[i][0]))
            return text_of(renamed[i][1]);
    return name;
}

const PassInfo *pass_at(size_t index) { return index < COUNT_OF(passes) ? passes[index] : NULL; }

const char *pass_name_at(size_t index) {
    if (pass_at(index))
        return pass_at(index)->name;
    return index - PASS_COUNT < COUNT_OF(aliases) ? aliases[index - PASS_COUNT].name : NULL;
}

static void describe_option(Buffer *out, const OptionInfo *option) {
    static const char *const values[] = {[OPTION_FLAG] = "",
                                         [OPTION_INTEGER] = "=N",
                                         [OPTION_INTEGERS] = "=N,...",
                                         [OPTION_WORD] = "=WORD"};
    int width = 15 - (int)strlen(option->name);
    buffer_add_format(out, "    %s%-*s %s\n", option->name, width, values[option->kind],
                      option->help);
}

void pass_table_describe(Buffer *out) {
    buffer_add(out, "Passes, for -pass='NAME{OPTION=VALUE ...},...':\n");
    for (const PassInfo *const *pass = passes; *pass; pass++) {
        buffer_add_format(out, "  %-17s %s\n", (*pass)->name, (*pass)->summary);
        for (size_t i = 0; i < (*pass)->option_count; i++)
            describe_option(out, &(*pass)->options[i]);
    }
    buffer_add(out, "\nmlir-opt's names for them:\n");
    for (const PassAlias *alias = aliases; alias < aliases + COUNT_OF(aliases); alias++) {
        buffer_add_format(out, "  --%-35s %s", alias->name, alias->pass);
        if (*alias->options)
            buffer_add_format(out, "{%s}", alias->options);
        buffer_add_char(out, '\n');
    }
}
