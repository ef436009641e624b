id: -daily # want resource-id "starts with '-'"
version: 0
dagTimeout: 599s # want duration-range "is 600s"
placement:
  clusterSelector:
    zone: us-central1-a # want no-effect "does not narrow"
    clusterLabels: {goog-dataproc-location: us-central1}
jobs:
- stepId: first
  sparkJob: &job {mainClass: a.B}
  prerequisiteStepIds:
  - s01
  - third # want step-cycle "first waits for third, which waits for second, which waits for first"
- {stepId: second, sparkJob: *job, prerequisiteStepIds: [first]}
- {stepId: third, sparkJob: *job, prerequisiteStepIds: [second]}
- {stepId: itself, sparkJob: *job, prerequisiteStepIds: [itself]} # want step-cycle "itself waits for itself"
- {stepId: early, sparkJob: *job, prerequisiteStepIds: [Late_1]}
- {stepId: Late_1, sparkJob: *job, prerequisiteStepIds: [secnod]} # want step-unknown-prerequisite "second"
- {stepId: s01, sparkJob: *job}
- {stepId: s01, sparkJob: *job} # want step-duplicate-id
- {stepId: s1, sparkJob: *job} # want step-id "too short"
- {stepId: load.orders, sparkJob: *job} # want step-id "holds '.'"
- {stepId: load_, sparkJob: *job} # want step-id "ends in '_'"
- {stepId: a2345678901234567890123456789012345678901234567890, sparkJob: *job}
- {stepId: a23456789012345678901234567890123456789012345678901, sparkJob: *job} # want step-id "51 characters"
- {stepId: idle} # want required-field "nothing to run"
- {stepId: no-main, hiveJob: {continueOnFailure: true}} # want required-field "queryFileUri or queryList"
- {stepId: no-class, flinkJob: {args: [a]}} # want required-field "mainJarFileUri or mainClass"
- {stepId: again, sparkJob: *job, scheduling: {maxFailuresTotal: 240}} # want restart-in-template
- {stepId: often, sparkJob: *job, scheduling: {maxFailuresPerHour: 11}} # want restart-in-template want number-range "0 to 10"
---
dagTimeout: 600s # want pipeline-empty
---
jobs: [{stepId: lost, sparkJob: {mainClass: a.B}}] # want required-field "managedCluster or a clusterSelector"
---
jobs: [{stepId: lost, sparkJob: {mainClass: a.B}}]
placement: {clusterSelector: {}} # want required-field "clusterLabels"
