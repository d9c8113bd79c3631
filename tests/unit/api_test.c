/* The public API, used as an embedding program would: failures, memory and threads. */
#include "ploopt/ploopt.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static const char program[] =
    "memref.global \"private\" constant @bias : memref<4xf32> = dense<[1.0, 2.0, 3.0, 4.0]>\n"
    "func.func @main(%x: memref<3x4xf32>, %out: memref<3x4xf32>) -> f32 {\n"
    "  %t = memref.alloc() : memref<3x4xf32>\n"
    "  %bias = memref.get_global @bias : memref<4xf32>\n"
    "  linalg.broadcast ins(%bias : memref<4xf32>) outs(%t : memref<3x4xf32>) dimensions = [0]\n"
    "  linalg.add ins(%t, %x : memref<3x4xf32>, memref<3x4xf32>) outs(%out : memref<3x4xf32>)\n"
    "  memref.dealloc %t : memref<3x4xf32>\n"
    "  %last = affine.load %out[2, 3] : memref<3x4xf32>\n"
    "  return %last : f32\n"
    "}\n";

/* What the parser and printer allocate for, and the program above lacks. */
static const char unusual_syntax[] =
    "#place = loc(\"a\\tb\":1:2)\n"
    "!row = memref<4xf32, affine_map<(i) -> (i * 2)>>\n"
    "func.func @f(%m: !row {demo.of = #demo.text<!row>}, %i: index, %k: i8) {\n"
    "  cf.switch %k : i8, [default: ^define, 1: ^define]\n"
    "^use:\n"
    "  affine.store %late#1, %m[%i - %i + %late#0] : !row loc(#place)\n"
    "  return\n"
    "^define:\n"
    "  %late:2 = \"demo.op\"() <{v = dense_resource<r> : tensor<i8>}> : () -> (index, f32)\n"
    "  constant 0.12345678901234567890\n"
    "  br ^use\n"
    "}\n"
    "func.func @text(%m: !row) { demo.custom @f(%m, %m) return }\n"
    "%old = \"vector.step\"() {older} : () -> index\n"
    "{-# dialect_resources: {builtin: {r: \"0x0100000007\"}} #-}\n";

static bool hash_output(void *data, const char *bytes, size_t length) {
    uint64_t *hash = data;
    for (size_t i = 0; i < length; i++)
        *hash = *hash * 31 + (unsigned char)bytes[i];
    return true;
}

static bool refuse_output(void *data, const char *bytes, size_t length) {
    (void)data, (void)bytes, (void)length;
    return false;
}

static ploopt_status parse(ploopt_context *context, const char *text, ploopt_module **module) {
    return ploopt_parse(context, "test.ir", text, strlen(text), module);
}

/* Calls all that allocates, and returns the first failure. */
static ploopt_status use_everything(ploopt_context *context, uint64_t *hash) {
    ploopt_module *module, *original;
    ploopt_pipeline *pipeline;
    ploopt_status status;
    if ((status = ploopt_set(context, PLOOPT_EXPLAIN, true)) ||
        (status = ploopt_set(context, PLOOPT_SUMMARIZE, true)) ||
        (status = ploopt_set(context, PLOOPT_CHECK, true)) ||
        (status = parse(context, unusual_syntax, &module)) ||
        (status = ploopt_print(module, PLOOPT_FORMAT_IR, hash_output, hash)) ||
        (status = parse(context, program, &module)) ||
        (status = parse(context, program, &original)) ||
        (status = ploopt_pipeline_create(context, &pipeline)) ||
        (status = ploopt_pipeline_add(pipeline, ploopt_standard_pipeline())) ||
        (status = ploopt_pipeline_run(pipeline, module)) ||
        (status = ploopt_print(module, PLOOPT_FORMAT_IR, hash_output, hash)) ||
        (status = ploopt_print(original, PLOOPT_FORMAT_C, hash_output, hash)) ||
        (status = ploopt_print(module, PLOOPT_FORMAT_DOT, hash_output, hash)) ||
        (status = ploopt_execute(module, "main", hash_output, hash)) ||
        (status = ploopt_compare(original, module, NULL, NULL)))
        return status;
    return ploopt_list_passes(context, hash_output, hash);
}

typedef struct {
    size_t calls, failing_call, live;
} Ledger;

static void *allocate(void *data, void *memory, size_t size) {
    Ledger *ledger = data;
    if (size == 0) {
        ledger->live -= memory != NULL;
        free(memory);
        return NULL;
    }
    if (++ledger->calls == ledger->failing_call)
        return NULL;
    ledger->live += memory == NULL;
    return realloc(memory, size);
}

