package codec

import (
	"strings"
	"time"

	"github.com/gpuimg/gpuimg/codec/internal/exif"
)

// Tags are the main facts that a file states about its picture, in EXIF, XMP, IPTC or
// PNG text. Text is UTF-8. A zero value means unstated.
type Tags struct {
	// Date is when the picture was taken, or else digitised, or else changed, as in
	// "2024-05-06T07:08:09+02:00". It has an offset from UTC only if the file states one.
	Date string
	// Camera is the make and the model.
	Camera, Lens                   string
	Artist, Copyright, Description string
	Exposure                       time.Duration
	// FocalLength is in millimetres.
	FNumber, FocalLength float64
	ISO                  int
	// HasLocation says that there is a GPS position. See [Options.KeepLocation].
	HasLocation bool
	// Orientation is EXIF's, from 1 to 8. A [Reader] has already applied it.
	Orientation int
}

// Tags returns the main tags of the file that m was read from.
func (m Metadata) Tags() Tags {
	s := m.tags
	maker, camera := s.Text(exif.Make), s.Text(exif.Model)
	// Many models start with the maker's name, or its first word.
	if brand, _, _ := strings.Cut(maker, " "); !strings.HasPrefix(camera, brand) {
		camera = strings.TrimSpace(maker + " " + camera)
	}
	return Tags{
		Date: s.Date(), Camera: camera, Lens: s.Text(exif.Lens),
		Artist: s.Text(exif.Artist), Copyright: s.Text(exif.Copyright), Description: s.Text(exif.Description),
		Exposure: time.Duration(s.Field(exif.ExposureTime).Float(0) * float64(time.Second)),
		FNumber:  s.Field(exif.FNumber).Float(0), FocalLength: s.Field(exif.FocalLength).Float(0),
		ISO: int(s.Field(exif.ISO).Int(0)), HasLocation: s.HasLocation(), Orientation: int(s.Field(exif.Orientation).Int(0)),
	}
}

// Dropped names what the file's header holds that no [Writer] keeps, such as "thumbnail" and "maker note".
func (m Metadata) Dropped() []string { return m.tags.Dropped() }
