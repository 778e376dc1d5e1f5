// The tensor-core instructions, on float16 pairs held in 32-bit words.
// Lane 4g+t of a warp holds the elements that each comment lists.
#pragma once

#include <cuda_fp16.h>

#include "plane.cuh"

// MatrixA is 16x16: the pairs at (g, 2t), (g+8, 2t), (g, 2t+8) and (g+8, 2t+8).
struct MatrixA {
  uint32_t pairs[4];
};

// MatrixB is 16x8: the pairs down from (2t, g) and (2t+8, g).
struct MatrixB {
  uint32_t upper, lower;
};

// Product is 16x8: (g, 2t), (g, 2t+1), (g+8, 2t) and (g+8, 2t+1).
struct Product {
  float at[4];

  __device__ void add(const MatrixA& a, const MatrixB& b) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(at[0]), "+f"(at[1]), "+f"(at[2]), "+f"(at[3])
        : "r"(a.pairs[0]), "r"(a.pairs[1]), "r"(a.pairs[2]), "r"(a.pairs[3]), "r"(b.upper), "r"(b.lower));
  }
};

__device__ inline uint32_t wordOf(half2 pair) { return reinterpret_cast<uint32_t&>(pair); }
__device__ inline half2 pairOf(uint32_t word) { return reinterpret_cast<half2&>(word); }

// loadTransposed reads the 16x16 block at corner, in shared memory, as two B: one column for each of its rows.
template <int Pitch>
__device__ void loadTransposed(MatrixB (&b)[2], const half* corner) {
  const int lane = threadIdx.x % 32;
  const uint32_t address = __cvta_generic_to_shared(corner + (lane % 8 + lane / 16 * 8) * Pitch + (lane & 8));
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(b[0].upper), "=r"(b[0].lower), "=r"(b[1].upper), "=r"(b[1].lower)
               : "r"(address)
               : "memory");
}
