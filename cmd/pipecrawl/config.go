package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/format/settings"
)

// expandsItself are the flags whose variables the file leaves alone. A shell
// does that for --exec, where a value must not become part of the command.
var expandsItself = []string{"exec", "form"}

// A configFile is what --config names. It knows no flag but by its definition,
// and sets flags as the command line does.
type configFile struct {
	path  string
	seeds []string
	hosts map[string]pipecrawl.Host

	cmd   *cobra.Command  // that is running
	given map[string]bool // flags that the command line has set
}

// define gives every command the flag.
func (f *configFile) define(root *cobra.Command) {
	root.PersistentFlags().StringVar(&f.path, "config", "", "take flags from a TOML `FILE`, by their long names; the command line wins")
	root.PersistentPreRunE = func(cmd *cobra.Command, args []string) error {
		if !cmd.Flags().Changed("config") {
			return nil
		}
		file, err := os.Open(f.path)
		if err != nil {
			return fmt.Errorf("--config: %w", err)
		}
		defer file.Close() //nolint:errcheck // only read from
		entries, err := settings.Read(file)
		if err == nil {
			err = f.load(cmd, args, entries)
		}
		if err != nil {
			return usagef("--config %s: %w", f.path, err)
		}
		return nil
	}
}

// apply gives a crawl what is not a flag.
func (f *configFile) apply(c *crawl) {
	if f.path != "" {
		c.args, c.Hosts, c.reads = append(c.args, f.seeds...), f.hosts, append(c.reads, f.path)
	}
}

func (f *configFile) load(cmd *cobra.Command, args []string, entries []settings.Entry) error {
	f.cmd, f.given = cmd, map[string]bool{}
	cmd.Flags().Visit(func(flag *pflag.Flag) { f.given[flag.Name] = true })
	if len(args) > 0 || f.given["input"] {
		f.given["seeds"], f.given["input"] = true, true
	}
	var own, shared []settings.Entry
	for _, e := range entries {
		switch owner := commandOf(cmd.Root(), e.Key); owner {
		case nil:
			shared = append(shared, e)
		case cmd:
			e.Key = e.Key[1:]
			own = append(own, e)
		default:
			if err := known(owner, e.Key[1]); err != nil {
				return fmt.Errorf("line %d: %w", e.Line, err)
			}
		}
	}
	shared = slices.DeleteFunc(shared, func(e settings.Entry) bool {
		return e.Key[0] != "hosts" && slices.ContainsFunc(own, func(o settings.Entry) bool { return o.Key[0] == e.Key[0] })
	})
	for _, e := range append(shared, own...) {
		if err := f.set(e); err != nil {
			return fmt.Errorf("line %d: %w", e.Line, err)
		}
	}
	return nil
}

// commandOf returns the command in whose table a key is, or nil.
func commandOf(root *cobra.Command, key []string) *cobra.Command {
	if len(key) > 1 {
		for _, cmd := range append(root.Commands(), root) {
			if tableOf(cmd) == key[0] {
				return cmd
			}
		}
	}
	return nil
}

func tableOf(cmd *cobra.Command) string {
	if !cmd.HasParent() {
		return "crawl"
	}
	return cmd.Name()
}

// takes reports whether a command has a use for a key.
func takes(cmd *cobra.Command, key string) bool {
	switch key {
	case "config", "help", "version":
		return false
	case "seeds":
		key = "input"
	case "hosts":
		key = "header"
	}
	return cmd.Flags().Lookup(key) != nil
}

// known says what is wrong with a key that a command does not take.
func known(cmd *cobra.Command, key string) error {
	if takes(cmd, key) {
		return nil
	}
	for _, other := range slices.Concat([]*cobra.Command{cmd.Root()}, cmd.Root().Commands()) {
		if takes(other, key) {
			return fmt.Errorf("%s takes no %q; in a file for several commands, put it under [%s]", tableOf(cmd), key, tableOf(other))
		}
	}
	names := []string{"seeds", "hosts"}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	names = slices.DeleteFunc(names, func(name string) bool { return !takes(cmd, name) })
	for _, other := range append(cmd.Root().Commands(), cmd.Root()) {
		names = append(names, tableOf(other))
	}
	if slices.Contains(names, key) {
		return fmt.Errorf("%q is the name of a table; write [%[1]s] above its keys", key)
	}
	return fmt.Errorf("unknown key %q; the nearest is %q", key, nearest(names, strings.ToLower(key)))
}

