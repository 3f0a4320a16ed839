package main

import (
	"errors"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/app/watch"
	"github.com/pipecrawl/pipecrawl/internal/format/settings"
)

func TestConfigGivesHostsTheirSettings(t *testing.T) {
	t.Setenv("KEY", "k")
	entries, err := settings.Read(strings.NewReader(`
		[hosts."a.test"]
		delay = "2s"
		per-host = 1
		header.x-key = "${KEY}"
		header.Accept = "text/html"
		[hosts."b.test:81"]
		header = ["A: 1", "A: 2"]`))
	if err != nil {
		t.Fatal(err)
	}
	for given, delay := range map[string]*time.Duration{"quiet": new(2 * time.Second), "delay": nil} {
		root, f := rootCommand(&app{Screen: watch.NewScreen(os.Stdout, os.Stderr)}), new(configFile)
		if err := errors.Join(root.Flags().Set(given, "1"), f.load(root, nil, entries)); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(map[string]pipecrawl.Host{
			"a.test":    {PerHost: 1, Delay: delay, Header: http.Header{"X-Key": {"k"}, "Accept": {"text/html"}}},
			"b.test:81": {Header: http.Header{"A": {"1", "2"}}},
		}, f.hosts); diff != "" {
			t.Errorf("with --%s:\n%s", given, diff)
		}
	}
}

// A new flag must not take a name that the file has another use for.
func TestConfigReachesEveryFlag(t *testing.T) {
	root := rootCommand(&app{Screen: watch.NewScreen(os.Stdout, os.Stderr)})
	for _, cmd := range append(root.Commands(), root) {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if err := known(cmd, flag.Name); err != nil || flag.Name == "seeds" || flag.Name == "hosts" {
				t.Errorf("%s --%s: %v", cmd.Name(), flag.Name, err)
			}
			if pairJoint(flag) != "" && commandOf(root, []string{flag.Name, "name"}) != nil {
				t.Errorf("[%s] is both a command's table and a flag's", flag.Name)
			}
		})
	}
}
