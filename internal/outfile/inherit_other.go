//go:build !unix

package outfile

import (
	"io/fs"
	"os"
)

// inherit gives f the permissions of old.
func inherit(f *os.File, old fs.FileInfo) error { return f.Chmod(old.Mode().Perm()) }