func (f *configFile) set(e settings.Entry) error {
	name := e.Key[0]
	switch err := known(f.cmd, name); {
	case err != nil || f.given[name]:
		return err
	case name == "hosts":
		return f.setHost(e)
	case name == "seeds":
		seeds := pflag.NewFlagSet("", pflag.ContinueOnError)
		seeds.StringArrayVar(&f.seeds, name, nil, "")
		return setFlag(seeds.Lookup(name), e)
	}
	return setFlag(f.cmd.Flags().Lookup(name), e)
}

// setHost takes a key of a host's table, by way of the flag that has its name.
func (f *configFile) setHost(e settings.Entry) error {
	if len(e.Key) < 3 || !slices.Contains([]string{"delay", "per-host", "header"}, e.Key[2]) {
		return errors.New(`a host's table is like [hosts."example.com"], with the quotes, and takes delay, per-host and header`)
	}
	name, flags := e.Key[1], &crawl{Config: new(pipecrawl.Config), cmd: new(cobra.Command)}
	identity := new(identityFlags)
	identity.define(flags.cmd, flags.Config)
	new(paceFlags).define(flags.cmd, flags.Config)
	e.Key = e.Key[2:]
	if err := setFlag(flags.cmd.Flags().Lookup(e.Key[0]), e); err != nil {
		return err
	}
	if err := identity.apply(flags); err != nil {
		return err
	}
	if f.hosts == nil {
		f.hosts = map[string]pipecrawl.Host{}
	}
	host := f.hosts[name]
	switch key := e.Key[0]; {
	case key == "header":
		for header, values := range host.Header {
			flags.Header[header] = append(values, flags.Header[header]...)
		}
		host.Header = flags.Header
	case f.given[key]:
	case key == "delay":
		host.Delay = &flags.Delay
	default:
		host.PerHost = flags.PerHost
	}
	f.hosts[name] = host
	return nil
}

// setFlag gives a flag an entry's values. Its errors repeat no value, which may be secret.
func setFlag(flag *pflag.Flag, e settings.Entry) error {
	values, prefix := e.Values, ""
	if len(e.Key) > 1 {
		if prefix = pairJoint(flag); prefix == "" {
			return fmt.Errorf("%s takes a value, not a table", flag.Name)
		}
		prefix = strings.Join(e.Key[1:], ".") + prefix
	}
	if _, repeats := flag.Value.(pflag.SliceValue); !repeats && len(values) > 1 && !strings.Contains(flag.Usage, "repeatable") {
		if flag.Value.Type() == "string" {
			return fmt.Errorf("%s takes one value, not an array", flag.Name)
		}
		values = []string{strings.Join(values, ",")}
	}
	for _, value := range values {
		var err error
		if !slices.Contains(expandsItself, flag.Name) {
			value, err = settings.Expand(value)
		}
		if err == nil {
			if err = flag.Value.Set(prefix + value); err != nil && flag.Value.Type() == "bool" {
				err = errors.New("want true or false")
			}
		}
		if err != nil {
			return fmt.Errorf("%s: %w", flag.Name, err)
		}
		flag.Changed = true
	}
	return nil
}

// pairJoint returns what joins a name and a value for a flag whose help shows
// such a pair, as NAME=CSS is, or else "".
func pairJoint(flag *pflag.Flag) string {
	shape, _ := pflag.UnquoteUsage(flag)
	if i := strings.IndexAny(shape, "=:"); i >= 0 {
		return shape[i : i+1]
	}
	return ""
}

// nearest returns the name that takes the fewest changes to become word.
func nearest(names []string, word string) string {
	for distance := 0; ; distance++ {
		commands := &cobra.Command{SuggestionsMinimumDistance: distance} // cobra measures that only for commands
		for _, name := range names {
			commands.AddCommand(&cobra.Command{Use: name, Run: func(*cobra.Command, []string) {}})
		}
		if like := commands.SuggestionsFor(word[:min(len(word), 40)]); len(like) > 0 {
			return like[0]
		}
	}
}
