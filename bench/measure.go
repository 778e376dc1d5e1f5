package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/gpuimg/gpuimg/kernels"
)

// rounds is the number of turns that each entrant gets. Taking turns spreads
// any drift in the machine's speed over all of them.
const rounds = 5

// suite is rows that run on one device and make one table.
type suite struct {
	open func(options) (kernels.Device, error)
	// An entrant runs for about turn in each round, until it has used up patience.
	turn, patience time.Duration
	rows           []row
}

// score is what one entrant did.
type score struct {
	name                 string
	time                 time.Duration
	fileBytes, peakBytes int64
	// Only peers have these. disagreement is set if difference is past the tolerance.
	difference   difference
	disagreement error
}

type result struct {
	row         row
	ours, floor score
	peers       []score
}

// run prints the suite's table as it goes. A disagreement does not stop it.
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
		if err = errors.Join(err, session.endRow()); err != nil {
			return errors.Join(failures, fmt.Errorf("%s: %w", r.name(), err))
		}
		results = append(results, res)
		fmt.Fprint(w, tableRow(res, results))
		for _, peer := range res.peers {
			if peer.disagreement != nil {
				failures = errors.Join(failures, fmt.Errorf("%s: %s: %w", r.name(), peer.name, peer.disagreement))
			}
		}
	}
	return failures
}

func (s suite) measure(ctx context.Context, session *session, r row) (result, error) {
	const ours, floor, firstPeer = 0, 1, 2
	if err := session.loadPhotograph(r.input); err != nil {
		return result{}, err
	}
	entrants := slices.Concat([]entrant{r.ours, r.floor}, r.peers)
	runners, scores := make([]*runner, len(entrants)), make([]score, len(entrants))
	products := make([]product, len(entrants))
	for i, e := range entrants {
		var err error
		if runners[i], err = e.prepare(ctx, session, r.input); err == nil {
			products[i], err = runners[i].first()
		}
		if err != nil {
			return result{}, fmt.Errorf("%s: %w", e.name, err)
		}
		scores[i] = score{name: e.name, fileBytes: products[i].fileBytes, peakBytes: products[i].peakBytes}
		if i >= firstPeer {
			scores[i].difference, scores[i].disagreement = e.tolerance.check(products[ours].pixels, products[i].pixels)
		}
	}
	times, err := s.takeTurns(ctx, runners)
	for i, t := range times {
		scores[i].time = t
	}
	return result{row: r, ours: scores[ours], floor: scores[floor], peers: scores[firstPeer:]}, err
}

// takeTurns returns, for each runner, the median of its turns' medians.
func (s suite) takeTurns(ctx context.Context, runners []*runner) ([]time.Duration, error) {
	turns, spent := make([][]time.Duration, len(runners)), make([]time.Duration, len(runners))
	for range rounds {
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
		slices.Sort(times)
		medians[i] = times[(len(times)-1)/2]
	}
	return medians, nil
}
