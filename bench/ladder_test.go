package main

import (
	"testing"

	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/raster"
)

func TestThePlainFFTAgreesWithTheCPU(t *testing.T) {
	for _, size := range [][2]int{{512, 1}, {64, 16}} {
		plain := ladder(newPicture("complex64", 2, raster.Float32, raster.NoAlpha).sized(size[0], size[1]))[0]
		s, err := newSession(options{threads: 1}, openCPU)
		testkit.OK(t, err)
		r, err := suite{patience: 1}.measure(t.Context(), s, plain)
		testkit.OK(t, err)
		if len(r.peers) != 1 || r.peers[0].disagreement != nil {
			t.Errorf("at %v: compared %+v; could not run %+v", size, r.peers, r.absent)
		}
		testkit.OK(t, s.endRow(t.Context()))
		testkit.OK(t, s.close())
	}
}
