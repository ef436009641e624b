//go:build outside && linux

package emulator_test

import (
	"bufio"
	"bytes"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dpflow/dpflow/internal/outside"
)

// shell runs programs in a folder of its own.
type shell struct {
	t      *testing.T
	dir    string
	dpflow string
	env    []string
}

func newShell(t *testing.T, dpflow string, files map[string]string) *shell {
	s := &shell{t: t, dir: t.TempDir(), dpflow: dpflow}
	for name, content := range files {
		s.write(name, content)
	}
	return s
}

// offline runs the calling test again in a network namespace that has only
// loopback, and returns nil. In there it returns a shell whose proxies and
// metadata server are a local one that refuses everything.
func offline(t *testing.T, files map[string]string) *shell {
	const built = "DPFLOW_TEST_COMMAND"
	if os.Getenv(built) == "" {
		again := exec.Command("unshare", "-rn", "sh", "-c", `ip link set lo up && exec "$@"`, "sh", os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v")
		again.Env = append(os.Environ(), built+"="+outside.Command(t))
		if output, err := again.CombinedOutput(); err != nil || !bytes.Contains(output, []byte("--- PASS: "+t.Name())) {
			t.Fatalf("%v\n%s", err, output)
		}
		return nil
	}
	sink := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(sink.Close)
	s := newShell(t, os.Getenv(built), files)
	for _, name := range []string{"GCE_METADATA_ROOT", "GCE_METADATA_HOST", "GCE_METADATA_IP"} {
		s.env = append(s.env, name+"="+sink.Listener.Addr().String())
	}
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
		s.env = append(s.env, name+"="+sink.URL)
	}
	s.env = append(s.env, "NO_PROXY=127.0.0.1,localhost", "no_proxy=127.0.0.1,localhost", "CHECKPOINT_DISABLE=1")
	return s
}

func (s *shell) write(name, content string) {
	file := filepath.Join(s.dir, name)
	equal(s.t, errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o600)), nil)
}

func (s *shell) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir, command.Env = s.dir, append(os.Environ(), s.env...)
	return command
}

// exits runs a program, checks its status and returns its two streams.
func (s *shell) exits(status int, program string, args ...string) (stdout, stderr string) {
	s.t.Helper()
	var out, errs strings.Builder
	command := s.command(program, args...)
	command.Stdout, command.Stderr = &out, &errs
	if err := command.Run(); command.ProcessState.ExitCode() != status {
		s.t.Fatalf("%s %q: %v, want status %d\n%s%s", filepath.Base(program), args, err, status, &out, &errs)
	}
	return strings.TrimSpace(out.String()), errs.String()
}

// run is exits for a program that succeeds, with arguments that hold no spaces.
func (s *shell) run(program, args string) string {
	s.t.Helper()
	stdout, _ := s.exits(0, program, strings.Fields(args)...)
	return stdout
}

// serve starts dpflow emulator and returns its address.
func (s *shell) serve() string {
	server := s.command(s.dpflow, "emulator")
	lines := bufio.NewReader(must(server.StdoutPipe()))
	equal(s.t, server.Start(), nil)
	s.t.Cleanup(func() { equal(s.t, errors.Join(server.Process.Signal(os.Interrupt), server.Wait()), nil) })
	return strings.TrimSpace(must(lines.ReadString('\n')))
}

// gcloud returns a function that runs gcloud dataproc against an emulator.
func (s *shell) gcloud(url, token string) func(args string) string {
	s.env = append(s.env,
		"CLOUDSDK_CONFIG="+s.t.TempDir(), "CLOUDSDK_PYTHON="+outside.Peer(s.t, "gcloud/bin/python3"),
		"CLOUDSDK_CORE_PROJECT="+project, "CLOUDSDK_DATAPROC_REGION="+region, "CLOUDSDK_AUTH_ACCESS_TOKEN="+token,
		"CLOUDSDK_API_ENDPOINT_OVERRIDES_DATAPROC="+url+"/", "CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE="+url+"/storage/v1/",
		"CLOUDSDK_CORE_CHECK_GCE_METADATA=false", "CLOUDSDK_METRICS_ENVIRONMENT=test", "CLOUDSDK_CORE_DISABLE_USAGE_REPORTING=true",
		"CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK=true", "CLOUDSDK_SURVEY_DISABLE_PROMPTS=true", "CLOUDSDK_CORE_DISABLE_PROMPTS=true")
	return func(args string) string {
		s.t.Helper()
		stdout, stderr := s.exits(0, outside.Peer(s.t, "gcloud/bin/gcloud"), strings.Fields("dataproc "+args)...)
		if stdout == "" || strings.Contains(args, "submit") {
			return stdout + stderr
		}
		return stdout
	}
}
