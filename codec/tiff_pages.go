package codec

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/gpuimg/gpuimg/codec/internal/ifd"
	"github.com/gpuimg/gpuimg/codec/internal/tiff"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

const maxTIFFPages = 1 << 20

var (
	tiffMagics = []string{"II*\x00", "MM\x00*", "II+\x00", "MM\x00+"}

	errCameraRaw = fmt.Errorf("%w: cannot read camera raw files; develop it to TIFF first", fault.ErrUnsupported)
	errTIFFPages = fmt.Errorf("%w: a TIFF may have %d pages; split it", fault.ErrTooLarge, maxTIFFPages)
)

// tiffFile is a TIFF whose pages have been found.
type tiffFile struct {
	*ifd.File
	source *io.SectionReader
	limits Limits
	// pages has the offset of each one's directory. In a stack they share
	// one, and each page's pixels lie planeBytes after the last's.
	pages      []int64
	planeBytes int64
	pixels     int64
	previews   bool
}

// meteredFile counts the bytes that are asked of it.
type meteredFile struct {
	io.ReaderAt
	bytes int64
}

func (m *meteredFile) ReadAt(p []byte, offset int64) (int, error) {
	m.bytes += int64(len(p))
	return m.ReaderAt.ReadAt(p, offset)
}

func decodeTIFF(source *io.SectionReader, l Limits) (p picture, err error) {
	t, meter := &tiffFile{source: source, limits: l}, &meteredFile{ReaderAt: source}
	if t.File, err = ifd.Open(meter, source.Size()); err != nil {
		return p, err
	}
	if err := t.findPages(meter); err != nil {
		return p, err
	}
	if len(t.pages) == 1 {
		if err := t.findPlanes(); err != nil {
			return p, err
		}
	}
	if p, err = t.page(0); err != nil {
		return p, err
	}
	if p.frames = len(t.pages); t.previews {
		p.metadata.tags.Drop("reduced-resolution images or masks")
	}
	return p, l.admitAll(p.frames, t.pixels)
}

// findPages follows the chain of directories.
func (t *tiffFile) findPages(meter *meteredFile) error {
	seen := map[int64]bool{}
	for at := t.First; at != 0; {
		// Directories that overlap would take time without bound.
		if seen[at] || meter.bytes > 8*t.source.Size() {
			return corrupt("the TIFF's directories form a loop or overlap")
		}
		if seen[at] = true; len(seen) > maxTIFFPages {
			return errTIFFPages
		}
		d, err := t.Directory(at)
		if err != nil {
			return err
		}
		if err := t.notePage(&tiffTags{Directory: d}, at); err != nil {
			return err
		}
		at = d.Next
	}
	if len(t.pages) == 0 {
		return corrupt("the TIFF has no full-resolution page")
	}
	return nil
}

// notePage counts a directory as a page unless it is a preview or a mask.
func (t *tiffFile) notePage(d *tiffTags, at int64) error {
	const reducedOrMask, oldReduced = 1 | 4, 2
	preview := d.number(tiffSubfileType, 0)&reducedOrMask != 0 || d.number(tiffOldSubfileType, 0) == oldReduced
	// Where a preview leads and the picture hangs from it, the file is TIFF/EP, as NEF and ARW are.
	hangs := d.Has(tiffSubdirectories) && (preview || !d.Has(tiffWidth))
	if isSensorData(d) || at == t.First && (hangs || t.hasSensorData(d) || t.hasRawMark(d)) {
		return errCameraRaw
	}
	if t.previews = t.previews || preview || d.Has(tiffSubdirectories); !preview {
		side := func(tag uint16) int64 { return int64(min(d.number(tag, 0), raster.MaxSide)) }
		t.pages, t.pixels = append(t.pages, at), min(t.pixels+side(tiffWidth)*side(tiffHeight), math.MaxInt64/2)
	}
	return d.err
}

// hasRawMark looks for what Canon's CR2 and Phase One's IIQ put after the header. Pixels may
// lie there too, so the mark counts only with the maker's name.
func (t *tiffFile) hasRawMark(d *tiffTags) bool {
	var mark [4]byte
	_, _ = t.source.ReadAt(mark[:], 8) // a failure, here or in the name, leaves no match
	field, _ := d.Field(tiffMake, len("Canon"))
	maker := field.Text()
	return maker == "Canon" && string(mark[:]) == "CR\x02\x00" || maker == "Phase" && string(mark[:]) == "IIII"
}

