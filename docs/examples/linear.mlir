// torch.nn.Linear(2, 3) and a ReLU, in the form that torch-mlir gives them.
#map = affine_map<(d0, d1) -> (d0, d1)>
#bias = affine_map<(d0, d1) -> (d1)>
func.func @forward(%x: tensor<1x2xf32>) -> tensor<1x3xf32> {
  %zero = arith.constant 0.0 : f32
  %weight = arith.constant dense<[[1.0, 2.0], [3.0, 4.0], [-5.0, 1.0]]> : tensor<3x2xf32>
  %bias = arith.constant dense<[0.5, 0.25, 0.0]> : tensor<3xf32>
  %0 = tensor.empty() : tensor<2x3xf32>
  %1 = linalg.transpose ins(%weight : tensor<3x2xf32>) outs(%0 : tensor<2x3xf32>) permutation = [1, 0]
  %2 = tensor.empty() : tensor<1x3xf32>
  %3 = linalg.fill ins(%zero : f32) outs(%2 : tensor<1x3xf32>) -> tensor<1x3xf32>
  %4 = linalg.matmul ins(%x, %1 : tensor<1x2xf32>, tensor<2x3xf32>) outs(%3 : tensor<1x3xf32>) -> tensor<1x3xf32>
  %5 = linalg.generic {indexing_maps = [#map, #bias, #map], iterator_types = ["parallel", "parallel"]}
      ins(%4, %bias : tensor<1x3xf32>, tensor<3xf32>) outs(%2 : tensor<1x3xf32>) {
  ^bb0(%sum: f32, %b: f32, %out: f32):
    %6 = arith.addf %sum, %b : f32
    %7 = arith.maximumf %6, %zero : f32
    linalg.yield %7 : f32
  } -> tensor<1x3xf32>
  return %5 : tensor<1x3xf32>
}
