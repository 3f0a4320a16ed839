package transport

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
	"github.com/pipecrawl/pipecrawl/urlx"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var testKeys sync.Map // by name, as they are slow to make

type identity struct {
	*x509.Certificate
	key *rsa.PrivateKey
}

// issue makes a certificate: a server's if the name has a dot, and a root if there is no issuer.
func issue(name string, issuer *identity, issuerURL ...string) *identity {
	key, ok := testKeys.Load(name)
	if !ok {
		key, _ = testKeys.LoadOrStore(name, must(rsa.GenerateKey(rand.Reader, 2048)))
	}
	id := &identity{key: key.(*rsa.PrivateKey), Certificate: &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(time.Hour), IssuingCertificateURL: issuerURL,
		BasicConstraintsValid: true, IsCA: !strings.Contains(name, "."),
	}}
	if !id.IsCA {
		id.DNSNames = []string{name}
	}
	if issuer == nil {
		issuer = id
	}
	id.Certificate = must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, id.Certificate, issuer.Certificate, &id.key.PublicKey, issuer.key))))
	return id
}

func (id *identity) trusted() *tls.Config {
	roots := x509.NewCertPool()
	roots.AddCert(id.Certificate)
	return &tls.Config{RootCAs: roots}
}

// serveAs starts a server that shows only its own certificate, and returns its port.
func serveAs(t *testing.T, id *identity, config *tls.Config) string {
	s := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Connection", "close") }))
	config.Certificates = []tls.Certificate{{Certificate: [][]byte{id.Raw}, PrivateKey: id.key}}
	s.TLS, s.Config.ErrorLog = config, log.New(io.Discard, "", 0)
	s.StartTLS()
	t.Cleanup(s.Close)
	_, port, _ := net.SplitHostPort(s.Listener.Addr().String())
	return port
}

func pkcs7(cert []byte) []byte {
	tagged := func(content []byte) asn1.RawValue {
		return asn1.RawValue{Class: asn1.ClassContextSpecific, IsCompound: true, Bytes: content}
	}
	emptySet := asn1.RawValue{Tag: asn1.TagSet, IsCompound: true}
	signed := must(asn1.Marshal([]any{1, emptySet, []any{asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 7, 1}}, tagged(cert), emptySet}))
	return must(asn1.Marshal([]any{asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 7, 2}, tagged(signed)}))
}

