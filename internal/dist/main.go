// Dist builds the command for some platforms, and packs each build with its
// manual and licences. Run it in the module's root, as "make dist" does.
//
//	go run ./internal/dist FOLDER linux/amd64 windows/arm64
package main

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
)

const command = "./cmd/gpuimg"

// files holds the contents of an archive by name.
type files map[string][]byte

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: dist FOLDER OS/ARCH...")
	}
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal("dist: ", err)
	}
}

func run(folder string, platforms []string) error {
	scratch, err := os.MkdirTemp("", "gpuimg-dist")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	common, err := manual(scratch)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	var sums []byte
	for _, platform := range platforms {
		name, archive, err := release(platform, scratch, maps.Clone(common))
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		if err := os.WriteFile(filepath.Join(folder, name), archive, 0o666); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join(folder, name))
	}
	return os.WriteFile(filepath.Join(folder, "SHA256SUMS"), sums, 0o666)
}

// manual returns the files that are the same on every platform.
func manual(scratch string) (files, error) {
	if _, err := goTool(nil, "run", "-tags", "manual", command, "manual", scratch); err != nil {
		return nil, err
	}
	all := files{}
	if err := all.add("", os.DirFS(scratch), "man", "completions"); err != nil {
		return nil, err
	}
	return all, all.add("", os.DirFS("."), "README.md", "LICENSE", "docs")
}

// release adds one platform's build to contents, and packs them.
func release(platform, scratch string, contents files) (name string, archive []byte, err error) {
	system, arch, _ := strings.Cut(platform, "/")
	target := []string{"GOOS=" + system, "GOARCH=" + arch, "CGO_ENABLED=0"}
	program, extension, pack := "gpuimg", ".tar.gz", packTar
	if system == "windows" {
		program, extension, pack = "gpuimg.exe", ".zip", packZip
	}
	if _, err := goTool(target, "build", "-trimpath", "-ldflags=-s -w", "-o", filepath.Join(scratch, program), command); err != nil {
		return "", nil, err
	}
	if err := contents.add("", os.DirFS(scratch), program); err != nil {
		return "", nil, err
	}
	if err := contents.addLicences(target); err != nil {
		return "", nil, err
	}
	name = "gpuimg-" + system + "-" + arch
	archive, err = pack(contents.under(name, program))
	return name + extension, archive, err
}

// add puts in a folder the named files of from, and all that named folders hold.
func (f files) add(folder string, from fs.FS, names ...string) error {
	for _, name := range names {
		err := fs.WalkDir(from, name, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				f[path.Join(folder, name)], err = fs.ReadFile(from, name)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// goTool runs the go command with more in its environment, and returns what it prints.
func goTool(env []string, args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", args[0], err)
	}
	return strings.TrimSpace(string(out)), nil
}
