package exif

import (
	"math"
	"strings"

	"github.com/gpuimg/gpuimg/codec/internal/ifd"
)

// TakeDirectory reads the first directory of an EXIF block, or a page of a TIFF file.
func (s *Set) TakeDirectory(d *ifd.Directory) {
	directories := map[Tag]*ifd.Directory{first: d}
	follow := func(pointer, directory Tag) {
		if parent := directories[pointer.directory()]; parent != nil {
			directories[directory], _ = parent.Sub(pointer.number())
		}
	}
	follow(photoPointer, photo)
	follow(gpsPointer, gps)
	follow(interopPointer, interop)
	read := func(t Tag, limit int) ifd.Field {
		if in := directories[t.directory()]; in != nil {
			if f, err := in.Field(t.number(), limit); err == nil {
				return f
			}
		}
		return ifd.Field{}
	}
	for _, a := range allowed {
		for _, t := range a.tags {
			// One more value shows that a text is too long.
			s.takeField(t, a, read(t, a.limit+1))
		}
	}
	for _, n := range notable {
		if read(n.tag, 1).Count() > 0 {
			s.Drop(n.name)
		}
	}
	s.TakeXMP(read(xmpPacket, maxTextBytes).Data)
	s.TakeResources(read(resources, maxTextBytes).Data)
	// Photoshop stores these bytes as if they were numbers.
	s.takeIPTC(d.Stored(read(iptcRecords, maxTextBytes/ifd.Long8.Size())))
}

// takeField keeps f if it can be given the shape that its tag should have.
func (s *Set) takeField(t Tag, want shape, f ifd.Field) {
	switch {
	case f.Count() == 0:
	case want.kind == ifd.ASCII && f.Type.Size() == 1 && t == Copyright:
		// A second string is the editor's copyright.
		photographer, editor, _ := strings.Cut(string(f.Data), "\x00")
		s.putText(t, joinNames(photographer, editor), fromEXIF)
	case want.kind == ifd.ASCII && f.Type.Size() == 1:
		s.putText(t, f.Text(), fromEXIF)
	case want.kind == f.Type:
		f.Data = f.Data[:min(f.Count(), want.limit)*f.Type.Size()]
		s.put(t, f, fromEXIF)
	case (want.kind == ifd.Short || want.kind == ifd.Long) && f.Int(0) > 0 && f.Int(0) <= math.MaxUint16:
		s.put(t, ifd.Integers(t.number(), want.kind, f.Int(0)), fromEXIF)
	case want.kind == ifd.Rational && want.limit == 1 && f.Float(0) > 0:
		s.put(t, ifd.Ratio(t.number(), f.Float(0)), fromEXIF)
	}
}

// joinNames lists those that are not blank, as EXIF lists several artists.
func joinNames(names ...string) string {
	var list []string
	for _, name := range names {
		if name = strings.Trim(name, " \t\r\n\x00"); name != "" {
			list = append(list, name)
		}
	}
	return strings.Join(list, "; ")
}
