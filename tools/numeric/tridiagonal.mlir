// Thomas's algorithm on one system for each column.
// ARGS: 2000 1500 2000 2000 2000
func.func @kernel(%n: i32, %m: i32, %c: memref<?x1500xf64>, %d: memref<?x1500xf64>, %e: memref<?x1500xf64>) {
  %n_index = arith.index_cast %n : i32 to index
  %m_index = arith.index_cast %m : i32 to index
  %c4_0 = arith.constant 4.0 : f64
  affine.for %j = 0 to %m_index {
    affine.for %i = 1 to %n_index {
      %1 = affine.load %e[%i, %j] : memref<?x1500xf64>
      %2 = affine.load %c[%i - 1, %j] : memref<?x1500xf64>
      %3 = arith.mulf %1, %2 : f64
      %pivot = arith.subf %c4_0, %3 : f64
      %5 = affine.load %c[%i, %j] : memref<?x1500xf64>
      %6 = arith.divf %5, %pivot : f64
      affine.store %6, %c[%i, %j] : memref<?x1500xf64>
      %7 = affine.load %d[%i, %j] : memref<?x1500xf64>
      %8 = affine.load %e[%i, %j] : memref<?x1500xf64>
      %9 = affine.load %d[%i - 1, %j] : memref<?x1500xf64>
      %10 = arith.mulf %8, %9 : f64
      %11 = arith.subf %7, %10 : f64
      %12 = arith.divf %11, %pivot : f64
      affine.store %12, %d[%i, %j] : memref<?x1500xf64>
    }
    affine.for %i = 1 to %n_index {
      %13 = affine.load %d[symbol(%n_index) - 1 - %i, %j] : memref<?x1500xf64>
      %14 = affine.load %c[symbol(%n_index) - 1 - %i, %j] : memref<?x1500xf64>
      %15 = affine.load %d[symbol(%n_index) - %i, %j] : memref<?x1500xf64>
      %16 = arith.mulf %14, %15 : f64
      %17 = arith.subf %13, %16 : f64
      affine.store %17, %d[symbol(%n_index) - 1 - %i, %j] : memref<?x1500xf64>
    }
  }
  return
}
