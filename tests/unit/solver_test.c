/* The solver against brute force, and on the questions that dependence tests ask. */
#include "solver/solver.h"

#include "support/checked.h"
#include "support/random.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { MOST_VARIABLES = 5 };

typedef struct {
    Trap trap;
    Heap heap;
    Arena arena;
} Memory;

static int open_memory(void **state) {
    Memory *memory = test_calloc(1, sizeof *memory);
    memory->heap.trap = &memory->trap;
    memory->arena.heap = &memory->heap;
    *state = memory;
    return 0;
}

static int close_memory(void **state) {
    heap_free_all(&((Memory *)*state)->heap);
    test_free(*state);
    return 0;
}

static System new_system(void **state, uint32_t variable_count) {
    return (System){.arena = &((Memory *)*state)->arena, .variable_count = variable_count};
}

#define ADD(system, is_equality, constant, ...)                                                    \
    system_add(system, (Constraint){(Term[]){__VA_ARGS__}, COUNT_OF(((Term[]){__VA_ARGS__})),      \
                                    constant, is_equality})
#define IS_ZERO(system, constant, ...) ADD(system, true, constant, __VA_ARGS__)
#define NOT_NEGATIVE(system, constant, ...) ADD(system, false, constant, __VA_ARGS__)

static void add_box(System *system, uint32_t variable, int64_t min, int64_t max) {
    NOT_NEGATIVE(system, -min, {variable, 1});
    NOT_NEGATIVE(system, max, {variable, -1});
}

static void assert_range(const System *system, uint32_t variable, int64_t min, int64_t max) {
    Range range = system_range(system, variable);
    assert_true(!range.is_empty && range.has_min && range.has_max);
    assert_int_equal(range.min, min);
    assert_int_equal(range.max, max);
}

static void constants_alone(void **state) {
    System system = new_system(state, 1);
    assert_int_equal(system_solve(&system), SOLVER_SOLVABLE);
    IS_ZERO(&system, 0, {0, 3}, {0, -3});
    Range range = system_range(&system, 0);
    assert_false(range.is_empty || range.has_min || range.has_max);
    system_add(&system, (Constraint){.constant = -1});
    assert_int_equal(system_solve(&system), SOLVER_EMPTY);
    assert_true(system_range(&system, 0).is_empty);
    system.constraints.count--;
    assert_int_equal(system_solve(&system), SOLVER_SOLVABLE);
}

static void linearised_subscripts_give_exact_distances(void **state) {
    enum { I, J, K, I2, J2, K2, N, DISTANCE, COUNT };
    System system = new_system(state, COUNT);
    for (uint32_t i = I; i <= I2; i += I2) {
        NOT_NEGATIVE(&system, 0, {i, 1});
        NOT_NEGATIVE(&system, -1, {N, 1}, {i, -1});
        add_box(&system, i + J, 0, 63);
        add_box(&system, i + K, 0, 127);
    }
    IS_ZERO(&system, 8192, {I, 8192}, {J, 128}, {K, 1}, {I2, -8192}, {J2, -128}, {K2, -1});
    IS_ZERO(&system, 0, {DISTANCE, 1}, {I2, -1}, {I, 1});
    assert_range(&system, DISTANCE, 1, 1);
    NOT_NEGATIVE(&system, -1, {J, 1}, {J2, -1});
    assert_int_equal(system_solve(&system), SOLVER_EMPTY);
}

static void quotients_and_remainders_determine_a_number(void **state) {
    enum { X, QUOTIENT, REMAINDER, X2, DISTANCE, COUNT };
    System system = new_system(state, COUNT);
    add_box(&system, REMAINDER, 0, 6);
    IS_ZERO(&system, 0, {X, 1}, {QUOTIENT, -7}, {REMAINDER, -1});
    IS_ZERO(&system, 0, {DISTANCE, 1}, {X2, -1}, {X, 1});
    NOT_NEGATIVE(&system, 0, {X2, 1}, {QUOTIENT, -7});
    NOT_NEGATIVE(&system, 6, {X2, -1}, {QUOTIENT, 7});
    assert_range(&system, DISTANCE, -6, 6);
    IS_ZERO(&system, 0, {X2, 1}, {QUOTIENT, -7}, {REMAINDER, -1});
    assert_range(&system, DISTANCE, 0, 0);
}

