/* Numerical programs: triangular, imperfect and time-stepped nests, as sketches for sketch.c. Some
 * have the outline of a classic algorithm, and the others are drawn at random. */
#include "generator.h"

static const char *const factorizations[] = {
    /* LU by rows, and right-looking */
    "A:nn for i 0 n { for j 0 i { sum k 0 j A[i,j] -= A[i,k]*A[k,j]; A[i,j] = A[i,j]/A[j,j]; }"
    "  for j i n { sum k 0 i A[i,j] -= A[i,k]*A[k,j]; } }",
    "A:nn for k 0 n { for i k+1 n { A[i,k] = A[i,k]/A[k,k]; }"
    "  for i k+1 n { for j k+1 n { A[i,j] -= A[i,k]*A[k,j]; } } }",
    /* LU through a scalar cell */
    "A:nn w: for i 0 n { for j 0 i { w[] = A[i,j]; for k 0 j { w[] -= A[i,k]*A[k,j]; }"
    "  A[i,j] = w[]/A[j,j]; }"
    "  for j i n { w[] = A[i,j]; for k 0 i { w[] -= A[i,k]*A[k,j]; } A[i,j] = w[]; } }",
    /* Cholesky */
    "A:nn for i 0 n { for j 0 i { sum k 0 j A[i,j] -= A[i,k]*A[j,k]; A[i,j] = A[i,j]/A[j,j]; }"
    "  sum k 0 i A[i,i] -= A[i,k]*A[i,k]; A[i,i] = A[i,i]*%; }",
    /* Gram-Schmidt */
    "A:mn Q:mn R:nn s: for k 0 n { s[] = 0; sum i 0 m s[] += A[i,k]*A[i,k]; R[k,k] = s[];"
    "  for i 0 m { Q[i,k] = A[i,k]/R[k,k]; } for j k+1 n { R[k,j] = 0;"
    "  sum i 0 m R[k,j] += Q[i,k]*A[i,j]; for i 0 m { A[i,j] -= Q[i,k]*R[k,j]; } } }",
    /* Triangular solves, forward and back, with one right side and with many */
    "L:nn X:n B:n for i 0 n { X[i] = B[i]; sum j 0 i X[i] -= L[i,j]*X[j]; X[i] = X[i]/L[i,i]; }"
    "  down i 0 n { sum j i+1 n X[i] -= L[i,j]*X[j]; }",
    "L:nn B:nm for i 0 n { for j 0 m { sum k 0 i B[i,j] -= L[i,k]*B[k,j];"
    "  B[i,j] = B[i,j]/L[i,i]; } }",
    /* A Toeplitz solve, with a scratch row */
    "R:n Y:n z:n s: for k 1 n { s[] = 0; sum i 0 k s[] += R[k-i-1]*Y[i];"
    "  for i 0 k { z[i] = Y[i]+s[]*Y[k-i-1]; } for i 0 k { Y[i] = z[i]; } Y[k] = s[]; }",
    /* Shortest paths, and dynamic programming over intervals */
    "P:nn for k 0 n { for i 0 n { for j 0 n { P[i,j] _= P[i,k]+P[k,j]; } } }",
    "T:nn S:n down i 0 n { for j i+1 n { T[i,j] ^= T[i,j-1]; T[i,j] ^= T[i+1,j];"
    "  if j-i-2 { T[i,j] ^= T[i+1,j-1]+S[i]*S[j]; } sum k i+1 j T[i,j] ^= T[i,k]+T[k+1,j]; } }",
};

static const char *const products[] = {
    "A:np B:pm C:nm for i 0 n { for j 0 m { C[i,j] = C[i,j]*#; }"
    "  for k 0 p { for j 0 m { C[i,j] += #*A[i,k]*B[k,j]; } } }",
    "A:np B:pm C:mn D:nn e:nm for i 0 n { for j 0 m { e[i,j] = 0;"
    "  sum k 0 p e[i,j] += A[i,k]*B[k,j]; } }"
    "  for i 0 n { for j 0 n { sum k 0 m D[i,j] += e[i,k]*C[k,j]; } }",
    /* Triangular: a rank update, a product in place, and a covariance */
    "A:nm B:nm C:nn for i 0 n { for j 0 i+1 { C[i,j] = C[i,j]*#; }"
    "  for k 0 m { for j 0 i+1 { C[i,j] += A[j,k]*B[i,k]+B[j,k]*A[i,k]; } } }",
    "A:nn B:nm for i 0 n { for j 0 m { sum k i+1 n B[i,j] += A[k,i]*B[k,j];"
    "  B[i,j] = #*B[i,j]; } }",
    "D:nm C:mm M:m for j 0 m { M[j] = 0; sum i 0 n M[j] += D[i,j]; }"
    "  for i 0 n { for j 0 m { D[i,j] -= M[j]*%; } } for i 0 m { for j i m { C[i,j] = 0;"
    "  sum k 0 n C[i,j] += D[k,i]*D[k,j]; C[j,i] = C[i,j]; } }",
    /* A scalar, and a scratch row, that tie the loops */
    "A:nn B:nm C:nm s: for i 0 n { for j 0 m { s[] = 0; for k 0 i { C[k,j] += B[i,j]*A[i,k];"
    "  s[] += B[k,j]*A[i,k]; } C[i,j] = #*C[i,j]+B[i,j]*A[i,i]+s[]; } }",
    "A:nmp C:pp s:p for r 0 n { for q 0 m { for j 0 p { s[j] = 0;"
    "  sum k 0 p s[j] += A[r,q,k]*C[k,j]; } for j 0 p { A[r,q,j] = s[j]; } } }",
    "A:nm X:m Y:m S:n for i 0 n { S[i] = 0; sum j 0 m S[i] += A[i,j]*X[j];"
    "  for j 0 m { Y[j] += A[i,j]*S[i]; } }",
    "A:np B:pm C:nm for i 0 n { for j 0 m { sum k 0 p C[i,j] _= A[i,k]+B[k,j]; } }",
};

