//go:build unix

package watch

import "os"

func enableEscapes(*os.File) bool { return true }
