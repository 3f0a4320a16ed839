package watch

import (
	"os"

	"golang.org/x/sys/windows"
)

// enableEscapes puts the console in virtual-terminal mode, which those before Windows 10 lack.
func enableEscapes(f *os.File) bool {
	const escapes = windows.ENABLE_PROCESSED_OUTPUT | windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING
	console := windows.Handle(f.Fd())
	var mode uint32
	return windows.GetConsoleMode(console, &mode) == nil && windows.SetConsoleMode(console, mode|escapes) == nil
}
