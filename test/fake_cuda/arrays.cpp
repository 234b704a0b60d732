// The fake's texture arrays. It has no texture unit.

#include <algorithm>

#include "state.hpp"

using namespace fake;

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* desc,
                              cudaExtent extent, unsigned /*flags*/) {
  return call(__func__, Needs::noCapture, [=] {
    const cudaExtent sizes{extent.width, std::max<std::size_t>(extent.height, 1),
                           std::max<std::size_t>(extent.depth, 1)};
    const auto texelBytes = static_cast<std::size_t>(desc->x + desc->y + desc->z + desc->w) / 8;
    const std::size_t bytes = sizes.width * sizes.height * sizes.depth * texelBytes;
    *array = &state().arrays.emplace_back(
        cudaArray{{currentContext()}, sizes, texelBytes, std::vector<std::byte>(bytes)});
  });
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  return call(__func__, Needs::noCapture, [=] {
    if (array == nullptr) return;
    finishContext();
    valid(array) = {{array->context, 0, true}};
  });
}

// The library copies all of an array or one texel, and either is one run of bytes.
cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* p, cudaStream_t stream) {
  return call(__func__, Needs::context, [=] {
    const bool writes = p->dstArray != nullptr;
    cudaArray& array = valid(writes ? p->dstArray : p->srcArray);
    require(array.context == currentContext(), cudaErrorInvalidValue);
    const std::size_t first =
        (p->srcPos.z * array.extent.height + p->srcPos.y) * array.extent.width + p->srcPos.x;
    std::byte* const texels = &array.texels.at(first * array.texelBytes);
    auto* const linear = static_cast<std::byte*>(writes ? p->srcPtr.ptr : p->dstPtr.ptr);
    const std::size_t bytes =
        p->extent.width * p->extent.height * p->extent.depth * array.texelBytes;
    require(cardOf(linear) == (p->kind == cudaMemcpyDeviceToDevice ? currentCard() : -1),
            cudaErrorInvalidValue);
    enqueue(stream, {blockAt(linear)},
            [=] { std::copy_n(writes ? linear : texels, bytes, writes ? texels : linear); });
  });
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* pTexObject,
                                    const cudaResourceDesc* pResDesc,
                                    const cudaTextureDesc* /*pTexDesc*/,
                                    const cudaResourceViewDesc* /*pResViewDesc*/) {
  return call(__func__, Needs::noCapture, [=] {
    require(valid(pResDesc->res.array.array).context == currentContext(), cudaErrorInvalidValue);
    *pTexObject = currentContext()->id;
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texObject) {
  return call(__func__, Needs::noCapture, [=] {
    if (texObject != currentContext()->id)
      misuse("a texture object is destroyed in another context");
  });
}
