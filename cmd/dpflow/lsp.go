package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/dpflow/dpflow/lsp"
)

func init() { register(newLSP) }

func newLSP(*shared) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lsp",
		Short: "Run the language server for an editor",
		Long: `Speaks the Language Server Protocol on standard input and output. An editor
starts it. The env is one of the editor's settings.`,
		Example: "  dpflow lsp",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().Bool("stdio", true, "use standard input and output, as it always does; some editors pass this")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cache, err := os.UserCacheDir()
		if err != nil {
			cache = os.TempDir()
		}
		opts := lsp.Options{Version: version(), CacheDir: filepath.Join(cache, "dpflow"), Log: cmd.ErrOrStderr()}
		return lsp.Serve(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout(), opts)
	}
	return cmd
}
