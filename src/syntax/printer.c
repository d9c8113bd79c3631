/* Prints modules, regions and ops. */
#include "syntax/carried.h"
#include "syntax/format.h"
#include "syntax/generic.h"

enum { DRAIN_LENGTH = 60 << 10, INDENT = 2 };

const Format *printer_format(Printer *pr, const Op *op) {
    const Format **format = &pr->formats[op->info->row];
    if (!*format && op->info->syntax)
        *format = format_compile(pr->cx, &pr->scratch, op->info);
    return pr->options->generic || (op->extras && op_stays_generic(op)) ? NULL : *format;
}

void print_newline(Printer *pr) {
    enum { RUN = 16 };
    size_t indent = pr->indent;
    char *line = buffer_reserve(pr->out, indent + 1 + RUN);
    pr->out->length += indent + 1;
    *line++ = '\n';
    memset(line, ' ', RUN);
    if (indent > RUN)
        memset(line, ' ', indent);
}

/* Passes add no block but the first of a region, so only that one can lack a name. */
void print_successor(Printer *pr, const Block *block) {
    put_char(pr, '^');
    put(pr, block->name ? block->name->text.chars : "bb0");
}

static void print_generic_form(Printer *pr, const Op *op) {
    GenericAttrs generic = generic_attrs_of(pr->cx, op);
    spell_string(pr->out, op->info->name);
    print_operands_in(pr, '(', op, op_operands_from(op, 0));
    const OpExtras *extras = op->extras;
    for (size_t i = 0; extras && i < extras->successor_count; i++) {
        put(pr, i ? ", " : "[");
        print_successor(pr, extras->successors[i]);
    }
    if (extras && extras->successor_count)
        put_char(pr, ']');
    if (generic.properties) {
        put(pr, " <");
        print_attr(pr, generic.properties);
        put_char(pr, '>');
    }
    for (size_t i = 0; i < op->region_count; i++) {
        put(pr, i ? ", " : " (");
        print_region(pr, op_region(op, i));
    }
    if (op->region_count)
        put_char(pr, ')');
    if (generic.attrs) {
        put_char(pr, ' ');
        print_attr(pr, generic.attrs);
    }
    put(pr, " : ");
    print_function_type(pr, op);
}

/* An op goes without its dialect directly inside a module or function of the same dialect. */
static bool has_short_name(const Op *op) {
    OpKind kind = op_kind(op);
    if (kind > OP_FUNC_CONSTANT || kind == OP_FUNC_FUNC)
        return false;
    const Op *parent = op_parent(op);
    return !parent || op_is(parent, kind < OP_FUNC_FUNC ? OP_BUILTIN_MODULE : OP_FUNC_FUNC);
}

void print_after_results(Printer *pr, const Op *op) {
    const Format *format = printer_format(pr, op);
    if (format) {
        if (has_short_name(op))
            put(pr, strchr(format->name.chars, '.') + 1);
        else
            put_padded(pr, format->name);
        print_format(pr, op, format);
    } else {
        print_generic_form(pr, op);
    }
    print_op_location(pr, op);
}

static void print_op(Printer *pr, const Op *op) {
    if (op->result_count)
        print_results(pr, op);
    if (op_has(op, ISOLATED)) {
        NamingUnit outer = enter_naming_unit(pr, op);
        print_after_results(pr, op);
        leave_naming_unit(pr, outer);
    } else if (op->region_count && op->result_count && !pr->allows_early_uses) {
        /* Its results are not in scope in its regions, which may use the same names. */
        hold_result_names(pr, op, false);
        print_after_results(pr, op);
        hold_result_names(pr, op, true);
    } else {
        print_after_results(pr, op);
    }
}

static void print_label(Printer *pr, const Block *block) {
    print_newline(pr);
    print_successor(pr, block);
    for (size_t i = 0; i < block->arg_count; i++) {
        put(pr, i ? ", " : "(");
        print_argument(pr, block->args[i]);
        print_argument_location(pr, block->args[i]);
    }
    put(pr, block->arg_count ? "):" : ":");
}

