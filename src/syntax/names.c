/* Names values as they are printed. A value gets the name that it wishes for unless another in
 * scope has it. Otherwise it gets a number, alone or as a suffix, that is larger than any in the
 * names of its function, and so is free without a search. */
#include "syntax/lexer.h"
#include "syntax/printer.h"

/* For a value whose name is made up, or is shared with its neighbouring results. */
struct ValueLabel {
    Text text;
    bool is_wished;
    uint32_t first, count; /* the results that share it */
};

/* Most uses soon follow the definition, which spares them the map. */
static const ValueLabel *find_label(const Printer *pr, const Value *value) {
    const NameState *state = value->name ? &pr->names[value->name->id] : NULL;
    return state && state->last_denied == value ? state->last_label
                                                : value_map_get(&pr->labels, value);
}

NamingUnit enter_naming_unit(Printer *pr, const Op *root) {
    NamingUnit outer = pr->unit;
    if (!outer.has_values)
        pr->unit = (NamingUnit){.root = root};
    return outer;
}

void leave_naming_unit(Printer *pr, NamingUnit outer) {
    if (outer.has_values)
        return;
    /* The inner unit's survey overwrote that of the outer one. */
    pr->unit = (NamingUnit){.root = outer.root};
    arena_release(&pr->label_arena, (ArenaMark){0});
    pr->labels = (ValueMap){.arena = &pr->label_arena};
}

static void survey_value(Printer *pr, const Value *value) {
    if (!value->name)
        return;
    NamingUnit *unit = &pr->unit;
    if (value->is_named_in_source)
        pr->names[value->name->id].unit = unit->serial;
    Text name = value->name->text;
    while (name.length > 0 && char_is(name.chars[name.length - 1], CHAR_DIGIT))
        name.length--;
    const char *digits = name.chars + name.length;
    uint64_t number;
    if (!*digits || !scan_unsigned(&digits, &number) || number > INT64_MAX)
        return;
    uint64_t *next = name.length == 0                     ? &unit->next_result
                     : text_is(name, "arg")               ? &unit->next_argument
                     : name.chars[name.length - 1] == '_' ? &unit->next_suffix
                                                          : NULL;
    if (next && *next <= number)
        *next = number + 1;
}

static void survey_unit(Printer *pr) {
    const Op *root = pr->unit.root;
    pr->unit.serial = ++pr->unit_count;
    for (const Op *op = root; op; op = walk_next(root, op)) {
        for (size_t i = 0; i < op->result_count; i++)
            survey_value(pr, op_result(op, i));
        for (size_t r = 0; r < op->region_count; r++)
            for (const Block *block = op_region(op, r)->first; block; block = block->next)
                for (size_t i = 0; i < block->arg_count; i++)
                    survey_value(pr, block->args[i]);
    }
}

static bool may_have_wish(Printer *pr, const Value *value) {
    const NameState *state = value->name ? &pr->names[value->name->id] : NULL;
    if (state && !state->is_taken && value->is_named_in_source)
        return true;
    if (!pr->unit.serial)
        survey_unit(pr);
    return state && !state->is_taken && state->unit != pr->unit.serial;
}

static Text make_up_name(Printer *pr, const Value *value) {
    NamingUnit *unit = &pr->unit;
    Buffer *out = pr->out;
    size_t start = out->length;
    Text wish = value->name ? value->name->text : text_of("");
    bool is_argument_name = text_starts_with(wish, "arg") && char_is(wish.chars[3], CHAR_DIGIT);
    if (wish.length && !char_is(wish.chars[0], CHAR_DIGIT) && !is_argument_name) {
        buffer_add_text(out, wish);
        buffer_add_char(out, '_');
        buffer_add_unsigned(out, unit->next_suffix++);
    } else if (value->is_argument) {
        buffer_add(out, "arg");
        buffer_add_unsigned(out, unit->next_argument++);
    } else {
        buffer_add_unsigned(out, unit->next_result++);
    }
    Text name = text_copy(&pr->label_arena, (Text){out->chars + start, out->length - start});
    out->length = start;
    return name;
}

