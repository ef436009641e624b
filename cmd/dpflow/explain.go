package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dpflow/dpflow/compiler/rules"
)

func newExplain() *cobra.Command {
	return &cobra.Command{
		Use:   "explain [RULE]",
		Short: "Say why a rule exists, with a wrong and a right example",
		Long: `Says why a rule exists, with a wrong and a right example and the source of its
fact. RULE is the id in a finding's brackets. Without one, lists every rule.`,
		Example: "  dpflow explain\n  dpflow explain cluster-one-worker",
		Args:    cobra.MaximumNArgs(1),
		ValidArgsFunction: func(_ *cobra.Command, given []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
			if len(given) == 0 {
				for _, rule := range rules.All() {
					ids = append(ids, cobra.CompletionWithDesc(rule.ID, rule.Summary()))
				}
			}
			return ids, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, ids []string) error {
			if len(ids) == 0 {
				_, err := fmt.Fprint(cmd.OutOrStdout(), rules.Index())
				return err
			}
			text, err := rules.Explain(ids[0])
			if err != nil {
				return usagef("%v", err)
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), text)
			return err
		},
	}
}
