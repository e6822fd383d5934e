#include "kernel.h"

size_t supported_kernels(const kernel *kernels[MAX_KERNELS]) {
  const kernel *all[MAX_KERNELS] = {
      avx512_kernel(), avx2_kernel(), neon_dotprod_kernel(), neon_kernel(), portable_kernel(), scalar_kernel(),
  };
  size_t count = 0;
  for (size_t i = 0; i < MAX_KERNELS; i++) {
    if (all[i]) kernels[count++] = all[i];
  }
  return count;
}
