/* The C functions through which a function of the IR is called.
 *
 * A tensor result of static shape is written to memory that the caller provides. Of the other
 * results, a single C value is returned, and several are stored through pointers. All those
 * pointers follow the arguments, and a workspace comes last. */
#ifndef PLOOPT_EMIT_C_ENTRY_H
#define PLOOPT_EMIT_C_ENTRY_H

#include "emit/c/emitter.h"
#include "ir/placement.h"

struct Entry {
    Variable *name; /* NULL for a function pointer */
    const Type *type;
    PartVec *arguments, *results; /* the parts of each */
    bool is_static, takes_workspace;
    bool is_outlined; /* the C compiler is asked not to inline it */
    Workspace workspace;
};

/* Two or all of the entries may be one. The others call `body`. */
typedef struct {
    const Op *op;
    Entry *plain;          /* has the function's name */
    Entry *with_workspace; /* NULL if there is none */
    Entry *body;
    Variable *workspace_size; /* the function that tells it; NULL unless that entry is public */
} CFunction;

/* entry.c */

typedef PartVec PartsOf(Emitter *e, const Type *type);
Entry *entry_create(Emitter *e, const Type *type, PartsOf *parts);

/* Whether a result of this type goes into the caller's memory. */
static inline bool has_destination(const Type *type) {
    return type->kind == TYPE_TENSOR && type_element_count(type) != DYNAMIC;
}

/* Values that no op defines, so that code of our own can pass them around. */
ValueList stand_ins(Emitter *e, TypeList types, const char *name);

CTerm nameless_signature(Emitter *e, const Entry *entry, CTerm name);
const char *function_pointer_type(Emitter *e, const Type *type);

/* Declares its parameters in the current scope. */
typedef struct {
    CTerm signature;
    VariableVec variables;
    CTerm **arguments, **result_pointers; /* for each, one for each part */
    CTerm workspace;
} Parameters;

Parameters declare_parameters(Emitter *e, const Entry *entry, ValueList arguments);

/* Opens its definition, binds `arguments` to its parameters, and returns the scope to leave. */
size_t begin_function(Emitter *e, const Entry *entry, ValueList arguments);

/* Hands over the results, whose buffers are where the caller expects them. */
void write_results(Emitter *e, ValueList results);

/* The same for func.return, which may first have to copy tensors. */
void write_return(Emitter *e, ValueList results, bool more_follows);

/* Binds the results, but for those with a destination, which are bound to it already. If the entry
 * takes a workspace and `workspace` is missing, one is allocated for the call. */
void write_call(Emitter *e, const Entry *entry, CTerm callee, ValueList arguments,
                ValueList results, CTerm workspace);

/* In bytes, with room to align it. */
CTerm workspace_size(Emitter *e, Workspace workspace, CTerm threads);

/* functions.c */

/* Whether a function or a global is defined in another file. */
bool symbol_is_external(const Op *symbol);

static inline bool has_c_interface(const Op *function) {
    return op_attr(function, "llvm.emit_c_interface") != NULL;
}

/* Adds to `shared_arguments` for the calls that the function makes. */
void note_shared_arguments(Emitter *e, const Op *function);

/* Gives a function or a global its C name. */
void declare_symbol(Emitter *e, const Op *symbol);

/* Adds a function to `functions`, once every symbol has its name. */
void declare_entries(Emitter *e, const Op *op);
void emit_function(Emitter *e, const CFunction *function);
void emit_call(Emitter *e, const Op *op);
CTerm function_address(Emitter *e, const Op *constant);

/* interface.c */

/* For `llvm.emit_c_interface`: the wrapper of a function with a body, or for one without, a body
 * that calls the wrapper. */
void emit_c_interface(Emitter *e, const CFunction *function);

/* The prototype of that wrapper, whose parameters it declares in the current scope. */
CTerm c_interface_signature(Emitter *e, const CFunction *function);

/* thread_functions.c */

typedef struct {
    Variable *outer; /* the function that it stands in */
    unsigned depth;
    size_t first_line;
} ThreadFunction;

/* The lines between these two assign no variable from outside. end_thread_function returns their
 * call. */
ThreadFunction begin_thread_function(Emitter *e);
CTerm end_thread_function(Emitter *e, ThreadFunction region);

/* header.c */

void print_header(Emitter *e, OpVec symbols, const Output *output);

#endif