static void strides_round_the_ends_of_a_range(void **state) {
    System system = new_system(state, 3);
    add_box(&system, 0, 0, 1000000);
    IS_ZERO(&system, -3, {0, 1}, {1, -1000});
    IS_ZERO(&system, -5, {0, 1}, {2, -7});
    assert_range(&system, 0, 5003, 999003);
    IS_ZERO(&system, 0, {0, 1}, {system_new_variable(&system), -2});
    assert_true(system_range(&system, 0).is_empty);
}

/* Pugh's example of a region that holds rational points but no integer one. */
static void shadows_disagree(void **state) {
    System system = new_system(state, 2);
    NOT_NEGATIVE(&system, -27, {0, 11}, {1, 13});
    NOT_NEGATIVE(&system, 45, {0, -11}, {1, -13});
    NOT_NEGATIVE(&system, 10, {0, 7}, {1, -9});
    NOT_NEGATIVE(&system, 4, {0, -7}, {1, 9});
    assert_int_equal(system_solve(&system), SOLVER_EMPTY);
}

static void a_hard_system_spends_the_budget_and_no_memory(void **state) {
    Random random = {1};
    System system = new_system(state, 40);
    for (int row = 0; row < 200; row++) {
        Term terms[40];
        for (uint32_t i = 0; i < COUNT_OF(terms); i++)
            terms[i] = (Term){i, random_between(&random, -9, 9)};
        system_add(&system, (Constraint){terms, COUNT_OF(terms), 5, false});
    }
    const char *next = system.arena->next;
    assert_int_equal(system_solve(&system), SOLVER_UNKNOWN);
    assert_false(system_range(&system, 0).is_empty);
    assert_ptr_equal(system.arena->next, next);
}

/* Sums the high and the low halves apart, so that small points never overflow. */
static bool satisfies(const Constraint *constraint, const int64_t *point) {
    const int64_t half = INT64_C(1) << 32;
    int64_t high = constraint->constant / half, low = constraint->constant % half;
    for (size_t i = 0; i < constraint->term_count; i++) {
        Term term = constraint->terms[i];
        high += term.coefficient / half * point[term.variable];
        low += term.coefficient % half * point[term.variable];
    }
    high += floor_div(low, half);
    return constraint->is_equality ? high == 0 && low % half == 0 : high >= 0;
}

/* The range of variable 0 over the solutions that are within `reach` of the origin. */
static Range enumerate(const System *system, int64_t reach) {
    Range range = {.is_empty = true};
    int64_t point[MOST_VARIABLES];
    for (size_t i = 0; i < MOST_VARIABLES; i++)
        point[i] = -reach;
    for (uint32_t carry = 0; carry < system->variable_count;) {
        size_t met = 0;
        while (met < system->constraints.count && satisfies(&system->constraints.items[met], point))
            met++;
        if (met == system->constraints.count) {
            range.min = range.is_empty || point[0] < range.min ? point[0] : range.min;
            range.max = range.is_empty || point[0] > range.max ? point[0] : range.max;
            range.is_empty = false;
        }
        for (carry = 0; carry < system->variable_count && ++point[carry] > reach; carry++)
            point[carry] = -reach;
    }
    return range;
}

typedef struct {
    int64_t largest_coefficient;
    unsigned extreme_percent;
    bool is_boxed; /* so that enumeration sees every solution */
    int most_undecided;
} Family;

static int64_t draw_number(Random *random, const Family *family, int64_t largest) {
    if (!random_chance(random, family->extreme_percent))
        return random_between(random, -largest, largest);
    int64_t size = (INT64_MAX >> random_below(random, 3) * random_below(random, 17));
    size -= random_between(random, 0, 2);
    return random_chance(random, 50) ? size : -size - 1;
}

