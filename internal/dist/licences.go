package main

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
)

// addLicences adds those of Go and of every package that the target's build links.
func (f files) addLicences(target []string) error {
	const row = "{{with .Module}}{{if not .Main}}{{.Path}}\t{{.Dir}}\t{{$.ImportPath}}{{end}}{{end}}"
	packages, err := goTool(target, "list", "-deps", "-f", row, command)
	if err != nil {
		return err
	}
	root, err := goTool(nil, "env", "GOROOT")
	if err != nil {
		return err
	}
	for line := range strings.SplitSeq("go\t"+root+"\tgo\n"+packages, "\n") {
		fields := strings.Split(line, "\t")
		module, source := fields[0], os.DirFS(fields[1])
		names := licences(source, path.Join(".", strings.TrimPrefix(fields[2], module)))
		if len(names) == 0 {
			return fmt.Errorf("%s has no licence file in %s", module, fields[1])
		}
		if err := f.add(path.Join("licenses", module), source, names...); err != nil {
			return err
		}
	}
	return nil
}

// licences lists the notices in a package's folder and in those above it, since a part of a module may have its own.
func licences(module fs.FS, folder string) []string {
	var names []string
	for _, pattern := range []string{"LICEN[CS]E*", "COPYING*", "NOTICE*", "PATENTS*"} {
		matches, _ := fs.Glob(module, path.Join(folder, pattern)) // the only error is a bad pattern
		names = append(names, matches...)
	}
	if folder == "." {
		return names
	}
	return append(names, licences(module, path.Dir(folder))...)
}
