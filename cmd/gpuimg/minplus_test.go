package main

import (
	"bytes"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/raster"
)

func withTraces(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"trace.csv": "0\n5\n5\n6\n12\n", "counts.txt": "5 0 1 6", "service.csv": "t,bytes\n0,0\n1,0\n2,3\n3,6\n4,9\n5,12\n", "short.txt": "0 0 3",
		"tenths.txt": strings.Repeat("0.1\n", 30), "big.txt": "0\n9007199254740993\n", "huge.txt": "1000000000000000000\n1\n",
		"wide.csv": "bytes,pkts,drops\n0,0,0\n5,1,0\n9,2,0", "pairs.csv": "0,0\n1,100\n2,200", "vast.txt": "1e308 1.7e308", "sums.txt": "9e306\n9e306", "gaps.txt": "5\n,,\n7",
		"unset.csv": "bytes\n\"\"\n5\n7",
		"about.txt": "about 0\n1\n", "late.csv": "t,v\n1,0\n2,3\n", "gate.txt": "0 0 inf", "thirds.txt": "0 0.3333333333333333 0.6666666666666666",
	} {
		write(t, name, content)
	}
}

func TestMinplusResults(t *testing.T) {
	withTraces(t)
	for line, want := range map[string][2]string{
		"conv trace.csv service.csv":                       {"t,value 0,0 1,0 2,3 3,5 4,6 5,9", "exact for t = 0 to 5"},
		"conv --rate 3 --latency 1 --cumulate counts.txt":  {"t,value 0,0 1,0 2,3 3,5 4,6 5,9 6,12", "exact for t = 0 to 6"},
		"conv --rate 3 --latency 0.5 --explain trace.csv":  {"t,value 0,0 1,1.5 2,4.5 3,6 4,7.5 5,10.5 6,12", "in units of 1/2"},
		"conv --rate 1 --burst 4 --f-tail open trace.csv":  {"t,value 0,0 1,5 2,5 3,6 4,8", "exact for t = 0 to 4"},
		"conv --g-tail window short.txt gate.txt":          {"t,value 0,0 1,0 2,0 3,3 4,3", "the last value holds"},
		"conv --full gate.txt gate.txt":                    {"t,value 0,0 1,0 2,0 3,inf 4,inf", "exact for t = 0 to 2"},
		"deconv trace.csv short.txt":                       {"t,value 2,9 3,12 4,12", "every t from 2 on"},
		"deconv --full counts.txt short.txt":               {"t,value -2,2 -1,5 0,5 1,3 2,6 3,6", "exact for no t"},
		"envelope trace.csv":                               {"t,value 0,0 1,6 2,7 3,7 4,12", "every t from 0 on"},
		"conv --column 1 wide.csv pairs.csv":               {"t,value 0,0 1,5 2,9", "exact"},
		"conv --g-column pkts pairs.csv wide.csv":          {"t,value 0,0 1,1 2,2", "exact"},
		"bounds --rate 010/2 trace.csv":                    {"backlog: 1 delay: 1 slot", ""},
		"envelope gaps.txt":                                {"t,value 0,0 1,2", "line 2 has only separators"},
		"conv --rate 1e-7 short.txt":                       {"t,value 0,0 1,0 2,1e-07", "does not leave within"},
		"conv --rate 0 short.txt":                          {"t,value 0,0 1,0 2,0", "never leaves"},
		"conv vast.txt vast.txt":                           {"", "line 1: too large"},
		"envelope --cumulate sums.txt":                     {"", "line 2: too large"},
		"conv trace.csv wide.csv":                          {"", "--g-column 1 to 3"},
		"envelope --plot nodir/x.png trace.csv":            {"", "nodir"},
		"bounds --rate 1e-400 trace.csv":                   {"", "too small"},
		"bounds --rate 0x10 trace.csv":                     {"", "from 0"},
		"bounds --rate 1/0 trace.csv":                      {"", "from 0"},
		"envelope unset.csv":                               {"t,value 0,0 1,2", "line 2 has only quotes"},
		"envelope big.txt":                                 {"t,value 0,0 1,9007199254740993", "exact"},
		"envelope about.txt":                               {"t,value 0,0", `line 1, "about 0", is taken as a heading`},
		"envelope late.csv":                                {"t,value 0,0 1,3", "at time 1, is taken as t = 0"},
		"envelope thirds.txt":                              {"t,value 0,0 1,0.3333333333333333 2,0.6666666666666666", "rounded to float64"},
		"bounds -q trace.csv service.csv":                  {"backlog: 6 delay: 2 slots", ""},
		"bounds --rate 0.1 --cumulate tenths.txt":          {"backlog: 0 delay: 0 slots", ""},
		"bounds --rate 1/30 --cumulate tenths.txt":         {"backlog: 2 delay: 60 slots", ""},
		"bounds --rate 1e-12 big.txt":                      {"", "too large"},
		"bounds --rate 0 trace.csv":                        {"backlog: 12 delay: unbounded", ""},
		"bounds --g-tail held trace.csv short.txt":         {"backlog: 9 delay: unbounded", ""},
		"bounds trace.csv short.txt":                       {"backlog: undetermined (at least 6) delay: undetermined (at least 2 slots)", "--g-tail"},
		"bounds --json --rate 2.5 trace.csv":               {`{"backlog":3.5,"delay":2,"backlog_status":"known","delay_status":"known"}`, ""},
		"bounds --json --f-tail open --rate 0 -q gate.txt": {"", "must be finite"},
		"bounds --json --f-tail open --rate 0 trace.csv":   {`{"backlog":null,"delay":null,"backlog_status":"undetermined","delay_status":"unbounded","backlog_at_least":12}`, "--f-tail held"},
	} {
		r := gpuimg(t.Context(), nil, strings.Fields("minplus "+line)...)
		if strings.Join(strings.Fields(r.stdout), " ") != want[0] || !strings.Contains(r.stderr, want[1]) || want[1] == "" && r.stderr != "" || (r.status == 0) != (want[0] != "") {
			t.Errorf("%s: got %+v, want %q", line, r, want)
		}
	}
}

