package live

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func hang(ctx context.Context) (int, error) {
	<-ctx.Done()
	return 0, ctx.Err()
}

func answer(context.Context) (int, error) { return 1, nil }

func hangMany(t *testing.T, q *queue, count int) {
	var queries sync.WaitGroup
	for range count {
		queries.Go(func() {
			_, err := query(t.Context(), q, hang)
			if unread, ok := errors.AsType[*UnreadError](err); !ok || unread.Cause != Slow {
				t.Errorf("got %v", err)
			}
		})
	}
	queries.Wait()
}

func TestADeadAPIIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, began := newQueries(DefaultMetricsQPS, nil), time.Now()
		hangMany(t, q.external, 5000)
		if took := time.Since(began); took > 2*queryTimeout+time.Second {
			t.Errorf("it took %s", took)
		}
		if _, err := query(t.Context(), q.custom, answer); err != nil {
			t.Errorf("another API: %v", err)
		}
	})
}

func TestAnAPIThatHasAnsweredIsStillAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueries(DefaultMetricsQPS, nil).external
		for range 2 {
			if _, err := query(t.Context(), q, answer); err != nil {
				t.Error(err)
			}
			hangMany(t, q, 100)
		}
	})
}
