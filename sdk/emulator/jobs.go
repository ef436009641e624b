package emulator

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	pb "cloud.google.com/go/dataproc/v2/apiv1/dataprocpb"
	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"github.com/google/uuid"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/dpflow/dpflow/sdk/emulator/internal/filter"
	"github.com/dpflow/dpflow/sdk/emulator/internal/valid"
	"github.com/dpflow/dpflow/sdk/emulator/internal/workload"
)

type job struct {
	*pb.Job
	key
	task task
}

func (s *Server) setJobState(j *job, state pb.JobStatus_State, details string) {
	if j.Status != nil {
		j.StatusHistory = append(j.StatusHistory, j.Status)
	}
	j.Status = &pb.JobStatus{State: state, Details: details, StateStartTime: s.timestamp()}
}

// submit starts a valid job under a free id, and calls then when it has ended.
func (s *Server) submit(c *cluster, wanted *pb.Job, id, step string, then func(ending)) *job {
	j := &job{Job: wanted, key: key{c.place, id}}
	j.Reference = &pb.JobReference{ProjectId: c.project, JobId: id}
	j.Placement = &pb.JobPlacement{ClusterName: c.id, ClusterUuid: c.GetClusterUuid()}
	j.JobUuid, j.Done, j.Status, j.StatusHistory = uuid.NewString(), false, nil, nil
	j.task.output = s.series(c.GetConfig().GetConfigBucket(), c.GetClusterUuid(), id)
	j.DriverControlFilesUri = strings.TrimSuffix(j.task.output.URI(), "driveroutput")
	j.task.ended = func(end ending) {
		delete(c.active, j)
		s.endJob(j, end)
		then(end)
	}
	s.setJobState(j, pb.JobStatus_PENDING, "")
	s.jobs.add(j.key, j)
	s.jobs.index(j.key, j.Labels)
	s.saveJob(j)
	c.active[j] = true
	s.begin(&j.task, func() {
		s.setJobState(j, pb.JobStatus_SETUP_DONE, "")
		s.setJobState(j, pb.JobStatus_RUNNING, "")
		j.DriverOutputResourceUri = j.task.output.URI()
		s.saveJob(j)
		s.execute(&j.task, Job{ID: id, Step: step, Cluster: c.id, Labels: j.GetLabels()}, workload.OfJob(j.Job, c.GetConfig()))
	})
	return j
}

func (s *Server) endJob(j *job, end ending) {
	states := map[State]pb.JobStatus_State{Succeeded: pb.JobStatus_DONE, Failed: pb.JobStatus_ERROR, Cancelled: pb.JobStatus_CANCELLED}
	s.setJobState(j, states[end.state], end.message)
	j.Done = true
	s.saveJob(j)
}

func (s *Server) cancelJob(j *job, reason string) {
	if !j.GetDone() && j.task.interruption == nil {
		s.setJobState(j, pb.JobStatus_CANCEL_PENDING, "")
		s.interrupt(&j.task, ending{Cancelled, reason})
	}
}

// failure returns the error of an operation whose work ended so, or nil.
func (e ending) failure() *status.Status {
	switch e.state {
	case Succeeded:
		return nil
	case Cancelled:
		return status.New(codes.Canceled, e.message)
	}
	return status.New(codes.Aborted, e.message)
}

type jobService struct {
	pb.UnimplementedJobControllerServer
	*Server
}

func (s jobService) SubmitJob(ctx context.Context, request *pb.SubmitJobRequest) (*pb.Job, error) {
	op, err := s.submitAlone(request)
	if err != nil {
		return nil, err
	}
	return s.GetJob(ctx, &pb.GetJobRequest{ProjectId: op.project, Region: op.region, JobId: op.metadata.(*pb.JobMetadata).GetJobId()})
}

func (s jobService) SubmitJobAsOperation(_ context.Context, request *pb.SubmitJobRequest) (*longrunningpb.Operation, error) {
	return render(s.submitAlone(request))
}

