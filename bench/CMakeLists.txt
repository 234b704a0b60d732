mirrored_add_program(bench main.cpp harness.cu transfers.cu kernels.cu buffers.cu textures.cu)
target_include_directories(bench PRIVATE ../samples)

# g++ 12 takes an empty member in CUB's scan for an uninitialised one.
set_source_files_properties(kernels.cu PROPERTIES COMPILE_OPTIONS -Xcompiler=-Wno-maybe-uninitialized)
