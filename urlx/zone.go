package urlx

// A Zone is where a response comes from. Zones combine with |, as the set of
// places that a request may go.
type Zone uint8

// The zones.
const (
	Public    Zone = 1 << iota // the internet
	Private                    // loopback, and networks that the internet does not route to
	LinkLocal                  // link-local addresses, where clouds keep their metadata services
	Folder                     // local files, served under a base URL

	Anywhere = Public | Private | LinkLocal | Folder
)