static void each_failed_allocation_is_an_error_and_leaks_nothing(void **state) {
    (void)state;
    ploopt_status status = PLOOPT_NO_MEMORY;
    size_t failing = 0;
    while (status != PLOOPT_OK) {
        Ledger ledger = {.failing_call = ++failing};
        ploopt_context *context = ploopt_context_create_with(allocate, &ledger);
        status = context ? use_everything(context, &(uint64_t){0}) : PLOOPT_NO_MEMORY;
        assert_int_equal(status, ledger.calls >= failing ? PLOOPT_NO_MEMORY : PLOOPT_OK);
        if (context && status != PLOOPT_OK) {
            assert_string_equal(ploopt_last_error(context), "error: out of memory\n");
            assert_int_equal(ploopt_set(context, PLOOPT_SEED, 1), PLOOPT_NO_MEMORY);
        }
        ploopt_context_destroy(context);
        assert_int_equal(ledger.live, 0);
    }
    assert_true(failing > 20);
}

static void *work_alone(void *hash) {
    ploopt_status status = PLOOPT_OK;
    for (int i = 0; i < 10 && status == PLOOPT_OK; i++) {
        ploopt_context *context = ploopt_context_create();
        status = use_everything(context, hash);
        ploopt_context_destroy(context);
    }
    return status == PLOOPT_OK ? hash : NULL;
}

static void contexts_work_on_separate_threads(void **state) {
    (void)state;
    enum { THREADS = 4 };
    uint64_t wanted = 0, hashes[THREADS] = {0};
    pthread_t threads[THREADS];
    assert_non_null(work_alone(&wanted));
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work_alone, &hashes[i]), 0);
    for (int i = 0; i < THREADS; i++) {
        void *result = NULL;
        assert_int_equal(pthread_join(threads[i], &result), 0);
        assert_non_null(result);
        assert_int_equal(hashes[i], wanted);
    }
}

static void check_place(void *count, const ploopt_diagnostic *diagnostic) {
    ++*(int *)count;
    assert_int_equal(ploopt_diagnostic_severity(diagnostic), PLOOPT_ERROR);
    assert_string_equal(ploopt_diagnostic_path(diagnostic), "test.ir");
    assert_int_equal(ploopt_diagnostic_line(diagnostic), 2);
    assert_int_equal(ploopt_diagnostic_column(diagnostic), 10);
    assert_non_null(
        strstr(ploopt_diagnostic_text(diagnostic), ploopt_diagnostic_message(diagnostic)));
}

static void a_context_outlives_bad_input(void **state) {
    ploopt_context *context = *state;
    ploopt_module *module;
    int count = 0;
    ploopt_set_handler(context, check_place, &count);
    assert_int_equal(parse(context, "func.func @f() {\n  return %x : f32\n}", &module),
                     PLOOPT_BAD_INPUT);
    assert_null(module);
    assert_int_equal(count, 1);
    assert_non_null(strstr(ploopt_last_error(context), "test.ir:2:10: error: "));
    assert_int_equal(parse(context, program, &module), PLOOPT_OK);
    assert_string_equal(ploopt_last_error(context), "");
}

static void a_bad_pipeline_adds_no_pass(void **state) {
    ploopt_context *context = *state;
    ploopt_pipeline *pipeline;
    ploopt_statistics statistics;
    assert_int_equal(ploopt_pipeline_create(context, &pipeline), PLOOPT_OK);
    assert_int_equal(ploopt_pipeline_add(pipeline, "fuse,fsue"), PLOOPT_BAD_USAGE);
    assert_non_null(strstr(ploopt_last_error(context), "did you mean 'fuse'?"));
    assert_false(ploopt_pipeline_statistics(pipeline, 0, &statistics));
}

static void misuse_is_refused(void **state) {
    ploopt_context *context = *state, *other = ploopt_context_create();
    ploopt_module *module;
    ploopt_pipeline *foreign;
    assert_int_equal(parse(context, program, &module), PLOOPT_OK);
    assert_int_equal(ploopt_pipeline_create(other, &foreign), PLOOPT_OK);
    assert_int_equal(ploopt_pipeline_run(foreign, module), PLOOPT_BAD_USAGE);
    ploopt_context_destroy(other);
    assert_int_equal(ploopt_set(context, (ploopt_setting)15, 1), PLOOPT_BAD_USAGE);
    assert_int_equal(ploopt_print(module, (ploopt_format)99, hash_output, NULL), PLOOPT_BAD_USAGE);
    assert_int_equal(ploopt_print(module, PLOOPT_FORMAT_IR, refuse_output, NULL), PLOOPT_IO_FAILED);
}

static void printing_c_leaves_the_module_alone(void **state) {
    ploopt_module *module;
    uint64_t before = 0, after = 0;
    assert_int_equal(parse(*state, program, &module), PLOOPT_OK);
    assert_int_equal(ploopt_print(module, PLOOPT_FORMAT_IR, hash_output, &before), PLOOPT_OK);
    assert_int_equal(ploopt_print(module, PLOOPT_FORMAT_C, hash_output, &(uint64_t){0}), PLOOPT_OK);
    assert_int_equal(ploopt_print(module, PLOOPT_FORMAT_IR, hash_output, &after), PLOOPT_OK);
    assert_int_equal(before, after);
}

