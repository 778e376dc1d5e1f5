package trace

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/minplus"
	"github.com/gpuimg/gpuimg/raster"
)

func array[T raster.Number](t *testing.T, values ...T) string {
	var file bytes.Buffer
	testkit.OK(t, codec.WriteVector(&file, values))
	return file.String()
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, file := range []string{
		"0\n2.5\n7\n", "0 2.5 7", "0,2.5,7\n", "0;2,5;7", "\ufeffbytes\r\n0\r\n\r\n2.5\r\n7", "# made today\n0\n2.5 # peak\n7\n\n",
		"t,value\n0,0\n1,2.5\n2,7\n", "Link 4, morning\n\n\"time (s)\",\"bytes sent\"\n1,0\n2,2.5\n3,7\n,\n", "2024 traffic log\n0\n2.5\n7",
		"Zeit;Bytes\n0;0\n1;2,5\n2;7\n", "0\t0\n1\t2,5\n2\t7", "value,t\n0,0\n2.5,1\n7,2", ",bytes\n0,0\n1,2.5\n2,7", ",0\n0,0\n1,2.5\n2,7",
		"time,bytes\n2024-12-31 23:59:59,0\n2025-01-01T00:00:00,2.5\n2025-01-01T00:00:01Z,7", "9:59:59;0\n10:00:00;2,5\n10:00:01;7",
		"bytes\n\"0\"\n\"2,5\"\n\"7\"\n", "bytes\n0 2.5 7", "Bytes per slot\n0 2.5 7",
		"0;0.000\n1;2.500\n2;7.000", "t,v\n0,0\n\"\"\n1,2.5\n,,\n2,7", "0\n,,\n2.5\n7\n\"\"\n",
		"0.000000000000000000e+00\n2.500000000000000000e+00\n7.000000000000000000e+00\n", array[float32](t, 0, 2.5, 7),
	} {
		if got, err := Read(strings.NewReader(file), Options{}); err != nil || !slices.Equal(got.Real, []float64{0, 2.5, 7}) {
			t.Errorf("%q: got %v, %v", file, got, err)
		}
	}
}

func TestDecimalCommaAlone(t *testing.T) {
	if got, err := Read(strings.NewReader("bytes\n0,5\n1\n1,250"), Options{DecimalComma: true}); err != nil || !slices.Equal(got.Real, []float64{0.5, 1, 1.25}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestColumnsAndWholeNumbers(t *testing.T) {
	want := []int64{-3, 1<<53 + 1}
	for file, o := range map[string]Options{
		"t,in,out\n0,1,-3\n1,2,9007199254740993": {Column: "Out"},
		"step,time\n-3,0\n9007199254740993,1":    {Column: "step"},
		"5 -3 1\n9 9007199254740993 1":           {Column: "2"},
		"t,v\n0,-3\n60,9007199254740993":         {IgnoreTime: true},
		array(t, want...):                        {},
	} {
		if got, err := Read(strings.NewReader(file), o); err != nil || !slices.Equal(got.Whole, want) {
			t.Errorf("%q: got %v, %v", file, got, err)
		}
	}
}

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	for file, want := range map[string]string{
		"":                                       "line 1: corrupt: the file is empty",
		"t;b\n0;900\n1;1.200\n2;3.500\n":         "line 3: corrupt: \"1.200\" has two readings",
		"1,500":                                  "one number or two",
		"0,5\n":                                  "one number or two",
		"bytes\n5\n\"\"\n7\n":                    "line 3: corrupt: the row has only quotes",
		"2024-01-01,5\n2024-01-02,7":             "--ignore-time",
		"12:00,5\n12:01,7":                       "--ignore-time",
		"2024-01-01 12:00,5\n2024-01-01 12:01,7": "steps by 60",
		"my counts\n5 7":                         "two samples or a time and a value",
		"t,value\n":                              "no row starts with a number",
		"NaN\n1\n":                               "line 1: corrupt: \"NaN\" is not finite",
		"bytes\n#N/A\n1\n":                       "line 2",
		"t,v\n0,\n1,\n":                          "line 2: corrupt: the row has one cell",
		"０\n1\n":                                 "line 1",
		"1O\n11\n":                               "line 1",
		"1\n\n2\nnan\n":                          "line 4",
		"1\n1e999\n":                             "line 2: corrupt: \"1e999\" is out of range",
		"1\n9223372036854775808\n":               "line 2: too large",
		"t,v\n0,1\n1,2\n3,4\n":                   "line 4: unsupported: the time steps are uneven",
		"t,v\n0,1\n0.5,2\n":                      "steps by 0.5, not 1; give --ignore-time",
		"t,a,b\n0,1,2\n1,2,3\n":                  "--column 1 to 3, or one of t, a, b",
		"0,5\n2,25\n":                            "decimal marks",
		"1,000\n2,000\n":                         "two",
		"0;1,250\n1;2,500\n":                     "two readings",
		"bytes\n0,5\n1,25\n":                     "line 2: corrupt: under the one name",
		"0,1\n1\n":                               "line 2: corrupt: the row has 1 cells",
		"t,v\n0,1\n1,2\nTotal,3\n":               "line 4",
		array(t, 1, math.NaN()):                  "index 1: corrupt: NaN",
		array[uint64](t, 1, math.MaxUint64):      "index 1: too large",
		array[int64](t, minplus.MaxWhole+1):      "index 0: too large",
		array[int32](t, 1, 2, 3)[:130]:           "ends early",
		shaped(t, "(2, 3), }"):                   "not a vector",
		shaped(t, "(0,), }"):                     "empty",
		shaped(t, "(99999999999999999,), }"):     "give at most",
	} {
		if _, err := Read(strings.NewReader(file), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
}

func shaped(t *testing.T, shape string) string {
	const old = "(1,), }"
	return strings.Replace(array[uint8](t, 1), old+strings.Repeat(" ", len(shape)-len(old)), shape, 1)
}

func TestDenominator(t *testing.T) {
	for file, want := range map[string]int64{"1 2e3 inf": 1, "0.1 0.25 -inf": 100, "1e-15 0": 1e15, "0.30000000000000004": 0, "1e14 0.01": 0, "1e300": 0} {
		read, err := Read(strings.NewReader(file), Options{})
		testkit.OK(t, err)
		if got, ok := read.Denominator(); ok != (want != 0) || ok && got != want {
			t.Errorf("%q: got %d, %v; want %d", file, got, ok, want)
		}
	}
}

func TestAColumnIsNeverIgnored(t *testing.T) {
	for _, file := range []string{"t,in\n0,1\n1,2", "1\n2", "1", "1 2 3", array(t, 1.0, 2)} {
		if _, err := Read(strings.NewReader(file), Options{Column: "nosuch"}); err == nil || !strings.Contains(err.Error(), `no column "nosuch"`) {
			t.Errorf("%q: got %v", file, err)
		}
	}
}

func TestFloatsThatCouldOverflow(t *testing.T) {
	read, err := Read(strings.NewReader(array(t, math.Inf(-1), 1e307, 1e308)), Options{})
	testkit.OK(t, err)
	if _, err := read.Summable(); err == nil || !strings.Contains(err.Error(), "index 2: too large") {
		t.Errorf("got %v", err)
	}
}
