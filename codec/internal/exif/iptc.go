package exif

import (
	"bytes"
	"encoding/binary"
)

// TakeResources reads Photoshop's image resources, which hold IPTC records and a thumbnail.
func (s *Set) TakeResources(b []byte) {
	const iptc, oldThumbnail, thumbnail = 0x404, 0x409, 0x40c
	for len(b) > 6 && bytes.HasPrefix(b, []byte("8BIM")) {
		// The name, with its length, and the data are each padded to an even size.
		id, start := binary.BigEndian.Uint16(b[4:]), 6+(int(b[6])+2)&^1+4
		if start > len(b) {
			return
		}
		size := min(int(binary.BigEndian.Uint32(b[start-4:])), len(b)-start)
		switch id {
		case iptc:
			s.takeIPTC(b[start:][:size])
		case oldThumbnail, thumbnail:
			s.Drop("thumbnail")
		}
		b = b[min(start+size+size%2, len(b)):]
	}
}

func (s *Set) takeIPTC(b []byte) {
	const marker, headBytes, application = 0x1c, 5, 2
	const date, clock, byline, copyright, caption = 55, 60, 80, 116, 120
	sets := map[byte][]string{}
	for b = s.spend(b); len(b) >= headBytes && b[0] == marker; {
		s.Drop("IPTC")
		// A size with its top bit set starts binary data, which follows the texts.
		end := headBytes + int(int16(binary.BigEndian.Uint16(b[3:])))
		if end < headBytes || end > len(b) {
			break
		}
		if b[1] == application {
			sets[b[2]] = append(sets[b[2]], string(b[headBytes:end]))
		}
		b = b[end:]
	}
	s.putProperty(Artist, joinNames(sets[byline]...), fromIPTC)
	s.putProperty(Copyright, joinNames(sets[copyright]...), fromIPTC)
	s.putProperty(Description, joinNames(sets[caption]...), fromIPTC)
	if sets[date] != nil {
		s.putProperty(taken, joinNames(sets[date]...)+joinNames(sets[clock]...), fromIPTC)
	}
}
