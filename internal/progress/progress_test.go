package progress

import (
	"strings"
	"testing"
	"time"
)

func TestBar(t *testing.T) {
	var terminal, file strings.Builder
	for _, b := range []*Bar{{out: &terminal, start: time.Now()}, New(&file)} {
		b.Set(0.5)
		b.Clear()
	}
	lines := strings.Split(terminal.String(), "\r")
	if len(lines) != 4 || !strings.HasPrefix(lines[1], "[===============               ]  50%") || lines[2] != strings.Repeat(" ", len(lines[1])) {
		t.Errorf("drew %q", lines)
	}
	if file.Len() > 0 {
		t.Errorf("drew %q on a file", file.String())
	}
}
