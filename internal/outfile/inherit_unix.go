//go:build unix

package outfile

import (
	"io/fs"
	"os"
	"syscall"
)

// inherit gives f the permissions of old and as much of its ownership as this user may.
func inherit(f *os.File, old fs.FileInfo) error {
	mode := old.Mode().Perm()
	if owner, ok := old.Sys().(*syscall.Stat_t); ok {
		uid, gid := int(owner.Uid), int(owner.Gid)
		if f.Chown(uid, gid) != nil && f.Chown(-1, gid) != nil {
			// Members of another group get no more than everyone had.
			mode &= 0o707 | mode<<3
		}
	}
	// File systems without modes, such as FAT, refuse a change but need none.
	if now, err := f.Stat(); err != nil || now.Mode().Perm() == mode {
		return err
	}
	return f.Chmod(mode)
}
