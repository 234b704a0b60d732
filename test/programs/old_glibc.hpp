#pragma once

// Makes this system's headers look like those of glibc 2.28.
#include <sys/mman.h>
#undef MADV_POPULATE_WRITE
