//go:build unix

// Package pgtest runs a throwaway PostgreSQL cluster on loopback, for tests and
// benchmarks.
package pgtest

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
)

// Password is that of the cluster's one user.
const Password = "throwaway-pw"

// ErrMissing says that PostgreSQL is not installed.
var ErrMissing = errors.New("PostgreSQL's initdb is not installed")

// A Cluster is a running server.
type Cluster struct {
	URL string

	bin, dir string
	options  string
	owner    *syscall.Credential // set when we are root, which PostgreSQL refuses to be
}

// ForTest starts a cluster that ends with the test. It does not sync its files.
func ForTest(t testing.TB) *Cluster {
	c, err := Start("-c fsync=off")
	if errors.Is(err, ErrMissing) {
		sitetest.Missing(t, "PostgreSQL")
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := c.Close(); err != nil {
			t.Error(err)
		}
	})
	return c
}

// Start makes a cluster, and starts it with further options for the server.
func Start(options string) (_ *Cluster, err error) {
	initdb, err := exec.LookPath("initdb")
	if err != nil { // Debian keeps it off the PATH
		found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
		if len(found) == 0 {
			return nil, ErrMissing
		}
		initdb = found[len(found)-1]
	}
	c := &Cluster{bin: filepath.Dir(initdb)}
	if c.dir, err = os.MkdirTemp("", "pipecrawl-pg-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(c.dir)
		}
	}()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	address := listener.Addr().String()
	_, port, _ := net.SplitHostPort(address)
	c.URL = fmt.Sprintf("postgres://crawler:%s@%s/postgres?sslmode=disable", Password, address)
	c.options = fmt.Sprintf("-h 127.0.0.1 -p %s -k '' %s", port, options)
	if err := cmp.Or(c.disown(), os.WriteFile(filepath.Join(c.dir, "password"), []byte(Password), 0o644)); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	err = c.run("initdb", "-D", "data", "-U", "crawler", "--pwfile", "password", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "--no-sync")
	if err := cmp.Or(err, listener.Close()); err != nil {
		return nil, err
	}
	return c, c.Resume()
}

func (c *Cluster) disown() error {
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return err
	}
	uid, _ := strconv.Atoi(nobody.Uid) // they are numbers on Unix
	gid, _ := strconv.Atoi(nobody.Gid)
	c.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return os.Chown(c.dir, uid, gid)
}

// Crash stops the server at once, with no checkpoint.
func (c *Cluster) Crash() error { return c.run("pg_ctl", "-D", "data", "-m", "immediate", "stop") }

// Resume starts the server.
func (c *Cluster) Resume() error {
	return c.run("pg_ctl", "-D", "data", "-l", "log", "-o", c.options, "start")
}

// PID returns the id of the server's first process.
func (c *Cluster) PID() (pid int, err error) {
	text, err := os.ReadFile(filepath.Join(c.dir, "data", "postmaster.pid"))
	if err == nil {
		_, err = fmt.Sscan(string(text), &pid)
	}
	return pid, err
}

// Close stops the server, and removes its files.
func (c *Cluster) Close() error { return errors.Join(c.Crash(), os.RemoveAll(c.dir)) }

func (c *Cluster) run(program string, args ...string) error {
	cmd := exec.Command(filepath.Join(c.bin, program), args...)
	cmd.Dir, cmd.SysProcAttr = c.dir, &syscall.SysProcAttr{Credential: c.owner}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}
