package trace

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/lazy"
	"github.com/gpuimg/gpuimg/internal/numtext"
	"github.com/gpuimg/gpuimg/minplus"
)

const (
	longestLine  = 64 << 20
	mostHeadings = 100
)

// textReader builds a trace from rows of cells.
type textReader struct {
	Trace
	Options
	lines   *numtext.Lines
	numbers numtext.Numbers
	cells   [][]byte
	// heading is the last line of words above the numbers.
	heading     string
	headingLine int
	// gap is the empty rows just before the last line read.
	gap    gap
	points points
}

var (
	decimalOrPair = lazy.Regexp(`^-?\d+,\d+$`)
	endsInNumber  = lazy.Regexp(`(^|\PL)\d+"?$`)
)

func readText(in io.Reader, o Options) (*Trace, error) {
	r := textReader{Options: o, lines: numtext.NewLines(in, longestLine), numbers: numtext.Numbers{Bits: 64, Limit: math.MaxFloat64}}
	r.Whole = []int64{}
	first, err := r.skipHeadings()
	if err != nil {
		return nil, err
	}
	firstLine := r.lines.Number
	cells, err := r.split(first)
	if err != nil {
		return nil, at(firstLine, err)
	}
	if len(cells) == 1 && r.gap.quoted > 0 {
		r.Cautions = append(r.Cautions, fmt.Sprintf("line %d has only quotes, and is not taken as the first slot; if it is, write a number there", r.gap.quoted))
	}
	names, next := columnNames(r.heading, len(cells)), r.next()
	switch {
	case len(cells) == 2 && o.Column == "" && columnNames(r.heading, 1) != nil && decimalOrPair().Match(first):
		err = at(firstLine, fmt.Errorf("under the one name %.40q, %q may be one number or two; give --decimal-comma, or name both columns", r.heading, first))
	case len(cells) == 1 && slices.ContainsFunc(columnNames(r.heading, 2), timeName().MatchString):
		err = at(firstLine, fmt.Errorf("the row has one cell under the two names %.40q; give each row a time and a value", r.heading))
	case next == nil && len(cells) > 1 && !r.headsTable(names):
		err = cmp.Or(at(firstLine, r.checkLoneRow(first, names)), r.readRow(cells, firstLine))
	default:
		err = r.readTable(cells, firstLine, next, names)
	}
	if err := cmp.Or(r.lines.Err(), err, at(r.numbers.Doubt()), at(r.points.doubt())); err != nil {
		return nil, err
	}
	if len(cells) == 1 && endsInNumber().MatchString(r.heading) {
		r.Cautions = append(r.Cautions, fmt.Sprintf("line %d, %.40q, is taken as a heading and not as a sample", r.headingLine, r.heading))
	}
	return &r.Trace, nil
}

// at puts a line's number and, unless it has one, a kind in front of err.
func at(line int, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fault.ErrTooLarge) || errors.Is(err, fault.ErrParameter) || errors.Is(err, fault.ErrUnsupported):
		return fmt.Errorf("line %d: %w", line, err)
	}
	return fmt.Errorf("line %d: %w: %w", line, fault.ErrCorrupt, err)
}

// next returns the next line that is not empty, or nil.
func (r *textReader) next() []byte {
	r.gap = gap{}
	for r.lines.Next() {
		if text := r.lines.Text(); len(text) > 0 {
			return text
		}
		r.gap.add(r.lines)
	}
	return nil
}

// A row starts with a number, or with what stands where one is missing: skipping that would shift the trace by a slot.
// A title may start with a number too, but then a space and a word follow.
var (
	startsRow   = lazy.Regexp(`(?i)^[\s,;"']*([-+−–$€£(]*[.,]?\p{Nd}|[-+−–]?(nan|inf|infinity|∞|n/?a|null|none|-|\?)([,;"'\t]|$| +[-+\d])|#)`)
	startsTitle = lazy.Regexp(`^"?[\d-]+ +\pL+ +\pL|^,0$`)
)