static void functions_are_listed_with_their_signatures(void **state) {
    ploopt_module *module;
    const ploopt_function *functions;
    size_t count;
    assert_int_equal(
        parse(*state, "func.func private @g(i8)\nfunc.func @f(%x: f32) -> f32 { return %x : f32 }",
              &module),
        PLOOPT_OK);
    assert_int_equal(ploopt_list_functions(module, &functions, &count), PLOOPT_OK);
    assert_int_equal(count, 2);
    assert_false(functions[0].is_public || functions[0].has_body);
    assert_string_equal(functions[0].argument_types[0], "i8");
    assert_string_equal(functions[1].name, "f");
    assert_string_equal(functions[1].signature, "(f32) -> f32");
    assert_string_equal(functions[1].argument_names[0], "x");
    assert_string_equal(functions[1].result_types[0], "f32");
}

static bool expect_output(void *wanted, const char *bytes, size_t length) {
    return length == strlen(wanted) && memcmp(bytes, wanted, length) == 0;
}

static const char npy_of_minus_two[] = "\x93NUMPY\x01\x00\x35\x00"
                                       "{'descr': '|i1', 'fortran_order': False, 'shape': ()}\xfe";

static void inputs_last_until_they_are_cleared(void **state) {
    ploopt_module *module;
    assert_int_equal(parse(*state, "func.func @f(%x: i8) -> i8 { return %x : i8 }", &module),
                     PLOOPT_OK);
    for (size_t length = 0; length < sizeof npy_of_minus_two - 1; length++)
        assert_int_equal(ploopt_add_npy_input(*state, NULL, "x.npy", npy_of_minus_two, length),
                         PLOOPT_BAD_INPUT);
    assert_int_equal(
        ploopt_add_npy_input(*state, NULL, "x.npy", npy_of_minus_two, sizeof npy_of_minus_two - 1),
        PLOOPT_OK);
    assert_int_equal(ploopt_execute(module, NULL, expect_output, "-2\n"), PLOOPT_OK);
    assert_int_equal(ploopt_add_input(*state, "x", "9"), PLOOPT_OK);
    assert_int_equal(ploopt_execute(module, "f", expect_output, ""), PLOOPT_BAD_INPUT);
    ploopt_clear_inputs(*state);
    assert_int_equal(ploopt_add_input(*state, "x", "9"), PLOOPT_OK);
    assert_int_equal(ploopt_execute(module, "f", expect_output, "9\n"), PLOOPT_OK);
}

static void count_call(void *count, const char *pass, const ploopt_module *module) {
    (void)pass, (void)module;
    ++*(int *)count;
}

static void a_pipeline_is_limited_to_what_is_selected(void **state) {
    ploopt_module *module;
    ploopt_pipeline *pipeline;
    ploopt_statistics lowering;
    const char *text;
    int passes_begun = 0;
    assert_int_equal(parse(*state, program, &module), PLOOPT_OK);
    assert_int_equal(ploopt_pipeline_create(*state, &pipeline), PLOOPT_OK);
    assert_int_equal(ploopt_pipeline_add(pipeline, "convert-linalg-to-loops, cse"), PLOOPT_OK);
    assert_int_equal(ploopt_pipeline_text(pipeline, &text), PLOOPT_OK);
    assert_string_equal(text, "lower{sequential},simplify");
    ploopt_pipeline_observe_before(pipeline, count_call, &passes_begun);
    assert_int_equal(ploopt_pipeline_select_function(pipeline, "main"), PLOOPT_OK);
    assert_int_equal(ploopt_pipeline_select_loop(pipeline, 0), PLOOPT_BAD_USAGE);
    assert_int_equal(ploopt_pipeline_select_loop(pipeline, 6), PLOOPT_OK);
    assert_int_equal(ploopt_pipeline_run(pipeline, module), PLOOPT_OK);
    assert_int_equal(passes_begun, 2);
    assert_true(ploopt_pipeline_statistics(pipeline, 0, &lowering));
    assert_int_equal(lowering.changes, 1);
    assert_int_equal(ploopt_pipeline_select_function(pipeline, "missing"), PLOOPT_OK);
    assert_int_equal(ploopt_pipeline_run(pipeline, module), PLOOPT_BAD_USAGE);
}

static int create(void **state) { return !(*state = ploopt_context_create()); }

static int destroy(void **state) {
    ploopt_context_destroy(*state);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_failed_allocation_is_an_error_and_leaks_nothing),
        cmocka_unit_test(contexts_work_on_separate_threads),
        cmocka_unit_test_setup_teardown(a_context_outlives_bad_input, create, destroy),
        cmocka_unit_test_setup_teardown(a_bad_pipeline_adds_no_pass, create, destroy),
        cmocka_unit_test_setup_teardown(a_pipeline_is_limited_to_what_is_selected, create, destroy),
        cmocka_unit_test_setup_teardown(misuse_is_refused, create, destroy),
        cmocka_unit_test_setup_teardown(printing_c_leaves_the_module_alone, create, destroy),
        cmocka_unit_test_setup_teardown(functions_are_listed_with_their_signatures, create,
                                        destroy),
        cmocka_unit_test_setup_teardown(inputs_last_until_they_are_cleared, create, destroy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
