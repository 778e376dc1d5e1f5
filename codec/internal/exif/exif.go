// Package exif gathers a picture's dates, camera and credits from EXIF, XMP, IPTC and PNG text,
// and rebuilds them as EXIF tags. Damage costs only the tags that it touches, as in viewers.
package exif

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/gpuimg/gpuimg/codec/internal/ifd"
)

// maxTextBytes bounds the XMP, IPTC and text that one Set reads, once inflated. The rest is ignored.
const maxTextBytes = 4 << 20

// source says where a value stood. The greater prevails, wherever it lies in the file.
type source uint8

const (
	fromText source = iota + 1
	fromIPTC
	fromXMP
	fromEXIF
)

type value struct {
	ifd.Field
	source source
}

// Set holds the allowed tags. The zero value is empty, and a change to a copy leaves the original as it was.
type Set struct {
	values    map[Tag]value
	dropped   []string
	textBytes int
	xmpPlace  bool
}

// Field returns a tag's values, or none.
func (s Set) Field(t Tag) ifd.Field { return s.values[t].Field }

// Text returns a tag's text in UTF-8.
func (s Set) Text(t Tag) string { return toUTF8(s.Field(t).Text()) }

// HasLocation reports whether the file states a GPS position, in EXIF or XMP.
func (s Set) HasLocation() bool { return s.xmpPlace || s.Field(latitude).Count() > 0 }

// Dropped names what was seen and not kept.
func (s Set) Dropped() []string { return slices.Clone(s.dropped) }

// Drop notes that something is not kept.
func (s *Set) Drop(name string) {
	if !slices.Contains(s.dropped, name) {
		s.dropped = append(slices.Clip(s.dropped), name)
	}
}

// WithoutColourSpace returns s without the tags that name an RGB space.
func (s Set) WithoutColourSpace() Set {
	s.values = maps.Clone(s.values)
	delete(s.values, colourSpace)
	delete(s.values, colourRule)
	return s
}

// put stores f unless the tag has a value from as good a source, and reports whether it did.
func (s *Set) put(t Tag, f ifd.Field, from source) bool {
	if s.values[t].source >= from || t == Orientation && (f.Int(0) < 1 || f.Int(0) > 8) {
		return false
	}
	values := map[Tag]value{}
	maps.Copy(values, s.values)
	if zone, ok := zones[t]; ok {
		delete(values, zone) // a date from one source must not take the zone of another
	}
	values[t] = value{f, from}
	s.values = values
	return true
}

// structural starts descriptions that state the size and order of pages, and would mislead once those change.
var structural = [...]string{"ImageJ=", `{"shape"`, "shape=", "<?xml", "<OME", "Aperio "}

// putText stores text, cut to its tag's limit.
func (s *Set) putText(t Tag, text string, from source) bool {
	text, _, _ = strings.Cut(text, "\x00")
	if text = strings.TrimSpace(text); text == "" {
		return false
	}
	if t == Description && slices.ContainsFunc(structural[:], func(start string) bool { return strings.HasPrefix(text, start) }) {
		s.Drop("description of the layout")
		return false
	}
	limit := allowed[slices.IndexFunc(allowed[:], func(a shape) bool { return slices.Contains(a.tags, t) })].limit
	if len(text) > limit {
		s.Drop("the end of a long text")
		text = strings.TrimSpace(cut(text, limit))
	}
	return s.put(t, ifd.Text(t.number(), text), from)
}

// cut shortens a longer text to at most n bytes, and splits no character of UTF-8.
func cut(text string, n int) string {
	for least := max(n-utf8.UTFMax+1, 1); n > least && !utf8.RuneStart(text[n]); {
		n--
	}
	return text[:n]
}

// spend returns as much of data as may still be read.
func (s *Set) spend(data []byte) []byte {
	if left := maxTextBytes - s.textBytes; len(data) > left {
		s.Drop("text past the size limit")
		data = data[:left]
	}
	s.textBytes += len(data)
	return data
}

// Fields returns the first directory, with the others under it. It has no orientation, and has a position only if location is set.
func (s Set) Fields(location bool) []ifd.Field {
	lists := map[Tag][]ifd.Field{}
	for _, t := range slices.Sorted(maps.Keys(s.values)) {
		if t != Orientation && (location || t.directory() != gps) {
			lists[t.directory()] = append(lists[t.directory()], s.Field(t))
		}
	}
	link := func(pointer, directory Tag, more ...ifd.Field) {
		if sub := lists[directory]; sub != nil {
			lists[pointer.directory()] = append(lists[pointer.directory()], ifd.Field{Tag: pointer.number(), Sub: append(sub, more...)})
		}
	}
	link(interopPointer, interop)
	link(photoPointer, photo, ifd.Field{Tag: version.number(), Type: ifd.Undefined, Data: []byte("0232")})
	link(gpsPointer, gps)
	return lists[first]
}

// toUTF8 takes what is not UTF-8 for Windows' superset of Latin-1.
func toUTF8(text string) string {
	if !utf8.ValidString(text) {
		text, _ = charmap.Windows1252.NewDecoder().String(text) // every byte has a meaning
	}
	return text
}
