// Forward substitution for many right-hand sides, one column after another.
// ARGS: 800 700 800 800
// DIAGONAL: 2000
func.func @kernel(%n: i32, %m: i32, %l: memref<?x800xf32>, %b: memref<?x700xf32>) {
  %n_index = arith.index_cast %n : i32 to index
  %m_index = arith.index_cast %m : i32 to index
  affine.for %j = 0 to %m_index {
    affine.for %i = 0 to %n_index {
      affine.for %k = 0 to affine_map<(i) -> (i)>(%i) {
        %1 = affine.load %b[%i, %j] : memref<?x700xf32>
        %2 = affine.load %l[%i, %k] : memref<?x800xf32>
        %3 = affine.load %b[%k, %j] : memref<?x700xf32>
        %4 = arith.mulf %2, %3 : f32
        %5 = arith.subf %1, %4 : f32
        affine.store %5, %b[%i, %j] : memref<?x700xf32>
      }
      %6 = affine.load %b[%i, %j] : memref<?x700xf32>
      %7 = affine.load %l[%i, %i] : memref<?x800xf32>
      %8 = arith.divf %6, %7 : f32
      affine.store %8, %b[%i, %j] : memref<?x700xf32>
    }
  }
  return
}
