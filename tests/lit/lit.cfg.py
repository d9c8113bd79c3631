"""The lit suite. The build's `lit` script supplies the parameters."""

import os
import shutil
import subprocess

import lit.formats

# lit defines these two before it runs this file.
config = globals()["config"]
params = globals()["lit_config"].params

config.name = "ploopt"
config.suffixes = [".ir"]
config.excludes = ["Inputs"]
config.test_format = lit.formats.ShTest(execute_external=True)
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(params["build"], "tests", "lit")

path = os.pathsep.join([params["build"], params["llvm_bin"], os.environ["PATH"]])
config.environment["PATH"] = path

root = os.path.dirname(os.path.dirname(config.test_source_root))
config.substitutions += [("%cc", params["cc"]), ("%root", root), ("%build", params["build"])]


def succeeds(command, text=""):
    if not shutil.which(command[0], path=path):
        return False
    run = subprocess.run(command, input=text, text=True, capture_output=True, env={"PATH": path})
    return run.returncode == 0


features = {
    # Older versions of MLIR lack this op, and spell several others differently.
    "mlir": succeeds(["mlir-opt"], 'func.func @f(%t: tensor<f32>) {\n'
                     '%m = bufferization.to_buffer %t : tensor<f32> to memref<f32>\n'
                     'return\n}'),
    "openmp": succeeds([params["cc"], "-fopenmp", "-xc", "-", "-o", os.devnull],
                       "#include <omp.h>\nint main(void) { return !omp_get_max_threads(); }"),
    "cpp": shutil.which("c++", path=path),
    "graphviz": shutil.which("dot", path=path),
    "dev-full": os.path.exists("/dev/full"),
    "sanitizers": params["sanitize"],
}
config.available_features.update(name for name, present in features.items() if present)

# "RUN: %with-mlir a | b" runs the pipeline only where the feature is present. lit 14 has no %if.
config.substitutions += [(f"%with-{name}", "" if present else "true ||")
                         for name, present in features.items()]
