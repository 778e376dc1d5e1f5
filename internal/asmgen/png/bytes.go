package main

import (
	"github.com/gpuimg/gpuimg/internal/asmgen/avx2"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func sums() {
	build.TEXT("sums", build.NOSPLIT, "func(p []byte) (sum, weighted uint32)")
	build.Doc("sums returns the sum of p, a whole number of vectors, and the sum of its running sums.")
	build.Pragma("noescape")
	p, end, i := avx2.Base("p"), avx2.Length("p"), zeroIndex()
	weights := constant("weights", func(i int) int { return avx2.Bytes - i })
	ones := constant("ones", func(i int) int { return 1 - i%2 })
	zero, sum, earlier, within := ymm.zero(), ymm.zero(), ymm.zero(), ymm.zero()
	loop(i, end, operand.U8(avx2.Bytes), func() {
		x := ymm.load(at(p, i))
		build.VPADDD(sum, earlier, earlier)
		build.VPADDD(ymm.op(avx2.Three(build.VPSADBW), x, zero), sum, sum)
		build.VPADDD(ymm.op(build.VPMADDWD, ymm.op(build.VPMADDUBSW, x, weights), ones), within, within)
	})
	// A byte is in the running sums of all 32 bytes of each later vector.
	weighted := ymm.op(build.VPADDD, ymm.op(build.VPSLLD, earlier, operand.U8(5)), within)
	build.Store(total(sum), build.Return("sum"))
	build.Store(total(weighted), build.Return("weighted"))
	avx2.Leave()
}

// total returns the sum of v's 32-bit lanes.
func total(v reg.VecVirtual) reg.Register {
	x, r := xmm(), build.GP32()
	build.VEXTRACTI128(operand.U8(1), v, x)
	build.VPADDD(v.AsX(), x, x)
	build.VPHADDD(x, x, x)
	build.VPHADDD(x, x, x)
	build.VMOVD(x, r)
	return r
}
