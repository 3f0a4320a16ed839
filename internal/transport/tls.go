package transport

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/pipecrawl/pipecrawl/urlx"
)

const (
	maxSessions = 1024

	// Bounds on the search for a server's missing certificates.
	maxIssuers     = 3
	maxIssuerBytes = 64 << 10
)

// browserTLS returns the given configuration, which may be nil, with what it
// leaves open set as in browsers.
func browserTLS(given *tls.Config) *tls.Config {
	config := cmp.Or(given.Clone(), new(tls.Config))
	config.Renegotiation = cmp.Or(config.Renegotiation, tls.RenegotiateFreelyAsClient)
	if config.ClientSessionCache == nil {
		config.ClientSessionCache = tls.NewLRUClientSessionCache(maxSessions)
	}
	if config.CipherSuites == nil { // crypto/tls offers RSA key exchange last
		config.CipherSuites = []uint16{
			tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384, tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA,
		}
		for _, suite := range tls.CipherSuites() {
			config.CipherSuites = append(config.CipherSuites, suite.ID)
		}
	}
	return config
}

// handshake secures c, or closes it.
func handshake(ctx context.Context, c net.Conn, config *tls.Config) (*tls.Conn, error) {
	secure := tls.Client(c, config)
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = c.Close()
		return nil, err
	}
	return secure, nil
}

// tlsFor returns the configuration for a host, given what its origin has shown that it needs.
func (d *dialer) tlsFor(host string, q quirks) *tls.Config {
	config := d.tls.Clone()
	config.ServerName, config.NextProtos = cmp.Or(config.ServerName, host), []string{"h2", "http/1.1"}
	if q.onlyHTTP1 {
		config.NextProtos = []string{"http/1.1"}
	}
	if len(q.issuers) == 0 {
		return config
	}
	// crypto/tls cannot be given intermediates, so its verification is done here instead.
	config.InsecureSkipVerify, config.VerifyPeerCertificate = true, nil
	config.VerifyConnection = func(state tls.ConnectionState) (err error) {
		if state.VerifiedChains, err = d.verify(config.ServerName, slices.Concat(state.PeerCertificates, q.issuers)); err != nil {
			return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
		}
		return verifyAsAsked(d.tls, state)
	}
	return config
}

// verify checks the first certificate. The others may help to reach a root, and are not trusted.
func (d *dialer) verify(name string, certs []*x509.Certificate) ([][]*x509.Certificate, error) {
	options := x509.VerifyOptions{DNSName: name, Roots: d.tls.RootCAs, Intermediates: x509.NewCertPool(), CurrentTime: time.Now()}
	if d.tls.Time != nil {
		options.CurrentTime = d.tls.Time()
	}
	for _, cert := range certs[1:] {
		options.Intermediates.AddCert(cert)
	}
	return certs[0].Verify(options)
}

// verifyAsAsked makes the further checks that the user's configuration has.
func verifyAsAsked(config *tls.Config, state tls.ConnectionState) error {
	if config.VerifyPeerCertificate != nil {
		var raw [][]byte
		for _, cert := range state.PeerCertificates {
			raw = append(raw, cert.Raw)
		}
		if err := config.VerifyPeerCertificate(raw, state.VerifiedChains); err != nil {
			return err
		}
	}
	if config.VerifyConnection != nil {
		return config.VerifyConnection(state)
	}
	return nil
}

// missingIssuers returns the certificates that mend a failed handshake with a
// server in the given zone, or nil. Each certificate names where its issuer's is.
func (d *dialer) missingIssuers(ctx context.Context, failed error, host string, zone, reach urlx.Zone) (issuers []*x509.Certificate) {
	rejected, ok := errors.AsType[*tls.CertificateVerificationError](failed)
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](failed); !ok || !unknown {
		return nil
	}
	if reach &= urlx.Public | urlx.Private; zone&urlx.Public != 0 { // the server chose the URL, as it does a link
		reach &= urlx.Public
	}
	last := rejected.UnverifiedCertificates[0]
	for range maxIssuers {
		found := d.download(ctx, last.IssuingCertificateURL, reach)
		if len(found) == 0 {
			return nil
		}
		issuers, last = append(issuers, found...), found[0]
		if _, err := d.verify(cmp.Or(d.tls.ServerName, host), slices.Concat(rejected.UnverifiedCertificates, issuers)); err == nil {
			return issuers
		}
	}
	return nil
}

// download returns the certificates at the first of the URLs that has any. Its
// requests carry no cookies or secrets.
func (d *dialer) download(ctx context.Context, urls []string, reach urlx.Zone) []*x509.Certificate {
	client := http.Client{Transport: roundTripFunc(func(req *http.Request) (*http.Response, error) {
		if req.URL.Scheme != "http" { // which could lack a certificate in turn
			return nil, http.ErrSchemeMismatch
		}
		r, err := d.plan(ctx, req.URL, reach)
		if err != nil {
			return nil, err
		}
		c, err := d.connect(ctx, r)
		if err != nil {
			return nil, err
		}
		req = req.Clone(ctx)
		req.Close = true
		req.Header.Set("User-Agent", d.userAgent)
		return c.RoundTrip(req)
	})}
	for _, url := range urls[:min(len(urls), maxIssuers)] {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			continue
		}
		resp, err := client.Do(req)
		if err != nil {
			continue
		}
		data, _ := io.ReadAll(io.LimitReader(resp.Body, maxIssuerBytes)) // a part parses as nothing
		_ = resp.Body.Close()
		if certs := parseCertificates(data); len(certs) > 0 {
			return certs
		}
	}
	return nil
}

// parseCertificates reads a certificate or a PKCS #7 bundle (RFC 5280, section 4.2.2.1), in DER or PEM.
func parseCertificates(data []byte) []*x509.Certificate {
	if block, _ := pem.Decode(data); block != nil {
		data = block.Bytes
	}
	var bundle struct {
		Type   asn1.ObjectIdentifier
		Signed struct {
			Version          int
			Digests, Content asn1.RawValue
			Certificates     asn1.RawValue `asn1:"tag:0"`
		} `asn1:"explicit,tag:0"`
	}
	if _, err := asn1.Unmarshal(data, &bundle); err == nil {
		data = bundle.Signed.Certificates.Bytes
	}
	certs, _ := x509.ParseCertificates(data) // none, if it is neither
	return certs
}
