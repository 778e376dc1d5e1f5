package ifd

import (
	"cmp"
	"slices"
)

// Header returns the start of a file whose first directory is at offset first.
func (l Layout) Header(first int64) []byte {
	b := []byte("II")
	if l.BigEndian {
		b = []byte("MM")
	}
	if l.Big {
		b = l.appendNumber(l.appendNumber(l.appendNumber(b, 43, 2), 8, 2), 0, 2)
	} else {
		b = l.appendNumber(b, 42, 2)
	}
	return l.appendNumber(b, first, l.word())
}

// Link returns a pointer to the directory at offset next, and where it lies within a directory of so many fields.
func (l Layout) Link(fields int, next int64) (pointer []byte, within int64) {
	return l.appendNumber(nil, next, l.word()), int64(l.countBytes() + fields*l.entryBytes())
}

// Encode returns a directory for the even offset at, followed by its long values and subdirectories.
// It sorts the fields. next is the offset of the following directory, or 0. The length is even,
// and depends on neither at nor next. The caller must see that offsets fit the layout.
func (l Layout) Encode(fields []Field, at, next int64) []byte {
	link, within := l.Link(len(fields), next)
	valuesAt := at + within + int64(len(link))
	b := l.appendNumber(nil, int64(len(fields)), l.countBytes())
	var values []byte
	for _, f := range slices.SortedStableFunc(slices.Values(fields), func(a, b Field) int { return cmp.Compare(a.Tag, b.Tag) }) {
		if f.Sub != nil {
			offset := valuesAt + int64(len(values))
			values = append(values, l.Encode(f.Sub, offset, 0)...)
			f = Integers(f.Tag, l.OffsetType(), offset)
		}
		data := l.stored(f)
		b = l.appendNumber(l.appendNumber(b, int64(f.Tag), 2), int64(f.Type), 2)
		b = l.appendNumber(b, int64(f.Count()), l.word())
		if len(data) <= l.word() {
			b = append(append(b, data...), make([]byte, l.word()-len(data))...)
			continue
		}
		b = l.appendNumber(b, valuesAt+int64(len(values)), l.word())
		values = append(append(values, data...), make([]byte, len(data)%2)...)
	}
	return slices.Concat(b, link, values)
}

// Block returns a whole structure with one directory, as EXIF is.
func (l Layout) Block(fields []Field) []byte {
	return append(l.Header(l.HeaderBytes()), l.Encode(fields, l.HeaderBytes(), 0)...)
}
