// One squaring of a matrix of distances.
// ARGS: 700 700 700
func.func @kernel(%n: i32, %d: memref<?x700xi32>, %e: memref<?x700xi32>) {
  %n_index = arith.index_cast %n : i32 to index
  affine.for %i = 0 to %n_index {
    affine.for %j = 0 to %n_index {
      affine.for %k = 0 to %n_index {
        %1 = affine.load %e[%i, %j] : memref<?x700xi32>
        %2 = affine.load %d[%i, %k] : memref<?x700xi32>
        %3 = affine.load %d[%k, %j] : memref<?x700xi32>
        %4 = arith.addi %2, %3 : i32
        %5 = arith.minsi %1, %4 : i32
        affine.store %5, %e[%i, %j] : memref<?x700xi32>
      }
    }
  }
  return
}
