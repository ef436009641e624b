package spark

import (
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

//go:embed java/*.java
var sources embed.FS

//go:embed python/sitecustomize.py
var pythonStartup []byte

// quickJVM suits a JVM that lives for under a second.
const quickJVM = "-XX:TieredStopAtLevel=1"

// compileShim returns the folder of our Java classes, which it compiles the
// first time. The compiler is Janino, which every Spark holds for its own
// generated code, so the user needs no JDK and the project no binary.
func (in Installation) compileShim(ctx context.Context, fallback string) (string, error) {
	names, _ := fs.Glob(sources, "java/*.java")
	digest := sha256.New()
	for _, name := range names {
		source, _ := sources.ReadFile(name)
		digest.Write(source)
	}
	cache, err := os.UserCacheDir()
	if cache = filepath.Join(cache, "dpflow"); err != nil || os.MkdirAll(cache, 0o700) != nil {
		cache = fallback
	}
	classes := filepath.Join(cache, fmt.Sprintf("spark-%s-%x", in.Version, digest.Sum(nil)[:8]))
	compiled := func() bool {
		_, err := os.Stat(filepath.Join(classes, "dpflow", "DataFolder.class"))
		return err == nil
	}
	if compiled() {
		return classes, nil
	}

	build, err := os.MkdirTemp(cache, "build")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(build)
	if err := os.CopyFS(build, sources); err != nil {
		return "", err
	}
	paths := func(patterns ...string) string {
		var found []string
		for _, pattern := range patterns {
			for _, jar := range jars(in.Home, pattern) {
				found = append(found, filepath.Join(in.Home, "jars", jar))
			}
		}
		return strings.Join(found, string(os.PathListSeparator))
	}
	compile := exec.CommandContext(ctx, in.java, append([]string{
		quickJVM, "-XX:+UseSerialGC", "-cp", paths("janino-*", "commons-compiler-*"), "org.codehaus.commons.compiler.samples.CompilerDemo",
		"-classpath", paths("hadoop-client-api-*", "hadoop-common-*", "slf4j-api-*", "commons-logging-*", "jcl-over-slf4j-*"), "-d", ".",
	}, names...)...)
	compile.Dir = build
	if output, err := compile.CombinedOutput(); err != nil {
		return "", fmt.Errorf("preparing gs:// for Spark %s with %s: %w\n%s", in.Version, in.java, err, output)
	}
	// Another process may have got there first; or a cleaner may have left a husk.
	if compiled() {
		return classes, nil
	}
	_ = os.RemoveAll(classes) // the rename reports what stays in its way
	if err := os.Rename(build, classes); err != nil && !compiled() {
		return "", err
	}
	return classes, nil
}
