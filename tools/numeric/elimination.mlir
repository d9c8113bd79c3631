// Gaussian elimination, one pivot at a time, on a matrix and its right-hand sides.
// ARGS: 900 300 900 900
// DIAGONAL: 2000
func.func @kernel(%n: i32, %m: i32, %a: memref<?x900xf64>, %b: memref<?x300xf64>) {
  %n_index = arith.index_cast %n : i32 to index
  %m_index = arith.index_cast %m : i32 to index
  affine.for %k = 0 to %n_index {
    affine.for %i = affine_map<(k) -> (k + 1)>(%k) to %n_index {
      %1 = affine.load %a[%i, %k] : memref<?x900xf64>
      %2 = affine.load %a[%k, %k] : memref<?x900xf64>
      %ratio = arith.divf %1, %2 : f64
      affine.store %ratio, %a[%i, %k] : memref<?x900xf64>
      affine.for %j = affine_map<(k) -> (k + 1)>(%k) to %n_index {
        %4 = affine.load %a[%i, %j] : memref<?x900xf64>
        %5 = affine.load %a[%k, %j] : memref<?x900xf64>
        %6 = arith.mulf %ratio, %5 : f64
        %7 = arith.subf %4, %6 : f64
        affine.store %7, %a[%i, %j] : memref<?x900xf64>
      }
      affine.for %j = 0 to %m_index {
        %8 = affine.load %b[%i, %j] : memref<?x300xf64>
        %9 = affine.load %b[%k, %j] : memref<?x300xf64>
        %10 = arith.mulf %ratio, %9 : f64
        %11 = arith.subf %8, %10 : f64
        affine.store %11, %b[%i, %j] : memref<?x300xf64>
      }
    }
  }
  return
}
