package plot

import (
	"bytes"
	"encoding/xml"
	"image/png"
	"math"
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/internal/testkit"
)

func TestOneSpikeInManySamplesShows(t *testing.T) {
	values := make([]float64, 100_001)
	values[50_000] = 1
	var file bytes.Buffer
	testkit.OK(t, PNG(&file, []Series{{Name: "f", Values: values}}))
	picture, err := png.Decode(&file)
	testkit.OK(t, err)
	if r, _, b, _ := picture.At((left+right)/2, top+10).RGBA(); b < 2*r {
		t.Errorf("red is %d and blue %d where the spike should be", r, b)
	}
}

func TestExtremeCurvesGiveValidSVG(t *testing.T) {
	for _, values := range [][]float64{{0}, {math.Inf(1)}, {1e18, 1e18}, {-math.MaxFloat64, math.MaxFloat64}, {math.MaxFloat64}, {0, 5e-324}, {1, math.Inf(1), 2}} {
		var file bytes.Buffer
		testkit.OK(t, SVG(&file, []Series{{Name: "a < b", First: -3, Values: values}}))
		var drawing struct {
			Texts []string `xml:"text"`
		}
		testkit.OK(t, xml.Unmarshal(file.Bytes(), &drawing))
		if !slices.Contains(drawing.Texts, "a < b") || !slices.Contains(drawing.Texts, "-3") || bytes.Contains(file.Bytes(), []byte("NaN")) {
			t.Errorf("%v: drew %s", values, file.String())
		}
	}
}
