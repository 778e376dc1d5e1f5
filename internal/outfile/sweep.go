package outfile

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// randomLetters end the name of a temporary file.
const randomLetters = 12

// temporaryPrefix holds a hash of the target's name, which may already be as long as a name can be.
func temporaryPrefix(name string) string {
	hash := sha256.Sum256([]byte(name))
	return fmt.Sprintf(".gpuimg-%x-", hash[:8])
}

// Sweep removes the temporary files that killed processes left on their way to
// those paths. It leaves the ones for other paths, which live processes may be writing.
func Sweep(paths []string) {
	prefixes := map[string]map[string]bool{}
	for _, path := range paths {
		target, _ := Follow(path) // a loop of links has no temporary file
		dir, name := filepath.Split(target)
		if prefixes[dir] == nil {
			prefixes[dir] = map[string]bool{}
		}
		prefixes[dir][temporaryPrefix(name)] = true
	}
	for dir, stale := range prefixes {
		// What cannot be listed or removed does no harm.
		entries, _ := os.ReadDir(dir + ".")
		for _, e := range entries {
			if stale[e.Name()[:max(len(e.Name())-randomLetters, 0)]] {
				_ = os.Remove(dir + e.Name())
			}
		}
	}
}
