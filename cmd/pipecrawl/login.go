package main

import (
	"strings"

	"github.com/spf13/pflag"

	"github.com/pipecrawl/pipecrawl/internal/format/settings"
	"github.com/pipecrawl/pipecrawl/stage/login"
)

type loginFlags struct {
	url    string
	fields []string
}

func (f *loginFlags) define(fs *pflag.FlagSet) {
	fs.StringVar(&f.url, "login", "", "log in through the password form at `URL`, and again if that lapses")
	fs.StringArrayVar(&f.fields, "form", nil, "fill in `NAME=VALUE` there; ${VAR} is from the environment; repeatable")
}

// apply never repeats a field, which may be a password with its name forgotten.
func (f *loginFlags) apply(c *crawl) error {
	if given := c.cmd.Flags().Changed("login"); !given && len(f.fields) > 0 {
		return usagef("--form needs --login URL")
	} else if !given {
		return nil
	}
	c.Login = &login.Form{URL: f.url, Fields: map[string]string{}}
	for i, field := range f.fields {
		name, value, found := strings.Cut(field, "=")
		if !found || name == "" {
			return usagef("--form number %d is not like NAME=VALUE", i+1)
		}
		var err error
		if c.Login.Fields[name], err = settings.Expand(value); err != nil {
			return usagef("--form number %d: %w", i+1, err)
		}
	}
	return nil
}
