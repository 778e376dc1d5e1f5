package codec

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/lzw"
	"encoding/binary"
	"image"
	"io"
	"time"

	"github.com/gpuimg/gpuimg/raster"
)

// The bytes that start GIF's blocks, and the labels of its extensions.
const (
	gifExtension, gifImage, gifTrailer     = 0x21, 0x2c, 0x3b
	gifControl, gifComment, gifApplication = 0xf9, 0xfe, 0xff
)

// Flags of a screen or an image, and of a control extension.
const (
	gifHasPalette, gifInterlaced = 0x80, 0x40
	gifHasClear                  = 1
	gifLeave, gifClear, gifUndo  = 1 << 2, 2 << 2, 3 << 2
)

const (
	gifTick = 10 * time.Millisecond
	// gifLoops and gifProfile name application extensions.
	gifLoops, gifProfile = "NETSCAPE2.0", "ICCRGBG1012"
	// maxLZWInflation is the most pixels that one byte can stand for: 4096 in 12 bits.
	maxLZWInflation = 2731
)

// gifFrame says where a frame's pixels are and what they mean.
type gifFrame struct {
	patch
	palette    []byte
	clearIndex byte // if it blends
	interlaced bool
	codeBits   int
	dataAt     int64
}

// gifReader lists a file's frames first, and then decodes one at a time, which image/gif cannot.
type gifReader struct {
	picture
	file    *io.SectionReader
	in      *bufio.Reader
	err     error // the first, after which reads give zeros
	screen  image.Rectangle
	palette []byte
	list    []gifFrame
	// stored counts the pixels of the frames' areas, and shown those of a screen too, where that is more.
	stored, shown int64
}

func decodeGIF(file *io.SectionReader, l Limits) (picture, error) {
	r := &gifReader{file: file, in: bufio.NewReader(file)}
	r.metadata.Plays, r.details = 1, "palette"
	if err := r.scan(l); err != nil {
		return picture{}, err
	}
	if len(r.list) == 0 || r.screen.Empty() {
		return picture{}, corrupt("the GIF has no picture")
	}
	f := byteFormat(r.screen.Dx(), r.screen.Dy(), r.channels())
	if err := cmp.Or(l.admit(f), l.admitAll(len(r.list), r.shown)); err != nil {
		return picture{}, err
	}
	if r.stored > file.Size()*maxLZWInflation || f.Pixels() > r.stored+sparsePixels {
		return picture{}, errTruncated
	}
	if r.frames = len(r.list); r.frames == 1 {
		r.metadata.Plays, r.list[0].delay = 0, 0
	}
	return (&animation{format: f, shared: r.picture, nextPatch: func(i int) (patch, error) {
		p := r.list[i].patch
		p.load = func() (*raster.Image, error) { return r.load(&r.list[i], f.Channels) }
		return p, nil
	}}).start(l)
}

// take returns the next n bytes, which are valid until the next call.
func (r *gifReader) take(n int) []byte {
	b, err := r.in.Peek(n)
	if r.err = cmp.Or(r.err, err); r.err != nil {
		return make([]byte, n)
	}
	_, _ = r.in.Discard(n) // They are in the buffer.
	return b
}

// blocks copies the data of a run of sub-blocks.
func (r *gifReader) blocks(dst io.Writer) {
	for n := r.take(1)[0]; n > 0; n = r.take(1)[0] {
		_, _ = dst.Write(r.take(int(n))) // It is memory or nothing.
	}
}

func (r *gifReader) takePalette(flags byte) []byte {
	if flags&gifHasPalette == 0 {
		return r.palette
	}
	return bytes.Clone(r.take(6 << (flags & 7)))
}

func gifPoint(b []byte) image.Point {
	return image.Pt(int(binary.LittleEndian.Uint16(b)), int(binary.LittleEndian.Uint16(b[2:])))
}

func (r *gifReader) scan(l Limits) error {
	head := r.take(13)
	r.screen.Max = gifPoint(head[6:])
	r.palette = r.takePalette(head[10])
	var frame gifFrame
	for {
		switch kind := r.take(1)[0]; {
		case r.err != nil || kind == gifTrailer:
			return r.err
		case kind == gifExtension:
			r.takeExtension(&frame)
		case kind == gifImage:
			r.takeImage(frame)
			const entryBytes = 128
			frame, r.held = gifFrame{}, r.held+entryBytes+int64(len(r.list[len(r.list)-1].palette))
			r.err = cmp.Or(r.err, l.hold(r.held))
		case kind != 0: // Some writers end a frame's data twice.
			return corrupt("the GIF has a block of unknown kind")
		}
	}
}