static void print_ops(Printer *pr, const Op *first, const Op *end) {
    pr->indent += INDENT;
    for (const Op *op = first; op != end; op = op->next) {
        if (op_is_verbatim(op) && op_is(op, OP_FUNC_FUNC))
            continue;
        if (op_is_verbatim(op)) {
            put_char(pr, '\n');
            buffer_add_text(pr->out, op->extras->verbatim->text);
        } else {
            print_newline(pr);
            print_op(pr, op);
        }
        if (pr->out->length >= DRAIN_LENGTH && pr->options->drain)
            pr->options->drain(pr->options->drain_data, pr->out);
    }
    pr->indent -= INDENT;
}

/* `omitted` is an op at the end of the region that is not printed, or NULL. */
static void print_blocks(Printer *pr, const Region *region, bool labels_entry, const Op *omitted) {
    bool outer_allows = pr->allows_early_uses;
    bool is_graph = op_is(region->op, OP_UNKNOWN) || op_is_module(region->op);
    pr->allows_early_uses = is_graph || region->first != region->last ||
                            (outer_allows && !op_has(region->op, ISOLATED));
    put_char(pr, '{');
    for (const Block *block = region->first; block; block = block->next) {
        if (labels_entry || block != region->first)
            print_label(pr, block);
        print_ops(pr, block->first, omitted);
    }
    print_newline(pr);
    put_char(pr, '}');
    release_region_names(pr, region);
    pr->allows_early_uses = outer_allows;
}

void print_region(Printer *pr, const Region *region) {
    const Block *entry = region->first;
    print_blocks(pr, region, entry && (entry->arg_count || !entry->first), NULL);
}

static bool is_implied_terminator(const Op *op) {
    if (!op || op->operand_count || op->attrs)
        return false;
    return op_is(op, OP_SCF_YIELD) || op_is(op, OP_AFFINE_YIELD) ||
           op_is(op, OP_MEMREF_ALLOCA_SCOPE_RETURN) ||
           (op_is(op, OP_SCF_FORALL_IN_PARALLEL) && !op_body(op)->first);
}

void print_body(Printer *pr, const Region *region) {
    const Op *last = region->first->last;
    print_blocks(pr, region, false, is_implied_terminator(last) ? last : NULL);
}

static void print_resource_entries(Printer *pr, const Attr *entries) {
    pr->indent += INDENT;
    for (size_t i = 0; i < entries->count; i++) {
        const Attr *value = entries->entries[i].value;
        put(pr, i ? "," : "");
        print_newline(pr);
        spell_name(pr->out, entries->entries[i].name->text);
        put(pr, ": ");
        if (value->kind == ATTR_DICTIONARY) {
            put_char(pr, '{');
            print_resource_entries(pr, value);
            put_char(pr, '}');
        } else {
            print_attr(pr, value);
        }
    }
    pr->indent -= INDENT;
    print_newline(pr);
}

void print_module(Context *cx, const Op *module, const PrintOptions *options, Buffer *out) {
    Printer pr = {.cx = cx,
                  .options = options,
                  .out = out,
                  .speller = {.out = out},
                  .scratch = {.heap = &cx->heap},
                  .label_arena = {.heap = &cx->heap}};
    pr.aliases.arena = &pr.scratch;
    pr.labels.arena = &pr.label_arena;
    pr.names = ARENA_ARRAY(&pr.scratch, NameState, cx->names.count);
    print_kept_aliases(&pr, module);
    if (!options->local_scope && (cx->has_maps || options->generic))
        print_aliases(&pr, module);
    print_op(&pr, module);
    put_char(&pr, '\n');
    print_location_aliases(&pr, module);
    if (module->extras && module->extras->resources) {
        put(&pr, "\n{-#");
        print_resource_entries(&pr, module->extras->resources);
        put(&pr, "#-}\n");
    }
    arena_free(&pr.label_arena);
    arena_free(&pr.scratch);
}
