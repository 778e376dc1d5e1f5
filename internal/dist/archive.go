package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"maps"
	"path"
	"slices"
	"time"
)

// member is one file of an archive.
type member struct {
	name    string
	mode    int64
	content []byte
}

// under returns the files in order, in one folder, with only the program executable.
func (f files) under(folder, program string) []member {
	var members []member
	for _, name := range slices.Sorted(maps.Keys(f)) {
		m := member{path.Join(folder, name), 0o644, f[name]}
		if name == program {
			m.mode = 0o755
		}
		members = append(members, m)
	}
	return members
}

// packTar records no owner, so that an archive says nothing of who made it.
func packTar(members []member) ([]byte, error) {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	w := tar.NewWriter(compressed)
	for _, m := range members {
		if err := w.WriteHeader(&tar.Header{Name: m.name, Mode: m.mode, Size: int64(len(m.content)), ModTime: time.Now().Truncate(time.Second)}); err != nil {
			return nil, err
		}
		if _, err := w.Write(m.content); err != nil {
			return nil, err
		}
	}
	err := errors.Join(w.Close(), compressed.Close())
	return out.Bytes(), err
}

func packZip(members []member) ([]byte, error) {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, m := range members {
		file, err := w.CreateHeader(&zip.FileHeader{Name: m.name, Method: zip.Deflate, Modified: time.Now()})
		if err != nil {
			return nil, err
		}
		if _, err := file.Write(m.content); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return out.Bytes(), err
}
