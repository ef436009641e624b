# allow: version-unpinned cluster-no-idle-limit init-no-timeout
config:
  masterConfig: {machineTypeUri: e2-medium} # want machine-shared-core
  workerConfig:
    machineTypeUri: e2-standard-4
    diskConfig:
      bootDiskSizeGb: 30
      bootDiskType: hyperdisk-balanced # want disk-type "E2 machines cannot boot"
      bootDiskProvisionedThroughput: 0 # want number-range "at least 1"
  secondaryWorkerConfig:
    diskConfig:
      bootDiskSizeGb: 29 # want disk-too-small
      numLocalSsds: 1 # want disk-type "no local SSD"
      bootDiskProvisionedIops: 3000 # want excluded-field "hyperdisk-balanced"
  auxiliaryNodeGroups:
  - nodeGroup:
      roles: [DRIVER]
      nodeGroupConfig:
        machineTypeUri: custom-2-2048 # want machine-too-small
        diskConfig:
          numLocalSsds: 9 # want number-range "0 to 8"
          localSsdInterface: sata # want disk-type "scsi or nvme"
          bootDiskType: pd-balnced # want hardware-unknown "pd-balanced"
---
config:
  masterConfig: {machineTypeUri: c2-custom-8-32768} # want machine-custom "no custom"
  workerConfig:
    machineTypeUri: n4-custom-8-30000 # want machine-custom "30208"
    diskConfig: {bootDiskProvisionedIops: 3000}
  secondaryWorkerConfig:
    instanceFlexibilityPolicy:
      instanceSelectionList:
      - machineTypes: [n2-standard-8]
        diskConfig: {bootDiskType: pd-standard, localSsdInterface: NVME}
      - machineTypes: [c3-standard-8]
        diskConfig: {bootDiskType: pd-standard} # want disk-type "C3"
      - machineTypes: [n9-standard-8, t2d-standard-8] # want hardware-unknown "n9" want hardware-unknown "T2D" want excluded-field "no diskConfig"
---
config:
  autoscalingConfig: {policyUri: projects/p/locations/us-east1/autoscalingPolicies/a-b}
  masterConfig:
    numInstances: 3
    instanceFlexibilityPolicy: {instanceSelectionList: [{machineTypes: [n2-standard-4]}]} # want flexible-machines "3 masters"
  secondaryWorkerConfig:
    instanceFlexibilityPolicy:
      instanceSelectionList: # want flexible-machines "0 to 5"
      - machineTypes: [n2-standard-8, n2d-standard-8]
      - machineTypes: [n2-highmem-8] # want flexible-machines "one size"
      - &same {machineTypes: [e2-standard-8]}
      - *same
      - *same
      - *same
---
config:
  softwareConfig: {imageVersion: 2.3-ubuntu22-arm}
  masterConfig: {machineTypeUri: n2-standard-4} # want machine-arm "not an ARM machine"
  workerConfig: {machineTypeUri: c4a-standard-4}
  initializationActions: [{executableFile: "gs://b/a.sh"}] # want machine-arm "no init scripts"
---
config:
  workerConfig: {machineTypeUri: c4a-standard-4} # want machine-arm "not built for ARM"
---
config:
  softwareConfig: {imageVersion: 2.3-ml-ubuntu22}
  masterConfig:
    machineTypeUri: n1-standard-8
    accelerators:
    - {acceleratorTypeUri: nvidia-tesla-t4, acceleratorCount: 1}
    - {acceleratorTypeUri: nvidia-tesla-p100, acceleratorCount: 1} # want gpu-unsupported "2026-09-15"
    - {acceleratorTypeUri: nvidia-z900, acceleratorCount: 1} # want hardware-unknown
    - {acceleratorTypeUri: nvidia-tesla-t4} # want no-effect "GPUs is 0"
  workerConfig:
    machineTypeUri: n1-standard-8 # want gpu-machine "only to A2"
    accelerators: [{acceleratorTypeUri: nvidia-tesla-a100, acceleratorCount: 1}]
  secondaryWorkerConfig:
    accelerators: [{acceleratorTypeUri: nvidia-l4, acceleratorCount: 1}] # want gpu-machine "only to G2"
---
config:
  softwareConfig: {imageVersion: 3.0-debian13} # want gpu-unsupported "-ml"
  workerConfig: {machineTypeUri: g2-standard-8}
---
config:
  workerConfig: {machineTypeUri: g2-standard-8} # want gpu-no-driver
---
config:
  gceClusterConfig: {internalIpOnly: true} # want secure-boot-gpu
  workerConfig: {machineTypeUri: g2-standard-8}
  initializationActions: [{executableFile: "gs://b/driver.sh"}]
---
config:
  gceClusterConfig: {metadata: {private_secret_name: signing-key}}
  workerConfig: {machineTypeUri: g2-standard-8}
  initializationActions: [{executableFile: "gs://b/driver.sh"}]
---
config:
  softwareConfig: {imageVersion: 2.3-ml-ubuntu22}
  masterConfig:
    machineTypeUri: n1-standard-8
    accelerators: [{acceleratorTypeUri: nvidia-tesla-t4, acceleratorCount: 3}] # want gpu-machine "1, 2 or 4"
    diskConfig: {bootDiskSizeGb: 65537} # want number-range "64 TB"
  workerConfig:
    machineTypeUri: g2-standard-24
    accelerators: [{acceleratorTypeUri: nvidia-l4, acceleratorCount: 2}]
    diskConfig: {bootDiskSizeGb: 65536}
  secondaryWorkerConfig:
    accelerators: [{acceleratorTypeUri: nvidia-l4, acceleratorCount: 1}] # want gpu-machine "comes with 2"
    diskConfig: {bootDiskSizeGb: 0} # want disk-too-small "read as the default"
---
config:
  masterConfig: {machineTypeUri: n2-custom-3-8192} # want machine-custom "2 or 4"
  workerConfig: {machineTypeUri: n2-custom-6-8192}
