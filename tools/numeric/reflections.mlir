// A series of Householder reflections applied to a matrix.
// ARGS: 300 800 300 800 800
func.func @kernel(%m: i32, %n: i32, %v: memref<?x800xf64>, %w: memref<?xf64>, %a: memref<?x800xf64>) {
  %m_index = arith.index_cast %m : i32 to index
  %n_index = arith.index_cast %n : i32 to index
  %c0_0 = arith.constant 0.0 : f64
  %c0_015625 = arith.constant 0.015625 : f64
  affine.for %k = 0 to %m_index {
    affine.for %j = 0 to %n_index {
      affine.store %c0_0, %w[%j] : memref<?xf64>
      affine.for %i = affine_map<(k) -> (k)>(%k) to %n_index {
        %1 = affine.load %w[%j] : memref<?xf64>
        %2 = affine.load %v[%k, %i] : memref<?x800xf64>
        %3 = affine.load %a[%i, %j] : memref<?x800xf64>
        %4 = arith.mulf %2, %3 : f64
        %5 = arith.addf %1, %4 : f64
        affine.store %5, %w[%j] : memref<?xf64>
      }
    }
    affine.for %i = affine_map<(k) -> (k)>(%k) to %n_index {
      affine.for %j = 0 to %n_index {
        %6 = affine.load %a[%i, %j] : memref<?x800xf64>
        %7 = affine.load %v[%k, %i] : memref<?x800xf64>
        %8 = affine.load %w[%j] : memref<?xf64>
        %9 = arith.mulf %7, %8 : f64
        %10 = arith.mulf %9, %c0_015625 : f64
        %11 = arith.subf %6, %10 : f64
        affine.store %11, %a[%i, %j] : memref<?x800xf64>
      }
    }
  }
  return
}