func (s jobService) submitAlone(request *pb.SubmitJobRequest) (*operation, error) {
	at, wanted := placeOf(request), request.GetJob()
	return s.once("SubmitJob", at, request.GetRequestId(), func() (*operation, error) {
		c, err := s.clusters.get(key{at, wanted.GetPlacement().GetClusterName()}, "clusters")
		if wanted.GetPlacement().GetClusterName() == "" {
			c, err = s.selectCluster(at, wanted.GetPlacement().GetClusterLabels())
		}
		id := cmp.Or(wanted.GetReference().GetJobId(), uuid.NewString())
		switch err = cmp.Or(valid.Job(wanted), err); {
		case err != nil:
			return nil, err
		case !c.takesJobs():
			return nil, status.Errorf(codes.FailedPrecondition, "cluster %s is %s, so it takes no jobs", c.id, c.GetStatus().GetState())
		case s.jobs.has(key{at, id}):
			return nil, alreadyExists(key{at, id}, "jobs")
		}
		metadata := &pb.JobMetadata{JobId: id, OperationType: "SUBMIT", StartTime: s.timestamp()}
		op := s.newOperation(at, "SUBMIT", nil, metadata)
		j := s.submit(c, wanted, id, stepOf(wanted.GetLabels(), id), func(end ending) {
			metadata.Status = wanted.GetStatus()
			s.finish(op, wanted, end.failure())
		})
		metadata.Status, op.cancel = j.GetStatus(), func() { s.cancelJob(j, "the job was cancelled") }
		return op, nil
	})
}

func (s jobService) GetJob(_ context.Context, request *pb.GetJobRequest) (*pb.Job, error) {
	j, err := s.jobs.get(key{placeOf(request), request.GetJobId()}, "jobs")
	if err != nil {
		return nil, err
	}
	return j.Job, nil
}

func (j *job) submitted() time.Time {
	if history := j.GetStatusHistory(); len(history) > 0 {
		return history[0].GetStateStartTime().AsTime()
	}
	return j.GetStatus().GetStateStartTime().AsTime()
}

func (s jobService) ListJobs(_ context.Context, request *pb.ListJobsRequest) (*pb.ListJobsResponse, error) {
	text := request.GetFilter()
	if matcher := request.GetJobStateMatcher(); text == "" && matcher != pb.ListJobsRequest_ALL {
		text = "status.state = " + matcher.String()
	}
	jobs, next, err := s.jobs.page(listing[*job]{
		at: placeOf(request), request: request, usual: 100, newestFirst: true, filter: text,
		only: func(j *job) bool {
			return request.GetClusterName() == "" || request.GetClusterName() == j.GetPlacement().GetClusterName()
		},
		schema: filter.Schema[*job]{
			Labels: (*job).GetLabels,
			Times:  map[string]func(*job) time.Time{"insertTime": (*job).submitted},
			Texts: map[string]func(*job, string) bool{"status.state": func(j *job, state string) bool {
				return state == "*" || state == "ACTIVE" && !j.GetDone() || state == "NON_ACTIVE" && j.GetDone()
			}},
		},
	}, s.opts.PageSize)
	page := &pb.ListJobsResponse{NextPageToken: next}
	for _, j := range jobs {
		page.Jobs = append(page.Jobs, j.Job)
	}
	return page, err
}

func (s jobService) UpdateJob(_ context.Context, request *pb.UpdateJobRequest) (*pb.Job, error) {
	j, err := s.jobs.get(key{placeOf(request), request.GetJobId()}, "jobs")
	if err := cmp.Or(err, valid.Labels(request.GetJob().GetLabels())); err != nil {
		return nil, err
	}
	if !slices.Equal(request.GetUpdateMask().GetPaths(), []string{"labels"}) {
		return nil, status.Error(codes.InvalidArgument, "only the labels of a job can be updated")
	}
	j.Labels = request.GetJob().GetLabels()
	s.jobs.index(j.key, j.Labels)
	s.saveJob(j)
	return j.Job, nil
}

func (s jobService) CancelJob(_ context.Context, request *pb.CancelJobRequest) (*pb.Job, error) {
	j, err := s.jobs.get(key{placeOf(request), request.GetJobId()}, "jobs")
	if err != nil {
		return nil, err
	}
	if j.GetDone() {
		return nil, status.Errorf(codes.FailedPrecondition, "job %s has already ended", j.id)
	}
	s.cancelJob(j, "the job was cancelled")
	return j.Job, nil
}

func (s jobService) DeleteJob(_ context.Context, request *pb.DeleteJobRequest) (*emptypb.Empty, error) {
	j, err := s.jobs.get(key{placeOf(request), request.GetJobId()}, "jobs")
	if err != nil {
		return nil, err
	}
	if !j.GetDone() {
		return nil, status.Errorf(codes.FailedPrecondition, "job %s is active, so it cannot be deleted", j.id)
	}
	s.jobs.remove(j.key)
	return &emptypb.Empty{}, s.forget(j.key, j.Job)
}