func (r *textReader) skipHeadings() ([]byte, error) {
	for range mostHeadings {
		text := r.next()
		if text == nil {
			break
		}
		if start := text[:min(len(text), 100)]; startsRow().Match(start) && !startsTitle().Match(start) {
			return bytes.Clone(text), nil
		}
		r.heading, r.headingLine = string(text), r.lines.Number
	}
	cause := errors.New("the file is empty; give one number to a line")
	if r.heading != "" {
		cause = fmt.Errorf("no row starts with a number, not even %.40q; give one number to a line, or a time and a number", r.heading)
	}
	return nil, cmp.Or(r.lines.Err(), at(max(r.headingLine, 1), cause))
}

func (r *textReader) split(text []byte) (_ [][]byte, err error) {
	if r.DecimalComma {
		if bytes.Contains(text, []byte(".")) {
			return nil, errors.New("the row has a point, but commas are the decimal marks; write no thousands separators")
		}
		text = bytes.ReplaceAll(text, []byte(","), []byte("."))
	}
	r.cells, err = numtext.Cells(r.cells[:0], stampAsSeconds(text), minplus.MaxLength)
	if !r.DecimalComma {
		r.points.see(text, r.cells)
	}
	return r.cells, err
}

// readRow reads a trace that is written along one line.
func (r *textReader) readRow(cells [][]byte, line int) error {
	for _, cell := range cells {
		if err := r.add(cell, line); err != nil {
			return at(line, err)
		}
	}
	return nil
}

// readTable reads rows: the first, which has been split, the second, and the rest.
func (r *textReader) readTable(cells [][]byte, line int, text []byte, names []string) error {
	t, err := newTable(len(cells), names, r.Options)
	var skipped gap
	var row []byte // outlives the reading of the next line
	for err == nil {
		if err = cmp.Or(t.check(cells, &r.numbers, line), r.add(cells[min(t.value, len(cells)-1)], line)); err != nil || text == nil {
			break
		}
		if t.time < 0 {
			if r.gap.quoted > 0 {
				return at(r.gap.quoted, errors.New("the row has only quotes, and may be a missing value or no slot; write a number there, or remove the row"))
			}
			skipped.separated, skipped.tabbed = cmp.Or(skipped.separated, r.gap.separated), cmp.Or(skipped.tabbed, r.gap.tabbed)
		}
		line, row = r.lines.Number, append(row[:0], text...)
		cells, err = r.split(row)
		text = r.next()
	}
	if t.columns > 1 {
		skipped.separated = cmp.Or(skipped.separated, skipped.tabbed)
	}
	if skipped.separated > 0 {
		r.Cautions = append(r.Cautions, fmt.Sprintf("line %d has only separators, and such rows are not taken as slots; if it is one, write a number there", skipped.separated))
	}
	r.Start = t.start
	return at(line, err)
}

var infinite = lazy.Regexp(`(?i)^[-+]?inf(inity)?$`)

func (r *textReader) add(cell []byte, line int) error {
	if len(r.Real) == minplus.MaxLength {
		return fmt.Errorf("%w: a trace may have %d samples; use longer slots", fault.ErrTooLarge, minplus.MaxLength)
	}
	var n int64
	var v float64
	var err error
	switch {
	case isInteger(cell):
		if n, err = strconv.ParseInt(string(cell), 10, 64); err != nil || !fits(n) {
			return fmt.Errorf("%w: %s", minplus.ErrOverflow, overflows)
		}
		v = float64(n)
	case cell[len(cell)-1] > '9' && infinite().Match(cell):
		v, err = strconv.ParseFloat(string(cell), 64)
		n = wholeInfinity(v)
	default:
		v, err = r.numbers.Parse(cell, line)
		r.points.read(cell, line)
		r.Whole = nil
	}
	if r.Whole != nil {
		r.Whole = append(r.Whole, n)
	}
	r.Real, r.Trace.lines = append(r.Real, v), append(r.Trace.lines, line)
	return err
}

func isInteger(cell []byte) bool {
	for i, c := range cell {
		if (c < '0' || c > '9') && (i > 0 || len(cell) == 1 || c != '-' && c != '+') {
			return false
		}
	}
	return true
}
