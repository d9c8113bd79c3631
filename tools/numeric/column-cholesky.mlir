// A Cholesky factorization that goes by columns and updates the trailing triangle.
// ARGS: 1100 1100
// DIAGONAL: 3000
func.func @kernel(%n: i32, %a: memref<?x1100xf64>) {
  %n_index = arith.index_cast %n : i32 to index
  affine.for %k = 0 to %n_index {
    %1 = affine.load %a[%k, %k] : memref<?x1100xf64>
    %2 = math.sqrt %1 : f64
    affine.store %2, %a[%k, %k] : memref<?x1100xf64>
    affine.for %i = affine_map<(k) -> (k + 1)>(%k) to %n_index {
      %3 = affine.load %a[%i, %k] : memref<?x1100xf64>
      %4 = affine.load %a[%k, %k] : memref<?x1100xf64>
      %5 = arith.divf %3, %4 : f64
      affine.store %5, %a[%i, %k] : memref<?x1100xf64>
    }
    affine.for %j = affine_map<(k) -> (k + 1)>(%k) to %n_index {
      affine.for %i = affine_map<(j) -> (j)>(%j) to %n_index {
        %6 = affine.load %a[%i, %j] : memref<?x1100xf64>
        %7 = affine.load %a[%i, %k] : memref<?x1100xf64>
        %8 = affine.load %a[%j, %k] : memref<?x1100xf64>
        %9 = arith.mulf %7, %8 : f64
        %10 = arith.subf %6, %9 : f64
        affine.store %10, %a[%i, %j] : memref<?x1100xf64>
      }
    }
  }
  return
}
