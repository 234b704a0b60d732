#include "arrays.hpp"

#include <stdexcept>

namespace samples {
namespace {

namespace nb = nanobind;

/// Whether `object` is of a module's type. It imports nothing, so either module may be missing.
bool isInstance(nb::handle object, const char* module, const char* type) {
  const nb::object loaded = nb::module_::import_("sys").attr("modules").attr("get")(module);
  return !loaded.is_none() && nb::isinstance(object, loaded.attr(type));
}

// An axis of one element may have any stride.
bool isContiguous(const nb::ndarray<nb::ro>& array) {
  std::int64_t expected = 1;
  for (std::size_t axis = array.ndim(); axis-- != 0 && array.size() != 0;) {
    if (array.shape(axis) != 1 && array.stride(axis) != expected) return false;
    expected *= array.shape_ptr()[axis];
  }
  return true;
}

}  // namespace

Array::Array(const char* name, nb::handle object) : name(name), object(object) {
  const std::string subject = name;
  if (!isTensor() && !isInstance(object, "numpy", "ndarray")) {
    throw nb::type_error((subject + " must be a NumPy array or a PyTorch tensor, not " +
                          nb::inst_name(object).c_str())
                             .c_str());
  }
  if (isTensor()) {
    if (nb::cast<bool>(object.attr("requires_grad")))
      throw std::invalid_argument(subject +
                                  " requires gradients, which are not tracked; detach() it");
    if (!nb::cast<bool>(object.attr("is_cpu")) && !nb::cast<bool>(object.attr("is_cuda")))
      throw std::invalid_argument(subject + " is on the device " + text("device") +
                                  ", not cpu or cuda");
    if (text("layout") != "torch.strided" || nb::cast<bool>(object.attr("is_neg")()))
      throw std::invalid_argument(subject +
                                  " is sparse or lazily negated, and has no plain strides");
  }
  const bool isContiguousArray = isTensor() || nb::cast<bool>(object.attr("flags")["C_CONTIGUOUS"]);
  if (isContiguousArray && !nb::try_cast(object, array_, false))
    throw nb::type_error(
        (subject + " has the dtype " + text("dtype") + ", which is no native number").c_str());
  if (!isContiguousArray || !isContiguous(array_)) {
    throw std::invalid_argument(subject + " has strides that are not contiguous in C order; use " +
                                (isTensor() ? "contiguous()" : "numpy.ascontiguousarray()"));
  }
}

bool Array::isTensor() const { return isInstance(object, "torch", "Tensor"); }

std::optional<int> Array::gpu() const {
  if (array_.device_type() != nb::device::cuda::value) return {};
  return array_.device_id();
}

std::span<const std::int64_t> Array::shape() const { return {array_.shape_ptr(), array_.ndim()}; }

void* Array::writableData() const {
  if (!isTensor() && !nb::cast<bool>(object.attr("flags")["WRITEABLE"]))
    throw std::invalid_argument(std::string(name) + " is read-only");
  return const_cast<void*>(data());
}

bool Array::overlaps(const Array& other) const {
  const auto first = reinterpret_cast<std::uintptr_t>(data());
  const auto second = reinterpret_cast<std::uintptr_t>(other.data());
  return std::max(first, second) <
         std::min(first + array_.nbytes(), second + other.array_.nbytes());
}

std::string Array::text(const char* attribute) const {
  return nb::str("{}").format(object.attr(attribute)).c_str();
}

std::string Array::place() const { return isTensor() ? text("device") : "cpu"; }

}  // namespace samples
