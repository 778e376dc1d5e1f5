package ifd

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/fault"
)

// File is a TIFF structure that is being read. What would lie past its end gives [io.ErrUnexpectedEOF].
type File struct {
	Layout
	// First is the offset of the first directory.
	First int64

	source io.ReaderAt
	size   int64
}

// Open reads the header of the size bytes in r.
func Open(r io.ReaderAt, size int64) (*File, error) {
	f := &File{source: r, size: size}
	head, err := f.read(0, 4)
	if err != nil {
		return nil, err
	}
	switch string(head) {
	case "II*\x00", "II+\x00", "MM\x00*", "MM\x00+":
		f.Layout = Layout{BigEndian: head[0] == 'M', Big: slices.Contains(head, '+')}
	default:
		return nil, fmt.Errorf("%w: the TIFF header is damaged", fault.ErrCorrupt)
	}
	f.First, err = f.number(int64(f.word()), f.word())
	return f, err
}

// read allocates only once it knows that the file holds the bytes.
func (f *File) read(offset, n int64) ([]byte, error) {
	if offset < 0 || n > f.size-offset {
		return nil, io.ErrUnexpectedEOF
	}
	b := make([]byte, n)
	if got, err := f.source.ReadAt(b, offset); got < len(b) {
		return nil, err
	}
	return b, nil
}

func (f *File) number(offset int64, size int) (int64, error) {
	b, err := f.read(offset, int64(size))
	return f.decode(b), err
}

// Directory is a list of tags whose values are read on demand. Of equal tags, the first counts.
type Directory struct {
	// Next is the offset of the following directory, or 0. The caller must guard against loops.
	Next int64

	file    *File
	entries []byte
}

// Directory reads the directory at offset, which may have up to 65,535 entries.
func (f *File) Directory(offset int64) (*Directory, error) {
	count, err := f.number(offset, f.countBytes())
	if err != nil {
		return nil, err
	}
	if offset < f.HeaderBytes() || count > math.MaxUint16 {
		return nil, fmt.Errorf("%w: a TIFF directory is damaged", fault.ErrCorrupt)
	}
	offset += int64(f.countBytes())
	d := &Directory{file: f}
	if d.entries, err = f.read(offset, count*int64(f.entryBytes())); err != nil {
		return nil, err
	}
	// Some EXIF blocks end without the link.
	if offset += int64(len(d.entries)); offset < f.size {
		d.Next, err = f.number(offset, f.word())
	}
	return d, err
}

// entry is a tag whose value, or the offset of it, is in slot.
type entry struct {
	kind  Type
	count int64
	slot  []byte
}

// find skips entries of unknown type, as TIFF asks.
func (d *Directory) find(tag uint16) entry {
	f := d.file
	for e := range slices.Chunk(d.entries, f.entryBytes()) {
		if f.decode(e[:2]) != int64(tag) {
			continue
		}
		if kind := Type(f.decode(e[2:4])); kind.Size() > 0 {
			return entry{kind, f.decode(e[4:][:f.word()]), e[4+f.word():]}
		}
	}
	return entry{}
}

// Count returns the number of values that tag claims, or 0 if it is absent.
func (d *Directory) Count(tag uint16) int64 { return d.find(tag).count }

// Has reports whether tag has a value.
func (d *Directory) Has(tag uint16) bool { return d.Count(tag) > 0 }

// Field reads the first values of tag, at most limit of them. An absent tag gives a Field with none.
func (d *Directory) Field(tag uint16, limit int) (Field, error) {
	e, f := d.find(tag), d.file
	size := int64(e.kind.Size())
	if e.count > f.size {
		return Field{}, io.ErrUnexpectedEOF
	}
	n := min(e.count, int64(limit)) * size
	field := Field{Tag: tag, Type: e.kind}
	var err error
	if e.count*size <= int64(len(e.slot)) {
		field.Data = slices.Clone(e.slot[:n])
	} else {
		field.Data, err = f.read(f.decode(e.slot), n)
	}
	if f.BigEndian {
		e.kind.swap(field.Data)
	}
	return field, err
}

// Stored returns the bytes of a field that d gave, in the file's order.
func (d *Directory) Stored(f Field) []byte { return d.file.stored(f) }

// Int returns the first value of an integer tag, or otherwise if the tag is absent.
func (d *Directory) Int(tag uint16, otherwise int64) (int64, error) {
	f, err := d.Field(tag, 1)
	if f.Count() == 0 {
		return otherwise, err
	}
	return f.Int(0), err
}

// Ints returns the first values of an integer tag, at most limit of them.
func (d *Directory) Ints(tag uint16, limit int) ([]int64, error) {
	f, err := d.Field(tag, limit)
	values := make([]int64, f.Count())
	for i := range values {
		values[i] = f.Int(i)
	}
	return values, err
}

// Sub reads the directory that tag points to. An absent tag gives an empty one.
func (d *Directory) Sub(tag uint16) (*Directory, error) {
	offset, err := d.Int(tag, 0)
	if offset == 0 {
		return &Directory{file: d.file}, err
	}
	return d.file.Directory(offset)
}
