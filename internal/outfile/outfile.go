// Package outfile writes a file so that a failure leaves what was there before.
package outfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// maxLinks is the longest chain of symbolic links followed, as on Linux.
const maxLinks = 40

// File is output that takes its name on Commit. Errors name the path given to Create.
type File struct {
	file   *os.File
	path   string
	target string // path with links followed; empty when file is written directly
}

// Create starts a temporary file beside path, or beside the file that path links to.
// An existing file must be writable, and hands on its permissions and, where the
// system allows, its owner. A new one gets 0666 less the umask. Devices and pipes
// are written directly.
func Create(path string) (*File, error) {
	f := &File{path: path}
	if err := f.open(); err != nil {
		return nil, f.named(err)
	}
	return f, nil
}

func (f *File) open() (err error) {
	// Whoever holds such a descriptor open would never see a replacement.
	if f.path == "/dev/stdout" || strings.HasPrefix(f.path, "/dev/fd/") {
		f.file, err = os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND, 0)
		return err
	}
	// Opening asks the system itself whether this user may write the file.
	existing, err := os.OpenFile(f.path, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) && f.path != "" {
		return f.openTemporary(0o666)
	}
	if err != nil {
		return err
	}
	old, err := existing.Stat()
	if err == nil && !old.Mode().IsRegular() {
		f.file = existing
		return nil
	}
	if err := errors.Join(err, existing.Close()); err != nil {
		return err
	}
	return f.openReplacement(old)
}

// openReplacement keeps the new file private until it has old's owner.
func (f *File) openReplacement(old fs.FileInfo) error {
	if err := f.openTemporary(old.Mode() & 0o600); err != nil {
		return err
	}
	err := inherit(f.file, old)
	if err != nil {
		f.Discard()
	}
	return err
}

func (f *File) openTemporary(mode fs.FileMode) (err error) {
	if f.target, err = Follow(f.path); err != nil {
		return err
	}
	dir, name := filepath.Split(f.target)
	f.file, err = os.OpenFile(dir+temporaryPrefix(name)+rand.Text()[:randomLetters], os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("its folder takes no new file: %w", fs.ErrPermission)
	}
	return err
}

// Follow returns the end of a chain of links, which need not exist. It never
// cleans a path, because ".." after a linked folder is not that folder's parent.
func Follow(path string) (string, error) {
	for range maxLinks {
		if info, err := os.Lstat(path); err != nil || info.Mode()&fs.ModeSymlink == 0 {
			return path, nil //nolint:nilerr // A missing file ends the chain; creating it reports other faults.
		}
		next, err := os.Readlink(path)
		if err != nil {
			return path, err
		}
		if !filepath.IsAbs(next) {
			dir, _ := filepath.Split(path)
			next = dir + next
		}
		path = next
	}
	return path, syscall.ELOOP
}

// Write appends p.
func (f *File) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	return n, f.named(err)
}

// WriteAt changes bytes that were written. It fails where the file is written directly.
func (f *File) WriteAt(p []byte, offset int64) (int, error) {
	if f.target == "" {
		return 0, f.named(syscall.ESPIPE)
	}
	n, err := f.file.WriteAt(p, offset)
	return n, f.named(err)
}

// Seek implements [io.Seeker].
func (f *File) Seek(offset int64, whence int) (int64, error) {
	at, err := f.file.Seek(offset, whence)
	return at, f.named(err)
}

// Commit closes the file and gives it its name. If that fails, it discards it.
func (f *File) Commit() error {
	err := f.file.Close()
	if err == nil && f.target != "" {
		err = os.Rename(f.file.Name(), f.target)
	}
	if err != nil {
		f.Discard()
	}
	return f.named(err)
}

// Discard drops what was written. It does nothing after Commit, so it can be
// deferred, and any goroutine may call it at any time.
func (f *File) Discard() {
	_ = f.file.Close()
	if f.target != "" {
		_ = os.Remove(f.file.Name())
	}
}

// named puts the caller's path in place of the temporary one.
func (f *File) named(err error) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	} else if e, ok := errors.AsType[*os.LinkError](err); ok {
		err = e.Err
	}
	return &fs.PathError{Op: "write", Path: f.path, Err: err}
}
