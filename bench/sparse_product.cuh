#pragma once

#include <cusparse.h>

#include "gpu.cuh"

namespace bench {

/// A square matrix in compressed rows, on the GPU.
struct SparseMatrix {
  std::size_t rows;
  std::size_t entries;
  std::uint32_t* starts;
  std::uint32_t* columns;
  double* values;
};

/// Products by cuSPARSE, which has analysed the matrix and has its buffer.
class SparseProduct {
 public:
  explicit SparseProduct(cusparseSpMVAlg_t algorithm) : algorithm_(algorithm) {
    checkSparse(cusparseCreate(&handle_));
  }
  SparseProduct(const SparseProduct&) = delete;
  SparseProduct& operator=(const SparseProduct&) = delete;
  ~SparseProduct() { forget(), cusparseDestroy(handle_); }

  void prepare(const SparseMatrix& a, double* x, double* y, cudaStream_t stream = nullptr) {
    forget();
    const auto rows = static_cast<std::int64_t>(a.rows);
    checkSparse(cusparseSetStream(handle_, stream));
    checkSparse(cusparseCreateCsr(&matrix_, rows, rows, static_cast<std::int64_t>(a.entries),
                                  a.starts, a.columns, a.values, CUSPARSE_INDEX_32I,
                                  CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    checkSparse(cusparseCreateDnVec(&in_, rows, x, CUDA_R_64F));
    checkSparse(cusparseCreateDnVec(&out_, rows, y, CUDA_R_64F));
    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, 0, &bytes);
    require(bytes <= buffer_.bytes, "cuSPARSE's buffer is too small");
    call(cusparseSpMV_preprocess, 0, buffer_.memory.begin());
  }

  /// Queues `y = a x + kept y`.
  void queue(double* x, double* y, double kept = 0) {
    checkSparse(cusparseDnVecSetValues(in_, x));
    checkSparse(cusparseDnVecSetValues(out_, y));
    call(cusparseSpMV, kept, buffer_.memory.begin());
  }

 private:
  static void checkSparse(cusparseStatus_t status) {
    if (status != CUSPARSE_STATUS_SUCCESS) throw std::runtime_error(cusparseGetErrorString(status));
  }

  template <class Function, class Last>
    requires std::is_pointer_v<Function> && std::is_pointer_v<Last>
  void call(Function function, double kept, Last last) {
    const double one = 1;
    checkSparse(function(handle_, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix_, in_, &kept, out_,
                         CUDA_R_64F, algorithm_, last));
  }

  void forget() {
    if (matrix_ == nullptr) return;
    cusparseDestroyDnVec(out_), cusparseDestroyDnVec(in_);
    cusparseDestroySpMat(std::exchange(matrix_, nullptr));
  }

  Scratch buffer_;
  cusparseSpMVAlg_t algorithm_;
  cusparseHandle_t handle_ = nullptr;
  cusparseSpMatDescr_t matrix_ = nullptr;
  cusparseDnVecDescr_t in_ = nullptr;
  cusparseDnVecDescr_t out_ = nullptr;
};

}  // namespace bench
