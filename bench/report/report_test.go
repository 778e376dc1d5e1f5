package main

import (
	"encoding/xml"
	"strings"
	"testing"
)

const table = `| Work | gpuimg | Copy | Peers | Differences | Fastest peer / gpuimg | Targets |
|---|--:|--:|---|---|--:|---|
| blur, gray8 64x64 | 0.5 | 0.1 | a 4.00; b 9 | 0 / 0; equal | 8.00x |  |
| blur, RGBA8 varying alpha.png 64x64 | 2.0 (file 1 MB, peak 2 MB) | 0.1 | a 1.00 | equal | 0.50x |  |
| crop rect=1,1,2,2, gray8 64x64 | 3 | 0.1 |  |  |  |  |
`

func TestATableBecomesAMatrixAndAChart(t *testing.T) {
	r, err := parse("a & b", table)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"| a & b | all | 2 | 2.00x | 1 | 0.50x |", "| 64x64 | gray8 | RGBA8.png |",
		"| blur | 0.5, 8.0x | 2.0, **0.50x** |", "| crop rect=1,1,2,2 | 3 |  |",
	} {
		if got := page([]run{r}); !strings.Contains(got, want) {
			t.Errorf("%q is not in\n%s", want, got)
		}
	}
	if err := xml.Unmarshal([]byte(chart([]run{r})), new(struct{})); err != nil {
		t.Error(err)
	}
}

func TestUnsoundTablesAreRefused(t *testing.T) {
	for _, text := range []string{"", strings.Replace(table, "equal", "equal **disagrees**", 1)} {
		if _, err := parse("", text); err == nil {
			t.Errorf("%q passed", text)
		}
	}
}
