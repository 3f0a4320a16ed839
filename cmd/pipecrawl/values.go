package main

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// A choice is a flag's value that is one of some words.
type choice struct {
	word  string
	words []string
}

// oneOf returns a choice whose default is the first word.
func oneOf(words ...string) choice { return choice{words[0], words} }

func (c *choice) String() string { return c.word }
func (c *choice) Type() string   { return "WORD" }

func (c *choice) Set(word string) error {
	if word = strings.ToLower(word); !slices.Contains(c.words, word) {
		return fmt.Errorf("want one of %s", strings.Join(c.words, ", "))
	}
	c.word = word
	return nil
}

// A number is a flag's value that is a whole number, no less than least.
type number struct {
	n     *int
	least int
}

func (v number) Type() string { return "N" }

func (v number) String() string {
	if v.n == nil || *v.n < v.least {
		return "0" // not set
	}
	return strconv.Itoa(*v.n)
}

func (v number) Set(text string) error {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || int(n) < v.least {
		return fmt.Errorf("want a whole number, %d or more", v.least)
	}
	*v.n = int(n)
	return nil
}

// A duration is a flag's value that is a length of time. A bare number is seconds.
type duration struct {
	d     *time.Duration
	least time.Duration
}

func (v duration) Type() string { return "TIME" }

func (v duration) String() string {
	if v.d == nil || *v.d == 0 {
		return "0"
	}
	return v.d.String()
}

func (v duration) Set(text string) (err error) {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	if *v.d, err = time.ParseDuration(text); err != nil || *v.d < v.least {
		return errors.New("want a length of time, such as 250ms, 30s or 2h")
	}
	return nil
}

// A size is a flag's value that is a number of bytes.
type size int64

func (s *size) Type() string   { return "SIZE" }
func (s *size) String() string { return humanize.IBytes(uint64(*s)) }

func (s *size) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	if err != nil || n == 0 || n > math.MaxInt64/4 {
		return errors.New("want a size, such as 500KB or 32MiB")
	}
	*s = size(n)
	return nil
}

// patterns is a flag's value that gains a regular expression each time it is set.
type patterns []*regexp.Regexp

func (p *patterns) Type() string   { return "RE" }
func (p *patterns) String() string { return "" }

func (p *patterns) Set(text string) error {
	re, err := regexp.Compile(text)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		return fmt.Errorf(`%s at %s; want a regular expression, such as \.pdf$, and not a glob`, bad.Code, bad.Expr)
	}
	*p = append(*p, re)
	return err
}