func TestMissingIntermediates(t *testing.T) {
	routes := sitetest.Routes{"/moved": sitetest.Redirect(http.StatusFound, "/der"), "/junk": sitetest.Text("junk")}
	issuers := sitetest.Serve(t, routes)
	root, stranger := issue("root", nil), issue("stranger", nil)
	upper := issue("upper", root)
	lower := issue("lower", upper, issuers.URL+"/der")
	for path, data := range map[string][]byte{
		"/der": upper.Raw, "/pem": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: upper.Raw}), "/p7c": pkcs7(upper.Raw),
		"/lower": lower.Raw, "/stranger": stranger.Raw,
	} {
		routes[path] = sitetest.Text(string(data))
	}
	for _, test := range []struct {
		name, path string
		issuer     *identity
		want       string
	}{
		{"a.localhost", "/der", upper, ""}, {"a.localhost", "/pem", upper, ""}, {"a.localhost", "/p7c", upper, ""},
		{"a.localhost", "/moved", upper, ""}, {"a.localhost", "/lower", lower, ""},
		{"a.localhost", "/junk", upper, "tls"}, {"a.localhost", "/stranger", stranger, "tls"}, {"b.localhost", "/der", upper, "tls"},
	} {
		url := "https://a.localhost:" + serveAs(t, issue(test.name, test.issuer, issuers.URL+test.path), &tls.Config{}) + "/"
		c := newClient(t, Options{TLS: root.trusted()})
		first := exchange(t.Context(), c, Request{URL: url, Reach: urlx.Anywhere})
		asked := len(issuers.Log())
		second := exchange(t.Context(), c, Request{URL: url, Reach: urlx.Anywhere})
		if first.kind() != test.want || second.kind() != test.want || test.want == "" && len(issuers.Log()) != asked {
			t.Errorf("%s by %s: got %v, then %v after %d more downloads", test.name, test.path, first.err, second.err, len(issuers.Log())-asked)
		}
	}

	t.Run("the user's own check still holds", func(t *testing.T) {
		config, pinned := root.trusted(), errors.New("not the pinned key")
		config.VerifyConnection = func(tls.ConnectionState) error { return pinned }
		url := "https://a.localhost:" + serveAs(t, issue("a.localhost", upper, issuers.URL+"/der"), &tls.Config{}) + "/"
		if r := exchange(t.Context(), newClient(t, Options{TLS: config}), Request{URL: url, Reach: urlx.Anywhere}); !errors.Is(r.err, pinned) {
			t.Errorf("got %v", r.err)
		}
	})

	t.Run("a public server cannot name a private address", func(t *testing.T) {
		port := serveAs(t, issue("a.test", upper, issuers.URL+"/der"), &tls.Config{})
		var dials []string
		c := newClient(t, Options{
			TLS: root.trusted(),
			Lookup: func(context.Context, string) ([]netip.Addr, error) {
				return []netip.Addr{netip.MustParseAddr("93.184.216.34")}, nil
			},
			Dial: func(_ context.Context, _, addr string) (net.Conn, error) {
				dials = append(dials, addr)
				return net.Dial("tcp", "127.0.0.1:"+port) // whatever was asked for
			},
		})
		if r := exchange(t.Context(), c, Request{URL: "https://a.test/", Reach: urlx.Anywhere}); r.kind() != "tls" || len(dials) != 1 {
			t.Errorf("got %v after dialling %v", r.err, dials)
		}
	})
}

func TestKeyExchangeAndResumption(t *testing.T) {
	root := issue("root", nil)
	const plain, ephemeral = tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
	for want, config := range map[uint16]*tls.Config{
		plain:     {MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{plain}},
		ephemeral: {MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{plain, ephemeral}},
	} {
		url := "https://a.localhost:" + serveAs(t, issue("a.localhost", root), config) + "/"
		c := newClient(t, Options{TLS: root.trusted()})
		if first, second := get(t, c, url).TLS, get(t, c, url).TLS; first.CipherSuite != want || !second.DidResume {
			t.Errorf("got %s, want %s; resumed: %v", tls.CipherSuiteName(first.CipherSuite), tls.CipherSuiteName(want), second.DidResume)
		}
	}
}

// Go's own server never renegotiates. OpenSSL's does when "r" is typed to it.
func TestRenegotiation(t *testing.T) {
	if _, err := exec.LookPath("openssl"); err != nil {
		sitetest.Missing(t, "openssl")
	}
	root := issue("root", nil)
	id, file := issue("a.localhost", root), filepath.Join(t.TempDir(), "server.pem")
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: id.Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(id.key)})...)
	server := exec.Command("openssl", "s_server", "-accept", "127.0.0.1:0", "-state", "-tls1_2", "-cert", file)
	typed, lines := must(server.StdinPipe()), bufio.NewScanner(must(server.StdoutPipe()))
	server.Stderr = server.Stdout
	if err := errors.Join(os.WriteFile(file, both, 0o600), server.Start()); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()
	await := func(start string) (rest string) {
		for lines.Scan() {
			if rest, found := strings.CutPrefix(lines.Text(), start); found {
				return rest
			}
		}
		return ""
	}
	port := await("ACCEPT 127.0.0.1:")
	go func() {
		await("GET /")
		_, _ = io.WriteString(typed, "r\n")
		await("SSL_accept:SSLv3/TLS write finished")
		_, _ = io.WriteString(typed, statusOK+sized)
	}()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	r := exchange(ctx, newClient(t, Options{TLS: root.trusted()}), Request{URL: "https://a.localhost:" + port + "/", Reach: urlx.Anywhere})
	if r.body != "page" {
		t.Errorf("got %v", r.err)
	}
}
