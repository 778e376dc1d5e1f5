package main

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/memory"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/spf13/cobra"
)

// matchJob is the match command.
type matchJob struct {
	job
	count    int
	minScore float32
	force    bool
}

// match is one position that was found.
type match struct {
	X     int     `json:"x"`
	Y     int     `json:"y"`
	Score float32 `json:"score"`
}

func newMatchCommand(entry filter.Entry) *cobra.Command {
	const mostMatches = 10_000
	params, build := entry.New()
	j := matchJob{count: 5, minScore: -1}
	cmd := &cobra.Command{
		Use:   "match --template FILE [flags] IN [OUT]",
		Short: entry.Summary,
		Long: "Print the places where a template best matches an image: x and y of its top left corner, and a score from -1 to 1.\n\n" +
			"With OUT, write the score of every place too: the numbers in a .npy file, or else a picture of them.",
		Example: "  gpuimg match " + entry.Example + " in.png",
		Args:    inAndMaybeOut,
		RunE: func(cmd *cobra.Command, args []string) error {
			f, err := build(j.files())
			if err != nil {
				return err
			}
			outPath := append(args, "")[1]
			if err := j.check(outPath); err != nil {
				return err
			}
			return j.with(cmd, args[0], outPath, func(t *task) error { return j.find(t, f.(filter.Match)) })
		},
	}
	for _, p := range params {
		addParam(cmd.Flags(), p)
	}
	cmd.Flags().Var(flagOf(&j.count, "int", "5", whole(1, mostMatches)), "count", "the most places to print")
	cmd.Flags().Var(flagOf(&j.minScore, "number", "-1", parseScore), "min-score", "print only places that score at least this")
	cmd.Flags().BoolVar(&j.force, "force", false, "let OUT replace a picture")
	j.addFlags(cmd.Flags())
	return cmd
}

func parseScore(text string) (float32, error) {
	score, err := strconv.ParseFloat(text, 32)
	if err != nil || !(-1 <= score && score <= 1) {
		return 0, errors.New("give a number from -1 to 1")
	}
	return float32(score), nil
}

// check refuses an OUT that is a picture already, as the second file of a pattern such as *.png would be.
func (j *matchJob) check(outPath string) error {
	t, err := j.typeFor(outPath)
	if err == nil && t != codec.NPY && !j.force && holdsData(outPath) {
		return fmt.Errorf("%s exists and would be replaced by scores; give --force, or search one image at a time", outPath)
	}
	return err
}

func (j *matchJob) find(t *task, f filter.Match) error {
	if t.in.frames > 1 {
		return t.in.refuseFrames("match takes one;")
	}
	scores, err := scoresOf(t, f)
	if err != nil {
		return fault.About(t.in.name, err)
	}
	hits, err := filter.Best(scores, f.Template.Bounds().Size(), j.count, j.minScore)
	if err != nil {
		return err
	}
	if t.outPath != "" {
		if err := j.writeScores(t, scores); err != nil {
			return err
		}
	}
	t.done.Matches = []match{}
	for _, h := range hits {
		t.done.Matches = append(t.done.Matches, match{h.At.X, h.At.Y, h.Score})
	}
	if !j.json {
		err = printMatches(t)
	}
	return errors.Join(err, j.report(t.cmd, t.outPath == standardStream, t.summary()))
}

func printMatches(t *task) error {
	out := t.cmd.OutOrStdout()
	if t.outPath == standardStream {
		out = t.cmd.ErrOrStderr()
	}
	for _, m := range t.done.Matches {
		if _, err := fmt.Fprintf(out, "%d %d %.4f\n", m.X, m.Y, m.Score); err != nil {
			return err
		}
	}
	return nil
}

func scoresOf(t *task, f filter.Match) (*raster.Image, error) {
	prog, err := t.compile(f, t.in.Layout())
	if err != nil {
		return nil, err
	}
	defer func() { _ = prog.Close() }()
	if err := memory.Check(prog.Output().Bytes(), t.memory()); err != nil {
		return nil, err
	}
	t.settle(prog, 1)
	scores := raster.New(prog.Output())
	return scores, prog.Stream(t.cmd.Context(), raster.NewCursor(scores), t.in)
}

// writeScores keeps the numbers where the file can, and otherwise shows -1 as black and 1 as white.
func (j *matchJob) writeScores(t *task, scores *raster.Image) error {
	if j.depth.sample == 0 && !t.fileType.Holds(raster.Float32) {
		j.depth.sample = raster.Uint8
	}
	if j.depth.sample.IsLevels() && j.valueRange == (kernels.Range{}) {
		j.valueRange = kernels.Range{Low: -1, High: 1}
	}
	return t.write(filter.Chain{}, raster.NewCursor(scores), 1)
}
