package render

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// Find returns the path of the named browser or, if name is empty, of the first
// Chromium, Chrome or Edge that is installed. Its error says how to install one.
func Find(name string) (string, error) {
	names := []string{name}
	if name == "" {
		names = candidates()
	}
	var err error
	for _, name := range names {
		var path string
		if path, err = exec.LookPath(name); err == nil {
			return filepath.Abs(path)
		}
	}
	if name != "" {
		return "", fmt.Errorf("cannot run the browser %s: %w; name the program of Chromium or Chrome, or %s", name, errors.Unwrap(err), howToInstall())
	}
	return "", fmt.Errorf("rendering needs Chromium or Chrome, and neither is on PATH; %s, or name one with --browser", howToInstall())
}

func candidates() []string {
	names := []string{"chrome-headless-shell", "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge"}
	switch runtime.GOOS {
	case "darwin":
		for _, app := range []string{"Chromium", "Google Chrome", "Microsoft Edge"} {
			names = append(names, "/Applications/"+app+".app/Contents/MacOS/"+app)
		}
	case "windows":
		for _, program := range []string{`\Chromium\Application\chrome.exe`, `\Google\Chrome\Application\chrome.exe`, `\Microsoft\Edge\Application\msedge.exe`} {
			for _, variable := range []string{"LocalAppData", "ProgramFiles", "ProgramFiles(x86)"} {
				if folder := os.Getenv(variable); folder != "" {
					names = append(names, folder+program)
				}
			}
		}
	}
	return names
}

func howToInstall() string {
	switch runtime.GOOS {
	case "darwin":
		return `install one with "brew install --cask google-chrome"`
	case "windows":
		return `install one with "winget install Google.Chrome"`
	default:
		return `install Chromium with "apt install chromium-headless-shell" or "dnf install chromium"`
	}
}
