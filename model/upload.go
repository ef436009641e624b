package model

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// Upload is a file that deploy and run send to Cloud Storage.
type Upload struct {
	// URI is where the file goes. It changes whenever Data does.
	URI string
	// Source is the local file or folder, or empty for text that dpflow made.
	Source string
	Data   []byte
}

// NewUpload places data at <staging>/<content hash>/<name>.
func NewUpload(staging, name string, data []byte) Upload {
	sum := sha256.Sum256(data)
	uri := strings.TrimRight(staging, "/") + "/" + hex.EncodeToString(sum[:8]) + "/" + name
	return Upload{URI: uri, Data: data}
}
