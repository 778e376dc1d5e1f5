package filter_test

import (
	"errors"
	"image"
	"reflect"
	"strings"
	"testing"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/sparse"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]filter.Chain{
		"gray | edges method=canny high=90":                      {filter.Gray{}, filter.Edges{Method: filter.Canny, Low: filter.Automatic, High: 90}},
		"convolve kernel='1 2; 3 4' anchor=0,1 algo=csr":         {filter.Convolve{Kernel: sparse.NewKernel([]float64{1, 2}, []float64{3, 4}), Anchor: &image.Point{0, 1}, Algo: sparse.CSR}},
		"grey | bilateral radius=2 sigma-space=1 sigma-colour=9": {filter.Gray{}, filter.Bilateral{Radius: 2, SigmaSpace: 1, SigmaColor: 9}},
		"blur":                                {filter.Gaussian{Sigma: 2}},
		" blur\tsigma=0.5|blur\r\n linear ":   {filter.Gaussian{Sigma: 0.5}, filter.Gaussian{Sigma: 2, Linear: true}},
		`blur sigma="3, 0" border='Wrap'`:     {filter.Gaussian{SigmaX: 3, Border: kernels.Wrap}},
		"blur sigma=1,2 sigma=4 linear=false": {filter.Gaussian{Sigma: 4}},
	} {
		got, err := filter.Parse(text)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v; want %+v", text, got, err, want)
		}
	}
}

func TestParseDefaultsYieldToSteps(t *testing.T) {
	got, err := filter.Parser{Defaults: []string{"border=wrap", "radius=3"}}.Parse("blur | blur border=mirror")
	testkit.OK(t, err)
	if want := (filter.Chain{filter.Gaussian{Sigma: 2, Border: kernels.Wrap}, filter.Gaussian{Sigma: 2, Border: kernels.Mirror}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestParseNamesTheMistake(t *testing.T) {
	for text, want := range map[string]string{
		"":                           "empty step",
		"blur |":                     "empty step",
		"blurr":                      `no filter "blurr"; choose from: blur`,
		"blur radius=2":              `no parameter "radius"; choose from: sigma`,
		"blur sigma":                 "as in sigma=2",
		"blur sigma=nan":             `sigma is "nan"`,
		"blur sigma=1,2,3":           "x,y",
		"blur sigma=1,":              "x,y",
		"blur border=clamp":          "reflect, mirror",
		"blur linear=maybe":          "true or false",
		"convolve":                   "kernel is not set",
		"convolve kernel='1 2; 3'":   "row 2",
		"convolve kernel=secret.txt": "only a Parser with Files",
		"convolve kernel=1 anchor=3": "x,y",
		"edges low=-1":               "or auto",
		"gray level=2":               "choose from: none",
		"blur sigma='2":              "never closed",
	} {
		if _, err := filter.Parse(text); !errors.Is(err, fault.ErrParameter) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want a bad parameter with %q", text, err, want)
		}
	}
}
