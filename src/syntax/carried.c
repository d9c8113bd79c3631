#include "syntax/carried.h"

static const Locations *locations_around(const Printer *pr, const Op *op) {
    if (!pr->options->locations)
        return NULL;
    while (op_parent(op))
        op = op_parent(op);
    return op->extras ? op->extras->locations : NULL;
}

static void print_location(Printer *pr, const Attr *location) {
    if (location) {
        put_char(pr, ' ');
        print_attr(pr, location);
    }
}

void print_op_location(Printer *pr, const Op *op) {
    const Locations *locations = locations_around(pr, op);
    /* The module that is put around loose ops may start where the first of them does. */
    const Op *first = op_is(op, OP_BUILTIN_MODULE) ? op_body(op)->first : NULL;
    if (locations && !(first && first->offset == op->offset))
        print_location(pr, map_get(&locations->of_offset, offset_key(op->offset)));
}

void print_argument_location(Printer *pr, const Value *argument) {
    const Locations *locations = locations_around(pr, block_parent(argument->owner.block));
    if (locations)
        print_location(pr, map_get(&locations->of_argument, argument));
}

/* Their names, as strings, join the maps among the printer's aliases. */
void print_kept_aliases(Printer *pr, const Op *module) {
    const Attr *kept = module->extras ? module->extras->kept_aliases : NULL;
    for (size_t i = 0; kept && i < kept->count; i += 2) {
        map_put(&pr->aliases, kept->items[i], (void *)kept->items[i]->text.chars);
        buffer_add_text(pr->out, kept->items[i + 1]->text);
        put_char(pr, '\n');
    }
}

bool is_alias_kept(Printer *pr, const char *name) {
    return map_get(&pr->aliases, attr_string(pr->cx, text_of(name))) != NULL;
}

void print_location_aliases(Printer *pr, const Op *module) {
    const Attr *aliases = module->extras ? module->extras->location_aliases : NULL;
    for (size_t i = 0; pr->options->locations && aliases && i < aliases->count; i += 2) {
        const char *name = text_format(&pr->scratch, "#%s", aliases->items[i]->text.chars);
        if (is_alias_kept(pr, name))
            continue;
        put(pr, name);
        put(pr, " = ");
        print_attr(pr, aliases->items[i + 1]);
        put_char(pr, '\n');
    }
}
