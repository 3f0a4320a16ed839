//go:build unix

package pdf

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestLimits(t *testing.T) {
	for _, c := range []struct {
		script  string
		timeout time.Duration
		want    string
	}{
		{"exec sleep 60", 50 * time.Millisecond, "took over"},
		{"exec yes", time.Minute, "over the limit"},
		{"echo first >&2; echo Incorrect password >&2; exit 1", time.Minute, "pdftotext: Incorrect password"},
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "pdftotext"), []byte("#!/bin/sh\n"+c.script), 0o755); err != nil {
			t.Fatal(err)
		}
		t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
		if _, err := Text(t.Context(), nil, c.timeout, 1000); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.script, err, c.want)
		}
	}
}
