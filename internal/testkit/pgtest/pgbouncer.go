//go:build unix

package pgtest

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
)

// Pooled starts a PgBouncer in transaction mode before the cluster, and returns
// its URL. It hands out its sessions in turn, and ends with the test.
func (c *Cluster) Pooled(t testing.TB, sessions int) string {
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/pgbouncer"); err != nil { // off most users' PATH
			sitetest.Missing(t, "PgBouncer")
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	u, _ := url.Parse(c.URL) // Start has made it
	server := u.Port()
	u.Host = listener.Addr().String()
	config := fmt.Sprintf(`[databases]
postgres = host=127.0.0.1 port=%s user=crawler password=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = %d
server_round_robin = 1
`, server, Password, u.Port(), sessions)
	cmd := exec.Command(program, "pgbouncer.ini")
	cmd.Dir, cmd.SysProcAttr = c.dir, &syscall.SysProcAttr{Credential: c.owner}
	if err := cmp.Or(os.WriteFile(filepath.Join(c.dir, "pgbouncer.ini"), []byte(config), 0o644), listener.Close(), cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		conn, err := net.Dial("tcp", u.Host)
		if err == nil {
			_ = conn.Close()
			return u.String()
		} else if time.Now().After(deadline) {
			t.Fatalf("PgBouncer did not start: %v", err)
		}
	}
}
