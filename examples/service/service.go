package main

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"log"
	"net/http"

	"github.com/dpflow/dpflow/sdk"
	"github.com/dpflow/dpflow/sdk/client"
)

//go:embed sales.dpf
var files embed.FS

// service keeps no state. A run's id comes from its shop and day, so a request
// that is repeated, even to another copy of the service, starts nothing twice.
type service struct {
	plan   *sdk.Plan
	client *client.Client
}

func newService(ctx context.Context, endpoint string) (*service, error) {
	file, err := sdk.LoadFS(files, "sales.dpf", sdk.Options{})
	if err != nil {
		return nil, err
	}
	plan, err := file.Compile()
	if err != nil {
		return nil, err
	}
	c, err := client.New(ctx, client.Options{Project: plan.Env.Project, Region: plan.Env.Region, Endpoint: endpoint})
	return &service{plan, c}, err
}

func (s *service) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("PUT /sales/{shop}/{day}", s.start)
	mux.HandleFunc("GET /sales/{shop}/{day}", s.status)
	mux.HandleFunc("DELETE /sales/{shop}/{day}", s.cancel)
	return mux
}

func runID(r *http.Request) string {
	return "sales-" + r.PathValue("shop") + "-" + r.PathValue("day")
}

// start starts the run or attaches to it. With ?resume it retries one that
// failed, and with ?wait it answers when the run has ended.
func (s *service) start(w http.ResponseWriter, r *http.Request) {
	run, err := s.client.Start(r.Context(), s.plan, client.RunOptions{
		ID: runID(r), Date: r.PathValue("day"), Params: map[string]string{"shop": r.PathValue("shop")},
		Resume: r.URL.Query().Has("resume"),
	})
	if err != nil || !r.URL.Query().Has("wait") {
		reply(w, http.StatusAccepted, map[string]string{"id": runID(r)}, err)
		return
	}
	// A caller that hangs up ends only its wait: the run goes on.
	err = run.Wait(r.Context())
	reply(w, http.StatusOK, run.Steps(), err)
}

func (s *service) status(w http.ResponseWriter, r *http.Request) {
	info, err := s.client.Status(r.Context(), runID(r))
	reply(w, http.StatusOK, info, err)
}

func (s *service) cancel(w http.ResponseWriter, r *http.Request) {
	stopped, err := s.client.Cancel(r.Context(), runID(r))
	reply(w, http.StatusOK, map[string]bool{"stopped": stopped}, err)
}

// reply writes body with its status or, if there is one, err with its own.
func reply(w http.ResponseWriter, status int, body any, err error) {
	if step, ok := errors.AsType[*client.StepError](err); ok {
		status, body = http.StatusConflict, map[string]string{"error": step.Message, "step": step.Name, "log": step.LogURI}
	} else if err != nil {
		status, body = statusOf(err), map[string]string{"error": err.Error()}
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	if err := json.NewEncoder(w).Encode(body); err != nil {
		log.Print(err)
	}
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, client.ErrInput):
		return http.StatusBadRequest
	case errors.Is(err, client.ErrNoRun):
		return http.StatusNotFound
	case errors.Is(err, client.ErrCancelled), errors.Is(err, client.ErrMismatch):
		return http.StatusConflict
	}
	return http.StatusBadGateway
}
