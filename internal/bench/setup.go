//go:build linux

package main

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// bench is the programs and servers that the sections share.
type bench struct {
	ctx      context.Context
	runs     int
	dir      string
	scratch  string
	corpus   string
	cleanUps []func()

	pipecrawl, probe string
	made             string   // host and port of the server of made-up sites
	addresses        []string // all that it has
	sites            map[string]*site
}

// A site is a Debian package's HTML, served by nginx.
type site struct {
	name, pkg, folder string
	unlinked          string // a page that only <link rel=search> names, which wget2 alone follows
	dir, log          string
	http, https       string // the URL of the index page
}

// No site may link to another port of 127.0.0.1, which wget2 would take for the same host.
var catalogue = []site{
	{name: "PostgreSQL", pkg: "postgresql-doc-15", folder: "usr/share/doc/postgresql-doc-15/html"},
	{name: "Python", pkg: "python3.11-doc", folder: "usr/share/doc/python3.11/html"},
	{name: "JDK", pkg: "openjdk-17-doc", folder: "usr/share/doc/openjdk-17-jre-headless/api"},
	{name: "Apache", pkg: "apache2-doc", folder: "usr/share/doc/apache2-doc/manual"},
	{name: "Linux", pkg: "linux-doc-6.1", folder: "usr/share/doc/linux-doc-6.1/html", unlinked: "/search.html"},
	{name: "SQLite", pkg: "sqlite3-doc", folder: "usr/share/doc/sqlite3"},
}

func (b *bench) setUp() {
	b.dir = must(filepath.Abs(b.dir))
	check(os.MkdirAll(b.dir, 0o755))
	b.scratch = must(os.MkdirTemp(b.dir, "run-"))
	b.cleanUps, b.sites = append(b.cleanUps, func() { _ = os.RemoveAll(b.scratch) }), map[string]*site{}
	b.pipecrawl, b.probe = b.file("pipecrawl"), b.file("probe")
	b.shell(".", `export CGO_ENABLED=0; go build -o "$1" ./cmd/pipecrawl && go build -o "$2" ./internal/bench/probe`, b.pipecrawl, b.probe)
	b.shell(b.scratch, `openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1 \
		-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem`)
	check(os.Setenv("SSL_CERT_FILE", b.file("cert.pem")))

	server := b.command(b.probe, "serve")
	out := must(server.StdoutPipe())
	b.background(server)
	b.addresses = strings.Fields(must(bufio.NewReader(out).ReadString('\n')))
	b.made = b.addresses[0]
}

// colly builds the peer, and returns its path.
func (b *bench) colly() string {
	b.shell("internal/bench/colly", `go build -o "$1" .`, b.file("colly"))
	return b.file("colly")
}

func (b *bench) cleanUp() {
	for _, f := range slices.Backward(b.cleanUps) {
		f()
	}
}

func (b *bench) file(name string) string { return filepath.Join(b.scratch, name) }

func (b *bench) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.ctx, program, args...)
	cmd.Dir, cmd.SysProcAttr = b.scratch, &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	return cmd
}

func (b *bench) background(cmd *exec.Cmd) {
	check(cmd.Start())
	b.cleanUps = append(b.cleanUps, func() {
		_ = cmd.Cancel()
		_ = cmd.Wait()
	})
}

func (b *bench) shell(dir, script string, args ...string) string {
	cmd := b.command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		failf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	check(listener.Close())
	return listener.Addr().String()
}

// site unpacks and serves a site of the catalogue, the first time that it is asked for.
func (b *bench) site(name string) *site {
	if s := b.sites[name]; s != nil {
		return s
	}
	s := catalogue[slices.IndexFunc(catalogue, func(s site) bool { return s.name == name })]
	s.dir, s.log = filepath.Join(b.dir, s.pkg, s.folder), b.file(name+".log")
	// The pages are compressed in advance, so that the server is not what is measured.
	b.shell(b.dir, `[ -e "$1/.ready" ] && exit; mkdir -p "$1"; cd "$1"
		apt-get download -qq -o APT::Sandbox::User="$3" "$1"; dpkg -x ./*.deb .; rm ./*.deb
		find "$2" -type f -name '*.html' -exec gzip -kf {} +; touch .ready`, s.pkg, s.folder, must(user.Current()).Username)

	plain, secure, conf := freeAddress(), freeAddress(), b.file(name+".conf")
	check(os.WriteFile(conf, fmt.Appendf(nil, `
		daemon off; master_process off; pid %[1]s.pid; error_log stderr crit; events { worker_connections 4096; }
		http {
			include /etc/nginx/mime.types; sendfile on; keepalive_requests 1000000; root %[2]s;
			log_format short '$status $uri'; access_log %[3]s short buffer=256k flush=50ms;
			client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
			server { listen %[4]s; }
			server { listen %[5]s ssl http2; gzip_static on; ssl_certificate cert.pem; ssl_certificate_key key.pem; }
		}`, conf, s.dir, s.log, plain, secure), 0o644))
	check(os.MkdirAll(b.file(name), 0o755))
	b.background(b.command(nginx(), "-e", "stderr", "-p", b.file(name), "-c", conf))
	for range 100 {
		if conn, err := net.Dial("tcp", secure); err == nil {
			check(conn.Close())
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	s.http, s.https = "http://"+plain+"/index.html", "https://"+secure+"/index.html"
	b.sites[name] = &s
	return &s
}

func nginx() string {
	if installed("nginx") {
		return "nginx"
	}
	return "/usr/sbin/nginx" // which is not on an ordinary user's PATH
}

// served returns how often each HTML page was sent in full since the last call.
func (s *site) served() map[string]int {
	time.Sleep(150 * time.Millisecond) // for nginx to flush its log
	pages := map[string]int{}
	for line := range strings.Lines(string(must(os.ReadFile(s.log)))) {
		if path, ok := strings.CutPrefix(strings.TrimSpace(line), "200 "); ok && strings.HasSuffix(path, ".html") && path != s.unlinked {
			pages[path]++
		}
	}
	check(os.Truncate(s.log, 0))
	return pages
}
