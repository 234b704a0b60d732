// The Python module mirrored_index. C++ exceptions become Python's: std::invalid_argument a
// ValueError, std::out_of_range an IndexError, and running out of memory a MemoryError.

#include <nanobind/nanobind.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "arrays.hpp"
#include "index_add.hpp"

namespace samples {
namespace {

namespace nb = nanobind;

/// The data of an array, as a pointer to whichever of two types it has. Raises `TypeError` else.
template <class First, class Second, class Void>
  requires std::is_void_v<Void>
std::variant<First*, Second*> typed(const Array& array, Void* data, const char* allowed) {
  if (array.dtype() == nb::dtype<std::remove_const_t<First>>()) return static_cast<First*>(data);
  if (array.dtype() == nb::dtype<std::remove_const_t<Second>>()) return static_cast<Second*>(data);
  throw nb::type_error(
      (std::string(array.name) + " has the dtype " + array.text("dtype") + ", not " + allowed)
          .c_str());
}

void checkAgreement(const Array& out, const Array& index, const Array& values) {
  if (values.dtype() != out.dtype()) {
    throw nb::type_error(
        ("values has the dtype " + values.text("dtype") + ", but out " + out.text("dtype"))
            .c_str());
  }
  if (index.shape().size() != 1)
    throw std::invalid_argument("index has the shape " + index.text("shape") + ", not one axis");
  if (out.shape().empty() || values.shape().empty() || values.shape()[0] != index.shape()[0] ||
      !std::ranges::equal(values.shape().subspan(1), out.shape().subspan(1))) {
    throw std::invalid_argument("values has the shape " + values.text("shape") +
                                ", but needs a row for each index, like those of out: index has " +
                                index.text("shape") + " and out " + out.text("shape"));
  }
  for (const Array* const input : {&index, &values}) {
    if (input->gpu() != out.gpu()) {
      throw std::invalid_argument(std::string(input->name) + " is on the device " + input->place() +
                                  ", but out on " + out.place());
    }
    if (input->overlaps(out))
      throw std::invalid_argument(std::string(input->name) + " shares memory with out");
  }
}

/// A context is slow to make, so each is kept. The interpreter's lock guards the list.
mirrored::Context contextOf(std::optional<int> gpu) {
  static std::map<std::optional<int>, mirrored::Context> contexts;
  return contexts.try_emplace(gpu, gpu ? "cuda:" + std::to_string(*gpu) : "cpu").first->second;
}

mirrored::StreamRef currentStream(int gpu) {
  const nb::object stream = nb::module_::import_("torch.cuda").attr("current_stream")(gpu);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): PyTorch gives the handle as a number
  return reinterpret_cast<CUstream_st*>(nb::cast<std::uintptr_t>(stream.attr("cuda_stream")));
}

void indexAddFromPython(nb::handle outObject, nb::handle indexObject, nb::handle valuesObject) {
  const Array out("out", outObject), index("index", indexObject), values("values", valuesObject);
  const auto outData = typed<float, double>(out, out.writableData(), "float32 or float64");
  const auto indexData =
      typed<const std::int32_t, const std::int64_t>(index, index.data(), "int32 or int64");
  checkAgreement(out, index, values);
  const auto sizeOf = [](std::span<const std::int64_t> axes) {
    return static_cast<std::size_t>(
        std::reduce(axes.begin(), axes.end(), std::int64_t{1}, std::multiplies<>()));
  };
  const IndexAdd arrays{outData,
                        indexData,
                        values.data(),
                        sizeOf(out.shape().first(1)),
                        sizeOf(index.shape()),
                        sizeOf(out.shape().subspan(1))};
  const std::optional<int> gpu = out.gpu();
  const mirrored::Context context = contextOf(gpu);
  const mirrored::StreamRef stream = gpu ? currentStream(*gpu) : mirrored::StreamRef();
  // Autograd then notices if it had saved the old values.
  if (out.isTensor())
    nb::module_::import_("torch.autograd.graph").attr("increment_version")(out.object);
  const nb::gil_scoped_release otherThreadsMayRun;
  indexAdd(arrays, context, stream);
}

}  // namespace
}  // namespace samples

// NOLINTNEXTLINE: nanobind's macro
NB_MODULE(mirrored_index, module) {
  using nanobind::arg;
  module.def("index_add", samples::indexAddFromPython, arg("out"), arg("index"), arg("values"),
             "Adds values[i] to out[index[i]], in place, with the same bits on every run.\n\n"
             "The arguments are NumPy arrays or PyTorch tensors, contiguous and on one device.\n"
             "out and values are float32 or float64, and index is int32 or int64. On a GPU the\n"
             "work is ordered on PyTorch's current stream.");
}
