mirrored_add_program(bench main.cpp harness.cu transfers.cu kernels.cu)
