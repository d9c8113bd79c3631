// Successive over-relaxation in place, with a source term.
// ARGS: 20 1200 1200 1200
func.func @kernel(%steps: i32, %n: i32, %u: memref<?x1200xf64>, %f: memref<?x1200xf64>) {
  %steps_index = arith.index_cast %steps : i32 to index
  %n_index = arith.index_cast %n : i32 to index
  %c0_375 = arith.constant 0.375 : f64
  %c0_5 = arith.constant 0.5 : f64
  affine.for %t = 0 to %steps_index {
    affine.for %i = 1 to affine_map<()[n] -> (n - 1)>()[%n_index] {
      affine.for %j = 1 to affine_map<()[n] -> (n - 1)>()[%n_index] {
        %1 = affine.load %u[%i - 1, %j] : memref<?x1200xf64>
        %2 = affine.load %u[%i, %j - 1] : memref<?x1200xf64>
        %3 = arith.addf %1, %2 : f64
        %4 = affine.load %u[%i + 1, %j] : memref<?x1200xf64>
        %5 = arith.addf %3, %4 : f64
        %6 = affine.load %u[%i, %j + 1] : memref<?x1200xf64>
        %7 = arith.addf %5, %6 : f64
        %8 = affine.load %f[%i, %j] : memref<?x1200xf64>
        %9 = arith.subf %7, %8 : f64
        %10 = arith.mulf %9, %c0_375 : f64
        %11 = affine.load %u[%i, %j] : memref<?x1200xf64>
        %12 = arith.mulf %11, %c0_5 : f64
        %13 = arith.subf %10, %12 : f64
        affine.store %13, %u[%i, %j] : memref<?x1200xf64>
      }
    }
  }
  return
}
