// What a replay needs besides the primitives' kernels.
#include "plane.cuh"

struct Flag {
  volatile uint32_t* word;
};

// done comes last, and tells the host that the kernels before it are done.
KERNEL(signal_done, Flag, 1) { *params.word = 1; }

struct Words {
  uint32_t* first;
  int count;
};

// clear stands in for the driver's memset, which is not a launch.
KERNEL(signal_clear, Words, 256) {
  if (const int i = blockIdx.x * blockDim.x + threadIdx.x; i < params.count) params.first[i] = 0;
}
