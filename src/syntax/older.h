/* The spellings of earlier versions of MLIR. They are read as today's ops, types and attributes,
 * so nothing outside older.c and older_forms.c knows of them. */
#ifndef PLOOPT_SYNTAX_OLDER_H
#define PLOOPT_SYNTAX_OLDER_H

#include "syntax/parser.h"

/* The op that a bare or a quoted name stands for, today or earlier. */
const OpInfo *older_custom_op(Parser *p, Text name);
const OpInfo *older_generic_op(Parser *p, Text name);

/* Reads the rest of an op, or returns false, having read nothing, if it is in today's form. */
typedef bool (*OlderForm)(Parser *p, Draft *d);

/* NULL where the op, under this name, has had no other form. */
OlderForm older_form(Text name, const OpInfo *info);

/* An attribute of a known op. */
NamedAttr older_attr(Parser *p, NamedAttr entry);

/* Makes one scf.reduce of a body's scf.yield and the scf.reduce ops before it. */
void older_end_parallel_loop(Parser *p, const Draft *d, Op *loop);

/* A function that `func` declares was private without saying so. */
void older_end_declaration(Parser *p, const Draft *d, Op *function);

/* `offset: ?, strides: [?, 1]`, or NULL if that is not next. */
const Attr *older_parse_layout(Parser *p);

/* `(i) -> (i)` and `(i) : (i >= 0)`, without affine_map<> or affine_set<> around them. */
bool older_is_bare_map(Parser *p);
const Attr *older_parse_bare_map(Parser *p);

/* The `type` of `!name = type f32`. */
static inline void older_skip_type_keyword(Parser *p) { accept_token(&p->lex, "type"); }

#endif
