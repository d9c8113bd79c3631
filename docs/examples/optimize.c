/* Fuses the loops of a program, and prints it. Compiles as C and as C++. */
#include <ploopt/ploopt.h>

#include <stdio.h>
#include <string.h>

static const char program[] = "func.func @f(%a: memref<8xf32>, %b: memref<8xf32>, %x: f32) {\n"
                              "  affine.for %i = 0 to 8 {\n"
                              "    affine.store %x, %a[%i] : memref<8xf32>\n"
                              "  }\n"
                              "  affine.for %i = 0 to 8 {\n"
                              "    affine.store %x, %b[%i] : memref<8xf32>\n"
                              "  }\n"
                              "  return\n"
                              "}\n";

static bool write_to_file(void *file, const char *bytes, size_t length) {
    return fwrite(bytes, 1, length, (FILE *)file) == length;
}

int main(void) {
    ploopt_context *context = ploopt_context_create();
    if (!context)
        return 1;
    ploopt_module *module;
    ploopt_pipeline *pipeline;
    bool failed = ploopt_parse(context, "program.ir", program, strlen(program), &module) ||
                  ploopt_pipeline_create(context, &pipeline) ||
                  ploopt_pipeline_add(pipeline, "fuse") || ploopt_pipeline_run(pipeline, module) ||
                  ploopt_print(module, PLOOPT_FORMAT_IR, write_to_file, stdout);
    if (failed)
        fputs(ploopt_last_error(context), stderr);
    ploopt_context_destroy(context);
    return failed;
}