static ValueLabel group_around(const Value *value) {
    ValueLabel group = {.first = value->index, .count = 1};
    const Op *op = value_op(value);
    for (; op && group.first > 0 && op_result(op, group.first - 1)->name == value->name;
         group.count++)
        group.first--;
    while (op && group.first + group.count < op->result_count &&
           op_result(op, group.first + group.count)->name == value->name)
        group.count++;
    return group;
}

/* The usual case: a single value, at its first mention, with a name from the source that is free.
 */
static bool takes_own_name(Printer *pr, const Value *value) {
    NameState *state =
        value->is_named_in_source && value->name ? &pr->names[value->name->id] : NULL;
    if (!state || state->is_taken || (!value->is_argument && value->owner.op->result_count > 1) ||
        (pr->labels.count && value_map_get(&pr->labels, value)))
        return false;
    state->is_taken = pr->unit.has_values = true;
    state->holder = value;
    return true;
}

/* Names the value, if this is its first mention. NULL if it prints under its own name alone. */
static const ValueLabel *label_of(Printer *pr, const Value *value) {
    const ValueLabel *known = find_label(pr, value);
    if (known || (value->name && pr->names[value->name->id].holder == value))
        return known;
    pr->unit.has_values = true;
    ValueLabel group = group_around(value);
    group.is_wished = may_have_wish(pr, value);
    if (group.is_wished) {
        NameState *state = &pr->names[value->name->id];
        state->is_taken = true;
        if (group.count == 1) {
            state->holder = value;
            return NULL;
        }
    }
    group.text = group.is_wished ? value->name->text : make_up_name(pr, value);
    ValueLabel *label = arena_copy(&pr->label_arena, &group, sizeof group);
    for (size_t i = 0; i < group.count; i++)
        value_map_put(&pr->labels,
                      group.count > 1 ? op_result(value_op(value), group.first + i) : value, label);
    if (value->name && !group.is_wished) {
        pr->names[value->name->id].last_denied = value;
        pr->names[value->name->id].last_label = label;
    }
    return label;
}

static const ValueLabel *print_name(Printer *pr, const Value *value) {
    const ValueLabel *label = takes_own_name(pr, value) ? NULL : label_of(pr, value);
    put_char(pr, '%');
    put_padded(pr, label ? label->text : value->name->text);
    return label && label->count > 1 ? label : NULL;
}

void print_labelled_value(Printer *pr, const Value *value) {
    const ValueLabel *group = print_name(pr, value);
    if (group) {
        put_char(pr, '#');
        buffer_add_unsigned(pr->out, value->index - group->first);
    }
}

void print_results(Printer *pr, const Op *op) {
    for (size_t i = 0; i < op->result_count;) {
        put_comma(pr, i);
        const ValueLabel *group = print_name(pr, op_result(op, i));
        if (group) {
            put_char(pr, ':');
            buffer_add_unsigned(pr->out, group->count);
        }
        i += group ? group->count : 1;
    }
    put(pr, " = ");
}

static void hold_name(Printer *pr, const Value *value, bool holds) {
    if (!value->name)
        return;
    NameState *state = &pr->names[value->name->id];
    if (!holds && state->holder && state->holder != value)
        return;
    const ValueLabel *label = state->holder == value ? NULL : find_label(pr, value);
    if (label ? label->is_wished : holds || state->holder == value) {
        state->is_taken = holds;
        state->holder = holds && !label ? value : NULL;
    }
}

void hold_result_names(Printer *pr, const Op *op, bool holds) {
    for (size_t i = 0; i < op->result_count; i++)
        hold_name(pr, op_result(op, i), holds);
}

void release_region_names(Printer *pr, const Region *region) {
    for (const Block *block = region->first; block; block = block->next) {
        for (size_t i = 0; i < block->arg_count; i++)
            hold_name(pr, block->args[i], false);
        for (const Op *op = block->first; op; op = op->next)
            hold_result_names(pr, op, false);
    }
}

void lend_name(Printer *pr, const Value *owner, const Value *borrower) {
    const ValueLabel *made_up = value_map_get(&pr->labels, owner);
    if (!made_up)
        pr->names[owner->name->id].is_taken = borrower != NULL;
    if (borrower) {
        ValueLabel label = {made_up ? made_up->text : owner->name->text, .count = 1};
        value_map_put(&pr->labels, borrower, arena_copy(&pr->label_arena, &label, sizeof label));
    }
}
