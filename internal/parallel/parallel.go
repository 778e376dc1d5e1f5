// Package parallel shares a loop among goroutines.
package parallel

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// For calls body with 0 to n-1 on that many goroutines, until a call fails or ctx is done.
func For(ctx context.Context, n, threads int, body func(i int) error) error {
	if min(threads, n) == 1 {
		return inTurn(ctx, n, body)
	}
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(threads, n) {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				if err := body(i); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

// inTurn is [For] on the caller's goroutine, since waking another can cost more than a small loop.
func inTurn(ctx context.Context, n int, body func(i int) error) error {
	for i := 0; i < n && ctx.Err() == nil; i++ {
		if err := body(i); err != nil {
			return err
		}
	}
	return ctx.Err()
}
