#pragma once

#include <cmath>
#include <functional>
#include <limits>

#include <mirrored/mirrored.hpp>

#include "command_line.hpp"

namespace samples {

using Vector = mirrored::MirroredVector<double>;
using Doubles = mirrored::Span<const double>;
using Index = std::uint32_t;

struct RowTimesVector {
  MIRRORED_FN double operator()(Doubles row, mirrored::SegmentView<double> vector) const {
    double sum = 0;
    for (std::size_t k = 0; k < row.size(); ++k) sum += row[k] * vector[k];
    return sum;
  }
};

/// A sparse matrix in compressed rows.
struct CsrMatrix {
  mirrored::MirroredVector<Index> rowStarts{0};
  mirrored::MirroredVector<Index> columns;
  Vector values;

  [[nodiscard]] std::size_t rows() const { return rowStarts.size() - 1; }

  /// Queues `y = a x`. Each device holds its own rows, and is sent only the `x` that they name.
  void multiply(Vector& y, const Vector& x) const {
    using mirrored::gathered, mirrored::segments;
    mirrored::map(y, RowTimesVector{}, segments(values, rowStarts),
                  segments(gathered(x, columns), rowStarts));
  }
};

/// Appends the five-point Laplacian of a square with `side` points along each edge.
template <std::ranges::range IndexVector, std::ranges::range ValueVector>
void appendLaplacian(std::size_t side, IndexVector& rowStarts, IndexVector& columns,
                     ValueVector& values) {
  const auto add = [&](bool exists, std::size_t column, double value) {
    if (!exists) return;
    columns.push_back(static_cast<Index>(column));
    values.push_back(value);
  };
  for (std::size_t row = 0; row < side * side; ++row) {
    add(row >= side, row - side, -1);
    add(row % side != 0, row - 1, -1);
    add(true, row, 4);
    add((row + 1) % side != 0, row + 1, -1);
    add(row + side < side * side, row + side, -1);
    rowStarts.push_back(static_cast<Index>(values.size()));
  }
}

inline CsrMatrix makeLaplacian(std::size_t side) {
  CsrMatrix matrix;
  if (side > std::numeric_limits<Index>::max() / 5 / side)
    throw std::length_error("the square is too large");
  matrix.rowStarts.reserve(side * side + 1);
  appendLaplacian(side, matrix.rowStarts, matrix.columns, matrix.values);
  return matrix;
}

/// A quotient of two reductions' results, which is 0 once the solution is exact.
MIRRORED_FN inline double ratio(Doubles top, Doubles bottom) {
  return bottom[0] == 0 ? 0 : top[0] / bottom[0];
}

struct Descend {
  MIRRORED_FN std::tuple<double, double> operator()(double x, double r, double p, double ap,
                                                    Doubles rr, Doubles pap) const {
    const double alpha = ratio(rr, pap);
    return {x + alpha * p, r - alpha * ap};
  }
};

struct Turn {
  MIRRORED_FN double operator()(double r, double p, Doubles rrNext, Doubles rr) const {
    return r + ratio(rrNext, rr) * p;
  }
};

/// Solves `a x = b` for a symmetric, positive definite `a`.
class ConjugateGradient {
 public:
  ConjugateGradient(const CsrMatrix& a, const Vector& b)
      : a_(a), x_(b.size()), r_(b), p_(b), ap_(b.size()) {
    dotInto(rr_, r_, r_);
  }

  /// Queues one iteration. Its scalars stay on the devices, so the host waits for nothing.
  void iterate() {
    using mirrored::whole;
    a_.multiply(ap_, p_);
    dotInto(pap_, p_, ap_);
    mirrored::map(mirrored::tie(x_, r_), Descend{}, x_, r_, p_, ap_, whole(rr_), whole(pap_));
    dotInto(rrNext_, r_, r_);
    mirrored::map(p_, Turn{}, r_, p_, whole(rrNext_), whole(rr_));
    rr_.swap(rrNext_);
  }

  /// The length of `b - a x`. It waits for the iterations so far.
  [[nodiscard]] double residual() const { return std::sqrt(rr_[0]); }
  [[nodiscard]] const Vector& solution() const { return x_; }

 private:
  static void dotInto(Vector& out, const Vector& u, const Vector& v) {
    mirrored::mapReduceInto(out, 0.0, mirrored::Plus{}, std::multiplies<>{}, u, v);
  }

  const CsrMatrix& a_;
  Vector x_, r_, p_, ap_;
  Vector rr_ = Vector(1), rrNext_ = Vector(1), pap_ = Vector(1);
};

}  // namespace samples
