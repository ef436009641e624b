package model

// Policy is a rule of a team's own.
type Policy struct {
	Name string `dpf:",label"`
	// AppliesTo is the kind of block that the policy judges.
	AppliesTo string `dpf:"applies_to,required" enum:"cluster serverless autoscaling job pipeline"`
	// Message is shown when the condition does not hold.
	Message string `dpf:"message"`
	// Severity is "error", the default, which allow cannot silence, or
	// "warning".
	Severity Severity `dpf:"severity" enum:"error warning"`
	// Holds is the condition. An error, as for a value that is not known,
	// fails the policy.
	Holds  func(self Subject) (bool, error)
	Allow  []string `dpf:"allow,append"`
	Origin Origin
}

// Subject is what a policy judges. The field that the policy applies to is
// set, read back from the compiled output with the service's defaults filled
// in.
type Subject struct {
	Cluster     *Cluster
	Serverless  *Serverless
	Autoscaling *Autoscaling
	Job         *Job
	Pipeline    *Pipeline
}