static const char *const stencils[] = {
    /* Jacobi */
    "A:n B:n for s 0 t { for i 1 n-1 { B[i] = %*(A[i-1]+A[i]+A[i+1]); }"
    "  for i 1 n-1 { A[i] = %*(B[i-1]+B[i]+B[i+1]); } }",
    "A:nm b:nm for s 0 t { for i 1 n-1 { for j 1 m-1 {"
    "  b[i,j] = %*(A[i,j]+A[i,j-1]+A[i,j+1]+A[i+1,j]+A[i-1,j]); } }"
    "  for i 1 n-1 { for j 1 m-1 { A[i,j] = b[i,j]; } } }",
    "A:nm B:nm for s 0 t { for i 1 n-1 { for j 1 m-1 {"
    "  B[i,j] = %*(A[i,j-1]+A[i,j+1]+A[i+1,j]+A[i-1,j]); } } for i 1 n-1 { for j 1 m-1 {"
    "  A[i,j] = %*(B[i,j-1]+B[i,j+1]+B[i+1,j]+B[i-1,j]); } } }",
    "A:nmp B:nmp for s 0 t { for i 1 n-1 { for j 1 m-1 { for k 1 p-1 {"
    "  B[i,j,k] = %*(A[i+1,j,k]+A[i,j-1,k]+A[i,j,k+1]-A[i,j,k]); } } }"
    "  for i 1 n-1 { for j 1 m-1 { for k 1 p-1 {"
    "  A[i,j,k] = %*(B[i-1,j,k]+B[i,j+1,k]+B[i,j,k-1]-B[i,j,k]); } } } }",
    /* Gauss-Seidel, and a table that is filled by wavefronts */
    "A:n for s 0 t { for i 1 n-1 { A[i] = %*(A[i-1]+A[i]+A[i+1]); } }",
    "A:nm for s 0 t { for i 1 n-1 { for j 1 m-1 {"
    "  A[i,j] = %*(A[i-1,j+1]+A[i-1,j]+A[i,j-1]+A[i,j+1]+A[i+1,j-1]); } } }",
    "A:nm X:n Y:m for i 1 n { for j 1 m { A[i,j] = A[i-1,j-1]+X[i]*Y[j]^A[i-1,j]^A[i,j-1]; } }",
    /* Rows that every step comes back to */
    "A:nm X:m Y:m Z:m for i 0 n { for j 1 m-1 { Y[j] = %*Y[j]+A[i,j]*X[j]^Z[j]; Z[j] = %*Y[j-1]; } "
    "}",
    "A:nm X:m Y:m Z:m for i 0 n { for j 1 m-1 { Y[j] = %*Y[j+1]+A[i,j]*X[j]+Z[j]; } }",
    /* Staggered fields with a source at the edge */
    "E:nm F:nm H:nm S:m for s 0 t { for j 0 m { F[0,j] = S[j]; }"
    "  for i 1 n { for j 0 m { F[i,j] -= %*(H[i,j]-H[i-1,j]); } }"
    "  for i 0 n { for j 1 m { E[i,j] -= %*(H[i,j]-H[i,j-1]); } }"
    "  for i 0 n-1 { for j 0 m-1 { H[i,j] -= %*(E[i,j+1]-E[i,j]+F[i+1,j]-F[i,j]); } } }",
    /* Recurrences along lines, in alternating directions, and through scalars */
    "U:nn V:nn q:nn for s 0 t { for i 1 n-1 { q[i,0] = #; for j 1 n-1 {"
    "  q[i,j] = (U[j,i-1]+U[j,i+1]-%*q[i,j-1])/q[i,j-1]; }"
    "  down j 1 n-1 { V[j,i] = %*V[j+1,i]+q[i,j]; } }"
    "  for i 1 n-1 { down j 1 n-1 { U[i,j] = %*(U[i,j+1]+V[i-1,j]); } } }",
    "X:nm Y:nm a: b: for i 0 n { a[] = 0; b[] = 0; for j 0 m { Y[i,j] = X[i,j]+%*a[]+%*b[];"
    "  b[] = a[]; a[] = Y[i,j]; } } for j 0 m { a[] = 0; down i 0 n { X[i,j] = Y[i,j]+%*a[];"
    "  a[] = X[i,j]; } }",
};

