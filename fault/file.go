package fault

import (
	"errors"
	"io/fs"
)

// fileError is an error that names its file.
type fileError struct {
	name string
	err  error
}

func (e fileError) Error() string { return e.name + ": " + e.err.Error() }
func (e fileError) Unwrap() error { return e.err }

// About puts in front of err the name of the file that it concerns, unless err
// is nil or About has named one already.
func About(name string, err error) error {
	if _, named := errors.AsType[fileError](err); named || err == nil {
		return err
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fileError{name, err}
}
