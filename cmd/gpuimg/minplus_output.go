package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/outfile"
	"github.com/gpuimg/gpuimg/internal/plot"
	"github.com/gpuimg/gpuimg/internal/trace"
	"github.com/gpuimg/gpuimg/minplus"
)

func extensionOf(path string) string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
}

func parseCurveFormat(text string) (string, error) {
	if text != "csv" && text != "npy" {
		return "", errors.New("give csv or npy")
	}
	return text, nil
}

// checkFormats settles OUT's format.
func (j *curveJob) checkFormats() error {
	if j.format == "" {
		j.format = "csv"
		if t, err := codec.ParseType(filepath.Ext(j.outPath)); err == nil && t != codec.NPY {
			return fmt.Errorf("%s: a curve is written as .csv or .npy; for a picture, give --plot", j.outPath)
		} else if err == nil {
			j.format = "npy"
		}
	}
	switch {
	case j.plotPath != "" && !slices.Contains([]string{"png", "svg"}, extensionOf(j.plotPath)):
		return errors.New("--plot: give a name that ends in .png or .svg")
	case filepath.Clean(j.plotPath) == filepath.Clean(j.outPath):
		return errors.New("--plot and OUT name one file; give two")
	}
	return nil
}

// protectTraces refuses to replace an input, or a file that was probably meant as one.
func (j *curveJob) protectTraces() error {
	for _, path := range []string{j.outPath, j.plotPath} {
		info, err := os.Stat(path)
		if j.force || path == standardStream || err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
			continue
		}
		isInput := slices.ContainsFunc(j.inPaths, func(inPath string) bool {
			input, err := os.Stat(inPath)
			if inPath == standardStream {
				input, err = os.Stdin.Stat()
			}
			return err == nil && os.SameFile(info, input)
		})
		if isInput || path == j.outPath && j.looksLikeInput(path) {
			return fmt.Errorf("%s may be a trace and would be replaced by the result; give another name, or --force", path)
		}
	}
	return nil
}

// looksLikeInput reports whether OUT may hold a trace that is not an earlier result. A result is a trace too,
// so nothing tells them apart where OUT follows a lone F of its kind, as G or the match of a wildcard would.
func (j *curveJob) looksLikeInput(path string) bool {
	if len(j.inPaths) == 1 && j.inPaths[0] != standardStream && extensionOf(j.inPaths[0]) == extensionOf(path) {
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	in := bufio.NewReader(file)
	if codec.StartsNPY(in) {
		return j.format != "npy" // this command did not write it
	}
	head, _ := in.Peek(len(trace.Header)) // a shorter file differs from the header
	return string(head) != trace.Header
}

// checkWritable finds out before the work whether a file can be made. It leaves pipes and devices unopened.
func checkWritable(path string) error {
	if info, err := os.Stat(path); path == "" || path == standardStream || err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil
	}
	file, err := outfile.Create(path)
	if err != nil {
		return fault.About(path, err)
	}
	file.Discard()
	return nil
}

func (c *calculation[T]) write(r minplus.Result[T]) error {
	return writeFile(c.cmd, c.outPath, func(sink io.Writer, name string) error {
		if c.format == "npy" {
			return fault.About(name, trace.WriteNPY(sink, r.Values, c.scale, c.integers))
		}
		return fault.About(name, trace.WriteCSV(sink, r.First, r.Values, c.scale))
	})
}

func (c *calculation[T]) draw(r minplus.Result[T]) error {
	if c.plotPath == "" {
		return nil
	}
	names := map[curveOperation][3]string{
		convOperation:     {"f", "g", "f conv g"},
		deconvOperation:   {"f", "g", "f deconv g"},
		envelopeOperation: {"trace", "", "envelope"},
		boundsOperation:   {"arrivals", "service", "envelope of arrivals"},
	}[c.operation]
	// A service curve may rise far past the others, and would flatten them.
	g, top := c.g.Values, max(slices.Max(c.f.Values), slices.Max(r.Values))
	if past := slices.IndexFunc(g, func(v T) bool { return v > top }); past >= 0 && !c.full {
		g = g[:past+1]
	}
	curves := slices.DeleteFunc([]plot.Series{
		{Name: names[0], Values: trace.Floats(c.f.Values, c.scale)},
		{Name: names[1], Values: trace.Floats(g, c.scale)},
		{Name: names[2], Values: trace.Floats(r.Values, c.scale), First: r.First},
	}, func(s plot.Series) bool { return s.Name == "" })
	return writeFile(c.cmd, c.plotPath, func(sink io.Writer, name string) error {
		if extensionOf(c.plotPath) == "svg" {
			return fault.About(name, plot.SVG(sink, curves))
		}
		return fault.About(name, plot.PNG(sink, curves))
	})
}

// printedBound is a bound with its figure as text.
type printedBound struct {
	figure json.Number
	status minplus.Status
}

func printed[T minplus.Number](b minplus.Bound[T], scale int64) printedBound {
	return printedBound{json.Number(trace.AppendValue(nil, b.Value, scale)), b.Status}
}

// figureIf returns the figure if the bound has that status and JSON has a number for it.
func (b printedBound) figureIf(status minplus.Status) *json.Number {
	if b.status != status || strings.HasSuffix(string(b.figure), "inf") {
		return nil
	}
	return &b.figure
}

func (b printedBound) text(unit string) string {
	if b.figure == "1" {
		unit = strings.TrimSuffix(unit, "s")
	}
	switch b.status {
	case minplus.Known:
		return string(b.figure) + unit
	case minplus.Undetermined:
		return fmt.Sprintf("%v (at least %s%s)", b.status, b.figure, unit)
	}
	return b.status.String()
}

func (c *calculation[T]) printBounds(w minplus.Worst[T]) error {
	backlog, delay := printed(w.Backlog, c.scale), printed(w.Delay, 1)
	if c.fTail == minplus.Open {
		c.note(c.cmd, "F's tail is open, so later arrivals could raise the bounds; if the trace is complete, give --f-tail held")
	} else if delay.status == minplus.Undetermined {
		c.note(c.cmd, "G ends before it has served all of F; give more of it, or say what follows it with --g-tail")
	}
	if !c.json {
		return printLines(c.cmd, "backlog: "+backlog.text(""), "delay:   "+delay.text(" slots"))
	}
	return json.NewEncoder(c.cmd.OutOrStdout()).Encode(struct {
		Backlog        *json.Number `json:"backlog"`
		Delay          *json.Number `json:"delay"`
		BacklogStatus  string       `json:"backlog_status"`
		DelayStatus    string       `json:"delay_status"`
		BacklogAtLeast *json.Number `json:"backlog_at_least,omitempty"`
		DelayAtLeast   *json.Number `json:"delay_at_least,omitempty"`
	}{
		backlog.figureIf(minplus.Known), delay.figureIf(minplus.Known), backlog.status.String(), delay.status.String(),
		backlog.figureIf(minplus.Undetermined), delay.figureIf(minplus.Undetermined),
	})
}
