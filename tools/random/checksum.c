/* The parts of `@main`, which makes the arguments of `@kernel` and sums up all that it computes. */
#include "generator.h"

/* At real sizes, a checksum of floats that may be reassociated is a weighted sum of magnitudes. */
static bool is_approximate(const Generator *g) {
    return g->module->scale && g->module->options.smooth && g->theme->element.is_float;
}

Generator main_begin(Module *module) {
    Generator function = function_begin(module), *g = &function;
    line(g, "%%zero = arith.constant 0 : index");
    line(g, "%%one = arith.constant 1 : index");
    line(g, "%%state = memref.alloca() : memref<i64>");
    line(g, "memref.store %s, %%state[] : memref<i64>", integer_constant(g, 1, "i64"));
    if (is_approximate(g)) {
        line(g, "%%magnitude = memref.alloca() : memref<f64>");
        line(g, "memref.store %s, %%magnitude[] : memref<f64>", let(g, "arith.constant 1.0 : f64"));
    }
    return function;
}

static const char *dialect_of(const char *type) { return *type == 't' ? "tensor" : "memref"; }

/* Opens a loop over each dimension, and returns the subscripts. */
static const char *open_sweep(Generator *g, const char *name, const char *type, size_t rank) {
    const char *subscripts = "";
    for (size_t d = 0; d < rank; d++) {
        const char *counter = fresh_name(g, "%i");
        const char *size = let(g, "%s.dim %s, %s : %s", dialect_of(type), name,
                               integer_constant(g, (int64_t)d, "index"), type);
        line(g, "scf.for %s = %%zero to %s step %%one {", counter, size);
        g->indent++;
        subscripts = joined(g, subscripts, counter);
    }
    return subscripts;
}

static void close_sweep(Generator *g, size_t rank) {
    for (size_t d = 0; d < rank; d++)
        end_region(g, "}");
}

/* `%state` is both the source of the inputs and the checksum of the outputs. */
static const char *stir(Generator *g, const char *bits) {
    const char *state = let(g, "memref.load %%state[] : memref<i64>");
    state = let(g, "arith.muli %s, %s : i64", state, integer_constant(g, 1000003, "i64"));
    state = let(g, "arith.addi %s, %s : i64", state, bits);
    line(g, "memref.store %s, %%state[] : memref<i64>", state);
    return state;
}

static const char *small_number(Generator *g, const char *bits) {
    return let(g, "arith.remsi %s, %s : i64", bits, integer_constant(g, 97, "i64"));
}

static void absorb_magnitude(Generator *g, const char *value) {
    if (g->theme->element.width < 64)
        value = let(g, "arith.extf %s : %s to f64", value, element(g));
    const char *weight = small_number(g, stir(g, integer_constant(g, 12345, "i64")));
    value =
        let(g, "arith.mulf %s, %s : f64", value, let(g, "arith.sitofp %s : i64 to f64", weight));
    value = let(g, "math.absf %s : f64", value);
    value =
        let(g, "arith.addf %s, %s : f64", let(g, "memref.load %%magnitude[] : memref<f64>"), value);
    line(g, "memref.store %s, %%magnitude[] : memref<f64>", value);
}

void main_absorb(Generator *g, const char *value) {
    Element type = g->theme->element;
    if (is_approximate(g)) {
        absorb_magnitude(g, value);
        return;
    }
    if (type.is_float) {
        /* The sign and payload of a NaN are not defined. */
        const char *is_nan = let(g, "arith.cmpf uno, %s, %s : %s", value, value, type.name);
        value = let(g, "arith.select %s, %s, %s : %s", is_nan, element_constant(g, 1), value,
                    type.name);
        value = let(g, "arith.bitcast %s : %s to i%u", value, type.name, type.width);
    } else if (is_index(type)) {
        value = let(g, "arith.index_cast %s : index to i64", value);
    }
    stir(g, type.width < 64 ? let(g, "arith.extsi %s : i%u to i64", value, type.width) : value);
}

void main_absorb_array(Generator *g, const char *name, const char *type, size_t rank) {
    const char *subscripts = open_sweep(g, name, type, rank);
    main_absorb(g, let(g, "%s %s[%s] : %s", *type == 't' ? "tensor.extract" : "memref.load", name,
                       subscripts, type));
    close_sweep(g, rank);
}

/* Floats are not whole, so that the order of a sum shows. At real sizes they are also small, so
 * that a factorization stays finite. */
const char *main_element(Generator *g, const char *bits) {
    const char *small = let(g, "arith.index_cast %s : i64 to index", small_number(g, bits));
    const char *value = index_as_element(g, small);
    if (!g->theme->element.is_float)
        return value;
    return let(g, "arith.divf %s, %s : %s", value,
               element_constant(g, g->module->scale ? 49990 : 370), element(g));
}

void main_fill(Generator *g, const char *name, const char *type, size_t rank) {
    const char *subscripts = open_sweep(g, name, type, rank);
    const char *value = main_element(g, stir(g, integer_constant(g, 12345, "i64")));
    line(g, "memref.store %s, %s[%s] : %s", value, name, subscripts, type);
    close_sweep(g, rank);
}

/* At real sizes only `@kernel` is under test, and it must not learn its sizes from its caller. */
void main_end(Generator *g) {
    const char *type = is_approximate(g) ? "f64" : "i64";
    line(g, "return %s : %s",
         let(g, "memref.load %s[] : memref<%s>", is_approximate(g) ? "%magnitude" : "%state", type),
         type);
    function_end(
        g, FORMAT(g, "@main() -> %s%s", type, g->module->scale ? " attributes {ploopt.keep}" : ""));
}