func isSensorData(d *tiffTags) bool {
	photometric := d.number(tiffPhotometric, 0)
	return d.Has(tiffDNGVersion) || photometric == tiffFilterArray || photometric == tiffLinearRaw
}

// hasSensorData looks in d's first few subdirectories.
func (t *tiffFile) hasSensorData(d *tiffTags) bool {
	offsets, _ := d.Ints(tiffSubdirectories, 4) // damage there leaves the page readable
	return slices.ContainsFunc(offsets, func(at int64) bool {
		sub, err := t.Directory(at)
		return err == nil && isSensorData(&tiffTags{Directory: sub})
	})
}

// findPlanes adds the pages of a stack that has one directory, with its uncompressed planes end to end.
func (t *tiffFile) findPlanes() error {
	h, err := t.header(0)
	if err != nil {
		return err
	}
	planes := claimedPlanes(h)
	switch {
	case h.tags.err != nil || planes <= 1:
		return h.tags.err
	case h.Compression != tiff.Uncompressed && h.tags.Has(tiffMetaMorphPlanes):
		return fmt.Errorf("%w: cannot read a compressed MetaMorph stack; save it as plain TIFF", fault.ErrUnsupported)
	case h.Compression != tiff.Uncompressed:
		return nil // another program saved one plane, and copied the description
	case planes > maxTIFFPages:
		return errTIFFPages
	}
	t.planeBytes = h.Bytes()
	if planes > (t.source.Size()-h.Offsets[0])/t.planeBytes {
		return corrupt(fmt.Sprintf("the TIFF is too short for the %d planes that it describes; copy it again, or remove a stale description with `tiffset -u 270`", planes))
	}
	t.pages, t.pixels = slices.Repeat(t.pages, int(planes)), t.pixels*planes
	return nil
}

// claimedPlanes returns the length of a stack as MetaMorph, ImageJ or tifffile states it.
func claimedPlanes(h *tiffHeader) int64 {
	const descriptionBytes = 1 << 16
	description := h.tags.field(tiffDescription, descriptionBytes).Text()
	if match := regexp.MustCompile(`(?s)^ImageJ=.*?\nimages=(\d+)`).FindStringSubmatch(description); match != nil {
		planes, _ := strconv.ParseInt(match[1], 10, 64) // too many digits give the largest value
		return planes
	}
	var array struct {
		Shape     []float64
		Truncated bool
	}
	if json.Unmarshal([]byte(description), &array) != nil || !array.Truncated {
		return h.tags.Count(tiffMetaMorphPlanes)
	}
	samples := 1.0
	for _, n := range array.Shape {
		samples = min(samples*max(n, 0), 1<<62)
	}
	return int64(samples) / (h.format.Pixels() * int64(h.Samples))
}

func (t *tiffFile) header(page int) (*tiffHeader, error) {
	d, err := t.Directory(t.pages[page])
	if err != nil {
		return nil, err
	}
	h := &tiffHeader{tags: &tiffTags{Directory: d}, Storage: tiff.Storage{BigEndian: t.BigEndian}}
	err = h.read(t.limits)
	if err := cmp.Or(h.tags.err, err); err != nil {
		return nil, err
	}
	for i := range h.Offsets {
		h.Offsets[i] += int64(page) * t.planeBytes
	}
	return h, h.Check(t.source.Size())
}

func (t *tiffFile) page(i int) (picture, error) {
	h, err := t.header(i)
	if err != nil {
		return picture{}, err
	}
	stored := tiff.NewRows(&h.Storage, t.source)
	p := picture{
		rows: &tiffReader{Format: h.format, header: h, stored: stored}, held: stored.HeldBytes(),
		bilevel: h.Bits*h.Samples == 1 && h.photometric != tiffPaletted, details: h.details(t.Big),
	}
	if i+1 < len(t.pages) {
		p.next = func() (picture, error) { return t.page(i + 1) }
	}
	err = p.takeDirectory(h.tags.Directory)
	return p, err
}