func TestMinplusFiles(t *testing.T) {
	withTraces(t)
	for _, cmd := range newMinplusCommand().Commands() {
		succeed(t, strings.TrimPrefix(cmd.Example, "  gpuimg")+" --force")
	}
	array, err := codec.ReadVector(bytes.NewReader(read(t, "out.npy")), 5)
	testkit.OK(t, err)
	if array.Sample != raster.Int64 || !slices.Equal(raster.Samples[int64](array, 0), []int64{5, 6, 9, 12, 12}) {
		t.Errorf("wrote %v: %v", array.Format, raster.Samples[int64](array, 0))
	}
	if r := gpuimg(t.Context(), bytes.NewReader(read(t, "out.csv")), "minplus", "envelope", "-q", "-"); r.stdout != string(read(t, "out.csv")) || r.stderr != "" {
		t.Errorf("the envelope of an envelope is %+v", r)
	}
	if picture := testkit.ReadFile(t, "envelope.png"); picture.Width < 500 {
		t.Errorf("drew %v", picture.Format)
	}
	succeed(t, "minplus bounds --rate 3 --plot bounds.svg trace.csv")
	if !bytes.Contains(read(t, "bounds.svg"), []byte(">service<")) {
		t.Error("the drawing has no legend")
	}
	succeed(t, "minplus envelope --force trace.csv trace.csv")
	if !bytes.Equal(read(t, "trace.csv"), read(t, "out.csv")) {
		t.Error("--force did not replace the trace")
	}
}

func TestMinplusRefusals(t *testing.T) {
	withTraces(t)
	for status, cases := range map[int]map[string]string{
		exitFailed: {
			"envelope counts.txt":                 "counts.txt: line 1: corrupt: the curve decreases from 5 to 0",
			"envelope --cumulate huge.txt":        "huge.txt: line 2: too large: the running total overflows",
			"envelope trace.csv ./trace.csv":      "--force",
			"conv --rate 3 trace.csv service.csv": "--force",
			"conv trace.csv late.csv":             "G starts at t = 0",
			"conv trace.csv missing.csv out.csv":  "missing.csv",
			"conv --rate 1e18 trace.csv":          "too large",
		},
		exitBadUsage: {
			"convolve": "unknown command",
			"deconv --f-tail open trace.csv service.csv": "--full",
			"conv trace.csv":                          "needs G, or --rate",
			"conv - -":                                "standard input",
			"bounds --rate 1 trace.csv service.csv":   "takes 1",
			"bounds --latency 1 trace.csv":            "need --rate",
			"bounds --rate -1 trace.csv":              "from 0",
			"bounds --rate 1 --g-tail held trace.csv": "leave out --g-tail",
			"envelope trace.csv out.png":              "--plot",
			"envelope --plot out.gif trace.csv":       ".png or .svg",
		},
	} {
		for line, want := range cases {
			refuse(t, status, want, strings.Fields("minplus "+line)...)
		}
	}
}

func TestMinplusKeepsSiblingTraces(t *testing.T) {
	withTraces(t)
	write(t, "a1.csv", "t,value\n0,0\n1,4\n")
	write(t, "a2.csv", "t,value\n0,0\n1,9\n")
	write(t, "text.npy", "0 1 2")
	for _, line := range []string{"a1.csv a2.csv", "--format npy a1.csv counts.txt", "a1.csv text.npy"} {
		refuse(t, exitFailed, "--force", strings.Fields("minplus envelope "+line)...)
	}
	for _, out := range []string{"r.csv", "r.npy", "--format npy r.dat"} {
		for range 2 {
			succeed(t, "minplus conv a1.csv a2.csv "+out)
		}
	}
}

func TestLimitCores(t *testing.T) {
	before := runtime.GOMAXPROCS(0)
	restore := limitCores(1)
	during := runtime.GOMAXPROCS(0)
	if restore(); during != 1 || runtime.GOMAXPROCS(0) != before {
		t.Errorf("%d cores became %d and then %d", before, during, runtime.GOMAXPROCS(0))
	}
}
