package storetest_test

import (
	"testing"

	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/stage/frontier/storetest"
)

func TestMemory(t *testing.T) {
	storetest.Run(t, func(*testing.T) func() frontier.Store {
		store := frontier.NewMemory()
		return func() frontier.Store { return store }
	})
}