static void add_random_rows(System *system, Random *random, const Family *family) {
    for (int64_t rows = random_between(random, 1, 6); rows > 0; rows--) {
        Term terms[MOST_VARIABLES];
        Constraint row = {.terms = terms, .term_count = 1 + random_below(random, MOST_VARIABLES)};
        for (size_t i = 0; i < row.term_count; i++) {
            terms[i].variable = (uint32_t)random_below(random, system->variable_count);
            terms[i].coefficient = draw_number(random, family, family->largest_coefficient);
        }
        row.constant = draw_number(random, family, 3 * family->largest_coefficient);
        row.is_equality = random_chance(random, 20);
        system_add(system, row);
    }
}

/* Returns whether both questions were answered in full. */
static bool check_answers(const System *system, Range truth, bool is_whole_truth) {
    Solvability answer = system_solve(system);
    Range range = system_range(system, 0);
    if (truth.is_empty) {
        assert_false(is_whole_truth && answer == SOLVER_SOLVABLE);
        return answer != SOLVER_UNKNOWN && range.is_empty == (answer == SOLVER_EMPTY);
    }
    assert_false(answer == SOLVER_EMPTY || range.is_empty);
    assert_true(!range.has_min || range.min <= truth.min);
    assert_true(!range.has_max || range.max >= truth.max);
    bool is_tight =
        range.has_min && range.has_max && range.min == truth.min && range.max == truth.max;
    return answer == SOLVER_SOLVABLE && (is_tight || !is_whole_truth);
}

static void check_family(void **state, Family family) {
    enum { SYSTEMS = 4000 };
    static const int64_t reaches[MOST_VARIABLES + 1] = {0, 40, 15, 6, 3, 2};
    int undecided = 0, empty = 0;
    for (uint64_t seed = 0; seed < SYSTEMS; seed++) {
        Random random = {seed};
        System system = new_system(state, 1 + (uint32_t)random_below(&random, MOST_VARIABLES));
        ArenaMark mark = arena_mark(system.arena);
        int64_t reach = reaches[system.variable_count];
        add_random_rows(&system, &random, &family);
        for (uint32_t i = 0; family.is_boxed && i < system.variable_count; i++)
            add_box(&system, i, -reach, reach);
        Range truth = enumerate(&system, reach);
        empty += truth.is_empty;
        undecided += !check_answers(&system, truth, family.is_boxed);
        arena_release(system.arena, mark);
    }
    assert_in_range(empty, SYSTEMS / 5, SYSTEMS * 4 / 5);
    assert_in_range(undecided, 0, family.most_undecided);
}

static void small_coefficients(void **state) {
    check_family(state, (Family){.largest_coefficient = 3, .is_boxed = true, .most_undecided = 4});
}

static void large_coefficients(void **state) {
    check_family(state,
                 (Family){.largest_coefficient = 60, .is_boxed = true, .most_undecided = 40});
}

static void unbounded_variables(void **state) {
    check_family(state, (Family){.largest_coefficient = 9, .most_undecided = 4});
}

static void extreme_coefficients(void **state) {
    check_family(state, (Family){.largest_coefficient = 4,
                                 .extreme_percent = 15,
                                 .is_boxed = true,
                                 .most_undecided = 2000});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants_alone),
        cmocka_unit_test(linearised_subscripts_give_exact_distances),
        cmocka_unit_test(quotients_and_remainders_determine_a_number),
        cmocka_unit_test(strides_round_the_ends_of_a_range),
        cmocka_unit_test(shadows_disagree),
        cmocka_unit_test(a_hard_system_spends_the_budget_and_no_memory),
        cmocka_unit_test(small_coefficients),
        cmocka_unit_test(large_coefficients),
        cmocka_unit_test(unbounded_variables),
        cmocka_unit_test(extreme_coefficients),
    };
    return cmocka_run_group_tests(tests, open_memory, close_memory);
}
