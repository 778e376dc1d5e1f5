//go:build unix

package outfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start enters an empty folder, under a known umask.
func start(t *testing.T) {
	t.Chdir(t.TempDir())
	old := unix.Umask(0o027)
	t.Cleanup(func() { unix.Umask(old) })
}

func begin(t *testing.T, path string) *File {
	t.Helper()
	f, err := Create(path)
	must(t, err)
	_, err = io.WriteString(f, "new")
	must(t, err)
	return f
}

func wantFile(t *testing.T, path, content string, mode fs.FileMode) {
	t.Helper()
	got, err := os.ReadFile(path)
	must(t, err)
	info, err := os.Lstat(path)
	must(t, err)
	if string(got) != content || info.Mode() != mode {
		t.Errorf("%s holds %q with mode %v, want %q with %v", path, got, info.Mode(), content, mode)
	}
}

func wantEntries(t *testing.T, n int) {
	t.Helper()
	if entries, err := os.ReadDir("."); len(entries) != n {
		t.Errorf("the folder holds %v (%v), want %d entries", entries, err, n)
	}
}

func wantError(t *testing.T, err, cause error, path string) {
	t.Helper()
	if !errors.Is(err, cause) || !strings.HasPrefix(err.Error(), "write "+path+": ") || strings.Contains(err.Error(), ".gpuimg-") {
		t.Errorf("got %v, want %v for %s", err, cause, path)
	}
}

func TestNewFileWithTheLongestName(t *testing.T) {
	start(t)
	name := strings.Repeat("n", 255)
	f := begin(t, name)
	must(t, f.Commit())
	f.Discard()
	wantFile(t, name, "new", 0o640)
	wantEntries(t, 1)
}

func TestReplacing(t *testing.T) {
	start(t)
	for _, mode := range []fs.FileMode{0o600, 0o666, 0o751} {
		must(t, os.WriteFile("out", []byte("old"), 0o600))
		must(t, os.Chmod("out", mode))
		begin(t, "out").Discard()
		wantEntries(t, 1)
		f := begin(t, "out")
		wantFile(t, "out", "old", mode)
		wantFile(t, f.file.Name(), "new", mode)
		must(t, f.Commit())
		wantFile(t, "out", "new", mode)
	}
}

func TestOwnerIsKept(t *testing.T) {
	start(t)
	must(t, os.WriteFile("out", nil, 0o640))
	if os.Chown("out", 1234, 5678) != nil {
		t.Skip("this user may not give files away")
	}
	must(t, begin(t, "out").Commit())
	var info unix.Stat_t
	if must(t, unix.Stat("out", &info)); info.Uid != 1234 || info.Gid != 5678 {
		t.Errorf("the owner is %d:%d", info.Uid, info.Gid)
	}
}

func TestReadOnlyFileIsRefused(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root may write any file")
	}
	start(t)
	must(t, os.WriteFile("out", []byte("old"), 0o400))
	_, err := Create("out")
	wantError(t, err, fs.ErrPermission, "out")
	wantEntries(t, 1)
}

func TestLinksAreFollowed(t *testing.T) {
	start(t)
	must(t, os.MkdirAll("a/b", 0o700))
	must(t, os.Symlink("a/b", "folder"))
	must(t, os.Symlink("../target", "a/b/second"))
	must(t, os.Symlink("folder/second", "first"))
	// The chain dangles the first time.
	for range 2 {
		must(t, begin(t, "first").Commit())
		wantFile(t, "a/target", "new", 0o640)
		must(t, os.Truncate("a/target", 0))
	}
}

func TestPipeIsWrittenDirectly(t *testing.T) {
	start(t)
	must(t, unix.Mkfifo("pipe", 0o600))
	received := make(chan []byte)
	go func() {
		got, _ := os.ReadFile("pipe")
		received <- got
	}()
	f := begin(t, "pipe")
	must(t, f.Commit())
	f.Discard()
	if got := <-received; string(got) != "new" {
		t.Errorf("got %q", got)
	}
	wantEntries(t, 1)
}

func TestDescriptorIsWrittenDirectly(t *testing.T) {
	start(t)
	held, err := os.Create("out")
	must(t, err)
	defer held.Close()
	must(t, begin(t, fmt.Sprint("/dev/fd/", held.Fd())).Commit())
	if info, err := held.Stat(); err != nil || info.Size() != 3 {
		t.Errorf("the open file did not get the output (%v)", err)
	}
}

func TestErrorsNameTheTarget(t *testing.T) {
	start(t)
	must(t, os.Symlink("loop", "loop"))
	for path, cause := range map[string]error{"": fs.ErrNotExist, "no/out": fs.ErrNotExist, ".": syscall.EISDIR, "loop": syscall.ELOOP} {
		_, err := Create(path)
		wantError(t, err, cause, path)
	}
	f := begin(t, "out")
	must(t, os.MkdirAll("out/taken", 0o700))
	wantError(t, f.Commit(), fs.ErrExist, "out")
	_, err := f.Write([]byte("late"))
	wantError(t, err, fs.ErrClosed, "out")
	wantEntries(t, 2)
}
