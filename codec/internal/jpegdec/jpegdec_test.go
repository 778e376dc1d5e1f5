package jpegdec

import (
	"bytes"
	"image"
	"image/jpeg"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/raster"
)

func random() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func noise(rng *rand.Rand, n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(rng.Uint32())
	}
	return b
}

// randomTable leaves some bit patterns without a code.
func randomTable(t *testing.T, rng *rand.Rand, class int) *table {
	definition, free := make([]byte, maxCodeBits), 1
	for i := range maxCodeBits {
		count := min(rng.IntN(2*free), 16)
		definition[i], free = byte(count), 2*free-count
		for _, symbol := range noise(rng, count) {
			definition = append(definition, symbol&[...]byte{0x0f, 0x13, 0xff}[class*(1+rng.IntN(2))])
		}
	}
	built, err := (&code{definition: definition}).build(class)
	if err != nil {
		t.Fatal(err)
	}
	return built
}

func TestSequentialTwins(t *testing.T) {
	rng, valid := random(), 0
	for range 300 {
		dc, ac := randomTable(t, rng, classDC), randomTable(t, rng, classAC)
		var b bitReader
		copy(b.data[:], noise(rng, 2*blockBytes))
		for start := range uint(200) {
			var got, want block
			b.position = start
			wantValid := b.sequential(&want, dc, ac)
			wantEnd := b.position
			b.position = start
			if b.sequentialFast(&got, dc, ac) != wantValid || wantValid && (got != want || b.position != wantEnd) {
				t.Fatalf("got %v to bit %d, want %v to bit %d, valid %v", got, b.position, want, wantEnd, wantValid)
			}
			if wantValid {
				valid++
			}
		}
	}
	if valid < 1000 {
		t.Errorf("only %d blocks were valid", valid)
	}
}

func TestInverseTwins(t *testing.T) {
	const count, stride = 6, 61
	rng := random()
	for trial := range 300 {
		var quantiser block
		blocks := make([]block, count)
		for k := range quantiser {
			quantiser[k] = int16(1 + rng.IntN(9))
			for i := range blocks {
				blocks[i][k] = int16(rng.Uint32()) >> (trial % 16)
			}
		}
		got, want := make([]byte, blockSide*stride), make([]byte, blockSide*stride)
		inverseRowPlain(want, stride, slices.Clone(blocks), &quantiser)
		inverseRow(got, stride, blocks, &quantiser)
		if !bytes.Equal(got, want) || !slices.Equal(blocks, make([]block, count)) {
			t.Fatalf("got %v, want %v and cleared blocks", got, want)
		}
	}
}

func TestDoubleTwins(t *testing.T) {
	rng := random()
	for n := 1; n < 150; n++ {
		near, far, got, want := noise(rng, n+margin), noise(rng, n+margin), make([]byte, 2*n+margin), make([]byte, 2*n)
		double(got, near, far, n, 8, 7)
		if doublePlain(want, near, far, n, 8, 7); !bytes.Equal(got[:2*n], want) {
			t.Fatalf("got %v, want %v", got[:2*n], want)
		}
	}
}

func TestColourTwins(t *testing.T) {
	const n = 1<<18 + 5
	rng := random()
	luma, blue, red, got, want := noise(rng, n), noise(rng, n), noise(rng, n), make([]byte, 3*n), make([]byte, 3*n)
	yCbCr.convert(got, [4][]byte{luma, blue, red})
	if toRGBPlain(want, luma, blue, red); !bytes.Equal(got, want) {
		t.Error("the colours differ")
	}
}

func open(tb testing.TB, file []byte) *Decoder {
	in := bytes.NewReader(file[2:])
	d, err := ReadHeader(in, func(byte, []byte) {})
	if err != nil {
		tb.Fatal(err)
	}
	d.Continue(in)
	return d
}

// Frames of Motion JPEG leave out the standard's codes, which image/jpeg writes in one segment.
func TestCodesMayBeLeftOut(t *testing.T) {
	m := image.NewRGBA(image.Rect(0, 0, 40, 30))
	m.Pix = noise(random(), len(m.Pix))
	var buffer bytes.Buffer
	if err := jpeg.Encode(&buffer, m, nil); err != nil {
		t.Fatal(err)
	}
	file := buffer.Bytes()
	at := bytes.Index(file, []byte{0xff, markerDHT})
	want, errWant := raster.ReadAll(open(t, file))
	got, errGot := raster.ReadAll(open(t, slices.Concat(file[:at], file[at+2+short(file[at+2:]):])))
	if errWant != nil || errGot != nil || !bytes.Equal(got.Pix, want.Pix) {
		t.Errorf("the pixels differ: %v, %v", errGot, errWant)
	}
}

// BenchmarkDecode reads the file that GPUIMG_JPEG names.
func BenchmarkDecode(b *testing.B) {
	file, err := os.ReadFile(os.Getenv("GPUIMG_JPEG"))
	if err != nil {
		b.Skip("set GPUIMG_JPEG to a file")
	}
	row := raster.New(open(b, file).Layout().WithHeight(1))
	for b.Loop() {
		d := open(b, file)
		for range d.height {
			if err := d.ReadRows(row); err != nil {
				b.Fatal(err)
			}
		}
	}
}
