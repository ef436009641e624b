// Package client deploys compiled plans to Dataproc and runs their pipelines.
//
// It keeps no state of its own. What it deploys carries an owner's labels and
// what it starts carries the run's, so any process can attach to a run, resume
// it or cancel it by its id. It prints nothing: progress arrives as events.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"sync"
	"time"

	dataproc "cloud.google.com/go/dataproc/v2/apiv1"
	"golang.org/x/time/rate"
	"google.golang.org/api/option"
	gtransport "google.golang.org/api/transport/grpc"
	"google.golang.org/grpc"

	"github.com/dpflow/dpflow/compiler/plan"
)

// Options say where a Client works, and for whom.
type Options struct {
	// Project and Region are required, except by NewStorage.
	Project, Region string
	// Owner is stamped on what the client deploys. Only Deploy, Destroy and
	// their diffs require one.
	Owner Owner
	// Endpoint replaces the region's endpoint. An http:// one, such as the
	// emulator's, serves Cloud Storage too, and gets no credentials: none are
	// looked up, and the caller's options are left out.
	Endpoint string
	// Token is the emulator's own token. It is sent only to an http://
	// Endpoint on this machine.
	Token string
	// ClientOptions are passed to Google's clients, after dpflow's own: those of
	// Dataproc, over gRPC, and that of Cloud Storage.
	ClientOptions []option.ClientOption
	// StorageOptions, if set, go to Cloud Storage in place of ClientOptions.
	StorageOptions []option.ClientOption
	// PollInterval is the longest pause between two looks at running work. The
	// pause starts far shorter after each change. The default is 5 seconds, or
	// 50 milliseconds for an Endpoint on this machine.
	PollInterval time.Duration
	// Local says that Endpoint is an emulator that runs jobs on this machine.
	// A plan for any project may then be run, and a run makes the clusters
	// that it selects, which cost nothing there.
	Local bool
}

// Client works in one project and region. It is safe for concurrent use, and
// its runs share one connection and one allowance of requests.
type Client struct {
	project, region string
	owner           Owner
	pollInterval    time.Duration
	local           bool

	pool      gtransport.ConnPool
	templates *dataproc.WorkflowTemplateClient
	batches   *dataproc.BatchControllerClient
	policies  *dataproc.AutoscalingPolicyClient
	clusters  *dataproc.ClusterControllerClient
	jobs      *dataproc.JobControllerClient
	storage   *Storage
	reads     *rate.Limiter
	board     board
	// assurances holds an *assurance for each need that runs have just had.
	assurances sync.Map

	// life ends with Close, and the runs with it.
	life    context.Context
	endLife context.CancelFunc
	drivers sync.WaitGroup
	mu      sync.Mutex
	runs    map[string]*Run
}

// New returns a client. It uses Application Default Credentials unless the
// options say otherwise.
func New(ctx context.Context, options Options) (*Client, error) {
	if options.Project == "" || options.Region == "" {
		return nil, errors.New("a project and a region are needed to call Dataproc")
	}
	// The region becomes part of the host that credentials are sent to.
	if !regexp.MustCompile(`^[a-z][a-z0-9-]*$`).MatchString(options.Region) {
		return nil, fmt.Errorf("%q is not a region such as us-central1", options.Region)
	}
	way, err := options.route()
	if err != nil {
		return nil, err
	}
	c := &Client{
		project: options.Project, region: options.Region, owner: options.Owner, local: options.Local,
		pollInterval: cmp.Or(max(options.PollInterval, 0), way.pollInterval),
		reads:        rate.NewLimiter(readsPerSecond, readBurst),
		storage:      way.newStorage(ctx),
		runs:         map[string]*Run{},
	}
	// Credentials keep their context to refresh themselves.
	ctx = context.WithoutCancel(ctx)
	c.pool, err = gtransport.DialPool(ctx, slices.Concat([]option.ClientOption{
		option.WithScopes(dataproc.DefaultAuthScopes()...),
		option.WithGRPCDialOption(grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32))),
	}, way.dataproc)...)
	if err != nil {
		return nil, fmt.Errorf("connecting to Dataproc: %w", err)
	}
	shared := gtransport.WithConnPool(c.pool)
	var failures [5]error
	c.templates, failures[0] = dataproc.NewWorkflowTemplateClient(ctx, shared)
	c.batches, failures[1] = dataproc.NewBatchControllerClient(ctx, shared)
	c.policies, failures[2] = dataproc.NewAutoscalingPolicyClient(ctx, shared)
	c.clusters, failures[3] = dataproc.NewClusterControllerClient(ctx, shared)
	c.jobs, failures[4] = dataproc.NewJobControllerClient(ctx, shared)
	if err := errors.Join(failures[:]...); err != nil {
		return nil, errors.Join(err, c.pool.Close())
	}
	c.life, c.endLife = context.WithCancel(ctx)
	return c, nil
}

// Close detaches from every run and closes the connection. Work that the
// service has started goes on; later stages wait until Start attaches again.
func (c *Client) Close() error {
	c.mu.Lock()
	closed := c.life.Err() != nil
	c.endLife()
	c.mu.Unlock()
	if closed {
		return nil
	}
	c.drivers.Wait()
	return c.pool.Close()
}

// regionName is the parent of templates, policies and operations.
func (c *Client) regionName() string {
	return "projects/" + c.project + "/regions/" + c.region
}

// locationName is the parent of batches.
func (c *Client) locationName() string {
	return "projects/" + c.project + "/locations/" + c.region
}

// checkPlace refuses a plan that was compiled for another project or region,
// whose resource names and data would belong there.
func (c *Client) checkPlace(p *plan.Plan) error {
	project, region := cmp.Or(p.Env.Project, c.project), cmp.Or(p.Env.Region, c.region)
	switch {
	case c.local:
		return nil
	case project != c.project || region != c.region:
		return fmt.Errorf("the plan is for %s in %s, but the client is for %s in %s", project, region, c.project, c.region)
	}
	return p.CheckProject(c.project)
}
