// The potential of each particle from all those before it.
// ARGS: 9000 9000 9000 9000 9000
func.func @kernel(%n: i32, %x: memref<?xf64>, %y: memref<?xf64>, %q: memref<?xf64>, %p: memref<?xf64>) {
  %n_index = arith.index_cast %n : i32 to index
  %c0_5 = arith.constant 0.5 : f64
  affine.for %i = 0 to %n_index {
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
      %1 = affine.load %x[%i] : memref<?xf64>
      %2 = affine.load %x[%j] : memref<?xf64>
      %dx = arith.subf %1, %2 : f64
      %4 = affine.load %y[%i] : memref<?xf64>
      %5 = affine.load %y[%j] : memref<?xf64>
      %dy = arith.subf %4, %5 : f64
      %7 = affine.load %p[%i] : memref<?xf64>
      %8 = affine.load %q[%j] : memref<?xf64>
      %9 = arith.mulf %dx, %dx : f64
      %10 = arith.mulf %dy, %dy : f64
      %11 = arith.addf %9, %10 : f64
      %12 = arith.addf %11, %c0_5 : f64
      %13 = math.sqrt %12 : f64
      %14 = arith.divf %8, %13 : f64
      %15 = arith.addf %7, %14 : f64
      affine.store %15, %p[%i] : memref<?xf64>
    }
  }
  return
}
