package cache

import (
	"testing"
	"testing/synctest"
)

type counter int

func (c counter) Empty() bool { return c == 0 }

func TestOneNamespacesLockBlocksNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b ByNamespace[counter]
		done := make(chan struct{})
		go b.Write("busy", func(*counter) { <-done })
		synctest.Wait()
		b.Write("other", func(c *counter) { *c++ })
		close(done)
		synctest.Wait()
		b.Read("other", func(c *counter) {
			if *c != 1 || len(b.entries) != 1 {
				t.Errorf("the count is %d, and %d namespaces are kept", *c, len(b.entries))
			}
		})
	})
}