func (r *gifReader) takeExtension(frame *gifFrame) {
	label := r.take(1)[0]
	var body bytes.Buffer
	r.blocks(&body)
	b := body.Bytes()
	if label == gifControl && len(b) >= 4 {
		frame.disposal = map[byte]disposal{gifClear: clearArea, gifUndo: restoreArea}[b[0]&(7<<2)]
		if b[0]&gifHasClear != 0 {
			frame.blends, frame.clearIndex = true, b[3]
		}
		frame.delay = time.Duration(binary.LittleEndian.Uint16(b[1:])) * gifTick
	}
	if label == gifComment {
		r.metadata.tags.Drop("comment")
	}
	if label != gifApplication {
		return
	}
	if loops, ok := bytes.CutPrefix(b, []byte(gifLoops+"\x01")); ok && len(loops) >= 2 {
		// The file counts the plays after the first.
		if r.metadata.Plays = int(binary.LittleEndian.Uint16(loops)); r.metadata.Plays > 0 {
			r.metadata.Plays++
		}
	}
	if profile, ok := bytes.CutPrefix(b, []byte(gifProfile)); ok {
		if r.metadata.ICC = profile; len(profile) > maxProfileBytes {
			r.err = errProfileSize
		}
	}
}

func (r *gifReader) takeImage(frame gifFrame) {
	b := r.take(9)
	frame.area, frame.interlaced = image.Rectangle{Max: gifPoint(b[4:])}.Add(gifPoint(b)), b[8]&gifInterlaced != 0
	frame.palette = r.takePalette(b[8])
	frame.codeBits = int(r.take(1)[0])
	at, _ := r.file.Seek(0, io.SeekCurrent) // A section always knows its place.
	frame.dataAt = at - int64(r.in.Buffered())
	r.blocks(io.Discard)
	if r.err == nil && (frame.palette == nil || frame.area.Empty() || frame.codeBits < 2 || frame.codeBits > 8) {
		r.err = corrupt("a frame of the GIF has no palette, size or code")
	}
	// Viewers enlarge a screen that is too small for the first frame.
	if len(r.list) == 0 {
		r.screen.Max = r.screen.Union(frame.area).Max
	}
	pixels := int64(frame.area.Dx()) * int64(frame.area.Dy())
	r.stored, r.shown = r.stored+pixels, r.shown+max(pixels, int64(r.screen.Dx())*int64(r.screen.Dy()))
	r.list = append(r.list, frame)
}

// channels includes alpha if a frame may leave some of the screen clear.
func (r *gifReader) channels() int {
	bare := r.screen
	for _, f := range r.list {
		if !bare.Empty() && (f.blends || !bare.In(f.area)) {
			return 4
		}
		switch f.disposal {
		case leaveArea:
			bare = image.Rectangle{}
		case clearArea:
			bare = f.area.Intersect(r.screen)
		case restoreArea:
		}
	}
	return 3
}

// load gives an index past the palette opaque black, as in PNG.
func (r *gifReader) load(f *gifFrame, channels int) (*raster.Image, error) {
	table := (&pngHeader{palette: f.palette}).paletteTable()
	if f.blends {
		table[f.clearIndex], channels = [4]byte{}, 4
	}
	var packed bytes.Buffer
	r.in.Reset(io.NewSectionReader(r.file, f.dataAt, r.file.Size()-f.dataAt))
	if r.blocks(&packed); r.err != nil {
		return nil, r.err
	}
	m, expand := raster.New(byteFormat(f.area.Dx(), f.area.Dy(), channels)), lookUp(table, 8, channels)
	indices, row := lzw.NewReader(&packed, lzw.LSB, f.codeBits), make([]byte, m.Width)
	passes := []struct{ first, step int }{{0, 8}, {4, 8}, {2, 4}, {1, 2}}
	if !f.interlaced {
		passes, passes[0].step = passes[:1], 1
	}
	for _, pass := range passes {
		for y := pass.first; y < m.Height; y += pass.step {
			if _, err := io.ReadFull(indices, row); err != nil {
				return nil, corrupt("the GIF's compressed pixels are damaged")
			}
			expand(m.Row(y), row)
		}
	}
	return m, nil
}
