#!/bin/sh
# Rebuilds fatbin/*.fatbin from src/*.cu. With CUDA 12.4 the output is the same on any machine.
# NVCC names the compiler. Arguments name families; the default is all of them.
set -eu
cd "$(dirname "$0")/src"
[ $# -gt 0 ] || set -- *.cu
for source; do
	family=${source%.cu}
	"${NVCC:-nvcc}" -std=c++17 -O3 -Werror all-warnings --threads 0 -fatbin -Xfatbin -compress-all \
		-gencode 'arch=compute_80,code=[sm_80,compute_80]' -gencode arch=compute_90,code=sm_90 \
		-o "../fatbin/$family.fatbin" "$family.cu"
done
