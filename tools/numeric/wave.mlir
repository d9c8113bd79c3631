// The wave equation with a wide stencil, on two grids that take turns.
// ARGS: 40 1500 1500 1500
func.func @kernel(%steps: i32, %n: i32, %u: memref<?x1500xf32>, %v: memref<?x1500xf32>) {
  %steps_index = arith.index_cast %steps : i32 to index
  %n_index = arith.index_cast %n : i32 to index
  %c1_5 = arith.constant 1.5 : f32
  %c0_125 = arith.constant 0.125 : f32
  affine.for %t = 0 to %steps_index {
    affine.for %i = 2 to affine_map<()[n] -> (n - 2)>()[%n_index] {
      affine.for %j = 2 to affine_map<()[n] -> (n - 2)>()[%n_index] {
        %1 = affine.load %u[%i, %j] : memref<?x1500xf32>
        %2 = arith.mulf %1, %c1_5 : f32
        %3 = affine.load %v[%i, %j] : memref<?x1500xf32>
        %4 = arith.subf %2, %3 : f32
        %5 = affine.load %u[%i - 2, %j] : memref<?x1500xf32>
        %6 = affine.load %u[%i + 2, %j] : memref<?x1500xf32>
        %7 = arith.addf %5, %6 : f32
        %8 = affine.load %u[%i, %j - 2] : memref<?x1500xf32>
        %9 = arith.addf %7, %8 : f32
        %10 = affine.load %u[%i, %j + 2] : memref<?x1500xf32>
        %11 = arith.addf %9, %10 : f32
        %12 = arith.mulf %11, %c0_125 : f32
        %13 = arith.addf %4, %12 : f32
        affine.store %13, %v[%i, %j] : memref<?x1500xf32>
      }
    }
    affine.for %i = 2 to affine_map<()[n] -> (n - 2)>()[%n_index] {
      affine.for %j = 2 to affine_map<()[n] -> (n - 2)>()[%n_index] {
        %14 = affine.load %v[%i, %j] : memref<?x1500xf32>
        %15 = arith.mulf %14, %c1_5 : f32
        %16 = affine.load %u[%i, %j] : memref<?x1500xf32>
        %17 = arith.subf %15, %16 : f32
        %18 = affine.load %v[%i - 2, %j] : memref<?x1500xf32>
        %19 = affine.load %v[%i + 2, %j] : memref<?x1500xf32>
        %20 = arith.addf %18, %19 : f32
        %21 = affine.load %v[%i, %j - 2] : memref<?x1500xf32>
        %22 = arith.addf %20, %21 : f32
        %23 = affine.load %v[%i, %j + 2] : memref<?x1500xf32>
        %24 = arith.addf %22, %23 : f32
        %25 = arith.mulf %24, %c0_125 : f32
        %26 = arith.addf %17, %25 : f32
        affine.store %26, %u[%i, %j] : memref<?x1500xf32>
      }
    }
  }
  return
}
