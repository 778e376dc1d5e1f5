package exif

import (
	"strings"
	"time"
)

const (
	exifLayout = "2006:01:02 15:04:05"
	isoLayout  = "2006-01-02T15:04:05"
	zoneLayout = "-07:00"
)

// dateLayouts are those of EXIF, XMP, IPTC (its date and time joined) and PNG.
var dateLayouts = [...]string{
	exifLayout, isoLayout, "2006-01-02T15:04", time.DateTime, time.DateOnly, "2006:01:02",
	"20060102", "20060102150405", "Mon, 2 Jan 2006 15:04:05", "2 Jan 2006 15:04:05", time.ANSIC,
}

// parseDate returns a date, and its offset from UTC if that is stated.
func parseDate(text string) (date time.Time, zone string, ok bool) {
	text = strings.Replace(strings.TrimSpace(text), " GMT", "Z", 1)
	for _, layout := range dateLayouts {
		for _, suffix := range [...]string{"", "Z07:00", "Z0700", " Z0700", " MST"} {
			date, err := time.ParseInLocation(layout+suffix, text, time.UTC)
			if err != nil {
				continue
			}
			if strings.Contains(suffix, "Z") {
				zone = date.Format(zoneLayout)
			}
			return date, zone, true
		}
	}
	return time.Time{}, "", false
}

// putProperty stores a value that another kind of metadata gives as text.
func (s *Set) putProperty(t Tag, text string, from source) {
	zoneTag, isDate := zones[t]
	if !isDate {
		s.putText(t, toUTF8(text), from)
	} else if date, zone, ok := parseDate(text); ok && s.putText(t, date.Format(exifLayout), from) {
		s.putText(zoneTag, zone, from)
	}
}

// Date returns when the picture was taken, or else digitised, or else changed,
// in ISO 8601. It has an offset from UTC only if the file states one.
func (s Set) Date() string {
	for _, t := range [...]Tag{taken, digitised, modified} {
		if date, _, ok := parseDate(s.Text(t)); ok {
			if zone, err := time.Parse(zoneLayout, s.Text(zones[t])); err == nil {
				return date.Format(isoLayout) + zone.Format(zoneLayout)
			}
			return date.Format(isoLayout)
		}
	}
	return ""
}
