/* For any CPU: the compiler maps these vectors to whatever the baseline instruction set has. */
#define KERNEL_SET bws_portable_kernels
#define KERNEL_NAME "portable"
#define TARGET
#define SUPPORTED true
#define VECTOR_BYTES 16

#include "cpu/vectors_generic.h"

#include "cpu/kernel_set.h"
