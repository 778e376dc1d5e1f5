package exif

import (
	"bytes"
	"encoding/xml"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuimg/gpuimg/codec/internal/ifd"
)

const (
	spaceRDF  = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
	spaceDC   = "http://purl.org/dc/elements/1.1/"
	spaceTIFF = "http://ns.adobe.com/tiff/1.0/"
	spaceEXIF = "http://ns.adobe.com/exif/1.0/"
	spaceXMP  = "http://ns.adobe.com/xap/1.0/"
)

// properties maps XMP's names, each joined to its namespace, to tags.
var properties = map[string]Tag{
	spaceDC + "rights":             Copyright,
	spaceDC + "creator":            Artist,
	spaceDC + "description":        Description,
	spaceTIFF + "Orientation":      Orientation,
	spaceTIFF + "Make":             Make,
	spaceTIFF + "Model":            Model,
	spaceEXIF + "aux/Lens":         Lens,
	spaceEXIF + "DateTimeOriginal": taken,
	spaceEXIF + "GPSLatitude":      latitude,
	spaceXMP + "CreateDate":        digitised,
	spaceXMP + "ModifyDate":        modified,

	"http://cipa.jp/exif/1.0/LensModel":             Lens,
	"http://ns.adobe.com/photoshop/1.0/DateCreated": taken,
}

// TakeXMP reads a packet as far as it is well formed.
func (s *Set) TakeXMP(packet []byte) { s.parseXMP(s.spend(packet)) }

func (s *Set) parseXMP(packet []byte) {
	if len(packet) == 0 {
		return
	}
	s.Drop("XMP")
	d := xml.NewDecoder(bytes.NewReader(packet))
	for e, ok := nextChild(d); ok; e, ok = nextChild(d) {
		// Anything else is a wrapper, which is entered.
		if e.Name == (xml.Name{Space: spaceRDF, Local: "Description"}) {
			s.takeDescription(d, e)
		}
	}
}

// nextChild returns the next element, unless the current one ends first.
func nextChild(d *xml.Decoder) (xml.StartElement, bool) {
	for {
		token, err := d.Token()
		if e, ok := token.(xml.StartElement); ok {
			return e, true
		}
		if _, ended := token.(xml.EndElement); ended || err != nil {
			return xml.StartElement{}, false
		}
	}
}

// takeDescription skips structures, which describe other things, such as the pictures that this one was made from.
func (s *Set) takeDescription(d *xml.Decoder, description xml.StartElement) {
	for _, a := range description.Attr {
		s.takeProperty(a.Name, a.Value)
	}
	for e, ok := nextChild(d); ok; e, ok = nextChild(d) {
		var p struct {
			Text      string   `xml:",chardata"`
			Ordered   []string `xml:"Seq>li"`
			Unordered []string `xml:"Bag>li"`
			Languages []string `xml:"Alt>li"` // the first is the default
		}
		if d.DecodeElement(&p, &e) != nil {
			return
		}
		p.Languages = p.Languages[:min(len(p.Languages), 1)]
		s.takeProperty(e.Name, joinNames(slices.Concat([]string{p.Text}, p.Ordered, p.Unordered, p.Languages)...))
	}
}

func (s *Set) takeProperty(name xml.Name, text string) {
	switch t, ok := properties[name.Space+name.Local]; {
	case t == latitude:
		s.xmpPlace = true
	case t == Orientation:
		o, _ := strconv.ParseUint(strings.TrimSpace(text), 10, 8) // what is not 1 to 8 is ignored
		s.put(t, ifd.Integers(t.number(), ifd.Short, o), fromXMP)
	case ok:
		s.putProperty(t, text, fromXMP)
	}
}