static const char counter_names[] = "ijk";

static const char *near(Generator *g, char counter, unsigned percent) {
    static const char *const offsets[] = {"-1", "+1", "-1", "+1", "-2", "+2"};
    return FORMAT(g, "%c%s", counter, chance(g, percent) ? PICK(g, offsets) : "");
}

static const char *any_element(Generator *g, size_t depth) {
    size_t row = below(g, depth), column = below(g, depth);
    if (row == column && chance(g, 80))
        column = (row + 1) % depth;
    const char *first = near(g, counter_names[row], 15);
    const char *second = near(g, counter_names[column], 15);
    if (chance(g, 10))
        return "s[]";
    if (chance(g, 20))
        return FORMAT(g, "%c[%s]", chance(g, 50) ? 'X' : 'r', second);
    return FORMAT(g, "%c[%s,%s]", "AABC"[below(g, 4)], first, second);
}

static const char *any_assignment(Generator *g, size_t depth) {
    static const char *const assignments[] = {"=", "+=", "+=", "-=", "^="};
    const char *target = any_element(g, depth == MAX_RANK ? depth - 1 : depth);
    const char *left = any_element(g, depth), *right = any_element(g, depth);
    const char *assignment = PICK(g, assignments);
    return FORMAT(g, chance(g, 50) ? "%s %s %s*%s*%%;" : "%s %s (%s+%s)*%%;", target, assignment,
                  left, right);
}

/* A loop of one to three statements and loops, often bounded by a counter outside it. */
static const char *any_nest(Generator *g, size_t depth) {
    const char *low = chance(g, 70) ? "0" : "1", *high = chance(g, 70) ? "n" : "n-1", *body = "";
    if (depth && chance(g, 50)) {
        const char *outer = near(g, counter_names[below(g, depth)], 40);
        *(chance(g, 50) ? &low : &high) = outer;
    }
    for (int64_t parts = between(g, 1, 3 - (int64_t)(depth > 0)); parts > 0; parts--) {
        bool is_loop = depth + 1 < MAX_RANK && chance(g, depth ? 45 : 75);
        body = FORMAT(g, "%s %s", body, (is_loop ? any_nest : any_assignment)(g, depth + 1));
    }
    return FORMAT(g, "%s %c %s %s {%s }", chance(g, 10) ? "down" : "for", counter_names[depth], low,
                  high, body);
}

static const char *any_neighbour(Generator *g, char array, size_t rank, unsigned percent) {
    const char *subscripts = "";
    for (size_t d = 0; d < rank; d++)
        subscripts = joined(g, subscripts, near(g, counter_names[d], percent));
    return FORMAT(g, "%c[%s]", array, subscripts);
}

/* A time loop around one to three sweeps, each of which may read any array, its own included. */
static const char *any_stencil(Generator *g) {
    size_t rank = 1 + below(g, 2);
    const char *sweeps = "";
    for (int64_t count = between(g, 1, 3); count > 0; count--) {
        const char *terms = any_neighbour(g, "ABc"[below(g, 3)], rank, 50);
        for (int64_t more = between(g, 1, 3); more > 0; more--)
            terms = FORMAT(g, "%s+%s", terms, any_neighbour(g, "ABc"[below(g, 3)], rank, 50));
        const char *sweep =
            FORMAT(g, "%s = %%*(%s);", any_neighbour(g, "ABc"[below(g, 3)], rank, 5), terms);
        for (size_t d = rank; d-- > 0;) {
            int margin = (int)between(g, 1, 2);
            sweep = FORMAT(g, "for %c %d %c-%d { %s }", counter_names[d], margin, "nm"[d], margin,
                           sweep);
        }
        sweeps = FORMAT(g, "%s %s", sweeps, sweep);
    }
    return FORMAT(g, "%s for s 0 t {%s }", rank == 1 ? "A:n B:n c:n" : "A:nm B:nm c:nm", sweeps);
}

void write_numerical(Generator *g) {
    size_t kind = below(g, 100);
    write_sketch(g, kind < 22   ? PICK(g, factorizations)
                    : kind < 42 ? PICK(g, products)
                    : kind < 64 ? PICK(g, stencils)
                    : kind < 80 ? any_stencil(g)
                                : FORMAT(g, "A:nn B:nn C:nn X:n r:n s: %s", any_nest(g, 0)));
}
