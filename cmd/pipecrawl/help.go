package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const (
	groupAnnotation  = "group"
	commonAnnotation = "common"
	// lacksAnnotation, with a flag's name after it, says why a command lacks that flag.
	lacksAnnotation = "lacks "
	helpWidth       = 100
)

// flagGroup adds the flags that define makes to cmd, under a heading of the help.
func flagGroup(cmd *cobra.Command, heading string, define func(*pflag.FlagSet)) {
	flags := pflag.NewFlagSet(heading, pflag.ContinueOnError)
	flags.SortFlags, cmd.Flags().SortFlags = false, false
	define(flags)
	flags.VisitAll(func(f *pflag.Flag) { f.Annotations = map[string][]string{groupAnnotation: {heading}} })
	cmd.Flags().AddFlagSet(flags)
	flags.VisitAll(func(f *pflag.Flag) {
		if c, ok := f.Value.(*choice); ok {
			_ = cmd.RegisterFlagCompletionFunc(f.Name, cobra.FixedCompletions(c.words, cobra.ShellCompDirectiveNoFileComp)) // the flag is there, once
		}
	})
}

// usage is cobra's, with the common flags for --help, and else all in their groups.
func usage(cmd *cobra.Command) error {
	var b strings.Builder
	fmt.Fprintf(&b, "Usage:\n  %s\n", cmd.UseLine())
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(&b, "  %s COMMAND ...\n\nCommands:\n", cmd.CommandPath())
		for _, sub := range cmd.Commands() {
			if sub.IsAvailableCommand() {
				fmt.Fprintf(&b, "  %-11s %s\n", sub.Name(), sub.Short)
			}
		}
	}
	if cmd.HasExample() {
		fmt.Fprintf(&b, "\nExamples:\n%s\n", cmd.Example)
	}
	if common := strings.Fields(cmd.Annotations[commonAnnotation]); len(common) > 0 && cmd.Flags().Changed("help") {
		writeCommon(&b, cmd, common)
	} else {
		for _, group := range flagGroups(cmd) {
			fmt.Fprintf(&b, "\n%s:\n%s", group.Name(), group.FlagUsagesWrapped(helpWidth))
		}
	}
	if !cmd.HasParent() {
		b.WriteString("\nExit codes: 0 finished, 1 failed, 2 wrong usage, 3 broken links (check), 4 incomplete, 130 interrupted.\n")
	}
	_, err := io.WriteString(cmd.OutOrStdout(), b.String())
	return err
}

// flagGroups returns the flags of cmd under their headings.
func flagGroups(cmd *cobra.Command) []*pflag.FlagSet {
	var groups []*pflag.FlagSet
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		heading := append(f.Annotations[groupAnnotation], "Other")[0]
		i := slices.IndexFunc(groups, func(g *pflag.FlagSet) bool { return g.Name() == heading })
		if i < 0 {
			i, groups = len(groups), append(groups, pflag.NewFlagSet(heading, pflag.ContinueOnError))
			groups[i].SortFlags = false
		}
		groups[i].AddFlag(f)
	})
	// A command's own groups, which are not in this list, come first.
	order := []string{"Seeds", "Output", "Reach", "Content", "State", "Pace", "Identity", "Rendering", "URLs", "Watching", "Other"}
	slices.SortStableFunc(groups, func(a, b *pflag.FlagSet) int { return slices.Index(order, a.Name()) - slices.Index(order, b.Name()) })
	return groups
}

// writeCommon describes the common flags of cmd, and says where the rest are.
func writeCommon(b *strings.Builder, cmd *cobra.Command, common []string) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = false
	for _, name := range common {
		flags.AddFlag(cmd.Flags().Lookup(name))
	}
	fmt.Fprintf(b, "\nCommon flags (\"%s\" shows all):\n%s", fullHelp(cmd), flags.FlagUsagesWrapped(helpWidth))
}

// fullHelp returns the command line that describes all flags of cmd.
func fullHelp(cmd *cobra.Command) string {
	return strings.Join(slices.Insert(strings.Fields(cmd.CommandPath()), 1, "help"), " ")
}

// commonFlags names the flags that cmd's --help shows. The help command shows all.
func commonFlags(cmd *cobra.Command, flags ...string) {
	annotate(cmd, commonAnnotation, strings.Join(flags, " "))
}

// lacks gives the reason why cmd takes none of these flags, which a user may expect.
func lacks(cmd *cobra.Command, why string, flags ...string) {
	for _, flag := range flags {
		annotate(cmd, lacksAnnotation+flag, why)
	}
}

func annotate(cmd *cobra.Command, key, value string) {
	if cmd.Annotations == nil {
		cmd.Annotations = map[string]string{}
	}
	cmd.Annotations[key] = value
}

func flagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		name, dashes := unknown.GetSpecifiedName(), "--"
		if unknown.GetSpecifiedShortnames() != "" {
			dashes = "-"
		}
		if why := cmd.Annotations[lacksAnnotation+name]; why != "" {
			return usagef("%s takes no %s: %s", cmd.Name(), dashes+name, why)
		}
		if like := flagsLike(cmd, name); like != "" && dashes == "--" {
			return usagef("%w; did you mean %s?", err, like)
		}
	}
	return usagef("%w; see %s", err, fullHelp(cmd))
}

// flagsLike names the flags of cmd that hold name, or are a slip of the finger from it.
func flagsLike(cmd *cobra.Command, name string) string {
	// cobra measures that distance only for commands.
	names := &cobra.Command{SuggestionsMinimumDistance: 1 + len(name)/6}
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if !f.Hidden {
			names.AddCommand(&cobra.Command{Use: f.Name, SuggestFor: strings.Split(f.Name, "-"), Run: func(*cobra.Command, []string) {}})
		}
	})
	if like := slices.Compact(names.SuggestionsFor(name)); len(like) > 0 {
		return "--" + strings.Join(like, " or --")
	}
	return ""
}

// commandLike says what a user may have meant by a seed that looks like a command of cmd.
func commandLike(cmd *cobra.Command, word string) string {
	switch similar := cmd.SuggestionsFor(word); {
	case cmd.HasParent() || len(word) <= 3 || strings.ContainsAny(word, "./:"):
	case word == "version":
		return "--version"
	case word == "crawl":
		return cmd.Name() + " SEED"
	case len(similar) > 0:
		return similar[0]
	}
	return ""
}

// needArgs is like cobra.RangeArgs, with a usage error. most may be -1.
func needArgs(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return usagef("usage: %s", cmd.UseLine())
		}
		return nil
	}
}
