package dpftest

import (
	"flag"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Many test packages define -update themselves. They are initialised after this
// one, and the flag package panics at a second definition, so ours has to wait
// until the command line is parsed. The only code that runs then is a flag's
// own: hookFlag is put in front of -update, and defines it if nobody has.
const (
	updateFlag = "update"
	hookFlag   = "dpftest.hook"
)

func init() {
	if !testing.Testing() {
		return
	}
	flag.BoolFunc(hookFlag, "used by dpftest to accept -update, which rewrites golden files", func(string) error {
		if flag.Lookup(updateFlag) == nil {
			flag.Bool(updateFlag, false, "rewrite golden files")
		}
		return nil
	})
	os.Args = withHook(os.Args)
}

// withHook leaves alone a test binary that is being run as some other command.
func withHook(args []string) []string {
	asTest := slices.ContainsFunc(args, func(arg string) bool {
		return strings.HasPrefix(arg, "-test.") || strings.HasSuffix(strings.TrimSuffix(arg, ".exe"), ".test")
	})
	asked := slices.ContainsFunc(args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return name == "-"+updateFlag || name == "--"+updateFlag
	})
	if !asTest || !asked {
		return args
	}
	return slices.Concat(args[:1], []string{"-" + hookFlag}, args[1:])
}

func updating() bool {
	asked, _ := strconv.ParseBool(os.Getenv("DPFLOW_UPDATE"))
	update := flag.Lookup(updateFlag)
	return asked || update != nil && update.Value.String() == "true"
}
