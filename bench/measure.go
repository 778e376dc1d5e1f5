package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// rounds is the number of turns that each entrant gets. Taking turns spreads
// any drift in the machine's speed over all of them.
const rounds = 5

// suite is rows that run on one device and make one table.
type suite struct {
	open func(options) (kernels.Device, error)
	// An entrant runs for about turn in each round, until it has used up patience.
	turn, patience time.Duration
	// rest comes before each round, since OpenCV's threads spin for some milliseconds after its turn.
	rest time.Duration
	rows []row
	// samplesRows compares only about 100 rows of each output.
	samplesRows bool
}

// score is what one entrant did.
type score struct {
	name string
	time time.Duration
	footprint
	plan string
	// Only peers have these. disagreement is set if difference is past the tolerance.
	difference   difference
	disagreement error
}

type result struct {
	row         row
	ours, floor score
	peers       []score
	// absent is the peers that could not run, each with its reason as the disagreement.
	absent []score
	// skipped names the peers that were left out on purpose.
	skipped []string
}

// errSkipped is from a peer whose absence is no failure.
var errSkipped = errors.New("skipped")

// run prints the suite's table as it goes. A row or a peer that fails does not stop it.
func (s suite) run(ctx context.Context, w io.Writer, o options) (failures error) {
	session, err := newSession(o, s.open)
	if err != nil {
		return err
	}
	defer func() { failures = errors.Join(failures, session.close()) }()

	fmt.Fprint(w, tableHead(session.device.Name(), o.threads))
	var results []result
	for _, r := range s.rows {
		res, err := s.measure(ctx, session, r)
		if err = errors.Join(err, session.endRow(ctx)); err != nil {
			if ctx.Err() != nil {
				return failures
			}
			failures = errors.Join(failures, fmt.Errorf("%s: %w", r.name(), err))
			fmt.Fprint(w, failedRow(r))
			continue
		}
		results = append(results, res)
		fmt.Fprint(w, tableRow(res, results))
		for _, peer := range slices.Concat(res.peers, res.absent) {
			if peer.disagreement != nil {
				failures = errors.Join(failures, fmt.Errorf("%s: %s: %w", r.name(), peer.name, peer.disagreement))
			}
		}
	}
	return failures
}

func (s suite) measure(ctx context.Context, session *session, r row) (result, error) {
	if err := session.loadPhotograph(ctx, r.input); err != nil {
		return result{}, err
	}
	ours, ourScore, err := r.ours.warm(ctx, session, r.input)
	if err != nil {
		return result{}, fmt.Errorf("%s: %w", r.ours.name, err)
	}
	floor, floorScore, err := r.floor.warm(ctx, session, r.input)
	if err != nil {
		return result{}, fmt.Errorf("%s: %w", r.floor.name, err)
	}
	res, runners, step := result{row: r, ours: ourScore, floor: floorScore}, []*runner{ours, floor}, rowStep(r.input.Format)
	if s.samplesRows {
		step = r.input.Height/100 | 1
	}
	want := sync.OnceValues(func() (*raster.Image, error) { return ours.output(step) })
	for _, e := range r.peers {
		peer, sc, err := e.warm(ctx, session, r.input)
		if errors.Is(err, errSkipped) {
			res.skipped = append(res.skipped, e.name)
			continue
		}
		if err != nil {
			res.absent = append(res.absent, score{name: e.name, disagreement: err})
			continue
		}
		own, ownErr := want()
		theirs, err := peer.output(step)
		if err = errors.Join(ownErr, err); err != nil {
			return result{}, err
		}
		sc.difference, sc.disagreement = e.tolerance.check(own, theirs)
		res.peers, runners = append(res.peers, sc), append(runners, peer)
	}
	times, err := s.takeTurns(ctx, runners)
	if err != nil {
		return result{}, err
	}
	res.ours.time, res.floor.time = times[0], times[1]
	for i, t := range times[2:] {
		res.peers[i].time = t
	}
	return res, nil
}

// warm prepares e and runs it once.
func (e entrant) warm(ctx context.Context, s *session, in picture) (*runner, score, error) {
	r, err := e.prepare(ctx, s, in)
	if err != nil {
		return nil, score{}, err
	}
	used, err := r.first()
	return r, score{name: e.name, footprint: used, plan: r.plan}, err
}

// takeTurns returns, for each runner, the median of its turns' medians.
func (s suite) takeTurns(ctx context.Context, runners []*runner) ([]time.Duration, error) {
	turns, spent := make([][]time.Duration, len(runners)), make([]time.Duration, len(runners))
	for range rounds {
		time.Sleep(s.rest)
		for i, r := range runners {
			if spent[i] >= s.patience {
				continue
			}
			t, err := r.median(s.turn)
			if err = errors.Join(err, ctx.Err()); err != nil {
				return nil, err
			}
			turns[i], spent[i] = append(turns[i], t), spent[i]+max(t, s.turn)
		}
	}
	medians := make([]time.Duration, len(runners))
	for i, times := range turns {
		medians[i] = lowMedian(times)
	}
	return medians, nil
}
