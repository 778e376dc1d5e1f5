package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// batching is the flags that make a job a batch.
type batching struct {
	outDir, filesFrom       string
	recursive, skipExisting bool
	jobs                    int
	shard                   shard
	// nested says that the output folder was met among the inputs, and passed over.
	nested bool
}

// shard is every count-th file of a batch, from the one at index on. The zero value is all of them.
type shard struct{ index, count int }

func (s shard) has(i int) bool { return s.count == 0 || i%s.count == s.index }

// parseShard takes N for 0, since some schedulers count from 0 and others from 1.
func parseShard(text string) (shard, error) {
	first, second, _ := strings.Cut(text, "/")
	i, errI := strconv.Atoi(first)
	n, errN := strconv.Atoi(second)
	if errI != nil || errN != nil || n < 1 || i < 0 || i > n {
		return shard{}, errors.New("give I/N, with I from 1 to N, or from 0 to N-1")
	}
	return shard{(i + n - 1) % n, n}, nil
}

func (b *batching) addFlags(flags *pflag.FlagSet) {
	const mostJobs = 1024
	flags.Var(flagOf(&b.outDir, "folder", "", parsePath), "out-dir", "treat every argument as an input file or folder, and write the results here")
	flags.BoolVarP(&b.recursive, "recursive", "r", false, "take the folders within folders too")
	flags.StringVar(&b.filesFrom, "files-from", "", "take more inputs from this `file`, or - for standard input: one to a line, or ended by NUL")
	flags.Var(flagOf(&b.jobs, "int", "", whole(1, mostJobs)), "jobs", "files to work on at once (default one for each thread)")
	flags.BoolVar(&b.skipExisting, "skip-existing", false, "leave out the inputs whose output is there already")
	flags.Var(flagOf(&b.shard, "I/N", "", parseShard), "shard", "do only part I of N, to share a batch among processes")
}

func (*batching) checkUnused(flags *pflag.FlagSet) error {
	for _, name := range []string{"out-dir", "recursive", "files-from", "jobs", "skip-existing", "shard"} {
		if flags.Changed(name) {
			return fmt.Errorf("--%s is for a batch, which needs a folder as --out-dir", name)
		}
	}
	return nil
}

func (b *batching) checkOperands(cmd *cobra.Command, first, args []string) error {
	switch {
	case len(args) < len(first) || len(args) == len(first) && b.filesFrom == "":
		return operands(append(slices.Clone(first), "IN")...)(cmd, args)
	case slices.Contains(args[len(first):], standardStream):
		return errors.New("a batch cannot filter standard input; for a list of names there, give --files-from -")
	}
	return nil
}
