package trace

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/lazy"
	"github.com/gpuimg/gpuimg/internal/numtext"
)

// headsTable reports whether names, above a file's only row, are those of columns and not the words of a title.
func (r *textReader) headsTable(names []string) bool {
	switch {
	case names == nil:
		return false
	case r.Column != "" || timeName().MatchString(names[0]):
		return true
	}
	return strings.ContainsAny(r.heading, ",;\t") && (len(names) > 2 || slices.ContainsFunc(names, timeName().MatchString))
}

// checkLoneRow returns an error unless a file's only row is plainly a trace along one line.
func (r *textReader) checkLoneRow(row []byte, names []string) error {
	switch {
	case r.Column != "":
		return fmt.Errorf("%w: the trace is along one line, so it has no column %q; leave out %s", fault.ErrParameter, r.Column, r.columnFlag())
	case len(names) == 2:
		return fmt.Errorf("under %.40q, %.40q may be two samples or a time and a value; give one number to a line, or %s 2", r.heading, row, r.columnFlag())
	case decimalOrPair().Match(row):
		return fmt.Errorf("%.40q may be one number or two; give one number to a line with no thousands separators, or %s", row, commaAdvice)
	case names != nil:
		r.Cautions = append(r.Cautions, fmt.Sprintf("line %d, %.40q, is taken as a title and not as names of columns", r.headingLine, r.heading))
	}
	return nil
}

// gap is the first line of each kind, or 0, among rows that have no numbers but are not blank.
type gap struct{ quoted, separated, tabbed int }

// add takes a line whose text is empty.
func (g *gap) add(lines *numtext.Lines) {
	switch row := lines.Uncommented(); {
	case bytes.ContainsRune(row, '"'):
		g.quoted = cmp.Or(g.quoted, lines.Number)
	case bytes.ContainsAny(row, ",;"):
		g.separated = cmp.Or(g.separated, lines.Number)
	case bytes.ContainsRune(row, '\t') && len(row) == len(lines.Raw()):
		g.tabbed = cmp.Or(g.tabbed, lines.Number)
	}
}

// points finds out what a point means among semicolons, which are written where it may mark thousands.
type points struct {
	semicolons, decimal bool
	doubted             string
	line                int
}

var (
	grouped   = lazy.Regexp(`^[-+−–]?[1-9]\d{0,2}\.\d{3}$`)
	withPoint = lazy.Regexp(`^[-+−–]?\d*\.\d+([eE][-+]?\d+)?$`)
)

// see looks for a cell, in any column, whose point can only be a decimal mark.
func (p *points) see(row []byte, cells [][]byte) {
	if p.semicolons = bytes.ContainsRune(row, ';'); p.semicolons && !p.decimal && bytes.ContainsRune(row, '.') {
		p.decimal = slices.ContainsFunc(cells, func(cell []byte) bool { return withPoint().Match(cell) && !grouped().Match(cell) })
	}
}

// read takes a value from the row last seen.
func (p *points) read(cell []byte, line int) {
	if p.semicolons && !p.decimal && p.line == 0 && grouped().Match(cell) {
		p.doubted, p.line = string(cell), line
	}
}

func (p *points) doubt() (int, error) {
	if p.decimal || p.line == 0 {
		return 0, nil
	}
	return p.line, fmt.Errorf("%q has two readings among semicolons; write %[1]s0 or %s", p.doubted, strings.Replace(p.doubted, ".", "", 1))
}
