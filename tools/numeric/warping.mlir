// Dynamic time warping: each cell needs its three neighbours.
// ARGS: 3000 3000 3000 3000
func.func @kernel(%n: i32, %x: memref<?xf32>, %y: memref<?xf32>, %d: memref<?x3000xf32>) {
  %n_index = arith.index_cast %n : i32 to index
  affine.for %i = 1 to %n_index {
    affine.for %j = 1 to %n_index {
      %1 = affine.load %d[%i - 1, %j] : memref<?x3000xf32>
      %2 = affine.load %d[%i, %j - 1] : memref<?x3000xf32>
      %3 = arith.minimumf %1, %2 : f32
      %4 = affine.load %d[%i - 1, %j - 1] : memref<?x3000xf32>
      %5 = arith.minimumf %3, %4 : f32
      %6 = affine.load %x[%i] : memref<?xf32>
      %7 = affine.load %y[%j] : memref<?xf32>
      %8 = arith.subf %6, %7 : f32
      %9 = affine.load %x[%i] : memref<?xf32>
      %10 = affine.load %y[%j] : memref<?xf32>
      %11 = arith.subf %9, %10 : f32
      %12 = arith.mulf %8, %11 : f32
      %13 = arith.addf %5, %12 : f32
      affine.store %13, %d[%i, %j] : memref<?x3000xf32>
    }
  }
  return
}
