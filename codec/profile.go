package codec

import (
	"encoding/binary"
	"strings"
	"unicode/utf16"
)

// ProfileName returns the description in the ICC profile, such as "Display P3", or "" if there is none.
func (m Metadata) ProfileName() string {
	const tableAt, entryBytes = 132, 12
	p := profileBytes(m.ICC)
	table := p.part(tableAt, entryBytes*p.long(tableAt-4))
	for ; len(table) >= entryBytes; table = table[entryBytes:] {
		if string(table[:4]) == "desc" {
			return strings.TrimRight(p.part(table.long(4), table.long(8)).text(), "\x00 ")
		}
	}
	return ""
}

// profileBytes is some of an ICC profile. Reads stop at its end.
type profileBytes []byte

func (p profileBytes) part(at, n int64) profileBytes {
	size := int64(len(p))
	return p[min(at, size):min(at+n, size)]
}

func (p profileBytes) long(at int64) int64 {
	if b := p.part(at, 4); len(b) == 4 {
		return int64(binary.BigEndian.Uint32(b))
	}
	return 0
}

// text decodes version 2's ASCII, or the first of version 4's translations.
func (p profileBytes) text() string {
	if string(p.part(0, 4)) != "mluc" {
		return strings.ToValidUTF8(string(p.part(12, p.long(8))), "?")
	}
	var units []uint16
	for b := p.part(p.long(24), p.long(20)); len(b) >= 2; b = b[2:] {
		units = append(units, binary.BigEndian.Uint16(b))
	}
	return string(utf16.Decode(units))
}
