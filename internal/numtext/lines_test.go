package numtext_test

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/gpuimg/gpuimg/internal/numtext"
)

func TestLinesIgnoreHowBytesArrive(t *testing.T) {
	const text = "\ufeff1 2\r\n\r\n3 # note\r4\n,,\n5\r"
	for _, r := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
		var got []string
		lines := numtext.NewLines(r, 100)
		for lines.Next() {
			got = append(got, string(lines.Text()))
		}
		if want := []string{"1 2", "", "3", "4", "", "5"}; !slices.Equal(got, want) || lines.Number != 6 || lines.Err() != nil {
			t.Errorf("got %q in %d lines, %v", got, lines.Number, lines.Err())
		}
	}
}

func TestFailedReadIsNotTheEnd(t *testing.T) {
	lines := numtext.NewLines(io.MultiReader(strings.NewReader("1 2\n"), iotest.ErrReader(io.ErrClosedPipe)), 100)
	if !lines.Next() || lines.Next() || !errors.Is(lines.Err(), io.ErrClosedPipe) {
		t.Errorf("got %v after line %d", lines.Err(), lines.Number)
	}
}
