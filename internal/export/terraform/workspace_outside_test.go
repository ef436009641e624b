//go:build outside

package terraform

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/dpflow/dpflow/internal/outside"
	"github.com/dpflow/dpflow/sdk/emulator"
)

// isolated reports whether the test has only a loopback network. If not, it
// runs the test again in a process that has, since the provider looks for a
// metadata server whatever it is told.
func isolated(t *testing.T) bool {
	if os.Getenv("DPFLOW_ISOLATED") != "" {
		return true
	}
	again := exec.Command("unshare", "-rn", "sh", "-c", `ip link set lo up && exec "$@"`, "sh", os.Args[0], "-test.run=^"+t.Name()+"$")
	again.Env = append(os.Environ(), "DPFLOW_ISOLATED=1")
	if output, err := again.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
	return false
}

// workspace is a folder for OpenTofu, whose provider reaches an emulator and a
// stand-in for Cloud Scheduler.
type workspace struct {
	t       *testing.T
	dir     string
	env     []string
	service *emulator.Server
	// scheduled holds the JSON of each Cloud Scheduler job, by its name.
	scheduled sync.Map
}

func startEmulator(t *testing.T) *emulator.Server {
	service, err := emulator.Start(emulator.Options{})
	must(t, err)
	t.Cleanup(func() { service.Close() })
	return service
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newWorkspace(t *testing.T) *workspace {
	w := &workspace{t: t, dir: t.TempDir(), service: startEmulator(t)}
	mock := httptest.NewServer(w)
	t.Cleanup(mock.Close)
	settings := filepath.Join(w.dir, "tofurc")
	must(t, os.WriteFile(settings, fmt.Appendf(nil, "provider_installation {\n  dev_overrides { \"hashicorp/google\" = %q }\n}\n",
		outside.Peer(t, "tofu/plugins/*/hashicorp/google/*/linux_amd64")), 0o666))
	must(t, os.WriteFile(filepath.Join(w.dir, "provider.tf"), fmt.Appendf(nil, `provider "google" {
  project                         = "unused"
  access_token                    = "dummy"
  universe_domain                 = "invalid"
  dataproc_custom_endpoint        = "%s/v1/"
  storage_custom_endpoint         = "%[1]s/storage/v1/"
  cloud_scheduler_custom_endpoint = "%[1]s/scheduler/"
  add_terraform_attribution_label = false
}
`, mock.URL), 0o666))
	w.env = append(os.Environ(), "TF_CLI_CONFIG_FILE="+settings, "CHECKPOINT_DISABLE=1",
		"TF_VAR_"+accountVariable+"=starter@acme-prod.iam.gserviceaccount.com")
	for value, names := range map[string]string{
		mock.Listener.Addr().String(): "GCE_METADATA_ROOT GCE_METADATA_HOST GCE_METADATA_IP",
		mock.URL:                      "HTTP_PROXY HTTPS_PROXY http_proxy https_proxy",
		"127.0.0.1,localhost":         "NO_PROXY no_proxy",
	} {
		for name := range strings.FieldsSeq(names) {
			w.env = append(w.env, name+"="+value)
		}
	}
	return w
}

func (w *workspace) ServeHTTP(reply http.ResponseWriter, request *http.Request) {
	name, scheduler := strings.CutPrefix(request.URL.Path, "/scheduler/")
	switch {
	case request.Method == http.MethodConnect:
		reply.WriteHeader(http.StatusForbidden)
	case request.URL.IsAbs(), strings.HasPrefix(name, "/computeMetadata"):
		reply.WriteHeader(http.StatusNotFound)
	case !scheduler:
		target, _ := url.Parse(w.service.URL())
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(reply, request)
	default:
		if body, _ := io.ReadAll(request.Body); strings.HasSuffix(name, "/jobs") {
			var job struct{ Name string }
			if err := json.Unmarshal(body, &job); err != nil {
				w.t.Error(err)
			}
			name = job.Name
			w.scheduled.Store(name, `{"state":"ENABLED",`+string(body[1:]))
		}
		job, _ := w.scheduled.Load(strings.TrimSuffix(name, ":resume"))
		fmt.Fprint(reply, job)
	}
}

func (w *workspace) tofu(args ...string) []byte {
	w.t.Helper()
	var errors strings.Builder
	command := exec.Command(outside.Peer(w.t, "tofu/bin/tofu"), append(args, "-no-color")...)
	command.Dir, command.Env, command.Stderr = w.dir, w.env, &errors
	output, err := command.Output()
	if err != nil {
		w.t.Fatalf("tofu %s: %v\n%s\n%s", args[0], err, output, &errors)
	}
	return output
}
