package codec_test

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/raster"
)

func TestSkimGivesWhatNextDoesButNoRows(t *testing.T) {
	for name, file := range corpus(t, "image-rs-animations/*") {
		full, err := codec.NewReader(bytes.NewReader(file), codec.Limits{})
		if err != nil {
			continue
		}
		skimmed, err := codec.NewReader(bytes.NewReader(file), codec.Limits{})
		testkit.OK(t, err)
		for err == nil {
			err = full.Next()
			if got := skimmed.Skim(); !errors.Is(got, err) || skimmed.Metadata().Delay != full.Metadata().Delay {
				t.Fatalf("%s: got %v and %v, want %v and %v", name, got, skimmed.Metadata().Delay, err, full.Metadata().Delay)
			}
		}
		if !errors.Is(err, io.EOF) {
			t.Error(name, err)
		}
		checkRefusal(t, name, skimmed.ReadRows(raster.New(skimmed.Layout())), fault.ErrParameter, "Skim")
	}
}
