package trace

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/internal/testkit"
)

// FuzzRead wants an error of one line, or numbers that come back the same from CSV.
func FuzzRead(f *testing.F) {
	var vector bytes.Buffer
	testkit.OK(f, codec.WriteVector(&vector, []int64{1, 2}))
	for _, file := range []string{"0 2.5 inf", "# note\nt,\"v\"\n0,1\n1,2e3\n", "9:59:59;0\n10:00:00;2,5", "2024-12-31 23:59:59\t7", vector.String()} {
		f.Add(file, "", false, false)
		f.Add(file, "2", true, true)
	}
	f.Fuzz(func(t *testing.T, file, column string, ignoreTime, decimalComma bool) {
		got, err := Read(strings.NewReader(file), Options{Column: column, IgnoreTime: ignoreTime, DecimalComma: decimalComma})
		if err != nil {
			if strings.Contains(err.Error(), "\n") {
				t.Errorf("got %q", err)
			}
			return
		}
		if slices.ContainsFunc(got.Real, math.IsNaN) || got.Whole != nil && len(got.Whole) != len(got.Real) {
			t.Fatalf("got %+v", got)
		}
		var saved bytes.Buffer
		testkit.OK(t, WriteCSV(&saved, 0, got.Real, 1))
		if again, err := Read(&saved, Options{}); err != nil || !slices.Equal(again.Real, got.Real) {
			t.Errorf("%v came back as %+v, %v", got.Real, again, err)
		}
	})
}
