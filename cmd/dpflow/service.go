package main

import (
	"cmp"
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dpflow/dpflow/internal/analysis"
	"github.com/dpflow/dpflow/model"
	"github.com/dpflow/dpflow/sdk/client"
)

// service holds the flags of the commands that call Dataproc.
type service struct {
	*shared
	endpoint string
	// owner is set by the commands that make or delete things.
	owner client.Owner
	local bool
	data  string
}

// serviceFlags declares --endpoint.
func (s *shared) serviceFlags(cmd *cobra.Command) *service {
	service := &service{shared: s}
	cmd.Flags().StringVar(&service.endpoint, "endpoint", "", "call this `URL`, such as the emulator's, in place of the region's (or set DPFLOW_ENDPOINT)")
	return service
}

// reach returns the options that say where the services are.
func (s *service) reach() client.Options {
	return client.Options{Endpoint: cmp.Or(s.endpoint, os.Getenv("DPFLOW_ENDPOINT")), Token: os.Getenv("DPFLOW_TOKEN")}
}

// connect returns a client for the project and region of the flags, or else of
// env. The caller closes it.
func (s *service) connect(cmd *cobra.Command, env model.Env) (*client.Client, error) {
	options := s.reach()
	options.Project, options.Region, options.Owner = cmp.Or(s.project, env.Project), cmp.Or(s.region, env.Region), s.owner
	if options.Project == "" || options.Region == "" {
		return nil, errors.New("a project and a region are needed to call Dataproc; set them in an env block, or pass --project and --region")
	}
	return client.New(cmd.Context(), options)
}

// envHere serves a command that takes no file. It returns the env of the .dpf
// files in the working folder, if the flags leave a need for one and the files
// agree on it.
func (s *service) envHere(cmd *cobra.Command) model.Env {
	if s.local || s.project != "" && s.region != "" {
		return model.Env{}
	}
	// With no file to go by, connect asks for the flags.
	names, _ := sourcesIn(nil)
	var envs []model.Env
	for _, result := range analysis.Each(names, s.options(cmd), analysis.Compile) {
		if env := result.Plan.Env; env.Project != "" && env.Region != "" {
			envs = append(envs, env)
		}
	}
	if envs = slices.CompactFunc(envs, func(a, b model.Env) bool { return a.Project == b.Project && a.Region == b.Region }); len(envs) != 1 {
		return model.Env{}
	}
	return envs[0]
}
