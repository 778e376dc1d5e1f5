package filter_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gpuimg/gpuimg/filter"
)

// FuzzParse wants a chain, or an error of one line.
func FuzzParse(f *testing.F) {
	f.Add(`blur sigma=2 | blur sigma="8,0" border=wrap linear`)
	for _, entry := range filter.Catalogue() {
		params, _ := entry.New()
		f.Add(entry.Name)
		for _, p := range params {
			f.Add(entry.Name + " " + p.Name + "=3")
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		chain, err := filter.Parse(text)
		if err == nil && (len(chain) == 0 || slices.Contains(chain, nil)) || err != nil && strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, %q", chain, err)
		}
	})
}
