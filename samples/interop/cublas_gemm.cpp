// Multiplies three row-major grids with cuBLAS. The first product never reaches the host.

#include <cublas_v2.h>

#include <memory>

#include <mirrored/containers/grid.hpp>

#include "checks.hpp"
#include "cuda_calls.hpp"

namespace {

using Matrix = mirrored::MirroredGrid<float>;
using Handle = std::unique_ptr<cublasContext, decltype(&cublasDestroy)>;

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

Handle makeHandle() {
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle));
  return {handle, cublasDestroy};
}

// [gemm]
Matrix multiply(const Matrix& a, const Matrix& b, cublasHandle_t handle, cudaStream_t stream) {
  const int m = static_cast<int>(a.extent(0));
  const int k = static_cast<int>(a.extent(1));
  const int n = static_cast<int>(b.extent(1));
  const float one = 1;
  const float zero = 0;
  Matrix c({m, n}, mirrored::uninitialized);

  const auto left = a.deviceRead(0, stream);
  const auto right = b.deviceRead(0, stream);
  const auto product = c.deviceWrite(0, stream);
  check(cublasSetStream(handle, stream));
  check(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, right.data(), n, left.data(),
                    k, &zero, product.data(), n));
  return c;
}
// [gemm]

Matrix multiplyOnHost(const Matrix& a, const Matrix& b) {
  Matrix c({a.extent(0), b.extent(1)});
  for (std::size_t y = 0; y < c.extent(0); ++y) {
    for (std::size_t x = 0; x < c.extent(1); ++x) {
      float sum = 0;
      for (std::size_t i = 0; i < a.extent(1); ++i) sum += a(y, i) * b(i, x);
      c.set(y, x, sum);
    }
  }
  return c;
}

// Their sums are exact in any order.
Matrix smallIntegers(int rows, int cols) {
  Matrix matrix({rows, cols}, mirrored::uninitialized);
  int i = 0;
  for (float& value : matrix.hostWrite()) value = static_cast<float>(i++ % 7 - 2);
  return matrix;
}

void multiplyThree() {
  samples::useDevice(0);
  const samples::Stream stream;
  const Handle handle = makeHandle();
  const Matrix a = smallIntegers(50, 30);
  const Matrix b = smallIntegers(30, 80);
  const Matrix c = smallIntegers(80, 20);
  const Matrix ab = multiply(a, b, handle.get(), stream.get());
  const Matrix abc = multiply(ab, c, handle.get(), stream.get());

  samples::report("two matrix products", abc == multiplyOnHost(multiplyOnHost(a, b), c),
                  {.toDevice = (a.size() + b.size() + c.size()) * sizeof(float),
                   .toHost = abc.size() * sizeof(float)});
}

}  // namespace

int main() { return samples::runChecked(samples::Needs::gpu, multiplyThree); }
