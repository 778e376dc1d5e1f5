package exif

import "github.com/gpuimg/gpuimg/codec/internal/ifd"

// Tag is a tag's number, plus the directory that it stands in.
type Tag uint32

// The directories.
const (
	first Tag = iota << 16
	photo
	gps
	interop
)

func (t Tag) number() uint16 { return uint16(t) }
func (t Tag) directory() Tag { return t &^ 0xffff }

// The tags that are used by name.
const (
	Description  = first + 0x10e
	Make         = first + 0x10f
	Model        = first + 0x110
	Orientation  = first + 0x112
	Artist       = first + 0x13b
	Copyright    = first + 0x8298
	ExposureTime = photo + 0x829a
	FNumber      = photo + 0x829d
	ISO          = photo + 0x8827
	FocalLength  = photo + 0x920a
	Lens         = photo + 0xa434

	modified       = first + 0x132
	taken          = photo + 0x9003
	digitised      = photo + 0x9004
	colourSpace    = photo + 0xa001
	colourRule     = interop + 1 // R03 is how cameras say Adobe RGB
	latitude       = gps + 2
	version        = photo + 0x9000
	photoPointer   = first + 0x8769
	gpsPointer     = first + 0x8825
	interopPointer = photo + 0xa005
	xmpPacket      = first + 0x2bc
	iptcRecords    = first + 0x83bb
	resources      = first + 0x8649
)

// zones gives the tag that holds each date's offset from UTC.
var zones = map[Tag]Tag{modified: photo + 0x9010, taken: photo + 0x9011, digitised: photo + 0x9012}

// The most bytes of text in a tag. With all tags at their limits, a block fits one JPEG segment.
const (
	maxProse = 16000
	maxName  = 255
)

// shape is the type of some tags, and the most values that they keep.
type shape struct {
	kind  ifd.Type
	limit int
	tags  []Tag
}

// allowed is all that is kept. Nothing in it describes the pixels' size or layout, or has room for a picture.
var allowed = [...]shape{
	{ifd.ASCII, maxProse, []Tag{Description, Artist, Copyright}},
	{ifd.ASCII, maxName, []Tag{
		Make, Model, Lens, photo + 0xa433, // the lens's maker
		modified, taken, digitised, zones[modified], zones[taken], zones[digitised],
		photo + 0x9290, photo + 0x9291, photo + 0x9292, // fractions of their seconds
	}},
	{ifd.ASCII, 3, []Tag{colourRule}},
	{ifd.Short, 1, []Tag{
		Orientation, colourSpace, ISO,
		photo + 0x8822, photo + 0x8830, // exposure program, sensitivity type
		photo + 0x9207, photo + 0x9208, photo + 0x9209, // metering, light source, flash
		photo + 0xa402, photo + 0xa403, photo + 0xa405, photo + 0xa406, // exposure mode, white balance, 35 mm focal length, scene
	}},
	{ifd.Long, 1, []Tag{photo + 0x8832}}, // recommended exposure index
	{ifd.Rational, 1, []Tag{
		ExposureTime, FNumber, FocalLength,
		photo + 0x9202, photo + 0x9205, photo + 0x9206, // aperture, widest aperture, subject distance
	}},
	{ifd.SRational, 1, []Tag{photo + 0x9201, photo + 0x9203, photo + 0x9204}}, // shutter speed, brightness, exposure bias
	{ifd.Rational, 4, []Tag{photo + 0xa432}},                                  // the lens's range

	{ifd.Byte, 4, []Tag{gps + 0, gps + 5}},                                                                                           // version, side of sea level
	{ifd.Rational, 3, []Tag{latitude, gps + 4, gps + 7, gps + 20, gps + 22}},                                                         // position, time, destination
	{ifd.Rational, 1, []Tag{gps + 6, gps + 11, gps + 13, gps + 15, gps + 17, gps + 24, gps + 26, gps + 31}},                          // altitude, speed, bearings, errors
	{ifd.ASCII, 1, []Tag{gps + 1, gps + 3, gps + 9, gps + 10, gps + 12, gps + 14, gps + 16, gps + 19, gps + 21, gps + 23, gps + 25}}, // their sides and units
	{ifd.ASCII, maxName, []Tag{gps + 8, gps + 18, gps + 29}},                                                                         // satellites, datum, date
}

// notable names the tags whose loss is worth telling.
var notable = [...]struct {
	tag  Tag
	name string
}{
	{first + 0x14a, "preview"},
	{photo + 0x927c, "maker note"},
	{photo + 0x9286, "comment"},
	{photo + 0xa431, "serial number"},
	{photo + 0xa435, "serial number"},
}
