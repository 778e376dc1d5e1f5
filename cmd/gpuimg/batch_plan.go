package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/numtext"
	"github.com/gpuimg/gpuimg/internal/outfile"
	"github.com/spf13/cobra"
)

// item is one file of a batch. One that has err could not even be listed.
type item struct {
	in, out string
	bytes   int64
	err     error
}

// planner lists the files of a batch.
type planner struct {
	*batching
	cmd *cobra.Command
	// format is the type that --format asks for, if any.
	format codec.Type
	// output is the output folder, or nil until it exists.
	output fs.FileInfo
	items  []item
}

// plan returns the whole batch, in an order that depends only on its names. others is further files that the job reads.
func (b *batching) plan(cmd *cobra.Command, paths []string, format codec.Type, others []string) ([]item, error) {
	listed, err := b.listed(cmd)
	if err != nil {
		return nil, fault.About(b.filesFrom, err)
	}
	p := planner{batching: b, cmd: cmd, format: format}
	p.output, _ = os.Stat(b.outDir)
	for _, path := range slices.Concat(paths, listed) {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			p.addFolder(path, "", []fs.FileInfo{info})
		} else {
			p.add(path, filepath.Base(path), info, err)
		}
	}
	slices.SortStableFunc(p.items, func(a, b item) int { return cmp.Compare(a.out, b.out) })
	if len(p.items) == 0 && len(paths) > 0 {
		hint := map[bool]string{false: "; --recursive takes the folders within it too"}[b.recursive]
		return nil, fmt.Errorf("%s holds no images%s", strings.Join(paths, ", "), hint)
	}
	return p.checked(others)
}

// listed returns the names in the file of inputs.
func (b *batching) listed(cmd *cobra.Command) (names []string, err error) {
	if b.filesFrom == "" {
		return nil, nil
	}
	file, _, err := openFile(cmd, b.filesFrom)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(file)
	// UTF-16 has NULs too, and is known by its first bytes.
	if isUTF16 := bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff")); err != nil || !isUTF16 && bytes.ContainsRune(text, 0) {
		return strings.FieldsFunc(string(text), func(r rune) bool { return r == 0 }), err
	}
	const longestName = 64 << 10
	lines := numtext.NewLines(bytes.NewReader(text), longestName)
	for lines.Next() {
		if name := string(lines.Raw()); strings.TrimSpace(name) != "" {
			names = append(names, name)
		}
	}
	return names, lines.Err()
}

func (p *planner) add(in, name string, info fs.FileInfo, err error) {
	if named, _ := codec.ParseType(filepath.Ext(name)); p.format != 0 && named != p.format {
		if named != 0 {
			name = strings.TrimSuffix(name, filepath.Ext(name))
		}
		name += p.format.Extension()
	}
	it := item{in: in, out: filepath.Join(p.outDir, name), err: fault.About(in, err)}
	if err == nil {
		it.bytes = info.Size()
	}
	p.items = append(p.items, it)
}

// addFolder adds the images in a folder, but for hidden ones and those of the batch's own output.
// within is the folder and those that it was reached through, which a link may lead back to.
func (p *planner) addFolder(folder, relative string, within []fs.FileInfo) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		p.add(folder, relative, nil, err)
	}
	for _, e := range entries {
		path, name := folder+string(filepath.Separator)+e.Name(), filepath.Join(relative, e.Name())
		if os.IsPathSeparator(folder[len(folder)-1]) {
			path = folder + e.Name()
		}
		if strings.HasPrefix(e.Name(), ".") || p.cmd.Context().Err() != nil {
			continue
		}
		switch info, err := os.Stat(path); {
		case err == nil && info.IsDir():
			isSame := func(other fs.FileInfo) bool { return os.SameFile(info, other) }
			p.nested = p.nested || p.recursive && isSame(p.output)
			if p.recursive && !isSame(p.output) && !slices.ContainsFunc(within, isSame) {
				p.addFolder(path, name, append(within, info))
			}
		case err == nil && !info.Mode().IsRegular():
		case isImage(path):
			p.add(path, name, info, err)
		}
	}
}

// isImage goes by the extension, so that a damaged image is reported, and otherwise by the content.
func isImage(path string) bool {
	if _, err := codec.ParseType(filepath.Ext(path)); err == nil {
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return codec.RecognizesImage(bufio.NewReader(file))
}

// checked drops inputs that are listed twice, and refuses outputs that meet each other or an input.
func (p *planner) checked(others []string) ([]item, error) {
	places := places{}
	inputs, outputs := map[string]string{}, map[string]string{}
	for _, path := range others {
		inputs[places.of(path)] = path
	}
	for _, it := range p.items {
		inputs[places.of(it.in)] = it.in
	}
	var unique []item
	for _, it := range p.items {
		place := places.of(it.out)
		switch earlier, taken := outputs[place]; {
		case it.err != nil:
		case inputs[place] != "":
			return nil, badUsage{fmt.Errorf("the batch would overwrite its input %s; choose another --out-dir", inputs[place])}
		case !taken:
			outputs[place] = it.in
		case places.of(earlier) == places.of(it.in):
			continue
		default:
			return nil, badUsage{fmt.Errorf("%s and %s would both be written to %s; rename one, run them apart, or give the folder above both with --recursive", earlier, it.in, it.out)}
		}
		unique = append(unique, it)
	}
	return unique, p.cmd.Context().Err()
}

// places remembers where folders really are.
type places map[string]string

// of returns one name for all the paths that lead to a file, which need not exist.
func (p places) of(path string) string {
	path, _ = outfile.Follow(path) // a loop of links fails when it is opened
	folder, name := filepath.Split(path)
	if _, known := p[folder]; !known {
		p[folder] = realFolder(folder)
	}
	if path = filepath.Join(p[folder], name); runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return strings.ToLower(path)
	}
	return path
}

func realFolder(folder string) string {
	if !filepath.IsAbs(folder) {
		here, _ := os.Getwd() // without it, the other paths are relative too
		folder = cmp.Or(here, ".") + string(filepath.Separator) + folder
	}
	resolved, err := filepath.EvalSymlinks(folder)
	if folder = filepath.Clean(folder); errors.Is(err, fs.ErrNotExist) && filepath.Dir(folder) != folder {
		return filepath.Join(realFolder(filepath.Dir(folder)), filepath.Base(folder))
	}
	return cmp.Or(resolved, folder)
}
